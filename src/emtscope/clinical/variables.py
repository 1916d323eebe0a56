"""Groups and covariates, from the names that users give to the columns that models take."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd

from emtscope.clinical.codes import without_coded_levels, without_number_codes, without_unassessed
from emtscope.clinical.columns import (
    MOST_LEVELS,
    column_named,
    is_numeric,
    level_key,
    levels,
    name_words,
    numbers,
    text,
)
from emtscope.clinical.derived import (
    QUANTILES,
    at_cuts,
    at_quantiles,
    combinations_of,
    in_standard_deviations,
    products,
)
from emtscope.clinical.design import is_factor
from emtscope.clinical.expressions import INTERACTION, Call, call_in, columns_in, gene_in
from emtscope.clinical.patients import one_per_patient
from emtscope.clinical.stage import STAGES, stage_number, stages
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.tables.cell_text import name_key

Among: TypeAlias = np.ndarray | str | None
"""The rows whose median, tertiles or SD count. By default one tumour a patient; a name is the column of patients."""
_HOW_TO_GROUP = "To make groups of a number, write median(C), tertiles(C) or cut(C, x)."
_FEW_VALUES = 12
_UNORDERED = re.compile(
    r"(.* )?(plate|batch|cent(re|er)|site|hospital|institution|cohort|study|cluster|subtype|type|histology|race|"
    r"ethnicity|country|arm|lane|chip|slide)( (id|no|number|code))?"
)


def grouping(
    table: pd.DataFrame, name: str, notes: list[Note], *, among: Among = None, most: int = MOST_LEVELS
) -> pd.Series:
    """Give a column or expression as categories; stages lose their substage, unless that is all that differs."""
    if (call := _call(table, name)) is not None:
        if call.form == INTERACTION:
            return combinations_of(*(grouping(table, side, notes, among=among) for side in call.arguments))
        if not is_factor(groups := _evaluate(table, call, notes, among)):
            raise InputError(f"'{shorten(name)}' is a number, where groups are needed. {_HOW_TO_GROUP}")
        return groups
    if is_numeric(table, name) and (held := text(table, name).nunique()) > most:
        raise InputError(
            f"Column '{shorten(name)}' has {held:,} different values, too many for groups; the limit is {most}. "
            + _HOW_TO_GROUP
        )
    found = stages(table, name)
    if found is None or found[0].nunique() < 2:
        column = levels(table, name, most=most)
        if "-" not in column.cat.categories and (dashes := (text(table, name) == "-").sum()):
            notes.append(
                caution(
                    "dash-is-missing",
                    f"In '{shorten(column.name)}', '-' ({count(dashes, 'row')}) counts as missing. If it is a result, "
                    "write 'negative' in its place.",
                )
            )
        return without_unassessed(without_coded_levels(column, notes), notes)
    number = noting_unread(*found, notes)
    if text(table, name)[number.notna().to_numpy()].map(level_key).nunique() > number.nunique():
        notes.append(Note("main-stages", f"'{shorten(number.name)}' was read as main stages, without substages."))
    return number.map(dict(enumerate(STAGES))).astype(pd.CategoricalDtype(STAGES)).cat.remove_unused_categories()


def categories(table: pd.DataFrame, name: str, notes: list[Note], *, among: Among = None) -> pd.Series:
    """Give a column's levels as they are written, however many; or the groups that an expression makes."""
    return grouping(table, name, notes, among=among) if _call(table, name) else levels(table, name, most=None)


def measured(table: pd.DataFrame, name: str, notes: list[Note], *, among: Among = None) -> pd.Series:
    """Give a column or expression as numbers, without codes for missing such as 999, which linear(C) keeps."""
    if (call := _call(table, name)) is None:
        return without_number_codes(numbers(table, name), notes)
    values = _evaluate(table, call, notes, among)
    if is_factor(values) and call.form not in (*QUANTILES, "cut"):
        raise InputError(f"'{shorten(name)}' holds categories, where a number is needed.")
    return values.cat.codes.where(values.notna()).astype(float).rename(values.name) if is_factor(values) else values


def covariate(table: pd.DataFrame, name: str, notes: list[Note], *, among: Among = None) -> pd.Series:
    """Give numbers or categories. Stage is a factor, unless an expression such as linear(C) says otherwise."""
    if (call := _call(table, name)) is not None:
        return _evaluate(table, call, notes, among)
    if not is_numeric(table, name) or stages(table, name) is not None or _numbers_groups(table, name):
        return grouping(table, name, notes)
    try:
        return without_number_codes(numbers(table, name), notes)
    except InputError as error:
        raise InputError(f"{error} If its values are categories, write factor({shorten(name)}).") from None


def covariates_of(
    table: pd.DataFrame,
    names: Sequence[str],
    notes: list[Note],
    *,
    besides: Sequence[pd.Series] = (),
    among: Among = None,
    reference: Mapping[str, str] | None = None,
) -> list[pd.Series]:
    """Give each named covariate once, and none that is among ``besides``.

    A:B gives A and B, and after all others their products, which leave out a factor's ``reference`` or first level.
    """
    columns, interactions = {other.name: other for other in besides}, dict[frozenset[object], list[pd.Series]]()
    for name in names:
        call = _call(table, name)
        sides = call.arguments if call and call.form == INTERACTION else [name]
        if len(sides) > 1 and any((inner := _call(table, side)) and inner.form == INTERACTION for side in sides):
            raise InputError(f"'{shorten(name)}' is an interaction of more than two columns. Write it as A:B.")
        read = [_noting_one_slope(table, side, notes, among) for side in sides]
        read = [columns.setdefault(column.name, column) for column in read]
        if len(read) > 1:
            keys = {name_key(column.name) for column in read}
            stated = {factor: level for factor, level in (reference or {}).items() if name_key(factor) in keys}
            interactions[frozenset(keys)] = products(read[0], read[1], reference_levels(read, stated))
            told = "its two columns are in the model too, each with its effect where the other is 0 or the reference"
            notes.append(Note("interaction", f"With the interaction '{shorten(name)}', {told}."))
    notes[:] = dict.fromkeys(notes)
    return [*list(columns.values())[len(besides) :], *chain.from_iterable(interactions.values())]


def _noting_one_slope(table: pd.DataFrame, name: str, notes: list[Note], among: Among) -> pd.Series:
    column = covariate(table, name, notes, among=among)
    if column.dtype == float and not call_in(table, name):
        held = np.sort(column.dropna().unique())
        if 2 < len(held) <= min(_FEW_VALUES, column.count() / 2) and not (held % 1).any():
            notes.append(
                Note(
                    "one-slope",
                    f"'{shorten(column.name)}' ({listing((f'{value:g}' for value in held), _FEW_VALUES)}) was fitted "
                    f"as a continuous variable. If its values are categories, write factor({shorten(column.name)}).",
                )
            )
    return column


def _call(table: pd.DataFrame, name: str) -> Call | None:
    if (gene := gene_in(name)) and column_named(table, name) is None:
        raise InputError(
            f"gene({shorten(gene)}) needs expression data, and this analysis has only tables. If a column holds that "
            "gene, name the column."
        )
    return call_in(table, name)


def _evaluate(table: pd.DataFrame, call: Call, notes: list[Note], among: Among) -> pd.Series:
    form, name = call.form, call.arguments[0]
    if form == INTERACTION:
        sides = [covariate(table, side, notes, among=among) for side in call.arguments]
        if all(map(is_factor, sides)):
            return combinations_of(*sides)
        if any(map(is_factor, sides)):
            raise InputError(f"The interaction '{shorten(':'.join(call.arguments))}' can only be a covariate.")
        return products(sides[0], sides[1], {})[0]
    if form == "factor":
        return grouping(table, name, notes, among=among) if _call(table, name) else levels(table, name)
    if _call(table, name):
        values = measured(table, name, notes, among=among)
    else:
        values = numbers(table, name) if (found := stages(table, name)) is None else noting_unread(*found, notes)
        values = values if form == "linear" else without_number_codes(values, notes)
    if form == "linear":
        return values
    if form == "cut":
        return at_cuts(values, call.cuts, notes)
    if form in ("log", "log2"):
        if (values <= 0).any():
            raise InputError(
                f"{form}({values.name}) is undefined: the column has values of zero or less. Use it as it is."
            )
        logged = np.log2(values.to_numpy()) if form == "log2" else np.log(values.to_numpy())
        return pd.Series(logged, values.index, name=f"{form}({values.name})")
    if not isinstance(among, np.ndarray):
        among = one_per_patient(table, values.notna().to_numpy(), patient=among, repeats="first", used=None) == ""
    return in_standard_deviations(values, among, notes) if form == "sd" else at_quantiles(values, form, among, notes)


def crossed(factors: Sequence[pd.Series]) -> pd.Series | None:
    """Give a level for each combination of the factors' levels; None for no factors."""
    if not factors:
        return None
    codes = np.column_stack([factor.cat.codes for factor in factors])
    level = np.where((codes >= 0).all(axis=1), np.unique(codes, axis=0, return_inverse=True)[1].ravel(), np.nan)
    return pd.Series(level, factors[0].index, name=", ".join(str(factor.name) for factor in factors)).astype("category")


def reference_levels(
    columns: Sequence[pd.Series], wanted: Mapping[str, str], keyword: str = "reference"
) -> dict[str, str]:
    """Spell the wanted reference levels, and their columns, as the data do. Errors name the option ``keyword``."""
    factors = {name_key(column.name): column for column in columns if is_factor(column)}
    found = {}
    for name, level in wanted.items():
        if (factor := factors.get(name_key(name))) is None:
            raise InputError(
                f"{option(keyword)} names '{shorten(name)}', which is not a factor in the model. Try "
                f"factor({shorten(name)})."
            )
        spellings = {level_key(category): category for category in factor.cat.categories}
        stage = stage_number(str(level))
        match = spellings.get(level_key(str(level))) or (
            None if stage is None else spellings.get(STAGES[stage].lower())
        )
        if match is None:
            raise InputError(
                f"{option(keyword)} names '{shorten(level)}', but '{factor.name}' holds "
                f"{listing(spellings.values(), 10)}."
            )
        found[str(factor.name)] = match
    return found


def _numbers_groups(table: pd.DataFrame, name: str) -> bool:
    """Tell whether a column's numbers only name groups, as those of plates do, and so have no slope."""
    cells = text(table, name).dropna()
    whole = all(level_key(cell).isdigit() for cell in cells.unique())
    named = _UNORDERED.fullmatch(" ".join(name_words(cells.name))) and not {"n", "of"} & set(name_words(cells.name))
    return bool(named) and whole and 2 < cells.nunique() <= min(MOST_LEVELS, len(cells) / 2)


def noting_unread(number: pd.Series, unread: list[str], notes: list[Note]) -> pd.Series:
    """Give the stages' numbers, having noted the values that name no stage."""
    if unread:
        notes.append(
            Note(
                "unread-stages",
                f"In '{shorten(number.name)}' these name no single stage and count as missing: {listing(unread)}.",
            )
        )
    return number


def measured_column(table: pd.DataFrame, marker: str) -> str:
    """Give the name of the marker's column, which for log(C) is C."""
    name = columns_in(table, marker)[0]
    return column_named(table, name) or name
