"""Follow random starts of each model to its stable states.

Long steps bring a start near a state, Newton's method finds that state exactly, and it counts only if it is stable.
Starts that long steps do not settle go on in short ones; what still moves then is unsettled, and never a state.
"""

from typing import NamedTuple

import numpy as np

from emtscope.circuits.equations import DECAY, HILL, TOP, equations_of
from emtscope.circuits.lanes import WIDTH, aligned, spread, store
from emtscope.circuits.network import Network
from emtscope.circuits.steady.roots import stable_root
from emtscope.circuits.steady.stepping import (
    GENE_CONSTANTS,
    LINK_CONSTANTS,
    advance,
    fold_apart,
    move,
    scatter,
    set_constants,
    set_step,
)
from emtscope.stats.compiled import kernel, larger, smaller, subroutine

# A start this many fold from a stable state in every gene has reached it.
_REACHED = 1.05
# A new root must be nearer than that to its start, and so cannot be one that is already known.
_NEW_ROOT_WITHIN = 0.03
_NEARLY_STILL = 0.01
_STILL = 1e-6
_LONG_ROUND, _SHORT_ROUND = 8, 64
"""Steps between looks at the starts."""
# Basins are decided early, while levels change fastest, so steps start short.
_FIRST_STEP, _STEP_GROWTH, _LONG_STEP = 0.1, 1.4, 1.0
_SHORT_STEP = 0.1
# In lifetimes of the most stable gene.
_LONG_STAGE, _SHORT_STAGE = 20, 100
_LONGEST_LIFE = 10_000


class Solved(NamedTuple):
    """The stable states of a batch of models, those of each model together and by falling basin."""

    model: np.ndarray
    """The row of the parameters that each state belongs to."""
    reached: np.ndarray
    """How many starts ended in each state."""
    log2: np.ndarray
    adrift: np.ndarray
    """Models by two by genes: the log2 levels at which two of a model's unsettled starts were left; else NaN."""


class _Room(NamedTuple):
    levels: np.ndarray
    tends_to: np.ndarray
    point: np.ndarray
    by_gene: np.ndarray
    by_link: np.ndarray
    folds: np.ndarray
    patience: np.ndarray
    matrices: np.ndarray


def solve(network: Network, parameters: np.ndarray, starts: int, rng: np.random.Generator) -> Solved:
    """Find the stable states, drawing ``starts`` numbers for each gene of each model."""
    equations, n = equations_of(network, parameters), len(network.genes)
    # Pages that are never written take no memory.
    roots, reached = np.empty((len(parameters) * starts, n)), np.empty(len(parameters) * starts, np.intp)
    adrift = np.full((len(parameters), 2, n), np.nan)
    found, precision = np.empty(len(parameters), np.intp), equations.precision
    # Room that is made here spares the kernel the code to make it, and so compiles sooner.
    room = _Room(
        aligned((-(-starts // WIDTH) * n, WIDTH), precision),
        aligned((-(-starts // WIDTH) * n, WIDTH), precision),
        aligned((n, WIDTH), precision),
        np.empty((n, GENE_CONSTANTS), precision),
        np.empty((len(network.source), LINK_CONSTANTS), precision),
        np.empty(starts + WIDTH, precision),
        np.empty(starts),
        np.empty((2, n + 1, 2 * n)),
    )
    wiring, hills = (network.source, network.first_link), equations.links[..., HILL].astype(np.intp)
    _solve_models(*wiring, equations.genes, equations.links, hills, rng, room, roots, reached, found, adrift)
    model = np.repeat(np.arange(len(parameters)), found)
    order = np.lexsort((-reached[: len(model)], model))
    adrift = (np.log(adrift) + equations.log_unit[:, None]) / np.log(2)
    return Solved(model, reached[order], (roots[order] + equations.log_unit[model]) / np.log(2), adrift)


@kernel
def _solve_models(
    source: np.ndarray,
    first_link: np.ndarray,
    all_genes: np.ndarray,
    all_links: np.ndarray,
    all_hills: np.ndarray,
    rng: np.random.Generator,
    room: _Room,
    roots: np.ndarray,
    reached: np.ndarray,
    found: np.ndarray,
    adrift: np.ndarray,
) -> None:
    levels, tends_to, point, by_gene, by_link, folds, patience, matrices = room
    n, starts, last = len(by_gene), len(patience), np.intp(0)
    for model in range(len(all_genes)):
        genes, links, hills, first = all_genes[model], all_links[model], all_hills[model], last
        set_constants(first_link, genes, links, by_gene, by_link)
        scatter(genes, starts, rng, folds, levels)
        for start in range(starts):
            patience[start] = _NEARLY_STILL
        time_left, short_stage = _stages(genes)
        step, steps, moving, waiting, taken = _FIRST_STEP, _LONG_ROUND, starts, 0, 0
        while True:
            if moving == 0 or time_left <= 0:
                for i in range(n if moving and steps == _SHORT_ROUND else 0):
                    adrift[model, 0, i], adrift[model, 1, i] = levels[i, 0], levels[i, moving - 1]
                # Short steps take a block of starts at a time, and end with a block of which none settles.
                waiting = moving if steps == _LONG_ROUND else waiting
                if waiting == 0 or moving == taken:
                    break
                moving = taken = smaller(waiting, WIDTH)
                waiting -= taken
                for start in range(taken if steps == _SHORT_ROUND else 0):
                    move(n, WIDTH + waiting + start, start, levels)
                    patience[start] = patience[WIDTH + waiting + start]
                step, steps, time_left = _SHORT_STEP, _SHORT_ROUND, short_stage
            set_step(genes, step, by_gene)
            advance(source, first_link, hills, by_gene, by_link, steps, moving, levels, tends_to)
            time_left -= step * steps
            if steps == _LONG_ROUND:
                step = smaller(step * _STEP_GROWTH, _LONG_STEP)

            state = first
            while moving:
                if state == last:
                    fold_apart(by_gene, moving, levels, tends_to, n, folds)
                    start = _stillest(moving, folds, patience)
                    if start < 0:
                        break
                    for i in range(n):
                        roots[last, i] = np.log(np.float64(tends_to[start // WIDTH * n + i, start % WIDTH]))
                    if not stable_root(source, first_link, genes, links, roots[last], _NEW_ROOT_WITHIN, matrices):
                        _wait_longer(start, moving, folds, patience)
                        break
                    reached[last], last = 0, last + 1
                for i in range(n):
                    folds[0] = np.exp(roots[state, i])
                    store(point, i, spread(folds[0]))
                fold_apart(by_gene, moving, levels, point, np.intp(0), folds)
                for start in range(moving - 1, -1, -1):
                    if folds[start] < _REACHED:
                        moving, reached[state] = moving - 1, reached[state] + 1
                        move(n, moving, start, levels)
                        move(n, moving, start, tends_to)
                        patience[start] = patience[moving]
                if reached[state] == 0:
                    # Every state takes a start with it, which also bounds how many there are.
                    last -= 1
                    break
                state += 1
        found[model] = last - first


@subroutine
def _stages(genes: np.ndarray) -> tuple[float, float]:
    """Give the time for long steps, which lets a signal pass every gene and any gene decay; and that for short ones."""
    lifetime, decaying, passing = 0.0, 0.0, 0.0
    for i in range(len(genes)):
        own, depth = smaller(1 / genes[i, DECAY], _LONGEST_LIFE), 2 * genes[i, TOP]
        lifetime, decaying = larger(lifetime, own), larger(decaying, depth * own)
        passing += smaller(depth, 3) * own
    return _LONG_STAGE * lifetime + larger(decaying, passing), _SHORT_STAGE * lifetime


@subroutine
def _stillest(moving: int, folds: np.ndarray, patience: np.ndarray) -> int:
    """Choose the start to search from; -1 if none is still enough."""
    best = -1
    for start in range(moving):
        if folds[start] - 1 < patience[start] and (best < 0 or folds[start] < folds[best]):
            best = start
    return best


@subroutine
def _wait_longer(failed: int, moving: int, folds: np.ndarray, patience: np.ndarray) -> None:
    """Keep starts that are passing a saddle, or where a state nearly exists, from searching there again and again."""
    for start in range(moving):
        if folds[start] - 1 < patience[start] and (start == failed or patience[start] > _STILL):
            patience[start] = patience[start] / 4 if patience[start] > _STILL else 0.0
