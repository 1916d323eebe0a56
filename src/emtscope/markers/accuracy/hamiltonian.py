"""Hamiltonian Monte Carlo for the latent-class model, bouncing off the walls that limit its parameters."""

import math
from typing import NamedTuple

import numpy as np

from emtscope.markers.accuracy.latent_class import Model, log_likelihood, normal_tails
from emtscope.stats.compiled import kernel

_ACCEPTANCE = 0.8
_MOST_BOUNCES = 100
_MIRROR_EVERY = 8


class Target(NamedTuple):
    """A posterior: zero unless ``walls @ x >= floors``."""

    model: Model
    shapes: np.ndarray
    """The two shapes of each probability's Beta prior. Loadings are half-normal."""
    walls: np.ndarray
    floors: np.ndarray
    mirror: np.ndarray
    """The parameter that takes each one's place when the classes are exchanged."""


@kernel
def log_posterior(target: Target, position: np.ndarray, gradient: np.ndarray, shares: np.ndarray) -> float:
    """Give the log density inside the walls, up to a constant, and fill its ``gradient``.

    A loading is a softplus of its ``position``. The data often limit only a product of loadings, and that region has
    narrow arms unless small values are stretched out.
    """
    x, probits = position.copy(), len(target.shapes)
    for i in range(probits, len(x)):
        x[i] = math.log1p(math.exp(position[i]))
    total = log_likelihood(target.model, x, gradient, shares)
    for i in range(len(x)):
        # A uniform probability has a standard normal probit.
        total -= 0.5 * x[i] ** 2
        gradient[i] -= x[i]
        if i >= probits:
            stretch = -math.expm1(-x[i])
            total += math.log(stretch)
            gradient[i] = gradient[i] * stretch + 1 - stretch
        elif target.shapes[i, 0] != 1 or target.shapes[i, 1] != 1:
            a, b = target.shapes[i, 0] - 1, target.shapes[i, 1] - 1
            above, below, density = normal_tails(x[i])
            total += a * math.log(below) + b * math.log(above)
            gradient[i] += density * (a / below - b / above)
    return total


@kernel
def run_chain(
    target: Target,
    start: np.ndarray,
    covariance: np.ndarray,
    kicks: np.ndarray,
    chances: np.ndarray,
    step: float,
    reach: float,
    most_steps: int,
    tuning: bool,
    done: int,
) -> tuple[np.ndarray, np.ndarray, float, int]:
    """Give a draw for each row of ``kicks``, their log densities, the step size and the number of steps taken.

    ``kicks`` are normal with the ``covariance`` guessed for the posterior, so a ``reach`` of pi / 2 would cross it.
    ``chances`` holds four uniform numbers a draw. While ``tuning``, the step size adapts. The call
    continues a round that has ``done`` draws.
    """
    size, walls, floors = len(start), target.walls, target.floors
    draws, densities, taken = np.empty(kicks.shape), np.empty(len(kicks)), 0
    x, trial, velocity = start.copy(), np.empty(size), np.empty(size)
    gradient, slope, pull = np.empty(size), np.empty(size), np.empty(size)
    shares = np.empty((2, len(target.model.counts)))
    density = log_posterior(target, x, gradient, shares)
    for draw in range(len(kicks)):
        # Some short steps let the chain through places that are too curved for the usual one.
        length = step * (0.4 + 0.8 * chances[draw, 0])
        steps = min(int(reach * (0.5 + 1.4 * chances[draw, 1]) / length) + 1, most_steps)
        for i in range(size):
            trial[i], velocity[i], slope[i] = x[i], kicks[draw, i], gradient[i]
        kinetic, found = 0.0, density
        for number in range(steps + 1):
            # The gain in kinetic energy is the force times the mean velocity; bounces leave it as it is.
            span = length if 0 < number < steps else length / 2
            for i in range(size):
                push = span * _dot(covariance, i, slope)
                kinetic += span * slope[i] * (velocity[i] + push / 2)
                velocity[i] += push
            if number < steps:
                free = _drift(trial, velocity, length, walls, floors, covariance, pull)
                found = log_posterior(target, trial, slope, shares)
                taken += 1
                if not (free and found > -np.inf):
                    found = -np.inf
                    break
        gain = found - density - kinetic
        acceptance = math.exp(min(gain, 0.0)) if gain > -np.inf else 0.0
        if chances[draw, 2] < acceptance:
            x, trial, gradient, slope, density = trial, x, slope, gradient, found
        if tuning:
            step = min(step * math.exp((acceptance - _ACCEPTANCE) * 2 / math.sqrt(done + draw + 4)), 2.0)
        if (done + draw) % _MIRROR_EVERY == 0:
            # No path leads from one labelling of the classes to the other, so the exchange is proposed outright.
            for i in range(size):
                trial[i] = -x[target.mirror[i]] if i < len(target.shapes) else x[target.mirror[i]]
            found = log_posterior(target, trial, slope, shares)
            for wall in range(len(floors)):
                found = found if _dot(walls, wall, trial) >= floors[wall] else -np.inf
            if math.log(chances[draw, 3]) < found - density:
                x, trial, gradient, slope, density = trial, x, slope, gradient, found
        for i in range(size):
            draws[draw, i] = x[i]
        densities[draw] = density
    return draws, densities, step, taken


@kernel
def _drift(
    x: np.ndarray,
    velocity: np.ndarray,
    time: float,
    walls: np.ndarray,
    floors: np.ndarray,
    covariance: np.ndarray,
    rebound: np.ndarray,
) -> bool:
    """Move for a ``time``, reflected by each wall on the way; False if trapped between them."""
    for _ in range(_MOST_BOUNCES):
        hit, until = len(floors), time
        for wall in range(len(floors)):
            gap, speed = _dot(walls, wall, x) - floors[wall], -_dot(walls, wall, velocity)
            if speed > 0 and gap < speed * until:
                hit, until = wall, max(gap, 0.0) / speed
        for i in range(len(x)):
            x[i] += until * velocity[i]
        if hit == len(floors):
            return True
        time -= until
        for i in range(len(x)):
            rebound[i] = _dot(covariance, i, walls[hit])
        scale = 2 * _dot(walls, hit, velocity) / _dot(walls, hit, rebound)
        for i in range(len(x)):
            velocity[i] -= scale * rebound[i]
    return False


@kernel
def _dot(matrix: np.ndarray, row: int, vector: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += matrix[row, i] * vector[i]
    return total
