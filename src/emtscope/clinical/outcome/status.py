"""Event status as people write it. Where a column could mean two things, nothing is guessed."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.codes import without_coded_levels
from emtscope.clinical.columns import cells_of, level_key, levels, name_words, unwrapped
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import listing, phrases, shorten
from emtscope.tables.cell_text import name_key

_EVENT = re.compile(
    r"dead|death|died|deceased|expired|event|fail(ed|ure)|"
    r"(recur(red|rence)|relapsed?|progress(ed|ion))([/ ]progressed)?"
)
_NO_EVENT = re.compile(
    r"alive|living|censor(ed)?|ned|lost( to follow.?up)?|(disease|event|relapse|recurrence|progression).?free|"
    r"(no|not|non).?(event|relapsed?|recur(red|rence)|progress(ed|ion))"
)
_ANSWERS = dict.fromkeys(("1", "yes", "y", "true"), True) | dict.fromkeys(("0", "no", "n", "false"), False)
_EVENT_NAME = re.compile(
    r"^status$|dead|death|died|deceased|expired|mortal|event|fail|relaps|recur|progress|metasta|re[cz]idiv|"
    r"^(dod|observed)$"
)
_EVENT_WORDS = {"met", "mets", "dm", "lr", "bcr", "prog", "rec", "tod", "tot", "verstorben", "deces", "décès", "obito"}
# Words that name a status without saying which way it runs, so that the convention holds: 1 is the event.
_NEUTRAL_WORD = re.compile(
    r"(fu|os|[a-z]{1,3}fs)?(status|stat|state|ind|indicator|flag|code|bin|binary)?\d*|[a-z]{1,3}f[is]|d?[cd]ss|ttp|tdm|"
    r"outcome|end(point)?|delta|evt?|[desy]|\d+[a-z]*|years?|months?|overall|survival|vital|disease|free|patient|last|"
    r"follow(up)?|up|at|demographic|ch1"
)
_NOT_EVENT = re.compile(r"(no[nt]?|un|kein|sans|sin)(dead|death|event|relaps|recur|progress|metasta|re[cz]idiv)")
_EARLIER = 1.64
"""How many standard errors earlier the events must come, where only the times say which value they are."""
# Under such a name, 1 or 'yes' may well mean that nothing happened.
_INVERTED_NAME = re.compile(
    r"alive|living|survived|survivor|cens|cnsr|remission|cured|respon|^vital$|(free|surviv)(?!.*(status|event|indicator|death)$)"
)
_DENIAL = {"no", "not", "non", "without", "ned", "stable", "control", "controlled"}
# By convention 1 is the event in 'disease_free_status', but 'yes' there is not.
_INVERTED_FOR_WORDS = re.compile(r"(free|surviv|^(os|[dpr]fs))(?!.*(event|death)$)")
_NUMBERED = re.compile(r"([01]) ?: ?(.+)")


def event_status(
    table: pd.DataFrame, name: str, event_values: Sequence[str], notes: list[Note]
) -> tuple[pd.Series, str]:
    """Give 1, 0 or NaN for each row, and the mapping in words. ``event_values`` states which values are events."""
    status = levels(table, unwrapped(table, name, "factor") or name, most=None)
    if not unwrapped(table, name, "factor"):
        status = without_coded_levels(status, notes)
    column, values = shorten(status.name), list(status.cat.categories)
    if not values:
        raise InputError(
            f"The status column '{column}' is empty for these samples. Choose another with {option('event')}."
        )
    if event_values:
        wanted = {level_key(str(value)) for value in event_values}
        if absent := wanted - {level_key(value) for value in values}:
            raise InputError(
                f"{option('event_values')} names {listing(absent)}, but '{column}' holds {listing(values, 8)}."
            )
        meaning: dict[str, bool | None] = {value: level_key(value) in wanted for value in values}
    else:
        meaning = {value: _meaning(level_key(value), str(status.name)) for value in values}
    if None in meaning.values():
        tally = phrases((f"'{shorten(value)}' {n:,} times" for value, n in status.value_counts(sort=False).items()), 6)
        raise InputError(
            f"The status column '{column}' is ambiguous: it holds {tally}, and its name and values do not settle "
            f"which is the event. List the values that are events with {option('event_values')}; all others then "
            f"count as censored, so leave out any that means unknown with {option('where', f'{status.name}!=VALUE')}."
        )
    events, others = ([value for value in values if meaning[value] is side] for side in (True, False))
    mapping = (
        f"In '{column}', {listing(events) or 'nothing'} means an event and {listing(others) or 'nothing'} means none."
    )
    return status.astype(object).map(meaning).astype(float), mapping


def _meaning(value: str, column: str) -> bool | None:
    if numbered := _NUMBERED.fullmatch(value):
        # cBioPortal's number says what its words may not, but the two must not disagree.
        in_words = _meaning(numbered[2], column)
        return numbered[1] == "1" if in_words in (None, numbered[1] == "1") else None
    if value in _ANSWERS:
        return _ANSWERS[value] if _says_event(value, column) else None
    return True if _EVENT.fullmatch(value) else False if _NO_EVENT.fullmatch(value) else None


def _says_event(answer: str, column: str) -> bool:
    """By convention 1 and True mark the event, unless the name says otherwise; 'yes' needs a name that says so."""
    key = name_key(column)
    if _INVERTED_NAME.search(key) or _DENIAL & set(name_words(column)) or _NOT_EVENT.match(key):
        return False
    if answer.isdigit():
        return True
    if answer in ("true", "false"):
        return not (_INVERTED_FOR_WORDS.search(key) and re.search("free|surviv", key))
    return not _INVERTED_FOR_WORDS.search(key) and _names_an_event(column)


def _names_an_event(column: str) -> bool:
    return bool(_EVENT_NAME.search(name_key(column)) or _EVENT_WORDS & set(name_words(column)))


def check_direction(table: pd.DataFrame, status: pd.Series, times: pd.Series | None, notes: list[Note]) -> None:
    """Under a name that is not understood, 1 may as well mean alive. The times must then bear out that it does not."""
    name, written = str(status.name), {level_key(cell) for cell in cells_of(table[status.name]).dropna().unique()}
    numbered = bool(written & {"0", "1"})
    # True under 'OS' may say that the patient survived.
    doubtful = not numbered and _INVERTED_FOR_WORDS.search(name_key(name)) and "stat" not in name_key(name)
    conventional = times is None or all(map(_NEUTRAL_WORD.fullmatch, name_words(name))) or _names_an_event(name)
    if not written & {"0", "1", "true", "false"} or (conventional and not doubtful):
        return
    times = status * 0 if times is None else times
    known = (status.notna() & times.notna()).to_numpy()
    one, event = "1" if numbered else "True", status.to_numpy()[known] == 1
    pairs = int(event.sum()) * int((~event).sum())
    if not pairs:
        return
    # Mann and Whitney's statistic: events cut follow-up short, so they come before most censorings.
    later = times[known].rank().to_numpy()[event].sum() - event.sum() * (event.sum() + 1) / 2
    if (pairs / 2 - later) / np.sqrt(pairs * (len(event) + 1) / 12) < _EARLIER:
        raise InputError(
            f"Neither the name of '{shorten(name)}' nor the times show whether {one} means an event or censoring. "
            f"Name the value that means an event: {option('event_values', [one])} or "
            f"{option('event_values', ['0' if numbered else 'False'])}."
        )
    told = (
        f"The name of '{shorten(name)}' does not say which value is the event. {one} was taken as the event, because "
        f"those patients have the shorter times. Confirm or correct that with {option('event_values')}."
    )
    notes.append(caution("event-inferred", told))
