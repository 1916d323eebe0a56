"""The order of a factor's levels, of which the first is the baseline."""

import re
from collections.abc import Mapping

_MOST_ORDERED = 12
_BASELINE = re.compile(
    r"control|ctrl|normal|untreated|placebo|vehicle|obs|observation|parental|wt|wild.?type|none|neg(ative)?|-|"
    r"no( treatment| therapy)?|never( \w+)?"
)
_NEGATION = re.compile(r"^(no[nt]?|un|without) ?")
_USUAL_ORDERS = (
    ("mss|p ?mmr|proficient", "msi l(ow)?", "msi|d ?mmr|deficient"),
    (
        "very low",
        "low(er|est|risk)?|lo|l",
        "mid(dle)?|medium|moderate|intermediate|m",
        "(?<!very )(high(er|est|risk)?|hi|h)",
        "very high",
    ),
    ("pre(treat\\w*|op\\w*|menopaus\\w*)?|before|baseline", "on|during", "post\\w*|after"),
    ("normal|adjacent", "primary", "recurren\\w+|relapsed?", "metasta\\w+|mets?"),
    ("early|local(i[sz]ed)?", "regional", "late|advanced|distant"),
    ("well", "moderate(ly)?", "poor(ly)?"),
    ("sensitive", "resistant"),
    ("young(er)?", "old(er)?"),
)
_DURATION = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?(min|h|d|w)(?:ours?|rs?|ays?|eeks?|k)?(?![a-z])(.*)")
_HOURS = {"min": 1 / 60, "h": 1, "d": 24, "w": 168}


def in_order(spelling: Mapping[str, str]) -> list[str]:
    """Sort the levels' keys: a control first, then as their words usually run, else by their text and numbers."""
    return _ordered(spelling)[0]


def order_of_words(spelling: Mapping[str, str]) -> list[str]:
    """Give that order only if the words alone settle every place, as 'control, low, high' do; else nothing."""
    keys, settled = _ordered(spelling)
    return keys if settled else []


def _ordered(spelling: Mapping[str, str]) -> tuple[list[str], bool]:
    keys = sorted(spelling, key=_natural)
    if len(keys) > _MOST_ORDERED:
        return sorted(keys, key=lambda key: not _BASELINE.fullmatch(key)), False
    words = {key: _words(spelling[key]) for key in keys}
    # 'KRAS wild type' and 'KRAS mutant' differ as 'wild type' and 'mutant' do.
    own = {key: " ".join(w for w in words[key] if not all(w in other for other in words.values())) for key in keys}
    said = {key: " ".join(words[key]) for key in keys}
    baselines = [
        key
        for key in keys
        if _BASELINE.fullmatch(said[key])
        or _BASELINE.fullmatch(own[key])
        or any(_NEGATION.sub("", form[key]) == form[other] for form in (said, own) for other in keys if other != key)
    ]
    rest = [key for key in keys if key not in baselines]
    for order in _USUAL_ORDERS:
        ranks = {
            key: next((i for i, word in enumerate(order) if re.search(rf"\b({word})\b", said[key])), -1) for key in rest
        }
        if len(set(ranks.values())) > 1 and -1 not in ranks.values():
            settled = len(baselines) < 2 and len(set(ranks.values())) == len(rest)
            return baselines + sorted(rest, key=ranks.__getitem__), settled
    return baselines + rest, len(baselines) == len(rest) == 1


def _words(level: str) -> list[str]:
    """Split 'HighRisk', 'EMThigh' and 'high_risk' into words; the sign of 'ER-' is one too."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z\d])(?=high|low)", " ", level)
    return re.findall(r"[^\W_]+|[-+<>≤≥](?!\w)|(?<!\w)[-+<>≤≥]", spaced.casefold())


def _natural(key: str) -> list[str | float]:
    """Sort 'day 2' before 'day 10', and '8h' before '1d'."""
    if duration := _DURATION.fullmatch(key):
        return ["", float(duration[1]) * _HOURS[duration[2]], duration[3]]
    parts = re.split(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)", key)
    return [float(part) if i % 2 else part for i, part in enumerate(parts)]
