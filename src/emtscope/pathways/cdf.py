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
_PAIRS = ((2.0, 6.0, 12.0, 1 / 144), (0.0, 6.0, 12.0, -1 / 240), (0.0, 2.0, 12.0, 1 / 720), (0.0, 2.0, 6.0, -1 / 5040))
"""For each pair of a stencil's nodes, from the middle outwards: the other pairs' offsets, and Lagrange's scale."""
_MISSING = -(2**30)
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
        ordered = np.sort(values, axis=1)
        spread = np.nanstd if np.isnan(ordered[:, -1]).any() else np.std
        width = spread(values, axis=1, ddof=1) / 4
        many = np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1) >= np.sqrt(_PAIRS_TO_SPARE / self.genes)
        sums = np.empty(values.shape)
        if not many.all():
            sums[~many] = _over_pairs(values[~many], ordered[~many], width[~many], _NORMAL_TABLE)
        if many.any():
            rows = slice(None) if many.all() else many
            nodes = values[rows] - (ordered[rows, :1] - 2 * width[rows, None])
            nodes *= _NODES_A_UNIT / width[rows, None]
            distance = np.arange(_REACH, -_REACH - 1, -1) / _NODES_A_UNIT
            # On average R's table is half a step short.
            sums[rows] = _over_grid(nodes, nodes, ndtr(distance - np.sign(distance) / (2 * _STEPS_A_UNIT))[None])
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
    """Overwrite the sums, by R's own steps, so that its rounding makes the same ties."""
    sums /= np.count_nonzero(np.isfinite(sums), axis=1, keepdims=True)
    np.divide(1 - sums, sums, out=sums)
    return np.negative(np.log(sums, out=sums), out=sums)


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
    """Both are in nodes. ``band`` holds the kernel from each node to the nodes within its reach.

    A band of one row serves every node, and then the targets are the sources.
    """
    sums, samples = np.empty(sources.shape), sources.shape[1]
    starts, weights = np.empty(samples, np.int32), np.empty((_STENCIL, samples))
    for gene in range(len(sources)):
        first, nodes = _stencils(sources[gene], starts, weights)
        mass, smooth = np.zeros(nodes + 2 * _REACH), np.empty(nodes)
        for sample in range(samples):
            if starts[sample] != _MISSING:
                start = np.uint64(starts[sample] - first + _REACH)
                for k in range(_STENCIL):
                    mass[start + np.uint64(k)] += weights[k, sample]
        passed = 0.0
        for node in range(nodes):
            smooth[node], passed = passed, passed + mass[node]
        if len(band) == 1:
            for k, share in enumerate(band[0]):
                shifted = mass[k:]
                for node in range(nodes):
                    smooth[node] += share * shifted[node]
        else:
            for node in range(nodes):
                smooth[node] += np.dot(band[min(first + node, len(band) - 1)], mass[node : node + band.shape[1]])
            _stencils(targets[gene], starts, weights)
        for sample in range(samples):
            total = np.nan
            if starts[sample] != _MISSING:
                start, total = np.uint64(starts[sample] - first), 0.0
                for k in range(_STENCIL):
                    total += weights[k, sample] * smooth[start + np.uint64(k)]
            sums[gene, sample] = total
    return sums


@kernel
def _stencils(places: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> tuple[int, int]:
    """Fill in the first of the eight nodes around each place, and Lagrange's weights for them.

    Gives the first node and the length of a grid that holds them all. The loops are plain, so that they are vectorised.
    """
    for i in range(len(places)):
        starts[i] = _MISSING if np.isnan(places[i]) else np.int32(places[i]) - 3
    lowest, highest = 2**31 - 1, _MISSING
    for i in range(len(places)):
        lowest, highest = min(lowest, lowest if starts[i] == _MISSING else starts[i]), max(highest, starts[i])
    for pair in range(_STENCIL // 2):
        left, right, (b, c, d, scale) = weights[3 - pair], weights[4 + pair], _PAIRS[pair]
        for i in range(len(places)):
            t = places[i] - np.floor(places[i])
            # Each other pair of nodes at the same distance from the middle gives one factor.
            middle = t * (t - 1)
            others = (middle - b) * (middle - c) * (middle - d) * scale
            left[i], right[i] = others * (t - 1 - pair), others * -(t + pair)
    return lowest - 1, max(0, highest - lowest + _STENCIL + 4)
