"""Delimited tables of text, such as clinical tables and annotations."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from emtscope.core import limits
from emtscope.genes.identifiers import gene_likeness
from emtscope.tables.cell_text import MISSING, clean, looks_numeric
from emtscope.tables.layout import find_layout, is_filler, records, wrong_width
from emtscope.tables.source import Text

_REPEAT_NUMBER = re.compile(r"#\d+$")
_NULL = ("null", "Null", "NULL")
_GENOTYPE = re.compile(
    r"wt|wild.?type|present|intact|het(ero\w*)?|\w*ozygous|mut(ant|ated)?|missense|over.?express\w*|no[nt].?null|"
    r"(\+|fl(ox)?)/(\+|-|fl(ox)?)|flox(ed)?"
)
_SAYS_ABSENT = re.compile(r"absent|neg(ative)?|no|n|none|false|ko|knock.?out|deleted|-/-")


def read_table(text: Text) -> pd.DataFrame:
    """Give every cell as text, None where missing, indexed by line number. What a column means is decided at use."""
    limits.check_size(text.name, text.data.count(b"\n"), limits.ROWS, "lines")
    layout = find_layout(text)
    width = len(layout.header)
    rows, lines = [], []
    for cells, line, _ in records(text, layout.separator, layout.body_offset):
        if is_filler(cells) or (cells[0].startswith("#") and len(cells) != width):
            continue
        if len(cells) < width or any(map(str.strip, cells[width:])):
            raise wrong_width(text, layout.body_line + line - 1, len(cells), width)
        rows.append([value(cell, null=True) for cell in cells[:width]])
        lines.append(layout.body_line + line - 1)
    table = pd.DataFrame(rows, index=pd.Index(lines, name="line"), columns=range(width), dtype=object)
    table = without_missing_nulls(table) if re.search(rb"null|Null|NULL", text.data) else table
    kept = [i for i, name in enumerate(layout.header) if name or table[i].notna().any()]
    names = [layout.header[i] or ("row_name" if i == 0 else f"column_{i + 1}") for i in kept]
    return table[kept].set_axis(make_unique(names), axis=1)


def read_annotation(text: Text) -> pd.DataFrame:
    """Read a table about genes, probes or transcripts, which may lack its header."""
    table = read_table(text)
    first = list(table.columns)
    if not (any(map(looks_numeric, first)) or gene_likeness(first[:1]) == 1):
        return table
    rows = pd.concat([pd.DataFrame([first], [text.first_line], first, dtype=object), table]).rename_axis("line")
    return rows.set_axis([f"column_{i + 1}" for i in range(len(first))], axis=1)


def value(cell: str, *, null: bool = False) -> str | None:
    """Clean one cell; None when it is missing. With ``null``, that word is kept for its column to decide."""
    text = clean(cell)
    return None if text.lower() in MISSING and not (null and text in _NULL) else text


def _null_is_missing(cells: Iterable[str | None]) -> bool:
    """Tell by a column's distinct cells a database's 'null' from the null genotype, which stands beside a wild type."""
    others = [cell.lower() for cell in cells if cell and cell not in _NULL]
    return any(map(_SAYS_ABSENT.fullmatch, others)) or not (
        any(map(_GENOTYPE.fullmatch, others)) or others in (["positive"], ["normal"], ["control"])
    )


def column_values(distinct: Iterable[str]) -> list[str | None]:
    """Clean the distinct cells of one column; None for those that are missing."""
    cells = [value(cell, null=True) for cell in distinct]
    return [cell and value(cell) for cell in cells] if set(_NULL) & set(cells) and _null_is_missing(cells) else cells


def without_missing_nulls(table: pd.DataFrame) -> pd.DataFrame:
    """Make None of each 'null' that means missing. In a table that has one such, all do."""
    for spelling in _NULL:
        written = table == spelling
        if any(_null_is_missing(table[name].dropna().unique()) for name in table.columns[written.any()]):
            table = pd.DataFrame(np.where(written, None, table), table.index, table.columns, dtype=object)
    return table


def make_unique(names: list[str]) -> list[str]:
    """Give repeats of a name the endings '#2', '#3' and so on."""
    taken, times, unique = set(names), Counter[str](), []
    for name in names:
        times[name] += 1
        while times[name] > 1 and f"{name}#{times[name]}" in taken:
            times[name] += 1
        unique.append(name if times[name] == 1 else f"{name}#{times[name]}")
    return unique


def unnumbered(name: str) -> str:
    """Drop the '#2' that ``make_unique`` gave a repeat."""
    return _REPEAT_NUMBER.sub("", name)
