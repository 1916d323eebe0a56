"""The user's own maps of their cells: a UMAP, a t-SNE, principal components, or places in a section."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def embeddings_of(stored: Mapping[str, Any], cells: int) -> dict[str, np.ndarray]:
    """Take two coordinates of each map, under its name in lower case and without scanpy's ``X_``.

    Wider arrays are other measurements, such as proteins, unless they are named as principal components.
    """
    embeddings: dict[str, np.ndarray] = {}
    for key, values in stored.items():
        name, shape = key.removeprefix("X_").lower(), list(getattr(values, "shape", []))
        if len(shape) != 2 or shape[0] != cells or not (shape[1] in (2, 3) or (shape[1] > 3 and "pca" in name)):
            continue
        points = np.asarray(values.iloc[:, :2] if isinstance(values, pd.DataFrame) else values[:, :2])
        if points.dtype.kind in "fiu":
            embeddings.setdefault(name, points.astype(float))
    return embeddings
