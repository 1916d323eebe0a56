"""Seeded resampling in chunks, and the bootstrap of a marker's increment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from emtscope.core.errors import InputError
from emtscope.core.parallel import chunk_rng, map_chunks
from emtscope.core.progress import advance
from emtscope.core.spelling import option
from emtscope.markers.increment.risk_models import STATISTICS, Prediction, RiskModel, Timeline, linear, risks

_Shared = TypeVar("_Shared")
_CHUNK = 25
# The patients of resamples that are worked on together, few enough to stay in the processor's cache.
_MOST_STACKED = 20_000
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
        return self.repeat_together(partial(_one_by_one, once), shared, times, patients)

    def repeat_together(
        self, some: Callable[[_Shared, np.random.Generator, int], Any], shared: _Shared, times: int, patients: int
    ) -> np.ndarray:
        """Give the same of a function that makes several results at once."""
        chunks = [(start, min(_CHUNK, times - start)) for start in range(0, times, _CHUNK)]
        return np.concatenate(self.map(_repeat, (some, shared, self.seed, patients), chunks, patients))


def _repeat(job: tuple[Callable, object, int, int], chunk: tuple[int, int]) -> np.ndarray:
    (some, shared, seed, patients), (start, size) = job, chunk
    rng, together = chunk_rng(seed, start), max(_MOST_STACKED // patients, 1)
    return np.concatenate([some(shared, rng, min(together, size - done)) for done in range(0, size, together)])


def _one_by_one(once: Callable, shared: object, rng: np.random.Generator, times: int) -> np.ndarray:
    return np.array([once(shared, rng) for _ in range(times)])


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


class _Refits(NamedTuple):
    """One model refitted to each of some resamples."""

    coef: np.ndarray
    aliased: np.ndarray
    diverges: np.ndarray
    on_drawn: Prediction
    on_original: Prediction


def resample_increment(nested: NestedModels, rng: np.random.Generator, times: int) -> np.ndarray:
    """Refit every model to each resample. For each form, give the ``STATISTICS`` on it and on the original patients.

    They are NaN where the resample cannot judge the marker. A last column tells whether a coefficient diverged; the
    risks then stand at their limits, and dropping such resamples would narrow the intervals.
    """
    original, n = nested.timeline, len(nested.timeline.time)
    found = np.full((times, len(nested.models) - 1, 2, len(STATISTICS) + 1), np.nan)
    rows = np.sort(rng.integers(n, size=(times, n)))
    usable = np.flatnonzero(original.event[rows].any(axis=1) & original.control[rows].any(axis=1))
    if not len(usable):
        return found
    drawn = original.take(rows := rows[usable])
    base, *others = (_refit(nested, x, model, drawn, rows) for x, model in nested.models)
    for form, (sign, new) in enumerate(zip(nested.signs, others, strict=True)):
        wrong_way, judged = sign * new.coef[:, -1] < 0, ~new.aliased[:, base.coef.shape[1] :].all(axis=1)
        pairs = (drawn, base.on_drawn, new.on_drawn), (original, base.on_original, new.on_original)
        for side, (patients, before, after) in enumerate(pairs):
            for kept, own in zip(before, after, strict=True):
                own[wrong_way] = kept[wrong_way]  # type: ignore[index]
            statistics = np.column_stack([*patients.compare(before, after), base.diverges | new.diverges])
            found[usable[judged], form, side] = statistics[judged]
    return found


def _refit(nested: NestedModels, x: np.ndarray, model: RiskModel, drawn: Timeline, rows: np.ndarray) -> _Refits:
    fits = drawn.fit_each(x.take(rows, axis=0), model.start)
    coef, aliased, diverges = (np.array([getattr(fit, name) for fit in fits]) for name in _Refits._fields[:3])
    # A resample's patients are among the original ones, so their risks are picked and not computed again.
    eta, own = linear(x, coef), rows + len(x) * np.arange(len(rows))[:, None]
    predicted = eta, *risks(eta + drawn.log_hazard(eta.take(own)), nested.risk_cuts)
    on_drawn = drawn.measure(*(values.take(own) for values in predicted))
    return _Refits(coef, aliased, diverges.max(axis=1), on_drawn, nested.timeline.measure(*predicted))
