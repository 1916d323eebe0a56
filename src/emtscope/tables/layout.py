"""Find the separator, the header and the first data row of a delimited table."""

import csv
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.tables.cell_text import NO_NUMBER, clean, looks_numeric
from emtscope.tables.source import Text

_SEPARATORS = "\t;,| "
_HEAD_LINES = 300
_HEAD_BYTES = 2**19
_FEWEST_HEAD_LINES = 20
_LONGEST_LINE = 2**24


@dataclass(frozen=True)
class Layout:
    """Where a table lies in its text. ``header`` has a name, perhaps empty, for every cell of a data row."""

    separator: str
    header: list[str]
    head: list[list[str]]
    """The first data rows, not yet cleaned."""
    body_offset: int
    body_line: int


def records(text: Text, separator: str, start: int = 0) -> Iterator[tuple[list[str], int, int]]:
    """Yield each row's cells from a byte offset, with the lines and the bytes that have been read up to its end."""
    read = start

    def counted() -> Iterator[str]:
        nonlocal read
        for line in text.lines(start):
            read += len(line.encode())
            yield line

    reader = csv.reader(counted(), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield cells, reader.line_num, read
    except csv.Error as error:
        raise InputError(
            f"{text.name} has a cell without an end, probably because a quotation mark is not closed."
        ) from error


def is_filler(cells: list[str]) -> bool:
    """Tell rows that hold no data: empty ones, and the marks around a table cut from a web page or a series matrix."""
    return not any(map(str.strip, cells)) or cells[0].startswith(("```", "!series_matrix_table"))


def find_layout(text: Text) -> Layout:
    """Look at the first lines, passing over titles, comments and empty rows above the header."""
    head = _head(text)
    separator = _separator(head)
    rows = [row for row in records(head, separator) if not is_filler(row[0])]
    data = [cells for cells, *_ in rows if not cells[0].startswith("#")] or [cells for cells, *_ in rows]
    if not data:
        raise InputError(f"{text.name} is empty: it holds only separators.")
    lower = data[len(data) // 2 :]
    width = Counter(map(len, lower)).most_common(1)[0][0]
    limits.check_size(text.name, width, limits.COLUMNS, "columns")
    used = sum(
        any(cell.strip() for cell in column) for column in zip(*(r for r in lower if len(r) == width), strict=True)
    )

    at = _header_row([cells for cells, *_ in rows], used)
    if at + 1 == len(rows):
        raise InputError(f"{text.name} has no rows of data below its header. Export or download it again.")
    cells, lines, body_offset = rows[at]
    body = [cells for cells, *_ in rows[at + 1 :]]
    header = [clean(cell) for cell in [cells[0].lstrip("#"), *cells[1:]]]
    if not any(len(row) >= len(header) for row in body) and all(header):
        width = len(header)
    if len(header) == width - 1 and any(row[-1].strip() for row in body):
        # R writes no name above the row names.
        header.insert(0, "")
    elif len(header) < width and not any(cell.strip() for row in body for cell in row[len(header) :]):
        header += [""] * (width - len(header))
    while len(header) > width and not header[-1]:
        header.pop()
    return Layout(separator, header, body, body_offset, text.first_line + lines)


def wrong_width(text: Text, line: int, found: int, expected: int) -> InputError:
    """Describe a row that has more or fewer cells than the header."""
    cause = "The file may be truncated, or a cell left out" if found < expected else "A cell may hold the separator"
    return InputError(f"{text.name}, line {line:,}: {found:,} cells where the header has {expected:,}. {cause}.")


def _head(text: Text) -> Text:
    end = 0
    for line in range(_HEAD_LINES):
        following = text.data.find(b"\n", end) + 1 or len(text.data)
        limits.check_size(text.name, following - end, _LONGEST_LINE, "characters in one line")
        end = following
        if end == len(text.data) or (end > _HEAD_BYTES and line >= _FEWEST_HEAD_LINES):
            break
    return text.part(0, end)


def _separator(head: Text) -> str:
    """Take the first separator that splits most of the lower lines into the same number of cells."""
    lines = [line for line in head.lines() if line.strip() and not line.startswith(("#", "```"))]
    lines = lines[len(lines) // 2 :][-20:]
    best, agreeing = "\t", 0
    for separator in _SEPARATORS:
        try:
            widths = Counter(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        except csv.Error:
            continue
        same = max((times for width, times in widths.items() if width > 1), default=0)
        if 2 * same > len(lines):
            return separator
        if same > agreeing:
            best, agreeing = separator, same
    return best


def _header_row(rows: list[list[str]], used: int) -> int:
    def numbers(row: list[str]) -> int:
        return sum(looks_numeric(cell.strip()) for cell in row[:200])

    def filled(row: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in row)

    def names_only(row: list[str]) -> bool:
        return not any(looks_numeric(cell.strip()) or cell.strip().lower() in NO_NUMBER - {""} for cell in row[:200])

    wide = [i for i, row in enumerate(rows) if 2 * filled(row) > used or (used == 2 and not row[0].strip())]
    at = next((i for i in wide if not rows[i][0].startswith("#")), wide[0] if wide else 0)
    if at - 1 in wide and len(rows[at - 1]) == len(rows[at]) and numbers(rows[at]) > numbers(rows[at - 1]):
        # The header itself was written as a comment.
        return at - 1
    # Export details and rows of group names can be wide too, but leave unnamed some columns that the header names.
    complete = next((i for i in wide if i >= at and filled(rows[i]) >= used), at)
    below_title = filled(rows[at]) < used - 1 or len(rows[at]) < len(rows[complete]) - 1 or complete > at + 1
    return complete if below_title and names_only(rows[complete]) else at
