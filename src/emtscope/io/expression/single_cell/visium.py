"""Where Space Ranger's spots lie on their tissue section."""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.wording import shorten
from emtscope.tables.layout import find_layout, records
from emtscope.tables.source import read_bytes, read_text
from emtscope.tables.table import value

_COLUMNS = ["barcode", "in_tissue", "array_row", "array_col", "y", "x"]
_ENDINGS = [".csv", "_list.csv", ".csv.gz", "_list.csv.gz", ".parquet"]
_MATRIX = re.compile(r"(?i)((filtered|raw)_feature_bc_matrix\.h5|matrix\.mtx(\.gz)?)$")


def positions_file(matrix: Path) -> Path | None:
    """Look beside a matrix, under its prefix as GEO has it, and in its run's folder ``spatial``."""
    folder, prefix = matrix.absolute().parent, _MATRIX.sub("", matrix.name)
    starts = [folder / f"{prefix}tissue_positions", folder / f"{prefix}spatial" / "tissue_positions"]
    starts += [run / "spatial" / "tissue_positions" for run in (folder, folder.parent)[: 1 + (matrix.suffix != ".h5")]]
    return next((file for start in starts for end in _ENDINGS if (file := Path(f"{start}{end}")).is_file()), None)


def read_positions(path: Path, barcodes: Sequence[str]) -> pd.DataFrame:
    """Give ``in_tissue``, the place on the array, and ``x`` and ``y`` in the image, for each of ``barcodes``."""
    try:
        if path.suffix == ".parquet":
            table = pd.read_parquet(BytesIO(read_bytes(path)))
        else:
            text = read_text(path)
            rows = (list(map(value, cells)) for cells, *_ in records(text, find_layout(text).separator))
            table = pd.DataFrame(rows).dropna(axis=1, how="all").dropna()
        # Space Ranger 2 added a header, which is no spot's barcode.
        table = table.set_axis(_COLUMNS, axis=1).set_index("barcode").reindex(barcodes).apply(pd.to_numeric)
    except ValueError as error:
        raise InputError(
            f"{path} is not Space Ranger's table of six columns ({shorten(str(error).strip())}). Copy it again."
        ) from error
    if (lacking := table.isna().any(axis=1)).any():
        raise InputError(
            f"{path} gives no position for {lacking.sum():,} of the {len(table):,} barcodes, such as "
            f"{shorten(lacking.idxmax())}. It is truncated or from another run: replace it, or move it away."
        )
    return table
