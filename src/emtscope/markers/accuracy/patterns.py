"""The results of binary tests, from a row a patient or a row a pattern."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, holds_identifiers, is_numeric, level_key, numbers, place
from emtscope.clinical.expressions import call_in
from emtscope.clinical.variables import categories
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import looks_numeric, name_key

_MOST_PATIENTS = 1e9
_RESULTS = dict.fromkeys(("1", "+", "pos", "positive", "yes", "y", "true", "present", "detected"), 1.0) | dict.fromkeys(
    ("0", "-", "neg", "negative", "no", "n", "false", "absent", "not detected"), 0.0
)
_HIGH_OR_LOW = re.compile(r"(high|low)([ _-]?risk)?")
_COUNT_NAME = re.compile(r"counts?|n|freq|frequency|patients|subjects|total")


def high_or_low(table: pd.DataFrame, name: str) -> bool:
    """Tell whether a column holds calls of high and low."""
    return all(_HIGH_OR_LOW.fullmatch(level_key(level)) for level in categories(table, name, []).cat.categories)


def results_of(table: pd.DataFrame, name: str, *, directed: bool = False) -> pd.Series:
    """Give a test's results as 1, 0 or NaN. High is 1 if it is a risk, or if the test is ``directed`` elsewhere."""
    column = categories(table, name, [])
    if all(map(looks_numeric, column.cat.categories)) and (values := numbers(table, name)).dropna().isin([0, 1]).all():
        return values
    meaning = {level: _RESULTS.get(level_key(level).replace("\N{MINUS SIGN}", "-")) for level in column.cat.categories}
    if high_or_low(table, name) and (
        directed or call_in(table, name) or "risk" in f"{column.name} {list(meaning)}".lower()
    ):
        meaning = {level: float(level_key(level).startswith("high")) for level in meaning}
    if unread := [level for level, result in meaning.items() if result is None]:
        raise InputError(
            f"The test '{shorten(column.name)}' holds {listing(unread)}, but results are 1 and 0, positive and "
            f"negative, or yes and no. Recode it; a continuous marker goes in {option('marker')}, with "
            f"{option('cuts')}, and one of high and low without."
        )
    return column.astype(object).map(meaning).astype(float)


def counts_of(
    table: pd.DataFrame, count: str | None, results: Sequence[pd.Series], notes: list[Note]
) -> pd.Series | None:
    """Give the patients that each row stands for; None where each row is a patient."""
    patterns = pd.concat(results, axis=1)
    if count is None:
        count = _count_column(table, patterns)
        if count is None:
            return None
        notes.append(
            Note(
                "rows-are-patterns",
                f"Each row is a pattern of results, and '{shorten(count)}' was taken as its number of patients.",
            )
        )
    counts = numbers(table, count)
    counts = counts.mask(counts.isna() & patterns.isna().all(axis=1), 0)
    if (wrong := ~((counts >= 0) & (counts % 1 == 0)).to_numpy()).any():
        cells = cells_of(counts).fillna("nothing")
        cell = cells[wrong].iloc[0]
        raise InputError(f"{place(cells, cell)} holds {cell} where a whole number of patients is needed. Correct it.")
    if counts.sum() > _MOST_PATIENTS:
        raise InputError(f"'{shorten(count)}' adds up to over {_MOST_PATIENTS:,.0f} patients. Check {option('count')}.")
    return counts


def _count_column(table: pd.DataFrame, patterns: pd.DataFrame) -> str | None:
    """Find the column of patients where rows plainly are patterns, and stop where they may be."""
    named = (name for name in table if _COUNT_NAME.fullmatch(name_key(name)) and name not in patterns)
    count = next((name for name in named if is_numeric(table, name)), None)
    identified = any(holds_identifiers(table, name) for name in table)
    tabulated = (patterns.nunique() <= 2).all() and not patterns.duplicated().any()
    if count is None:
        if tabulated and not identified and len(patterns) > 2 ** (patterns.shape[1] - 1):
            raise InputError(
                "No pattern of results occurs twice, so the rows seem to be patterns and not patients. Name the "
                f"column that counts the patients with {option('count')}."
            )
        return None
    if identified == tabulated:
        raise InputError(
            f"Column '{shorten(count)}' may count the patients of each row. If it does, give "
            f"{option('count', shorten(count))}; if each row is one patient, rename the column."
        )
    return count if tabulated else None


def all_patterns(tests: int) -> np.ndarray:
    """Give every pattern of results, a row each, in the order of binary numbers."""
    return (np.arange(2**tests)[:, None] >> np.arange(tests)[::-1]) & 1


def tally(results: np.ndarray, counts: np.ndarray | None = None) -> np.ndarray:
    """Count the patients with each of ``all_patterns``."""
    tests = results.shape[1]
    return np.bincount(results.astype(int) @ (1 << np.arange(tests)[::-1]), counts, 2**tests).astype(float)
