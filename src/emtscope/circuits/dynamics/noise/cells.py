"""Step noisy cells, and label each by a stable state of its model at every step.

A step is exact for a gene whose production and degradation stay as they are. Levels are counted in medians, and
compared as x / (x + 1). A cell takes the label of the nearest state only when it is three quarters of the way there
from its present one; plain nearest-state labels count each passage many times.
"""

import numpy as np

from emtscope.circuits.dynamics.noise.normals import fill_normal
from emtscope.circuits.dynamics.rates import Rates, Wiring, hill_masks, turnover
from emtscope.circuits.lanes import WIDTH, aligned, below, chosen, higher, load, lower, store, widened
from emtscope.core.parallel import stop_if_abandoned
from emtscope.stats.compiled import kernel, subroutine

_DECADES_IN_SINGLE = 30
_WEAKEST_IN_SINGLE = 1e-3
_LEAST = {np.float32: 1e-12, np.float64: 1e-90}
_LINK_STEPS_A_CALL = 20_000_000


def precision_for(rates: Rates) -> type[np.floating]:
    """Choose single precision, which is twice as fast, wherever it holds every level and every link's factor."""
    n = rates.log2_unit.shape[1]
    middle = np.where(np.isfinite(rates.log2_middle), rates.log2_middle - rates.log2_unit, 0)
    on, gain = rates.constants[:, 2 * n + 1 :: 3], rates.constants[:, 2 * n + 2 :: 3]
    held = (np.abs(middle) + rates.log2_reach).max() * np.log10(2) < _DECADES_IN_SINGLE
    return np.float32 if held and ((on + gain) / on).min() >= _WEAKEST_IN_SINGLE else np.float64


class Cells:
    """Cells of models with equally many stable states, each with its level, its label and its random numbers.

    ``states`` holds log2 levels as models by states by genes; ``model`` and ``label`` say where each cell starts.
    """

    def __init__(
        self, rates: Rates, states: np.ndarray, model: np.ndarray, label: np.ndarray, seeds: np.ndarray
    ) -> None:
        self._count, self._rates, self._precision = len(model), rates, precision_for(rates)
        # The last cell fills the last block.
        cell = np.minimum(np.arange(-(-len(model) // WIDTH) * WIDTH), len(model) - 1).reshape(-1, WIDTH)
        self._model, self._label = model[cell], label[cell]
        levels = np.exp2(states - rates.log2_unit[:, None])
        places = levels / (levels + 1)
        self._half_apart = np.stack(
            [((places - places[:, [k]]) ** 2).sum(axis=2) / 2 for k in range(states.shape[1])], 1
        )
        self._half_apart[:, np.eye(states.shape[1], dtype=bool)] = np.inf
        self._constants = self._in_blocks(rates.constants[self._model], self._precision)
        self._hill_bits = hill_masks(rates.hill[self._model].swapaxes(1, 2))
        self._places = self._in_blocks(places.reshape(len(places), -1)[self._model], self._precision)
        self._levels = self._in_blocks(levels[self._model, self._label], self._precision)
        self._streams = self._in_blocks(seeds[cell], np.uint32)

    @property
    def label(self) -> np.ndarray:
        """The state that each cell now counts as."""
        return self._label.ravel()[: self._count].copy()

    @property
    def log2(self) -> np.ndarray:
        """Each cell's levels."""
        with np.errstate(divide="ignore"):
            log2 = np.log2(self._levels.swapaxes(1, 2), dtype=float) + self._rates.log2_unit[self._model]
        return log2.reshape(-1, log2.shape[2])[: self._count]

    def run(
        self, noise: np.ndarray, step: float, steps: int, *, clip: bool = False, every: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give each cell's time in each state, and its switches from each to each.

        ``noise`` is by gene, in medians. Cells are labelled after ``every`` so many steps.
        """
        n, states, precision = len(noise), self._half_apart.shape[1], self._precision
        stays = np.zeros((len(self._levels), WIDTH, states), np.intp)
        switches = np.zeros((*stays.shape, states), np.int32)
        room = aligned((3, n, WIDTH), precision), aligned((n + n % 2, WIDTH), np.float32)
        marks = aligned((states + 1, WIDTH), precision), np.zeros(states, np.uint32)
        at_once = max(1, _LINK_STEPS_A_CALL // self._constants.shape[1] // every) * every
        for block in range(len(self._levels)):
            for done in range(0, steps, at_once):
                stop_if_abandoned()
                _run(
                    self._rates.wiring,
                    self._constants[block],
                    self._hill_bits[block],
                    (noise * np.sqrt(step)).astype(precision),
                    step,
                    min(at_once, steps - done),
                    every,
                    0.0 if clip else -1.0,
                    _LEAST[precision],
                    self._levels[block],
                    self._streams[block],
                    *room,
                    (self._places[block], self._half_apart, self._model[block], self._label[block], *marks),
                    stays[block],
                    switches[block],
                )
        return stays.reshape(-1, states)[: self._count] * step, switches.reshape(-1, states, states)[: self._count]

    @staticmethod
    def _in_blocks(by_cell: np.ndarray, precision: type[np.number]) -> np.ndarray:
        blocks = aligned((len(by_cell), by_cell.shape[2], WIDTH), precision)
        blocks[:] = by_cell.swapaxes(1, 2)
        return blocks


@kernel
def _run(
    wiring: Wiring,
    constants: np.ndarray,
    hill_bits: np.ndarray,
    kick: np.ndarray,
    step: float,
    steps: int,
    every: int,
    mirror: float,
    least: float,
    levels: np.ndarray,
    streams: np.ndarray,
    room: np.ndarray,
    normal: np.ndarray,
    labelling: tuple[np.ndarray, ...],
    stays: np.ndarray,
    switches: np.ndarray,
) -> None:
    places, _, _, label, distances, members = labelling
    production, decay, place, n, states = room[0], room[1], room[2], len(levels), len(members)
    for lane in range(WIDTH):
        _enter(labelling, lane, label[lane])
    for done in range(steps):
        turnover(wiring, constants, hill_bits, least, levels, production, decay)
        fill_normal(streams, normal)
        for i in range(n):
            # A step is a small part of any gene's lifetime, so series stand for the exponentials.
            level, lives = load(levels, i), load(decay, i) * step
            drift = (load(production, i) * step - lives * level) * (1 + lives * (lives * (1 / 6) - 1 / 2))
            spreads = (1 + lives * (lives * (5 / 24) - 1 / 2)) * kick[i]
            level = level + drift + spreads * widened(load(normal, i), levels)
            store(levels, i, higher(level, level * mirror))
        if states == 1 or (every > 1 and (done + 1) % every):
            continue
        for i in range(n):
            store(place, i, load(levels, i) / (load(levels, i) + 1))
        own = nearest = load(place, 0) * 0 + np.inf
        for state in range(states):
            away = load(place, 0) - load(places, state * n)
            distance = away * away
            for i in range(1, n):
                away = load(place, i) - load(places, state * n + i)
                distance = distance + away * away
            store(distances, state, distance)
            own, nearest = chosen(members[state], distance, own), lower(nearest, distance)
        leaving = below(load(distances, states), own - nearest)
        if leaving:
            for lane in range(WIDTH):
                if leaving >> lane & 1:
                    _relabel(labelling, lane, done + 1, stays[lane], switches[lane])
    for lane in range(WIDTH):
        stays[lane, label[lane]] += steps


@subroutine
def _relabel(labelling: tuple[np.ndarray, ...], lane: int, done: int, stays: np.ndarray, switches: np.ndarray) -> None:
    _, half_apart, model, label, distances, _ = labelling
    old = new = label[lane]
    for state in range(len(stays)):
        if distances[state, lane] < distances[new, lane]:
            new = state
    if distances[old, lane] - distances[new, lane] > half_apart[model[lane], old, new]:
        switches[old, new] += 1
        stays[old] += done
        stays[new] -= done
        _enter(labelling, lane, new)


@subroutine
def _enter(labelling: tuple[np.ndarray, ...], lane: int, state: int) -> None:
    """Label a lane. The last row of the distances says how much nearer any other state must be to matter."""
    _, half_apart, model, label, distances, members = labelling
    label[lane], margin = state, np.inf
    for other in range(len(members)):
        members[other] = members[other] & ~(1 << lane) | (other == state) << lane
        margin = min(margin, half_apart[model[lane], state, other])
    distances[len(members), lane] = margin
