"""Write result tables: tab-separated, full precision, NA for missing or empty, and safe to open in a spreadsheet."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_CELLS_AT_ONCE = 2_000_000
_TAB = pa.scalar("\t", pa.large_string())
# A spreadsheet would run a cell that starts so, unless it is a plain number or a lone sign.
_FORMULA = r"^\s*[-+=@]."
_NUMBER = r"^[-+]?\d*\.?\d+([eE][-+]?\d+)?$"


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write a table without its index."""
    step = max(1, _CELLS_AT_ONCE // max(1, table.shape[1]))
    with path.open("wb") as file:
        file.write(header_line(table.columns))
        # Arrow formats without the interpreter's lock, so two blocks can be under way at once.
        with ThreadPoolExecutor(2) as workers:
            for block in workers.map(lines, (table.iloc[start : start + step] for start in range(0, len(table), step))):
                file.write(block)


def header_line(names: Iterable[object]) -> bytes:
    """Give the first line of a table."""
    return "\t".join(_as_text(pd.Series(list(names), dtype=object)).to_pylist()).encode() + b"\n"


def lines(table: pd.DataFrame) -> pa.Buffer:
    """Give the rows of a table."""
    return _ended(pc.binary_join_element_wise(*(_as_text(column) for _, column in table.items()), _TAB))


def number_lines(values: np.ndarray) -> pa.Buffer:
    """Give the rows of a matrix, in one pass however wide it is."""
    cells = pa.array(values.ravel(), from_pandas=True).cast(pa.large_string()).fill_null("NA")
    return _ended(
        pc.binary_join(pa.LargeListArray.from_arrays(np.arange(len(values) + 1) * values.shape[1], cells), _TAB)
    )


def _ended(rows: pa.Array) -> pa.Buffer:
    block = pa.LargeListArray.from_arrays([0, len(rows) + 1], pa.concat_arrays([rows, pa.array([""], rows.type)]))
    return pc.binary_join(block, pa.scalar("\n", pa.large_string()))[0].as_buffer()


def _as_text(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        if column.isna().all():
            return pa.repeat(pa.scalar("NA", pa.large_string()), len(column))
        return pa.array(column, from_pandas=True).cast(pa.large_string()).fill_null("NA")
    try:
        cells = pa.array(column.astype(object), pa.large_string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError):
        # Other objects than text, or a file name that is not valid Unicode.
        written = column.astype(object).map(lambda cell: str(cell).encode(errors="replace"), na_action="ignore")
        cells = pa.array(written, pa.large_string(), from_pandas=True)
    # Long notes repeat, so each distinct text is made safe once.
    encoded = cells.dictionary_encode()
    cells = encoded.dictionary
    if pc.any(formula := pc.match_substring_regex(cells, _FORMULA)).as_py():
        formula = pc.and_not(formula, pc.match_substring_regex(cells, _NUMBER))
        cells = pc.if_else(formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    if pc.any(awkward := pc.match_substring_regex(cells, '[\t\n\r"]')).as_py():
        quoted = pc.replace_substring_regex(pc.replace_substring(cells, '"', '""'), "(?s)^(.*)$", r'"\1"')
        cells = pc.if_else(awkward, quoted, cells)
    return pc.if_else(pc.equal(cells, ""), None, cells).take(encoded.indices).fill_null("NA")
