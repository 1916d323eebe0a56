"""Groups and covariates, from the names that users give to the columns that models take."""

import re
from collections.abc import Mapping, Sequence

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
    unwrapped,
)
from emtscope.clinical.design import is_factor
from emtscope.clinical.stage import STAGES, stage_number, stages
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.tables.cell_text import name_key

_WRAPPED = re.compile(r"(factor|linear|log|log2)\((.+)\)", re.IGNORECASE)
_FEW_VALUES = 12
_UNORDERED = re.compile(
    r"(.* )?(plate|batch|cent(re|er)|site|hospital|institution|cohort|study|cluster|subtype|type|histology|race|"
    r"ethnicity|country|arm|lane|chip|slide)( (id|no|number|code))?"
)


def grouping(table: pd.DataFrame, name: str, notes: list[Note]) -> pd.Series:
    """Give a column as categories; stages lose their substage, unless that is all that differs."""
    if as_written := unwrapped(table, name, "factor"):
        return levels(table, as_written)
    found = stages(table, name)
    if found is None or found[0].nunique() < 2:
        column = levels(table, name)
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


def measured(table: pd.DataFrame, name: str, notes: list[Note]) -> pd.Series:
    """Give a column as numbers, without codes for missing such as 999, which linear(C) keeps."""
    if unwrapped(table, name, "linear"):
        return covariate(table, name, notes)
    return without_number_codes(numbers(table, name), notes)


def covariate(table: pd.DataFrame, name: str, notes: list[Note]) -> pd.Series:
    """Give numbers or categories. Stage is a factor; factor(C), linear(C), log(C) and log2(C) say otherwise."""
    wrapped = _WRAPPED.fullmatch(name.strip())
    if wrapped is None or name in table.columns or column_named(table, wrapped[2]) is None:
        if not is_numeric(table, name) or stages(table, name) is not None or _numbers_groups(table, name):
            return grouping(table, name, notes)
        try:
            return without_number_codes(numbers(table, name), notes)
        except InputError as error:
            raise InputError(f"{error} If its values are categories, write factor({shorten(name)}).") from None
    form, name = wrapped[1].lower(), wrapped[2]
    if form == "factor":
        return levels(table, name)
    found = stages(table, name)
    values = numbers(table, name) if found is None else noting_unread(*found, notes)
    if form == "linear":
        return values
    values = without_number_codes(values, notes)
    if (values <= 0).any():
        raise InputError(f"{form}({values.name}) is undefined: the column has values of zero or less. Use it as it is.")
    return (np.log2(values) if form == "log2" else np.log(values)).rename(f"{form}({values.name})")


def covariates_of(
    table: pd.DataFrame, names: Sequence[str], notes: list[Note], *, besides: Sequence[pd.Series] = ()
) -> list[pd.Series]:
    """Give each named covariate once, and none that is among ``besides``."""
    columns = {}
    for name in names:
        column = covariate(table, name, notes)
        columns[column.name] = column
        if column.dtype == float and not _WRAPPED.fullmatch(name.strip()):
            held = np.sort(column.dropna().unique())
            if 2 < len(held) <= min(_FEW_VALUES, column.count() / 2) and not (held % 1).any():
                notes.append(
                    Note(
                        "one-slope",
                        f"'{shorten(column.name)}' ({listing((f'{value:g}' for value in held), _FEW_VALUES)}) was "
                        f"fitted as one slope. If its values are categories, write factor({shorten(column.name)}).",
                    )
                )
    return [column for name, column in columns.items() if all(name != other.name for other in besides)]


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
                f"{option(keyword)} names '{shorten(name)}', which is no factor of the model. Try "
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
    return column_named(table, marker) or marker.partition("(")[2].removesuffix(")") or marker
