"""Follow models through time, with or without a signal. A lane that finishes takes the next model."""

from typing import NamedTuple

import numpy as np

from emtscope.circuits.dynamics.rates import Rates, Wiring
from emtscope.circuits.dynamics.runge_kutta import (
    FIRST_STEP,
    GONE,
    GROWTH,
    LEVEL,
    NO_SIGNAL,
    SIGNAL,
    SIGNAL_SLOPE,
    STEP,
    Lanes,
    accept,
    attempt,
    board,
    lanes_for,
)
from emtscope.circuits.lanes import WIDTH
from emtscope.stats.compiled import kernel

TOLERANCE = 1e-6
# Far above what any course was seen to need; it only keeps a run from hanging.
_SPARE_STEPS, _STEPS_A_LIFETIME = 1e6, 1000
_IDLE = -1


class Drive(NamedTuple):
    """A signal on a gene, which goes linearly from ``begins`` to ``ends`` in each interval between two times."""

    gene: int
    held: bool
    begins: np.ndarray
    ends: np.ndarray


def follow(rates: Rates, start: np.ndarray, times: np.ndarray, drive: Drive | None = None) -> np.ndarray:
    """Give log2 levels as models by times by genes, from log2 levels at the first time; NaN where that failed."""
    drive = drive or Drive(NO_SIGNAL, False, np.ones(len(times) - 1), np.ones(len(times) - 1))
    levels = np.full((len(start), len(times), start.shape[1]), np.nan)
    levels[:, 0] = rates.levels(start)
    _follow(
        rates.wiring,
        rates.constants,
        rates.hill,
        rates.fastest,
        np.stack([np.diff(times), drive.begins, drive.ends], axis=1).astype(float, order="C"),
        drive.gene,
        drive.held,
        lanes_for(rates),
        np.full((2, WIDTH), _IDLE),
        np.zeros((4, WIDTH)),
        levels,
    )
    levels[levels < GONE / TOLERANCE**2] = 0
    with np.errstate(divide="ignore"):
        return np.add(np.log2(levels, out=levels), rates.log2_unit[:, None], out=levels)


@kernel
def _follow(
    wiring: Wiring,
    constants: np.ndarray,
    hill: np.ndarray,
    fastest: np.ndarray,
    intervals: np.ndarray,
    driven: int,
    held: bool,
    lanes: Lanes,
    places: np.ndarray,
    clocks: np.ndarray,
    levels: np.ndarray,
) -> None:
    model_of, interval_of = places[0], places[1]
    time_left, proposed, slope_known, steps_left = clocks[0], clocks[1], clocks[2], clocks[3]
    layers, controls, boarded, finished = lanes[2], lanes[3], 0, 0
    while finished < len(levels):
        for lane in range(WIDTH):
            if model_of[lane] == _IDLE and boarded < len(levels):
                board(lanes, lane, constants[boarded], hill[boarded], levels[boarded, 0])
                model_of[lane], interval_of[lane], time_left[lane], slope_known[lane] = boarded, -1, 0, 0
                proposed[lane], steps_left[lane] = FIRST_STEP / fastest[boarded], _SPARE_STEPS
                boarded += 1
            # Before the first interval comes a step of length zero, at that interval's first signal.
            now = max(interval_of[lane], 0)
            slope = (intervals[now, 2] - intervals[now, 1]) / intervals[now, 0]
            controls[SIGNAL, lane] = intervals[now, 2] - slope * time_left[lane]
            if interval_of[lane] < 0:
                controls[SIGNAL, lane] = intervals[0, 1]
            controls[SIGNAL_SLOPE, lane] = slope
            controls[STEP, lane] = min(proposed[lane], time_left[lane]) * slope_known[lane]
        accurate = attempt(wiring, lanes, driven, held, TOLERANCE)
        accept(lanes, accurate)
        for lane in range(WIDTH):
            model, step = model_of[lane], controls[STEP, lane]
            if model == _IDLE:
                continue
            steps_left[lane] += step * fastest[model] * _STEPS_A_LIFETIME * (accurate >> lane & 1) - 1
            if not accurate >> lane & 1 or step == proposed[lane]:
                proposed[lane] = step * controls[GROWTH, lane]
            if accurate >> lane & 1:
                time_left[lane], slope_known[lane] = time_left[lane] - step, 1
            now = interval_of[lane] + 1
            if time_left[lane] == 0:
                for i in range(levels.shape[2]):
                    levels[model, now, i] = layers[LEVEL, i, lane]
                if now < len(intervals):
                    interval_of[lane], time_left[lane] = now, intervals[now, 0]
                    if now and intervals[now, 1] != intervals[now - 1, 2]:
                        slope_known[lane] = 0
            if time_left[lane] == 0 or steps_left[lane] < 0:
                model_of[lane], slope_known[lane], finished = _IDLE, 0, finished + 1
