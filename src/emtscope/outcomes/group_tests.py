"""The test that suits some groups of values: of ranks, or of means where groups are too small for ranks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # It loads scipy.stats, which is slow, on first use.

from emtscope.stats.rank_tests import kruskal_wallis, mann_whitney

DUNNETT = "Dunnett"
# Ranks of 3 against 3 cannot give p under 0.1, nor those of 5 against 5 survive the correction for a few pairs.
_FEWEST_FOR_RANKS = 8
_FEWEST_MATCHED = 3


class GroupTest(NamedTuple):
    """A test's name and result; NaN where the values vary too little."""

    test: str
    n: int
    statistic: float
    p: float
    matched: bool = False


def are_small(samples: list[pd.Series]) -> bool:
    """Tell whether the median group is too small for a rank test."""
    return bool(np.median(list(map(len, samples))) < _FEWEST_FOR_RANKS)


def matched(samples: list[pd.Series]) -> np.ndarray | None:
    """Give groups by patients, if enough of the patients that index the samples stand in every group."""
    table = pd.concat(samples, axis=1, join="inner").to_numpy().T
    return table if table.shape[1] >= max(_FEWEST_MATCHED, max(map(len, samples)) / 2) else None


def suited_test(samples: list[pd.Series]) -> GroupTest:
    """Test whether two or more groups differ."""
    table, two = matched(samples), len(samples) == 2
    columns = [sample.to_numpy() for sample in samples] if table is None else list(table)
    if table is None and are_small(samples):
        name, test = ("Welch t", _welch) if two else ("Brown-Forsythe ANOVA", _brown_forsythe)
        varied = any(map(np.ptp, columns))
    elif table is None:
        name, test = ("Mann-Whitney", _mann_whitney) if two else ("Kruskal-Wallis", kruskal_wallis)
        varied = np.ptp(np.concatenate(columns)) > 0
    elif table.shape[1] < _FEWEST_FOR_RANKS:
        name, test = ("paired t", scipy.stats.ttest_rel) if two else ("repeated-measures ANOVA", _repeated_measures)
        varied = np.ptp(table - table[0], axis=1).max() > 1e-12
    else:
        name, test = (
            ("Wilcoxon signed-rank", scipy.stats.wilcoxon) if two else ("Friedman", scipy.stats.friedmanchisquare)
        )
        varied = np.ptp(table, axis=0).any()
    statistic, p = test(*columns)[:2] if varied else (np.nan, np.nan)
    return GroupTest(name, sum(map(len, columns)), float(statistic), float(p), table is not None)


def dunnett(treated: list[pd.Series], control: pd.Series) -> list[GroupTest]:
    """Compare each group with the control, pooling the variance of all; p allows for their number."""
    sizes = np.array([len(sample) for sample in treated])
    statistic = p = np.full(len(treated), np.nan)
    if any(np.ptp(sample.to_numpy()) for sample in (control, *treated)):
        found = scipy.stats.dunnett(*treated, control=control, random_state=0)
        statistic = found.statistic
        # The integral is numerical, and too rough for small p; Bonferroni's bound is then nearly exact.
        alone = 2 * scipy.stats.t.sf(np.abs(statistic), sizes.sum() + len(control) - len(sizes) - 1)
        bound = alone * len(sizes)
        p = np.where(bound < 1e-3, bound, np.clip(found.pvalue, alone, bound))
    return [GroupTest(DUNNETT, n + len(control), *result) for n, *result in zip(sizes, statistic, p, strict=True)]


def _mann_whitney(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    untied = len(np.unique(np.concatenate([a, b]))) == len(a) + len(b)
    return mann_whitney(a, b, exact=untied and min(len(a), len(b)) <= _FEWEST_FOR_RANKS)


def _welch(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    moments = [moment for group in (a, b) for moment in (group.mean(), group.std(ddof=1), len(group))]
    return scipy.stats.ttest_ind_from_stats(*moments, equal_var=False)


def _brown_forsythe(*groups: np.ndarray) -> tuple[float, float]:
    """Allow for unequal variances. Welch's ANOVA would find nine like triplicates different 12% of the time."""
    n, means, variances = np.array([(len(group), group.mean(), group.var(ddof=1)) for group in groups]).T
    shares = (1 - n / n.sum()) * variances
    statistic = n @ (means - np.average(means, weights=n)) ** 2 / shares.sum()
    return statistic, scipy.stats.f.sf(statistic, len(n) - 1, shares.sum() ** 2 / (shares**2 / (n - 1)).sum())


def _repeated_measures(*groups: np.ndarray) -> tuple[float, float]:
    within = np.array(groups) - np.mean(groups, axis=0)
    (k, n), effects = within.shape, within.mean(axis=1, keepdims=True)
    statistic = n * (n - 1) * (effects**2).sum() / ((within - effects) ** 2).sum()
    return statistic, scipy.stats.f.sf(statistic, k - 1, (k - 1) * (n - 1))
