"""10x Genomics output: a folder of Matrix Market files, or one HDF5 file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.progress import advance
from emtscope.core.wording import count, listing, shorten
from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.single_cell.tiles import Tiles
from emtscope.io.expression.single_cell.visium import positions_file, read_positions
from emtscope.tables.arrow import parse_csv
from emtscope.tables.source import open_bytes, read_text

SIGN = re.compile(rb"%%MatrixMarket")
_MATRIX_FILE = re.compile(r"(.*)matrix\.mtx(\.gz)?", re.IGNORECASE)
_GENES = "Gene Expression"
_KINDS = rf"{_GENES}|.+ Capture|Peaks|Custom"
_STOCK_NAME = re.compile(
    r"(?i)^(outs|count|per_sample_outs|filtered|raw|gene(full\w*)?|sj|velocyto)$|[._-]?solo\.out$|"
    r"[._-]?((sample_)?(filtered|raw)_(feature|gene|probe)_bc_matri\w+|matrix\.mtx)?(\.h5)?$"
)
_DEEPEST = 5


def read_tenx_mtx(path: Path, _request: Request) -> Matrix:
    """Read a matrix file, with the barcodes and features that lie beside it under the same prefix."""
    named_so = _MATRIX_FILE.fullmatch(path.name)
    prefix = named_so[1] if named_so else ""
    lists = [_beside(path, prefix, stems) for stems in (("barcodes",), ("features", "genes"))]
    barcodes, features = (
        [[cell.strip('"') for cell in line.rstrip("\n").split("\t")] for line in read_text(p).lines() if line.strip()]
        for p in lists
    )
    counts = _read_counts(path, len(features), len(barcodes))
    # A list that is one line longer than the matrix has a header.
    barcodes, features = barcodes[len(barcodes) - counts.shape[0] :], features[len(features) - counts.shape[1] :]
    table = pd.DataFrame(features, dtype=object).fillna("")
    # Cell Ranger's third column holds the kind of feature; other programs put a chromosome or a biotype there.
    kinds = next((table[i] for i in table.columns[2:] if table[i].str.fullmatch(_KINDS).any()), [_GENES] * len(table))
    described = named(table[0].tolist(), "feature").assign(symbol=table[table.columns[:2][-1]].tolist())
    return _matrix((path, *lists), "10x folder", counts, [row[0] for row in barcodes], described, list(kinds))


def is_run(path: Path, _head: bytes = b"") -> bool:
    """Recognise the matrix of a run among a folder's files."""
    if path.suffix != ".h5":
        return _MATRIX_FILE.fullmatch(path.name) is not None
    import h5py

    try:
        with h5py.File(path, "r") as file:
            return is_tenx_h5(file)
    except OSError:
        # Reading it will name the damage, which must not just cost a run.
        return "bc_matri" in path.name


def run_of(path: Path) -> Path:
    """Give a matrix's path without the parts that Cell Ranger or STARsolo named, which is one path for a whole run."""
    *folders, name = path.absolute().parts
    parts = [_STOCK_NAME.sub("", part) for part in (*folders[-_DEEPEST:], name.removesuffix(".gz"))]
    return Path(*folders[:-_DEEPEST], *filter(None, parts))


def is_unfiltered(path: Path) -> bool:
    """Tell the matrix of all droplets, empty ones included, from that of the cells."""
    return any(re.search(r"(?i)(?<![a-z])(raw|unfiltered)(?![a-z])", part) for part in path.parts[-3:])


def is_tenx_h5(file: Any) -> bool:
    """Recognise Cell Ranger's layout: one group, named 'matrix' or after the genome, that has barcodes."""
    return any(f"{group}/barcodes" in file for group in file)


def read_tenx_h5(path: Path, file: Any) -> Matrix:
    """Read an open HDF5 file."""
    from scipy import sparse

    name, groups = str(path), [file[group] for group in file if f"{group}/barcodes" in file]
    if len(groups) > 1:
        raise InputError(f"{name} holds several genomes. Save the human one as .h5ad first.")
    group = groups[0]
    limits.check_size(name, len(group["data"]), limits.SPARSE_VALUES_IN_MEMORY, "values")
    limits.check_size(name, len(group["barcodes"]), limits.ROWS, "cells")

    def texts(*keys: str) -> list[str]:
        return [cell.decode(errors="replace") for cell in next((group[key][:] for key in keys if key in group), [])]

    barcodes, ids, symbols = texts("barcodes"), texts("features/id", "genes"), texts("features/name", "gene_names")
    # Genes by cells, compressed by column, is cells by genes, compressed by row.
    counts = sparse.csr_array((group["data"][:], group["indices"][:], group["indptr"][:]), (len(barcodes), len(ids)))
    counts.check_format()
    kinds = texts("features/feature_type") or [_GENES] * len(ids)
    return _matrix((path,), "10x HDF5", counts, barcodes, named(ids, "feature").assign(symbol=symbols), kinds)


def _read_counts(path: Path, features: int, barcodes: int) -> Any:
    """Parse with Arrow, since scipy's Matrix Market reader can abort the process on a stream."""
    from scipy import sparse

    columns = {"feature": pa.int32(), "cell": pa.int32(), "count": pa.float32()}
    try:
        with open_bytes(path) as stream:
            while (line := stream.readline(10_000)).startswith(b"%"):
                pass
            *shape, stated = map(int, line.split())
            by_cells = not _fits(shape, (features, barcodes))
            if by_cells and not _fits(shape, (barcodes, features)):
                raise InputError(
                    f"{path} states the sizes {listing(shape)}, but beside it are {count(features, 'feature')} and "
                    f"{count(barcodes, 'barcode')}. One of the three files is truncated or from another run."
                )
            limits.check_size(str(path), stated, limits.SPARSE_VALUES_IN_MEMORY, "values")
            entries, read = [np.empty(stated, kind.to_pandas_dtype()) for kind in columns.values()], 0
            while part := stream.read(2**25) + stream.readline(10_000):
                table = parse_csv(part, columns, "\t" if b"\t" in part[:100] else " ", missing=[])
                if read + len(table) > stated:
                    raise ValueError("more entries than it states")
                for whole, column in zip(entries, table.columns, strict=True):
                    whole[read : read + len(table)] = column.to_numpy()
                read += len(table)
                advance("Reading cells", read, stated)
        if read < stated:
            raise ValueError(f"{read:,} of {stated:,} entries")
        cell, feature = (0, 1) if by_cells else (1, 0)
        return sparse.csr_array((entries[2], (entries[cell] - 1, entries[feature] - 1)), (shape[cell], shape[feature]))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{path} is a truncated or damaged Matrix Market file ({shorten(error)}). Download it again."
        ) from error


def _fits(shape: list[int], listed: tuple[int, int]) -> bool:
    return len(shape) == 2 and all(lines - size in (0, 1) for size, lines in zip(shape, listed, strict=True))


def _beside(path: Path, prefix: str, stems: tuple[str, ...]) -> Path:
    for stem in stems:
        for ending in (".tsv.gz", ".tsv"):
            if (candidate := path.with_name(prefix + stem + ending)).is_file():
                return candidate
    raise InputError(f"{path} needs {prefix}{stems[0]}.tsv or {prefix}{stems[0]}.tsv.gz in the same folder.")


def _matrix(
    files: tuple[Path, ...],
    format_name: str,
    counts: Any,
    barcodes: list[str],
    features: pd.DataFrame,
    kinds: list[str],
) -> Matrix:
    name, genes = str(files[0]), np.array(kinds) == _GENES
    if not genes.any() or not barcodes:
        raise InputError(f"{name} holds no gene expression.")
    samples, embeddings, notes = named(barcodes, "sample"), {}, list[Note]()
    if (positions := positions_file(files[0])) is not None:
        spots = read_positions(positions, barcodes)
        if not (covered := spots["in_tissue"].to_numpy() > 0).all() and covered.any():
            notes.append(Note("off-tissue", f"Left out {count((~covered).sum(), 'spot')} that no tissue covers."))
            spots, counts = spots[covered], counts[covered]
        samples = spots.drop(columns=["x", "y"]).set_axis(named(spots.index, "sample").index)
        embeddings, files = {"spatial": spots[["x", "y"]].to_numpy(float)}, (*files, positions)
    tiles = Tiles(name, counts if genes.all() else counts[:, genes])
    preview = tiles.preview()
    matrix = Matrix(name, format_name, preview, samples, features[genes], tiles=tiles, files=files)
    matrix = replace(matrix, embeddings=embeddings).noting(*notes)
    if not genes.all():
        matrix = matrix.noting(Note("not-genes", f"Left out {count((~genes).sum(), 'feature')} other than genes."))
    # Authors save normalised values in this format too.
    return replace(matrix, units="umi", scale=None if (preview % 1).any() else "linear")
