"""Move many starts of one model through time, side by side in vector registers.

Levels lie in blocks of ``WIDTH`` starts: a row for each gene of the first block, then for each of the next.
"""

from typing import Any

import numpy as np

from emtscope.circuits.equations import CEILING, DECAY, FLOOR, HILL, LONGEST_STEP, OFF, ON, ON_DECAY, THRESHOLD, TOP
from emtscope.circuits.lanes import WIDTH, higher, load, lower, spread, store
from emtscope.stats.compiled import larger, smaller, subroutine

GENE_CONSTANTS, LINK_CONSTANTS = 9, 5
_TOP, _FLOOR, _CEILING, _MOVES, _STAYS, _ONE, _ODDS, _MOST_ODDS, _DECAY_VARIES = range(GENE_CONSTANTS)
_PER_THRESHOLD, _LEAST, _ON, _SPAN, _ON_DECAY = range(LINK_CONSTANTS)
# A power with a lower logarithm has no effect, and could become a subnormal number, which some processors crawl over.
_NEGLIGIBLE = -40.0
_STARTS_A_CORNER = 10
_ROWS_IN_CACHE = 224


@subroutine
def set_constants(
    first_link: np.ndarray, genes: np.ndarray, links: np.ndarray, by_gene: np.ndarray, by_link: np.ndarray
) -> None:
    """Fill in what ``advance`` needs of a model, in the precision of the levels."""
    widest = np.log(np.finfo(by_link.dtype).max) - 2
    for i in range(len(genes)):
        by_gene[i, _TOP], by_gene[i, _ONE] = np.exp(genes[i, TOP]), 1
        by_gene[i, _FLOOR], by_gene[i, _CEILING] = np.exp(genes[i, FLOOR]), np.exp(genes[i, CEILING])
        by_gene[i, _DECAY_VARIES] = 0
        for link in range(first_link[i], first_link[i + 1]):
            by_gene[i, _DECAY_VARIES] += links[link, ON_DECAY]
    for i in range(len(links)):
        by_link[i, _PER_THRESHOLD] = np.exp(smaller(larger(-links[i, THRESHOLD], -widest), widest))
        by_link[i, _LEAST] = np.exp(_NEGLIGIBLE / links[i, HILL])
        by_link[i, _ON], by_link[i, _SPAN] = links[i, ON], links[i, OFF] - links[i, ON]
        by_link[i, _ON_DECAY] = links[i, ON_DECAY]


@subroutine
def set_step(genes: np.ndarray, step: float, by_gene: np.ndarray) -> None:
    """Set how far each gene moves in a step toward the level that it tends to. This form keeps levels positive."""
    for i in range(len(genes)):
        moves = smaller(-np.expm1(-genes[i, DECAY] * step), genes[i, LONGEST_STEP])
        by_gene[i, _MOVES], by_gene[i, _STAYS] = moves, 1 - moves
        by_gene[i, _ODDS] = moves / (1 - moves)
        by_gene[i, _MOST_ODDS] = 1 / larger(1 / genes[i, LONGEST_STEP] - 1, 1e-3)


@subroutine
def advance(
    source: np.ndarray,
    first_link: np.ndarray,
    hill: np.ndarray,
    by_gene: np.ndarray,
    by_link: np.ndarray,
    steps: int,
    starts: int,
    levels: np.ndarray,
    tends_to: np.ndarray,
) -> None:
    """Take steps, gene by gene in place, and leave in ``tends_to`` where each level is heading.

    A gene must wait for those before it, so the processor is given the same gene of several blocks at once.
    """
    n = len(by_gene)
    rows, together = -(-starts // WIDTH) * n, larger(1, _ROWS_IN_CACHE // n) * n
    for first in range(0, rows, together):
        for step in range(steps):
            for i in range(np.uintp(n)):
                row, links = first, range(np.uintp(first_link[i]), np.uintp(first_link[i + np.uintp(1)]))
                while row < smaller(first + together, rows):
                    product, own = spread(by_gene[i, _TOP]), row + np.intp(i)
                    for link in links:
                        product = product * _factor(load(levels, row + source[link]), hill[link], by_link[link])
                    if step == steps - 1:
                        store(tends_to, own, product)
                    if by_gene[i, _DECAY_VARIES]:
                        # Links speed this gene's degradation, and with it the odds of moving to staying.
                        odds = spread(by_gene[i, _ODDS])
                        for link in links:
                            if by_link[link, _ON_DECAY]:
                                odds = odds / _factor(load(levels, row + source[link]), hill[link], by_link[link])
                        odds = lower(odds, by_gene[i, _MOST_ODDS])
                        store(levels, own, load(levels, own) / (1 + odds) + product * (odds / (1 + odds)))
                    else:
                        store(levels, own, load(levels, own) * by_gene[i, _STAYS] + product * by_gene[i, _MOVES])
                    row += n


@subroutine
def _factor(level: Any, hill: int, link: np.ndarray) -> Any:
    """Give a link's factor, in a form in which a power that overflows is harmless. The usual powers need no loop."""
    ratio = higher(level * link[_PER_THRESHOLD], link[_LEAST])
    square = ratio * ratio
    bound = ratio if hill & 1 else square
    if hill > 2:
        bound = bound * square
        if hill > 4:
            bound = bound * square
            while hill > 6:
                bound, hill = bound * square, hill - 2
    return link[_ON] + link[_SPAN] / (1 + bound)


@subroutine
def fold_apart(
    by_gene: np.ndarray, starts: int, a: np.ndarray, b: np.ndarray, stride: int | np.intp, folds: np.ndarray
) -> None:
    """Give each start's largest fold between ``a`` and ``b``, whose blocks lie ``stride`` rows apart.

    Levels beyond the range in which a gene has any effect count as that range's end, so nothing waits for a gene that
    has long been switched off to finish decaying.
    """
    n = len(by_gene)
    for block in range(-(-starts // WIDTH)):
        largest = spread(by_gene[0, _ONE])
        for i in range(n):
            floor, ceiling = spread(by_gene[i, _FLOOR]), spread(by_gene[i, _CEILING])
            x = lower(higher(load(a, block * n + i), floor), ceiling)
            y = lower(higher(load(b, block * stride + i), floor), ceiling)
            largest = higher(largest, higher(x, y) / lower(x, y))
        store(folds, block, largest)


@subroutine
def scatter(genes: np.ndarray, starts: int, rng: np.random.Generator, shuffled: np.ndarray, levels: np.ndarray) -> None:
    """Draw starts log-uniformly over each gene's range, as a Latin hypercube: evenly spaced levels, shuffled.

    A small network also starts from every corner, where a basin too small for the others to hit usually lies.
    ``shuffled`` is room for whole blocks of starts.
    """
    n = len(genes)
    drawn = starts - (1 << n) if n < 16 and (1 << n) * _STARTS_A_CORNER <= starts else starts
    for i in range(n):
        spacing = 2 * genes[i, TOP] / drawn
        ratio, level = np.exp(spacing), np.exp(spacing * rng.random() - genes[i, TOP])
        shuffled[0] = level
        for start in range(1, drawn):
            other, level = np.uintp(rng.random() * (start + 1)), level * ratio
            shuffled[start] = shuffled[other]
            shuffled[other] = level
        for corner in range(starts - drawn):
            shuffled[drawn + corner] = np.exp(genes[i, TOP] * (2 * (corner >> i & 1) - 1))
        for start in range(starts, len(shuffled)):
            shuffled[start] = shuffled[starts - 1]
        for block in range(-(-starts // WIDTH)):
            store(levels, block * n + i, load(shuffled, block))


@subroutine
def move(n: int, start: int, to: int, levels: np.ndarray) -> None:
    """Copy one start's ``n`` levels over another's."""
    row, lane = np.uintp(start // WIDTH * n), np.uintp(start % WIDTH)
    new_row, new_lane = np.uintp(to // WIDTH * n), np.uintp(to % WIDTH)
    for i in range(np.uintp(n)):
        levels[new_row + i, new_lane] = levels[row + i, lane]
