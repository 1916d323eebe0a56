"""The Cox filter and the vote threshold, and two checks that repeat them: cross-validation and shuffled outcomes."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

from emtscope.core.parallel import chunk_rng, map_chunks
from emtscope.core.progress import advance
from emtscope.pairs.threshold import best_threshold, leads
from emtscope.stats.compiled import kernel
from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_sorted

_FOLDS, _SHUFFLES = 0, 1


@dataclass(frozen=True)
class CoxFilter:
    """The training patients by falling time, and the rule by which pairs are kept."""

    time: np.ndarray
    event: np.ndarray
    covariates: np.ndarray
    patterns: np.ndarray
    """The distinct rows of votes, by patients; pairs that vote alike are fitted once."""
    pattern_of: np.ndarray
    """Each pair's row."""
    level: float
    efron: bool

    def cox(self, outcomes: np.ndarray, voters: np.ndarray) -> tuple[np.ndarray, ...]:
        """Give each pattern's coefficient, standard error and divergence, with ``voters`` in place of ``outcomes``."""
        x = np.column_stack([self.covariates[outcomes], np.zeros(len(outcomes))])
        return _fit_each(self.time[outcomes], self.event[outcomes], x, self.patterns, voters, self.efron)

    def passes(self, coef: np.ndarray, se: np.ndarray) -> np.ndarray:
        """Tell the patterns with a hazard ratio above 1 and a two-sided Wald p under the level."""
        return coef > -NormalDist().inv_cdf(self.level / 2) * se

    def calls(self, outcomes: np.ndarray, voters: np.ndarray) -> tuple[np.ndarray, int]:
        """Filter the pairs and choose the threshold on some patients; give everyone's call, and the pairs kept."""
        kept = np.flatnonzero(self.passes(*self.cox(outcomes, voters)[:2]))
        times = np.bincount(self.pattern_of)[kept]
        votes, pairs = np.einsum("i,ij->j", times, self.patterns[kept]), int(times.sum())
        return votes >= best_threshold(votes[voters], leads(self.time[outcomes], self.event[outcomes]), pairs), pairs


def distinct_patterns(packed: np.ndarray, patients: int) -> tuple[np.ndarray, np.ndarray]:
    """Give ``patterns`` and ``pattern_of``, from votes that ``np.packbits`` packed along the patients."""
    distinct, pattern_of = np.unique(packed, axis=0, return_inverse=True)
    return np.unpackbits(distinct, axis=1, count=patients).view(bool), pattern_of.ravel()


def cross_validate_and_shuffle(
    patients: CoxFilter, folds: int, repeats: int, shuffles: int, seed: int, threads: int | None, scheduler: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give ``repeat c se high_risk pairs`` of each cross-validation, and ``shuffle c pairs`` of each shuffle.

    Folds are balanced in events. A shuffle parts the votes from the outcomes, which keep their covariates.
    """
    time, event, everyone = patients.time, patients.event, np.arange(len(patients.time))
    fold = np.empty((repeats, len(time)), dtype=int)
    for repeat in range(repeats):
        fold[repeat, np.lexsort((chunk_rng(seed, _FOLDS, repeat).random(len(time)), event))] = everyone % folds
    tasks = [(everyone[own != k], everyone[own != k]) for own in fold for k in range(folds)]
    tasks += [(everyone, chunk_rng(seed, _SHUFFLES, shuffle).permutation(len(time))) for shuffle in range(shuffles)]
    results = []
    for result in map_chunks(_calls, patients, tasks, threads=threads, scheduler=scheduler) if tasks else ():
        results.append(result)
        advance("Cross-validating and shuffling", len(results), len(tasks))

    held_out, shuffled = [], list[tuple[int, float, int]]()
    for repeat, own in enumerate(fold):
        calls, pairs = zip(*results[repeat * folds : (repeat + 1) * folds], strict=True)
        high = np.array(calls)[own, everyone]
        c = concordance(time, event, high)
        held_out.append((repeat + 1, c.c, c.se, high.mean(), float(np.median(pairs))))
    for (_, voters), (high, kept) in zip(tasks[repeats * folds :], results[repeats * folds :], strict=True):
        shuffled.append((len(shuffled) + 1, concordance(time, event, high[voters]).c, kept))
    return (
        pd.DataFrame(held_out, columns=["repeat", "c", "se", "high_risk", "pairs"]),
        pd.DataFrame(shuffled, columns=["shuffle", "c", "pairs"]),
    )


def _calls(patients: CoxFilter, task: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, int]:
    return patients.calls(*task)


@kernel
def _fit_each(
    time: np.ndarray, event: np.ndarray, x: np.ndarray, patterns: np.ndarray, voters: np.ndarray, efron: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit each pattern as the last column of ``x``, starting from the fit of the covariates alone."""
    strata, start = np.zeros(len(time), dtype=np.int64), np.zeros(x.shape[1])
    alone = fit_sorted(time, event, strata, x, start, efron)
    for a in range(len(start)):
        start[a] = 0.0 if alone.diverges[a] else alone.coef[a]
    coef, se, diverges = np.empty(len(patterns)), np.empty(len(patterns)), np.empty(len(patterns), dtype=np.bool_)
    for row in range(len(patterns)):
        for i in range(len(voters)):
            x[i, -1] = patterns[row, voters[i]]
        fit = fit_sorted(time, event, strata, x, start, efron)
        coef[row], se[row], diverges[row] = (
            np.nan if np.isnan(fit.se[-1]) else fit.coef[-1],
            fit.se[-1],
            fit.diverges[-1],
        )
    return coef, se, diverges
