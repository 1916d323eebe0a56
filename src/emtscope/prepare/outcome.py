"""Follow-up time and status for one sample of each patient."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.choices import Repeats
from emtscope.errors import InputError
from emtscope.io.cells import name_key
from emtscope.prepare.columns import cells_of, column_named, place
from emtscope.prepare.follow_up import durations
from emtscope.prepare.options import check_choice
from emtscope.prepare.patients import one_per_patient
from emtscope.prepare.status import event_status
from emtscope.wording import count, shorten

_MANY_CENSORED = 3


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
    notes: tuple[str, ...]

    def in_words(self, time: float) -> str:
        """Give '60 months', or 'time 60' where the unit is unknown."""
        unit = self.time_unit.removesuffix("s" * (time == 1))
        return f"{time:,.6g} {unit}" if unit else f"time {time:,.6g}"


def read_outcome(
    table: pd.DataFrame,
    *,
    time: str | Sequence[str] | None,
    event: str,
    start: str | None = None,
    event_values: Sequence[str] = (),
    time_unit: str | None = None,
    patient: str | None = None,
    repeats: Repeats = "stop",
    same_in: Sequence[pd.Series] | None = None,
) -> Outcome:
    """Read the outcome; without ``time`` it is binary, and all times are zero.

    Of several ``time`` columns the first with a value counts, from the date in the column ``start`` if one is named.
    A patient's rows that agree in the outcome and in ``same_in`` count once. Where that is None, no two rows do.
    """
    check_choice("repeats", repeats, Repeats)
    times = pd.Series(0.0, index=table.index, name="") if time is None else durations(table, time, start)
    if (times < 0).any():
        cells = cells_of(times)
        raise InputError(
            f"{place(cells, cells[(times < 0).to_numpy()].iloc[0])} holds a negative time. Correct it, or leave such "
            f"rows out with --where '{shorten(times.name)}>=0'."
        )
    status, mapping = event_status(table, event, event_values)
    complete = (times.notna() & status.notna()).to_numpy()
    if complete.any() and (status[complete] == 1).all() and (status == 0).sum() >= _MANY_CENSORED:
        raise InputError(
            f"'{shorten(times.name)}' is missing for all {(status == 0).sum():,} samples without an event, so only "
            "those with one would be analysed. Use a column that also holds the time of last follow-up."
        )
    used_columns = None if same_in is None else [times, status, *same_in]
    left_out = one_per_patient(table, complete, patient=patient, repeats=repeats, used=used_columns)
    left_out[~complete] = "no follow-up time or status"
    used = left_out == ""
    events = status.to_numpy()[used]
    if not used.any():
        raise InputError(
            f"No sample has both '{shorten(times.name)}' and '{shorten(status.name)}'. Check --time and --event."
        )
    if not events.any():
        raise InputError(
            f"None of the {count(len(events), 'patient')} has an event, so there is nothing to analyse. {mapping}"
        )
    # Xena states the unit of 'OS.time' in a column 'OS.unit'.
    unit_column = column_named(table, name_key(times.name).removesuffix("time") + "unit")
    stated = [] if unit_column is None else cells_of(table[unit_column]).dropna().unique()
    named_unit = re.search("day|week|month|year", name_key(stated[0] if len(stated) == 1 else times.name))
    notes = [f"{mapping} {count(len(events), 'patient')} had {count(int(events.sum()), 'event')}."]
    if reasons := Counter(left_out[~used]):
        notes.append(
            f"Left out {count((~used).sum(), 'sample')}: "
            + "; ".join(f"{why} ({n:,})" for why, n in reasons.items())
            + "."
        )
    unit = time_unit or (f"{named_unit[0]}s" if named_unit else "")
    return Outcome(times.to_numpy()[used], events, used, left_out, str(times.name), unit, tuple(notes))
