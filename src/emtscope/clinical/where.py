"""Keep the samples that meet conditions such as 'stage=II,III' or 'age>60'. Conditions are parsed, never evaluated."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.codes import without_coded_levels
from emtscope.clinical.columns import cells_of, level_key, levels, unwrapped
from emtscope.clinical.stage import STAGES, stage_number, stages
from emtscope.clinical.variables import measured
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import MISSING

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.+)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def matching_samples(
    samples: pd.DataFrame, conditions: Sequence[str], keyword: str = "where"
) -> tuple[np.ndarray, list[Note]]:
    """Apply ``matching`` to samples, whose names serve as the column ``sample``; errors name the option ``keyword``."""
    return matching(samples if "sample" in samples else samples.assign(sample=samples.index), conditions, keyword)


def matching(table: pd.DataFrame, conditions: Sequence[str], keyword: str = "where") -> tuple[np.ndarray, list[Note]]:
    """Give which rows meet every condition, and say how many each left."""
    keep, notes = np.ones(len(table), dtype=bool), list[Note]()
    for condition in conditions:
        parts = _CONDITION.fullmatch(condition)
        if parts is None:
            raise InputError(
                f"{option(keyword, shorten(condition))} is no condition. Write C=V, C=V1,V2, C!=V, C<V or C>V."
            )
        name, sign, wanted = (part.strip() for part in parts.groups())
        if sign in _ORDERS:
            keep &= _ordered(table, name, sign, wanted, keyword, notes)
        else:
            keep &= _equal(table, name, wanted, notes) != (sign == "!=")
        if not keep.any():
            held = (
                listing(levels(table, unwrapped(table, name, "linear") or name, most=None).cat.categories, 10)
                or "nothing"
            )
            raise InputError(
                f"{option(keyword, shorten(condition))} leaves no samples. '{shorten(name)}' holds {held}."
            )
        notes.append(Note("selected", f"'{shorten(condition)}' left {keep.sum():,} of {len(keep):,} samples."))
    return keep, notes


def _ordered(table: pd.DataFrame, name: str, sign: str, wanted: str, keyword: str, notes: list[Note]) -> np.ndarray:
    if (found := stages(table, unwrapped(table, name, "linear") or name)) is not None and (
        stage := stage_number(wanted)
    ) is not None:
        return _ORDERS[sign](found[0], stage).to_numpy()
    try:
        limit = float(wanted)
    except ValueError:
        raise InputError(
            f"{option(keyword)} compares '{shorten(name)}' with '{shorten(wanted)}', which is no number."
        ) from None
    return _ORDERS[sign](measured(table, name, notes), limit).to_numpy()


def _equal(table: pd.DataFrame, name: str, wanted: str, notes: list[Note]) -> np.ndarray:
    column, staged = levels(table, name, most=None), stages(table, name)
    keys = column.astype(object).map(lambda cell: _bare(level_key(cell), staged is not None), na_action="ignore")
    found = np.zeros(len(table), dtype=bool)
    # A value may hold a comma itself, if only as the '1,0' that is read as 1.
    if "," in wanted and (written := (table[column.name].astype(str) == wanted).to_numpy()).any():
        wanted = cells_of(table[column.name]).to_numpy()[written.argmax()] or wanted
    for value in [wanted] if (keys == level_key(wanted)).any() else wanted.split(","):
        key = _bare(level_key(value), staged is not None)
        if key in MISSING:
            hit = without_coded_levels(column, notes).isna()
        elif staged is not None and (key.upper() in STAGES or key in tuple("1234")):
            hit = staged[0] == stage_number(key)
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
