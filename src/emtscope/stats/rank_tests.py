"""The usual tests of ranks in large groups, without scipy.stats, whose import takes a tenth of a study's time."""

import numpy as np
from scipy.special import chdtrc, ndtr

from emtscope.stats.ranks import midranks


def kruskal_wallis(*groups: np.ndarray) -> tuple[float, float]:
    """Give H, corrected for ties, and its p-value by the chi-squared distribution."""
    ranks, sizes = midranks(np.concatenate(groups)), np.array([len(group) for group in groups])
    sums = np.add.reduceat(ranks - ranks.mean(), sizes.cumsum() - sizes)
    statistic = (sums**2 / sizes).sum() / ranks.var(ddof=1)
    return statistic, chdtrc(len(groups) - 1, statistic)


def mann_whitney(first: np.ndarray, second: np.ndarray, exact: bool = False) -> tuple[float, float]:
    """Give the first group's U and its two-sided p-value; unless ``exact``, normal and corrected for continuity."""
    if exact:
        from scipy.stats import mannwhitneyu

        return mannwhitneyu(first, second, method="exact")[:2]
    ranks, pairs = midranks(np.concatenate([first, second])), len(first) * len(second)
    statistic = ranks[: len(first)].sum() - len(first) * (len(first) + 1) / 2
    spread = np.sqrt(pairs * ranks.var(ddof=1) / len(ranks))
    return statistic, min(2 * ndtr((0.5 - abs(statistic - pairs / 2)) / spread), 1)
