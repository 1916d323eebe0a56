"""The single-sample predictor of the consensus molecular subtypes of colorectal cancer (Guinney et al. 2015)."""

import numpy as np
import pandas as pd

from emtscope.subtypes.centroids import SUBTYPES

LEAST_CORRELATION, LEAST_LEAD = 0.15, 0.06
FEWEST_GENES = 100


def correlations(logged: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    """Give samples by platforms by subtypes: Pearson's r over the genes that both have, if those are enough."""
    flat = centroids.reshape(len(centroids), -1)
    ours, theirs = 1.0 * np.isfinite(logged), 1.0 * np.isfinite(flat)
    x, y, n = np.nan_to_num(logged), np.nan_to_num(flat), ours @ theirs
    n[n < FEWEST_GENES] = np.nan
    sum_x, sum_y, squares_x, squares_y = x @ theirs, ours @ y, x**2 @ theirs, ours @ y**2
    spread = (squares_x - sum_x**2 / n) * (squares_y - sum_y**2 / n)
    spread[spread <= 1e-12 * squares_x * squares_y] = np.nan
    return ((x @ y - sum_x * sum_y / n) / np.sqrt(spread)).reshape(len(logged), *centroids.shape[1:])


def calls(r: np.ndarray) -> pd.DataFrame:
    """Give ``cms``, missing where the predictor abstains, ``cms_nearest``, and the summaries of ``correlations``."""
    summaries = {"min": r.min(axis=1), "median": np.median(r, axis=1), "max": r.max(axis=1)}
    lowest, median, highest = summaries.values()
    nearest = np.where(np.isfinite(lowest).all(axis=1), lowest.argmax(axis=1), -1)
    agreed = (nearest == median.argmax(axis=1)) & (nearest == highest.argmax(axis=1))
    called = _confident(lowest) | (_confident(median) & agreed)
    return pd.DataFrame(
        {
            "cms": pd.Categorical.from_codes(np.where(called, nearest, -1), SUBTYPES),
            "cms_nearest": pd.Categorical.from_codes(nearest, SUBTYPES),
        }
        | {
            f"{name}_{subtype.lower()}": column
            for name, summary in summaries.items()
            for subtype, column in zip(SUBTYPES, summary.T, strict=True)
        }
    )


def _confident(summary: np.ndarray) -> np.ndarray:
    second, best = np.sort(summary, axis=1).T[-2:]
    return (best >= LEAST_CORRELATION) & (best - second >= LEAST_LEAD)
