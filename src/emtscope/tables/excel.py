"""Excel workbooks. A sheet becomes text, and then goes the way of any other table."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.tables.layout import find_layout
from emtscope.tables.sheet_gaps import without_gaps
from emtscope.tables.source import Text, decode, read_bytes

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_Table = TypeVar("_Table")
_OLD_FORMAT, _ZIP = b"\xd0\xcf\x11\xe0", b"PK\x03\x04"


def read_text_or_sheet(path: Path, read: Callable[[Text], _Table], suits: Callable[[Text], int], what: str) -> _Table:
    """Read a text file, or a workbook's sheet as ``read_sheet`` chooses it."""
    path, sheet = split_sheet(path)
    raw = read_bytes(path)
    return read_sheet(str(path), raw, sheet, read, suits, what) if is_workbook(raw) else read(decode(str(path), raw))


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """Read 'book.xlsx#name' as a file and one of its sheets."""
    found = None if path.exists() else re.fullmatch(r"(?is)(.+\.xls[xm]?)#(.+)", str(path))
    return (path, None) if found is None else (Path(found[1]), found[2])


def is_workbook(raw: bytes) -> bool:
    """Recognise .xls and .xlsx by their content."""
    return raw.startswith(_OLD_FORMAT) or (
        raw.startswith(_ZIP) and (b"xl/workbook" in raw or b"[Content_Types]" in raw[:2000])
    )


def read_sheet(
    name: str, raw: bytes, sheet: str | None, read: Callable[[Text], _Table], suits: Callable[[Text], int], what: str
) -> _Table:
    """Read the named sheet, the only one, or the one that ``suits`` better than all others."""
    sheets = _sheets(name, raw, sheet)
    if len(sheets) > 1:
        merits = {title: _merit(suits, text) for title, text in sheets.items()}
        suited = [title for title, merit in merits.items() if merit == max(merits.values()) > 0]
        if len(suited) != 1:
            raise InputError(
                f"{name} has {'several sheets that could hold' if suited else 'no sheet that plainly holds'} {what}: "
                f"{listing(suited or sheets, 10)}. Name one after the file, as in '{name}#{[*suited, *sheets][0]}'."
            )
        sheets = {suited[0]: sheets[suited[0]]}
    if not sheets:
        raise InputError(f"{name} is an empty workbook.")
    (text,) = sheets.values()
    _refuse_tables_side_by_side(text)
    return read(text)


def _merit(suits: Callable[[Text], int], text: Text) -> int:
    try:
        return suits(text)
    except InputError:
        return 0


def _sheets(name: str, raw: bytes, wanted: str | None) -> dict[str, Text]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(without_gaps(name, raw) if raw.startswith(_ZIP) else raw))
        titles = [title for title in workbook.sheet_names if wanted is None or title.casefold() == wanted.casefold()]
        if not titles:
            raise InputError(f"{name} has no sheet '{wanted}'. Its sheets are {listing(workbook.sheet_names, 10)}.")
        cells = {title: _rows(workbook.get_sheet_by_name(title, load_merged_cells=True)) for title in titles}
    except BaseException as error:
        # The parser is written in Rust, and its panics derive from no class that can be imported.
        if (
            isinstance(error, CalamineError | zipfile.BadZipFile | zlib.error)
            or type(error).__name__ == "PanicException"
        ):
            raise InputError(
                f"{name} is truncated, damaged, protected by a password or not an Excel workbook. Save it again."
            ) from error
        raise
    return {title: _as_text(f"{name}#{title}", rows) for title, rows in cells.items() if rows}


def _rows(sheet: "CalamineSheet") -> list[list]:
    """Give each row the value of a cell that is merged over several rows. One merged across is a heading."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, column), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _as_text(name: str, rows: list[list]) -> Text:
    text = io.StringIO()
    cells = ([int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in rows)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(cells)
    return Text(name, text.getvalue().encode(errors="replace"))


def _refuse_tables_side_by_side(text: Text) -> None:
    layout = find_layout(text)
    filled = [
        bool(name) or any(row[i : i + 1] not in ([], [""]) for row in layout.head)
        for i, name in enumerate(layout.header)
    ]
    starts = [i for i, held in enumerate(filled) if held and (i == 0 or not filled[i - 1])]
    names = [layout.header[i] for i in starts]
    if len(set(names)) < len(names):
        raise InputError(
            f"{text.name} is not one table: it holds {len(starts)} tables side by side, between empty columns, whose "
            "rows need not belong together. Copy the one you need to a sheet of its own, with one value in each cell."
        )
