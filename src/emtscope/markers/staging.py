"""Lymph-node and imaging results as TNM stage implies them (Busch et al. 2018)."""

import re

import numpy as np
import pandas as pd

from emtscope.clinical.columns import level_key, place, text
from emtscope.clinical.stage import stage_number
from emtscope.clinical.variables import noting_unread
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.tables.cell_text import NO_NUMBER

STAGING_TESTS = ("nodes", "imaging")
_REGIONAL, _DISTANT = 3, 4
_EXTENTS = {"local": 1, "localized": 1, "localised": 1, "regional": _REGIONAL, "distant": _DISTANT}
_N_STAGE = re.compile(r"(?:y?[pc]? ?n ?)?(x|\+|\d+)(?:[a-c]|mi)? ?(?:\(.*\))?")


def staging_tests(table: pd.DataFrame, stage: str | None, n_stage: str | None, notes: list[Note]) -> list[pd.Series]:
    """Give the 0/1 columns ``nodes`` and ``imaging``; none without a ``stage``."""
    if stage is None:
        if n_stage is not None:
            raise InputError(f"{option('n_stage')} only refines {option('stage')}. Give both.")
        return []
    cells = text(table, stage)
    read = {cell: _EXTENTS.get(level_key(cell), stage_number(cell)) for cell in cells.dropna().unique()}
    number = cells.map(read).astype(float)
    unread = [cell for cell, found in read.items() if found is None]
    if number.count() <= cells.isin([cell for cell in unread if level_key(cell) not in NO_NUMBER]).sum():
        raise InputError(
            f"Column '{shorten(cells.name)}' holds {listing(unread) or 'nothing'}, but {option('stage')} needs the "
            f"overall stage: I to IV, or local, regional and distant. Name other predictors with {option('base')}."
        )
    noting_unread(number, unread, notes)
    distant = number == _DISTANT
    found = pd.Series(np.nan, table.index) if n_stage is None else _node_status(text(table, n_stage).where(distant))
    nodes = (number >= _REGIONAL) & (found != 0)
    notes.append(
        Note(
            "tests-from-stage",
            f"From '{shorten(cells.name)}', nodes are positive in stage III, and in stage IV unless N0; imaging is "
            "positive in stage IV.",
        )
    )
    if unknown := (distant & found.isna()).sum():
        notes.append(
            Note(
                "nodes-assumed-positive",
                f"Nodes were taken as positive in {count(unknown, 'row')} of stage IV without an N stage"
                + (f"; give it with {option('n_stage')}." if n_stage is None else "."),
            )
        )
    return [
        result.astype(float).where(number.notna()).rename(name)
        for name, result in zip(STAGING_TESTS, (nodes, distant), strict=True)
    ]


def _node_status(cells: pd.Series) -> pd.Series:
    status = {}
    for cell in cells.dropna().unique():
        if found := _N_STAGE.fullmatch(level_key(cell)):
            status[cell] = np.nan if found[1] == "x" else float(found[1] != "0")
        elif level_key(cell) not in NO_NUMBER:
            raise InputError(f"{place(cells, cell)} holds '{shorten(cell)}' where N0, N1, N2, N3 or NX is needed.")
    return cells.map(status).astype(float)
