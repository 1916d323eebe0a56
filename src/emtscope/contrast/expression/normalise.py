"""Make log2 values, genes by samples, comparable between two groups where they came without counts."""

import numpy as np
import pandas as pd

from emtscope.cohort.model import to_linear

_FEWEST_GENES = 1000
_NEGLIGIBLE_SHIFT = 0.1
_WELL_EXPRESSED = 3


def with_one_added(logged: np.ndarray) -> np.ndarray:
    """Give log2(x + 1) of sequencing units. Under a smaller constant, a zero from low depth is a large change."""
    return np.log2(to_linear(logged.T, "log2").T + 1) if np.nanmin(logged) < 0 else logged


def levelled(logged: np.ndarray, in_case: np.ndarray) -> tuple[np.ndarray, float]:
    """Scale each sample by its median ratio to the others if that differs by group; give that difference too, or 0.

    Shares of a million fall for every gene when a few take more of the RNA, as in a tumour that holds some liver.
    """
    added, means = float(np.nanmin(logged) == 0), pd.DataFrame(logged).mean(axis=1)
    high = ((means >= means.median()) & (means > _WELL_EXPRESSED)).to_numpy()
    if 2 * high.sum() < _FEWEST_GENES:
        return logged, 0
    with np.errstate(divide="ignore"):
        ratios = np.log2((2 ** logged[high] - added) / (2 ** means.to_numpy()[high, None] - added))
    level = pd.DataFrame(ratios).median().to_numpy()
    if not np.isfinite(level).all() or abs(shift := level[in_case].mean() - level[~in_case].mean()) < _NEGLIGIBLE_SHIFT:
        return logged, 0
    return np.log2((2**logged - added) / 2**level + added), shift
