"""The 76-gene score (Byers et al. 2013, Guo et al. 2019). High is epithelial; scores are relative to the cohort."""

import numpy as np

from emtscope.core.errors import NotComputableError

FEWEST_SAMPLES = 3
MOST_MISSING = 0.1


def gs76(values: np.ndarray, cdh1: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Weight each gene's log2 values by their correlation with CDH1, sum them, and centre the sums.

    The weights and the centre come from the ``baseline`` samples. A sample that lacks a few genes is scored from the
    rest, scaled up by their share of the squared weights. One that lacks more than a tenth gets NaN.
    """
    held = np.isfinite(values)
    scored = (~held).mean(axis=1) <= MOST_MISSING
    anchored = scored & baseline & np.isfinite(cdh1)
    check_anchor(int(anchored.sum()), bool(anchored.any() and np.ptp(cdh1[anchored]) > 1e-9))

    paired = held & anchored[:, None]
    x, y = _deviations(values, paired), _deviations(np.broadcast_to(cdh1[:, None], values.shape), paired)
    weight = weights((x * y).sum(axis=0), (x * x).sum(axis=0), (y * y).sum(axis=0))
    share = (held @ weight**2) / (weight**2).sum()
    deviations = np.where(held, values - _mean(values, held & (scored & baseline)[:, None]), 0)
    score = (deviations @ weight) / np.where(scored & (share > 0), share, np.nan)
    return score - np.nanmean(score[baseline])


def check_anchor(samples: int, varies: bool) -> None:
    """Refuse a cohort in which correlations with CDH1 mean nothing."""
    if samples < FEWEST_SAMPLES:
        raise NotComputableError(f"it is relative to the cohort and needs {FEWEST_SAMPLES} samples at least")
    if not varies:
        raise NotComputableError("CDH1 is the same in every sample")


def weights(products: np.ndarray, gene_squares: np.ndarray, cdh1_squares: np.ndarray | float) -> np.ndarray:
    """Give Pearson correlations from sums over deviations; 0 for a constant gene."""
    varies = (gene_squares > 1e-15) & (np.asarray(cdh1_squares) > 0)
    return np.where(varies, products / np.sqrt(np.where(varies, gene_squares * cdh1_squares, 1)), 0)


def _deviations(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return np.where(counted, values - _mean(values, counted), 0)


def _mean(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return np.where(counted, values, 0).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)
