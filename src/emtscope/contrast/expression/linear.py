"""One linear model for each gene, and the moderated t-test of Smyth 2004 as limma computes it."""

from typing import NamedTuple

import numpy as np
from scipy import special

_CELLS_AT_ONCE = 500_000


class LinearFit(NamedTuple):
    """For each gene, the last predictor's effect; NaN where the gene's values cannot separate it from the others."""

    effect: np.ndarray
    unscaled_variance: np.ndarray
    """Of the effect, for a residual variance of 1."""
    variance: np.ndarray
    df: np.ndarray
    residuals: np.ndarray


def within_blocks(values: np.ndarray, weights: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Subtract each block's weighted mean from values that are genes by samples by columns."""
    totals = _block_sums(weights, blocks)
    return values - (_block_sums(values * weights, blocks) / np.where(totals > 0, totals, 1))[:, blocks]


def fit_linear(
    values: np.ndarray, predictors: np.ndarray, blocks: np.ndarray, weights: np.ndarray | None = None
) -> LinearFit:
    """Fit each row of ``values`` by least squares on the samples where it has one, with an intercept for each block.

    The intercepts are absorbed and not estimated, so that the work does not grow with the number of pairs.
    """
    step, residuals = max(1, _CELLS_AT_ONCE // predictors.size), np.empty(values.shape)
    effect, unscaled, variance, df = np.empty((4, len(values)))
    for start in range(0, len(values), step):
        rows = slice(start, start + step)
        held = np.isfinite(values[rows, :, None])
        # Complete, unweighted genes all share one decomposition.
        weight = held * weights[rows, :, None] if weights is not None else 1.0 * (held[:1] if held.all() else held)
        y = within_blocks(np.where(held, values[rows, :, None], 0), weight, blocks)
        x = within_blocks(predictors[None], weight, blocks)
        weighted = (x * weight).transpose(0, 2, 1)
        sizes, directions = np.linalg.eigh(weighted @ x)
        known = sizes > 1e-10 * weight.sum(axis=1)
        inverse = directions / np.where(known, sizes, np.inf)[:, None] @ directions.transpose(0, 2, 1)
        coefficients = inverse @ (weighted @ y)
        y -= x @ coefficients
        estimable = (directions[:, -1] ** 2 * known).sum(axis=1) > 1 - 1e-8
        effect[rows] = np.where(estimable, coefficients[:, -1, 0], np.nan)
        unscaled[rows] = np.where(estimable, inverse[:, -1, -1], np.nan)
        df[rows] = held.sum(axis=(1, 2)) - (_block_sums(weight, blocks) > 0).sum(axis=(1, 2)) - known.sum(axis=1)
        variance[rows] = (weight * y**2).sum(axis=(1, 2)) / np.where(df[rows] > 0, df[rows], np.nan)
        residuals[rows] = np.where(held, y, np.nan)[..., 0]
    return LinearFit(effect, unscaled, variance, df, residuals)


def moderated_t(fit: LinearFit, trend: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Give t and p, with variances shrunk towards one value or towards a smooth function of ``trend``."""
    t, p = np.full((2, len(fit.df)), np.nan)
    if (ok := fit.df > 0).any():
        variance, df = fit.variance[ok], fit.df[ok]
        prior, prior_df = _prior(variance, df, None if trend is None else trend[ok])
        posterior = prior + (variance - prior) * df / (df + prior_df)
        t[ok] = fit.effect[ok] / np.sqrt(fit.unscaled_variance[ok] * np.where(posterior > 0, posterior, np.nan))
        p[ok] = two_sided(t[ok], np.minimum(df + prior_df, df.sum()))
    return t, p


def two_sided(t: np.ndarray, df: np.ndarray) -> np.ndarray:
    """Give the p-values of Student's t."""
    return 2 * special.stdtr(df, -np.abs(t))


def _block_sums(values: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    if not blocks.any():
        return values.sum(axis=1, keepdims=True)
    order = np.argsort(blocks, kind="stable")
    return np.add.reduceat(values[:, order], np.flatnonzero(np.diff(blocks[order], prepend=-1)), axis=1)


def _prior(variance: np.ndarray, df: np.ndarray, trend: np.ndarray | None) -> tuple[np.ndarray, float]:
    """Match a scaled F distribution to the mean and spread of the log variances."""
    from scipy.optimize import brentq

    if len(variance) < 2:
        return variance, 0
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or 1))
    logged = np.log(variance) - special.digamma(df / 2) + np.log(df / 2)
    basis = np.ones((len(df), 1)) if trend is None else _natural_spline(trend)
    coefficients, _, rank, _ = np.linalg.lstsq(basis, logged)
    centre = basis @ coefficients
    excess = ((logged - centre) ** 2).sum() / (len(df) - rank) - special.polygamma(1, df / 2).mean()
    if excess <= 1e-12:
        return np.full(len(df), variance.mean()) if trend is None else np.exp(centre), np.inf
    half = np.exp(brentq(lambda log: special.polygamma(1, np.exp(log)) - excess, -20, 40))
    return np.exp(centre + special.digamma(half) - np.log(half)), 2 * half


def _natural_spline(x: np.ndarray) -> np.ndarray:
    from scipy.interpolate import CubicSpline

    knots = np.unique(np.quantile(x, np.linspace(0, 1, 1 + sum(len(x) >= enough for enough in (3, 6, 30)))))
    return CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(x) if len(knots) > 1 else np.ones((len(x), 1))
