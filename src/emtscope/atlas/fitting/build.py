"""Walk the normalised cohorts block by block, so that no second copy of them is ever held."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.atlas.model import Reference
from emtscope.atlas.space import Space, TrainingSet, normalise
from emtscope.cohort.model import Cohort
from emtscope.core.progress import advance
from emtscope.pathways.comparable import gene_blocks

_MOST_SCORES, _SAMPLES_A_SCORE = 20, 5


@dataclass(frozen=True)
class Normalised:
    """Cohorts, one after the other, normalised over some genes block by block."""

    cohorts: Sequence[Cohort]
    genes: Sequence[str]
    stable: np.ndarray | None

    @property
    def sizes(self) -> np.ndarray:
        """The number of samples in each cohort."""
        return np.array([len(cohort.values) for cohort in self.cohorts])

    def __iter__(self) -> Iterator[tuple[int, slice, np.ndarray]]:
        """Yield each block's cohort, its rows among all samples, and its values."""
        done = 0
        for code, cohort in enumerate(self.cohorts):
            for _, values in gene_blocks(cohort, self.genes):
                block = normalise(values, self.stable)
                yield code, slice(done, done + len(block)), block
                done += len(block)
                advance("Ranking genes", done, int(self.sizes.sum()))

    def training(self, chosen: np.ndarray) -> TrainingSet:
        """Keep the ``chosen`` rows, which are in order, with each gap filled by the cohort's mean."""
        values = np.empty((len(chosen), len(self.genes)))
        totals, held = np.zeros((2, len(self.sizes), len(self.genes)))
        for code, rows, block in self:
            totals[code] += np.nansum(block, axis=0)
            held[code] += np.isfinite(block).sum(axis=0)
            kept = slice(*np.searchsorted(chosen, [rows.start, rows.stop]))
            values[kept] = block[chosen[kept] - rows.start]
        cohort, means = np.repeat(np.arange(len(self.sizes)), self.sizes)[chosen], totals / np.maximum(held, 1)
        return TrainingSet(_filled(values, cohort, means), cohort, means, self.sizes)


def complete(normalised: np.ndarray, cohort: np.ndarray) -> TrainingSet:
    """Keep every sample, with each gap filled by the cohort's mean."""
    means = pd.DataFrame(normalised).groupby(cohort).mean().to_numpy()
    return TrainingSet(_filled(normalised.copy(), cohort, means), cohort, means, np.bincount(cohort))


def _filled(values: np.ndarray, cohort: np.ndarray, means: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(np.isnan(values))
    values[rows, columns] = means[cohort[rows], columns]
    return values


def describe_reference(
    samples: Normalised, space: Space, points: np.ndarray, labels: pd.DataFrame, *, rebuild: bool, keep_profiles: bool
) -> Reference:
    """Summarise the corrected profiles, and sort the samples by ``x`` so that their order gives nothing away."""
    n, order = len(points), np.argsort(points[:, 0], kind="stable")
    scores, squares = np.empty((n, len(space.loadings))), np.zeros((len(samples.sizes), len(samples.genes)))
    profiles, place = np.empty((n, len(samples.genes)), np.float32) if keep_profiles else None, np.argsort(order)
    for code, rows, block in samples:
        corrected = np.nan_to_num(block if rebuild else space.regress(block).corrected)
        scores[rows] = corrected @ space.loadings.T
        spanned = scores[rows] @ space.loadings
        corrected = spanned if rebuild else corrected
        squares[code] += np.square(corrected - spanned).sum(axis=0)
        if profiles is not None:
            profiles[place[rows]] = corrected
    kept = min(_MOST_SCORES, n // _SAMPLES_A_SCORE)
    later = np.array([part.var(axis=0) for part in np.split(scores[:, kept:], np.cumsum(samples.sizes)[:-1])])
    left = squares / samples.sizes[:, None]
    return Reference(points[order], labels.iloc[order], scores[order, :kept], later, left, profiles)
