"""A table with a row for each cohort: its files, and what its columns and units are."""

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args, get_origin

import pandas as pd

from emtscope.cohort.several import Cohorts, CohortSource, cohort_names
from emtscope.core.errors import InputError
from emtscope.core.options import SHARED, SampleOutcomeOptions
from emtscope.core.public import public
from emtscope.core.wording import listing, shorten
from emtscope.io import geo
from emtscope.io.clinical import read_clinical_table
from emtscope.tables.cell_text import NO_NUMBER, name_key

CohortTable: TypeAlias = "Cohorts | str | Path | pd.DataFrame | Sequence[Mapping[str, Any]]"
POOLED = "pooled"
"""Stands for all cohorts in a result's column ``cohort``, so no cohort can have this name."""
MOST_COHORTS = 500

_OPTIONS = list(SampleOutcomeOptions.__annotations__)
_SPELLINGS = {
    "cohort": "cohort(name|id)?|name|study(name|id)?|dataset(name|id)?|series",
    "expression": "(expression|expr|exprs|matrix|counts|data)(data|matrix|table)?(files?|paths?)?|files?|paths?",
    "clinical": "(clinical|clin|pheno(type)?|metadata|samplesheet|samples)(data|table)?(files?|paths?)?",
    "time": "(followup|survival)?time(col|column|var|variable)?|followup",
    "event": "(event|status)(col|column|var|variable)?",
    "time_unit": "timeunits?|unitsoftime",
    "units": "(expression)?units?",
    "event_values": "eventvalues?",
    "where": "where|filter|subset",
}
_SYNONYMS = {"rpkm": "fpkm", "microarray": "array", "count": "counts", "rawcounts": "counts", "readcounts": "counts"}
_YES_OR_NO = dict.fromkeys(["yes", "true", "1", "y"], True) | dict.fromkeys(["no", "false", "0", "n"], False)
_FILES = {
    "expression": geo.SERIES,
    "clinical": geo.SERIES,
    "platform": geo.PLATFORM,
    "gene_lengths": re.compile("gencode"),
}


@public
def read_cohorts(table: CohortTable) -> Cohorts:
    """Read a table of cohorts, as the option ``--cohorts`` does. Their data are read only when they are analysed.

    Parameters
    ----------
    table
        A file, a DataFrame or a list of dicts, with a row for each cohort and the columns ``cohort expression
        clinical time event``. Paths are relative to the file; in a dict, data may stand in their place. A column named
        after an option, such as ``units`` or ``where``, sets it for that cohort. Any other, such as ``stage``, says
        what each cohort calls that clinical column.

    Returns
    -------
    Cohorts
        The cohorts, for any function that takes several, such as ``meta_analysis``.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(20)
    >>> row = {"cohort": "ours", "expression": counts, "clinical": clinical, "time": "os_months", "event": "status"}
    >>> cohorts = emtscope.read_cohorts([row])
    """
    if isinstance(table, Cohorts):
        return table
    name, folder = "The table of cohorts", Path()
    if isinstance(table, str | Path):
        name, folder, table = str(table), Path(table).parent, read_clinical_table(Path(table))
    if isinstance(table, pd.DataFrame):
        table = table.reset_index(drop=table.index.name in (None, "line", "row", *table))
        rows = table.to_dict("records")
    elif isinstance(table, list | tuple) and all(isinstance(row, Mapping) for row in table):
        rows = list(table)
    else:
        raise InputError(f"{name} must be a path, a DataFrame or a list of dicts, not {type(table).__name__}.")
    if not 1 <= len(rows) <= MOST_COHORTS:
        raise InputError(f"{name} has {len(rows):,} rows. Give one for each cohort, up to {MOST_COHORTS}.")
    meanings = _meanings(list(dict.fromkeys(column for row in rows for column in row)), name)
    sources = []
    for number, row in enumerate(rows, 1):
        cells = {meanings[column]: cell for column, cell in row.items() if not _is_empty(cell)}
        try:
            sources.append(_source(cells, folder))
        except InputError as error:
            raise InputError(f"{name}, cohort {shorten(cells.get('cohort', number))}: {error}") from None
    return _named(sources, name)


def _meanings(columns: Sequence[object], name: str) -> dict[object, str]:
    """Give each column its usual name. One that is not known keeps its own, unless it looks like a slip of the pen."""
    known = {name_key(one): one for one in ("cohort", "expression", "clinical", *_OPTIONS)}
    meanings = {column: known[name_key(column)] for column in columns if name_key(column) in known}
    for column in (column for column in columns if column not in meanings):
        free = [one for one in known.values() if one not in meanings.values()]
        meant = [one for one in free if re.fullmatch(_SPELLINGS.get(one, ""), name_key(column))]
        if not meant and (close := difflib.get_close_matches(name_key(column), free, 1, 0.8)):
            raise InputError(f"{name} has the column '{shorten(column)}'. Name it '{close[0]}' if it means that.")
        meanings[column] = meant[0] if meant else str(column)
    if twice := [
        column for column in columns if [*meanings.values()].count(meanings[column]) > 1 or "#" in str(column)
    ]:
        raise InputError(f"{name} has a column twice: {listing(twice)}. Keep one.")
    if "expression" not in meanings.values():
        raise InputError(
            f"{name} has no column 'expression'; it has {listing(columns, 8)}. A table of cohorts has a row for each, "
            "and the columns cohort, expression, clinical, time and event."
        )
    return meanings


def _is_empty(cell: object) -> bool:
    return pd.api.types.is_scalar(cell) and (pd.isna(cell) or str(cell).strip().lower() in NO_NUMBER)


def _source(cells: dict[str, Any], folder: Path) -> CohortSource:
    if "expression" not in cells:
        raise InputError("its expression data are not named. Fill in 'expression', or remove the row.")
    for column in (*_FILES, "cdf"):
        if isinstance(cells.get(column), str | Path):
            paths = [_located(part, column, folder) for part in _split(str(cells[column]), ";")]
            cells[column] = paths[0] if len(paths) == 1 else paths
    name, data, clinical = str(cells.pop("cohort", "")).strip(), cells.pop("expression"), cells.pop("clinical", None)
    options: Any = {keyword: _option_value(keyword, cells.pop(keyword)) for keyword in _OPTIONS if keyword in cells}
    return CohortSource(name, data, clinical, options, {column: str(own) for column, own in cells.items()})


def _split(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in re.split(separator, cell) if part.strip()] or [cell]


def _located(written: str, column: str, folder: Path) -> str | Path:
    """Find a file now, so that a slip in the last row does not wait for the others' work."""
    for spelling in (written, written.replace("\\", "/")):
        path = Path(folder, os.path.expanduser(spelling)).absolute()  # noqa: PTH111
        # After '#' stands a workbook's sheet.
        if os.path.exists(path) or os.path.isfile(str(path).rpartition("#")[0]):  # noqa: PTH110, PTH113
            return path
    if column in _FILES and _FILES[column].fullmatch(written):
        return written
    what = " It takes a table of probes and their genes, or a GPL accession; leave it empty where rows are genes."
    raise InputError(
        f"'{column}' names '{shorten(written)}', but {folder.absolute()} has no such file."
        + (what if column == "platform" else " Paths are relative to the table.")
    )


def _option_value(keyword: str, cell: Any) -> object:
    kind = SHARED[keyword][0]
    kinds = (kind, *get_args(kind))
    choices: dict[str, object] = {name_key(c): c for one in kinds if get_origin(one) is Literal for c in get_args(one)}
    written = f"{cell:g}" if isinstance(cell, float) else cell if isinstance(cell, Path | list | tuple) else str(cell)
    if choices or bool in kinds:
        key = name_key(written)
        if (value := (choices or _YES_OR_NO).get(_SYNONYMS.get(key, key))) is None:
            allowed = listing(choices.values(), 8) or "yes or no"
            hint = " The unit of follow-up goes in 'time_unit', and log2 in 'scale'." * (keyword == "units")
            raise InputError(f"'{keyword}' takes {allowed}, not '{shorten(cell)}'.{hint}")
        return value
    if kind == Sequence[str] and isinstance(written, str):
        return _split(written, r";|\s(?:&&?|and|AND)\s(?=[^;]*[=<>])" if keyword == "where" else "[,;]")
    return written


def _named(sources: list[CohortSource], table: str) -> Cohorts:
    paths = [Path(one.data if isinstance(one.data, str | Path) else f"cohort {n}") for n, one in enumerate(sources, 1)]
    names = pd.Index([one.name or by_file for one, by_file in zip(sources, cohort_names(paths), strict=True)])
    if len(taken := names[names.str.casefold().duplicated() | (names.str.casefold() == POOLED)]):
        raise InputError(f"{table}: the name '{shorten(taken[0])}' is taken. Give each cohort its own, not '{POOLED}'.")
    return Cohorts(CohortSource(**vars(one) | {"name": name}) for one, name in zip(sources, names, strict=True))
