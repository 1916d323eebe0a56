"""Corrections for multiple tests. Missing p-values stay missing and do not count as tests."""

import numpy as np


def holm(p: np.ndarray) -> np.ndarray:
    """Control the family-wise error rate by Holm's step-down method."""
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    """Control the false discovery rate."""
    order = np.argsort(p)[: np.isfinite(p).sum()][::-1]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum.accumulate(p[order] * len(order) / np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
