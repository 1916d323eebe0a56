"""UCell and AUCell: how far above a cut-off rank the genes of a set stand, as a share of the most that they could.

Tied genes fill a block of ranks. UCell takes the gain of the block's mean rank. AUCell breaks ties at random, so the
mean of the block's gains, which is taken here, is its exact expectation.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from emtscope.pathways.ranks import rank_genes
from emtscope.pathways.walks import set_sums
from emtscope.stats.compiled import kernel

UCELL_RANKS = 1500
_AUCELL_ONE_IN = 20
_CELLS_AT_ONCE = 8
_LANES, _SPARE_ROWS = 4, 64
"""Most values of a cell are equal and of no set; were they all added in one place, each would wait for the last."""
_GOLDEN = 0x9E3779B97F4A7C15


class Band(NamedTuple):
    """Cells by features, sparse by rows, and the ``rows`` to score."""

    values: np.ndarray
    columns: np.ndarray
    starts: np.ndarray
    rows: np.ndarray


def cut_off(method: str, genes: Any) -> Any:
    """Give the rank from which a gene adds nothing, among so many ``genes``."""
    return np.minimum(genes, UCELL_RANKS) if method == "ucell" else -(-genes // _AUCELL_ONE_IN)


@dataclass(frozen=True)
class TopRanks:
    """A method with its sets by genes, and the ``sizes`` that scale their scores: UCell counts absent genes too."""

    method: str
    sets: sparse.csr_array
    sizes: np.ndarray
    gene_of: np.ndarray
    """Each feature's column in ``sets``, or -1."""

    def of_samples(self, values: np.ndarray) -> np.ndarray:
        """Score dense samples by genes, each on the genes that it has."""
        ranks = rank_genes(values)
        held = ranks.lowest > 0
        genes = held.sum(axis=1, keepdims=True)
        first, last, cut = genes + 1.0 - ranks.highest, genes + 1.0 - ranks.lowest, cut_off(self.method, genes)
        gains = np.where(held, _gain(first, last, cut * 1.0, self.method == "aucell"), 0)
        sizes = self.sizes if self.method == "ucell" else set_sums(self.sets, held)
        return _shares(set_sums(self.sets, gains), sizes, cut)

    def of_cells(self, band: Band) -> np.ndarray:
        """Score sparse cells; a gene counts by the highest of its features."""
        place, listed, members = self._places
        cut = cut_off(self.method, len(place))
        sums = _sparse_gains(
            *band, int(np.diff(band.starts).max()), place, listed, self.sets.indptr.astype(np.int64), members,
            float(cut), self.method == "aucell",
        )  # fmt: skip
        return _shares(sums, self.sizes, cut)

    @cached_property
    def _places(self) -> tuple[np.ndarray, int, np.ndarray]:
        """Number the genes that are in any set, and give each feature's and each member's number."""
        listed, members = np.unique(self.sets.indices, return_inverse=True)
        spare = len(listed) + np.arange(len(self.gene_of)) % _SPARE_ROWS
        place = np.where(np.isin(self.gene_of, listed), np.searchsorted(listed, self.gene_of), spare)
        return place.astype(np.uint32), len(listed), members.astype(np.uint32)


def _shares(sums: np.ndarray, sizes: np.ndarray, cut: Any) -> np.ndarray:
    top = np.minimum(sizes, cut)
    with np.errstate(divide="ignore", invalid="ignore"):
        return sums / (top * cut - top * (top + 1) / 2)


def _gain(first: Any, last: Any, cut: Any, mean_of_gains: bool) -> Any:
    """Give the gain of each gene that is tied over the ranks from ``first`` to ``last``."""
    if not mean_of_gains:
        return np.maximum(cut - (first + last) / 2, 0.0)
    above = np.maximum(np.minimum(last, cut) - first + 1, 0.0)
    return above * (cut - first - (above - 1) / 2) / (last - first + 1)


_gain_of_block = kernel(_gain)


@kernel
def _sparse_gains(
    data: np.ndarray, columns: np.ndarray, starts: np.ndarray, rows: np.ndarray, longest: int, place: np.ndarray,
    listed: int, set_starts: np.ndarray, members: np.ndarray, cut: float, mean_of_gains: bool,
) -> np.ndarray:  # fmt: skip
    """Sum the gains of each set's genes; NaN for a cell without values, or with a negative or missing one.

    A cell has thousands of values but few different ones, so they are tallied in a hash table and only those are
    sorted. ``place`` gives each feature's row in ``gains``, whose last rows take the features of no set. Sets are
    summed for several cells at once.
    """
    features, bits = len(place), 2
    while 1 << bits < 2 * longest:
        bits += 1
    level, tally, gain = np.zeros(1 << bits), np.zeros((1 << bits, _LANES), np.int32), np.zeros(1 << bits)
    used, slots = np.empty(longest, np.uint32), np.empty(longest, np.uint32)
    gains, sums = np.empty((listed + _SPARE_ROWS, _CELLS_AT_ONCE)), np.empty((len(rows), len(set_starts) - 1))
    zeros, total = np.zeros(_CELLS_AT_ONCE), np.zeros(_CELLS_AT_ONCE)
    level.fill(np.nan)
    for batch in range(0, len(rows), _CELLS_AT_ONCE):
        gains.fill(0.0)
        for cell, row in enumerate(rows[batch : batch + _CELLS_AT_ONCE]):
            values, own = data[starts[row] : starts[row + 1]], columns[starts[row] : starts[row + 1]]
            order, rank, usable = used[: _tally(values, bits, level, tally, used, slots)], 0.0, True
            _sort_falling(order, level)
            for slot in order:
                usable = usable and 0 <= level[slot] < np.inf
                if level[slot] > 0:
                    first = rank + 1
                    for lane in range(_LANES):
                        rank += tally[slot, lane]
                    gain[slot] = _gain_of_block(first, rank, cut, mean_of_gains)
            # Gains are kept as the excess over a zero's, which few genes or a shallow cell make positive.
            zero = _gain_of_block(rank + 1, float(features), cut, mean_of_gains) if rank < features else 0.0
            zeros[cell] = zero if usable and rank > 0 else np.nan
            for slot in order:
                gain[slot] = gain[slot] - zero if level[slot] > 0 else 0.0
                level[slot] = np.nan
                tally[slot].fill(0)
            column = np.uint32(cell)
            for i in range(len(values)):
                gene = place[np.uint32(own[i])]
                gains[gene, column] = max(gains[gene, column], gain[slots[i]])
        for s in range(sums.shape[1]):
            total.fill(0.0)
            for gene in members[set_starts[s] : set_starts[s + 1]]:
                for cell in range(_CELLS_AT_ONCE):
                    total[cell] += gains[gene, cell]
            for cell in range(min(_CELLS_AT_ONCE, len(rows) - batch)):
                sums[batch + cell, s] = total[cell] + zeros[cell] * (set_starts[s + 1] - set_starts[s])
    return sums


@kernel
def _tally(
    values: np.ndarray, bits: int, level: np.ndarray, tally: np.ndarray, used: np.ndarray, slots: np.ndarray
) -> int:
    """Count each different value in the hash table of NaN, note each value's slot, and give the number in use."""
    levels, shift, mask = 0, np.uint64(64 - bits), np.uint64(len(level) - 1)
    for i in range(len(values)):
        value = np.float64(values[i]) if values[i] >= 0 else -1.0
        slot = (np.float64(value).view(np.uint64) * np.uint64(_GOLDEN)) >> shift
        while level[slot] != value:
            if np.isnan(level[slot]):
                level[slot], used[levels] = value, slot
                levels += 1
                break
            slot = (slot + np.uint64(1)) & mask
        tally[slot, i % _LANES] += 1
        slots[i] = slot
    return levels


@kernel
def _sort_falling(slots: np.ndarray, level: np.ndarray) -> None:
    """Shell's sort, which is quick for a few values and compiles seconds sooner than ``argsort``."""
    gap = len(slots)
    while gap > 1:
        gap = max(1, gap * 4 // 11)
        for i in range(gap, len(slots)):
            slot, at = slots[i], i
            while at >= gap and level[slots[at - gap]] < level[slot]:
                slots[at], at = slots[at - gap], at - gap
            slots[at] = slot
