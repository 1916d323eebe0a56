"""Read counts, genes by samples: which genes to test, the samples' effective depths, and voom's weights."""

import numpy as np

from emtscope.contrast.expression.linear import fit_linear
from emtscope.stats.ranks import midranks

FEWEST_READS, _FEWEST_IN_ALL = 10, 15
_RATIO_TRIM, _LEVEL_TRIM = 0.3, 0.05
_SPAN, _ROBUST_ROUNDS = 0.5, 3


def fewest_expressing(smaller_group: int) -> float:
    """Give how many samples must express a gene: the smaller group, of which only 70% counts past the first ten."""
    return min(smaller_group, 10 + 0.7 * (smaller_group - 10)) - 1e-9


def expressed(counts: np.ndarray, smaller_group: int) -> np.ndarray:
    """Find the genes with ten reads at the median depth in enough samples: the rule of Chen et al. 2016."""
    depth = counts.sum(axis=0)
    samples = (counts >= FEWEST_READS * (depth / np.median(depth))).sum(axis=1)
    return (samples >= fewest_expressing(smaller_group)) & (counts.sum(axis=1) >= _FEWEST_IN_ALL)


def tmm_factors(counts: np.ndarray) -> np.ndarray:
    """Give what each depth is multiplied by: the trimmed mean of log ratios of Robinson and Oshlack 2010."""
    depth = counts.sum(axis=0)
    upper = np.quantile(counts, 0.75, axis=0) / depth
    typical = np.argmin(np.abs(upper - upper.mean())) if np.median(upper) else np.argmax(np.sqrt(counts).sum(axis=0))
    logs = np.zeros(len(depth))
    for i, sample in enumerate(counts.T):
        both = (sample > 0) & (counts[:, typical] > 0)
        ours, theirs = sample[both] / depth[i], counts[both, typical] / depth[typical]
        ratio = np.log2(ours / theirs)
        kept = _central(ratio, _RATIO_TRIM) & _central(np.log2(ours) + np.log2(theirs), _LEVEL_TRIM)
        if ratio[kept].any():
            variance = (1 / ours - 1) / depth[i] + (1 / theirs - 1) / depth[typical]
            logs[i] = np.average(ratio[kept], weights=1 / variance[kept])
    return 2 ** (logs - logs.mean())


def log_cpm(counts: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Give log2 counts per million, with half a read added."""
    return np.log2((counts + 0.5) * (1e6 / (depth + 1)))


def voom_weights(logged: np.ndarray, depth: np.ndarray, predictors: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Give each ``log_cpm`` the precision that is usual at its fitted count (Law et al. 2014)."""
    fit, to_count = fit_linear(logged, predictors, blocks), np.log2((depth + 1) / 1e6)
    level = logged.mean(axis=1) + to_count.mean()
    order = np.argsort(level, kind="stable")
    at, smooth = lowess(level[order], fit.variance[order] ** 0.25)
    # A handful of genes can bend the curve to zero, which would weigh without limit.
    return np.interp(logged - fit.residuals + to_count, at, np.maximum(smooth, 0.01)) ** -4


def lowess(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the corners of Cleveland's robust local regression on sorted ``x``, fitted at every 1% of its range."""
    corners = [x[0]]
    while corners[-1] < x[-1]:
        following, beyond = np.searchsorted(x, [corners[-1], corners[-1] + np.ptp(x) / 100], side="right")
        corners.append(x[max(following, beyond - 1)])
    at, trust = np.array(corners), np.ones(len(x))
    offset = x - at[:, None]
    neighbours = min(len(x), max(2, int(_SPAN * len(x))))
    reach = np.partition(np.abs(offset), neighbours - 1, axis=1)[:, neighbours - 1, None]
    nearness = _taper(np.abs(offset) / np.maximum(reach, 1e-300), 3)
    for _ in range(_ROBUST_ROUNDS + 1):
        weight = nearness * np.maximum(trust, 1e-200)
        weight /= weight.sum(axis=1, keepdims=True)
        centre = (weight * offset).sum(axis=1, keepdims=True)
        spread = (weight * (offset - centre) ** 2).sum(axis=1, keepdims=True)
        slope = centre / np.where(np.sqrt(spread) > np.ptp(x) / 1000, spread, np.inf)
        smooth = (weight * (1 - slope * (offset - centre))) @ y
        error = np.abs(y - np.interp(x, at, smooth))
        if (limit := 6 * np.median(error)) <= 1e-7 * error.mean():
            break
        trust = _taper(error / limit, 2)
    return at, smooth


def _taper(distance: np.ndarray, power: int) -> np.ndarray:
    return np.where(distance <= 0.001, 1, (1 - np.minimum(distance, 1) ** power) ** power * (distance <= 0.999))


def _central(values: np.ndarray, trim: float) -> np.ndarray:
    ranks, cut = midranks(values), np.floor(len(values) * trim)
    return (ranks >= cut + 1) & (ranks <= len(values) - cut)
