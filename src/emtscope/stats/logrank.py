"""The log-rank test with its hypergeometric variance."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc


@dataclass(frozen=True)
class LogRank:
    """Observed and expected events in each group, and the test; NaN where nothing can be compared."""

    observed: np.ndarray
    expected: np.ndarray
    chisq: float
    df: int
    p: float


def logrank(time: np.ndarray, event: np.ndarray, group: np.ndarray, strata: np.ndarray | None = None) -> LogRank:
    """Compare the groups, coded from 0, optionally within strata."""
    k = int(group.max()) + 1
    observed, expected, variance = np.zeros(k), np.zeros(k), np.zeros((k, k))
    members = [np.arange(len(time))] if strata is None else _members(strata)
    for rows in members:
        times, level = np.unique(time[rows], return_inverse=True)
        leaving = np.bincount(level * k + group[rows], minlength=len(times) * k).reshape(-1, k)
        at_risk = np.cumsum(leaving[::-1], axis=0)[::-1]
        total, events = at_risk.sum(axis=1), np.bincount(level, weights=event[rows])
        share = at_risk / total[:, None]
        spread = events * (total - events) / np.maximum(total - 1, 1)
        observed += np.bincount(group[rows], weights=event[rows], minlength=k)
        expected += events @ share
        variance += np.diag(spread @ share) - share.T @ (spread[:, None] * share)
    # The rank is one less than the groups with expected events, unless strata keep some groups from ever meeting.
    size, axes = np.linalg.eigh(variance)
    informative = size > 1e-10 * max(size.max(), 1)
    df = int(informative.sum())
    if df == 0:
        return LogRank(observed, expected, float("nan"), 0, float("nan"))
    chisq = float((((observed - expected) @ axes[:, informative]) ** 2 / size[informative]).sum())
    return LogRank(observed, expected, chisq, df, float(chdtrc(df, chisq)))


def _members(strata: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(strata, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)
