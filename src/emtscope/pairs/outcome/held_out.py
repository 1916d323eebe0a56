"""Test the choice of pairs on patients who had no part in it: each cohort in turn, or folds of a single one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.core.errors import NotComputableError
from emtscope.core.parallel import chunk_rng, map_chunks
from emtscope.core.progress import advance
from emtscope.pairs.fitting.performance import limits
from emtscope.pairs.outcome.screen import Stratum, choose_pairs
from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_cox

_FOLDS, _SHUFFLES = 0, 1


@dataclass(frozen=True)
class Plan:
    """The cohorts, and how they are held out."""

    strata: Sequence[Stratum]
    most_pairs: int
    folds: int
    seed: int

    def parts(self, shuffle: int) -> Sequence[Stratum]:
        """Give what is held out in turn. From 1 on, each ``shuffle`` deals a cohort's tumours to other patients."""
        strata = self.strata
        if shuffle:
            rng = chunk_rng(self.seed, _SHUFFLES, shuffle)
            strata = [replace(one, ranks=one.ranks[rng.permutation(len(one.time))]) for one in strata]
        if len(strata) > 1:
            return strata
        event = strata[0].event
        order = np.lexsort((chunk_rng(self.seed, _FOLDS).random(len(event)), event))
        return [strata[0].take(np.sort(order[fold :: self.folds])) for fold in range(self.folds)]


def _held_out_votes(plan: Plan, task: tuple[int, int]) -> tuple[np.ndarray, int]:
    parts, left_out = plan.parts(task[0]), task[1]
    others = [part for number, part in enumerate(parts) if number != left_out]
    if len(plan.strata) == 1:
        others = [Stratum(*(np.concatenate([vars(part)[name] for part in others]) for name in vars(others[0])))]
    chosen = choose_pairs(others, plan.most_pairs)
    return chosen.votes(parts[left_out].ranks).sum(axis=1), len(chosen.z)


def hold_out(
    cohorts: Mapping[str, Stratum], plan: Plan, shuffles: int, threads: int | None, scheduler: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give ``held_out n events pairs c se lower upper coef coef_se`` of each part, and ``shuffle c`` of each shuffle.

    The coefficient is per standard deviation of the votes, adjusted for any covariates.
    """
    parts = plan.parts(0)
    names = list(cohorts) if len(cohorts) > 1 else [f"fold {number + 1}" for number in range(len(parts))]
    tasks, rows = [(shuffle, part) for shuffle in range(shuffles + 1) for part in range(len(parts))], []
    results = map_chunks(_held_out_votes, plan, tasks, threads=threads, scheduler=scheduler)
    for (shuffle, number), (votes, pairs) in zip(tasks, results, strict=True):
        part = parts[number]
        c, ratio = concordance(part.time, part.event, votes), (np.nan, np.nan) if shuffle else _per_sd(part, votes)
        size = len(votes), int(part.event.sum()), pairs
        rows.append((shuffle, names[number], *size, c.c, c.se, *limits(c.c, c.se)[1:], *ratio))
        advance("Choosing the pairs again, without each part", len(rows), len(tasks))
    columns = ["shuffle", "held_out", "n", "events", "pairs", "c", "se", "lower", "upper", "coef", "coef_se"]
    table = pd.DataFrame(rows, columns=columns)
    real = table["shuffle"] == 0
    return table[real].drop(columns="shuffle"), table[~real].groupby("shuffle", as_index=False)["c"].mean()


def _per_sd(part: Stratum, votes: np.ndarray) -> tuple[float, float]:
    try:
        fit = fit_cox(part.time, part.event, np.column_stack([part.covariates, votes]).astype(float))
    except NotComputableError:
        return np.nan, np.nan
    return fit.coef[-1] * votes.std(ddof=1), fit.se[-1] * votes.std(ddof=1)
