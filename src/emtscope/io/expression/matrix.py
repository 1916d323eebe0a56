"""What a reader of expression data returns."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emtscope.core.choices import Scale, Units
from emtscope.core.wording import count, listing
from emtscope.io.expression.single_cell.tiles import Tiles
from emtscope.tables.table import make_unique

_NO_GENE = r"^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?|sum):?|.+_PAR_Y)$"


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
    files: tuple[Path, ...] = ()
    tiles: Tiles | None = None
    """The whole of a matrix that may be too large to hold dense; ``values`` are then only a few of its rows."""


def named(names: list[str] | pd.Series | pd.Index, axis: str) -> pd.DataFrame:
    """Give a table without columns for the samples or features of these names."""
    return pd.DataFrame(index=pd.Index(names, name=axis, dtype=object))


def tidy(matrix: Matrix) -> Matrix:
    """Drop the rows that summarise a counting run or repeat another, and tell apart samples that share a name."""
    notes, samples, ids = list(matrix.notes), matrix.samples, matrix.features.index
    dropped = np.array(pc.match_substring_regex(pa.array(ids, pa.string()), _NO_GENE))
    if dropped.any() and matrix.tiles is None:
        notes.append(
            f"Dropped {count(dropped.sum(), 'row')} of totals or Y-chromosome copies: {listing(ids[dropped])}."
        )
        matrix = replace(matrix, values=matrix.values.compress(~dropped, axis=1), features=matrix.features[~dropped])
    if samples.index.has_duplicates:
        repeated = samples.index[samples.index.duplicated()].unique()
        notes.append(f"Sample names that repeat were numbered '#2' and so on: {listing(repeated)}.")
        samples = samples.set_axis(pd.Index(make_unique(samples.index.tolist()), name="sample"))
    return replace(matrix, samples=samples, notes=tuple(notes))
