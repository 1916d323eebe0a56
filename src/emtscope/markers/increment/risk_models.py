"""Cox models of the risk by a horizon, and how much better one is than another."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emtscope.markers.increment import risk_measures as measures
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
    """One model's risks for some patients, and its own measures on them."""

    risk: np.ndarray
    category: np.ndarray
    c: float
    auc: float
    tied: float
    separation: float
    expected_separation: float


@dataclass(frozen=True)
class Timeline(Censored):
    """The patients to whom models are fitted, and on whom they are measured."""

    efron: bool = True

    def take(self, rows: np.ndarray) -> "Timeline":
        """Give these patients, whose positions must not fall."""
        return Timeline(self.time[rows], self.event[rows], self.control[rows], self.efron)

    @cached_property
    def risk(self) -> float:
        """Everyone's Kaplan-Meier risk at the horizon."""
        return measures.group_risks(self.event, self._one_stratum, 1)[1][0]

    @cached_property
    def _one_stratum(self) -> np.ndarray:
        return np.zeros(len(self.time), dtype=np.int64)

    @cached_property
    def _step(self) -> np.ndarray:
        return np.append(0, ((self.time[1:] != self.time[:-1]) | (self.event[1:] != self.event[:-1])).cumsum())

    def fit(self, x: np.ndarray, start: np.ndarray | None = None) -> RiskModel:
        """Fit the columns ``x``."""
        start = np.zeros(x.shape[1]) if start is None else start
        return self.with_baseline(x, fit_sorted(self.time, self.event, self._one_stratum, x, start, self.efron))

    def with_baseline(self, x: np.ndarray, fit: SortedFit) -> RiskModel:
        """Give a fit of these patients its baseline hazard."""
        return RiskModel(fit, measures.log_cumulative_hazard(self.time, self.event, linear(x, fit), self.efron)[0])

    def predict(self, model: RiskModel, x: np.ndarray, risk_cuts: np.ndarray) -> Prediction:
        """Apply a model, which may come from other patients, to these."""
        eta = linear(x, model.fit)
        risk = -np.expm1(-np.exp(np.minimum(eta + model.log_hazard, _CERTAIN)))
        return Prediction(
            risk,
            risk_cuts.searchsorted(risk, side="right").astype(float),
            *measures.ranking(self._step, self.event, self.weight, self.control, eta, eta.argsort()),
            *measures.separation(self.weight, self.control, risk),
        )

    def compare(self, base: Prediction, new: Prediction) -> tuple[float, ...]:
        """Give the ``STATISTICS``."""
        moved = measures.net_moves(self.event, base.category, new.category, self.risk)
        free = measures.net_moves(self.event, base.risk, new.risk, self.risk)
        return (
            base.c, new.c, new.c - base.c, *moved, sum(moved), new.separation - base.separation,
            base.auc, new.auc, new.auc - base.auc, *free, sum(free), new.expected_separation - base.expected_separation,
        )  # fmt: skip


def linear(x: np.ndarray, fit: SortedFit) -> np.ndarray:
    """Give the linear predictor. A matrix product could round identical patients differently, and so break ties."""
    eta = x[:, 0] * fit.coef[0]
    for column in range(1, x.shape[1]):
        eta += x[:, column] * fit.coef[column]
    return eta
