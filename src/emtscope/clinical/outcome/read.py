"""Follow-up time and status for one sample of each patient."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, is_numeric
from emtscope.clinical.outcome.follow_up import durations
from emtscope.clinical.outcome.gaps import check_deaths_are_not_later, check_status_known, check_times_known
from emtscope.clinical.outcome.status import check_direction, event_status
from emtscope.clinical.outcome.time_units import check_one_unit
from emtscope.clinical.patients import (
    advice_on_patients,
    normal_by_name_only,
    normal_tissue,
    one_per_patient,
    patient_column,
    patients_by_name,
    patients_of,
    sample_names,
    tissue_kinds,
)
from emtscope.clinical.repeated_rows import copied_rows, repeating_identifier, without_suffixes
from emtscope.clinical.tissue_words import PRIMARY
from emtscope.core.errors import InputError, NoEventsError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten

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
    patients = None
    if time is not None:
        follow_up = durations(table, time, start, time_unit, status == 0, read)
        times, unit = follow_up.times, follow_up.unit
        patient = patient or patient_column(table) or _patients_by_outcome(table, times, status, read)
        stated = bool(options.get("patient"))
        patients = patients_of(table, patient) if stated else _patients(table, patient, times, status, read)
        check_status_known(table, status, times.notna().to_numpy())
        if not (times > 0).all():
            check_times_known(table, follow_up, status, patients.where(~normal_tissue(table)).to_numpy(), read)
        check_deaths_are_not_later(table, follow_up, status)
    complete = (times.notna() & status.notna()).to_numpy()
    used_columns = None if same_in is None else [times, status, *same_in]
    left_out = one_per_patient(
        table,
        complete,
        patient=patient if patients is None else patients,
        repeats=repeats,
        used=used_columns,
        averaged=averaged,
        times=times,
    )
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
    if not options.get("event_values"):
        check_direction(table[used], status[used], None if time is None else times[used], read)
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
                f"Rows that share a value of '{shorten(column)}' were taken as one patient, because their clinical "
                f"data are the same too. {advice_on_patients()}",
            )
        )
    return column


def _patients(
    table: pd.DataFrame, column: str | None, times: pd.Series, status: pd.Series, notes: list[Note]
) -> pd.Series:
    """Give each row's patient, also where a suffix makes their names distinct, as in P1_a and P1_b."""
    patients = patients_of(table, column) if column else patients_by_name(table)
    if not pd.DataFrame({"time": times.array, "status": status.array}).dropna().duplicated().any():
        return patients
    texts = (name for name in table.select_dtypes(exclude="number") if table[name][:1000].is_unique)
    others = [] if column else [cells_of(table[name]) for name in islice(texts, 3) if not is_numeric(table, name)]
    for names in (patients, *others):
        if (stems := without_suffixes(names, [times, status])) is None:
            continue
        tumours = (tissue_kinds(table) == PRIMARY) & stems.notna().to_numpy()
        if (again := (stems[tumours].duplicated() & ~names[tumours].duplicated()).to_numpy()).any():
            example = names[(stems == stems[tumours][again].iloc[0]).to_numpy()].unique()
            told = (
                f"Names that differ only in a suffix, such as {listing(example, 3)}, were taken as one patient, "
                f"because their time and status are the same too. {advice_on_patients()}"
            )
            notes.append(caution("patients-inferred", told))
            return stems
    if column is None:
        _check_no_copies(table, times, status)
    return patients


def _check_no_copies(table: pd.DataFrame, times: pd.Series, status: pd.Series) -> None:
    """Without an identifier, a copy cannot be told from a patient who is alike by chance, so none is removed."""
    if not copied_rows(table, times, status).any():
        return
    # A tumour and its normal tissue share their patient's data, and count once anyway.
    tumours = (tissue_kinds(table) == PRIMARY) & ~patients_by_name(table).duplicated().to_numpy()
    if (copies := copied_rows(table[tumours], times[tumours], status[tumours])).any():
        raise InputError(
            f"{count(copies.sum(), 'row')}, such as {shorten(sample_names(table)[tumours][copies].iloc[0])}, repeat "
            "the time, status and clinical data of another, far more than chance allows, so patients would count "
            f"several times. Remove the copies, or add a column that tells patients apart and name it with "
            f"{option('patient')}."
        )
