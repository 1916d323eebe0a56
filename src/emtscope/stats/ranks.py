"""Rank correlation without scipy.stats, whose import takes longer than scoring a cohort."""

import numpy as np


def midranks(values: np.ndarray) -> np.ndarray:
    """Rank from 1, giving tied values their mean rank."""
    _, level, size = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(size) - (size - 1) / 2)[level]


def spearman(x: np.ndarray, y: np.ndarray) -> float:
    """Correlate ranks over the complete pairs; NaN with under three of them, or where one side is constant."""
    complete = np.isfinite(x) & np.isfinite(y)
    x, y = x[complete], y[complete]
    if len(x) < 3 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return float("nan")
    return float(np.corrcoef(midranks(x), midranks(y))[0, 1])
