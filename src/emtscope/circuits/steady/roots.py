"""Find the steady state near a point, in double precision, and test whether it is stable."""

import numpy as np

from emtscope.circuits.equations import CEILING, DECAY, FLOOR, HILL, OFF, ON, ON_DECAY, THRESHOLD, TOP
from emtscope.stats.compiled import kernel

_MOST_ITERATIONS = 12
_CONVERGED = 1e-9
_MARGIN = 1e-9


@kernel
def stable_root(
    source: np.ndarray, first_link: np.ndarray, genes: np.ndarray, links: np.ndarray, logs: np.ndarray, within: float
) -> bool:
    """Move ``logs`` to a root by Newton's method. Tell whether there is a stable one ``within`` this distance."""
    n = len(logs)
    start, system, decay = logs.copy(), np.empty((n, n + 1)), np.empty(n)
    for _ in range(_MOST_ITERATIONS):
        if _linearise(source, first_link, genes, links, logs, system, decay) < _CONVERGED:
            return _distance(genes, start, logs) < within and _is_stable(decay, system)
        _solve(system)
        for i in range(n):
            logs[i] += system[i, n]
        if not _distance(genes, start, logs) < 10 * within:
            break
    return False


@kernel
def _distance(genes: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    farthest = 0.0
    for i in range(len(a)):
        if not np.isfinite(b[i]):
            return np.inf
        floor, ceiling = genes[i, FLOOR], genes[i, CEILING]
        farthest = max(farthest, abs(min(max(a[i], floor), ceiling) - min(max(b[i], floor), ceiling)))
    return farthest


@kernel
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
    n, largest = len(logs), 0.0
    system.fill(0.0)
    for i in range(n):
        tends_to, decay[i] = np.exp(genes[i, TOP]), genes[i, DECAY]
        for link in range(first[i], first[i + 1]):
            off, on, hill = links[link, OFF], links[link, ON], links[link, HILL]
            bound = np.exp(min(max(hill * (logs[source[link]] - links[link, THRESHOLD]), -100.0), 100.0))
            factor = (off + on * bound) / (1 + bound)
            tends_to *= factor
            if links[link, ON_DECAY]:
                decay[i] /= factor
            system[i, source[link]] -= hill * bound * (on - off) / ((off + on * bound) * (1 + bound))
        system[i, i] += 1
        system[i, n] = np.log(tends_to) - logs[i]
        largest = max(largest, abs(system[i, n]))
    return largest


@kernel
def _clear_below(system: np.ndarray, pivot: int) -> None:
    for row in range(pivot + 1, len(system)):
        if system[row, pivot] != 0:
            times = system[row, pivot] / system[pivot, pivot]
            # Unsigned indices spare numba its check for negative ones, which prevents vectorising.
            for column in range(np.uintp(pivot + 1), np.uintp(system.shape[1])):
                system[row, column] -= times * system[pivot, column]


@kernel
def _solve(system: np.ndarray) -> None:
    """Solve for the last column in place. LAPACK's rounding would depend on its threads, and it skips no zeros."""
    n = len(system)
    for pivot in range(n):
        best = pivot
        for row in range(pivot + 1, n):
            if abs(system[row, pivot]) > 4 * abs(system[best, pivot]):
                best = row
        if best != pivot:
            for column in range(pivot, n + 1):
                system[pivot, column], system[best, column] = system[best, column], system[pivot, column]
        _clear_below(system, pivot)
    for row in range(n - 1, -1, -1):
        rest = system[row, n]
        for column in range(row + 1, n):
            rest -= system[row, column] * system[column, n]
        system[row, n] = rest / system[row, row]


@kernel
def _is_stable(decay: np.ndarray, system: np.ndarray) -> bool:
    """Prove stability cheaply if the system is stable even with every loop made positive; else ask the eigenvalues."""
    n = len(system)
    worst = system.copy()
    for i in range(n):
        for j in range(n):
            if i != j:
                worst[i, j] = -abs(system[i, j])
    pivot = 0
    while pivot < n and worst[pivot, pivot] > _MARGIN:
        _clear_below(worst, pivot)
        pivot += 1
    if pivot == n:
        return True
    jacobian = np.empty((n, n), np.complex128)
    for i in range(n):
        for j in range(n):
            jacobian[i, j] = -decay[i] * system[i, j]
    growth = -np.inf
    for value in np.linalg.eigvals(jacobian):
        growth = max(growth, value.real)
    return growth < -_MARGIN
