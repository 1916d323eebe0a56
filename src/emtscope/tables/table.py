"""Delimited tables of text, such as clinical tables and annotations."""

from collections import Counter

import pandas as pd

from emtscope.core import limits
from emtscope.genes.identifiers import gene_likeness
from emtscope.tables.cell_text import MISSING, clean, looks_numeric
from emtscope.tables.layout import find_layout, is_filler, records, wrong_width
from emtscope.tables.source import Text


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
        rows.append([value(cell) for cell in cells[:width]])
        lines.append(layout.body_line + line - 1)
    table = pd.DataFrame(rows, index=pd.Index(lines, name="line"), columns=range(width), dtype=object)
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


def value(cell: str) -> str | None:
    """Clean one cell; None when it is missing."""
    text = clean(cell)
    return None if text.lower() in MISSING else text


def make_unique(names: list[str]) -> list[str]:
    """Give repeats of a name the endings '#2', '#3' and so on."""
    taken, times, unique = set(names), Counter[str](), []
    for name in names:
        times[name] += 1
        while times[name] > 1 and f"{name}#{times[name]}" in taken:
            times[name] += 1
        unique.append(name if times[name] == 1 else f"{name}#{times[name]}")
    return unique
