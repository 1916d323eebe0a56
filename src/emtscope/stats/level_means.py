"""The means of the levels of a factor, and contrasts of them, in a linear model with terms for blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

_NEGLIGIBLE = 1e-8


class Contrasts(NamedTuple):
    """Contrasts by responses, with 95% intervals; NaN where there is no estimate of the error."""

    estimate: np.ndarray
    se: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p: np.ndarray


@dataclass(frozen=True)
class LevelMeans:
    """Levels by responses of means, each as if all blocks were at that level alike (least-squares means)."""

    means: np.ndarray
    covariance: np.ndarray
    """Of the levels' means, for a residual variance of 1."""
    variance: np.ndarray
    df: int
    confounded: bool = False
    """Whether levels cannot be told from blocks. The means are then the plain ones, and have no error."""

    def contrasts(self, weights: np.ndarray) -> Contrasts:
        """Estimate sums of the means, with a row of ``weights`` each."""
        estimate = weights @ self.means
        se = np.sqrt(np.outer(np.einsum("ij,jk,ik->i", weights, self.covariance, weights).clip(0), self.variance))
        reach = special.stdtrit(self.df, 0.975) * se
        with np.errstate(divide="ignore", invalid="ignore"):
            p = 2 * special.stdtr(self.df, -np.abs(estimate / se))
        return Contrasts(estimate, se, estimate - reach, estimate + reach, p)

    def any_difference(self, among: np.ndarray) -> np.ndarray:
        """Give the p of the F test that the means of the levels ``among`` are equal."""
        picked = np.eye(len(self.means))[among]
        weights = picked[1:] - picked[0]
        differences = weights @ self.means
        squares = (differences * np.linalg.solve(weights @ self.covariance @ weights.T, differences)).sum(axis=0)
        return special.fdtrc(len(weights), self.df, squares / len(weights) / self.variance)


def level_means(values: np.ndarray, level: np.ndarray, blocks: Sequence[np.ndarray] = ()) -> LevelMeans:
    """Fit each column of ``values``. ``level`` and each of ``blocks`` are codes from 0, of which none is unused.

    The first block is taken out by centring, so that thousands of patients cost no more than a few.
    """
    k, first = int(level.max()) + 1, blocks[0] if blocks else np.zeros(len(level), int)
    design = np.hstack([np.eye(codes.max() + 1)[codes] for codes in (level, *blocks[1:])])
    sizes = np.bincount(first)
    block_design, block_values = _means_by(design, first), _means_by(values, first)
    x, y = design - block_design[first], values - block_values[first]
    inverse = np.linalg.pinv(x.T @ x, rcond=1e-10, hermitian=True)
    projection, coefficients = inverse @ x.T @ x, inverse @ x.T @ y
    evenly = [np.full((k, codes.max() + 1), 1 / (codes.max() + 1)) for codes in blocks[1:]]
    wanted = np.hstack([np.eye(k), *evenly]) - block_design.mean(axis=0)
    if np.abs(wanted - wanted @ projection).max() > _NEGLIGIBLE:
        return LevelMeans(_means_by(values, level), np.eye(k), np.full(values.shape[1], np.nan), 0, confounded=True)
    df = len(level) - len(sizes) - round(np.trace(projection))
    left = np.square(y - x @ coefficients).sum(axis=0)
    # Replicates that agree to the last digit, as a score at the end of its range does, say nothing of the error.
    varies = (left > _NEGLIGIBLE**2 * np.square(values).sum(axis=0)) & (df > 0)
    covariance = wanted @ inverse @ wanted.T + (1 / sizes).sum() / len(sizes) ** 2
    means = block_values.mean(axis=0) + wanted @ coefficients
    return LevelMeans(means, covariance, np.where(varies, left / max(df, 1), np.nan), df)


def _means_by(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    sums = np.zeros((codes.max() + 1, values.shape[1]))
    np.add.at(sums, codes, values)
    return sums / np.bincount(codes)[:, None]
