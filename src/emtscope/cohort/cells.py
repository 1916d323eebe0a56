"""What is done with single cells: take a few genes, sum them into samples, or write a small set out in full."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from emtscope.clinical.variables import categories
from emtscope.cohort.detect.units import units_of_summed_cells
from emtscope.cohort.model import LOG_BASE, Cells, Cohort, Dataset, Facts
from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.options import GIVEN
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.tables.table import make_unique

_FEW_CELLS = 10
_PER_CELL = 1e4


def log2_genes(cells: Cells, genes: Sequence[str]) -> Iterator[Any]:
    """Yield the cells in bands, sparse, with a column for each of ``genes``; counts become log2(1 + per 10,000)."""
    from scipy import sparse

    gene, linear = pd.Index(genes).get_indexer(cells.features["gene"]), cells.facts.scale == "linear"
    kept = np.zeros(cells.tiles.shape[0], dtype=bool)
    kept[cells.rows] = True
    # A band is one tile of a matrix stored by rows, and all tiles of one stored by columns.
    for rows, tiles in groupby(cells.tiles, lambda tile: tile.rows):
        depth, parts = np.zeros(rows.stop - rows.start), []
        for _, columns, block in tiles:
            depth += block @ np.ones(block.shape[1]) if linear else 0
            parts.append(block[:, np.flatnonzero(gene[columns] >= 0)])
        values = sparse.hstack(parts).tocsr()
        values = sparse.csr_array(
            (values.data.astype(float), gene[gene >= 0][values.indices], values.indptr), (len(depth), len(genes))
        )
        repeated = len(gene[gene >= 0]) > len(genes)
        yield _as_log2(values if kept[rows].all() else values[kept[rows]], depth[kept[rows]], cells.facts, repeated)


def _as_log2(values: Any, depth: np.ndarray, facts: Facts, repeated: bool) -> Any:
    if not (np.isfinite(values.data).all() and np.isfinite(depth).all()):
        raise InputError(
            f"{facts.source} is read as single cells, but has missing values. For samples, give "
            f"{option('single_cell', False)}."
        )
    if facts.scale != "linear":
        values.data *= np.log2(LOG_BASE[facts.scale])
        if not repeated:
            return values
        values.data = np.exp2(values.data) - 1
    elif (values.data < 0).any():
        raise InputError(
            f"{facts.source} is read as counts of cells, but has negative values. Give {option('scale')} or "
            f"{option('layer')}."
        )
    if repeated:
        values.sum_duplicates()
    if facts.scale == "linear":
        values.data *= np.repeat(_PER_CELL / np.maximum(depth, 1e-300), np.diff(values.indptr))
    values.data = np.log2(values.data + 1)
    return values


def pseudobulk(cells: Dataset, columns: Sequence[str]) -> Cohort:
    """Sum the cells that agree in ``columns``. The samples keep every column that is the same in all their cells."""
    if not isinstance(cells, Cells):
        raise InputError(
            f"{option('pseudobulk')} sums cells, but {cells.facts.source} is read as bulk samples. Try "
            f"{option('single_cell', True)}."
        )
    facts = cells.facts
    if facts.centred:
        raise InputError(
            f"The cells of {facts.source} look gene-centred, and cannot be summed. Give their counts "
            f"({option('layer')})."
        )
    notes, every_cell = list[Note](), np.ones(len(cells.samples), dtype=bool)
    labels = pd.concat([categories(cells.samples, name, notes, among=every_cell) for name in columns], axis=1)
    labels = labels.reset_index(drop=True)
    grouped = labels.groupby([labels.iloc[:, i] for i in range(len(columns))], observed=True)
    group, sizes = grouped.ngroup().fillna(-1).to_numpy(int), grouped.size()
    if not len(sizes):
        raise InputError(f"No cell has a value in {listing(labels.columns)}.")
    limits.check_size(
        "The pseudobulk table", len(sizes) * len(cells.features), limits.CELL_VALUES_AS_TABLE * 5, "values"
    )
    values = _summed(cells, group, len(sizes), LOG_BASE.get(facts.scale))

    names = make_unique([" ".join(key) for key in sizes.index.to_frame().itertuples(index=False)])
    by_sample = cells.samples.reset_index(drop=True).assign(**labels)[group >= 0].groupby(group[group >= 0])
    samples = by_sample.first().loc[:, (by_sample.nunique() <= 1).all()].assign(cells=sizes.to_numpy())
    said = f"Summed {count(sizes.sum(), 'cell')} into {count(len(sizes), 'sample')} by {listing(labels.columns)}."
    notes.append(Note("pseudobulk", said))
    if (group < 0).any():
        notes.append(Note("cells-left-out", f"Left out {count((group < 0).sum(), 'cell')} without a value there."))
    if len(small := [name for name, size in zip(names, sizes, strict=True) if size < _FEW_CELLS]):
        said = f"These have under {_FEW_CELLS} cells, so their scores are noisy: {listing(small)}."
        notes.append(caution("few-cells", said))
    if facts.units_evidence != GIVEN and not facts.format.startswith("10x"):
        facts = facts.with_units(*units_of_summed_cells(values, cells.features["gene"].to_numpy()))
    facts = replace(facts, single_cell=False, spots=False).with_scale("linear", "summed cells").noting(*notes)
    return Cohort(values, samples.set_axis(pd.Index(names, name="sample")), cells.features, facts)


def as_dense(data: Dataset) -> Cohort:
    """Give a cohort as it is, and cells as a dense table if that is of a sensible size."""
    if isinstance(data, Cohort):
        return data
    if (size := len(data.samples) * len(data.features)) > limits.CELL_VALUES_AS_TABLE:
        raise InputError(
            f"As a table these cells would be {size:,} values, past the limit of {limits.CELL_VALUES_AS_TABLE:,}. Sum "
            f"them with {option('pseudobulk')}, or keep fewer with {option('where')}. Scoring needs neither."
        )
    return Cohort(
        _summed(data, np.arange(len(data.rows)), len(data.rows), None), data.samples, data.features, data.facts
    )


def _summed(cells: Cells, group: np.ndarray, groups: int, unlog: float | None) -> np.ndarray:
    owner = np.full(cells.tiles.shape[0], -1)
    owner[cells.rows] = group
    return cells.tiles.sum_rows(owner, groups, unlog)
