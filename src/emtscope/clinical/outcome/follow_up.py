"""Follow-up time as a duration in one unit, from one column or several, or from dates."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import pandas as pd

from emtscope.clinical.codes import time_without_codes
from emtscope.clinical.columns import cells_of, column_named, is_numeric, name_words, numbers, place, text, unwrapped
from emtscope.clinical.dates import holds_dates, numbered_dates, written_days
from emtscope.clinical.outcome.time_units import DAYS_IN, holds_spans, unit_in_name, unit_spelt, units_of
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, listing, shorten

_OLDEST_MOUSE, _ADULT, _OLDEST, _FEWEST_AGES = 4, 15, 125, 20
_LONGEST_LIFE_IN_DAYS = _OLDEST * DAYS_IN["years"]


@dataclass(frozen=True)
class Durations:
    """Each row's time, NaN where it has none; the ``columns`` that it was taken from, in the same unit."""

    times: pd.Series
    unit: str
    columns: list[pd.Series]


def _time_columns(table: pd.DataFrame, time: str | Sequence[str]) -> list[str]:
    """Give the names in ``time``: a list, or one text with commas that is no column's own name."""
    if not isinstance(time, str):
        return list(time) or [""]
    whole = time in table.columns or ("," in time and "," in str(column_named(table, time)))
    return [time] if whole else [name.strip() for name in time.split(",") if name.strip()] or [time]


def durations(
    table: pd.DataFrame, time: str | Sequence[str], start: str | None, unit: str | None, censored: pd.Series,
    notes: list[Note],
) -> Durations:  # fmt: skip
    """Give for each row the first of the ``time`` columns that has a value, counted from ``start``."""
    names = _time_columns(table, time)
    if start is None:
        columns, found = _in_one_unit(table, [_duration(table, name, unit, notes) for name in names], unit, notes)
    else:
        columns, found = _since(table, names, start, unit, notes)
    # Where the living have 0 days to death, that is no time either.
    times = reduce(lambda a, b: a.mask(a.isna() | ((a == 0) & censored & b.notna()), b), columns)
    _check_range(table, times, columns, start, found)
    if len(columns) > 1:
        notes.append(
            Note(
                "several-time-columns",
                f"Time is the first of these that has a value: {listing(column.name for column in columns)}.",
            )
        )
    name = " or ".join(str(column.name) for column in columns)
    return Durations(times.rename(name), found, columns)


def _duration(table: pd.DataFrame, name: str, unit: str | None, notes: list[Note]) -> pd.Series:
    if as_written := unwrapped(table, name, "linear"):
        return numbers(table, as_written)
    cells = text(table, name)
    if holds_spans(cells):
        return pd.to_timedelta(cells) / pd.Timedelta(days=1)
    if not holds_dates(cells):
        values, stated = time_without_codes(numbers(table, name), notes), unit_spelt(unit or "") or unit_in_name(name)
        dates = None if DAYS_IN.get(stated, 1) < 1 else numbered_dates(values)
        _check_no_age(table, values, stated)
        if dates is None or (dates[1], stated) == ("years", "days"):
            return values
    raise InputError(
        f"'{shorten(cells.name)}' holds dates, such as {shorten(cells.dropna().iloc[0])}, where a duration is needed. "
        f"Name the column of dates from which follow-up is counted with {option('start')}"
        f"{_starts(table, str(cells.name))}."
    )


def _check_no_age(table: pd.DataFrame, times: pd.Series, unit: str) -> None:
    """An age counts from birth. It is named so, or it starts in adult life and follows the patients' age at entry."""
    name = str(times.name)
    ages = [other for other in table if other != name and "age" in name_words(other) and is_numeric(table, other)]
    years = times * DAYS_IN.get(unit, DAYS_IN["years"]) / DAYS_IN["years"]
    if "age" in name_words(name):
        # Mice are followed from birth.
        is_age = years.max() > _OLDEST_MOUSE
    elif is_age := years.count() >= _FEWEST_AGES and years.min() >= _ADULT and years.max() <= _OLDEST:
        entries = (pd.to_numeric(table[other], errors="coerce") for other in ages)
        is_age = unit == "years" or any((years - at).min() > -1 and years.corr(at) > 0.7 for at in entries)
    if is_age:
        raise InputError(
            f"'{shorten(name)}' holds ages, from {times.min():,.6g} to {times.max():,.6g}, where a duration is needed. "
            f"Name the age at which follow-up began with {option('start', ages[0] if len(ages) == 1 else None)}. If "
            f"everyone was followed from birth, or these are durations, give {option('time', f'linear({name})')}."
        )


def _starts(table: pd.DataFrame, besides: str) -> str:
    dated = [c for c in table if c != besides and ("date" in name_words(c) or holds_dates(cells_of(table[c])))]
    return f"; the table has {listing(dated)}" if dated else ""


def _in_one_unit(
    table: pd.DataFrame, columns: list[pd.Series], wanted: str | None, notes: list[Note]
) -> tuple[list[pd.Series], str]:
    units = [units_of(table, column) for column in columns]
    held = sorted({unit for each in units for unit in each.unique()} - {""}, key=DAYS_IN.__getitem__)
    # Differences of dates are days, whatever unit is wanted.
    spans = unit_spelt(wanted or "") not in ("", "days") and any(holds_spans(cells_of(table[c.name])) for c in columns)
    if len(held) < 2 and not spans:
        return columns, wanted or "".join(held)
    unit = unit_spelt(wanted or "") or held[0]
    if unstated := [column.name for column, each in zip(columns, units, strict=True) if (each == "").any()]:
        raise InputError(f"The times are in {all_of(held)}. Say in the name of '{shorten(unstated[0])}' which it has.")
    notes.append(Note("times-converted", f"Times in {all_of(held)} were all converted to {unit}."))
    factors = {each: days / DAYS_IN[unit] for each, days in DAYS_IN.items()}
    return [column * each.map(factors).to_numpy() for column, each in zip(columns, units, strict=True)], unit


def _since(
    table: pd.DataFrame, names: list[str], start: str, wanted: str | None, notes: list[Note]
) -> tuple[list[pd.Series], str]:
    cells = [text(table, name) for name in (start, *names)]
    if any(map(holds_dates, cells)):
        (origin, *ends), unit = written_days(cells), "days"
    else:
        values = [time_without_codes(numbers(table, name), notes) for name in (start, *names)]
        dates = [numbered_dates(column) for column in values]
        kinds = {date and date[1] for date, column in zip(dates, values, strict=True) if column.count()}
        if len(kinds) > 1:
            raise InputError(
                f"Only some of {listing(column.name for column in values)} hold dates. Give dates for both "
                f"{option('time')} and {option('start')}, or leave out {option('start')} if {option('time')} is "
                "already a duration."
            )
        if unit := next(iter(kinds), None) or "":
            origin, *ends = (date[0] if date else column for date, column in zip(dates, values, strict=True))
        else:
            (origin, *ends), unit = _in_one_unit(table, values, wanted, notes)
    asked = unit_spelt(wanted or "") if unit in DAYS_IN else ""
    factor, unit = (DAYS_IN[unit] / DAYS_IN[asked], asked) if asked else (1, unit)
    notes.append(
        Note("time-from-start", f"Time was counted from '{shorten(origin.name)}'{f', in {unit}' if unit else ''}.")
    )
    return [(end - origin.to_numpy()) * factor for end in ends], unit


def _check_range(table: pd.DataFrame, times: pd.Series, columns: list[pd.Series], start: str | None, unit: str) -> None:
    longest = _LONGEST_LIFE_IN_DAYS / DAYS_IN.get(unit_spelt(unit), 1e-9)
    if start is None and times.quantile(0.95) <= longest:
        # A few such times are the tail of a simulation; many are another unit.
        longest = float("inf")
    for column in columns:
        negative, endless = (column == times) & (times < 0), (column == times) & (times > longest)
        if (wrong := (negative if negative.any() else endless).to_numpy()).any():
            cells, name = cells_of(table[column.name])[wrong], column.name
            early = f"a date before '{shorten(start)}'" if start else "a negative time"
            fault = early if negative.any() else f"a time of {times[wrong].iloc[0]:,.6g} {unit}, longer than any life"
            other_unit = "" if negative.any() or start else f" state another unit with {option('time_unit')},"
            others = option("where", f"{name}!={','.join(map(shorten, cells.unique()[:10]))}")
            raise InputError(
                f"{place(cells, cells.iloc[0])} holds {fault}. Correct it,{other_unit} or leave such rows out with "
                f"{others}."
            )
