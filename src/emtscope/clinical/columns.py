"""Read a clinical column, named in any letter case, as text, numbers or levels."""

import difflib
import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa

from emtscope.clinical.design import is_factor
from emtscope.clinical.level_order import in_order
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import NO_NUMBER, decimal_mark, mostly_numeric, name_key, parse_numbers
from emtscope.tables.table import column_values

CONFLICT = "conflicting values: "
"""Starts a cell for which joined rows disagree. It stops only an analysis that uses the column."""
MOST_LEVELS = 40

_IDENTIFIER_NAME = re.compile(
    r"(.*(sample|patient|case|subject|participant|donor|submitter|cell|geo))?(id|identifier|name|barcode|accession|no|number)|"
    r"samples?|patients?|subject|individual|donor|participant|cell(line)?|rowname|gsm|title"
)
_ROW_NUMBER_NAME = re.compile(r"rowname|no|number")
# Three zeros could be thousands.
_WHOLE_WITH_COMMA = re.compile(r"(-?\d+),(?!000$)0+")
_MARKED_NUMBER = re.compile(r"\d[.,]\d")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?(e[-+]?\d{1,2})?", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\[[A-Za-z][A-Za-z /-]{2,}\](\|\[.*\])?")
_POSITIVE = re.compile(r".*\+\)?|.*\bpos(itive?)?")
_NEGATIVE = re.compile(r".+-\)?|.*\bneg(ative?)?|0|no|n|false|none|absent|wt|wild.?type|alive|living")
_NO_LEVEL = NO_NUMBER - {"none", "nd", "-", "null"}


def level_key(cell: str) -> str:
    """Reduce a value to what tells it from others: no letter case, last period or '.0'."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return re.sub(r"(?<=\d)\.0+$|(?<=\w)\.$", "", key)


def name_words(name: object) -> list[str]:
    """Split 'ModelID', 'model_id' or 'Model ID' into its words, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold())


def column_named(table: pd.DataFrame, name: str) -> str | None:
    """Give the one column of this name, whatever its case and punctuation."""
    if name in table.columns:
        return name
    for key in (level_key, name_key):
        found = [column for column in table.columns if key(str(column)) == key(name) != ""]
        if len(found) > 1:
            raise InputError(f"'{shorten(name)}' could mean the columns {listing(found)}. Spell it as the table does.")
        if found:
            return found[0]
    return None


def find_column(table: pd.DataFrame, name: str) -> str:
    """Like ``column_named``, but stop and suggest others where there is none."""
    if (column := column_named(table, name)) is not None:
        if f"{column}#2" in table.columns and not cells_of(table[column]).equals(cells_of(table[f"{column}#2"])):
            raise InputError(f"Two columns are named '{shorten(column)}' and differ. Rename or remove one of them.")
        return column
    if not table.shape[1]:
        raise InputError(
            f"There is no column '{shorten(name)}': the samples have no clinical data. Give {option('clinical')}."
        )
    columns = {str(column).casefold(): column for column in table.columns}
    begun = [key for key in columns if re.search(rf"(?<![^\W_]){re.escape(name.casefold())}", key)]
    close = [columns[key] for key in begun[:4] or difflib.get_close_matches(name.casefold(), columns, n=4)]
    hint = f"Did you mean {listing(close)}? " if close else ""
    raise InputError(f"There is no column '{shorten(name)}'. {hint}The columns are {listing(table.columns, 25)}.")


def unwrapped(table: pd.DataFrame, name: str, form: str) -> str | None:
    """Give C for 'linear(C)' and the ``form`` 'linear', unless a column has that whole name."""
    found = re.fullmatch(rf"(?i){form}\((.+)\)", name.strip())
    return found[1] if found and name not in table.columns else None


def cells_of(column: pd.Series) -> pd.Series:
    """Give a column of any type as clean text, with None where it is missing."""
    codes, distinct = pd.factorize(column)
    written = _without_comma_zeros(_without_placeholders(column_values(map(str, distinct))))
    cells = np.array([*written, None], dtype=object)
    return pd.Series(cells[codes], index=column.index, name=column.name, dtype=object)


def text(table: pd.DataFrame, name: str) -> pd.Series:
    """Give the named column as text."""
    cells = cells_of(table[find_column(table, name)])
    for cell in cells.dropna().unique():
        if cell.startswith(CONFLICT):
            raise InputError(
                f"{place(cells, cell)} has {cell}. The joined tables disagree: keep one row for each identifier, "
                "and give different columns different names."
            )
    return cells


def place(cells: pd.Series, cell: str) -> str:
    """Say where a value first stands, to start a message."""
    row = cells.index[np.argmax((cells == cell).to_numpy())]
    return f"Column '{shorten(cells.name)}', {cells.index.name or 'row'} {shorten(row)},"


def is_numeric(table: pd.DataFrame, name: str) -> bool:
    """Tell whether a column is meant as numbers, though some of its cells may not be."""
    column = table[find_column(table, name)]
    if is_factor(column):
        return False
    return mostly_numeric(cell for cell in cells_of(column) if cell and not cell.startswith(CONFLICT))


def holds_identifiers(table: pd.DataFrame, name: str) -> bool:
    """Tell whether a column is named like one of identifiers, and is not the row numbers that a program added."""
    if _ROW_NUMBER_NAME.fullmatch(name_key(name)):
        return not mostly_numeric(cells_of(table[name]).dropna())
    return _IDENTIFIER_NAME.fullmatch(name_key(name)) is not None or name_words(name)[-1:] in (["id"], ["uuid"])


def numbers(table: pd.DataFrame, name: str) -> pd.Series:
    """Give the named column as finite numbers or NaN."""
    column = table[find_column(table, name)]
    if pd.api.types.is_numeric_dtype(column) and not np.isinf(column.astype(float)).any():
        return column.astype(float)
    cells = text(table, name)
    written = [unicodedata.normalize("NFKC", cell or "") for cell in cells]
    parsed = parse_numbers(pa.array(written, pa.string()), decimal_mark(written, f"Column '{shorten(cells.name)}'"))
    infinite = np.flatnonzero(np.isinf(parsed.values))
    if parsed.first_bad is not None or len(infinite):
        cell = cells.iloc[infinite[0] if parsed.first_bad is None else parsed.first_bad]
        raise InputError(
            f"{place(cells, cell)} holds '{shorten(cell)}' where a number is needed. Correct it, or leave it empty "
            "if it is missing."
        )
    return pd.Series(parsed.values, index=table.index, name=cells.name)


def levels(table: pd.DataFrame, name: str, *, most: int | None = MOST_LEVELS) -> pd.Series:
    """Give the named column as categories in a sensible order. Spellings that differ only in case are one level."""
    cells = text(table, name)
    spelling: dict[str, str] = {}
    written = Counter(cells.dropna())
    for cell, _ in written.most_common():
        spelling.setdefault(level_key(cell), re.sub(r"^(-?\d+)\.0+$", r"\1", cell))
    for key in _NO_LEVEL:
        spelling.pop(key, None)
    if "-" in spelling and not _dash_is_negative(spelling.keys() - {"-"}, written["-"] / written.total()):
        del spelling["-"]
    if most is not None and len(spelling) > most:
        raise InputError(
            f"Column '{shorten(cells.name)}' has {len(spelling):,} different values ({listing(spelling.values(), 3)}), "
            f"too many for groups; the limit is {most}. Choose a column of categories."
        )
    column = table[cells.name]
    if is_factor(column):
        order = [key for key in dict.fromkeys(level_key(str(c)) for c in column.cat.categories) if key in spelling]
    else:
        order = in_order(spelling)
    merged = cells.map({cell: spelling.get(level_key(cell)) for cell in written})
    return merged.astype(pd.CategoricalDtype([spelling[key] for key in order]))


def typed(table: pd.DataFrame) -> pd.DataFrame:
    """Make numbers of the text columns that plainly are, for users who take the table into pandas."""

    def convert(column: pd.Series) -> pd.Series:
        if column.dtype != object:
            return column
        if not all(_PLAIN_NUMBER.fullmatch(str(cell)) for cell in column.dropna().unique()):
            return column
        try:
            decimal_mark(map(str, column.dropna()), "")
        except InputError:
            # '1.995' among '712' may be thousands. As text, it stops the analysis that uses it.
            return column
        return pd.to_numeric(column)

    return pd.DataFrame({name: convert(column) for name, column in table.items()}, index=table.index)


def _dash_is_negative(others: set[str], share: float) -> bool:
    """Tell '-' the result from '-' for missing: nothing else says negative, and it has a positive or is common."""
    if "+" in others:
        return True
    if any(map(_NEGATIVE.fullmatch, others)):
        return False
    return any(map(_POSITIVE.fullmatch, others)) or (bool(others) and (len(others) == 1 or share > 1 / 3))


def _without_placeholders(cells: list[str | None]) -> list[str | None]:
    """Make missing the words in brackets, such as TCGA's '[Pending]', among values that have none."""
    bracketed = {cell for cell in cells if cell and cell[0] == "[" and _PLACEHOLDER.fullmatch(cell)}
    if not bracketed or not set(cells) - bracketed - {None}:
        return cells
    return [None if cell in bracketed else cell for cell in cells]


def _without_comma_zeros(cells: list[str | None]) -> list[str | None]:
    """Give '1' for '1,0' in a column of whole numbers. ``level_key`` cannot, since in an option '1,0' is a list."""
    marked = [cell for cell in cells if cell and "," in cell and _MARKED_NUMBER.search(cell)]
    if not marked or not all(_WHOLE_WITH_COMMA.fullmatch(c) for c in cells if c and _MARKED_NUMBER.search(c)):
        return cells
    whole = {cell: cell.partition(",")[0] for cell in marked}
    return [cell and whole.get(cell, cell) for cell in cells]
