"""Write result tables: tab-separated, full precision, NA for missing or empty, and safe to open in a spreadsheet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_CELLS_AT_ONCE = 4_000_000
# A spreadsheet would run a cell that starts so, unless it is a plain number or a lone sign.
_FORMULA = r"^\s*[-+=@]."
_NUMBER = r"^[-+]?\d*\.?\d+([eE][-+]?\d+)?$"


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """Write a table without its index."""
    step = max(1, _CELLS_AT_ONCE // max(1, table.shape[1]))
    with path.open("wb") as file:
        file.write("\t".join(_as_text(pd.Series(table.columns, dtype=object)).to_pylist()).encode() + b"\n")
        for start in range(0, len(table), step):
            columns = [_as_text(column) for _, column in table.iloc[start : start + step].items()]
            lines = pc.binary_join_element_wise(*columns, pa.scalar("\t", pa.large_string()))
            block = pa.LargeListArray.from_arrays([0, len(lines)], lines)
            file.write(pc.binary_join(block, pa.scalar("\n", pa.large_string()))[0].as_buffer())
            file.write(b"\n")


def _as_text(column: pd.Series) -> pa.Array:
    if pd.api.types.is_numeric_dtype(column):
        return pa.array(column, from_pandas=True).cast(pa.large_string()).fill_null("NA")
    # Most text columns hold few distinct values, so each is made safe once.
    codes, distinct = pd.factorize(column)
    cells = pa.array([str(cell).encode(errors="replace") or None for cell in distinct], pa.large_string())
    formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _NUMBER))
    if pc.any(formula).as_py():
        cells = pc.if_else(formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    if pc.any(awkward := pc.match_substring_regex(cells, '[\t\n\r"]')).as_py():
        quoted = pc.replace_substring_regex(pc.replace_substring(cells, '"', '""'), "(?s)^(.*)$", r'"\1"')
        cells = pc.if_else(awkward, quoted, cells)
    return cells.take(pa.array(codes, mask=codes < 0)).fill_null("NA")
