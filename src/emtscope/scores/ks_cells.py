"""KS of single cells, from a sparse matrix of log2 values that is never made dense."""

from typing import Any

import numpy as np

from emtscope.stats.compiled import kernel


def sparse_ks_distances(
    values: Any, epithelial: np.ndarray, mesenchymal: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each cell's D+ and D- between two sets of columns, and whether it expresses any of them."""
    # One step of either distribution function, in whole numbers.
    step = np.zeros(values.shape[1], dtype=np.int64)
    step[epithelial], step[mesenchymal] = len(mesenchymal), -len(epithelial)
    plus, minus, expressed = _leads(values.data, values.indices, values.indptr, step)
    pairs = max(1, len(epithelial) * len(mesenchymal))
    return plus / pairs, minus / pairs, expressed


@kernel
def _leads(
    data: np.ndarray, column: np.ndarray, starts: np.ndarray, step: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Walk each cell's values downward from where both distribution functions are 1, so the zeros need no visit."""
    cells = len(starts) - 1
    plus, minus, expressed = np.zeros(cells, np.int64), np.zeros(cells, np.int64), np.zeros(cells, np.bool_)
    # A cell has few distinct values; they are kept in falling order with their summed steps.
    level, rise = np.empty(len(step)), np.empty(len(step), np.int64)
    for cell in range(cells):
        levels = 0
        for i in range(starts[cell], starts[cell + 1]):
            if step[column[i]] == 0 or data[i] <= 0:
                continue
            at = levels
            while at > 0 and level[at - 1] <= data[i]:
                at -= 1
            if at == levels or level[at] != data[i]:
                for j in range(levels, at, -1):
                    level[j], rise[j] = level[j - 1], rise[j - 1]
                level[at], rise[at] = data[i], 0
                levels += 1
            rise[at] += step[column[i]]
        lead = 0
        for j in range(levels):
            lead -= rise[j]
            plus[cell], minus[cell] = max(plus[cell], lead), max(minus[cell], -lead)
        expressed[cell] = levels > 0
    return plus, minus, expressed
