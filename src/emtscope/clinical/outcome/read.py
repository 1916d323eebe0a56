"""Follow-up time and status for one sample of each patient."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.follow_up import durations
from emtscope.clinical.outcome.gaps import check_deaths_are_not_later, check_status_known, check_times_known
from emtscope.clinical.outcome.status import event_status
from emtscope.clinical.outcome.time_units import check_one_unit
from emtscope.clinical.patients import (
    advice_on_patients,
    normal_by_name_only,
    normal_tissue,
    one_per_patient,
    patient_column,
    patients_of,
)
from emtscope.clinical.repeated_rows import repeating_identifier
from emtscope.core.errors import InputError, NoEventsError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions
from emtscope.core.spelling import option
from emtscope.core.wording import count, shorten

_EVENTS, _LEFT_OUT = "events", "samples-left-out"


@dataclass(frozen=True)
class Outcome:
    """Time and status of the rows ``used``, and for every row of the table why it is ``left_out``, or ''."""

    time: np.ndarray
    event: np.ndarray
    used: np.ndarray
    left_out: np.ndarray
    time_name: str
    time_unit: str
    """Empty when neither the user nor the column's name states it."""
    notes: tuple[Note, ...]
    patient: str | None = None
    """The column that tells patients apart, whether it was named or found."""

    @property
    def counts(self) -> list[Note]:
        """The notes on how many patients had the event, and how many samples were left out."""
        return [note for note in self.notes if note.code in (_EVENTS, _LEFT_OUT)]

    def in_words(self, time: float) -> str:
        """Give '60 months', or 'time 60' where the unit is unknown."""
        unit = self.time_unit.removesuffix("s" * (time == 1))
        return f"{time:,.6g} {unit}" if unit else f"time {time:,.6g}"


def read_outcome(
    table: pd.DataFrame, options: OutcomeOptions, *, same_in: Sequence[pd.Series] | None = None, averaged: bool = False
) -> Outcome:
    """Read the outcome; without a time it is binary, and all times are zero.

    A patient's rows that agree in the outcome and in ``same_in`` count once. Where that is None, no two rows do.
    ``averaged`` says that the columns already hold the mean of those rows.
    """
    time, start, time_unit = options.get("time"), options.get("start"), options.get("time_unit")
    patient, repeats = options.get("patient"), options.get("repeats") or "stop"
    if (event := options.get("event")) is None:
        raise InputError(f"Name the column of each patient's status with {option('event')}.")
    if time is None and start is not None:
        raise InputError(f"{option('start')} is the date from which {option('time')} is counted. Give both.")
    read = list[Note]()
    status, mapping = event_status(table, event, options.get("event_values", ()), read)
    times, unit = pd.Series(0.0, index=table.index, name=""), time_unit or ""
    if time is not None:
        follow_up = durations(table, time, start, time_unit, status == 0, read)
        times, unit = follow_up.times, follow_up.unit
        patient = patient or patient_column(table) or _patients_by_outcome(table, times, status, read)
        check_status_known(table, status, times.notna().to_numpy())
        if not (times > 0).all():
            patients = patients_of(table, patient).where(~normal_tissue(table))
            check_times_known(table, follow_up, status, patients.to_numpy())
        check_deaths_are_not_later(table, follow_up, status)
    complete = (times.notna() & status.notna()).to_numpy()
    used_columns = None if same_in is None else [times, status, *same_in]
    left_out = one_per_patient(table, complete, patient=patient, repeats=repeats, used=used_columns, averaged=averaged)
    left_out[~complete] = "no follow-up time or status"
    used = left_out == ""
    events = status.to_numpy()[used]
    if not used.any():
        raise InputError(
            f"No sample has both '{shorten(times.name)}' and '{shorten(status.name)}'. Check {option('time')} and "
            f"{option('event')}."
        )
    if not events.any():
        raise NoEventsError(
            f"None of the {count(len(events), 'patient')} has an event, so there is nothing to analyse. {mapping}"
        )
    read += normal_by_name_only(table[used])
    if time is not None and time_unit is None and start is None:
        check_one_unit(table[used], times[used], events)
    notes = [Note(_EVENTS, f"{mapping} {count(len(events), 'patient')} had {count(int(events.sum()), 'event')}.")]
    if reasons := "; ".join(f"{why} ({n:,})" for why, n in Counter(left_out[~used]).items()):
        notes.append(Note(_LEFT_OUT, f"Left out {count((~used).sum(), 'sample')}: {reasons}."))
    return Outcome(times.to_numpy()[used], events, used, left_out, str(times.name), unit, (*notes, *read), patient)


def _patients_by_outcome(table: pd.DataFrame, times: pd.Series, status: pd.Series, notes: list[Note]) -> str | None:
    if (column := repeating_identifier(table, [times, status])) is not None:
        notes.append(
            caution(
                "patients-inferred",
                f"Rows that share a value of '{shorten(column)}' were taken as one patient, as what is known of them "
                f"repeats too. {advice_on_patients()}",
            )
        )
    return column
