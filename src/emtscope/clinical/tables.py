"""The rows to analyse, from one clinical table or several, as files or as DataFrames."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypeVar, cast

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, column_named, level_key
from emtscope.clinical.expressions import columns_in
from emtscope.clinical.join import join_tables, reading_notes
from emtscope.clinical.patients import patients_of
from emtscope.clinical.variables import measured_column
from emtscope.clinical.where import matching
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.file_names import file_name
from emtscope.core.notes import Note, caution
from emtscope.core.options import RowOptions
from emtscope.core.spelling import either, option
from emtscope.core.wording import listing
from emtscope.io.clinical import read_clinical_table

if TYPE_CHECKING:
    from anndata import AnnData

Table: TypeAlias = "str | Path | pd.DataFrame | pd.Series | AnnData"
Tables: TypeAlias = "Table | Sequence[Table] | Mapping[str, Table]"

_Analysis = TypeVar("_Analysis", bound=Callable)
_OF_SIGNATURE = re.compile(r"(.*)(?:votes|risk)", re.IGNORECASE)
"""With the prefix that ``add_to`` gave it."""
_OF_FIT = ("votes", "risk", "training")
_DERIVED_FROM = ("training", "screened")


def named_tables(given: "Tables | None") -> dict[str, pd.DataFrame]:
    """Give each table under the name by which messages call it, with its identifiers in a column."""
    if not isinstance(given, Mapping):
        tables = [] if given is None else given if isinstance(given, list | tuple) else [given]
        given = {
            file_name(table) if isinstance(table, str | Path) else f"table {number}": table
            for number, table in enumerate(tables, 1)
        }
    return {name: _as_frame(table) for name, table in given.items()}


def naming_files(analysis: _Analysis) -> _Analysis:
    """Read an analysis's tables for it, and lead its errors with the files that they came from."""

    @wraps(analysis)
    def analyse(data: Tables, **options: object) -> object:
        files = [one for one in (data if isinstance(data, list | tuple) else [data]) if isinstance(one, str | Path)]
        if not files:
            return analysis(data, **options)
        tables = named_tables(data)
        try:
            return analysis(tables, **options)
        except (InputError, NotComputableError) as error:
            raise type(error)(f"{listing(files)}: {error}") from None

    return cast("_Analysis", analyse)


def patient_rows(
    data: Tables,
    options: RowOptions,
    notes: list[Note],
    used: Sequence[str | None] = (),
    *,
    of_cores: str | None = None,
) -> pd.DataFrame:
    """Join the tables and keep the rows that meet the conditions; caution if a ``used`` column was trained on them.

    A join keeps the rows of the first table, so the one with the column ``of_cores`` goes first.
    """
    tables = {"the table": data} if isinstance(data, pd.DataFrame) else named_tables(data)
    if not tables:
        raise InputError("The list of tables is empty.")
    if of_cores is not None:
        tables = dict(sorted(tables.items(), key=lambda t: column_named(t[1], measured_column(t[1], of_cores)) is None))
    notes += reading_notes(dict(islice(tables.items(), 1)))
    patient = options.get("patient")
    table, joined = join_tables(tables.pop(next(iter(tables))), tables, id=options.get("id"), patient=patient)
    keep, kept = matching(table, options.get("where", ()), among=patient)
    notes += joined + kept
    if (flags := _training_flags(table, used)) and (keep & _flagged_patients(table, flags, patient)).any():
        unseen = [f"{flag}=false" for flag in flags]
        others = either(" ".join(option("where", condition) for condition in unseen), option("where", unseen))
        told = (
            "These patients include some on whom the signature was trained, so the estimates are optimistic and are no "
            f"evidence for it. To test it, keep only the other patients with {others}, or apply it to another cohort."
        )
        notes.append(caution("training-patients", told))
    return table if keep.all() else table[keep]


def _training_flags(table: pd.DataFrame, used: Sequence[str | None]) -> list[str]:
    """Give the columns that mark whom a gene-pair signature was made from, if its votes or calls are used."""
    own = (
        _OF_SIGNATURE.fullmatch(measured_column(table, one)) for name in used if name for one in columns_in(table, name)
    )
    prefixes = {found[1] for found in own if found and all(found[1] + name in table for name in _OF_FIT)}
    return [prefix + name for prefix in sorted(prefixes) for name in _DERIVED_FROM if prefix + name in table]


def _flagged_patients(table: pd.DataFrame, flags: list[str], patient: str | None) -> np.ndarray:
    cells = (cells_of(table[name]).map(level_key, na_action="ignore") for name in flags)
    marked = np.logical_or.reduce([flag.isin(["true", "1", "yes"]) for flag in cells])
    patients = patients_of(table, patient)
    return patients.isin(patients[marked]).to_numpy()


def _as_frame(table: object) -> pd.DataFrame:
    """Make the index a column by which to join, unless it only counts rows."""
    if isinstance(table, str | Path):
        return read_clinical_table(Path(table))
    if not isinstance(table, pd.DataFrame | pd.Series) and not isinstance(
        table := getattr(table, "obs", table), pd.DataFrame
    ):
        raise InputError(f"Clinical data must be paths or DataFrames, not {type(table).__name__}.")
    frame = (table.to_frame() if isinstance(table, pd.Series) else table).rename(columns=str)
    if isinstance(frame.index, pd.RangeIndex) or frame.index.name in ("row", "line"):
        return frame
    return frame.reset_index(names=frame.index.name or "row_name", drop=frame.index.name in frame.columns)
