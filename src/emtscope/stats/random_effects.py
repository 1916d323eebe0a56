"""Pool estimates with random effects, as metafor's ``rma(yi, sei = sei, test = "adhoc")`` and its ``predict`` do."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr, stdtr, stdtrit

from emtscope.stats.compiled import kernel
from emtscope.stats.normal import Z_95

_GRID, _HALVINGS = 24, 40


class RandomEffects(NamedTuple):
    """Arrays with a value for each analysis. Of one estimate they give that estimate; of none, NaN."""

    cohorts: np.ndarray
    coef: np.ndarray
    se: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    p: np.ndarray
    tau2: np.ndarray
    """The variance of the true effects between cohorts."""
    i2: np.ndarray
    """In percent."""
    q: np.ndarray
    q_p: np.ndarray
    prediction_lower: np.ndarray
    prediction_upper: np.ndarray
    """The 95% limits of the true effect in a new cohort, from three estimates."""
    weight: np.ndarray
    """Analyses by cohorts, in percent."""


def random_effects(coef: np.ndarray, se: np.ndarray) -> RandomEffects:
    """Pool each row of analyses by cohorts, in which NaN is absent.

    tau² is the REML estimate. The interval is Hartung and Knapp's, but its standard error is never below the plain one.
    """
    held = np.isfinite(coef) & np.isfinite(se) & (se > 0)
    y, variance, k = np.where(held, coef, 0.0), np.where(held, se**2, np.inf), held.sum(axis=1)
    tau2, df = _reml(np.ascontiguousarray(y), np.ascontiguousarray(variance)), np.where(k > 1, k - 1, np.nan)

    def mean_and_squares(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = (weight * y).sum(axis=1) / weight.sum(axis=1)
        return mean, (weight * (y - mean[:, None]) ** 2).sum(axis=1)

    with np.errstate(divide="ignore", invalid="ignore"):
        fixed, weight = 1 / variance, 1 / (variance + tau2[:, None])
        (mean, squares), q = mean_and_squares(weight), np.where(k > 1, mean_and_squares(fixed)[1], np.nan)
        error = np.where(k > 0, np.sqrt(np.fmax(squares / df, 1) / weight.sum(axis=1)), np.nan)
        typical = df / (fixed.sum(axis=1) - (fixed**2).sum(axis=1) / fixed.sum(axis=1))
        share = np.where(held, 100 * weight / weight.sum(axis=1, keepdims=True), np.nan)
    reach, z = np.where(k > 1, stdtrit(df, 0.975), Z_95), -np.abs(mean / error)
    tau2 = np.where(k > 1, tau2, np.nan)
    new = np.where(k > 2, reach * np.sqrt(error**2 + tau2), np.nan)
    return RandomEffects(
        k, mean, error, mean - reach * error, mean + reach * error, 2 * np.where(k > 1, stdtr(df, z), ndtr(z)),
        tau2, 100 * tau2 / (tau2 + typical), q, chdtrc(df, q), mean - new, mean + new, share,
    )  # fmt: skip


@kernel
def _reml(y: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The likelihood may have several peaks, so each that a grid brackets is found and the highest is taken."""
    tau2 = np.zeros(len(y))
    for row in range(len(y)):
        own, v = y[row], variance[row]
        least, spread, count = np.inf, 0.0, 0
        for i in range(len(v)):
            if v[i] < np.inf:
                least, spread, count = min(least, v[i]), spread + own[i] ** 2 + v[i], count + 1
        if count < 2:
            continue
        start = least / 20
        step = (4 * spread / start) ** (1 / _GRID)
        best, below, rising = _likelihood(own, v, 0.0), 0.0, _slope(own, v, 0.0) > 0
        for point in range(_GRID + 1):
            above = start * step**point
            still_rising = _slope(own, v, above) > 0
            if rising and not still_rising:
                low, high = below, above
                for _ in range(_HALVINGS):
                    middle = (low + high) / 2
                    low, high = (middle, high) if _slope(own, v, middle) > 0 else (low, middle)
                found = _likelihood(own, v, low)
                if found > best:
                    best, tau2[row] = found, low
            below, rising = above, still_rising
    return tau2


@kernel
def _slope(y: np.ndarray, v: np.ndarray, tau2: float) -> float:
    w = wy = ww = wwy = wwyy = 0.0
    for i in range(len(y)):
        own = 1 / (v[i] + tau2)
        w, wy, ww = w + own, wy + own * y[i], ww + own**2
        wwy, wwyy = wwy + own**2 * y[i], wwyy + (own * y[i]) ** 2
    mean = wy / w
    return wwyy - 2 * mean * wwy + mean**2 * ww - w + ww / w


@kernel
def _likelihood(y: np.ndarray, v: np.ndarray, tau2: float) -> float:
    w = wy = wyy = logs = 0.0
    for i in range(len(y)):
        if v[i] < np.inf:
            own = 1 / (v[i] + tau2)
            w, wy, wyy, logs = w + own, wy + own * y[i], wyy + own * y[i] ** 2, logs + np.log(own)
    return logs - np.log(w) - wyy + wy**2 / w
