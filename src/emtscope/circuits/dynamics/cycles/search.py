"""Follow unsettled starts until they repeat themselves, come to rest, or run out of time.

A start is watched in rounds of doubling length. Each round notes where the gene that swung most in the last one
crosses its geometric middle upward. An orbit is closed when all levels return to an earlier crossing within a small
part *of the swing*; any fixed distance would accept a dying spiral.
"""

from typing import NamedTuple

import numpy as np

from emtscope.circuits.dynamics.rates import Rates, Wiring
from emtscope.circuits.dynamics.runge_kutta import (
    FIRST_SLOPE,
    FIRST_STEP,
    GONE,
    GROWTH,
    LAST_SLOPE,
    LEVEL,
    NO_SIGNAL,
    STEP,
    TRIAL,
    Lanes,
    accept,
    attempt,
    board,
    lanes_for,
    level_within,
)
from emtscope.circuits.lanes import WIDTH, aligned, chosen, higher, load, lower, store
from emtscope.stats.compiled import kernel, larger, smaller, subroutine

AT_REST, UNDECIDED = 0.0, -1.0
"""What stands for the period of a start that has none."""
CLOSED = 1e-5
_TOLERANCE = 1e-7
# An orbit that nearly closes after one turn is not allowed to close after two.
_NEARLY_CLOSED = 1e-3
_LEAST_SWING = 1e-3
_CROSSINGS = 16
# In lifetimes of the slowest gene, or ten of the fastest.
_FIRST_ROUND, _ALL_ROUNDS = 2, 2_000
# One start that never decides keeps all lanes going, so larger networks get fewer steps.
_USUAL_STEPS, _LEAST_WORK, _MOST_WORK = 20_000, 4_000_000, 200_000_000
_MODEL, _GENE, _SEEN, _TURNS, _TO_GO, _STEPS = range(6)
_TIME, _PROPOSED, _ROUND_ENDS, _MIDDLE, _SWING = range(5)
_IDLE = -1


class Orbits(NamedTuple):
    """For each start, its period; and for a cycle each gene's lowest and highest log2 level."""

    period: np.ndarray
    low: np.ndarray
    high: np.ndarray


def search(rates: Rates, start: np.ndarray) -> Orbits:
    """Find what becomes of each model's start, given as log2 levels."""
    n, size = start.shape[1], rates.constants.shape[1]
    decay = rates.constants[:, n : 2 * n]
    period, ends = np.full(len(start), UNDECIDED), np.ones((2, *start.shape))
    _search(
        rates.wiring,
        rates.constants,
        rates.hill,
        rates.fastest,
        np.maximum(1 / decay.min(axis=1), 10 / decay.max(axis=1)),
        min(max(_USUAL_STEPS, _LEAST_WORK // size), _MOST_WORK // size),
        rates.levels(start),
        lanes_for(rates),
        np.full((WIDTH, _STEPS + 1), _IDLE),
        np.zeros((WIDTH, _SWING + 1)),
        aligned((2, n, WIDTH), np.float64),
        np.zeros((WIDTH, _CROSSINGS, n + 1)),
        period,
        ends,
    )
    with np.errstate(divide="ignore"):
        return Orbits(period, *(np.log2(ends) + rates.log2_unit))


@kernel
def _search(
    wiring: Wiring,
    constants: np.ndarray,
    hill: np.ndarray,
    fastest: np.ndarray,
    lifetime: np.ndarray,
    most_steps: int,
    start: np.ndarray,
    lanes: Lanes,
    counters: np.ndarray,
    clocks: np.ndarray,
    extremes: np.ndarray,
    crossings: np.ndarray,
    period: np.ndarray,
    ends: np.ndarray,
) -> None:
    layers, controls, boarded, finished = lanes[2], lanes[3], 0, 0
    while finished < len(start):
        for lane in range(WIDTH):
            count, clock = counters[lane], clocks[lane]
            controls[STEP, lane] = 0 if count[_MODEL] == _IDLE else clock[_PROPOSED]
            if count[_MODEL] == _IDLE and boarded < len(start):
                board(lanes, lane, constants[boarded], hill[boarded], start[boarded])
                count[_MODEL], count[_GENE], count[_TO_GO], count[_STEPS] = boarded, 0, 0, 0
                clock[_TIME], clock[_ROUND_ENDS], clock[_MIDDLE] = 0, _FIRST_ROUND * lifetime[boarded], np.inf
                _forget(extremes, layers[LEVEL], lane)
                boarded += 1
        accurate = attempt(wiring, lanes, NO_SIGNAL, False, _TOLERANCE)
        _widen(extremes, lanes, accurate)
        for lane in range(WIDTH):
            count, clock, step = counters[lane], clocks[lane], controls[STEP, lane]
            model, found = count[_MODEL], UNDECIDED
            if model == _IDLE:
                continue
            count[_STEPS] += 1
            clock[_PROPOSED] = step * controls[GROWTH, lane] if step else FIRST_STEP / fastest[model]
            if accurate >> lane & 1:
                if layers[LEVEL, count[_GENE], lane] < clock[_MIDDLE] <= layers[TRIAL, count[_GENE], lane]:
                    found = _cross(lanes, lane, count, clock, extremes, crossings[lane])
                clock[_TIME] += step
                # An orbit that is being confirmed may overrun its round, unless it has stopped crossing.
                if found == UNDECIDED and clock[_TIME] > clock[_ROUND_ENDS] * (2 if count[_TO_GO] else 1):
                    gene, clock[_SWING] = _widest(extremes, lane)
                    clock[_MIDDLE] = np.sqrt(extremes[0, gene, lane]) * np.sqrt(extremes[1, gene, lane])
                    count[_GENE], count[_SEEN], count[_TO_GO], clock[_ROUND_ENDS] = gene, 0, 0, 2 * clock[_TIME]
                    found = AT_REST if clock[_SWING] < _LEAST_SWING / 10 else UNDECIDED
                    _forget(extremes, layers[TRIAL], lane)
            if found != UNDECIDED or count[_STEPS] > most_steps or clock[_TIME] > _ALL_ROUNDS * lifetime[model]:
                for i in range(start.shape[1]):
                    ends[0, model, i], ends[1, model, i] = extremes[0, i, lane], extremes[1, i, lane]
                period[model], count[_MODEL], finished = found, _IDLE, finished + 1
        accept(lanes, accurate)


@subroutine
def _cross(
    lanes: Lanes, lane: int, count: np.ndarray, clock: np.ndarray, extremes: np.ndarray, crossings: np.ndarray
) -> float:
    """Note a crossing in the step just made. Give the period, once a closed orbit has been gone round again."""
    before, after, n = 0.0, 1.0, extremes.shape[1]
    for _ in range(30):
        part = (before + after) / 2
        if level_within(lanes, lane, count[_GENE], part) < clock[_MIDDLE]:
            before = part
        else:
            after = part
    latest = crossings[count[_SEEN] % _CROSSINGS]
    for i in range(n):
        latest[i] = np.log(larger(level_within(lanes, lane, i, after), GONE))
    latest[n] = clock[_TIME] + after * lanes[3][STEP, lane]
    count[_SEEN] += 1
    if count[_TO_GO]:
        count[_TO_GO] -= 1
        earlier, swing = crossings[(count[_SEEN] - 1 - count[_TURNS]) % _CROSSINGS], _widest(extremes, lane)[1]
        if not count[_TO_GO]:
            clock[_SWING] = swing
            if swing > _LEAST_SWING and _apart(latest, earlier) < CLOSED * swing:
                return latest[n] - earlier[n]
        return UNDECIDED
    for turns in range(1, smaller(count[_SEEN], _CROSSINGS)):
        apart = _apart(latest, crossings[(count[_SEEN] - 1 - turns) % _CROSSINGS]) / clock[_SWING]
        if apart < CLOSED:
            count[_TURNS], count[_TO_GO] = turns, turns + 1
            _forget(extremes, lanes[2][TRIAL], lane)
        if apart < _NEARLY_CLOSED:
            break
    return UNDECIDED


@subroutine
def _apart(a: np.ndarray, b: np.ndarray) -> float:
    farthest = 0.0
    for i in range(len(a) - 1):
        farthest = larger(farthest, abs(a[i] - b[i]))
    return farthest


@subroutine
def _widest(extremes: np.ndarray, lane: int) -> tuple[int, float]:
    gene, fold = 0, 1.0
    for i in range(extremes.shape[1]):
        if extremes[1, i, lane] > fold * extremes[0, i, lane]:
            gene, fold = i, extremes[1, i, lane] / extremes[0, i, lane]
    return gene, np.log(fold)


@subroutine
def _forget(extremes: np.ndarray, levels: np.ndarray, lane: int) -> None:
    for i in range(len(levels)):
        extremes[0, i, lane] = extremes[1, i, lane] = levels[i, lane]


@subroutine
def _widen(extremes: np.ndarray, lanes: Lanes, accurate: int) -> None:
    """Take in the end of each step, and the level where the slope changes sign within it, on a cubic."""
    layers, step = lanes[2], load(lanes[3], STEP)
    for i in range(extremes.shape[1]):
        level, end = load(layers[LEVEL], i), load(layers[TRIAL], i)
        first, last, rise = step * load(layers[FIRST_SLOPE], i), step * load(layers[LAST_SLOPE], i), end - level
        part = lower(higher(first / (first - last), 0), 1)
        turn = level + part * (first + part * (rise * 3 - first * 2 - last + part * (first + last - rise * 2)))
        low, high = load(extremes[0], i), load(extremes[1], i)
        store(extremes[0], i, chosen(accurate, lower(low, lower(higher(turn, level / 2), end)), low))
        store(extremes[1], i, chosen(accurate, higher(high, higher(turn, end)), high))
