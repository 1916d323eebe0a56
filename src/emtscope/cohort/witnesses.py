"""A few of a matrix's values, kept by sample and feature, which later show whether the values were changed."""

from typing import Any

import numpy as np
import pandas as pd

from emtscope.io.expression.single_cell.tiles import Tiles

_FEWEST, _MOST = 4000, 100_000


def witnesses_of(values: Any, samples: pd.Index, features: pd.Index) -> dict[str, np.ndarray]:
    """Pick values of every sample and every feature, so that some outlast any selection of either."""
    rng, size = np.random.default_rng(0), min(max(_FEWEST, 2 * max(values.shape)), _MOST) * (0 not in values.shape)
    rows, columns = (rng.permutation(max(size, length))[:size] % max(length, 1) for length in values.shape)
    return {
        "shape": np.array(values.shape),
        "rows": rows,
        "columns": columns,
        "samples": _hashes(samples)[rows],
        "features": _hashes(features)[columns],
        "values": np.asarray(values[rows, columns], dtype=float).ravel(),
    }


def are_unchanged(witnesses: dict[str, np.ndarray], tiles: Tiles, samples: pd.Index, features: pd.Index) -> bool:
    """Tell whether the witnesses that are left keep their values, and say enough to be believed."""
    rows = _places(witnesses["samples"], witnesses["rows"], witnesses["shape"][0], samples)
    columns = _places(witnesses["features"], witnesses["columns"], witnesses["shape"][1], features)
    left = np.flatnonzero((rows >= 0) & (columns >= 0))
    now, then = tiles.at(rows[left], columns[left]), witnesses["values"][left]
    # The tolerance allows for single precision. Filling in or blanking a value changes no units.
    both = np.isfinite(now) & np.isfinite(then)
    return bool((then[both] != 0).any() and np.allclose(now[both], then[both], rtol=1e-6, atol=0))


def _places(hashes: np.ndarray, places: np.ndarray, length: int, names: pd.Index) -> np.ndarray:
    """Find witnesses by name; where all were renamed, by position."""
    now = pd.Series(np.arange(len(names)), _hashes(names))
    found = now[~now.index.duplicated(keep=False)].reindex(hashes, fill_value=-1).to_numpy()
    return places if len(names) == length and (found < 0).all() else found


def _hashes(names: pd.Index) -> np.ndarray:
    return pd.util.hash_array(names.astype(str).to_numpy(object))
