"""What a reader of expression data returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.choices import Scale, Units


@dataclass(frozen=True)
class Matrix:
    """Samples by features as a file gave them. ``features`` may hold ``symbol``, ``entrez`` and ``length``."""

    source: str
    format: str
    values: np.ndarray
    samples: pd.DataFrame
    features: pd.DataFrame
    orientation: str = "genes-in-rows"
    units: Units | None = None
    """Set, like ``scale``, only where the format fixes it."""
    scale: Scale | None = None
    platform: str = ""
    notes: tuple[str, ...] = ()


def named(names: list[str] | pd.Series | pd.Index, axis: str) -> pd.DataFrame:
    """Give a table without columns for the samples or features of these names."""
    return pd.DataFrame(index=pd.Index(list(names), name=axis, dtype=object))
