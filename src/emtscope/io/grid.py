"""Parse a large table that is numeric but for a few columns of labels."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emtscope.errors import InputError
from emtscope.io import limits
from emtscope.io.arrow import parse_csv
from emtscope.io.cells import clean, clean_all, decimal_mark, mostly_numeric, parse_numbers
from emtscope.io.layout import Layout, is_filler, records, wrong_width
from emtscope.io.source import Text
from emtscope.io.table import make_unique
from emtscope.wording import shorten

# Arrow keeps a copy of these for every column; rarer spellings take the careful path.
_NULLS = ["", "NA", "null", "N/A", "#N/A"]
_PART_BYTES = 2**25
_NO_ROW = re.compile(rb'(?m)^(?:[\t ,;|]*|"?(?:#|```|!series_matrix_table).*)$\n?')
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
    lines = text.data.count(b"\n", layout.body_offset, -1) + 1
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
    values, cells, filled = np.empty((len(numeric), lines)), [list[str]() for _ in labels], 0
    for part in _parts(text, layout.body_offset):
        table = _parse(text, layout, part, set(numeric), decimal)
        for held, i in zip(cells, labels, strict=True):
            held.extend(clean_all(table.column(i)))
        block = values[:, filled : filled + len(table)]
        if numeric and pa.types.is_string(table.column(numeric[0]).type):
            names = cells[0][filled:] if cells else range(filled + 1, filled + len(table) + 1)
            block[:] = _careful_numbers(text, table.select(numeric), names, [layout.header[i] for i in numeric])
        else:
            for row, i in zip(block, numeric, strict=True):
                row[:] = table.column(i).to_numpy()
        filled += len(table)
        del table
        pa.default_memory_pool().release_unused()
    frame = pd.DataFrame(
        dict(zip(make_unique([layout.header[i] for i in labels]), cells, strict=True)),
        index=range(filled),
        dtype=object,
    )
    return _without_empties(Grid(frame, [layout.header[i] for i in numeric], np.ascontiguousarray(values[:, :filled])))


def _parts(text: Text, start: int) -> Iterator[memoryview]:
    """Cut the text between lines, so that only one part at a time is held twice."""
    while start < len(text.data):
        stop = text.data.find(b"\n", start + _PART_BYTES) + 1 or len(text.data)
        yield memoryview(text.data)[start:stop]
        start = stop


def _parse(text: Text, layout: Layout, part: memoryview, numeric: set[int], decimal: str) -> pa.Table:
    """Give the ``numeric`` columns as numbers if all their cells are plain; otherwise every column as text."""
    width = len(layout.header)
    # Each block costs time for every column, so wide tables take large ones.
    block_bytes = min(max(2**22, 1000 * max(sum(map(len, row)) + 3 * len(row) for row in layout.head)), _PART_BYTES)

    def parse(data: bytes | memoryview, numbers: set[int]) -> pa.Table:
        columns = {str(i): pa.float64() if i in numbers else pa.string() for i in range(width)}
        return parse_csv(data, columns, layout.separator, missing=_NULLS, decimal=decimal, block_bytes=block_bytes)

    with suppress(pa.ArrowInvalid):
        return parse(part, numeric)
    rows = _NO_ROW.sub(b"", part) + b"\n"
    for numbers in (numeric, set()):
        with suppress(pa.ArrowInvalid):
            return parse(rows, numbers)
    for cells, line, _ in records(text, layout.separator, layout.body_offset):
        if len(cells) != width and not (is_filler(cells) or cells[0].startswith("#")):
            raise wrong_width(text, layout.body_line + line - 1, len(cells), width)
    raise InputError(
        f"{text.name} is not an even table: look for unclosed quotation marks or for columns aligned with spaces, or "
        "save it as TSV or CSV."
    )


def _careful_numbers(text: Text, table: pa.Table, rows: Sequence[object], columns: list[str]) -> np.ndarray:
    """Parse text in any style of numbers, judged by cells from all over, and name the first that is no number."""
    cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    marked = cells.filter(pc.or_(pc.match_substring(cells, "."), pc.match_substring(cells, ",")))
    sample = [cell for part in (cells, marked) for cell in part[:: max(1, len(part) // _CELLS_FOR_STYLE)].to_pylist()]
    numbers = parse_numbers(cells, decimal_mark(map(clean, sample), text.name))
    if numbers.first_bad is not None:
        column, row = divmod(numbers.first_bad, len(table))
        raise InputError(
            f"{text.name}: '{shorten(cells[numbers.first_bad])}' in row '{shorten(rows[row])}', column "
            f"'{shorten(columns[column])}' is not a number. Correct the cell, or leave it empty if it is missing."
        )
    return numbers.values.reshape(len(columns), len(table))


def _without_empties(grid: Grid) -> Grid:
    """Drop rows of bare separators, and columns that have neither a name nor values."""
    columns = [i for i, name in enumerate(grid.names) if name or not np.isnan(grid.values[i]).all()]
    values = grid.values if len(columns) == len(grid.names) else grid.values[columns]
    empty = (grid.labels == "").all(axis=1).to_numpy(copy=True)
    empty[empty] = np.isnan(values[:, empty]).all(axis=0)
    labels = grid.labels.loc[~empty, (grid.labels != "").any()].reset_index(drop=True)
    return Grid(labels, [grid.names[i] for i in columns], values.compress(~empty, axis=1) if empty.any() else values)
