"""The maximally selected log-rank statistic, adjusted for a base model, and its distribution by chance alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emtscope.markers.increment.resampling import drawn_rows
from emtscope.markers.increment.risk_measures import log_cumulative_hazard
from emtscope.markers.increment.risk_models import RiskModel, Timeline, linear
from emtscope.stats.compiled import kernel

_FIXED_BY_BASE = 1e-8
_LOG_HAZARDS = (-7, 3)


@dataclass(frozen=True)
class Search:
    """The ``cuts`` of a marker's ``values``, with the columns ``x`` and the fit of the base model."""

    timeline: Timeline
    x: np.ndarray
    base: RiskModel
    values: np.ndarray
    cuts: np.ndarray
    smallest: int
    """The fewest patients that a cut may leave on either side."""

    @cached_property
    def order(self) -> np.ndarray:
        """The patients by rising value."""
        return self.values.argsort()

    @cached_property
    def below(self) -> np.ndarray:
        """How many patients lie below each cut."""
        return self.values[self.order].searchsorted(self.cuts)

    @cached_property
    def scale(self) -> np.ndarray:
        """One over the length of what the base leaves unexplained of each cut's indicator; 0 if it is not allowed.

        A residual varies as much as its patient is likely to have the event, so patients are weighted by that.
        """
        n, eta, timeline = len(self.values), linear(self.x, self.base.fit.coef), self.timeline
        typical = np.logaddexp.reduce(log_cumulative_hazard(timeline.time, timeline.event, eta, False)) - np.log(n)
        weight = -np.expm1(-np.exp(np.clip(eta + typical, *_LOG_HAZARDS)))[self.order]
        root = np.sqrt(weight / weight.mean())[:, None]
        axes = np.linalg.qr(root * np.column_stack([np.ones(n), self.x[self.order][:, ~self.base.fit.aliased]]))[0]
        left = ((root**2).cumsum() - ((root * axes).cumsum(axis=0) ** 2).sum(axis=1))[self.below - 1]
        allowed = (np.minimum(self.below, n - self.below) >= self.smallest) & (left > _FIXED_BY_BASE * n)
        return np.where(allowed, 1 / np.sqrt(np.where(allowed, left, 1)), 0)

    @cached_property
    def z(self) -> np.ndarray:
        """The standardised statistic of each cut: positive where those below it have more events than expected."""
        return self.standardised(_residuals(self.timeline, self.x, self.base))

    def log_ratio(self, cut: float) -> float:
        """Give the log hazard ratio of those at or above a cut; NaN if it is infinite."""
        fit = self.timeline.fit(np.column_stack([self.x, self.values >= cut]), np.append(self.base.start, 0)).fit
        return fit.coef[-1] if np.isfinite(fit.se[-1]) else np.nan

    def standardised(self, residuals: np.ndarray) -> np.ndarray:
        """Give ``z`` for any residuals of the patients."""
        sums = (residuals[self.order] - residuals.mean()).cumsum()[self.below - 1]
        return sums * self.scale / max(residuals.std(ddof=1), _FIXED_BY_BASE)


def _residuals(timeline: Timeline, x: np.ndarray, model: RiskModel) -> np.ndarray:
    """Give observed less expected events; without predictors these are the log-rank scores."""
    eta = linear(x, model.fit.coef)
    return timeline.event - np.exp(eta + log_cumulative_hazard(timeline.time, timeline.event, eta, False))


def largest_under_null(search: Search, rng: np.random.Generator) -> float:
    """Resample the outcomes under the base model, refit it, and give the largest statistic of any cut.

    Without predictors this is a plain permutation. With them, it keeps the marker's relation to the predictors and
    theirs to the outcome, which shuffling the marker would break.
    """
    timeline, n = search.timeline, len(search.values)
    by_risk = (np.log(rng.standard_exponential(n)) - linear(search.x, search.base.fit.coef)).argsort()
    rows = reassign(timeline.event, by_risk, rng.permutation(n))
    x, residuals = search.x.take(rows, axis=0), np.empty(n)
    residuals[rows] = _residuals(timeline, x, timeline.fit(x, search.base.start))
    return np.abs(search.standardised(residuals)).max()


@kernel
def reassign(event: np.ndarray, by_risk: np.ndarray, by_chance: np.ndarray) -> np.ndarray:
    """Give the patient of each outcome. From the earliest on, an event takes the next one left ``by_risk``."""
    n = len(event)
    rows, taken, risky, other = np.empty(n, dtype=np.int64), np.zeros(n, dtype=np.bool_), 0, 0
    for i in range(n - 1, -1, -1):
        while taken[by_risk[risky]]:
            risky += 1
        while taken[by_chance[other]]:
            other += 1
        rows[i] = by_risk[risky] if event[i] else by_chance[other]
        taken[rows[i]] = True
    return rows


def resample_best_cut(search: Search, rng: np.random.Generator) -> tuple[float, float]:
    """Repeat the search in one bootstrap resample; NaN if it allows no cut.

    Give its best cut, and by how much that cut's log hazard ratio is further from zero there than in all patients.
    """
    rows = drawn_rows(len(search.values), rng)
    timeline, x = search.timeline.take(rows), search.x.take(rows, axis=0)
    again = Search(timeline, x, timeline.fit(x, search.base.start), search.values[rows], search.cuts, search.smallest)
    if not again.z.any():
        return np.nan, np.nan
    cut = search.cuts[np.abs(again.z).argmax()]
    there, here = again.log_ratio(cut), search.log_ratio(cut)
    return cut, np.sign(there) * (there - here)


def lausen_schumacher(largest: float, smallest_share: float) -> float:
    """Approximate the p-value of the largest log-rank statistic among all cuts (Lausen and Schumacher 1992)."""
    if largest < 1:
        return 1.0
    density = np.exp(-(largest**2) / 2) / np.sqrt(2 * np.pi)
    span = 2 * np.log((1 - smallest_share) / smallest_share)
    return min(float(density * ((largest - 1 / largest) * span + 4 / largest)), 1.0)
