"""The patients on whom a marker is judged: their outcome, established predictors and marker, without gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.clinical.design import complete_rows
from emtscope.clinical.outcome.analysed import with_outcome
from emtscope.clinical.outcome.read import Outcome, read_outcome
from emtscope.clinical.patients import patients_of
from emtscope.clinical.variables import covariate, covariates_of
from emtscope.core.choices import Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.markers.increment.risk_models import RiskModel, Timeline
from emtscope.markers.marker import stop_for_cores, with_cores_averaged
from emtscope.outcomes.regression import CoxModel, cox_model
from emtscope.outcomes.times import Time, stated_time
from emtscope.stats.censoring import latest_first

_FEW_CONTROLS = 10


class Fitted(NamedTuple):
    """One Cox model: its tables and tests, its centred columns, and what predicts risks from those."""

    cox: CoxModel
    x: np.ndarray
    model: RiskModel


@dataclass(frozen=True)
class CompleteCases:
    """Patients in the order of a ``Timeline``. ``outcome`` is not yet censored at the ``horizon``."""

    rows: np.ndarray
    """Each one's position in the table."""
    names: np.ndarray
    outcome: Outcome
    horizon: float
    timeline: Timeline
    base: Sequence[pd.Series]
    marker: pd.Series

    @property
    def by_horizon(self) -> str:
        """The horizon in words, such as '60 months'."""
        return self.outcome.in_words(self.horizon)

    @property
    def censored(self) -> Outcome:
        """The outcome until the horizon."""
        return replace(self.outcome, time=self.timeline.time, event=self.timeline.event.astype(float))

    def fit(self, variables: Sequence[pd.Series]) -> Fitted:
        """Fit a Cox model to the follow-up until the horizon."""
        try:
            cox = cox_model(self.censored, variables, ties="efron" if self.timeline.efron else "breslow")
        except NotComputableError as error:
            raise NotComputableError(f"The Cox model cannot be fitted: {error}. Check the predictors.") from None
        x = cox.design.x - cox.design.x.mean(axis=0)
        return Fitted(cox, x, self.timeline.with_baseline(x, cox.fit.reached))


def read_complete_cases(
    table: pd.DataFrame,
    options: OutcomeOptions,
    notes: list[Note],
    *,
    marker: str,
    base: Sequence[str],
    staged: Sequence[pd.Series],
    horizon: Time | None,
    area: str | None,
    ties: Ties,
) -> CompleteCases:
    """Read the named columns for one tumour of each patient."""
    if options.get("time") is None:
        raise InputError(f"Name the column of follow-up times with {option('time')}.")
    table = with_cores_averaged(table, marker, area, options.get("patient"), notes)
    among = with_outcome(table, options, [marker, *base])
    values, named = covariate(table, marker, notes, among=among), covariates_of(table, base, notes, among=among)
    taken, names = {column.name for column in (values, *named)}, patients_of(table, options.get("patient"))
    predictors = [*(test.rename(f"{test.name} by stage") if test.name in taken else test for test in staged), *named]
    if options.get("repeats") != "first":
        stop_for_cores(table, values, names)
    outcome = read_outcome(table, options, same_in=[values, *predictors], averaged=area is not None)
    notes += outcome.notes
    patients = complete_cases(outcome, predictors, values, names, horizon=horizon, ties=ties, notes=notes)
    if constant := [column.name for column in patients.base if column.nunique() < 2]:
        said = f"These base predictors are constant among the patients, and were left out: {listing(constant)}."
        notes.append(Note("constant-predictors", said))
    return replace(patients, base=[column for column in patients.base if column.name not in constant])


def complete_cases(
    outcome: Outcome,
    base: Sequence[pd.Series],
    marker: pd.Series,
    names: pd.Series,
    *,
    horizon: Time | None,
    ties: Ties,
    notes: list[Note],
) -> CompleteCases:
    """Keep the patients who have every value, so that all models see the same ones. Each series has all the rows."""
    until = np.inf if horizon is None else stated_time(horizon, outcome, "horizon")
    kept, missing = complete_rows([column[outcome.used] for column in (*base, marker)])
    if not outcome.event[kept].any():
        raise NotComputableError(f"No patient with an event has every value; missing are {missing}.")
    if missing:
        left_out = count(len(outcome.time) - len(kept), "patient")
        notes.append(Note("models-missing-values", f"All models leave out {left_out} who lack {missing}."))
    kept = kept[latest_first(outcome.time[kept], outcome.event[kept])]
    rows = np.flatnonzero(outcome.used)[kept]
    outcome = replace(outcome, time=outcome.time[kept], event=outcome.event[kept])
    timeline = replace(Timeline.at(until, outcome.time, outcome.event > 0), efron=ties == "efron")
    if horizon is not None:
        _check_horizon(outcome, timeline, until, notes)
    base, marker = [column.iloc[rows] for column in base], marker.iloc[rows]
    return CompleteCases(rows, names.to_numpy()[rows], outcome, until, timeline, base, marker)


def _check_horizon(outcome: Outcome, timeline: Timeline, horizon: float, notes: list[Note]) -> None:
    name, at = shorten(outcome.time_name), outcome.in_words(horizon)
    if not timeline.event.any():
        raise NotComputableError(
            f"No patient has an event by the horizon ({at}); the first is at "
            f"{outcome.time[outcome.event > 0][-1]:,.6g}. Give a later {option('horizon')}, in the unit of '{name}'."
        )
    if not (controls := int(timeline.control.sum())):
        raise NotComputableError(
            f"No patient is followed past the horizon ({at}), so the risk by then is unknown; follow-up ends at "
            f"{outcome.time[0]:,.6g}. Give an earlier {option('horizon')}, in the unit of '{name}'."
        )
    if controls < _FEW_CONTROLS:
        notes.append(
            caution(
                "few-followed",
                f"With {count(controls, 'patient')} followed past the horizon, the risks by then are unstable.",
            )
        )
