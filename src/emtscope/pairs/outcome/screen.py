"""Rank genes, and then pairs of them, by a score test against outcome that is stratified by cohort.

Under the null model each patient has a martingale residual and an expected number of events. A marker's score is the
sum of its values times the residuals, and its variance that of its values weighted by the expected events. No model
is fitted for any gene or pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emtscope.stats.compiled import kernel
from emtscope.stats.cox import fit_sorted

GENES_AT_EACH_END = 500
BALANCE = (0.15, 0.85)
"""A pair must vote in such a share of every cohort."""
_PATIENTS_AT_ONCE = 256


@dataclass(frozen=True)
class Stratum:
    """One cohort's patients: the ranks of the genes within each tumour, and the outcome with its covariates."""

    ranks: np.ndarray
    time: np.ndarray
    event: np.ndarray
    covariates: np.ndarray

    def take(self, rows: np.ndarray) -> "Stratum":
        """Keep some patients."""
        return Stratum(self.ranks[rows], self.time[rows], self.event[rows], self.covariates[rows])

    def expected_events(self) -> np.ndarray:
        """Give each patient's cumulative hazard under the covariates alone, by Breslow's estimate."""
        order, risk = np.argsort(-self.time, kind="stable"), np.ones(len(self.time))
        if self.covariates.shape[1]:
            start, strata = np.zeros(self.covariates.shape[1]), np.zeros(len(order), dtype=np.int64)
            fit = fit_sorted(self.time[order], self.event[order], strata, self.covariates[order], start, True)
            linear = self.covariates @ fit.coef
            risk = np.exp(np.maximum(linear - linear.max(), -300))
        step = np.unique(self.time, return_inverse=True)[1]
        at_risk = np.bincount(step, risk)[::-1].cumsum()[::-1]
        return risk * (np.bincount(step, self.event) / at_risk).cumsum()[step]


class Chosen(NamedTuple):
    """The best pairs as columns of the ranks, with their z; and how many pairs were tested and were balanced."""

    high: np.ndarray
    low: np.ndarray
    z: np.ndarray
    tested: int
    balanced: int

    def votes(self, ranks: np.ndarray) -> np.ndarray:
        """Give patients by pairs."""
        return ranks[:, self.high] > ranks[:, self.low]


def choose_pairs(strata: Sequence[Stratum], most: int) -> Chosen:
    """Pair the genes at the two ends of the score test, and take the best pairs that use no gene twice."""
    expected = [stratum.expected_events() for stratum in strata]
    order = np.argsort(gene_scores(strata, expected), kind="stable")
    ends = min(GENES_AT_EACH_END, len(order) // 2)
    high, low = order[::-1][:ends], order[:ends]
    z = pair_scores(strata, expected, high, low)
    hopeful = np.flatnonzero(z > 0)
    best = _disjoint(hopeful[np.argsort(-z.flat[hopeful], kind="stable")], ends, most)
    return Chosen(high[best // ends], low[best % ends], z.flat[best], z.size, int(np.isfinite(z).sum()))


def gene_scores(strata: Sequence[Stratum], expected: Sequence[np.ndarray]) -> np.ndarray:
    """Give each gene's z."""
    score, variance = np.zeros((2, strata[0].ranks.shape[1]))
    for stratum, own in zip(strata, expected, strict=True):
        sums = _gene_sums(stratum.ranks, stratum.event - own, own)
        score += sums[0]
        variance += sums[2] - sums[1] ** 2 / max(own.sum(), 1e-300)
    return score / np.sqrt(np.where(variance > 1e-9, variance, np.inf))


def pair_scores(
    strata: Sequence[Stratum], expected: Sequence[np.ndarray], high: np.ndarray, low: np.ndarray
) -> np.ndarray:
    """Give the z of each ``high`` gene over each ``low`` one; NaN where the pair is out of balance in any cohort."""
    score, variance = np.zeros((2, len(high), len(low)))
    balanced = np.ones(score.shape, dtype=bool)
    for stratum, own in zip(strata, expected, strict=True):
        highs, lows = stratum.ranks.take(high, axis=1), stratum.ranks.take(low, axis=1)
        votes, events, hazard = _pair_sums(highs, lows, stratum.event, own)
        balanced &= (votes >= BALANCE[0] * len(own)) & (votes <= BALANCE[1] * len(own))
        score += events - hazard
        variance += hazard * (1 - hazard / max(own.sum(), 1e-300))
    return score / np.sqrt(np.where(balanced & (variance > 1e-9), variance, np.nan))


@kernel
def _gene_sums(ranks: np.ndarray, residual: np.ndarray, expected: np.ndarray) -> np.ndarray:
    sums = np.zeros((3, ranks.shape[1]))
    for patient in range(len(ranks)):
        left, weight = residual[patient], expected[patient]
        for gene in range(ranks.shape[1]):
            # Measured from the first patient's, a rank that never moves is exactly zero.
            rank = np.float64(ranks[patient, gene]) - ranks[0, gene]
            sums[0, gene] += left * rank
            sums[1, gene] += weight * rank
            sums[2, gene] += weight * rank * rank
    return sums


@kernel
def _pair_sums(
    high: np.ndarray, low: np.ndarray, event: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Count, among the patients in whom each pair votes: all of them, their events, and their expected events."""
    shape = (high.shape[1], low.shape[1])
    votes, events, hazard = np.zeros(shape, np.int32), np.zeros(shape, np.int32), np.zeros(shape)
    for first in range(0, len(high), _PATIENTS_AT_ONCE):
        for gene in range(shape[0]):
            own_votes, own_events, own_hazard = votes[gene], events[gene], hazard[gene]
            for patient in range(first, min(first + _PATIENTS_AT_ONCE, len(high))):
                rank, others, weight = high[patient, gene], low[patient], expected[patient]
                for other in range(shape[1]):
                    above = rank > others[other]
                    own_votes[other] += np.int32(above)
                    own_hazard[other] += weight if above else 0.0
                if event[patient]:
                    for other in range(shape[1]):
                        own_events[other] += np.int32(rank > others[other])
    return votes, events, hazard


def _disjoint(ranked: np.ndarray, width: int, most: int) -> np.ndarray:
    taken, used = list[int](), np.zeros((2, width), dtype=bool)
    for block in np.array_split(ranked, 1 + len(ranked) // 2000):
        for pair in block[~(used[0, block // width] | used[1, block % width])].tolist():
            high, low = divmod(pair, width)
            if len(taken) < most and not (used[0, high] or used[1, low]):
                used[0, high] = used[1, low] = True
                taken.append(pair)
        if len(taken) == most:
            break
    return np.array(taken, dtype=int)
