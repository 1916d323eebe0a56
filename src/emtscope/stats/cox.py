"""Cox's proportional-hazards model, fitted by Newton's method."""

from dataclasses import dataclass

import numpy as np

from emtscope.choices import Ties
from emtscope.errors import NotComputableError
from emtscope.stats.compiled import kernel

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
    x: np.ndarray
    """Centred covariates of unit variance."""
    efron: bool

    def evaluate(self, beta: np.ndarray, weight: np.ndarray | None = None) -> tuple[float, np.ndarray, np.ndarray]:
        """Give the log partial likelihood, score and information, each event time's part multiplied by ``weight``."""
        weight = np.ones(len(self.time)) if weight is None else weight
        return _partial_likelihood(self.time, self.event, self.strata, self.x, self.x @ beta, weight, self.efron)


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
    """The estimate on the scale of ``risk_sets.x``."""


def fit_cox(
    time: np.ndarray, event: np.ndarray, x: np.ndarray, *, strata: np.ndarray | None = None, ties: Ties = "efron"
) -> CoxFit:
    """Fit complete cases: ``x`` has a row a patient, and ``strata`` is coded in integers."""
    strata = np.zeros(len(time), dtype=np.int64) if strata is None else strata.astype(np.int64)
    order = np.lexsort((-time, strata))
    spread = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    standard = (x - x.mean(axis=0)) / spread

    def risk_sets(columns: np.ndarray) -> RiskSets:
        covariates = np.ascontiguousarray(standard[order][:, columns])
        return RiskSets(time[order].astype(float), event[order] > 0, strata[order], covariates, ties == "efron")

    loglik_null, score, information = risk_sets(np.arange(x.shape[1])).evaluate(np.zeros(x.shape[1]))
    used = _independent_columns(information)
    if not len(used):
        raise NotComputableError("no covariate varies among the patients at risk when events happen")
    sets = risk_sets(used)
    null_covariance = np.linalg.inv(information[np.ix_(used, used)])
    score_chisq = score[used] @ null_covariance @ score[used]
    beta, loglik, information, last_step = _maximise(sets)
    variance = np.diag(_inverse(information))

    aliased, diverges = np.ones(x.shape[1], dtype=bool), np.zeros(x.shape[1], dtype=bool)
    aliased[used] = False
    diverges[used] = (np.abs(last_step) > _STILL_MOVING) | (variance > _FLATTENED * np.diag(null_covariance))
    coef, se = np.full((2, x.shape[1]), np.nan)
    coef[used] = beta / spread[used]
    se[used] = np.sqrt(variance) / spread[used]
    coef[diverges] = se[diverges] = np.nan
    wald_chisq = float("nan") if diverges.any() else float(beta @ information @ beta)
    # A row sum, unlike a matrix product, gives bit-identical risks to identical patients.
    risk = (standard[:, used] * beta).sum(axis=1)
    return CoxFit(coef, se, aliased, diverges, loglik_null, loglik, wald_chisq, float(score_chisq), risk, sets, beta)


def _independent_columns(information: np.ndarray) -> np.ndarray:
    remaining, used = information.copy(), []
    for column in range(len(information)):
        pivot = remaining[column, column]
        if pivot > _ALIASED * max(information[column, column], 1):
            used.append(column)
            remaining -= np.outer(remaining[column], remaining[column]) / pivot
    return np.array(used, dtype=int)


def _inverse(information: np.ndarray) -> np.ndarray:
    # Along a diverging direction the information vanishes; the floor keeps that direction in play.
    size, axes = np.linalg.eigh(information)
    return (axes / np.maximum(size, 1e-15 * max(size.max(), 1))) @ axes.T


def _maximise(sets: RiskSets) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
    beta = np.zeros(sets.x.shape[1])
    loglik, score, information = sets.evaluate(beta)
    for _ in range(_MOST_STEPS):
        step = _inverse(information) @ score
        tolerance = _SETTLED * (1 + abs(loglik))
        for halving in range(_MOST_HALVINGS):
            trial = beta + step / 2**halving
            found = sets.evaluate(trial)
            if found[0] >= loglik - tolerance:
                break
        else:
            break
        gain, beta = found[0] - loglik, trial
        loglik, score, information = found
        if gain <= tolerance:
            break
    return beta, loglik, information, step


@kernel
def _partial_likelihood(
    time: np.ndarray,
    event: np.ndarray,
    strata: np.ndarray,
    x: np.ndarray,
    eta: np.ndarray,
    weight: np.ndarray,
    efron: bool,
) -> tuple[float, np.ndarray, np.ndarray]:
    n, p = x.shape
    loglik, score, information = 0.0, np.zeros(p), np.zeros((p, p))
    # Sums of risk times 1, x and x x' over the risk set (index 0) and over the events at one time (index 1).
    s0, s1, s2 = np.zeros(2), np.zeros((2, p)), np.zeros((2, p, p))
    mean = np.zeros(p)
    # Risks are relative to the highest in the risk set, so that diverging coefficients cannot overflow.
    top, i = -np.inf, 0
    while i < n:
        first, deaths = i, 0
        if i == 0 or strata[i] != strata[i - 1]:
            top = -np.inf
        s0[1], s1[1], s2[1] = 0.0, 0.0, 0.0
        while i < n and time[i] == time[first] and strata[i] == strata[first]:
            if eta[i] > top:
                shrink = np.exp(top - eta[i])
                s0 *= shrink
                s1 *= shrink
                s2 *= shrink
                top = eta[i]
            risk = np.exp(eta[i] - top)
            for part in range(2 if event[i] else 1):
                s0[part] += risk
                for a in range(p):
                    s1[part, a] += risk * x[i, a]
                    for b in range(p):
                        s2[part, a, b] += risk * x[i, a] * x[i, b]
            if event[i]:
                deaths += 1
                loglik += weight[first] * eta[i]
                for a in range(p):
                    score[a] += weight[first] * x[i, a]
            i += 1
        for death in range(deaths):
            gone = death / deaths if efron else 0.0
            total = s0[0] - gone * s0[1]
            loglik -= weight[first] * (np.log(total) + top)
            for a in range(p):
                mean[a] = (s1[0, a] - gone * s1[1, a]) / total
                score[a] -= weight[first] * mean[a]
            for a in range(p):
                for b in range(p):
                    second = (s2[0, a, b] - gone * s2[1, a, b]) / total
                    information[a, b] += weight[first] * (second - mean[a] * mean[b])
    return loglik, score, information
