"""The list of scores. A new score is a module that declares its ``ScoreMethod``, and a line here."""

from collections.abc import Iterable
from difflib import get_close_matches

from emtscope.core.errors import InputError
from emtscope.core.spelling import either
from emtscope.core.wording import shorten
from emtscope.scores import gs76, ks
from emtscope.scores.cancer.method import CANCER_CELLS
from emtscope.scores.library.methods import LIBRARY
from emtscope.scores.method import ScoreMethod
from emtscope.scores.mu.method import mu_method
from emtscope.tables.cell_text import name_key

SCORES = [
    mu_method(),
    gs76.GS76,
    ks.KS_TUMOUR,
    ks.KS_CELL_LINE,
    CANCER_CELLS,
]


def known_scores() -> dict[str, ScoreMethod]:
    """Give every score that can be asked for by name."""
    return {method.name: method for method in [*SCORES, *LIBRARY]}


def find_score(name: str) -> ScoreMethod | None:
    """Give the score of a name, whatever its letter case and punctuation; None if there is none."""
    return next((method for known, method in known_scores().items() if name_key(known) == name_key(name)), None)


def is_high_in_epithelial(column: str) -> bool:
    """Tell whether a column bears the name or the label of such a score, as ``scores.tsv`` or ``add_to`` gives it."""
    key = name_key(column.removeprefix("emt_"))
    return any(one.direction < 0 and key in map(name_key, (one.name, one.label)) for one in known_scores().values())


def score_named(name: str) -> ScoreMethod:
    """Give the score of a name, or say which names are close."""
    if (method := find_score(name)) is not None:
        return method
    close = get_close_matches(name.lower(), known_scores(), 3)
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise InputError(
        f"No score is named '{shorten(name)}'. {hint}"
        f"'{either('emtscope score --list', 'emtscope.list_scores()')}' shows them all."
    )


def scores_named(names: Iterable[str]) -> list[ScoreMethod]:
    """Give the scores of some names; ``all`` stands for every published list."""
    return [method for name in names for method in (LIBRARY if name_key(name) == "all" else [score_named(name)])]
