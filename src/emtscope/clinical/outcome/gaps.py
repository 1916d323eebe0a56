"""Whether a patient's time or status is known must not follow from the outcome, or those analysed are a biased part."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, is_numeric, name_words, numbers
from emtscope.clinical.dates import holds_dates
from emtscope.clinical.outcome.follow_up import Durations
from emtscope.clinical.outcome.time_units import unit_in_name
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import count, shorten
from emtscope.tables.cell_text import name_key

_FEWEST = 3
_BY_CHANCE = 0.002
_MISSING_APART, _ZERO_APART = 0.15, 0.4
"""How far the shares may differ. Some patients do relapse, or are last seen, on day 0."""
_OF_DEATH = re.compile(r"death|dead|died|^dod$")
_OF_CONTACT = re.compile(r"follow|contact|lastknown|lastseen|lastvisit")


def check_status_known(table: pd.DataFrame, status: pd.Series, timed: np.ndarray) -> None:
    """Stop where only events were written down, and the cells of the other patients left empty."""
    empty = (timed & cells_of(table[status.name]).isna()).sum()
    if (status == 1).any() and empty >= max(2, 0.05 * timed.sum(), 10 * (status[timed] == 0).sum()):
        name = shorten(status.name)
        raise InputError(
            f"'{name}' is empty in {count(empty, 'row')} with a time, and nearly all the others had the event, so the "
            f"empty cells may be the censored patients. If so, fill them in as such, with 0 or Alive. If their status "
            f"is unknown, leave them out with {option('where', f'{name}!=NA')}."
        )


def check_times_known(table: pd.DataFrame, follow_up: Durations, status: pd.Series, patients: np.ndarray) -> None:
    """Stop where time is missing or zero mostly for those with an event, or mostly for those without.

    ``patients`` is None for rows that do not count. A patient has a time if any of their rows does.
    """
    rows = pd.DataFrame({"time": follow_up.times.array, "event": status.array, "patient": patients})
    each = rows.dropna(subset=["event", "patient"]).groupby("patient", sort=False).max()
    missing, events = each["time"].isna().to_numpy(), each["event"].to_numpy() == 1
    name = name_key(follow_up.times.name)
    for side, who, partner in ((events, "with", _OF_DEATH), (~events, "without", _OF_CONTACT)):
        lacking = ~(rows["time"] > 0) & rows["patient"].isin(each.index[side & ~(each["time"] > 0)])
        # The day of death is no stand-in for that of a relapse.
        suits = who == "without" or _OF_CONTACT.search(name)
        other = _other_times(table, follow_up, partner, lacking.to_numpy()) if suits else None
        half_of_a_pair = other and (_OF_CONTACT.search(name) or _OF_DEATH.search(name))
        for gap, state, apart in (
            (missing, "missing", 0 if half_of_a_pair else _MISSING_APART),
            (missing | (each["time"] == 0).to_numpy(), "missing or 0" if missing.any() else "0", _ZERO_APART),
        ):
            if _mostly_on(side, gap, apart):
                raise InputError(
                    f"'{shorten(follow_up.times.name)}' is {state} for {gap[side].sum():,} of the "
                    f"{count(side.sum(), 'patient')} {who} an event, but for {gap[~side].sum():,} of the "
                    f"{(~side).sum():,} others, which would bias every estimate. "
                    + _way_out(follow_up.columns, other, who == "with")
                )


def _mostly_on(side: np.ndarray, gap: np.ndarray, apart: float) -> bool:
    here, there, total = int(gap[side].sum()), int(gap[~side].sum()), len(side)
    if side.all() or here < _FEWEST or gap[side].mean() - gap[~side].mean() <= apart:
        return False
    from scipy.stats import hypergeom  # slow to load, and seldom needed

    return (not there and 2 * here >= side.sum()) or hypergeom.sf(
        here - 1, total, here + there, side.sum()
    ) < _BY_CHANCE


def _way_out(columns: Sequence[pd.Series], other: str | None, for_events: bool) -> str:
    names = [str(column.name) for column in columns]
    if other is not None:
        both = [other, *names] if for_events else [*names, other]
        return f"Give {option('time', both)}, which takes the first of them that has a value."
    return (
        f"Give the time of the event and that of the last follow-up as {option('time', ['A', 'B'])}, which takes the "
        f"first that has a value. If these times were never recorded, {option('where', f'{shorten(names[-1])}>0')} "
        "analyses the other patients."
    )


def _other_times(table: pd.DataFrame, follow_up: Durations, kind: re.Pattern[str], rows: np.ndarray) -> str | None:
    """Find a column of times of this kind, written as those in use are, that has most of these rows."""
    used = [column.name for column in follow_up.columns]
    for name in table if rows.any() else []:
        if name not in used and kind.search(name_key(name)) and _alike(table, name, used[0]):
            cells = cells_of(table[name])
            if 2 * cells[rows].count() > rows.sum() and cells.nunique() > 2:
                return str(name)
    return None


def _alike(table: pd.DataFrame, name: str, other: str) -> bool:
    if holds_dates(cells_of(table[other])):
        return holds_dates(cells_of(table[name]))
    same_unit = unit_in_name(name) == unit_in_name(other) and "age" not in name_words(name)
    return same_unit and is_numeric(table, name)


def check_deaths_are_not_later(table: pd.DataFrame, follow_up: Durations, status: pd.Series) -> None:
    """The time of last follow-up is often filled in for the dead too, and then lies before their death."""
    first, dead = follow_up.columns[0], (status == 1).to_numpy()
    if not _OF_CONTACT.search(name_key(first.name)):
        return
    name = next((c.name for c in follow_up.columns[1:] if _OF_DEATH.search(name_key(c.name))), None)
    name = name or _other_times(table, follow_up, _OF_DEATH, dead)
    if name is None or holds_dates(cells_of(table[name])):
        return
    death, contact = numbers(table, name), numbers(table, first.name)
    later = (death > contact)[dead].sum()
    if later >= max(_FEWEST, 0.1 * dead.sum()) and (death[(status == 0).to_numpy()] > 0).sum() < 0.1 * dead.sum():
        raise InputError(
            f"In {count(later, 'row')} with an event, '{shorten(first.name)}' lies before '{shorten(name)}', so their "
            f"survival would be cut short. {_way_out([first], name, True)}"
        )
