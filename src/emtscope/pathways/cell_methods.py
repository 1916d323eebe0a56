"""The methods that were made for single cells, on cells and on bulk samples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from emtscope.cohort.cells import log2_genes
from emtscope.cohort.gene_matrix import genes_of
from emtscope.cohort.gene_sets import match_gene_sets
from emtscope.cohort.model import Cells, Dataset, to_linear
from emtscope.cohort.molecules import MOLECULES, counts_to_depth, seen
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import option
from emtscope.core.wording import count
from emtscope.pathways.comparable import gene_blocks
from emtscope.pathways.coverage import FoundSets
from emtscope.pathways.nnpca import nnpca
from emtscope.pathways.top_ranks import Band, TopRanks
from emtscope.pathways.walks import membership, set_sums

Run = Callable[..., Iterator[np.ndarray]]
_FEWEST_FOR_NNPCA = 3
_VALUES_AT_ONCE = 4_000_000


def unsigned(sets: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Drop the ``+`` and ``-`` that end the genes of UCell's sets."""
    return {name: [gene.rstrip("+-") for gene in genes] for name, genes in sets.items()}


def ucell(data: Dataset, listed: Mapping[str, Sequence[str]], found: FoundSets, run: Run) -> np.ndarray:
    """Score the genes that end in ``-`` apart, and subtract them."""
    down = {name: [gene for gene in genes if gene.endswith("-")] for name, genes in listed.items()}
    if not any(down.values()):
        return _top_ranks(data, "ucell", found.matrix, found.coverage["genes"].to_numpy(), run)
    up = {name: [gene for gene in genes if not gene.endswith("-")] for name, genes in listed.items()}
    genes = genes_of(data)
    sides = [match_gene_sets(unsigned(side), genes, keep_ids=data.facts.keep_ids) for side in (up, down)]
    matrix = sparse.vstack([membership(side.members, genes) for side in sides], format="csr")
    sizes = np.concatenate([side.coverage["genes"] for side in sides])
    both = _top_ranks(data, "ucell", matrix, sizes, run)
    return np.maximum(np.subtract(*np.hsplit(np.where(sizes > 0, both, 0), 2)), 0)


def aucell(data: Dataset, found: FoundSets, run: Run) -> np.ndarray:
    """Score each set on the genes that the data have."""
    return _top_ranks(data, "aucell", found.matrix, np.diff(found.matrix.indptr), run)


def _top_ranks(data: Dataset, method: str, sets: sparse.csr_array, sizes: np.ndarray, run: Run) -> np.ndarray:
    genes = genes_of(data)
    scorer = TopRanks(method, sets, sizes, genes.get_indexer(data.features["gene"]))
    if isinstance(data, Cells):
        return np.vstack(list(run(TopRanks.of_cells, scorer, _bands(data))))
    return np.vstack(list(run(TopRanks.of_samples, scorer, (values for _, values in gene_blocks(data, genes)))))


def _bands(cells: Cells) -> Iterator[Band]:
    for rows, values, columns, starts in cells.tiles.whole_rows():
        if len(own := cells.rows[slice(*cells.rows.searchsorted([rows.start, rows.stop]))]):
            yield Band(values, columns, starts.astype(np.int64), own - rows.start)


def genes_seen(data: Dataset, found: FoundSets) -> np.ndarray:
    """Count the genes of each set that would be seen among 1,000 molecules; a bulk sample gives each gene's share."""
    genes = genes_of(data)
    if isinstance(data, Cells):
        try:
            return seen(data, [genes[own].tolist() for own in _members(found.matrix)]).values
        except NotComputableError as error:
            raise NotComputableError(
                f"{data.facts.source} cannot be scored by {option('method', 'seen')}: {error}. "
                f"{option('method', 'ucell')} needs no counts."
            ) from None
    if data.facts.units == "array":
        raise NotComputableError(
            f"{option('method', 'seen')} needs sequencing, and {data.facts.source} holds array intensities. "
            f"Use {option('method', 'singscore')}."
        )
    counted, parts = counts_to_depth(genes), []
    for _, values in gene_blocks(data, genes, log2=data.facts.scale != "linear"):
        linear = np.nan_to_num(values if data.facts.scale == "linear" else to_linear(values, "log2"))
        with np.errstate(divide="ignore", invalid="ignore"):
            share = np.clip(linear / linear[:, counted].sum(axis=1, keepdims=True), 0, 1)
        parts.append(set_sums(found.matrix, 1 - (1 - share) ** MOLECULES))
    return np.vstack(parts)


def leading_components(data: Dataset, found: FoundSets, odd: np.ndarray) -> np.ndarray:
    """Give nnPCA of log2 values, or for cells of ln(1 + counts per 10,000), as Seurat has them."""
    if (n := len(data.samples)) < _FEWEST_FOR_NNPCA:
        raise NotComputableError(
            f"nnPCA compares each {data.facts.observation} with the others, and {data.facts.source} has "
            f"{count(n, data.facts.observation)}. Use {option('method', 'ucell')}."
        )
    listed = np.unique(found.matrix[found.usable].indices)
    genes, sets = genes_of(data)[listed], sparse.diags_array(found.usable * 1.0) @ found.matrix[:, listed]
    if isinstance(data, Cells):
        return nnpca(partial(_dense_logs, data, genes), _members(sets), len(genes))
    values = np.vstack([values for _, values in gene_blocks(data, genes, log2=True)])
    blank = odd | np.isnan(values).all(axis=1)
    # A gap counts as the gene's mean, which adds nothing to a centred score.
    values = np.where(np.isnan(values), pd.DataFrame(values[~blank]).mean().fillna(0), values)
    values[blank] = np.nan
    return nnpca(lambda: [values], _members(sets), len(genes))


def _dense_logs(cells: Cells, genes: pd.Index) -> Iterator[np.ndarray]:
    step = max(1, _VALUES_AT_ONCE // len(genes))
    for band in log2_genes(cells, genes.tolist()):
        for start in range(0, band.shape[0], step):
            yield band[start : start + step].toarray() * np.log(2)


def _members(sets: sparse.csr_array) -> list[np.ndarray]:
    return np.split(sets.indices, sets.indptr[1:-1])
