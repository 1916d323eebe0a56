"""Clinical tables in any of their formats."""

from pathlib import Path

import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.public import named_columns
from emtscope.core.wording import listing, shorten
from emtscope.io import geo
from emtscope.io.expression import series_matrix
from emtscope.io.expression.formats import holds_expression
from emtscope.tables import excel
from emtscope.tables.cell_text import NO_NUMBER, looks_numeric, name_key
from emtscope.tables.source import Text
from emtscope.tables.table import read_table

_MOST_LABEL_ROWS = 3
_ROWS_COMPARED = 500
_SUMMARIES = ("total", "totals", "grandtotal", "sum")


def read_clinical_table(path: Path) -> pd.DataFrame:
    """Give a row a patient or sample, every cell as text or None. ``path`` may be a GEO series.

    ``attrs['notes']`` says what was passed over, in sentences that follow the table's name.
    """
    if not path.is_file() and (accession := geo.SERIES.fullmatch(str(path).upper())):
        path = geo.fetch_series(accession[1], accession[2])
    compared = []

    def merit(text: Text) -> int:
        compared.append(text.name)
        return _merit(text)

    def read(text: Text) -> pd.DataFrame:
        table = _read(text)
        if compared:
            sheet = shorten(text.name.removeprefix(f"{path}#"))
            table.attrs["notes"] = (f"was read from its sheet '{sheet}'.", *table.attrs.get("notes", ()))
        return table

    return excel.read_text_or_sheet(path, read, merit, "the clinical table")


def _read(text: Text) -> pd.DataFrame:
    if series_matrix.SIGN.search(text.data[:4096]):
        return series_matrix.read_series_samples(text).rename_axis("geo_accession").reset_index().rename_axis("row")
    table = read_table(text)
    labels = _label_rows(table)
    # Tables that were pasted one below the other bring their headers along.
    headers = (table == table.columns).sum(axis=1) > max(1, table.shape[1] - 2)
    headers.iloc[:labels] = True
    if len(table) > 2 and name_key(next(filter(None, table.iloc[-1]), "")) in _SUMMARIES:
        headers.iloc[-1] = True
    if headers.any():
        lines = listing(table.index[headers])
        table = table[~headers]
        table.attrs["notes"] = (f"has extra rows of labels or totals, which were skipped: line {lines}.",)
    return table


def _label_rows(table: pd.DataFrame) -> int:
    """Count the rows of labels or units below the header, as REDCap, Qualtrics and TCGA's Biotab files have."""
    most = min(_MOST_LABEL_ROWS, len(table) // 3)
    below = table.iloc[most:_ROWS_COMPARED]
    held = [[cell for cell in column.dropna() if cell.lower() not in NO_NUMBER] for _, column in below.items()]
    numeric = [len(cells) > 1 and sum(map(looks_numeric, cells)) >= 0.9 * len(cells) for cells in held]
    groups = [{cell.casefold() for cell in cells} if 2 * len(set(cells)) <= len(cells) else set() for cells in held]
    for at, row in enumerate(table.iloc[:most].to_numpy()):
        cells = {i: cell.casefold() for i, cell in enumerate(row) if cell and cell.lower() not in NO_NUMBER}
        like = {i for i, cell in cells.items() if looks_numeric(cell) or cell in groups[i]}
        unlike = [i for i in cells.keys() - like if (numeric[i] or groups[i]) and any(map(str.isalpha, cells[i]))]
        if len(unlike) < max(3 * len(like), min(2, len(cells))) or not any(numeric[i] for i in unlike):
            return at
    return most


def _merit(text: Text) -> int:
    """Give 0 for a sheet that is no clinical table, else more the more of the wanted columns it has."""
    try:
        if holds_expression(text):
            return 0
    except InputError:
        pass
    table = _read(text)
    wanted = set(map(name_key, named_columns.get())) - {""}
    return (min(table.shape) > 1) * (1 + len(wanted & set(map(name_key, table.columns))))
