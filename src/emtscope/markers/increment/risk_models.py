"""Cox models of the risk by a horizon, and how much better one is than another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from emtscope.markers.increment import risk_measures as measures
from emtscope.stats.by_row import by_row
from emtscope.stats.censoring import Censored
from emtscope.stats.cox import SortedFit, fit_sorted

STATISTICS = (
    "c_base", "c_new", "c_gain", "nri_event", "nri_nonevent", "nri", "idi", "auc_base", "auc_new", "auc_gain",
    "nri_free_event", "nri_free_nonevent", "nri_free", "idi_model_based",
)  # fmt: skip
_CERTAIN = 10.0
"""A log cumulative hazard at which the risk is 1 to the last digit."""


class RiskModel(NamedTuple):
    """A fit, with its log baseline hazard at the horizon."""

    fit: SortedFit
    log_hazard: float

    @property
    def start(self) -> np.ndarray:
        """Coefficients from which to fit similar data."""
        return self.fit.coef * (not self.fit.diverges.any())


class Prediction(NamedTuple):
    """One model's risks for some patients, and its own measures on them; of a stack of models, a row or value each."""

    risk: np.ndarray
    category: np.ndarray
    c: float
    auc: float
    tied: float
    separation: float
    expected_separation: float


@dataclass(frozen=True)
class Timeline(Censored):
    """The patients to whom models are fitted, and on whom they are measured. A stack of resamples has a row each."""

    efron: bool = True

    def take(self, rows: np.ndarray) -> "Timeline":
        """Give these patients, whose positions must not fall."""
        return Timeline(self.time[rows], self.event[rows], self.control[rows], self.efron)

    @cached_property
    def risk(self) -> Any:
        """Everyone's Kaplan-Meier risk at the horizon, or that of each resample."""
        return by_row(measures.group_risks, self.event, self._one_stratum, 1)[..., 1, 0]

    @cached_property
    def _one_stratum(self) -> np.ndarray:
        return np.zeros(self.time.shape[-1], dtype=np.int64)

    @cached_property
    def _step(self) -> np.ndarray:
        changes = np.zeros(self.time.shape, dtype=bool)
        changes[..., 1:] = (self.time[..., 1:] != self.time[..., :-1]) | (self.event[..., 1:] != self.event[..., :-1])
        return changes.cumsum(axis=-1)

    def fit(self, x: np.ndarray, start: np.ndarray | None = None) -> RiskModel:
        """Fit the columns ``x``."""
        start = np.zeros(x.shape[1]) if start is None else start
        return self.with_baseline(x, fit_sorted(self.time, self.event, self._one_stratum, x, start, self.efron))

    def fit_each(self, x: np.ndarray, start: np.ndarray) -> list[SortedFit]:
        """Fit each of a stack of resamples, whose columns ``x`` are stacked too."""
        rows = zip(self.time, self.event, x, strict=True)
        return [fit_sorted(time, event, self._one_stratum, own, start, self.efron) for time, event, own in rows]

    def with_baseline(self, x: np.ndarray, fit: SortedFit) -> RiskModel:
        """Give a fit of these patients its baseline hazard."""
        return RiskModel(fit, self.log_hazard(linear(x, fit.coef))[0])

    def log_hazard(self, eta: np.ndarray) -> np.ndarray:
        """Give the log baseline hazard at the horizon, along a last axis of length one."""
        return by_row(measures.log_cumulative_hazard, self.time, self.event, eta, self.efron)[..., :1]

    def predict(self, model: RiskModel, x: np.ndarray, risk_cuts: np.ndarray) -> Prediction:
        """Apply a model, which may come from other patients, to these."""
        eta = linear(x, model.fit.coef)
        return self.measure(eta, *risks(eta + model.log_hazard, risk_cuts))

    def measure(self, eta: np.ndarray, risk: np.ndarray, category: np.ndarray) -> Prediction:
        """Judge linear predictors with their risks and categories."""
        return Prediction(
            risk,
            category,
            *by_row(measures.ranking, self._step, self.event, self.weight, self.control, eta, eta.argsort()).T,
            *by_row(measures.separation, self.weight, self.control, risk).T,
        )

    def compare(self, base: Prediction, new: Prediction) -> tuple[float, ...]:
        """Give the ``STATISTICS``."""
        moved, free = self._nri(base.category, new.category), self._nri(base.risk, new.risk)
        return (
            base.c, new.c, new.c - base.c, *moved, sum(moved), new.separation - base.separation,
            base.auc, new.auc, new.auc - base.auc, *free, sum(free), new.expected_separation - base.expected_separation,
        )  # fmt: skip

    def _nri(self, before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
        events, others = by_row(measures.net_moves, self.event, before, after).T / self.time.shape[-1]
        with np.errstate(divide="ignore", invalid="ignore"):
            return events / self.risk, others / (1 - self.risk)


def risks(log_hazard: np.ndarray, risk_cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the risks of these log cumulative hazards, and their categories."""
    risk = -np.expm1(-np.exp(np.minimum(log_hazard, _CERTAIN)))
    return risk, sum((risk >= cut for cut in risk_cuts), np.zeros(risk.shape))


def linear(x: np.ndarray, coef: np.ndarray) -> np.ndarray:
    """Give the linear predictor, or one for each row of coefficients.

    A matrix product could round identical patients differently, and so break ties.
    """
    eta = x[:, 0] * coef[..., :1]
    for column in range(1, x.shape[1]):
        eta += x[:, column] * coef[..., column, None]
    return eta
