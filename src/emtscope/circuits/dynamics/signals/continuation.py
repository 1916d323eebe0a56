"""Follow one model's steady states along a signal by pseudo-arclength continuation.

A point is the logarithm of each level, then that of the signal. A gene is steady where the logarithm of its production
over its degradation rate equals its own.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from emtscope.circuits.dynamics.rates import Rates, Wiring
from emtscope.circuits.lanes import WIDTH, aligned, load, lower, spread, store
from emtscope.stats.compiled import kernel, shared_subroutine, subroutine

Model: TypeAlias = tuple[Wiring, np.ndarray, np.ndarray, int, np.ndarray, np.ndarray]
"""The wiring, constants and exponents, the gene that the signal drives, and room for the levels and a linear system."""
STABLE, DOUBTFUL, UNSTABLE = -1, 0, 1
_CONVERGED = 1e-4
_NO_GAIN = 1e-7
# numba compiles a function anew for each plain constant that it is given, but not for one of NumPy's.
_MOST_ITERATIONS = np.intp(5)
_FIRST_STEP, _LONGEST_STEP, _SHORTEST_STEP = 0.05, 2.0, 1e-6
_STRAIGHT = 0.97
_LEAST_STEPS = 24
_MOST_POINTS = 20_000
_SAME = 1e-3
# In units of the lowest degradation rate.
_GROWTHS = (0.0, 2.0, 0.5, 6.0, 0.1)
_LONGEST_CORRECTION, _MOST_SETTLING = 3.0, np.intp(25)
_HERE, _TANGENT, _NEXT, _NEXT_TANGENT, _PROBE, _NORMAL = range(6)


class Curves(NamedTuple):
    """Points in order along their curves."""

    points: np.ndarray
    curve: np.ndarray
    is_fold: np.ndarray
    broken: bool
    """Whether a curve was lost before it left the range or closed."""


def model_of(rates: Rates, row: int, driven: int) -> Model:
    """Take one model."""
    n = rates.log2_unit.shape[1]
    # Rows are whole vectors, in which they are subtracted.
    system = aligned((n + 1, -(-(n + 3) // WIDTH) * WIDTH), np.float64)
    return rates.wiring, rates.constants[row], rates.hill[row], driven, np.empty((2, n)), system


def curves_through(model: Model, seeds: np.ndarray, low: float, high: float) -> Curves:
    """Follow every seed that lies on no earlier curve both ways, within this range of the signal's logarithm."""
    points, marks = np.empty((_MOST_POINTS, seeds.shape[1])), np.empty((_MOST_POINTS, 3), np.intp)
    count, broken = _trace(
        model, seeds, np.zeros(len(seeds), bool), low, high, np.empty((6, seeds.shape[1])), points, marks
    )
    curve, place, is_fold = marks[:count].T
    order = np.lexsort((place, curve))
    return Curves(points[order], curve[order], is_fold[order] == 1, broken)


@kernel
def settle(model: Model, points: np.ndarray, normal: np.ndarray) -> None:
    """Move points to steady states, each within its plane of this normal. One that finds none becomes NaN."""
    for row in range(len(points)):
        if not _correct(model, points[row], normal, _MOST_SETTLING):
            points[row, 0] = np.nan


@kernel
def judge(model: Model, points: np.ndarray, is_fold: np.ndarray, verdict: np.ndarray, jacobians: np.ndarray) -> None:
    """Give each point's stability where that can be told without eigenvalues, and else its Jacobian.

    A state is stable if it would be so with every loop made positive. It is unstable if the characteristic polynomial
    has the wrong sign at some rate of growth; at a fold, that rate must be above zero.
    """
    decay, system, n, vectors = model[4][1], model[5], points.shape[1] - 1, model[5].shape[1] // WIDTH
    for row in range(len(points)):
        _linearise(model, points[row])
        for i in range(n):
            own = system[i, i]
            for vector in range(i * vectors, (i + 1) * vectors):
                store(system, vector, lower(load(system, vector), 0 - load(system, vector)))
            system[i, i] = own
        verdict[row] = DOUBTFUL if is_fold[row] or not _eliminate(system, n, np.False_) else STABLE
        if verdict[row] == STABLE:
            continue
        _linearise(model, points[row])
        jacobian, slowest = jacobians[row], np.inf
        for i in range(n):
            slowest = min(slowest, decay[i])
            for j in range(np.uintp(n)):
                jacobian[i, j] = -decay[i] * system[i, j]
        for growth in _GROWTHS:
            if verdict[row] == DOUBTFUL and (growth or not is_fold[row]):
                for i in range(n):
                    for j in range(np.uintp(n)):
                        system[i, j] = -jacobian[i, j]
                    system[i, i] += growth * slowest
                verdict[row] = UNSTABLE if _eliminate(system, n, np.True_) < 0 else DOUBTFUL


@kernel
def _trace(
    model: Model,
    seeds: np.ndarray,
    passed: np.ndarray,
    low: float,
    high: float,
    room: np.ndarray,
    points: np.ndarray,
    marks: np.ndarray,
) -> tuple[int, bool]:
    here, tangent, following, turned = room[_HERE], room[_TANGENT], room[_NEXT], room[_NEXT_TANGENT]
    n, count, curve, broken = len(here) - 1, 0, 0, False
    for seed in range(len(seeds)):
        if passed[seed]:
            continue
        curve, closed = curve + 1, False
        for way in (1, -1):
            for i in range(n + 1):
                here[i], turned[i] = seeds[seed, i], way * (i == n)
            if closed or not _correct(model, here, turned, _MOST_ITERATIONS) or count + 3 > len(points):
                break
            _read_tangent(model, tangent)
            if way == 1:
                count = _keep(here, curve, 0, 0, count, points, marks)
            step = _FIRST_STEP
            while not closed and not (here[n] >= high and tangent[n] > 0) and not (here[n] <= low and tangent[n] < 0):
                if step < _SHORTEST_STEP or count + 3 > len(points):
                    broken = True
                    break
                step = min(step, (high - low) / _LEAST_STEPS / abs(tangent[n]))
                iterations = _advance(model, room, step, low, high)
                if not iterations:
                    step /= 2
                    continue
                if tangent[n] * turned[n] < 0 and _find_fold(model, room):
                    count = _keep(room[_PROBE], curve, way * count, 1, count, points, marks)
                for other in range(seed, len(seeds)):
                    if not passed[other] and _passes(model, room, seeds[other], other != seed):
                        passed[other], closed = True, closed or other == seed
                for i in range(n + 1):
                    here[i], tangent[i] = seeds[seed, i] if closed else following[i], turned[i]
                count = _keep(here, curve, way * count, 0, count, points, marks)
                step = min(step * (1.6 if iterations < 4 else 1.1), _LONGEST_STEP)
    return count, broken


@subroutine
def _keep(
    point: np.ndarray, curve: int, place: int, fold: int, count: int, points: np.ndarray, marks: np.ndarray
) -> int:
    for i in range(len(point)):
        points[count, i] = point[i]
    marks[count, 0], marks[count, 1], marks[count, 2] = curve, place, fold
    return count + 1


@subroutine
def _advance(model: Model, room: np.ndarray, step: float, low: float, high: float) -> int:
    """Step along the curve, at most to the end of the range. Give Newton's iterations; 0 if it was too far."""
    here, tangent, following, turned, normal = (
        room[_HERE],
        room[_TANGENT],
        room[_NEXT],
        room[_NEXT_TANGENT],
        room[_NORMAL],
    )
    n = len(here) - 1
    signal = min(max(here[n] + step * tangent[n], low), high)
    at_end = signal != here[n] + step * tangent[n]
    if at_end:
        step = (signal - here[n]) / tangent[n]
    for i in range(n + 1):
        following[i] = here[i] + step * tangent[i]
        normal[i] = np.sign(tangent[n]) * (i == n) if at_end else tangent[i]
    iterations = _correct(model, following, normal, _MOST_ITERATIONS)
    if at_end:
        following[n] = signal
    _read_tangent(model, turned)
    cosine = corrected = 0.0
    for i in range(n + 1):
        cosine += tangent[i] * turned[i]
        corrected += (following[i] - here[i] - step * tangent[i]) ** 2
    # Two folds in one step would cancel. They show as a signal that slows in between, on the cubic through both ends.
    midway = 1.5 * (following[n] - here[n]) / step - (tangent[n] + turned[n]) / 4
    slows = tangent[n] * turned[n] > 0 and midway / tangent[n] < 0.5 * min(1, turned[n] / tangent[n]) and step > 0.02
    smooth = cosine > _STRAIGHT and corrected < (step / 5 + _CONVERGED) ** 2 and not slows
    return iterations if smooth and low <= following[n] <= high else 0


@subroutine
def _probe(model: Model, room: np.ndarray, part: float) -> bool:
    """Find the point of the curve at this part of the last step."""
    for i in range(room.shape[1]):
        room[_NORMAL, i] = room[_NEXT, i] - room[_HERE, i]
        room[_PROBE, i] = room[_HERE, i] + part * room[_NORMAL, i]
    return _correct(model, room[_PROBE], room[_NORMAL], 2 * _MOST_ITERATIONS) > 0


@subroutine
def _find_fold(model: Model, room: np.ndarray) -> bool:
    """Find where the signal turns back within the last step, by false position."""
    n = room.shape[1] - 1
    a, b, at_a, at_b = 0.0, 1.0, room[_TANGENT, n], room[_NEXT_TANGENT, n]
    for _ in range(30):
        part = (a * at_b - b * at_a) / (at_b - at_a)
        if not _probe(model, room, part):
            return False
        _read_tangent(model, room[_NORMAL])
        if abs(part - b) < _CONVERGED:
            break
        a, at_a = (b, at_b) if room[_NORMAL, n] * at_b < 0 else (a, at_a / 2)
        b, at_b = part, room[_NORMAL, n]
    return True


@subroutine
def _passes(model: Model, room: np.ndarray, seed: np.ndarray, at_start: bool) -> bool:
    """Tell whether the last step passed through a seed; its start counts only if ``at_start``."""
    n, length, along, away = len(seed) - 1, 0.0, 0.0, 0.0
    if abs(seed[n] - room[_HERE, n]) > 2 * abs(room[_NEXT, n] - room[_HERE, n]) + 0.2:
        return False
    for i in range(n + 1):
        chord, offset = room[_NEXT, i] - room[_HERE, i], seed[i] - room[_HERE, i]
        length, along, away = length + chord**2, along + chord * offset, away + offset**2
    part, slack = along / length, _CONVERGED / np.sqrt(length)
    aside = away - along * part
    if not (-slack if at_start else slack) < part < 1 + slack or aside > length / 25 + _SAME**2:
        return False
    if aside > _SAME**2 and _probe(model, room, part):
        aside = 0.0
        for i in range(n + 1):
            aside += (room[_PROBE, i] - seed[i]) ** 2
    return aside <= _SAME**2


@shared_subroutine
def _read_tangent(model: Model, tangent: np.ndarray) -> None:
    """Take the unit tangent that the last correction found, which points along its normal."""
    system, length = model[5], 0.0
    for i in range(len(tangent)):
        length += system[i, len(tangent) + 1] ** 2
    for i in range(len(tangent)):
        tangent[i] = system[i, len(tangent) + 1] / np.sqrt(length)


@shared_subroutine
def _correct(model: Model, point: np.ndarray, normal: np.ndarray, most_iterations: np.intp) -> int:
    """Move a point onto the curve by Newton's method, within a plane. Give the iterations, or 0 on failure."""
    system, size = model[5], len(point)
    for iteration in range(1, most_iterations + 1):
        _linearise(model, point)
        for i in range(size):
            system[size - 1, i] = normal[i]
        system[size - 1, size + 1] = 1
        _eliminate(system, size, np.True_)
        largest = 0.0
        for row in range(size - 1, -1, -1):
            move, turn = system[row, size], system[row, size + 1]
            for column in range(np.uintp(row + 1), np.uintp(size)):
                move -= system[row, column] * system[column, size]
                turn -= system[row, column] * system[column, size + 1]
            system[row, size], system[row, size + 1] = move / system[row, row], turn / system[row, row]
            largest = max(largest, abs(system[row, size]))
        if not np.isfinite(system[0, size]):
            break
        for i in range(size):
            point[i] += system[i, size] / max(largest / _LONGEST_CORRECTION, 1)
        if largest < _CONVERGED:
            return iteration
    return 0


@shared_subroutine
def _linearise(model: Model, point: np.ndarray) -> None:
    """Fill the system with the identity less the gains of the links and the signal, beside the residuals."""
    (source, first_link, on_decay), constants, hill, driven, room, system = model
    levels, decay, n = room[0], room[1], len(point) - 1
    for vector in range(system.size // WIDTH):
        store(system, vector, spread(0.0))
    for i in range(n):
        levels[i] = np.exp(point[i])
    for i in range(n):
        made, lost = constants[i], constants[n + i]
        for link in range(first_link[i], first_link[i + 1]):
            row, power = np.uintp(2 * n + 3 * link), hill[link]
            ratio = levels[np.uintp(source[link])] * constants[row]
            square = ratio * ratio
            bound = (ratio if power & 1 else 1.0) * (square if power & 2 else 1.0)
            bound *= (square * square if power & 4 else 1.0) * ((square * square) ** 2 if power & 8 else 1.0)
            free = 1 / (1 + bound)
            span = constants[row + np.uintp(2)] * free
            factor = constants[row + np.uintp(1)] + span
            loss = power * span * (1 - free) / factor
            if on_decay[link]:
                lost, loss = lost * factor, -loss
            else:
                made *= factor
            # Most links are saturated, and elimination skips zeros.
            system[i, np.uintp(source[link])] = loss if abs(loss) > _NO_GAIN else 0.0
        system[i, i] += 1
        system[i, n + 1], decay[i] = np.log(made / lost) - point[i], lost
    system[driven, n] = -1
    system[driven, n + 1] += point[n]


@shared_subroutine
def _eliminate(system: np.ndarray, size: int, exchanging: np.bool_) -> int:
    """Make the rows triangular and give the determinant's sign; without exchanges, 0 if a pivot is not positive."""
    sign, vectors = 1, system.shape[1] // WIDTH
    for pivot in range(size):
        best, column = pivot, np.uintp(pivot)
        if exchanging and abs(system[pivot, pivot]) < 0.5:
            for row in range(pivot + 1, size):
                if abs(system[row, pivot]) > 2 * abs(system[best, pivot]):
                    best = row
        if best != pivot:
            sign = -sign
            for part in range(vectors):
                own = load(system, pivot * vectors + part)
                store(system, pivot * vectors + part, load(system, best * vectors + part))
                store(system, best * vectors + part, own)
        if system[pivot, pivot] <= 0:
            if not exchanging:
                return 0
            sign = -sign
        scale = 1 / system[pivot, pivot]
        for row in range(pivot + 1, size):
            times = system[np.uintp(row), column] * scale
            if times != 0:
                for part in range(pivot // WIDTH, vectors):
                    place = row * vectors + part
                    store(system, place, load(system, place) - load(system, pivot * vectors + part) * times)
    return sign
