"""GSVA's first step: where each value lies in its gene's distribution, smoothed by a kernel.

Summing the kernel over all pairs of samples takes quadratic time. On the right scale both kernels are smooth and about
one unit wide, so the values are spread onto a grid, the kernel is summed between nearby nodes, and the sums are
interpolated back. That takes linear time and is right to about 1e-7.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc, ndtr

from emtscope.stats.compiled import kernel

_NODES_A_UNIT = 4
_REACH = 9 * _NODES_A_UNIT
"""Nodes beyond which a kernel is 0 or 1 in double precision."""
_STENCIL = 8
# R reads the normal distribution from a table, cutting its argument off at these steps.
_STEPS_A_UNIT = 1000
_NORMAL_TABLE = ndtr(np.arange(10 * _STEPS_A_UNIT + 1) / _STEPS_A_UNIT)
_PAIRS_TO_SPARE = 8e8
_ISOLATED = 1e-4
_GRAIN = 2.0**36


@dataclass(frozen=True)
class Gaussian:
    """The normal kernel, a quarter of the gene's standard deviation wide.

    A gene with few different values is summed pair by pair from R's table, so that even near ties fall as in R. With
    fewer ``genes`` each place in their order counts for more, and more pairs can be afforded.
    """

    genes: int

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Smooth genes by samples; every gene must vary."""
        spread = np.nanstd if np.isnan(values).any() else np.std
        width, ordered = spread(values, axis=1, ddof=1) / 4, np.sort(values, axis=1)
        many = (np.diff(ordered, axis=1) > 0).sum(axis=1) >= np.sqrt(_PAIRS_TO_SPARE / self.genes)
        sums = np.empty(values.shape)
        if not many.all():
            sums[~many] = _over_pairs(values[~many], ordered[~many], width[~many], _NORMAL_TABLE)
        if many.any():
            nodes = values[many] - (ordered[many, :1] - 2 * width[many, None])
            nodes *= _NODES_A_UNIT / width[many, None]
            distance = np.arange(_REACH, -_REACH - 1, -1) / _NODES_A_UNIT
            # On average R's table is half a step short.
            sums[many] = _over_grid(nodes, nodes, ndtr(distance - np.sign(distance) / (2 * _STEPS_A_UNIT))[None])
        _redo_isolated(values, width, _NORMAL_TABLE, sums)
        return _log_odds(sums)


class Poisson:
    """The Poisson kernel with mean count + 0.5, which is one unit wide on the scale of twice the square root."""

    def __init__(self, highest: float) -> None:
        node = np.arange(int(_root(highest + 1)) + _STENCIL)[:, None]
        source = np.maximum(node + np.arange(-_REACH, _REACH + 1), 0)
        self._band = gammaincc((np.maximum(node, 1) / _root(1)) ** 2, (source / _root(1)) ** 2)

    def __call__(self, counts: np.ndarray) -> np.ndarray:
        """Smooth genes by samples."""
        sums = _over_grid(_root(counts + 0.5), _root(np.floor(counts) + 1), self._band)
        # Genes with the same counts in another order must tie, whatever the rounding error.
        return _log_odds(np.rint(sums * _GRAIN) / _GRAIN)


def interpolate(others: np.ndarray, values: np.ndarray, smoothed: np.ndarray) -> np.ndarray:
    """Place further samples in the distributions that smoothing ``values`` gave; all three are genes by samples."""
    placed = np.empty(others.shape)
    for gene, (other, row, odds) in enumerate(zip(others, values, smoothed, strict=True)):
        order = np.argsort(row)[: np.isfinite(row).sum()]
        known = row[order]
        # Past the ends, genes are ordered by how far past they lie.
        placed[gene] = np.interp(other, known, odds[order]) + (other - other.clip(known[0], known[-1])) / known.std()
    return placed


def _root(counts: np.ndarray | float) -> np.ndarray:
    return 2 * _NODES_A_UNIT * np.sqrt(counts)


def _log_odds(sums: np.ndarray) -> np.ndarray:
    share = sums / np.isfinite(sums).sum(axis=1, keepdims=True)
    return -np.log((1 - share) / share)


@kernel
def _redo_isolated(values: np.ndarray, width: np.ndarray, table: np.ndarray, sums: np.ndarray) -> None:
    """Add up the sums of outliers term by term, as R does.

    A value far from all others has a sum of almost a whole number of halves. An unusual sample has hundreds of such
    genes, and their order, which moves its scores by up to 0.003, lies in the last bits.
    """
    for gene in range(len(values)):
        row, redone = values[gene], np.zeros(values.shape[1], np.bool_)
        for sample, value in enumerate(row):
            halves, total = 2 * sums[gene, sample], 0.0
            if abs(halves - np.rint(halves)) < _ISOLATED and not redone[sample]:
                for other in row:
                    if not np.isnan(other):
                        below = table[int(min(abs(value - other) / width[gene] * _STEPS_A_UNIT, len(table) - 1))]
                        total += below if value >= other else 1 - below
                for tied in range(sample, len(row)):
                    if row[tied] == value:
                        sums[gene, tied], redone[tied] = total, True


@kernel
def _over_pairs(values: np.ndarray, ordered: np.ndarray, width: np.ndarray, table: np.ndarray) -> np.ndarray:
    sums = np.full(values.shape, np.nan)
    levels, sizes = np.empty(values.shape[1]), np.empty(values.shape[1])
    for gene in range(len(values)):
        n = 0
        for value in ordered[gene]:
            if n and value == levels[n - 1]:
                sizes[n - 1] += 1
            elif not np.isnan(value):
                levels[n], sizes[n] = value, 1
                n += 1
        total, steps = np.zeros(n), _STEPS_A_UNIT / width[gene]
        for a in range(n):
            own = sizes[a] / 2
            for b in range(a):
                below = table[np.uint64(min((levels[a] - levels[b]) * steps, len(table) - 1))]
                own += sizes[b] * below
                total[b] += sizes[a] * (1 - below)
            total[a] = own
        for sample, value in enumerate(values[gene]):
            if not np.isnan(value):
                low, span = 0, n
                while span > 1:
                    low += span // 2 * (levels[low + span // 2] <= value)
                    span -= span // 2
                sums[gene, sample] = total[low]
    return sums


@kernel
def _over_grid(sources: np.ndarray, targets: np.ndarray, band: np.ndarray) -> np.ndarray:
    """Both are in nodes. ``band`` holds the kernel from each node, or from any, to the nodes within its reach."""
    sums = np.full(sources.shape, np.nan)
    for gene in range(len(sources)):
        first, last = int(np.nanmin(sources[gene])) - _STENCIL // 2, int(np.nanmax(sources[gene])) + _STENCIL
        mass, smooth = np.zeros(last - first + 2 * _REACH), np.empty(last - first)
        for place in sources[gene]:
            if not np.isnan(place):
                start, weights = _stencil(place)
                for k in range(_STENCIL):
                    mass[np.uint64(start - first + _REACH + k)] += weights[k]
        passed = 0.0
        for node in range(last - first):
            smooth[node] = passed + np.dot(band[min(first + node, len(band) - 1)], mass[node : node + band.shape[1]])
            passed += mass[node]
        for sample, place in enumerate(targets[gene]):
            if not np.isnan(place):
                (start, weights), total = _stencil(place), 0.0
                for k in range(_STENCIL):
                    total += weights[k] * smooth[np.uint64(start - first + k)]
                sums[gene, sample] = total
    return sums


@kernel
def _stencil(place: float) -> tuple[int, tuple[float, ...]]:
    """Give the first of the eight nodes around ``place``, and Lagrange's weights for them."""
    t = place - int(place)
    # Each pair of nodes at the same distance from the middle gives one factor.
    a, b, c, d = t * (t - 1), (t + 1) * (t - 2), (t + 2) * (t - 3), (t + 3) * (t - 4)
    inner, second = b * c * d * (1 / 144), a * c * d * (1 / 240)
    third, outer = a * b * d * (1 / 720), a * b * c * (1 / 5040)
    return int(place) - 3, (
        outer * (4 - t), third * (t - 3), second * (2 - t), inner * (t - 1),
        inner * -t, second * (t + 1), third * -(t + 2), outer * (t + 3),
    )  # fmt: skip
