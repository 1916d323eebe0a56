"""The patients on whom a marker is judged: their outcome, established predictors and marker, without gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome, read_outcome
from emtscope.clinical.patients import patients_of
from emtscope.clinical.variables import covariate, covariates_of
from emtscope.core.choices import Repeats, Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import as_list, check_choice
from emtscope.core.wording import count, listing, shorten
from emtscope.markers.marker import account_for_cores, stop_for_cores, with_cores_averaged
from emtscope.outcomes.regression import CoxModel, cox_design, cox_model
from emtscope.outcomes.risk_models import Timeline, censored_at, timeline_order

_FEW_CONTROLS = 10


@dataclass(frozen=True)
class Followed:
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

    def columns(self, variables: Sequence[pd.Series]) -> np.ndarray:
        """Give the centred columns of a model; a constant one if it has no variables."""
        n = len(self.rows)
        x = cox_design(variables, np.arange(n), self.timeline.event, {}).x if variables else np.zeros((n, 1))
        return np.ascontiguousarray(x - x.mean(axis=0))

    def cox(self, variables: Sequence[pd.Series]) -> CoxModel:
        """Fit and describe a model of the follow-up until the horizon."""
        try:
            return cox_model(self.censored, variables, ties="efron" if self.timeline.efron else "breslow")
        except NotComputableError as error:
            raise NotComputableError(f"The Cox model cannot be fitted: {error}. Check the predictors.") from None


def read_followed(
    table: pd.DataFrame,
    *,
    time: str | Sequence[str],
    start: str | None,
    event: str,
    marker: str,
    base: Sequence[str],
    staged: Sequence[pd.Series],
    horizon: float | None,
    area: str | None,
    event_values: Sequence[str],
    time_unit: str | None,
    patient: str | None,
    repeats: Repeats,
    ties: Ties,
    notes: list[str],
) -> Followed:
    """Read the named columns for one tumour of each patient."""
    table = with_cores_averaged(table, marker, area, patient, notes)
    values, named = covariate(table, marker, notes), covariates_of(table, as_list(base), notes)
    taken, names = {column.name for column in (values, *named)}, patients_of(table, patient)
    predictors = [*(test.rename(f"{test.name} by stage") if test.name in taken else test for test in staged), *named]
    if repeats == "stop":
        stop_for_cores(table, values, names)
    outcome = read_outcome(
        table,
        {
            "time": time,
            "start": start,
            "event": event,
            "event_values": as_list(event_values),
            "time_unit": time_unit,
            "patient": patient,
            "repeats": repeats,
        },
        same_in=[values, *predictors],
    )
    notes += [account_for_cores(note, area) for note in outcome.notes]
    patients = complete_cases(outcome, predictors, values, names, horizon=horizon, ties=ties, notes=notes)
    if constant := [column.name for column in patients.base if column.nunique() < 2]:
        notes.append(f"These base predictors are constant among the patients, and were left out: {listing(constant)}.")
    return replace(patients, base=[column for column in patients.base if column.name not in constant])


def complete_cases(
    outcome: Outcome,
    base: Sequence[pd.Series],
    marker: pd.Series,
    names: pd.Series,
    *,
    horizon: float | None,
    ties: Ties,
    notes: list[str],
) -> Followed:
    """Keep the patients who have every value, so that all models see the same ones. Each series has all the rows."""
    check_choice("ties", ties, Ties)
    if horizon is not None and not 0 < horizon < np.inf:
        raise InputError("--horizon is the time at which risks are predicted, and must be above zero.")
    gaps = {str(column.name): column.isna().to_numpy()[outcome.used] for column in (*base, marker)}
    kept = np.flatnonzero(~np.logical_or.reduce(list(gaps.values())))
    missing = listing((f"{name} ({gap.sum():,})" for name, gap in gaps.items() if gap.any()), 8)
    if not outcome.event[kept].any():
        raise NotComputableError(f"No patient with an event has every value; missing are {missing}.")
    if missing:
        notes.append(f"All models leave out {count(len(outcome.time) - len(kept), 'patient')} who lack {missing}.")
    kept = kept[timeline_order(outcome.time[kept], outcome.event[kept])]
    rows, outcome = (
        np.flatnonzero(outcome.used)[kept],
        replace(outcome, time=outcome.time[kept], event=outcome.event[kept]),
    )
    timeline = censored_at(outcome.time, outcome.event > 0, horizon or np.inf, efron=ties == "efron")
    if horizon is not None:
        _check_horizon(outcome, timeline, horizon, notes)
    base, marker = [column.iloc[rows] for column in base], marker.iloc[rows]
    return Followed(rows, names.to_numpy()[rows], outcome, horizon or np.inf, timeline, base, marker)


follow = complete_cases


def _check_horizon(outcome: Outcome, timeline: Timeline, horizon: float, notes: list[str]) -> None:
    name, at = shorten(outcome.time_name), outcome.in_words(horizon)
    if not timeline.event.any():
        raise NotComputableError(
            f"No patient has an event by the horizon ({at}); the first is at "
            f"{outcome.time[outcome.event > 0][-1]:,.6g}. Give a later --horizon, in the unit of '{name}'."
        )
    if not (controls := int(timeline.control.sum())):
        raise NotComputableError(
            f"No patient is followed past the horizon ({at}), so the risk by then is unknown; follow-up ends at "
            f"{outcome.time[0]:,.6g}. Give an earlier --horizon, in the unit of '{name}'."
        )
    if controls < _FEW_CONTROLS:
        notes.append(f"With {count(controls, 'patient')} followed past the horizon, the risks by then are unstable.")
