"""The colour and the label that each sample has in figures, taken from any column."""

from typing import TypeAlias

import pandas as pd

from emtscope.clinical.columns import column_named, text
from emtscope.clinical.variables import covariate
from emtscope.tables.cell_text import name_key

By: TypeAlias = str | pd.Series | None
"""A clinical column, a column of the scores, or values indexed by sample."""
COLOUR, LABEL = "colour by ", "label by "
"""These start the names of the columns that carry the marks in a table."""


def marks_of(scores: pd.DataFrame, samples: pd.DataFrame, colour_by: By, label_by: By) -> pd.DataFrame:
    """Give the columns that were asked for, with the rows of both tables."""
    marks = pd.DataFrame(index=scores.index)
    for kind, by in ((COLOUR, colour_by), (LABEL, label_by)):
        if by is not None:
            values = _values(scores, samples, by, as_text=kind == LABEL)
            marks[f"{kind}{values.name or 'group'}"] = values.array
    return marks


def _values(scores: pd.DataFrame, samples: pd.DataFrame, by: str | pd.Series, *, as_text: bool) -> pd.Series:
    if isinstance(by, pd.Series):
        return by if by.index.equals(scores.index) else by.reindex(scores.index)
    if column_named(samples, by) is None:
        if name_key(by) == "sample":
            return scores.index.to_series()
        if by in scores:
            return scores[by]
    return text(samples, by) if as_text else covariate(samples, by, [])


def mark(table: pd.DataFrame, kind: str) -> pd.Series | None:
    """Give the last column of that kind, under the name of its source."""
    names = [name for name in table if name.startswith(kind)]
    return table[names[-1]].rename(names[-1].removeprefix(kind)) if names else None
