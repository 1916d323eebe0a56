"""Find the steady state near a point, in double precision, and test whether it is stable.

Unsigned indices spare numba its check for negative ones, which prevents vectorising and is slow to compile.
"""

from typing import Any

import numpy as np
from numpy import uintp

from emtscope.circuits.equations import CEILING, DECAY, FLOOR, HILL, OFF, ON, ON_DECAY, THRESHOLD, TOP
from emtscope.stats.compiled import larger, smaller, subroutine

_MOST_ITERATIONS = 12
_CONVERGED = 1e-9
_MARGIN = 1e-9
# A disturbance that outlasts so many doublings of time, a billion lifetimes, is not dying away.
_MOST_SQUARINGS = 32


@subroutine
def stable_root(
    source: np.ndarray,
    first_link: np.ndarray,
    genes: np.ndarray,
    links: np.ndarray,
    logs: np.ndarray,
    within: float,
    room: np.ndarray,
) -> bool:
    """Move ``logs`` to a root by Newton's method. Tell whether there is a stable one ``within`` this distance.

    ``room`` has two matrices, each with a row more than there are genes and twice as many columns.
    """
    n = uintp(len(logs))
    system, start, decay, moved = room[0], room[0, n], room[1, n], 0.0
    for i in range(n):
        start[i] = logs[i]
    for _ in range(_MOST_ITERATIONS):
        if _linearise(source, first_link, genes, links, logs, system, decay) < _CONVERGED:
            return moved < within and is_stable(n, decay, system, room[1])
        _solve(n, n + uintp(1), system)
        moved = 0.0
        for i in range(n):
            logs[i] += system[i, n]
            if not np.isfinite(logs[i]):
                return False
            floor, ceiling = genes[i, FLOOR], genes[i, CEILING]
            before, after = smaller(larger(start[i], floor), ceiling), smaller(larger(logs[i], floor), ceiling)
            moved = larger(moved, abs(before - after))
        if moved >= 10 * within:
            break
    return False


@subroutine
def _linearise(
    source: np.ndarray,
    first: np.ndarray,
    genes: np.ndarray,
    links: np.ndarray,
    logs: np.ndarray,
    system: np.ndarray,
    decay: np.ndarray,
) -> float:
    """Fill ``system`` with the identity less the links' log-gains, beside the residuals; give the largest of these."""
    n, largest = uintp(len(logs)), 0.0
    for i in range(n):
        for j in range(n):
            system[i, j] = 0.0
        tends_to, decay[i] = np.exp(genes[i, TOP]), genes[i, DECAY]
        for link in range(uintp(first[i]), uintp(first[i + uintp(1)])):
            off, on, hill, by = links[link, OFF], links[link, ON], links[link, HILL], uintp(source[link])
            bound = np.exp(smaller(larger(hill * (logs[by] - links[link, THRESHOLD]), -100.0), 100.0))
            factor = (off + on * bound) / (1 + bound)
            tends_to *= factor
            if links[link, ON_DECAY]:
                decay[i] /= factor
            system[i, by] -= hill * bound * (on - off) / ((off + on * bound) * (1 + bound))
        system[i, i] += 1
        system[i, n] = np.log(tends_to) - logs[i]
        largest = larger(largest, abs(system[i, n]))
    return largest


@subroutine
def _clear_below(n: Any, columns: Any, system: np.ndarray, pivot: Any) -> None:
    for row in range(pivot + uintp(1), n):
        if system[row, pivot] != 0:
            times = system[row, pivot] / system[pivot, pivot]
            for column in range(pivot + uintp(1), columns):
                system[row, column] -= times * system[pivot, column]


@subroutine
def _solve(n: Any, columns: Any, system: np.ndarray) -> None:
    """Solve in place for the columns past ``n``. LAPACK skips no zeros, and its threads change its rounding."""
    for pivot in range(n):
        best = pivot
        for row in range(pivot + uintp(1), n):
            if abs(system[row, pivot]) > 4 * abs(system[best, pivot]):
                best = row
        for column in range(pivot, pivot if best == pivot else columns):
            system[pivot, column], system[best, column] = system[best, column], system[pivot, column]
        _clear_below(n, columns, system, pivot)
    for column in range(n, columns):
        for done in range(n):
            row = n - done - uintp(1)
            rest = system[row, column]
            for known in range(row + uintp(1), n):
                rest -= system[row, known] * system[known, column]
            system[row, column] = rest / system[row, row]


@subroutine
def is_stable(n: Any, decay: np.ndarray, system: np.ndarray, spare: np.ndarray) -> bool:
    """Tell whether disturbances die away under the Jacobian, which is ``system`` with its rows times minus ``decay``.

    Most states are stable even with every loop made positive, which is cheap to prove. For the others, the Cayley
    transform turns decaying modes into shrinking ones, and its powers soon have a norm below 1 or a trace above n.
    That is several times as fast as the eigenvalues.
    """
    pivot, rate = uintp(0), 0.0
    for i in range(n):
        rate += decay[i] / n
        for j in range(n):
            spare[i, j] = -abs(system[i, j])
        spare[i, i] = system[i, i]
    while pivot < n and spare[pivot, pivot] > _MARGIN:
        _clear_below(n, n, spare, pivot)
        pivot += uintp(1)
    if pivot == n:
        return True
    for i in range(n):
        for j in range(n):
            unit, pull = rate * (i == j), decay[i] * system[i, j]
            spare[i, j], spare[i, n + j] = unit + pull, unit - pull
    _solve(n, n + n, spare)
    for _ in range(_MOST_SQUARINGS):
        norm, trace = 0.0, 0.0
        for i in range(n):
            trace += spare[i, n + i]
            for j in range(n):
                system[i, j], spare[i, n + j] = spare[i, n + j], 0.0
                norm += abs(system[i, j])
        if not abs(trace) < 2 * n or norm < 0.5:
            return abs(trace) < n
        for i in range(n):
            for k in range(n):
                # Smaller terms change nothing, and could become subnormal numbers, which are slow.
                times = system[i, k]
                if abs(times) > 1e-100:
                    for j in range(n):
                        spare[i, n + j] += times * system[k, j]
    return False
