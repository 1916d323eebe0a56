"""The molecules of single cells: counts, got back from normalised values if need be, depth, and genes seen.

A gene with x of a cell's N molecules adds 1 - (1 - 1000/N)^x to ``seen``. That estimates, without bias at any depth,
its chance of being among 1,000 molecules of the cell.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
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
# Larger multiples of one molecule drown in the rounding of a text file.
_LARGEST_JUDGED, _ROUNDING = 6.5, 0.1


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
    from scipy import sparse

    genes = pd.Index(sorted({gene for members in sets for gene in members}))
    member = sparse.csr_array(np.array([genes.isin(members) for members in sets], dtype=float).T)
    values, depths, drawn = [], [], PANEL_MOLECULES if is_targeted(cells) else MOLECULES
    for counts, depth in molecule_bands(cells, genes.tolist()):
        missed = np.repeat(1 - drawn / np.fmax(depth, drawn / 2), np.diff(counts.indptr))
        counts.data = 1 - missed ** np.where(missed < 0, counts.data.round(), counts.data)
        values.append(np.where(depth[:, None] >= drawn / 2, np.maximum((counts @ member).toarray(), 0), np.nan))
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
    coding, skipped = protein_coding(), _MITOCHONDRIAL_OR_RIBOSOMAL.fullmatch
    return np.array([name in coding and not skipped(name) for name in map(str.upper, genes)], dtype=bool)


def molecule_bands(cells: Cells, genes: Sequence[str]) -> Iterator[Molecules]:
    """Yield the cells in bands, with a column for each of ``genes``."""
    from scipy import sparse

    facts, tiles = cells.facts, cells.tiles
    if facts.centred:
        raise _no_counts("look scaled by gene")
    gene = pd.Index(genes).get_indexer(cells.features["gene"])
    counted, base = counts_to_depth(cells.features["gene"]).astype(float), LOG_BASE.get(facts.scale)
    stated = base is None and facts.stated.get("units") in RAW_COUNTS
    kept = np.zeros(tiles.shape[0], dtype=bool)
    kept[cells.rows] = True
    walked = failed = 0
    for band in [tiles] if tiles.by_columns else ([tile] for tile in tiles):
        depth, parts, are_counts = 0.0, [], True
        for rows, columns, block in _linear(band, base):  # noqa: B007
            depth = depth + block @ counted[columns]
            parts.append(block[:, np.flatnonzero(gene[columns] >= 0)])
            are_counts = are_counts and (stated or (base is None and _are_counts(block.data)))
        unit = np.ones(rows.stop - rows.start) if are_counts else _one_molecule(band, base, rows.stop - rows.start)
        walked, failed = walked + kept[rows].sum(), failed + np.isnan(unit[kept[rows]]).sum()
        if failed > walked / 2:
            raise _no_counts("are not multiples of one molecule, as happens after imputation, regression or TPM")
        held = sparse.hstack(parts).tocsr()
        values = held.data / np.repeat(np.nan_to_num(unit, nan=np.inf), np.diff(held.indptr))
        counts = sparse.csr_array(
            (values if are_counts else values.round(), gene[gene >= 0][held.indices], held.indptr),
            (len(unit), len(genes)),
        )
        counts.sum_duplicates()
        yield Molecules(counts if kept[rows].all() else counts[kept[rows]], (depth / unit).round()[kept[rows]])


def _linear(band: Iterable[Tile], base: float | None) -> Iterator[Tile]:
    for rows, columns, block in band:
        lowest = block.data.min(initial=0)
        if not lowest >= 0 or block.data.max(initial=0) == np.inf:
            raise _no_counts("include negative ones, as scaled values and residuals do" if lowest < 0 else "have gaps")
        yield Tile(rows, columns, block if base is None else (block.astype(float) * np.log(base)).expm1())


def _are_counts(values: np.ndarray) -> bool:
    """Whole numbers with ones among them: rounded counts per million have none."""
    whole = values.dtype.kind != "f" or np.array_equal(values, np.rint(values))
    return bool(whole and (not values.any() or (values == 1).any()))


def _one_molecule(band: Iterable[Tile], base: float | None, cells: int) -> np.ndarray:
    """Give each cell's least value, or NaN if its other small values are not multiples of that."""
    least, (ones, others, off, held, broken) = np.full(cells, np.inf), np.zeros((5, cells))
    for _, _, block in _linear(band, base):
        entries = block.tocoo()
        np.minimum.at(least, entries.row, np.where(entries.data > 0, entries.data, np.inf).astype(float))
    for _, _, block in _linear(band, base):
        entries = block.tocoo()
        ratio = entries.data / least[entries.row]
        one, small = np.abs(ratio - 1) < 1e-4, ratio < _LARGEST_JUDGED
        other = small & (ratio > 1) & ~one
        marks = (one, other, other & (np.abs(ratio - ratio.round()) > _ROUNDING), ratio > 0)
        for tally, marked in zip((ones, others, off, held), marks, strict=True):
            tally += np.bincount(entries.row[marked], minlength=cells)
        broken += np.bincount(entries.row[entries.data != np.rint(entries.data)], minlength=cells)
    multiples = (off <= 0.1 * others) & ((ones > 1) | (held < 10))
    return np.where(held == 0, 1, np.where(multiples, least, np.where(broken == 0, 1, np.nan)))


def _no_counts(why: str) -> NotComputableError:
    return NotComputableError(
        f"counts of molecules are needed, and these values {why}; give the raw counts ({option('layer')}), or "
        f"{option('units', 'umi')} if these are counts corrected for ambient RNA"
    )
