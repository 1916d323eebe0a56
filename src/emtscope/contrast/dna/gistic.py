"""Discrete copy number, a row a peak or gene and a column a sample: GISTIC's tables and those made from them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.io.expression.table.long_table import repeats_genes, split_long, widened
from emtscope.tables import excel
from emtscope.tables.cell_text import clean, name_key
from emtscope.tables.grid import Grid, read_grid
from emtscope.tables.layout import find_layout
from emtscope.tables.source import Text
from emtscope.tables.table import make_unique

_NAME = ("uniquename", "peak", "genesymbol", "hugosymbol", "gene", "symbol", "region")
_DIRECTION = ("type", "direction", "alteration")
_BAND = ("cytoband", "descriptor")
_ANNOTATION = re.compile(
    "|".join([*_NAME, *_DIRECTION, *_BAND])
    + r"|(residual)?q(values?.*)?|.*limits|broadorfocal|amplitudethreshold|(locus|gene|entrezgene)id|chr|start|end"
)
_MOST_LONG_COLUMNS = 2
_GAIN, _LOSS = r"(?:amp(?:lifi\w+)?|gain|ap)(?![a-z0-9])", r"(?:del(?:et\w+)?|loss|dp)(?![a-z0-9])"


@dataclass(frozen=True)
class CopyNumber:
    """Calls, features by ``ids``. ``features`` has ``feature type cytoband``; an empty type leaves it to the sign."""

    features: pd.DataFrame
    ids: list[str]
    values: np.ndarray


def read_copy_number(path: Path) -> CopyNumber:
    """Read ``all_lesions``, ``all_thresholded.by_genes``, cBioPortal's ``data_cna`` or a table of peaks."""
    return excel.read_text_or_sheet(path, _read, lambda text: len(_read(text).ids) > 1, "the copy number")


def copy_number_from_frame(name: str, frame: pd.DataFrame) -> CopyNumber:
    """Read a DataFrame by the rules for a file, with its index as the first column."""
    frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex), allow_duplicates=True).infer_objects()
    names = [clean(str(column)) for column in frame.columns]
    calls = np.array([pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes])
    calls &= [not _is_label(i, column) for i, column in enumerate(names)]
    labels = frame.set_axis(make_unique(names), axis=1).loc[:, ~calls].astype(str).map(clean)
    values = frame.loc[:, calls].to_numpy(dtype=float, na_value=np.nan).T
    return _from_grid(name, Grid(labels, [names[i] for i in np.flatnonzero(calls)], values))


def _is_label(position: int, name: str) -> bool:
    return _ANNOTATION.fullmatch(name_key(name)) is not None or (position == 0 and not name)


def _read(text: Text) -> CopyNumber:
    return _from_grid(text.name, read_grid(text, find_layout(text), _is_label))


def _long(name: str, grid: Grid, genes: str) -> Grid | None:
    """Widen a table with a row for each gene and sample."""
    if not set(map(name_key, grid.labels)).isdisjoint(_DIRECTION) or (long := split_long(name, grid, genes)) is None:
        return None
    return widened(name, long[0], genes, *long[1:])


def _from_grid(name: str, grid: Grid) -> CopyNumber:
    if not grid.names or not grid.labels.size:
        raise InputError(
            f"{name} holds no copy-number calls: it needs a column that names peaks or genes, and a column of numbers "
            f"for each sample. Its columns are {listing([*grid.labels.columns, *grid.names])}."
        )
    genes = next((column for key in _NAME for column in grid.labels if name_key(column) == key), grid.labels.columns[0])
    if (
        len(grid.names) <= _MOST_LONG_COLUMNS
        and repeats_genes(grid.labels[genes])
        and (long := _long(name, grid, genes))
    ):
        grid = long
    columns = {name_key(column): cells for column, cells in grid.labels.items()}

    def first(keys: tuple[str, ...], otherwise: pd.Series) -> pd.Series:
        return next((columns[key] for key in keys if key in columns), otherwise)

    nothing = pd.Series("", grid.labels.index)
    feature = first(_NAME, grid.labels.iloc[:, 0]).str.replace(r"\s+", " ", regex=True)
    # A peak's name tells its direction; a gene's, such as DEL-1, does not.
    said = first(_DIRECTION, first(_NAME[:2], nothing))
    direction = np.select([said.str.match(_GAIN, case=False), said.str.match(_LOSS, case=False)], ["gain", "loss"], "")
    features = pd.DataFrame({"feature": feature, "type": direction.astype(object), "cytoband": first(_BAND, nothing)})
    # all_lesions repeats every peak with the values behind its calls.
    calls = ~feature.str.contains(r"(?i)cn values$").to_numpy()
    return CopyNumber(features[calls].reset_index(drop=True), grid.names, grid.values.T[calls])
