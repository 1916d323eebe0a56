"""Codes that stand for a missing value: an age of 999, or a T stage of TX."""

import re

import pandas as pd

from emtscope.clinical.columns import name_words
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten

_NUMBERS = (-9999, -999, -99, -88, -9, 99, 777, 888, 997, 998, 999, 999.9, 7777, 8888, 9997, 9998, 9999, 99999, 999999)
# Far enough that 99% of stained cells is never a code beside values up to 20% or more.
_FAR = 4
_PAST_FOLLOW_UP = 1.5
_SPIKE = 5
_PAST_A_SCALE = (66, 77, 88, 96, 97, 98, 99)
_LONGEST_SCALE, _SHORT_SCALE, _FEWEST_ROWS = 10, 4, 20
_SIGNED = {"change", "diff", "difference", "delta", "log", "log2", "cna", "cnv", "gistic", "timepoint", "day", "hour"}
_AMOUNT = {"day", "days", "week", "weeks", "month", "months", "hour", "hours", "time", "dose", "n", "count", "nodes"}
_CATEGORY = re.compile(r"y?[pcr]? ?([tnmgr]) ?(x|\d.*)", re.IGNORECASE)


def without_number_codes(values: pd.Series, notes: list[Note], keeping: str = "linear") -> pd.Series:
    """Make missing the usual codes, where they lie far outside all the other values."""
    return _without(values, _codes(values), notes, keeping)


def time_without_codes(times: pd.Series, notes: list[Note]) -> pd.Series:
    """Make missing the codes among times, which spread so widely that a code may lie just past them, or among them."""
    usual = times.isin(_NUMBERS)
    others = times[~usual]
    repeated = times.map(times[usual].value_counts())
    coded = _far_codes(times) | (usual & (times > _PAST_FOLLOW_UP * others.max()) & ((times > 99) | (repeated > 2)))
    # The end of follow-up is a spike too, but no round of nines.
    ties = others[(others > 0) & (others < others.max())].value_counts().max()
    if (spike := usual & ~coded & (repeated >= _SPIKE * max(1, ties))).any():
        name, code = times.name, times[spike].iloc[0]
        raise InputError(
            f"'{name}' is {code:g} in {count((times == code).sum(), 'row')}, far more often than any other time. If "
            f"that is a code for missing, leave them out with {option('where', f'{name}!={code:g}')}; if not, write "
            f"linear({name})."
        )
    return _without(times, coded, notes, "linear")


def _codes(values: pd.Series) -> pd.Series:
    coded = _far_codes(values)
    if "age" in name_words(values.name):
        coded |= _codes_among_ages(values.mask(coded))
    if values.count() >= _FEWEST_ROWS:
        coded |= _negative_codes(values.mask(coded))
        coded |= _codes_past_a_scale(values.mask(coded))
    return coded


def _negative_codes(values: pd.Series) -> pd.Series:
    """Find the -1 or -2 among values that cannot be negative. In -1, 0, 1 or -1, 1 it is a step of the scale."""
    negative, others = values[values < 0].unique(), values[values >= 0]
    few = 0 < len(negative) < min(4, others.nunique()) and set(negative) <= set(range(-9, 0))
    # Zero is not the middle of a scale that runs far on one side, and stops at -1 on the other.
    lopsided = not (others % 1).any() and others.max() >= (3 if list(negative) == [-1] else _LONGEST_SCALE * 3)
    signed = _SIGNED & set(name_words(values.name))
    return (values < 0) & bool(few and not signed and (others.min() >= 1 or lopsided))


def _codes_past_a_scale(values: pd.Series) -> pd.Series:
    """Find the 9 or 98 that stands apart from a short scale without gaps, such as the grades 1, 2 and 3."""
    for codes, top in (((8, 9, *_PAST_A_SCALE), _SHORT_SCALE), (_PAST_A_SCALE, _LONGEST_SCALE)):
        coded = values.isin(codes) & ((values != 8) | (values == 9).any())
        scale = values[~coded].dropna().unique()
        unbroken = len(scale) > 1 and not (scale % 1).any() and scale.max() - scale.min() == len(scale) - 1
        if unbroken and scale.max() <= top and (top > _SHORT_SCALE or not _AMOUNT & set(name_words(values.name))):
            return coded
    return values.isin([])


def _codes_among_ages(ages: pd.Series) -> pd.Series:
    """Find the 0 among adults, and a 98 or 99 that is far more common than the ages just below it."""
    nines, real = ages.isin([98, 99]), ages[~ages.isin([0, 98, 99])]
    just_below = real.between(90, 97).sum() / 8
    spike = nines & (ages.map(ages[nines].value_counts()) >= 3 + _SPIKE * just_below)
    return (spike | ((ages == 0) & (real.min() >= 18))) & (real.max() < 110)


def _far_codes(values: pd.Series) -> pd.Series:
    usual = values.isin(_NUMBERS)
    others = values[~usual]
    low, high = others.min(), others.max()
    reach = _FAR * max(high - low, abs(high), abs(low))
    return usual & (low < high) & ((values > high + reach) | (values < (0 if low >= 0 else low - reach)))


def _without(values: pd.Series, coded: pd.Series, notes: list[Note], keeping: str) -> pd.Series:
    if coded.any():
        name, others = shorten(values.name), values[~coded]
        notes.append(
            Note(
                "code-for-missing",
                f"In '{name}', {listing(f'{code:g}' for code in sorted(values[coded].unique()))} "
                f"({count(coded.sum(), 'row')}) was taken as a code for missing, as the other values run from "
                f"{others.min():g} to {others.max():g}. If it is a real value, write {keeping}({name}).",
            )
        )
    return values.mask(coded)


def without_coded_levels(column: pd.Series, notes: list[Note]) -> pd.Series:
    """Make missing the 99 among groups that are numbered 1, 2 and 3."""
    values = pd.to_numeric(column.astype(object), errors="coerce")
    if values.count() < column.count():
        return column
    kept = without_number_codes(values, notes, "factor").notna()
    return column if kept.sum() == column.count() else column.where(kept).cat.remove_unused_categories()


def without_unassessed(column: pd.Series, notes: list[Note]) -> pd.Series:
    """Make missing the TX, NX, MX, GX or RX of a column that also has T1, N0 or the like."""
    found = {level: match for level in column.cat.categories if (match := _CATEGORY.fullmatch(level))}
    graded = {match[1].lower() for match in found.values() if match[2].lower() != "x"}
    unassessed = [level for level, match in found.items() if match[2].lower() == "x" and match[1].lower() in graded]
    if unassessed:
        name = shorten(column.name)
        notes.append(
            Note(
                "not-assessed",
                f"In '{name}', {listing(unassessed)} ({count(column.isin(unassessed).sum(), 'row')}) means not "
                f"assessed and counts as missing. To keep it, write factor({name}).",
            )
        )
    return column.cat.remove_categories(unassessed) if unassessed else column
