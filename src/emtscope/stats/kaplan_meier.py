"""Kaplan-Meier curves with Greenwood intervals and medians."""

from dataclasses import dataclass

import numpy as np

from emtscope.core.choices import Interval
from emtscope.stats.normal import Z_95

_ROUNDING = float(np.sqrt(np.finfo(float).eps))


@dataclass(frozen=True)
class Curve:
    """A survival curve at each distinct follow-up time. Where it has reached 0, its error and limits are NaN."""

    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    se: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def median(self) -> tuple[float, float, float]:
        """Give the median time and its 95% limits; NaN for one that is never reached."""
        return self._crossing(self.survival), self._crossing(self.lower), self._crossing(self.upper)

    def _crossing(self, curve: np.ndarray) -> float:
        reached = np.flatnonzero(curve < 0.5 + _ROUNDING)
        if not len(reached):
            return float("nan")
        first = reached[0]
        below = reached[curve[reached] < curve[first]]
        if curve[first] > 0.5 - _ROUNDING and len(below):
            # The curve rests at exactly one half: take the middle of that stretch.
            return float(self.time[first] + self.time[below[0]]) / 2
        return float(self.time[first])


def kaplan_meier(time: np.ndarray, event: np.ndarray, *, interval: Interval = "log") -> Curve:
    """Estimate one curve from follow-up times and 0/1 events, with 95% limits on the named scale."""
    times, level, leaving = np.unique(time, return_inverse=True, return_counts=True)
    events = np.bincount(level, weights=event).astype(int)
    at_risk = np.cumsum(leaving[::-1])[::-1]
    survival = np.cumprod(1 - events / at_risk)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_se = np.where(survival > 0, np.sqrt(np.cumsum(events / at_risk / (at_risk - events))), np.nan)
        if interval == "log":
            lower, upper = survival * np.exp(-Z_95 * log_se), np.minimum(survival * np.exp(Z_95 * log_se), 1)
        else:
            spread = np.exp(Z_95 * log_se / np.log(survival))
            lower, upper = survival ** (1 / spread), survival**spread
    return Curve(times, at_risk, events, leaving - events, survival, survival * log_se, lower, upper)
