"""Rows below an expression table's header that describe its columns, such as each sample's group."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from emtscope.genes.identifiers import gene_likeness
from emtscope.io.expression.table.unit_columns import UNIT_IN_NAME
from emtscope.tables.cell_text import NO_NUMBER, clean, looks_numeric, mostly_numeric
from emtscope.tables.grid import UNDETECTED
from emtscope.tables.layout import Layout, is_filler, records
from emtscope.tables.source import Text

_MOST_ROWS, _COLUMNS_LOOKED_AT = 40, 200


def below_header_rows(text: Text, layout: Layout, is_label: Callable[[str], bool]) -> tuple[Layout, list[list[str]]]:
    """Move the start of the values past the rows that hold words where numbers follow, and give those rows."""
    width = len(layout.header)
    lower = [row for row in layout.head[len(layout.head) // 2 :] if len(row) == width][-20:]
    columns = [
        i
        for i in range(1, width, 1 + width // _COLUMNS_LOOKED_AT)
        if not is_label(layout.header[i])
        and any(looks_numeric(clean(row[i])) for row in lower)
        and mostly_numeric(clean(row[i]) for row in lower)
    ]
    taken = 0
    for at, row in enumerate(layout.head[:-1][:_MOST_ROWS], 1):
        cells = [
            cell for i in columns if i < len(row) and (cell := clean(row[i])).lower() not in NO_NUMBER | UNDETECTED
        ]
        if len(row) != width or (gene_likeness([clean(row[0])]) == 1 and clean(row[0]).isupper()):
            break
        taken = at if sum(map(looks_numeric, cells)) < len(cells) / 3 else taken
    if not taken:
        return layout, []
    body = (row for row in records(text, layout.separator, layout.body_offset) if not is_filler(row[0]))
    _, lines, offset = next(islice(body, taken - 1, None))
    header, rows = layout.header, list[list[str]]()
    for row in ([clean(cell) for cell in row] for row in layout.head[:taken]):
        words, names = [row[i] for i in columns], [header[i] for i in columns]
        if len(set(words)) == 1:
            # Firehose says 'normalized_count' under every sample.
            continue
        if all(map(UNIT_IN_NAME.search, words)):
            header = [
                f"{name} {word}" if UNIT_IN_NAME.search(word) else name for name, word in zip(header, row, strict=True)
            ]
        elif len(set(names)) < len(set(words)) == len(words) and not rows:
            # The groups stand above the samples' names.
            header, rows = row, [[header[0] or "group", *header[1:]]]
        else:
            rows.append(row)
    moved = replace(
        layout, header=header, head=layout.head[taken:], body_offset=offset, body_line=layout.body_line + lines
    )
    return moved, rows
