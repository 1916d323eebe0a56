"""Rank the genes of each sample, among those that it has."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from emtscope.stats.compiled import kernel

_VALUES_AT_ONCE = 250_000
_WITHOUT_SIGN, _INFINITY = 2**63 - 1, 0x7FF << 52
_PASSES, _DIGIT_BITS, _COLUMN_BITS = 3, 11, 30
_DIGITS = 2**_DIGIT_BITS
_MOVES_A_GENE = 50


class Ranks(NamedTuple):
    """Samples by genes; 0 where a value is missing."""

    lowest: np.ndarray
    """From 1 upwards; tied values all take the lowest of their ranks."""
    highest: np.ndarray
    position: np.ndarray
    """From 1 for the highest value; tied values stand in the order of their columns."""


def rank_genes(values: np.ndarray, *, ties: bool = True) -> Ranks:
    """Rank each row; one of equal values has no order, and counts as missing. Without ``ties``, only by position."""
    values = np.ascontiguousarray(values, dtype=float)
    order, unfinished = _descending(values, values.view(np.int64))
    order[unfinished] = np.argsort(-values[unfinished], axis=1, kind="stable")
    return Ranks(*_ranks(values, order, ties))


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Cut rows into blocks that stay in the processor's cache."""
    step = max(1, _VALUES_AT_ONCE // max(1, width))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


@kernel
def _descending(values: np.ndarray, bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order each row stably, NaN last: by radix on the leading 33 bits, then by insertion where those agree.

    This is several times faster than argsort. A row with very many near ties is given up, and marked.
    """
    width = values.shape[1]
    order, unfinished = np.empty(values.shape, np.uint32), np.zeros(len(values), np.bool_)
    keys, spare = np.empty(width, np.int64), np.empty(width, np.int64)
    for i in range(len(values)):
        starts = np.zeros((_PASSES, _DIGITS + 1), np.uint32)
        for gene in range(width):
            size = bits[i, gene] & _WITHOUT_SIGN
            key = ((size if bits[i, gene] < 0 or size > _INFINITY else -size) >> 31) + 2**32
            keys[gene] = (key << _COLUMN_BITS) | gene
            for place in range(_PASSES):
                starts[place, np.uint64((key >> (place * _DIGIT_BITS)) & (_DIGITS - 1)) + np.uint64(1)] += 1
        for place in range(_PASSES):
            free = np.cumsum(starts[place])
            for key in keys:
                digit = np.uint64((key >> (_COLUMN_BITS + place * _DIGIT_BITS)) & (_DIGITS - 1))
                spare[free[digit]] = key
                free[digit] += 1
            keys, spare = spare, keys
        row, genes, moves = values[i], order[i], 0
        for j in range(width):
            column, k = np.uint32(keys[j] & (2**_COLUMN_BITS - 1)), j
            while k and row[genes[k - 1]] < row[column] and moves < _MOVES_A_GENE * width:
                genes[k], k, moves = genes[k - 1], k - 1, moves + 1
            genes[k] = column
        unfinished[i] = moves >= _MOVES_A_GENE * width
    return order, unfinished


@kernel
def _ranks(values: np.ndarray, order: np.ndarray, ties: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    position = np.zeros(values.shape, np.int32)
    lowest, highest = np.zeros_like(position[: len(values) * ties]), np.zeros_like(position[: len(values) * ties])
    for i in range(len(values)):
        row, genes = values[i], order[i]
        held, start = len(row), 0
        while held and np.isnan(row[genes[held - 1]]):
            held -= 1
        if not held or row[genes[0]] == row[genes[held - 1]]:
            continue
        for j in range(held):
            position[i, genes[j]] = j + 1
        for stop in range(1, held + 1 if ties else 0):
            if stop == held or row[genes[stop]] != row[genes[start]]:
                for j in range(start, stop):
                    lowest[i, genes[j]], highest[i, genes[j]] = held - stop + 1, held - start
                start = stop
    return lowest, highest, position
