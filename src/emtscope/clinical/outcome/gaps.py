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
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, shorten
from emtscope.tables.cell_text import name_key

_FEWEST = 3
_BY_CHANCE = 0.002
_MISSING_APART, _ZERO_APART = 0.15, 0.4
"""How far the shares may differ. Some patients do relapse, or are last seen, on day 0."""
_FEW_EVENTS, _TIMES_AS_OFTEN = 0.03, 4
_OF_DEATH = re.compile(r"death|dead|died|^dod$")
_OF_SURVIVAL = re.compile(r"death|dead|died|deceased|expired|vital|mortal|surviv|\bos\b")
_OF_RELAPSE = re.compile(r"relaps|recur|progress|metasta|free|\b([a-z]{1,3}f[si]|ttp|mets?)\b")
_OF_CONTACT = re.compile(r"follow|contact|lastknown|lastseen|lastvisit")


def check_status_known(table: pd.DataFrame, status: pd.Series, timed: np.ndarray) -> None:
    """Stop where only events were written down, and the cells of the other patients left empty."""
    empty = (timed & cells_of(table[status.name]).isna()).sum()
    if (status == 1).any() and empty >= max(2, 0.05 * timed.sum(), 10 * (status[timed] == 0).sum()):
        name = shorten(status.name)
        raise InputError(
            f"'{name}' is empty in {count(empty, 'row')} with a time, and nearly all the others had the event, so the "
            f"empty cells may be the censored patients. If so, fill them in as such, with 0 or Alive. If their status "
            f"is unknown, leave them out with {option('where', f'{status.name}!=NA')}."
        )


def check_times_known(
    table: pd.DataFrame, follow_up: Durations, status: pd.Series, patients: np.ndarray, notes: list[Note]
) -> None:
    """Stop where time is missing or zero mostly for those with an event, or mostly for those without.

    ``patients`` is None for rows that do not count. A patient has a time if any of their rows does.
    """
    rows = pd.DataFrame({"time": follow_up.times.array, "event": status.array, "patient": patients})
    each = rows.dropna(subset=["event", "patient"]).groupby("patient", sort=False).max()
    missing, events = each["time"].isna().to_numpy(), each["event"].to_numpy() == 1
    name = name_key(follow_up.times.name)

    def described(gap: np.ndarray, side: np.ndarray, state: str) -> str:
        return (
            f"{all_of([repr(shorten(c.name)) for c in follow_up.columns])} {'are' if follow_up.columns[1:] else 'is'} "
            f"{state} for {gap[side].sum():,} of the {count(side.sum(), 'patient')} "
            f"{'with' if side is events else 'without'} an event, but for {gap[~side].sum():,} of the "
            f"{(~side).sum():,} others"
        )

    # Events without a time are lost events. Censored patients without one were only never followed.
    only_events = missing[events].sum() >= _FEWEST and missing[events].mean() > max(
        _FEW_EVENTS, _TIMES_AS_OFTEN * missing[~events].sum() / max(1, (~events).sum())
    )
    for side, partner in ((events, _OF_DEATH), (~events, _OF_CONTACT)):
        lacking = (~(rows["time"] > 0) & rows["patient"].isin(each.index[side & ~(each["time"] > 0)])).to_numpy()
        # The day of death is no stand-in for that of a relapse.
        suits = side is not events or _is_of_death(table, status)
        other = _other_times(table, follow_up, partner, lacking) if suits else None
        half_of_a_pair = other and (_OF_CONTACT.search(name) or _OF_DEATH.search(name))
        for gap, state, apart in (
            (missing, "missing", 0 if half_of_a_pair or (only_events and side is events) else _MISSING_APART),
            (missing | (each["time"] == 0).to_numpy(), "missing or 0" if missing.any() else "0", _ZERO_APART),
        ):
            if _mostly_on(side, gap, apart):
                other = other or _filling_column(table, follow_up, lacking, deaths=suits)
                way_out = _both_columns(follow_up.columns, other, side is events)
                if other is None and 2 * gap[side].sum() < side.sum() and not follow_up.columns[1:]:
                    rest = option("where", f"{follow_up.times.name}{'!=NA' if state == 'missing' else '>0'}")
                    way_out += f" If these times were never recorded, {rest} leaves them out; report that bias."
                raise InputError(f"{described(gap, side, state)}, which would bias every estimate. {way_out}")
    if only_events:
        told = f"{described(missing, events, 'missing')}. Without those events, survival is overestimated."
        notes.append(caution("events-without-time", told))


def _is_of_death(table: pd.DataFrame, status: pd.Series) -> bool:
    """Tell whether the event is death, by the words of the status or by who has a time of death."""
    dead = (status == 1).to_numpy()
    said = " ".join([*name_words(status.name), *map(str.casefold, cells_of(table[status.name])[dead].unique())])
    if _OF_RELAPSE.search(said):
        return False
    deaths = (cells_of(table[name])[dead] for name in table if _OF_DEATH.search(name_key(name)))
    return bool(_OF_SURVIVAL.search(said)) or any(cells.count() >= 0.9 * dead.sum() for cells in deaths)


def _mostly_on(side: np.ndarray, gap: np.ndarray, apart: float) -> bool:
    here, there, total = int(gap[side].sum()), int(gap[~side].sum()), len(side)
    if side.all() or here < _FEWEST or gap[side].mean() - gap[~side].mean() <= apart:
        return False
    from scipy.stats import hypergeom  # slow to load, and seldom needed

    return (not there and 2 * here >= side.sum()) or hypergeom.sf(
        here - 1, total, here + there, side.sum()
    ) < _BY_CHANCE


def _both_columns(columns: Sequence[pd.Series], other: str | None, for_events: bool) -> str:
    names = [str(column.name) for column in columns]
    if other is None:
        return (
            f"Fill in the time of their {'event' if for_events else 'last follow-up'}, or name its column too: "
            f"{option('time', [*names, 'COLUMN'])} takes the first that has a value."
        )
    both = [other, *names] if for_events else [*names, other]
    return (
        f"If '{shorten(other)}' holds their times, give {option('time', both)}, which takes the first of them that has "
        "a value."
    )


def _filling_column(table: pd.DataFrame, follow_up: Durations, lacking: np.ndarray, *, deaths: bool) -> str | None:
    """Find, whatever its name, a column that has the ``lacking`` times, and elsewhere nothing or the same time."""
    used, timed = [column.name for column in follow_up.columns], (follow_up.times > 0).to_numpy()
    dated = holds_dates(cells_of(table[used[0]]))
    for name in table:
        if name in used or (not deaths and _OF_DEATH.search(name_key(name))):
            continue
        cells = cells_of(table[name])
        values = pd.to_numeric(cells, errors="coerce")
        held = cells.notna().to_numpy() if dated else (values > 0).to_numpy()
        if held[lacking].mean() > 0.8 and cells[lacking].nunique() > 2 and holds_dates(cells) == dated:
            agrees = ~held | (values == follow_up.times).to_numpy()
            if _OF_CONTACT.search(name_key(name)) or not timed.any() or agrees[timed].mean() > 0.7:
                return str(name)
    return None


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
    if not _OF_CONTACT.search(name_key(first.name)) or not _is_of_death(table, status):
        return
    name = next((c.name for c in follow_up.columns[1:] if _OF_DEATH.search(name_key(c.name))), None)
    name = name or _other_times(table, follow_up, _OF_DEATH, dead)
    if name is None or holds_dates(cells_of(table[name])):
        return
    death, contact = numbers(table, name), numbers(table, first.name)
    later = (death > contact)[dead].sum()
    if later >= max(_FEWEST, 0.1 * dead.sum()) and (death[(status == 0).to_numpy()] > 0).sum() < 0.1 * dead.sum():
        raise InputError(
            f"In {count(later, 'row')} with an event, '{shorten(first.name)}' is earlier than '{shorten(name)}', so "
            f"their survival would be cut short. {_both_columns([first], name, True)}"
        )
