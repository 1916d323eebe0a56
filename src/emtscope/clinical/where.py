"""Keep the samples that meet conditions such as 'stage=II,III' or 'age>60'. Conditions are parsed, never evaluated."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.codes import without_coded_levels
from emtscope.clinical.columns import cells_of, level_key, levels, unwrapped
from emtscope.clinical.design import is_factor
from emtscope.clinical.expressions import absent_from, call_in, gene_in, is_relative
from emtscope.clinical.stage import STAGES, stage_number, stages, tnm_category
from emtscope.clinical.variables import Among, categories, covariate, measured
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import MISSING

SELECTED = "selected"
_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.+)", re.DOTALL)
_WHOLE_CATEGORY = re.compile("[tnm][0-4]", re.IGNORECASE)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Selection(Note):
    """The note that a ``condition``, with those before it, ``kept`` so many ``of`` the rows."""

    condition: str
    kept: int
    of: int


def matching_samples(
    samples: pd.DataFrame, conditions: Sequence[str], keyword: str = "where", *, among: Among = None
) -> tuple[np.ndarray, list[Note]]:
    """Apply ``matching`` to samples, whose names serve as the column ``sample``; errors name the option ``keyword``."""
    named = samples if "sample" in samples else samples.assign(sample=samples.index)
    return matching(named, conditions, keyword, among=among)


def matching(
    table: pd.DataFrame, conditions: Sequence[str], keyword: str = "where", *, among: Among = None
) -> tuple[np.ndarray, list[Note]]:
    """Give which rows meet every condition, and say how many each left.

    Medians and the like are of the rows that the conditions on plain columns leave, in whatever order they are given.
    """
    keep, notes = np.ones(len(table), dtype=bool), list[Note]()
    plain = keep.copy()
    for condition in sorted(conditions, key=lambda one: is_relative(table, subject_of(one, keyword))):
        name, sign, wanted = _parts(condition, keyword)
        rows = plain if is_relative(table, name) else np.ones_like(plain)
        part, counted = table if rows.all() else table[rows], among[rows] if isinstance(among, np.ndarray) else among
        if sign in _ORDERS:
            keep[rows] &= _ordered(part, name, sign, wanted, keyword, notes, counted)
        else:
            keep[rows] &= _equal(part, name, wanted, notes, counted) != (sign == "!=")
        plain = plain if is_relative(table, name) else keep.copy()
        if not keep.any():
            raise InputError(
                f"{option(keyword, shorten(condition))} leaves no samples. '{shorten(name)}' holds "
                f"{_held(part, name, counted) or 'nothing'}."
            )
        selection = Selection(SELECTED, f"'{shorten(condition)}' left {keep.sum():,} of {len(keep):,} samples.")
        selection.condition, selection.kept, selection.of = condition, int(keep.sum()), len(keep)
        notes.append(selection)
    return keep, notes


def subject_of(condition: str, keyword: str = "where") -> str:
    """Give the column or expression that a condition is about."""
    return _parts(condition, keyword)[0]


def is_plain(samples: pd.DataFrame, condition: str) -> bool:
    """Tell whether a condition needs nothing but each sample's name and clinical values."""
    name = subject_of(condition)
    return not is_relative(samples, name) and all(absent.lower() == "sample" for absent in absent_from(samples, name))


def _parts(condition: str, keyword: str) -> list[str]:
    if (parts := _CONDITION.fullmatch(condition)) is None:
        raise InputError(
            f"{option(keyword, shorten(condition))} is not a condition. Write C=V, C=V1,V2, C!=V, C<V or C>V."
        )
    return [part.strip() for part in parts.groups()]


def _held(table: pd.DataFrame, name: str, among: Among) -> str:
    name = unwrapped(table, name, "linear") or name
    if not call_in(table, name):
        return listing(levels(table, name, most=None).cat.categories, 10)
    values = covariate(table, name, [], among=among)
    return listing(values.cat.categories, 10) if is_factor(values) else f"{values.min():.4g} to {values.max():.4g}"


def _ordered(
    table: pd.DataFrame, name: str, sign: str, wanted: str, keyword: str, notes: list[Note], among: Among
) -> np.ndarray:
    if (found := _stages(table, unwrapped(table, name, "linear") or name)) is not None and (
        stage := stage_number(wanted)
    ) is not None:
        return _ORDERS[sign](found[0], stage).to_numpy()
    if (category := _main_category(table, name, wanted)) is not None:
        return _ORDERS[sign](*category).to_numpy()
    try:
        limit = float(wanted)
    except ValueError:
        raise InputError(
            f"{option(keyword)} compares '{shorten(name)}' with '{shorten(wanted)}', which is not a number."
        ) from None
    return _ORDERS[sign](measured(table, name, notes, among=among), limit).to_numpy()


def _stages(table: pd.DataFrame, name: str) -> tuple[pd.Series, list[str]] | None:
    return None if call_in(table, name) or gene_in(name) else stages(table, name)


def _main_category(table: pd.DataFrame, name: str, wanted: str) -> tuple[pd.Series, int] | None:
    """Give a column of T, N or M as numbers, with the number that is wanted, if that is a whole category such as M1."""
    if not _WHOLE_CATEGORY.fullmatch(wanted.strip()) or call_in(table, name) or gene_in(name):
        return None
    letter, number, column = wanted.strip()[0].lower(), int(wanted.strip()[1]), levels(table, name, most=None)
    read = {level: tnm_category(level) for level in column.cat.categories}
    numbers = {level: found[1] for level, found in read.items() if found and found[0] == letter}
    return (column.astype(object).map(numbers).astype(float), number) if numbers else None


def _equal(table: pd.DataFrame, name: str, wanted: str, notes: list[Note], among: Among) -> np.ndarray:
    column, staged = categories(table, name, notes, among=among), _stages(table, name)
    keys = column.astype(object).map(lambda cell: _bare(level_key(cell), staged is not None), na_action="ignore")
    found = np.zeros(len(table), dtype=bool)
    # A value may hold a comma itself, if only as the '1,0' that is read as 1.
    if (
        "," in wanted
        and column.name in table
        and (written := (table[column.name].astype(str) == wanted).to_numpy()).any()
    ):
        wanted = cells_of(table[column.name]).to_numpy()[written.argmax()] or wanted
    for value in [wanted] if (keys == level_key(wanted)).any() else wanted.split(","):
        key = _bare(level_key(value), staged is not None)
        if key in MISSING and not (keys == key).any():
            hit = without_coded_levels(column, notes).isna()
        elif staged is not None and (key.upper() in STAGES or key in tuple("1234")):
            hit = staged[0] == stage_number(key)
        elif (category := _main_category(table, name, key)) is not None:
            hit = category[0] == category[1]
        else:
            hit = keys == key
        if not hit.any():
            notes.append(
                caution(
                    "no-such-value",
                    f"No sample has '{shorten(value)}' in '{shorten(column.name)}'; check the spelling.",
                )
            )
        found |= hit.to_numpy()
    return found


def _bare(key: str, is_stage: bool) -> str:
    return key.removeprefix("stage").strip() if is_stage else key
