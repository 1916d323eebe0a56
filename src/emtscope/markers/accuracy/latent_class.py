"""The probit latent-class model of binary tests, with a normal random effect that makes them dependent.

Its parameters, in order: the probits of the prevalence, of each sensitivity and of each specificity; then the free
loadings of the class without the condition, and of the class with it. On this scale a prior's range, and being better
than chance, are flat walls.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, roots_hermitenorm

from emtscope.markers.accuracy.patterns import all_patterns
from emtscope.stats.compiled import kernel

_NEGLIGIBLE = 1e-9
_TINY = 1e-300
_GRID_STEPS, _GRID_END = 256, 8
_GRID = np.arange(_GRID_STEPS * _GRID_END + 1) / _GRID_STEPS
_TAIL, _DENSITY = ndtr(-_GRID), np.exp(-(_GRID**2) / 2) / math.sqrt(2 * math.pi)


class Model(NamedTuple):
    """Counts of patterns, arranged for ``log_likelihood``. Arrays with a leading 2 have a row a class."""

    patterns: np.ndarray
    counts: np.ndarray
    loading: np.ndarray
    """Each test's loading's place among the parameters; 0 for none."""
    group: np.ndarray
    """For each pattern, the first that agrees with it in all tests with a loading. They share one integral."""
    nodes: np.ndarray
    weights: np.ndarray


def build_model(counts: np.ndarray, loaded: np.ndarray, *, unseen: bool = False) -> Model:
    """Arrange the counts of ``all_patterns``; those that nobody has are kept only if ``unseen``."""
    kept = (counts > 0) | unseen
    patterns = all_patterns(loaded.shape[1])[kept]
    loading = np.where(loaded, 2 * loaded.shape[1] + loaded.cumsum().reshape(loaded.shape), 0)
    found = [
        np.unique(patterns @ (row << np.arange(len(row))), return_index=True, return_inverse=True) for row in loaded
    ]
    group = np.array([first[inverse] for _, first, inverse in found])
    return Model(patterns, counts[kept].astype(float), loading, group, *_quadrature(int(loaded.sum(axis=1).max())))


@cache
def _quadrature(tests: int) -> tuple[np.ndarray, np.ndarray]:
    """Give Gauss-Hermite nodes, closer together for more tests, whose product is more sharply peaked."""
    nodes, weights = roots_hermitenorm(5 + 13 * tests if tests else 1)
    kept = weights > _NEGLIGIBLE
    return nodes[kept], weights[kept] / weights[kept].sum()


@kernel
def normal_tails(x: float) -> tuple[float, float, float]:
    """Give the standard normal's upper tail, lower tail and density; neither tail is ever zero."""
    if abs(x) < _GRID_END:
        # Taylor's series about a tabulated point is good to nine digits, in a fifth of the time of erfc and exp.
        nearest = np.uint64(abs(x) * _GRID_STEPS + 0.5)
        z = nearest / _GRID_STEPS
        h, second, third = abs(x) - z, (z * z - 1) / 2, z * (3 - z * z) * (1 / 6)
        small = _TAIL[nearest] - _DENSITY[nearest] * h * (1 + h * (-z / 2 + h * (second * (1 / 3) + h * third / 4)))
        density = _DENSITY[nearest] * (1 + h * (-z + h * (second + h * third)))
    else:
        small = max(0.5 * math.erfc(abs(x) * math.sqrt(0.5)), _TINY)
        density = math.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)
    return (small, 1 - small, density) if x > 0 else (1 - small, small, density)


@kernel
def log_likelihood(model: Model, x: np.ndarray, gradient: np.ndarray, shares: np.ndarray) -> float:
    """Give the log likelihood; fill its ``gradient``, and the ``shares`` of patients in each class and pattern."""
    patterns, counts, loading, group, nodes, weights = model
    (rows, k), width = patterns.shape, len(nodes)
    # By class, test and result, at each node: its chance, and how many patients are expected there.
    chance, expected = np.empty((2, k, 3, width)), np.zeros((2, k, 2, width))
    joint, integral, members = np.empty((2, rows, width)), np.zeros((2, rows)), np.zeros((2, rows))
    without, within, density = normal_tails(x[0])
    for d in range(2):
        for j in range(k):
            probit, c = x[1 + j] if d else -x[1 + k + j], x[loading[d, j]] if loading[d, j] else 0.0
            intercept = probit * math.sqrt(1 + c * c)
            for q in range(width if loading[d, j] else 1):
                chance[d, j, 0, q], chance[d, j, 1, q], chance[d, j, 2, q] = normal_tails(intercept + c * nodes[q])
        for row in range(rows):
            if group[d, row] == row:
                for q in range(width):
                    joint[d, row, q] = weights[q]
                for j in range(k):
                    result = patterns[row, j]
                    for q in range(width if loading[d, j] else 0):
                        joint[d, row, q] *= chance[d, j, result, q]
                for q in range(width):
                    integral[d, row] += joint[d, row, q]
            share = (within if d else without) * integral[d, group[d, row]]
            for j in range(k):
                share *= 1.0 if loading[d, j] else chance[d, j, patterns[row, j], 0]
            shares[d, row] = share

    loglik, gradient[0] = 0.0, 0.0
    for row in range(rows):
        total = max(shares[0, row] + shares[1, row], _TINY)
        loglik += counts[row] * math.log(total)
        for d in range(2):
            patients = counts[row] * shares[d, row] / total
            members[d, group[d, row]] += patients
            gradient[0] += patients * density / (within if d else -without)
            for j in range(k):
                expected[d, j, patterns[row, j], 0] += 0.0 if loading[d, j] else patients
    for d in range(2):
        for row in range(rows):
            if members[d, row] > 0:
                scale = members[d, row] / integral[d, row]
                for j in range(k):
                    result = patterns[row, j]
                    for q in range(width if loading[d, j] else 0):
                        expected[d, j, result, q] += scale * joint[d, row, q]
        for j in range(k):
            by_intercept, by_loading = 0.0, 0.0
            for q in range(width if loading[d, j] else 1):
                slope = expected[d, j, 1, q] / chance[d, j, 1, q] - expected[d, j, 0, q] / chance[d, j, 0, q]
                by_intercept += slope * chance[d, j, 2, q]
                by_loading += slope * chance[d, j, 2, q] * nodes[q]
            place, sign = (1 + j, 1.0) if d else (1 + k + j, -1.0)
            c = x[loading[d, j]] if loading[d, j] else 0.0
            gradient[place] = sign * by_intercept * math.sqrt(1 + c * c)
            if loading[d, j]:
                gradient[loading[d, j]] = by_loading + by_intercept * sign * x[place] * c / math.sqrt(1 + c * c)
    return loglik
