"""Find by its values the column that tells patients apart, where a patient has several rows."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, holds_identifiers, name_words
from emtscope.clinical.dates import holds_dates
from emtscope.tables.cell_text import mostly_numeric

_BY_CHANCE = 1e-4
_BY_CHANCE_FOR_A_CODE = 0.02
_FOLLOWS = 0.7
_FEWEST_PATIENTS = 10
_MOST_ROWS = 10_000
_WHOLE = re.compile(r"\d+(\.0)?")


def repeating_identifier(table: pd.DataFrame, outcome: Sequence[pd.Series] = ()) -> str | None:
    """Give the column whose repeats are the same patient again, or None.

    Rows that share its value must share their ``outcome`` (time first, then status) more than chance allows, which
    rows of one centre, plate or age do not. Where nothing else tells the rows apart, sharing their age will do too.
    """
    if len(table) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(len(table), _MOST_ROWS, replace=False)
        table, outcome = table.iloc[rows], [column.iloc[rows] for column in outcome]
    taken = {column.name for column in outcome}
    columns = {name: cells_of(table[name]) for name in table if name not in taken and _could_identify(table[name])}
    codes = {
        name: holds_identifiers(table, name) or not mostly_numeric(c.dropna()[:200]) for name, c in columns.items()
    }
    codes = {name: code for name, code in codes.items() if _is_identifier(columns[name], code, outcome)}
    distinct = {name: columns[name].nunique() for name in codes}
    finest = max((distinct[name] for name in codes if codes[name]), default=0)
    finest = len(table) if table.index.name == "sample" else finest
    age = next((table[c] for c in table if "age" in name_words(c) and table[c].nunique() >= _FEWEST_PATIENTS), None)
    merit = {}
    for name, code in codes.items():
        if distinct[name] == columns[name].count():
            continue
        keys = columns[name].str.casefold().to_numpy()
        leads = (code or name == table.columns[0]) and distinct[name] >= finest
        # Among names that hardly ever repeat, one repeat with its outcome is no coincidence.
        limit = _BY_CHANCE if not leads else 1 if code and distinct[name] >= 0.9 * len(table) else _BY_CHANCE_FOR_A_CODE
        repeats = _repeats(keys, outcome, limit)
        if not repeats and leads and distinct[name] >= _FEWEST_PATIENTS and "age" not in name_words(name):
            if age is not None and (code or abs(_correlation(columns[name], age)) < _FOLLOWS):
                repeats = _repeats(keys, [age], _BY_CHANCE)
            elif not outcome:
                repeats = _repeats(keys, [cells_of(table[c]).fillna("") for c in table if c != name], _BY_CHANCE)
        if repeats:
            merit[name] = (code, repeats, holds_identifiers(table, name))
    return max(merit, key=merit.__getitem__, default=None)


def _could_identify(column: pd.Series) -> bool:
    return 2 * column.count() > len(column) and column.nunique() > 2


def _is_identifier(cells: pd.Series, code: bool, outcome: Sequence[pd.Series]) -> bool:
    """Dates, measurements and the time itself in another unit go with the outcome without naming anybody."""
    if code:
        return not holds_dates(cells)
    if not outcome or not all(map(_WHOLE.fullmatch, cells.dropna().unique())):
        return False
    follows = _correlation(cells, outcome[0])
    # The later the date of entry, the shorter the follow-up; but so too for numbers that were given out in order.
    return not (follows > _FOLLOWS or (follows < -_FOLLOWS and cells.astype(float).min() > 1900))


def _correlation(*columns: pd.Series) -> float:
    values = {i: pd.to_numeric(column, errors="coerce").to_numpy(float) for i, column in enumerate(columns)}
    return float(pd.DataFrame(values).corr("spearman").iloc[0, 1])


def _repeats(keys: np.ndarray, shared: Sequence[pd.Series], limit: float) -> int:
    """Count the further rows of a key that repeat ``shared``; 0 if their chance of that is over ``limit``."""
    rows = pd.DataFrame({"key": keys} | {str(i): column.array for i, column in enumerate(shared)}).dropna()
    if rows.empty or rows.shape[1] == 1:
        return 0
    rows["value"] = rows.groupby(list(rows.columns[1:]), sort=False, observed=True).ngroup()
    groups = rows.groupby("key", sort=False)["value"].agg(["size", "nunique", "first"])
    share = rows.drop_duplicates(["key", "value"])["value"].value_counts(normalize=True)
    groups = groups[groups["size"] > 1]
    alike = groups[groups["nunique"] == 1]
    unlike_by_chance = sum(n * (1 - (share**size).sum()) for size, n in groups["size"].value_counts().items())
    log_chance = (np.log(share[alike["first"]].to_numpy()) * (alike["size"] - 1)).sum()
    if len(groups) - len(alike) > 0.2 * unlike_by_chance or log_chance > np.log(limit):
        return 0
    return int((alike["size"] - 1).sum())
