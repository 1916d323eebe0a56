"""Parse a large table that is numeric but for a few columns of labels."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.wording import shorten
from emtscope.tables.arrow import parse_csv
from emtscope.tables.cell_text import clean, clean_all, decimal_mark, mostly_numeric, parse_numbers
from emtscope.tables.layout import Layout, is_filler, records, wrong_width
from emtscope.tables.source import Text
from emtscope.tables.table import make_unique, value

# Arrow keeps a copy of these for every column; rarer spellings take the careful path.
_NULLS = ["", "NA", "null", "N/A", "#N/A"]
UNDETECTED = frozenset(
    {"undetermined", "undet", "undet.", "undetected", "no ct", "no cq", "noct", "no amp", ">40", ">45"}
)
"""What qPCR software writes for a well that never crossed the threshold, which is read as infinitely many cycles."""
_PART_BYTES = 2**25
_NO_ROW = re.compile(rb'(?m)^(?:[\t ,;|]*|"?(?:#|```|!series_matrix_table).*)$\n?')
_CELLS_FOR_STYLE = 5000


@dataclass(frozen=True)
class Grid:
    """A table split into text ``labels`` and numeric columns; ``values`` has one row for each of ``names``."""

    labels: pd.DataFrame
    names: list[str]
    values: np.ndarray
    about: pd.DataFrame | None = None
    """Annotations, with a row for each of ``names``."""

    def columns(self, kept: np.ndarray) -> "Grid":
        """Keep the numeric columns where the boolean ``kept`` is true."""
        if kept.all():
            return self
        names = [name for name, keep in zip(self.names, kept, strict=True) if keep]
        return Grid(self.labels, names, self.values[kept], None if self.about is None else self.about[kept])


def read_grid(
    text: Text, layout: Layout, is_label: Callable[[int, str], bool], above: Sequence[list[str]] = ()
) -> Grid:
    """Read the columns that ``is_label`` picks by position and name, and those that hold words, as text.

    ``above`` are rows that describe the columns, each named by its first cell.
    """
    width = len(layout.header)
    lines = text.data.count(b"\n", layout.body_offset, -1) + 1
    limits.check_size(text.name, lines, limits.ROWS, "lines")
    limits.check_size(text.name, lines * width, limits.DENSE_VALUES, "values")
    head = [row for row in layout.head if len(row) == width]
    head = head[:: max(1, len(head) * width // (10 * _CELLS_FOR_STYLE))]
    labels = [i for i, name in enumerate(layout.header) if is_label(i, name) or not _holds_numbers(r[i] for r in head)]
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
            rows = cells[0][filled:] if cells else range(filled + 1, filled + len(table) + 1)
            block[:] = _careful_numbers(text, table.select(numeric), rows, [layout.header[i] for i in numeric])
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
    about = (
        pd.DataFrame([[value(row[i]) for row in above] for i in numeric], dtype=object) if above and numeric else None
    )
    if about is not None:
        about.columns = pd.Index(make_unique([row[0] or "annotation" for row in above]))
    names = [layout.header[i] for i in numeric]
    return _without_empties(Grid(frame, names, np.ascontiguousarray(values[:, :filled]), about))


def _holds_numbers(cells: Iterable[str]) -> bool:
    held = [cell for cell in map(clean, cells) if cell.lower() not in UNDETECTED]
    return mostly_numeric(held)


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
        f"{text.name} has rows with different numbers of cells: look for unclosed quotation marks or for columns "
        "aligned with spaces, or save it as TSV or CSV."
    )


def _careful_numbers(text: Text, table: pa.Table, rows: Sequence[object], columns: list[str]) -> np.ndarray:
    """Parse text in any style of numbers, judged by cells from all over, and name the first that is no number."""
    cells = pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks])
    cells = pc.if_else(pc.is_in(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), pa.array(UNDETECTED)), "inf", cells)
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
    held = [bool(name) or not np.isnan(column).all() for name, column in zip(grid.names, grid.values, strict=True)]
    grid = grid.columns(np.array(held, dtype=bool))
    empty = (grid.labels == "").all(axis=1).to_numpy(copy=True)
    empty[empty] = np.isnan(grid.values[:, empty]).all(axis=0)
    labels = grid.labels.loc[~empty, (grid.labels != "").any()].reset_index(drop=True)
    return replace(grid, labels=labels, values=grid.values.compress(~empty, axis=1) if empty.any() else grid.values)
