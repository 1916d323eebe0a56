"""Parse a large table that is numeric but for a few columns of labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from emtscope.errors import InputError
from emtscope.io import limits
from emtscope.io.cells import NO_NUMBER, clean, decimal_mark, mostly_numeric, parse_numbers
from emtscope.io.layout import Layout, is_filler, records, wrong_width
from emtscope.io.source import Text
from emtscope.io.table import make_unique
from emtscope.wording import shorten

_NULLS = sorted({spelling(word) for word in NO_NUMBER for spelling in (str.lower, str.upper, str.title)} | {"NaN"})
_CELLS_FOR_STYLE = 5000


@dataclass(frozen=True)
class Grid:
    """A table split into text ``labels`` and numeric columns; ``values`` has one row for each of ``names``."""

    labels: pd.DataFrame
    names: list[str]
    values: np.ndarray


def read_grid(text: Text, layout: Layout, is_label: Callable[[int, str], bool]) -> Grid:
    """Read the columns that ``is_label`` picks by position and name, and those that hold words, as text."""
    width = len(layout.header)
    lines = text.data.count(b"\n", layout.body_offset)
    limits.check_size(text.name, lines, limits.ROWS, "lines")
    limits.check_size(text.name, lines * width, limits.DENSE_VALUES, "values")
    head = [row for row in layout.head if len(row) == width]
    head = head[:: max(1, len(head) * width // (10 * _CELLS_FOR_STYLE))]
    labels = [
        i for i, name in enumerate(layout.header) if is_label(i, name) or not mostly_numeric(clean(r[i]) for r in head)
    ]
    numeric = sorted(set(range(width)) - set(labels))
    seen = numeric[:: max(1, len(numeric) * len(head) // _CELLS_FOR_STYLE)]
    decimal = decimal_mark((clean(row[i]) for row in head for i in seen), text.name)
    try:
        table = _parse(text, layout, set(numeric), decimal)
    except pa.ArrowInvalid:
        table = _parse(text, layout, set(), decimal)
        decimal = decimal_mark(_marked_cells(table, seen), text.name)

    frame = pd.DataFrame({i: list(map(clean, table.column(i).to_numpy())) for i in labels}, index=range(len(table)))
    frame.columns = make_unique([layout.header[i] for i in labels])
    values = np.empty((len(numeric), len(table)))
    for position, i in enumerate(numeric):
        column = table.column(i)
        if pa.types.is_floating(column.type):
            values[position] = column.to_numpy()
            continue
        numbers = parse_numbers(column, decimal)
        if numbers.first_bad is not None:
            row = shorten(frame.iloc[numbers.first_bad, 0]) if labels else numbers.first_bad + 1
            raise InputError(
                f"{text.name}: '{shorten(column[numbers.first_bad])}' in row '{row}', column "
                f"'{shorten(layout.header[i])}' is not a number. Correct the cell, or leave it empty if it is missing."
            )
        values[position] = numbers.values
    del table
    pa.default_memory_pool().release_unused()
    return _without_empties(Grid(frame, [layout.header[i] for i in numeric], values))


def _parse(text: Text, layout: Layout, numeric: set[int], decimal: str) -> pa.Table:
    def is_no_row(cells: list[str]) -> bool:
        return is_filler(cells) or cells[0].startswith("#")

    names = [str(i) for i in range(len(layout.header))]
    longest = max(sum(map(len, row)) + 3 * len(row) for row in layout.head)
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text.data)[layout.body_offset :]),
            # Each block costs time for every column, so wide tables take large ones.
            pyarrow.csv.ReadOptions(column_names=names, block_size=min(max(2**22, 1000 * longest), 2**26)),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                invalid_row_handler=lambda row: "skip" if is_no_row(row.text.split(layout.separator)) else "error",
            ),
            pyarrow.csv.ConvertOptions(
                column_types={name: pa.float64() if int(name) in numeric else pa.string() for name in names},
                null_values=_NULLS,
                decimal_point=decimal,
            ),
        )
    except pa.ArrowInvalid as error:
        if numeric:
            raise
        for cells, line, _ in records(text, layout.separator, layout.body_offset):
            if len(cells) != len(names) and not is_no_row(cells):
                raise wrong_width(text, layout.body_line + line - 1, len(cells), len(names)) from error
        raise InputError(
            f"{text.name} is not an even table: look for unclosed quotation marks or for columns aligned with "
            "spaces, or save it as TSV or CSV."
        ) from error


def _marked_cells(table: pa.Table, columns: list[int]) -> list[str]:
    """Sample the cells that show the style of the numbers, which the first rows may not."""
    cells = []
    for i in columns[:50]:
        column = table.column(i)
        cells += column[:100].to_pylist() + column.filter(pc.match_substring_regex(column, "[.,]"))[:2000].to_pylist()
    return [clean(cell) for cell in cells]


def _without_empties(grid: Grid) -> Grid:
    """Drop rows of bare separators, and columns that have neither a name nor values."""
    columns = [i for i, name in enumerate(grid.names) if name or not np.isnan(grid.values[i]).all()]
    values = grid.values if len(columns) == len(grid.names) else grid.values[columns]
    empty = (grid.labels == "").all(axis=1).to_numpy(copy=True)
    empty[empty] = np.isnan(values[:, empty]).all(axis=0)
    labels = grid.labels.loc[~empty, (grid.labels != "").any()].reset_index(drop=True)
    return Grid(labels, [grid.names[i] for i in columns], values[:, ~empty] if empty.any() else values)
