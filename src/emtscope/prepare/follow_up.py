"""Follow-up time as a duration."""

from collections.abc import Sequence
from functools import reduce

import pandas as pd

from emtscope.prepare.columns import numbers


def time_columns(table: pd.DataFrame, time: str | Sequence[str]) -> list[str]:
    """Give the names in ``time``: a list, or one text with commas that is no column's own name."""
    if not isinstance(time, str):
        return list(time)
    return [time] if time in table.columns else [name.strip() for name in time.split(",") if name.strip()] or [time]


def durations(table: pd.DataFrame, time: str | Sequence[str], start: str | None) -> pd.Series:
    """Give for each row the first of the ``time`` columns that has a value, counted from ``start``."""
    columns = [numbers(table, name) for name in time_columns(table, time)]
    times = reduce(pd.Series.fillna, columns).rename(", ".join(str(column.name) for column in columns))
    return times if start is None else (times - numbers(table, start)).rename(times.name)
