"""Dates as people and programs write them, as days."""

import re
from collections.abc import Sequence
from functools import reduce

import pandas as pd

from emtscope.clinical.columns import name_words, place
from emtscope.core.errors import InputError
from emtscope.core.wording import shorten
from emtscope.tables.cell_text import NO_NUMBER

_DATE = re.compile(
    r"(\d{1,4}([-/.]) ?\d{1,2}\2 ?\d{1,4}|\d{4}年\d{1,2}月\d{1,2}日|"
    r"(?:\d{1,4}(?:st|nd|rd|th)?[-/. ]*)?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]*[-/., ]*"
    r"(?:\d{1,2}(?:st|nd|rd|th)?[-/., ]+)?\d{2,4})(?:[ t:,]+\d{1,2}:\d\d.*)?",
    re.IGNORECASE,
)
_MONTH = re.compile(r"(19|20)\d\d[-/](0?[1-9]|1[0-2])|(0?[1-9]|1[0-2])[-/](19|20)\d\d")
_PLAIN_FORMS = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y", "%Y %b %d")
_DAYS_OF_EXCEL = (25_569, 73_050)
"""1970 to 2099. Smaller numbers could be SAS's or R's, which count from other days."""
_SECONDS_A_DAY = 86_400
_TWENTY_YEARS = 7305


def holds_dates(cells: pd.Series) -> bool:
    """Tell whether a column of text is of dates, though a spreadsheet may have turned some into numbers."""
    held = [cell for cell in cells.dropna().unique()[:200] if cell.lower() not in NO_NUMBER]
    return 4 * sum(bool(_DATE.fullmatch(cell) or _MONTH.fullmatch(cell)) for cell in held) > len(held)


def written_days(columns: Sequence[pd.Series]) -> list[pd.Series]:
    """Give columns of text as days since Excel's day zero. Together they must show if day or month is first."""
    cells = pd.Series(
        [cell for cell in pd.concat(columns).dropna().unique() if cell.lower() not in NO_NUMBER], dtype=object
    )
    parts = cells.map(_parts)
    serial = pd.to_numeric(cells, errors="coerce")
    plain = _parsed(parts, _PLAIN_FORMS).fillna(serial.where(serial.between(*_DAYS_OF_EXCEL)) // 1)
    day_first, month_first = (plain.fillna(_parsed(parts, [f"{dm} %Y", f"{dm} %y"])) for dm in ("%d %m", "%m %d"))
    days = month_first if month_first.count() > day_first.count() else day_first
    # Nobody writes the month first with points.
    unsure = cells[(day_first != month_first) & ~cells.str.match(r"\d+\.")]
    if days.isna().any():
        cell = cells[days.isna()].iloc[0]
        if _MONTH.fullmatch(cell) or re.fullmatch(r"[a-z]{3} \d+|\d{4} [a-z]{3}", _parts(cell)):
            raise _unread(
                columns, cell, "which is not a complete date. Where only the month is known, take its 15th day"
            )
        raise _unread(columns, cell, "which is not a complete date, or is in another format than the others")
    if month_first.count() == day_first.count() and len(unsure):
        raise _unread(columns, unsure.iloc[0], "in which the day or the month could come first")
    return [column.map(dict(zip(cells, days, strict=True))).astype(float) for column in columns]


def numbered_dates(values: pd.Series) -> tuple[pd.Series, str] | None:
    """Give numbers that can only be points in time, on a scale of the unit that is given too; None for others.

    Durations start near zero. Dates, which programs count from some day long ago, do not.
    """
    held = values[values > 0]
    if held.empty:
        return None
    low, high = held.quantile([0.1, 0.9])
    if low >= 1900 and high <= 2100 and low < high:
        return values, "years"
    if low >= 19_000_101 and high <= 21_001_231:
        written = values.map(lambda n: f"{n // 1e4:04.0f}-{n // 100 % 100:02.0f}-{n % 100:02.0f}", "ignore")
        return written_days([written])[0], "days"
    if (low > _TWENTY_YEARS and low > high / 3) or ("date" in name_words(values.name) and low > max(1000, high / 5)):
        # SPSS and Unix count seconds, and Stata and Java thousandths of them.
        return values / (1 if high < 1e8 else _SECONDS_A_DAY * (1 if high < 1e11 else 1000)), "days"
    return None


def _parts(cell: str) -> str:
    """Give '3 mar 2012' for '3rd March, 2012 10:30'."""
    found = _DATE.fullmatch(cell)
    words = re.findall(r"\d+|[a-z]{3,}", found[1].lower() if found else "")
    return " ".join(word if word.isdigit() else word[:3] for word in words)


def _parsed(parts: pd.Series, forms: Sequence[str]) -> pd.Series:
    dates = (pd.to_datetime(parts, format=form, errors="coerce") for form in forms)
    days = reduce(pd.Series.fillna, ((date - pd.Timestamp(0)).dt.days.astype(float) for date in dates))
    return days + _DAYS_OF_EXCEL[0]


def _unread(columns: Sequence[pd.Series], cell: str, why: str) -> InputError:
    column = next(column for column in columns if (column == cell).any())
    return InputError(
        f"{place(column, cell)} holds '{shorten(cell)}', {why}. Write dates as in 2012-03-30, and leave unknown ones "
        "empty."
    )
