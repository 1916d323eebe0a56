"""The rows to analyse, from one clinical table or several."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, column_named, level_key
from emtscope.clinical.join import join_tables, reading_notes
from emtscope.clinical.patients import patients_of
from emtscope.clinical.where import matching
from emtscope.cohort.bulk import as_table
from emtscope.core.errors import InputError
from emtscope.core.options import as_list
from emtscope.markers.marker import measured_column

if TYPE_CHECKING:
    from anndata import AnnData

Table: TypeAlias = "pd.DataFrame | pd.Series | AnnData"
Tables: TypeAlias = "Table | Sequence[Table] | Mapping[str, Table]"

FLATTERED = (
    "The signature was derived from patients among these, so every figure here flatters it and none is evidence for "
    "it. To judge it, keep the others with --where training=false --where screened=false, or call another cohort."
)
_SIGNATURE_COLUMNS = ("votes", "risk")
_DERIVED_FROM = ("training", "screened")


def patient_rows(
    data: Tables,
    used: Sequence[str | None],
    notes: list[str],
    *,
    id: str | None,
    patient: str | None,
    where: Sequence[str],
    of_cores: str | None = None,
) -> pd.DataFrame:
    """Join the tables and keep the rows that meet the conditions; note if they flatter a ``used`` column.

    A join keeps the rows of the first table, so the one with the column ``of_cores`` goes first.
    """
    tables = _named(data)
    if of_cores is not None:
        tables = dict(sorted(tables.items(), key=lambda t: column_named(t[1], measured_column(t[1], of_cores)) is None))
    notes += reading_notes(dict(islice(tables.items(), 1)))
    table, joined = join_tables(tables.pop(next(iter(tables))), tables, id=id, patient=patient)
    keep, kept = matching(table, as_list(where))
    notes += joined + kept
    if (keep & _trained_on(table, used, patient)).any():
        notes.append(FLATTERED)
    return table if keep.all() else table[keep]


def _trained_on(table: pd.DataFrame, used: Sequence[str | None], patient: str | None) -> np.ndarray:
    """Tell whose patient 'pairs fit' trained on or screened, if its votes or calls are among the used columns."""
    if not {"training", *_SIGNATURE_COLUMNS} <= set(table.columns) or not any(
        measured_column(table, name).casefold() in _SIGNATURE_COLUMNS for name in used if name
    ):
        return np.zeros(len(table), dtype=bool)
    flags = (cells_of(table[name]).map(level_key, na_action="ignore") for name in _DERIVED_FROM if name in table)
    marked = np.logical_or.reduce([flag.isin(["true", "1", "yes"]) for flag in flags])
    patients = patients_of(table, patient)
    return patients.isin(patients[marked]).to_numpy()


def _named(data: Tables) -> dict[str, pd.DataFrame]:
    if isinstance(data, list | tuple):
        data = {f"table {i}": table for i, table in enumerate(data, 1)}
    given = data if isinstance(data, Mapping) else {"the table": data}
    if not given:
        raise InputError("The list of tables is empty.")
    return {name: _frame(table, joined=len(given) > 1) for name, table in given.items()}


def _frame(data: object, *, joined: bool) -> pd.DataFrame:
    table = getattr(data, "obs", data) if not isinstance(data, pd.DataFrame | pd.Series) else data
    return table if isinstance(table, pd.DataFrame) and not joined else as_table(table)
