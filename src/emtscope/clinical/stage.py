"""Tumour stage as people write it: 3, III, 'Stage IIIA', '3b'."""

import re

import pandas as pd

from emtscope.clinical.columns import level_key, text
from emtscope.tables.cell_text import name_key

STAGES = ("0", "I", "II", "III", "IV")
_STAGE = re.compile(r"(?:(?:stage|stadium)[ _.:-]*)?[pc]?(iv|i{1,3}|[0-4])[ _-]?(?:[a-c]\d?|s|is)?")
_OTHER_STAGING = re.compile(r".*\b[pc]?[tnm]\b.*|[pc]?[tnm]stage")
_TNM = re.compile(r"(?:y?[pc])?([tnm])([0-4]) ?(?:[a-d]\d?|mic?)? ?(?:\(.*\))?")


def tnm_category(cell: str) -> tuple[str, int] | None:
    """Give ('n', 1) for 'pN1b', dropping the subcategory; None for anything else."""
    return (found[1], int(found[2])) if (found := _TNM.fullmatch(level_key(cell))) else None


def stage_number(cell: str) -> int | None:
    """Give 0 to 4, dropping the substage; None for anything else."""
    found = _STAGE.fullmatch(level_key(cell))
    if found is None:
        return None
    return int(found[1]) if found[1].isdigit() else STAGES.index(found[1].upper())


def stages(table: pd.DataFrame, name: str) -> tuple[pd.Series, list[str]] | None:
    """Give a column of stages as numbers, and the values that name no stage; None for any other column."""
    cells = text(table, name)
    held = cells.dropna()
    words = re.sub(r"[\W_]+", " ", str(cells.name).lower())
    named = re.search("stage|stadium", name_key(cells.name)) and not _OTHER_STAGING.fullmatch(words)
    parsed = {cell: stage_number(cell) for cell in held.unique()}
    if not (named or any(cell.lower().startswith("stage") for cell in parsed)):
        return None
    numbers = cells.map(parsed).astype(float)
    if 4 * numbers.count() <= 3 * len(held):
        return None
    return numbers, [cell for cell, number in parsed.items() if number is None]
