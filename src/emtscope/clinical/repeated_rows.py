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
_SUFFIXES = (r"[-_. #/][^\W_]{1,12}$", r"(?<=\d)[A-Za-z]{1,2}\d?$", r"([.#]\d| ?\(\w{1,6}\))$")
_MOST_SUFFIXES = 12
_OF_A_SET = re.compile(r"pair|match|strat|twin|family|(^| )set( |$)")
_CASE_OR_CONTROL = re.compile(r"\b(cases?|controls?|ctrl|(un)?exposed)\b")
_SELDOM_ALIKE, _TIMES_CHANCE, _FEWEST_COPIES = 0.05, 5, 5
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
            if _are_matched_sets(table, name, keys, outcome):
                continue
            if age is not None and (code or abs(_correlation(columns[name], age)) < _FOLLOWS):
                repeats = _repeats(keys, [age], _BY_CHANCE)
            elif not outcome:
                repeats = _repeats(keys, [cells_of(table[c]).fillna("") for c in table if c != name], _BY_CHANCE)
        if repeats:
            merit[name] = (code, repeats, holds_identifiers(table, name))
    return max(merit, key=merit.__getitem__, default=None)


def without_suffixes(names: pd.Series, outcome: Sequence[pd.Series]) -> pd.Series | None:
    """Give P1 for P1_a and P1.2, if the rows that then share a name share their ``outcome`` too; else None."""
    first = ~names.duplicated().to_numpy()
    for suffix in _SUFFIXES:
        stems = names.str.replace(suffix, "", regex=True)
        # Where the copy of P-1 is P-1.2, the first row has no suffix to lose.
        stems = stems.mask(names.isin(stems[stems != names]), names)
        if 1 < stems[first].value_counts().max() <= _MOST_SUFFIXES and _repeats(
            stems.to_numpy()[first], [column[first] for column in outcome], _BY_CHANCE
        ):
            return stems
    return None


def copied_rows(table: pd.DataFrame, times: pd.Series, status: pd.Series) -> np.ndarray:
    """Mark the rows that repeat an earlier one in all but a running number, if far more do than chance allows.

    Only events are judged, since many patients are censored on one day, and those of one centre together.
    """
    none, events = np.zeros(len(table), dtype=bool), ((status == 1) & times.notna()).to_numpy()
    if events.sum() - times[events].nunique() < _FEWEST_COPIES:
        return none
    shared = [
        name for name in table if name not in (times.name, status.name) and table[name].dropna().duplicated().any()
    ]
    # The time in another unit, and the dates that it came from, agree wherever it does.
    shared = [name for name in shared if not _goes_with(cells_of(table[name][events]), times[events])]
    rest = table[shared].astype(str).groupby(shared).ngroup().to_numpy() if shared else np.zeros(len(table))
    rows = pd.DataFrame({"time": times.array, "status": status.array, "rest": rest})
    each = rows[events].groupby(["time", "rest"]).size()
    tied, copies = ((n * (n - 1) / 2).sum() for n in (each.groupby("time").sum(), each))
    # How often two patients are alike is seen in those whose times are close, but not the same.
    near = rows[events].sort_values("time", kind="stable")
    alike = ((near["rest"].diff() == 0)[near["time"].diff() > 0].sum() + 1) / near["time"].nunique()
    past_chance = alike < _SELDOM_ALIKE and copies >= _FEWEST_COPIES + _TIMES_CHANCE * tied * alike
    all_doubled = len(each) >= 2 * _FEWEST_PATIENTS and np.gcd.reduce(each.to_numpy()) > 1
    return (rows.duplicated() & rows["time"].notna()).to_numpy() if past_chance or all_doubled else none


def _goes_with(cells: pd.Series, times: pd.Series) -> bool:
    return holds_dates(cells) or abs(_correlation(cells, times)) > _FOLLOWS


def _are_matched_sets(table: pd.DataFrame, name: str, keys: np.ndarray, outcome: Sequence[pd.Series]) -> bool:
    """Tell a case and its controls, who share their age, from one patient's visits, whose times come in order."""
    if _OF_A_SET.search(" ".join(name_words(name))):
        return True
    several = pd.Series(keys).duplicated(keep=False).to_numpy() & pd.notna(keys)
    for other in table:
        if table[other].nunique() != 2:
            continue
        cells = cells_of(table[other])[several]
        if (cells.groupby(keys[several]).nunique() == 2).mean() < 0.9:
            continue
        if _CASE_OR_CONTROL.search(" ".join(name_words(" ".join([str(other), *cells.dropna().unique()])))):
            return True
        if outcome and other != outcome[-1].name and not holds_identifiers(table, name):
            first, second = outcome[0][several].groupby([cells.to_numpy(), keys[several]]).mean().unstack().to_numpy()
            if min(np.mean(first < second), np.mean(first > second)) > 0.1:
                return True
    return False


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
