"""Whether groups differ in one variable once another is allowed for."""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc


class PartialF(NamedTuple):
    """The F test, and the share of the variance left by the other variable that the groups explain."""

    statistic: float
    df: int
    df_residual: int
    p: float
    explained: float


def partial_f(values: np.ndarray, other: np.ndarray, group: np.ndarray, subject: np.ndarray) -> PartialF:
    """Give the analysis of covariance, which is also the test to drop ``values`` from a discriminant model of both.

    ``group`` and ``subject`` are codes from 0, and each subject's mean is removed: one code for all if none is matched.
    """
    columns = np.column_stack([values, other, np.eye(group.max() + 1)[group, 1:]])
    means = np.column_stack([np.bincount(subject, column) for column in columns.T]) / np.bincount(subject)[:, None]
    response, design = np.hsplit(columns - means[subject], [1])
    (without, rank_without), (left, rank) = _residual(response, design[:, :1]), _residual(response, design)
    df, df_residual = rank - rank_without, len(values) - int(subject.max()) - 1 - rank
    if df < 1 or df_residual < 1 or left <= 1e-12 * np.square(response).sum():
        return PartialF(np.nan, df, df_residual, np.nan, np.nan)
    statistic = max(without - left, 0) / df / (left / df_residual)
    return PartialF(statistic, df, df_residual, float(fdtrc(df, df_residual, statistic)), 1 - left / without)


def _residual(response: np.ndarray, design: np.ndarray) -> tuple[float, int]:
    coefficients, _, rank, _ = np.linalg.lstsq(design, response, rcond=None)
    return float(np.square(response - design @ coefficients).sum()), int(rank)
