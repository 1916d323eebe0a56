"""What a reader of expression data is asked for, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from emtscope.core.choices import Orientation, Scale, StatedUnits, Units
from emtscope.core.notes import Note, caution
from emtscope.core.wording import count, listing
from emtscope.io.expression.single_cell.tiles import Tiles
from emtscope.tables.table import make_unique

_NO_GENE = r"^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?|sum):?|.+_PAR_Y)$"


class Request(NamedTuple):
    """Which values to read of a file that holds several kinds, and which way a table lies, if that is known."""

    orientation: Orientation | None = None
    units: StatedUnits | None = None
    layer: str | None = None
    prefer_counts: bool = False


@dataclass(frozen=True)
class Matrix:
    """Samples by features as a file gave them. ``features`` may hold ``symbol``, ``entrez`` and ``length``."""

    source: str
    format: str
    values: np.ndarray
    samples: pd.DataFrame
    features: pd.DataFrame
    orientation: str = "genes-in-rows"
    units: Units | None = None
    """Set, like ``scale``, only where the format fixes it."""
    scale: Scale | None = None
    platform: str = ""
    rows: str = ""
    """``probe`` or ``transcript``, where the format has such features, whose names need not show it."""
    notes: tuple[Note, ...] = ()
    files: tuple[Path, ...] = ()
    tiles: Tiles | None = None
    """The whole of a matrix that may be too large to hold dense; ``values`` are then only a few of its rows."""
    embeddings: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Two coordinates for each cell, by a name such as ``umap`` or ``spatial``."""

    def noting(self, *notes: Note) -> Self:
        """Give this matrix with further notes."""
        return replace(self, notes=(*self.notes, *notes))


def named(names: list[str] | pd.Series | pd.Index, axis: str) -> pd.DataFrame:
    """Give a table without columns for the samples or features of these names."""
    return pd.DataFrame(index=pd.Index(names, name=axis, dtype=object))


def tidy(matrix: Matrix) -> Matrix:
    """Drop the rows that summarise a counting run or repeat another, and tell apart samples that share a name."""
    names, ids = matrix.samples.index, matrix.features.index
    dropped = np.array(pc.match_substring_regex(pa.array(ids, pa.string()), _NO_GENE))
    if dropped.any() and matrix.tiles is None:
        said = f"Dropped {count(dropped.sum(), 'row')} of totals or Y-chromosome copies: {listing(ids[dropped])}."
        matrix = replace(matrix, values=matrix.values.compress(~dropped, axis=1), features=matrix.features[~dropped])
        matrix = matrix.noting(Note("totals-dropped", said))
    if names.has_duplicates:
        said = f"Sample names that repeat were numbered '#2' and so on: {listing(names[names.duplicated()].unique())}."
        samples = matrix.samples.set_axis(pd.Index(make_unique(names.tolist()), name="sample"))
        matrix = replace(matrix, samples=samples).noting(caution("repeated-sample-names", said))
    return matrix
