"""Fit every combination of predictors, and find the one that would have won without each fold.

Leaving samples out can only lower a deviance. So a model that loses to the best of several folds even with all of
them left out loses in each, and most models are dismissed from every fold by two fits. Nothing is approximated.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import comb
from typing import Any

import numpy as np

from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance
from emtscope.stats.compiled import kernel
from emtscope.training.ordinal import UNUSED, Rows, as_rows, maximise, start, workspace

_ROWS_IN_CHUNK = 2_000_000
_PILOT_PREDICTORS = 16
_BINS = 60
# Far above the error of a deviance.
_SLACK = 1e-5
# About what a fit gains by chance; only decides whether a bound is worth a fit.
_BY_CHANCE = 3.0


@dataclass(frozen=True)
class Search:
    """The best models, a row of predictors each, and a summary of all."""

    models: np.ndarray
    deviance: np.ndarray
    separated: np.ndarray
    winners: np.ndarray
    """The best model without each fold."""
    fitted: int
    all_separated: int
    mean: float
    sd: float
    null_deviance: float
    histogram: np.ndarray
    """Of every deviance, in equal bins from zero to ``null_deviance``."""


def search(
    x: np.ndarray,
    label: np.ndarray,
    size: int,
    *,
    keep: int,
    fold: np.ndarray | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Search:
    """Rank every ``size`` of the columns of ``x`` by deviance, keeping the first ``keep``."""
    rows, total = as_rows(x, label, fold), comb(x.shape[1], size)
    null = -2 * float(rows.before[-1] @ np.log(rows.before[-1] / len(label)))
    best = np.empty(0) if fold is None else _pilot(rows, size) + _SLACK
    winners = np.full((len(best), 3), UNUSED)
    kept: list[tuple[np.ndarray, ...]] = []
    worst_kept, fitted, all_separated, sums, histogram = np.inf, 0, 0, np.zeros(2), np.zeros(_BINS, dtype=int)
    chunks = _chunks(x.shape[1], size, _ROWS_IN_CHUNK // len(label))
    for models, merit, separated, fold_best, fold_winners in map_chunks(
        _scan_chunk, (rows, best.copy()), chunks, threads=threads, scheduler=scheduler
    ):
        better = fold_best < best
        best[better], winners[better] = fold_best[better], fold_winners[better]
        deviance = np.clip(merit, 0, null)
        fitted, all_separated = fitted + len(merit), all_separated + int(separated.sum())
        sums += (null - deviance).sum(), ((null - deviance) ** 2).sum()
        histogram += np.histogram(deviance, _BINS, (0, null))[0]
        kept.append(tuple(column[merit < worst_kept] for column in (models, merit, separated)))
        if sum(len(part[0]) for part in kept) > 2 * keep or len(kept) > 100:
            kept = [_first(kept, keep)]
            worst_kept = kept[0][1][-1] if len(kept[0][1]) == keep else np.inf
        advance("Fitting models", fitted, total)
    models, merit, separated = _first(kept, keep)
    sd = np.sqrt(max(sums[1] - sums[0] ** 2 / total, 0) / (total - 1)) if total > 1 else np.nan
    return Search(
        models[:, -size:], np.maximum(merit, 0), separated, winners[:, -size:], total, all_separated,
        float(null - sums[0] / total), float(sd), null, histogram,
    )  # fmt: skip


def _first(parts: list[tuple[np.ndarray, ...]], keep: int) -> tuple[np.ndarray, ...]:
    models, merit, separated = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(merit, kind="stable")[:keep]
    return models[order], merit[order], separated[order]


def _chunks(predictors: int, size: int, length: int) -> Iterator[list[tuple[int, ...]]]:
    """Yield the first two places of about ``length`` models; the third takes every later predictor."""
    stems, models = [], 0
    for stem in combinations(range(predictors - 1), size - 1):
        stems.append((UNUSED, UNUSED, *stem)[-2:])
        models += predictors - 1 - stems[-1][1]
        if models >= length:
            yield stems
            stems, models = [], 0
    if stems:
        yield stems


def _scan_chunk(shared: tuple[Rows, np.ndarray], stems: list[tuple[int, ...]]) -> tuple[np.ndarray, ...]:
    rows, best = shared[0], shared[1].copy()
    thirds = [np.arange(second + 1, len(rows.x) - 1) for _, second in stems]
    models = np.column_stack([np.repeat(stems, list(map(len, thirds)), axis=0), np.concatenate(thirds)])
    merit, separated, winner = _scan(rows, models, best)
    return models, merit, separated, best, models[winner]


def _pilot(rows: Rows, size: int) -> np.ndarray:
    """Give each fold a merit to beat, from the models of the best single predictors."""
    singly = _scan_chunk((rows, np.empty(0)), [(UNUSED, UNUSED)])[1]
    leading = np.argsort(singly, kind="stable")[: _PILOT_PREDICTORS if size > 1 else 1]
    best = np.full(len(rows.starts) - 1, np.inf)
    _scan(rows, np.array([(UNUSED, UNUSED, *model)[-3:] for model in combinations(leading, size)]), best)
    return best


@kernel
def _scan(rows: Rows, models: np.ndarray, best: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each model's merit and separation. Lower ``best`` for each fold, and say which model did so last."""
    merit, separated = np.empty(len(models)), np.zeros(len(models), dtype=np.bool_)
    winner, pending = np.zeros(len(best), dtype=np.int64), np.empty((64, 2), dtype=np.int64)
    stem, of_stem, whole, theta, work = np.full(3, UNUSED), np.empty(5), np.empty(5), np.empty(5), workspace(rows)
    # A bare 0 or False would compile further copies of the callee.
    none: Any = np.int64(0)
    for m in range(len(models)):
        model = models[m]
        if m == 0 or model[0] != stem[0] or model[1] != stem[1]:
            stem[0], stem[1] = model[0], model[1]
            start(rows, none, none, of_stem)
            _merit(rows, stem, none, none, of_stem, work)
        for a in range(5):
            whole[a] = of_stem[a]
        merit[m], separated[m] = _merit(rows, model, none, none, whole, work)
        pending[0, 0], pending[0, 1], waiting = 0, len(best), min(len(best), 1)
        while waiting:
            waiting -= 1
            first, last = pending[waiting, 0], pending[waiting, 1]
            to_beat, share = -np.inf, 1 - (rows.starts[last] - rows.starts[first]) / rows.starts[-1]
            for fold in range(first, last):
                to_beat = max(to_beat, best[fold])
            hopeful = merit[m] <= 0 or merit[m] * share - _BY_CHANCE > to_beat
            if last - first == 1 or (hopeful and start(rows, first, last, theta)):
                for a in range(5):
                    theta[a] = whole[a]
                found = _merit(rows, model, first, last, theta, work)[0]
                if last - first == 1 and found < best[first]:
                    best[first], winner[first] = found, m
                if last - first == 1 or found > to_beat + _SLACK:
                    continue
            middle = (first + last) // 2
            pending[waiting, 0], pending[waiting, 1] = first, middle
            pending[waiting + 1, 0], pending[waiting + 1, 1] = middle, last
            waiting += 2
    return merit, separated, winner


@kernel
def _merit(
    rows: Rows, model: np.ndarray, first: int, last: int, theta: np.ndarray, work: np.ndarray
) -> tuple[float, bool]:
    """Give the deviance; where that is zero, a negative number that keeps the order of the penalised deviances.

    ``theta`` is left fit to start a related model from.
    """
    plain: Any = np.bool_(False)
    deviance, separated = maximise(rows, model, first, last, plain, theta, work)
    if separated:
        start(rows, first, last, theta)
    if deviance == 0:
        deviance = -1 / maximise(rows, model, first, last, separated, theta, work)[0]
    return deviance, separated
