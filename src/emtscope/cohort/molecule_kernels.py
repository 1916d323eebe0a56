"""The loops over every stored value of some cells, which are rows of a sparse matrix."""

import numpy as np

from emtscope.stats.compiled import kernel

# Larger multiples of one molecule drown in the rounding of a text file.
_LARGEST_JUDGED, _ROUNDING = 6.5, 0.1
_JUDGED_A_CELL = 200


@kernel
def sum_and_pick(
    values: np.ndarray,
    column: np.ndarray,
    starts: np.ndarray,
    zero: np.float32,
    counted: np.ndarray,
    gene: np.ndarray,
    picked: np.ndarray,
    genes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Give each cell's sum over the ``counted`` columns, its least value but 0, and whether it has fractions.

    Then the three arrays of a sparse matrix of the columns whose ``gene`` is not negative, under those numbers.
    ``zero`` is first taken off each value; values that need that were logged, and count as having fractions.
    ``picked`` and ``genes`` are working memory, as long as ``values``.
    """
    cells = len(starts) - 1
    total, least, fractional = np.empty(cells), np.empty(cells), np.empty(cells, np.bool_)
    ends, n = np.zeros(cells + 1, np.int32), np.uint64(0)
    for cell in range(cells):
        own, columns = values[starts[cell] : starts[cell + 1]], column[starts[cell] : starts[cell + 1]]
        added, lowest, broken = 0.0, np.float32(np.inf), zero != 0
        for i in range(len(own)):
            # An unsigned index needs no test for counting from the end.
            value, at = own[i] - zero, np.uint32(columns[i])
            added += value * counted[at]
            lowest = min(lowest, value if value != 0 else np.float32(np.inf))
            # Writing every value, and keeping only some, is quicker than a branch that cannot be predicted.
            picked[n], genes[n] = value, gene[at]
            n += np.uint64(gene[at] >= 0)
        for i in range(len(own) if zero == 0 else 0):
            broken |= own[i] != np.rint(own[i])
        total[cell], least[cell], fractional[cell], ends[cell + 1] = added, lowest, broken, n
    return total, least, fractional, picked[:n].copy(), genes[:n].copy(), ends


@kernel
def tally_multiples(values: np.ndarray, starts: np.ndarray, zero: np.float32, least: np.ndarray) -> np.ndarray:
    """Count in each cell's first values: all, those equal to its ``least``, other small ones, and non-multiples."""
    tallies = np.empty((4, len(least)), np.int32)
    for cell in range(len(least)):
        own, inverse = values[starts[cell] : starts[cell + 1]][:_JUDGED_A_CELL], 1 / least[cell]
        held = ones = others = off = 0
        for i in range(len(own)):
            ratio = (own[i] - zero) * inverse
            other = (ratio >= 1.0001) & (ratio < _LARGEST_JUDGED)
            held += ratio > 0
            ones += (ratio > 0) & (ratio < 1.0001)
            others += other
            off += other & (abs(ratio - np.rint(ratio)) > _ROUNDING)
        tallies[0, cell], tallies[1, cell], tallies[2, cell], tallies[3, cell] = held, ones, others, off
    return tallies


@kernel
def genes_seen(
    counts: np.ndarray, gene: np.ndarray, starts: np.ndarray, missed: np.ndarray, member: np.ndarray
) -> np.ndarray:
    """Sum 1 - missed^count over each set's genes, with ``missed`` by cell, and ``member`` genes by sets."""
    sums = np.zeros((len(missed), member.shape[1]))
    for cell in range(len(missed)):
        chance, own = missed[cell], sums[cell]
        for i in range(starts[cell], starts[cell + 1]):
            whole = np.rint(counts[i])
            # A whole power is quicker, and the only real one of a negative number.
            term = 1 - (chance ** int(whole) if whole == counts[i] or chance < 0 else chance ** counts[i])
            sets = member[gene[i]]
            for j in range(len(own)):
                own[j] += term * sets[j]
    return sums
