"""Seeded resampling in chunks, and the bootstrap of a marker's increment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from emtscope.core.errors import InputError
from emtscope.core.parallel import chunk_rng, map_chunks
from emtscope.core.progress import advance
from emtscope.core.spelling import option
from emtscope.markers.increment.risk_models import STATISTICS, RiskModel, Timeline

_Shared = TypeVar("_Shared")
_CHUNK = 25
_MOST_RESAMPLES = 100_000
# With fewer patients, threads spend their time waiting for the interpreter's lock.
_WORTH_THREADS = 3000


@dataclass(frozen=True)
class Resampler:
    """Repeats a random computation; the results depend on the ``seed`` alone."""

    seed: int
    threads: int | None
    scheduler: str | None

    def map(
        self, work: Callable[[_Shared, Any], Any], shared: _Shared, chunks: Sequence, patients: float = np.inf
    ) -> list:
        """Give ``work(shared, chunk)`` for each chunk; ``patients`` is the size of its Cox models, if it has any."""
        threads, done = 1 if self.threads is None and patients < _WORTH_THREADS else self.threads, []
        for result in map_chunks(work, shared, chunks, threads=threads, scheduler=self.scheduler):
            done.append(result)
            advance("Fitting models", len(done), len(chunks))
        return done

    def repeat(
        self, once: Callable[[_Shared, np.random.Generator], Any], shared: _Shared, times: int, patients: int
    ) -> np.ndarray:
        """Give ``times`` results of ``once``, stacked."""
        chunks = [(start, min(_CHUNK, times - start)) for start in range(0, times, _CHUNK)]
        return np.concatenate(self.map(_repeat, (once, shared, self.seed), chunks, patients))


def _repeat(job: tuple[Callable, object, int], chunk: tuple[int, int]) -> np.ndarray:
    once, shared, seed = job
    rng = chunk_rng(seed, chunk[0])
    return np.array([once(shared, rng) for _ in range(chunk[1])])


def check_resamples(keyword: str, times: int, fewest: int = 10) -> None:
    """Refuse a number of resamples that is of no use."""
    if times and not fewest <= times <= _MOST_RESAMPLES:
        raise InputError(f"{option(keyword)} must be 0 for none, or from {fewest} to {_MOST_RESAMPLES:,}.")


def drawn_rows(n: int, rng: np.random.Generator) -> np.ndarray:
    """Draw patients with replacement, keeping their order."""
    return np.arange(n).repeat(np.bincount(rng.integers(n, size=n), minlength=n))


@dataclass(frozen=True)
class NestedModels:
    """A base model and models that each add one form of the marker; the base comes first."""

    timeline: Timeline
    models: Sequence[tuple[np.ndarray, RiskModel]]
    """Each with its columns."""
    risk_cuts: np.ndarray
    signs: Sequence[float]
    """For each form, the sign that its coefficient must have to count; 0 if either will do."""


def resample_increment(nested: NestedModels, rng: np.random.Generator) -> np.ndarray:
    """Refit every model to one resample. For each form, give the ``STATISTICS`` on it and on the original patients.

    They are NaN where the resample cannot judge the marker. A last column tells whether a coefficient diverged; the
    risks then stand at their limits, and dropping such resamples would narrow the intervals.
    """
    original, cuts = nested.timeline, nested.risk_cuts
    found = np.full((len(nested.models) - 1, 2, len(STATISTICS) + 1), np.nan)
    rows = drawn_rows(len(original.time), rng)
    drawn = original.take(rows)
    if not (drawn.event.any() and drawn.control.any()):
        return found
    fits = []
    for x, model in nested.models:
        theirs = x.take(rows, axis=0)
        refitted = drawn.fit(theirs, model.start)
        fits.append((refitted.fit, drawn.predict(refitted, theirs, cuts), original.predict(refitted, x, cuts)))
    base, base_drawn, base_original = fits[0]
    for form, sign, (fit, on_drawn, on_original) in zip(found, nested.signs, fits[1:], strict=True):
        if sign * fit.coef[-1] < 0:
            on_drawn, on_original = base_drawn, base_original
        if not fit.aliased[len(base.coef) :].all():
            form[:, :-1] = drawn.compare(base_drawn, on_drawn), original.compare(base_original, on_original)
            form[:, -1] = base.diverges.any() or fit.diverges.any()
    return found
