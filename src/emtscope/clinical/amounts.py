"""Read times and doses as people write them: '8h', 'Day 3', 'TGFb_500nM', 'untreated', '1d_rm'."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import decimal_mark

_TIMES = {
    "s|secs?|seconds?": 1 / 3600,
    "mins?|minutes?|'": 1 / 60,
    "h|hrs?|hours?|hp[it]": 1,
    "d|days?|dp[it]": 24,
    "w|wks?|weeks?": 168,
    "mos?|months?": 730.5,
    "y|yrs?|years?": 8766,
}
_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1}
_VOLUMES = {"ul": 1e-6, "ml": 1e-3, "l": 1}
# Each spelling, with what it measures and its size.
_UNITS: dict[str, tuple[str, float]] = {
    **{spelling: ("time", hours) for spelling, hours in _TIMES.items()},
    **{f"{p}m|{p}mol/l": ("molar", size) for p, size in _PREFIXES.items()},
    **{f"{p}g[/_. ]?{v}": ("mass/volume", size / of) for p, size in _PREFIXES.items() for v, of in _VOLUMES.items()},
    **{f"{p}g[/_. ]?kg": ("mass/mass", size) for p, size in _PREFIXES.items()},
    **{f"{p}g": ("mass", size) for p, size in _PREFIXES.items() if p},
    "gy": ("radiation", 1),
    "cgy": ("radiation", 0.01),
}
_AMOUNT = re.compile(
    rf"(?:(?<![a-z])(?P<before>{'|'.join(_TIMES)})(?P<gap>[ _.]*-?)|(?<![^ ])(?P<minus>-)|(?<![a-z])t)?"
    r"(?P<number>\d+(?:[.,p]\d+)?(?:e[-+]?\d{1,2}(?!\d))?|(?<![^ ])\.\d+)"
    rf"(?(before)|(?:[ _-]*(?P<after>{'|'.join(_UNITS)})(?![a-z]))?)"
)
_UNTREATED = re.compile(
    r"(?:(?:vehicle|dmso|untreated|neg(?:ative)?) )?(?:control|ctrl?|con)|un(?:treated|stim(?:ulated)?|induced)|"
    r"no(?:ne| ?t(?:reatment|reated)?| drug| tgf\w*)?|ut|nt|veh(?:icle)?|dmso|pbs|etoh|mock|base(?:line)?|basal|"
    r"parental|naive|pre ?(?:treat\w*|dose)?|before"
)
_REMOVAL = re.compile(
    r"(?<![a-z])(?:(?:after|post)[ _-]?)?(?:rm|remov(?:al|ed)|wash(?:[ _-]?out|ed)?|wo|withdraw(?:al|n)|wd|"
    r"recovery|off|released?|revers(?:al|ion))(?![a-z])"
)


class Amount(NamedTuple):
    """A time or dose, in one unit for all the values; ``removed`` if it counts from the end of the treatment."""

    size: float
    removed: bool = False


class AmbiguousError(Exception):
    """The values do not say how they are ordered. The text is the reason, as a clause."""


class _Reading(NamedTuple):
    number: str
    unit: str
    negative: bool

    @property
    def is_zero(self) -> bool:
        return not re.search("[1-9]", self.number.partition("e")[0])


def read_amounts(values: Sequence[str], where: str) -> dict[str, Amount]:
    """Give each value's amount. The values must be alike but for one number and its unit; a control is zero."""
    plain = {value: _plain(value) for value in values}
    texts = {value: _REMOVAL.sub(" ", text) for value, text in plain.items()}
    readings = {value: _readings(text, list(texts.values())) for value, text in texts.items()}
    shared = set.intersection(*(set(_words(text)) for text in texts.values()))
    untreated = [
        value
        for value, text in texts.items()
        if _UNTREATED.fullmatch(" ".join(word for word in _words(text) if word not in shared))
    ]
    removed = [value for value in values if texts[value] != plain[value]]
    # A lone 'washout' needs no time.
    untimed = removed if len(removed) == 1 and not readings[removed[0]] else []
    chosen = _in_one_frame({value: own for value, own in readings.items() if value not in (*untreated, *untimed)})
    sizes = _sizes(chosen, where)
    if untreated and min(sizes.values(), default=0) < 0:
        raise AmbiguousError(f"'{shorten(untreated[0])}' has no place among values under zero")
    return {value: Amount(sizes.get(value, 0.0), value in removed) for value in values}


def _plain(value: str) -> str:
    text = unicodedata.normalize("NFKC", value).casefold().strip()
    return text.replace("\N{GREEK SMALL LETTER MU}", "u").replace("\N{MINUS SIGN}", "-").replace("mcg", "ug")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _readings(text: str, everyone: list[str]) -> dict[str, _Reading]:
    """Give each number that could be the amount, by the words that would be left."""
    readings = {}
    for found in _AMOUNT.finditer(text):
        # The hyphen of 'day-1' is a sign, unless every day has one.
        hyphen = (found["gap"] or "").endswith("-") and any(
            re.search(rf"{found['before']}[ _.]*\d", t) for t in everyone
        )
        frame = " ".join(_words(f"{text[: found.start()]} {text[found.end() :]}"))
        unit = found["before"] or found["after"] or ""
        readings[frame] = _Reading(found["number"].replace("p", "."), unit, hyphen or bool(found["minus"]))
    return readings


def _in_one_frame(readings: dict[str, dict[str, _Reading]]) -> dict[str, _Reading]:
    """Choose the number that varies. A value of zero, as in '0h' beside 'TGFb 8h', need not share the others' words."""
    if wordy := [value for value, own in readings.items() if not own]:
        raise AmbiguousError(f"'{shorten(wordy[0])}' is no time, dose or name of a control")
    not_zero = {value: own for value, own in readings.items() if not _is_zero(list(own.values()))}
    for among in filter(None, (readings, not_zero)):
        frames = set.intersection(*map(set, among.values()))
        if len(frames) > 1:
            frames = {frame for frame in frames if all(own[frame].unit for own in among.values())}
        if len(frames) == 1:
            return {value: own[next(iter(frames))] for value, own in among.items()}
    if not readings:
        return {}
    raise AmbiguousError(f"its values ({listing(readings, 4)}) differ in more than one time or dose")


def _is_zero(readings: list[_Reading]) -> bool:
    """Tell 'TGFB1 0h' from '0uM 8h', which also holds another amount."""
    return any(one.is_zero for one in readings) and all(one.is_zero or not one.unit for one in readings)


def _sizes(readings: dict[str, _Reading], where: str) -> dict[str, float]:
    mark = decimal_mark([one.number for one in readings.values()], where)
    readings = {value: one for value, one in readings.items() if not one.is_zero}
    written = {one.unit for one in readings.values()}
    units = {unit: _unit(unit) for unit in written}
    if "m" in written and len(written) > 1 and any(kind == "time" for kind, _ in units.values()):
        units["m"] = "time", _minutes_or_months({size for kind, size in units.values() if kind == "time"})
    kinds = {units[one.unit][0]: value for value, one in readings.items()}
    if len(kinds) > 1:
        first, second = (shorten(value) for value in list(kinds.values())[:2])
        raise AmbiguousError(f"the units of '{first}' and '{second}' cannot be compared")
    if odd := [value for value, one in readings.items() if {".": ",", ",": "."}[mark] in one.number]:
        raise AmbiguousError(f"'{shorten(odd[0])}' has another decimal mark than the other values")
    sizes = {
        value: float(one.number.replace(mark, ".")) * units[one.unit][1] * (-1 if one.negative else 1)
        for value, one in readings.items()
    }
    # 1000 nM and 1 uM must come out equal.
    return {value: float(f"{size:.12g}") for value, size in sizes.items()}


def _unit(written: str) -> tuple[str, float]:
    return next((unit for spelling, unit in _UNITS.items() if re.fullmatch(spelling, written)), ("", 1))


def _minutes_or_months(others: set[float]) -> float:
    if min(others) <= _TIMES["h|hrs?|hours?|hp[it]"] and max(others) < _TIMES["w|wks?|weeks?"]:
        return _TIMES["mins?|minutes?|'"]
    if min(others) > _TIMES["d|days?|dp[it]"]:
        return _TIMES["mos?|months?"]
    raise AmbiguousError("'m' could mean minutes or months")
