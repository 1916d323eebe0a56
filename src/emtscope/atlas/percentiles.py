"""Where a sample's genes and EMT scores stand among the atlas's samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.cohort.model import Cohort
from emtscope.scores.catalogue import SCORES
from emtscope.scores.compute import compute
from emtscope.scores.method import ScoreMethod

PERCENTS = np.linspace(0, 100, 51)
FEWEST_VALUES = 10
SCORED_AT_ONCE = 500


@dataclass(frozen=True)
class Distributions:
    """The quantiles of some genes and scores in each cohort, since every platform reads a gene in its own way."""

    genes: tuple[str, ...]
    scores: tuple[str, ...]
    quantiles: np.ndarray
    """Cohorts by genes and then scores by ``PERCENTS``."""
    sizes: np.ndarray
    """The samples behind each; 0 where a cohort lacks the gene or score."""

    def percentiles(self, values: np.ndarray) -> np.ndarray:
        """Give samples by cohorts by measures, from samples by measures. A tie gets the middle of its range."""
        found = np.full((len(values), *self.sizes.shape), np.nan)
        for cohort, measure in zip(*np.nonzero(self.sizes), strict=True):
            own, quantiles = values[:, measure], self.quantiles[cohort, measure]
            highest, lowest = np.interp(own, quantiles, PERCENTS), np.interp(-own, -quantiles[::-1], PERCENTS[::-1])
            found[:, cohort, measure] = (lowest + highest) / 2
        return found


def distributions(genes: Sequence[str], scores: Sequence[str], cohorts: Sequence[np.ndarray]) -> Distributions:
    """Summarise each cohort's samples by measures, and leave out the measures that no cohort has."""
    sizes = np.array([np.isfinite(values).sum(axis=0) for values in cohorts])
    sizes[sizes < FEWEST_VALUES] = 0
    quantiles = np.array([pd.DataFrame(values).quantile(PERCENTS / 100).to_numpy().T for values in cohorts])
    quantiles[sizes == 0], kept = 0, sizes.sum(axis=0) > 0
    return Distributions(
        tuple(name for name, has in zip(genes, kept, strict=False) if has),
        tuple(name for name, has in zip(scores, kept[len(genes) :], strict=True) if has),
        quantiles[:, kept],
        sizes[:, kept],
    )


def single_sample_scores() -> dict[str, ScoreMethod]:
    """Give the EMT scores of tumours that need no other sample, that of the cancer cells first."""
    usable = [method for method in SCORES if not method.relative and method.made_for != "cell-line"]
    return {method.name: method for method in sorted(usable, key=lambda method: not method.of_cancer_cells)}


def emt_scores(cohort: Cohort, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Give samples by scores, and the reason for each that is missing."""
    known, shape = single_sample_scores(), (len(cohort.values), len(names))
    values, reasons = np.full(shape, np.nan), np.full(shape, "this release has no such score", object)
    methods = {column: known[name] for column, name in enumerate(names) if name in known}
    for start in range(0, len(values) if methods else 0, SCORED_AT_ONCE):
        rows = slice(start, start + SCORED_AT_ONCE)
        scored = compute(cohort.take(rows), methods.values()).scored
        for column, method in methods.items():
            values[rows, column], reasons[rows, column] = scored[method.name].values, scored[method.name].remarks
    return values, reasons


def gene_levels(named: np.ndarray, values: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    """Give each ``named`` gene the normalised value of the atlas's gene that reads like it in the same sample."""
    levels, ordered, last = np.empty(named.shape), np.sort(profiles, axis=1), np.isfinite(profiles).sum(axis=1) - 1
    for column, own in enumerate(named.T[:, :, None]):
        place = np.minimum(((values < own).sum(axis=1) + (values <= own).sum(axis=1)) // 2, last)
        levels[:, column] = ordered[np.arange(len(values)), place]
    return np.where(np.isfinite(named), levels, np.nan)
