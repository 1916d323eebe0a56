"""Times as users state them, such as '5y', and as a paper shows them, in years or months."""

import math
import re
from typing import NamedTuple, TypeAlias

import numpy as np

from emtscope.clinical.outcome.read import Outcome
from emtscope.clinical.outcome.time_units import DAYS_IN, unit_spelt
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import number, shorten

Time: TypeAlias = float | str
"""A number in the unit of the follow-up times, or one with a unit of its own, as in '5y' or '18 months'."""
_STATED = re.compile(r"(.*?)\s*([^\W\d_]*)")
_YEARS_FROM, _MONTHS_FROM = 3 * DAYS_IN["years"], DAYS_IN["years"]


class ShownUnit(NamedTuple):
    """The unit in which figures and sentences give times, and how many of the data's units make one of it."""

    name: str
    length: float

    def in_words(self, time: float) -> str:
        """Give '2.5 years' for a time in the data's unit."""
        shown = number(time / self.length)
        return f"{shown} {self.name.removesuffix('s' * (shown == '1'))}".rstrip()


def shown_unit(unit: str, span: float) -> ShownUnit:
    """Turn days or weeks into months if they ``span`` a year, and into years if three. Other units stay."""
    if (days := DAYS_IN.get(unit_spelt(unit))) is None:
        return ShownUnit(unit, 1.0)
    if days >= DAYS_IN["months"] or span * days < _MONTHS_FROM * 0.99:
        return ShownUnit(unit_spelt(unit), 1.0)
    name = "years" if span * days >= _YEARS_FROM * 0.99 else "months"
    return ShownUnit(name, DAYS_IN[name] / days)


def stated_time(given: Time, outcome: Outcome, keyword: str) -> float:
    """Give the value of the option ``keyword`` in the unit of the follow-up times."""
    parts = _STATED.fullmatch(str(given).strip())
    try:
        value, word = (float(parts[1]), parts[2]) if parts else (math.nan, "")
    except ValueError:
        value, word = math.nan, ""
    if not 0 < value < math.inf or (word and not unit_spelt(word)):
        raise InputError(f"{option(keyword)} takes a time above zero, such as 60 or 5y, not '{shorten(given)}'.")
    if not word:
        return value
    if not (own := unit_spelt(outcome.time_unit)):
        raise InputError(
            f"{option(keyword, given)} has a unit, but that of '{shorten(outcome.time_name)}' is not known. State it "
            f"with {option('time_unit')}, as days, weeks, months or years."
        )
    # Five years must be exactly 60 months, for those whose follow-up ends there.
    return round(value * DAYS_IN[unit_spelt(word)] / DAYS_IN[own], 9)


def end_of_axis(given: Time | None, outcome: Outcome) -> float | None:
    """Read ``max_time``, and refuse one so early that it was surely meant in a longer unit."""
    if given is None:
        return None
    end = stated_time(given, outcome, "max_time")
    if end < np.quantile(outcome.time[outcome.event > 0], 0.1, method="lower"):
        raise InputError(
            f"{option('max_time')} ends the curves at {outcome.in_words(end)}, before nine in ten events. Give it in "
            f"the unit of '{shorten(outcome.time_name)}', or add its own, as in {option('max_time', '5y')}."
        )
    return end
