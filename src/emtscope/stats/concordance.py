"""Harrell's concordance index with its infinitesimal-jackknife standard error, in n log n time."""

from dataclasses import dataclass

import numpy as np

from emtscope.stats.compiled import kernel, subroutine


@dataclass(frozen=True)
class Concordance:
    """The index, its standard error, and the numbers of comparable pairs behind it."""

    c: float
    se: float
    concordant: int
    discordant: int
    tied: int


def concordance(time: np.ndarray, event: np.ndarray, risk: np.ndarray, strata: np.ndarray | None = None) -> Concordance:
    """Give the share of comparable pairs in which the higher ``risk`` fails first; tied risks count half.

    A pair is comparable when it shares a stratum and its earlier time is an event. An event precedes a censoring at
    the same time; two events at one time are not comparable.
    """
    strata = np.zeros(len(time), dtype=np.int64) if strata is None else strata
    # Events and censorings at one time become successive steps.
    step = 2 * np.unique(time, return_inverse=True)[1] + (event == 0)
    order = np.lexsort((step, strata))
    rank = np.unique(risk, return_inverse=True)[1][order]
    step, failed, strata = step[order], event[order] > 0, strata[order].astype(np.int64)
    everyone = np.ones(len(time), dtype=bool)
    later = count_passed(step[::-1].copy(), strata[::-1].copy(), rank[::-1].copy(), everyone)[::-1] * failed[:, None]
    earlier = count_passed(step, strata, rank, failed)
    concordant, tied, discordant = (int(pairs) for pairs in later.sum(axis=0))
    comparable = concordant + tied + discordant
    if comparable == 0:
        return Concordance(float("nan"), float("nan"), 0, 0, 0)
    c = (concordant + tied / 2) / comparable
    own = later + earlier[:, ::-1]
    influence = (own[:, 0] + own[:, 1] / 2 - c * own.sum(axis=1)) / comparable
    return Concordance(c, float(np.sqrt((influence**2).sum())), concordant, discordant, tied)


@kernel
def count_passed(step: np.ndarray, strata: np.ndarray, rank: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """For each patient, count the stratum's ``counted`` ones of earlier steps with lower, equal and higher risk."""
    n = len(step)
    found = np.zeros((n, 3), dtype=np.int64)
    tree, equal = np.zeros(n + 1, dtype=np.int64), np.zeros(n, dtype=np.int64)
    start, added, total = 0, 0, 0
    for i in range(n):
        if strata[i] != strata[start]:
            total += _add(tree, equal, rank, counted, start, added, -1)
            start = added = i
        elif step[i] != step[added]:
            total += _add(tree, equal, rank, counted, added, i, 1)
            added = i
        node = rank[i]
        while node > 0:
            found[i, 0] += tree[node]
            node -= node & -node
        found[i, 1] = equal[rank[i]]
        found[i, 2] = total - found[i, 0] - found[i, 1]
    return found


@subroutine
def _add(
    tree: np.ndarray, equal: np.ndarray, rank: np.ndarray, counted: np.ndarray, start: int, stop: int, sign: int
) -> int:
    change = 0
    for i in range(start, stop):
        if counted[i]:
            change += sign
            equal[rank[i]] += sign
            node = rank[i] + 1
            while node < len(tree):
                tree[node] += sign
                node += node & -node
    return change
