"""Cox's proportional-hazards model, fitted by Newton's method."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emtscope.core.choices import Ties
from emtscope.core.errors import NotComputableError
from emtscope.stats.compiled import kernel, subroutine
from emtscope.stats.normal import Z_95
from emtscope.stats.partial_likelihood import partial_likelihood, workspace

_MOST_STEPS = 100
_MOST_HALVINGS = 40
_SETTLED = 1e-11
# In standard deviations of the covariate. At a true maximum the next step is many orders of magnitude smaller.
_STILL_MOVING = 1e-3
# Rounding can halt a diverging fit; by then its variance has grown this many times at least.
_FLATTENED = 1e8
_ALIASED = 1e-10


@dataclass(frozen=True)
class RiskSets:
    """Patients ordered by stratum and falling time, so that each risk set extends the one before."""

    time: np.ndarray
    event: np.ndarray
    strata: np.ndarray
    columns: np.ndarray
    """A row for each covariate, centred and of unit variance."""
    efron: bool

    def evaluate(self, beta: np.ndarray, weight: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Give the score and the information, each event time's part multiplied by ``weight``."""
        weight = np.ones(len(self.time)) if weight is None else weight
        score, information, work = np.empty(len(beta)), np.empty((len(beta), len(beta))), workspace(self.columns)
        partial_likelihood(
            self.time, self.event, self.strata, self.columns, beta, weight, self.efron, score, information, work
        )
        return score, information


class SortedFit(NamedTuple):
    """What ``fit_sorted`` finds; the fields mean what they do in ``CoxFit``."""

    coef: np.ndarray
    """Always finite: 0 where aliased, and where the search stopped for one that diverges."""
    se: np.ndarray
    """NaN where aliased or diverging."""
    aliased: np.ndarray
    diverges: np.ndarray
    loglik_start: float
    loglik: float
    wald_chisq: float
    score_chisq: float
    """At the starting values."""


@dataclass(frozen=True)
class CoxFit:
    """A fitted model. ``coef`` and ``se`` are NaN for a column that is ``aliased`` or whose estimate ``diverges``."""

    coef: np.ndarray
    se: np.ndarray
    aliased: np.ndarray
    """Constant, or a combination of earlier columns."""
    diverges: np.ndarray
    """The likelihood keeps rising as the coefficient goes to infinity."""
    loglik_null: float
    loglik: float
    wald_chisq: float
    score_chisq: float
    risk: np.ndarray
    """Each patient's linear predictor; higher is riskier."""
    risk_sets: RiskSets
    beta: np.ndarray
    """The estimate on the scale of ``risk_sets.columns``."""
    reached: SortedFit
    """Where the search stopped, from which risks can be predicted even if it diverged."""


def hazard_ratios(coef: np.ndarray, se: np.ndarray) -> list[np.ndarray]:
    """Give the ratios, then their lower and their upper 95% Wald limits."""
    with np.errstate(over="ignore"):
        return [np.exp(coef + side * Z_95 * se) for side in (0, -1, 1)]


def fit_cox(
    time: np.ndarray, event: np.ndarray, x: np.ndarray, *, strata: np.ndarray | None = None, ties: Ties = "efron"
) -> CoxFit:
    """Fit complete cases: ``x`` has a row a patient, and ``strata`` is coded in integers."""
    strata = np.zeros(len(time), dtype=np.int64) if strata is None else strata.astype(np.int64)
    order = np.lexsort((-time, strata))
    outcome, efron = (time[order].astype(float), event[order] > 0, strata[order]), ties == "efron"
    fit = fit_sorted(*outcome, np.ascontiguousarray(x[order], dtype=float), np.zeros(x.shape[1]), efron)
    if fit.aliased.all():
        raise NotComputableError("no covariate varies among the patients at risk when events happen")
    used = x[:, ~fit.aliased]
    spread = used.std(axis=0)
    standard, beta = (used - used.mean(axis=0)) / spread, fit.coef[~fit.aliased] * spread
    return CoxFit(
        np.where(fit.aliased | fit.diverges, np.nan, fit.coef),
        *fit[1:],
        # A row sum, unlike a matrix product, gives bit-identical risks to identical patients.
        risk=(standard * beta).sum(axis=1),
        risk_sets=RiskSets(*outcome, np.ascontiguousarray(standard[order].T, dtype=float), efron),
        beta=beta,
        reached=fit,
    )


@kernel
def fit_sorted(
    time: np.ndarray, event: np.ndarray, strata: np.ndarray, x: np.ndarray, start: np.ndarray, efron: bool
) -> SortedFit:
    """Fit patients already ordered by stratum and falling time; other kernels may call this.

    ``time``, ``x`` (a row a patient, in any units) and the starting coefficients are float64, ``event`` is boolean and
    ``strata`` int64, all C-contiguous: other types compile a second copy. Without events, every column is aliased.
    """
    n, p = x.shape
    columns, spread = _standardised(x)
    work, weight = workspace(columns), np.ones(n)
    beta, trial, score, step, first_variance = np.empty(p), np.empty(p), np.empty(p), np.empty(p), np.empty(p)
    information, covariance = np.empty((p, p)), np.empty((p, p))
    aliased, diverges = np.zeros(p, dtype=np.bool_), np.zeros(p, dtype=np.bool_)
    for a in range(p):
        beta[a] = start[a] * spread[a]
    loglik = loglik_start = partial_likelihood(
        time, event, strata, columns, beta, weight, efron, score, information, work
    )
    score_chisq = 0.0
    for number in range(_MOST_STEPS):
        _invert(information, covariance, aliased, number == 0)
        for a in range(p):
            step[a] = 0.0
            for b in range(p):
                step[a] += covariance[a, b] * score[b]
            if number == 0:
                first_variance[a] = covariance[a, a]
                score_chisq += score[a] * step[a]
        tolerance, length, found = _SETTLED * (1 + abs(loglik)), 1.0, loglik
        for halving in range(_MOST_HALVINGS + 2):
            for a in range(p):
                trial[a] = 0.0 if aliased[a] else beta[a] + step[a] * length
            found = partial_likelihood(time, event, strata, columns, trial, weight, efron, score, information, work)
            if found >= loglik - tolerance:
                break
            length = length / 2 if halving < _MOST_HALVINGS else 0.0
        beta, trial, gain, loglik = trial, beta, found - loglik, found
        if abs(gain) <= tolerance:
            break

    _invert(information, covariance, aliased, False)
    coef, se, wald_chisq = np.empty(p), np.empty(p), 0.0
    for a in range(p):
        coef[a], se[a] = 0.0, np.nan
        if not aliased[a]:
            coef[a] = beta[a] / spread[a]
            diverges[a] = abs(step[a]) > _STILL_MOVING or covariance[a, a] > _FLATTENED * first_variance[a]
            se[a] = np.nan if diverges[a] else np.sqrt(covariance[a, a]) / spread[a]
            for b in range(p):
                wald_chisq += np.nan if diverges[a] else beta[a] * information[a, b] * beta[b]
    return SortedFit(coef, se, aliased, diverges, loglik_start, loglik, wald_chisq, score_chisq)


@kernel
def _standardised(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    n, p = x.shape
    columns, spread = np.empty((p, n)), np.empty(p)
    for a in range(p):
        # Measured from the first patient, a constant column is exactly zero.
        total, squares = 0.0, 0.0
        for i in range(n):
            columns[a, i] = x[i, a] - x[0, a]
            total += columns[a, i]
        for i in range(n):
            squares += (columns[a, i] - total / n) ** 2
        spread[a] = np.sqrt(squares / n)
        scale = 1 / spread[a] if squares > 0 else 0.0
        for i in range(n):
            columns[a, i] = (columns[a, i] - total / n) * scale
    return columns, spread


@subroutine
def _invert(information: np.ndarray, inverse: np.ndarray, aliased: np.ndarray, find_aliased: bool) -> None:
    """Invert by sweeping one column at a time; an aliased column gets zeros."""
    p, largest = len(information), 1.0
    for a in range(p):
        largest = max(largest, information[a, a])
        for b in range(p):
            inverse[a, b] = information[a, b]
    for k in range(p):
        if find_aliased:
            aliased[k] = not inverse[k, k] > _ALIASED * max(information[k, k], 1.0)
        # Along a diverging direction the information vanishes; the floor keeps that direction in play.
        scale = 0.0 if aliased[k] else 1 / max(inverse[k, k], 1e-15 * largest)
        inverse[k, k] = 1.0
        for b in range(p):
            inverse[k, b] *= scale
        for a in range(p):
            if a != k:
                factor, inverse[a, k] = inverse[a, k], 0.0
                for b in range(p):
                    inverse[a, b] -= factor * inverse[k, b]
