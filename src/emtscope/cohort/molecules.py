"""The molecules of single cells: counts, got back from normalised values if need be, depth, and genes seen.

A gene with x of a cell's N molecules adds 1 - (1 - 1000/N)^x to ``seen``. That estimates, without bias at any depth,
its chance of being among 1,000 molecules of the cell.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from emtscope.cohort.model import LOG_BASE, RAW_COUNTS, Cells
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import option
from emtscope.genes.reference import typical
from emtscope.genes.tables import protein_coding
from emtscope.io.expression.single_cell.tiles import Tile

MOLECULES = 1000
LEAST_DEPTH = MOLECULES // 2
"""Below it the terms of ``seen`` grow without bound."""
PANEL_MOLECULES = 50
"""Takes the place of the 1,000 on a targeted panel, where a cell has only the few hundred molecules of its genes."""
_MITOCHONDRIAL_OR_RIBOSOMAL = re.compile(r"MT-.*|RP[LS]\d+[AXYL]?\d?|RPLP[012]|RPSA")
_GENOME_WIDE, _ABUNDANT, _SHARE_OF_ABUNDANT = 8000, 0.9, 0.7


class Molecules(NamedTuple):
    """Some cells' counts of chosen genes, sparse by rows, and their depths: NaN where the values are not counts."""

    counts: Any
    depth: np.ndarray


class Seen(NamedTuple):
    """For each cell, the genes of each set that are seen per 1,000 molecules (NaN if too shallow), and its depth."""

    values: np.ndarray
    depth: np.ndarray


def seen(cells: Cells, sets: Sequence[Sequence[str]]) -> Seen:
    """Score sets of genes, named as in ``cells.features["gene"]``, in one walk of the matrix.

    On a targeted panel the genes are seen among ``PANEL_MOLECULES`` of the panel's molecules, and only a share of two
    sets means much. Values that give no counts back raise ``NotComputableError``.
    """
    from emtscope.cohort.molecule_kernels import genes_seen

    genes = pd.Index(sorted({gene for members in sets for gene in members}))
    member = np.ascontiguousarray(np.array([genes.isin(members) for members in sets], dtype=np.uint8).T)
    values, depths, drawn = [], [], PANEL_MOLECULES if is_targeted(cells) else MOLECULES
    for counts, depth in molecule_bands(cells, genes.tolist()):
        sums = genes_seen(counts.data, counts.indices, counts.indptr, 1 - drawn / np.fmax(depth, drawn / 2), member)
        values.append(np.where(depth[:, None] >= drawn / 2, np.maximum(sums, 0), np.nan))
        depths.append(depth)
    return Seen(np.concatenate(values), np.concatenate(depths))


def is_targeted(cells: Cells) -> bool:
    """Whether the genes are a selection, such as a panel or the variable genes, whose sum is not a cell's depth."""
    genes, usual = cells.features["gene"], typical()["percentile"]
    abundant = usual.index[usual > _ABUNDANT]
    held = abundant[counts_to_depth(abundant)].isin(genes).mean()
    return bool(counts_to_depth(genes).sum() < _GENOME_WIDE and held < _SHARE_OF_ABUNDANT)


def counts_to_depth(genes: Iterable[str]) -> np.ndarray:
    """Mark the protein-coding genes, less the mitochondrial and ribosomal ones, whose share varies by protocol."""
    counted = _counted_genes()
    return np.array([name.upper() in counted for name in genes], dtype=bool)


@cache
def _counted_genes() -> frozenset[str]:
    return frozenset(filterfalse(_MITOCHONDRIAL_OR_RIBOSOMAL.fullmatch, protein_coding()))


def molecule_bands(cells: Cells, genes: Sequence[str]) -> Iterator[Molecules]:
    """Yield the cells in bands, with a column for each of ``genes``."""
    tiles, counter = cells.tiles, _Counter.of(cells, genes)
    kept = np.zeros(tiles.shape[0], dtype=bool)
    kept[cells.rows] = True
    walked = failed = 0
    # A band is one tile of a matrix stored by rows, and all tiles of one stored by columns.
    by_rows = ((tile.rows, [tile]) for tile in tiles.read_ahead())
    for rows, band in [(slice(None), tiles)] if tiles.by_columns else by_rows:
        if (own := kept[rows]).any():
            counts, depth = counter.molecules(band)
            walked, failed = walked + own.sum(), failed + np.isnan(depth[own]).sum()
            if failed > walked / 2:
                why = "are not multiples of one molecule, as happens after imputation, regression or TPM"
                raise _no_counts(why, may_be_corrected=counter.base is None)
            yield Molecules(counts if own.all() else counts[own], depth[own])


def molecules_of(cells: Cells, genes: Sequence[str], groups: Sequence[np.ndarray]) -> Iterator[Molecules]:
    """Yield each group of cells, which are given by their rising positions, from one walk of the matrix."""
    counter = _Counter.of(cells, genes)
    for block in cells.tiles.take([cells.rows[group] for group in groups]):
        yield counter.molecules([Tile(slice(None), slice(None), block)])


@dataclass
class _Counter:
    """Turns stored values into counts. ``gene`` gives each feature's column among them, or -1."""

    gene: np.ndarray
    genes: int
    counted: np.ndarray
    base: float | None
    stated: bool
    spare: np.ndarray = field(default_factory=lambda: np.empty((3, 0), np.float32))
    """Working memory for all tiles; getting it anew for each takes a tenth of the time."""

    @classmethod
    def of(cls, cells: Cells, genes: Sequence[str]) -> "_Counter":
        facts, named = cells.facts, cells.features["gene"]
        if facts.centred:
            raise _no_counts("look scaled by gene")
        gene, counted = pd.Index(genes).get_indexer(named).astype(np.int32), counts_to_depth(named).astype(np.float32)
        base = LOG_BASE.get(facts.scale)
        return cls(gene, len(genes), counted, base, base is None and facts.stated.get("units") in RAW_COUNTS)

    def molecules(self, band: Iterable[Tile]) -> Molecules:
        """Take tiles that hold all features of the same cells."""
        from scipy import sparse

        from emtscope.cohort.molecule_kernels import sum_and_pick, tally_multiples

        total, least, fractional, parts = np.zeros(1), np.full(1, np.inf), np.zeros(1, dtype=bool), []
        zero = np.float32(self.base is not None)
        for columns, arrays in map(self._unlogged, band):
            of_genes, spare = (self.counted[columns], self.gene[columns]), (self.spare[1], self.spare[2].view(np.int32))
            sums, lowest, broken, *picked = sum_and_pick(*arrays, zero, *of_genes, *spare)
            total, least, fractional = total + sums, np.minimum(least, lowest), fractional | broken
            parts.append(sparse.csr_array(tuple(picked), (len(total), self.genes), dtype=float))
        if least.min() < 0:
            raise _no_counts("include negative ones, as scaled values and residuals do")
        if not np.isfinite(total).all():
            raise _no_counts("have gaps, as a dense outer join leaves where a gene was undetected (fill those with 0)")
        while len(parts) > 1:
            parts = [*parts[2:], parts[0] + parts[1]]
        (counts,) = parts
        # Rounded counts per million are whole too, but have no ones.
        if not (self.stated or (self.base is None and not fractional.any() and least.min() in (1, np.inf))):
            again = [arrays] if isinstance(band, list) else (self._unlogged(tile)[1] for tile in band)
            held, ones, others, off = sum(tally_multiples(values, starts, zero, least) for values, _, starts in again)  # type: ignore[misc]
            multiples = (off <= 0.1 * others) & ((ones > 1) | (held < 10))
            unit = np.select([np.isinf(least), multiples, ~fractional], [1, least, 1], np.nan)
            counts.data = (counts.data / np.repeat(np.nan_to_num(unit, nan=np.inf), np.diff(counts.indptr))).round()
            total = total / unit
        if (self.gene >= 0).sum() > self.genes:
            counts.sum_duplicates()
        return Molecules(counts, total.round())

    def _unlogged(self, tile: Tile) -> tuple[slice, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Give a tile's arrays by rows. Values that were logged keep the 1 that was added to them."""
        block = tile.block.tocsr()
        values = block.data.astype(np.float32, copy=False)
        if len(values) > self.spare.shape[1]:
            self.spare = np.empty((3, len(values) * 9 // 8), np.float32)
        if self.base is not None:
            natural = values if self.base == np.e else values * np.float32(np.log(self.base))
            with np.errstate(over="ignore"):
                values = np.exp(natural, out=self.spare[0, : len(values)])
        return tile.columns, (values, block.indices.astype(np.int32, copy=False), block.indptr.astype(np.int64))


def _no_counts(why: str, *, may_be_corrected: bool = False) -> NotComputableError:
    otherwise = f", or {option('units', 'umi')} if these are counts corrected for ambient RNA" * may_be_corrected
    return NotComputableError(
        f"counts of molecules are needed, and these values {why}; give the raw counts ({option('layer')}){otherwise}"
    )
