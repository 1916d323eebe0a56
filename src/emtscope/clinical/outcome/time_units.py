"""The unit of a column of times, from its name or from a column of units."""

import re

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, name_words, place
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import name_key

DAYS_IN = {"seconds": 1 / 86_400, "minutes": 1 / 1440, "hours": 1 / 24, "days": 1, "weeks": 7, "months": 30.4375,
           "years": 365.25}  # fmt: skip
_SPELLINGS = {
    "seconds": "sec(ond)?s?", "minutes": "min(ute)?s?", "hours": "h|hrs?|hours?", "days": "d|days?|tagen?|jours?",
    "weeks": "w|wks?|weeks?|wochen", "months": "m|mos?|mons?|mths?|months?|monaten?|mois",
    "years": "y|yrs?|years?|jahren?|ans",
}  # fmt: skip
_SPAN = re.compile(r"-?\d+(\.\d+)? days?( \+?\d\d:\d\d:[\d.]+)?")
_FEWEST = 10
_TIMES_APART = 10


def unit_spelt(word: str) -> str:
    """Give 'months' for 'Mo.', and '' for a word that is no unit of time."""
    return next((unit for unit, spelt in _SPELLINGS.items() if re.fullmatch(spelt, name_key(word))), "")


def unit_in_name(name: object) -> str:
    """Give 'days' for 'os_days', but nothing for 'os_5year', which names a horizon."""
    found = re.search(
        r"(?<!\d)(day|week|month|year|hour|minute)", re.sub(r"(?i)\d+[\W_]?(y|yr|year)s?", "", str(name)).lower()
    )
    spelt = (unit_spelt(word) for word in name_words(name)[1:] if len(word) > 1 and word != "min")
    return f"{found[1]}s" if found else next(filter(None, spelt), "")


def holds_spans(cells: pd.Series) -> bool:
    """Tell whether a column of text is of differences between dates, which pandas and R write as '712 days'."""
    held = cells.dropna().unique()
    return len(held) > 0 and all(map(_SPAN.fullmatch, held))


def units_of(table: pd.DataFrame, times: pd.Series) -> pd.Series:
    """Give the unit of each row's time, or ''."""
    if holds_spans(cells_of(table[times.name][:1000])):
        return pd.Series("days", times.index)
    stated = _unit_column(table, times)
    if stated is None:
        return pd.Series(unit_in_name(times.name), times.index)
    units = stated.map({cell: unit_spelt(cell) for cell in stated.dropna().unique()}).fillna("").astype(str)
    known = units[times.notna() & (units != "")].unique()
    if len(known) < 2:
        return pd.Series(known[0] if len(known) else unit_in_name(times.name), times.index)
    if (unknown := ((times > 0) & (units == "")).to_numpy()).any():
        cells = stated.fillna("nothing")[unknown]
        raise InputError(
            f"{place(cells, cells.iloc[0])} holds '{shorten(cells.iloc[0])}' where the unit of '{shorten(times.name)}' "
            f"is needed, as other rows are in {listing(known)}. Write its unit there."
        )
    return units.mask(units == "", known[0])


def check_one_unit(table: pd.DataFrame, times: pd.Series, events: np.ndarray) -> None:
    """Stop where a group's times, with and without an event, are all many times shorter than those of the rest."""
    values = times.to_numpy()
    for name in _few_valued(table):
        codes, groups = pd.factorize(table[name])
        for code, group in enumerate(groups):
            for short, rows in ((codes == code, "is"), ((codes != code) & (codes >= 0), "is not")):
                if _in_a_larger_unit(values, events, short, ~short & (codes >= 0)):
                    raise InputError(
                        f"'{shorten(times.name)}' seems to mix units: it ends at {values[short].max():,.4g} where "
                        f"'{shorten(name)}' {rows} '{shorten(group)}', and runs to {values.max():,.6g} elsewhere. "
                        f"Add a column '{shorten(times.name)}_unit' with each row's unit, such as days or months. If "
                        f"all rows are in one unit, state it with {option('time_unit')}."
                    )


def _in_a_larger_unit(times: np.ndarray, events: np.ndarray, short: np.ndarray, rest: np.ndarray) -> bool:
    if min(short.sum(), rest.sum()) < _FEWEST or not 0.15 <= events[short].mean() <= 0.85:
        return False
    # A group that was cut from the times themselves does not reach into the rest, nor spread as they do.
    apart = np.quantile(times[rest], [0.5, 1]) / np.maximum(np.quantile(times[short], [0.5, 1]), 1e-9)
    overlap = times[rest].min() < times[short].max() or times[rest].min() > 2 * times[short].max()
    return bool(overlap and apart.min() >= _TIMES_APART and apart.max() < 3 * apart.min())


def _unit_column(table: pd.DataFrame, times: pd.Series) -> pd.Series | None:
    """Find the column of units that is named after the times, as Xena's 'OS.unit' is, or that their values bear out."""
    key, unclaimed = name_key(times.name), []
    for name in _few_valued(table):
        if not any(map(unit_spelt, map(str, table[name].unique()))):
            continue
        cells = cells_of(table[name])
        units = cells.map({cell: unit_spelt(cell) or None for cell in cells.dropna().unique()})
        if 2 * units.count() <= cells.count():
            continue
        stem, is_unit = re.subn(r"(time)?units?(of)?", "", name_key(name))
        if is_unit and (key.startswith(stem) or key.endswith(stem)) and (stem or not unit_in_name(times.name)):
            unclaimed.append((len(stem), cells))
        elif _evens_out(times, units) and not (is_unit and stem and _owned(table, name, stem)):
            unclaimed.append((-1, cells))
    return max(unclaimed, key=lambda found: found[0])[1] if unclaimed else None


def _few_valued(table: pd.DataFrame) -> list[str]:
    return [name for name in table if table[name][:1000].nunique() <= _FEWEST and table[name].nunique() <= _FEWEST]


def _owned(table: pd.DataFrame, name: str, stem: str) -> bool:
    return any(name_key(other).startswith(stem) for other in table if other != name)


def _evens_out(times: pd.Series, units: pd.Series) -> bool:
    """Tell whether typical times that lie far apart by unit come together once they are converted."""
    typical = times[times > 0].groupby(units[times > 0].to_numpy()).median()
    days = typical * [DAYS_IN[unit] for unit in typical.index]
    return len(typical) > 1 and (days.max() / days.min()) ** 2 < typical.max() / typical.min()
