"""What may be written where a column is named, such as median(C), log2(C) or A:B. It is parsed, never evaluated."""

import math
import re
from typing import NamedTuple

import pandas as pd

from emtscope.clinical.columns import column_named, level_key
from emtscope.core.errors import InputError
from emtscope.core.lists import split_outside_brackets
from emtscope.core.wording import shorten

INTERACTION = ":"
_CALL = re.compile(r"(factor|linear|log|log2|sd|median|tertiles|cut)\s*\((.+)\)", re.IGNORECASE)
_GENE = re.compile(r"gene\s*\((.+)\)", re.IGNORECASE)
_RELATIVE = ("median", "tertiles", "sd")
_MOST_MARKS = 10


class Call(NamedTuple):
    """A ``form`` such as 'median' or ':', what it is applied to, and what else stood between its brackets."""

    form: str
    arguments: tuple[str, ...]
    written_cuts: tuple[str, ...] = ()

    @property
    def cuts(self) -> list[float]:
        """The numbers of cut(C, x), in order."""
        try:
            cuts = sorted(set(map(float, self.written_cuts)))
        except ValueError:
            cuts = []
        if not cuts or not all(map(math.isfinite, cuts)):
            name = shorten(self.arguments[0])
            raise InputError(f"cut({name}, x) needs a number to cut at, as in cut({name}, 60) or cut({name}, 50, 70).")
        return cuts


def call_in(table: pd.DataFrame, name: str) -> Call | None:
    """Give the outermost step of an expression; None for a plain name. A column that bears the whole name wins."""
    if name in table.columns or not (calls := _readings(name.strip())):
        return None
    if any(level_key(str(column)) == level_key(name) for column in table.columns):
        return None
    # Names may hold colons and commas themselves, as GEO's 'age:ch1' does.
    lacking = [[absent for argument in call.arguments for absent in absent_from(table, argument)] for call in calls]
    call, absent = min(zip(calls, lacking, strict=True), key=lambda reading: len(reading[1]))
    misspelt = call.form == INTERACTION and len(absent) > 1 and any(INTERACTION in str(column) for column in table)
    return None if absent and (misspelt or column_named(table, name)) else call


def columns_in(table: pd.DataFrame, name: str) -> list[str]:
    """Give the plain names in an expression: age and sex for 'sd(age):sex'."""
    if (call := call_in(table, name)) is None:
        return [name]
    return [column for argument in call.arguments for column in columns_in(table, argument)]


def absent_from(table: pd.DataFrame, name: str) -> list[str]:
    """Give the plain names in an expression that are no columns. They may be genes or scores."""
    return [column for column in columns_in(table, name) if column_named(table, column) is None]


def is_relative(table: pd.DataFrame, name: str) -> bool:
    """Tell whether an expression's value for one row depends on the others, as with a median."""
    call = call_in(table, name)
    return bool(call and (call.form in _RELATIVE or any(is_relative(table, inner) for inner in call.arguments)))


def gene_in(name: str) -> str | None:
    """Give X for 'gene(X)'."""
    return found[1].strip() if (found := _GENE.fullmatch(name.strip())) else None


def _readings(name: str) -> list[Call]:
    if name.count(INTERACTION) + name.count("(") > _MOST_MARKS:
        return []
    if len(parts := split_outside_brackets(name, INTERACTION)) > 1:
        sides = (
            (INTERACTION.join(parts[:i]).strip(), INTERACTION.join(parts[i:]).strip()) for i in range(1, len(parts))
        )
        return [Call(INTERACTION, both) for both in sides if all(both)]
    if (found := _CALL.fullmatch(name)) is None:
        return []
    if (form := found[1].lower()) != "cut":
        return [Call(form, (found[2].strip(),))]
    parts = split_outside_brackets(found[2])
    return [Call(form, (",".join(parts[:i]).strip(),), tuple(parts[i:])) for i in range(1, min(len(parts), 2) + 1)]
