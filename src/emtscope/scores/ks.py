"""The KS score (Tan et al. 2014): within one sample, how far mesenchymal genes stand above epithelial ones."""

import numpy as np

from emtscope.genes import signatures

LISTS = {
    "ks_tumour": ("KS tumour", signatures.TUMOUR_EPITHELIAL, signatures.TUMOUR_MESENCHYMAL),
    "ks_cell_line": ("KS cell-line", signatures.CELL_LINE_EPITHELIAL, signatures.CELL_LINE_MESENCHYMAL),
}


def ks_distances(epithelial: np.ndarray, mesenchymal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give D+ and D- for each row: the greatest lead of either list's distribution function. NaN is left out."""
    values = np.hstack([epithelial, mesenchymal])
    order = np.argsort(values, axis=1)
    values = np.take_along_axis(values, order, axis=1)
    held, first_list = np.isfinite(values), order < epithelial.shape[1]
    up_to_e, up_to_m = np.cumsum(held & first_list, axis=1), np.cumsum(held & ~first_list, axis=1)
    size_e, size_m = up_to_e[:, -1:], up_to_m[:, -1:]
    # Whole numbers keep the comparison of D+ with D- exact. A lead counts only after all tied values.
    lead = up_to_e * size_m - up_to_m * size_e
    lead[:, :-1][values[:, :-1] == values[:, 1:]] = 0
    pairs = np.maximum(size_e * size_m, 1)[:, 0]
    return lead.max(axis=1) / pairs, -lead.min(axis=1) / pairs


def signed(plus: np.ndarray, minus: np.ndarray) -> np.ndarray:
    """Give the score, from -1 (epithelial) to 1 (mesenchymal)."""
    return np.where(plus >= minus, plus, -minus)
