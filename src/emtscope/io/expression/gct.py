"""GCT 1.2 and 1.3, whose second line gives the sizes of the table and of its annotations."""

import re
from dataclasses import replace
from itertools import islice

import pandas as pd

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.io.expression.matrix import Matrix, Request
from emtscope.io.expression.table.delimited import from_grid
from emtscope.tables.cell_text import clean
from emtscope.tables.grid import read_grid
from emtscope.tables.layout import Layout, records
from emtscope.tables.source import Text
from emtscope.tables.table import make_unique, value

SIGN = re.compile(rb'\s*"?#1\.[23]\b')
_SIZES = re.compile(rb'.*\n"?(\d{1,12})"?([\t,; ])\W*?(\d{1,12})(?:[^\w\n]+(\d{1,6})[^\w\n]+(\d{1,6}))?.*\n')
_HEAD_ROWS = 50


def read_gct(text: Text, _request: Request) -> Matrix:
    """Read the values with their row and column annotations, and check them against the stated sizes."""
    sizes = _SIZES.match(text.data)
    if sizes is None:
        raise InputError(f"{text.name} is a GCT file without its sizes on line 2. Download or write it again.")
    genes, samples, about_genes, about_samples = int(sizes[1]), int(sizes[3]), int(sizes[4] or 1), int(sizes[5] or 0)
    limits.check_size(text.name, samples, limits.COLUMNS, "columns")
    separator = "\t" if b"\t" in text.data[sizes.end() : sizes.end() + 1000] else sizes[2].decode()
    rows = list(islice(records(text, separator, sizes.end()), 1 + about_samples + _HEAD_ROWS))
    if len(rows) <= 1 + about_samples:
        raise InputError(f"{text.name} is a truncated GCT file: it ends before its values. Download it again.")
    header, (_, lines, body_offset) = [clean(cell) for cell in rows[0][0]], rows[about_samples]
    head = [cells for cells, *_ in rows[1 + about_samples :]]
    grid = read_grid(text, Layout(separator, header, head, body_offset, lines + 3), lambda i, _: i <= about_genes)
    if grid.values.shape != (samples, genes):
        raise InputError(
            f"{text.name} states {genes:,} rows and {samples:,} samples on line 2, but holds {grid.values.shape[1]:,} "
            f"and {len(grid.names):,}. It is truncated, or was edited without updating that line."
        )
    matrix = from_grid(text.name, "GCT", grid, "genes-in-rows")
    annotations = [cells for cells, *_ in rows[1 : 1 + about_samples] if len(cells) > about_genes + samples]
    columns = {
        name: [value(cell) for cell in cells[1 + about_genes :][:samples]]
        for name, cells in zip(make_unique([clean(cells[0]) for cells in annotations]), annotations, strict=True)
    }
    return replace(matrix, samples=pd.DataFrame(columns, matrix.samples.index, dtype=object))
