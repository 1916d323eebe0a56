"""Fit every marker in one cohort, alone and adjusted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.design import complete_rows, design_matrix
from emtscope.meta.align import NO_EVENTS, PER_SD, Marker
from emtscope.meta.markers import Markers
from emtscope.scores.stroma import STROMA
from emtscope.stats.cox import fit_sorted

ALONE, COVARIATES, BOTH = "alone", "covariates", f"covariates + {STROMA}"
Estimate = tuple[float, float, float, float, str]
"""The patients and events, the coefficient with its standard error, and why there is none."""


@dataclass(frozen=True)
class _Model:
    """The patients who have all covariates, by falling time."""

    rows: np.ndarray
    time: np.ndarray
    event: np.ndarray
    covariates: np.ndarray

    def fit(self, values: np.ndarray, per_sd: bool) -> list[Estimate]:
        own, time, event, others = values[self.rows], self.time, self.event, self.covariates
        if not (known := np.isfinite(own[:, 0])).all():
            own, time, event, others = own[known], time[known], event[known], others[known]
        n, events, terms = len(time), int(np.count_nonzero(event)), own.shape[1]
        if not events or n <= terms + others.shape[1]:
            return [(n, events, np.nan, np.nan, "too few patients with events have all its values")] * terms
        # Of two columns that say the same the later is dropped, so the marker gets no credit for a covariate.
        x = np.concatenate([others, own], axis=1)
        fit = fit_sorted(time, event, np.zeros(n, dtype=np.int64), x, np.zeros(x.shape[1]), True)
        unit, found = own.std(ddof=1) if per_sd else 1.0, list[Estimate]()
        for i in range(others.shape[1], x.shape[1]):
            if fit.aliased[i]:
                found.append((n, events, np.nan, np.nan, "it is constant or absent, or fixed by the covariates"))
            elif fit.diverges[i]:
                found.append((n, events, np.nan, np.nan, "it separates the events, so the estimate is infinite"))
            else:
                found.append((n, events, fit.coef[i] * unit, fit.se[i] * unit, ""))
        return found


class CohortModels:
    """The Cox models of one cohort, whose covariates are coded once for all markers."""

    def __init__(self, name: str, cohort: Markers) -> None:
        self._name, self._cohort = name, cohort
        self._known: dict[tuple[str, str], _Model | str] = {}
        self._covariates = [] if isinstance(cohort.covariates, str) else [str(one.name) for one in cohort.covariates]

    def estimates(self, marker: Marker, model: str) -> list[Estimate]:
        """Give one for each of the marker's terms. A marker that is a covariate too is not adjusted for itself."""
        key = model, marker.name if marker.name in self._covariates else ""
        if key not in self._known:
            self._known[key] = self._model(*key)
        values, prepared = marker.values[self._name], self._known[key]
        if isinstance(values, str) or isinstance(prepared, str):
            why = values if isinstance(values, str) else str(prepared)
            return [(np.nan, np.nan, np.nan, np.nan, why)] * len(marker.terms)
        return prepared.fit(values, marker.per == PER_SD)

    def _model(self, model: str, marker: str) -> _Model | str:
        cohort, columns = self._cohort, list[pd.Series]()
        if cohort.outcome is None:
            return NO_EVENTS
        if model in (COVARIATES, BOTH):
            if isinstance(cohort.covariates, str):
                return cohort.covariates
            columns += [column for column in cohort.covariates if column.name != marker]
        if model in (STROMA, BOTH):
            if isinstance(cohort.stroma, str):
                return cohort.stroma
            columns.append(cohort.stroma)
        time, event = cohort.outcome.time, cohort.outcome.event
        rows = complete_rows(columns)[0] if columns else np.arange(len(time))
        rows = rows[np.argsort(-time[rows], kind="stable")]
        return _Model(rows, time[rows].astype(float), event[rows] > 0, design_matrix(columns, rows).x)


def models_of(marker: Marker, wanted: Sequence[str]) -> list[str]:
    """Stroma is adjusted for only in what was computed from the expression."""
    with_stroma = marker.source != "clinical" and marker.name.casefold() != STROMA
    return [model for model in wanted if with_stroma or model not in (STROMA, BOTH)]


def estimate_rows(
    markers: Sequence[Marker], cohorts: dict[str, Markers], models: Sequence[str]
) -> Iterator[tuple[object, ...]]:
    """Give the rows that ``pool_cohorts`` takes."""
    fitters = {name: CohortModels(name, cohort) for name, cohort in cohorts.items()}
    for marker in markers:
        own = models_of(marker, models)
        found = {(model, name): one.estimates(marker, model) for model in own for name, one in fitters.items()}
        for number, term in enumerate(marker.terms):
            for (model, name), estimates in found.items():
                yield term, model, name, *estimates[number][:4], marker.per, estimates[number][4]
