"""Dormand-Prince 5(4) steps for ``WIDTH`` models at once, each with its own time and step.

Levels span twenty decades and more, so only the relative error is controlled.
"""

from typing import TypeAlias

import numpy as np

from emtscope.circuits.dynamics.rates import HILL_BITS, Rates, Wiring, turnover
from emtscope.circuits.lanes import WIDTH, aligned, below, chosen, higher, load, lower, root, spread, store
from emtscope.stats.compiled import subroutine

Lanes: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""The models' constants, the masks of their exponents, the layers of levels and slopes, and the controls."""
# Layers, each with a row a gene. The first seven are the slopes of the stages.
FIRST_SLOPE, LAST_SLOPE, LEVEL, TRIAL, _PRODUCTION, _DECAY = 0, 6, 7, 8, 9, 10
# Controls. GROWTH is the factor by which the next step should differ.
STEP, SIGNAL, SIGNAL_SLOPE, GROWTH = range(4)
NO_SIGNAL = -1
FIRST_STEP = 0.001
"""In lifetimes of the fastest gene."""
GONE = 1e-290
"""Below this a level has decayed to nothing, and its error no longer counts."""

_NODES = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
_WEIGHTS = np.array(
    [
        [0, 0, 0, 0, 0, 0],
        [1 / 5, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ]
)
_ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
_BULGE = np.array([-12715105075, 0, 87487479700, -10690763975, 701980252875, -1453857185, 69997945]) / np.array(
    [11282082432, 1, 32700410799, 1880347072, 199316789632, 822651844, 29380423]
)


def lanes_for(rates: Rates) -> Lanes:
    """Make room for the models under way."""
    return (
        aligned((rates.constants.shape[1], WIDTH), np.float64),
        np.zeros((rates.hill.shape[1], HILL_BITS), np.uint32),
        aligned((_DECAY + 1, rates.log2_unit.shape[1], WIDTH), np.float64),
        aligned((GROWTH + 1, WIDTH), np.float64),
    )


@subroutine
def board(lanes: Lanes, lane: int, constants: np.ndarray, hill: np.ndarray, levels: np.ndarray) -> None:
    """Put a model into a lane. Its first step must have length zero, which finds its slope."""
    own, hill_bits, layers, _ = lanes
    for row in range(len(constants)):
        own[row, lane] = constants[row]
    for link in range(len(hill)):
        for digit in range(HILL_BITS):
            hill_bits[link, digit] = hill_bits[link, digit] & ~(1 << lane) | (hill[link] >> digit & 1) << lane
    for i in range(len(levels)):
        layers[LEVEL, i, lane], layers[FIRST_SLOPE, i, lane] = levels[i], 0


@subroutine
def attempt(wiring: Wiring, lanes: Lanes, driven: int, held: bool, tolerance: float) -> int:
    """Try a step in every lane, and give the mask of those that are accurate enough and leave no level negative.

    The signal multiplies the production of the gene ``driven``. If that is ``held``, its level follows at once.
    """
    constants, hill_bits, layers, controls = lanes
    level, trial, production, decay = layers[LEVEL], layers[TRIAL], layers[_PRODUCTION], layers[_DECAY]
    n, step = len(level), load(controls, STEP)
    for stage in range(1, LAST_SLOPE + 1):
        for i in range(n):
            slope = load(layers, i) * _WEIGHTS[stage, 0]
            for earlier in range(1, stage):
                slope = slope + load(layers, earlier * n + i) * _WEIGHTS[stage, earlier]
            store(trial, i, load(level, i) + step * slope)
        signal = load(controls, SIGNAL) + load(controls, SIGNAL_SLOPE) * step * _NODES[stage]
        if held:
            store(trial, driven, signal * load(constants, driven) / load(constants, n + driven))
        turnover(wiring, constants, hill_bits, 1e-90, trial, production, decay)
        if driven != NO_SIGNAL:
            store(production, driven, load(production, driven) * signal)
        for i in range(n):
            store(layers, stage * n + i, load(production, i) - load(decay, i) * load(trial, i))
    worst = spread(1e-30)
    for i in range(n):
        error = load(layers, i) * _ERROR[0]
        for stage in range(2, LAST_SLOPE + 1):
            error = error + load(layers, stage * n + i) * _ERROR[stage]
        error = error * step / (higher(load(level, i), load(trial, i)) + GONE)
        worst = higher(worst, chosen(below(-GONE, load(trial, i)), lower(higher(error, 0 - error), 1), 1))
    # Square roots round alike on every processor, and the power 3/16 serves as well as 1/5.
    eighth = root(root(root(tolerance / worst)))
    store(controls, GROWTH, higher(lower(eighth * root(eighth) * 0.9, 5), 0.2))
    return below(worst, tolerance)


@subroutine
def accept(lanes: Lanes, mask: int) -> None:
    """Move the lanes of a mask to the end of their step."""
    layers = lanes[2]
    for i in range(layers.shape[1]):
        store(layers[LEVEL], i, chosen(mask, load(layers[TRIAL], i), load(layers[LEVEL], i)))
        store(layers[FIRST_SLOPE], i, chosen(mask, load(layers[LAST_SLOPE], i), load(layers[FIRST_SLOPE], i)))


@subroutine
def level_within(lanes: Lanes, lane: int, gene: int, part: float) -> float:
    """Interpolate a level, to fourth order, at this part of the step that was just attempted."""
    layers, step = lanes[2], lanes[3][STEP, lane]
    rise, bulge = layers[TRIAL, gene, lane] - layers[LEVEL, gene, lane], 0.0
    for stage in range(LAST_SLOPE + 1):
        bulge += step * _BULGE[stage] * layers[stage, gene, lane]
    early = step * layers[FIRST_SLOPE, gene, lane] - rise
    late = rise - step * layers[LAST_SLOPE, gene, lane] - early
    return layers[LEVEL, gene, lane] + part * (rise + (1 - part) * (early + part * (late + (1 - part) * bulge)))
