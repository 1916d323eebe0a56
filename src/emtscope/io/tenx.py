"""10x Genomics output: a folder of Matrix Market files, or one HDF5 file."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from emtscope.errors import InputError
from emtscope.io import limits
from emtscope.io.arrow import parse_csv
from emtscope.io.matrix import Matrix, named
from emtscope.io.source import open_bytes, read_text
from emtscope.io.tiles import Tiles
from emtscope.progress import advance
from emtscope.wording import count, listing, shorten

MATRIX_FILE = re.compile(r"(.*)matrix\.mtx(\.gz)?", re.IGNORECASE)
_GENES = "Gene Expression"


def read_tenx_mtx(path: Path) -> Matrix:
    """Read a matrix file, with the barcodes and features that lie beside it under the same prefix."""
    named_so = MATRIX_FILE.fullmatch(path.name)
    prefix = named_so[1] if named_so else ""
    lists = [_beside(path, prefix, stems) for stems in (("barcodes",), ("features", "genes"))]
    barcodes, features = (
        [line.rstrip("\n").split("\t") for line in read_text(p).lines() if line.strip()] for p in lists
    )
    counts = _read_counts(path, len(features), len(barcodes))
    ids, symbols = [row[0] for row in features], [row[:2][-1] for row in features]
    kinds = [row[2] if len(row) > 2 else _GENES for row in features]
    return _matrix(str(path), "10x folder", counts, [row[0] for row in barcodes], ids, symbols, kinds, (path, *lists))


def is_tenx_h5(file: Any) -> bool:
    """Recognise Cell Ranger's layout: one group, named 'matrix' or after the genome, that has barcodes."""
    return any(f"{group}/barcodes" in file for group in file)


def read_tenx_h5(name: str, file: Any) -> Matrix:
    """Read an open HDF5 file."""
    from scipy import sparse

    groups = [file[group] for group in file if f"{group}/barcodes" in file]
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
    return _matrix(
        name, "10x HDF5", counts, barcodes, ids, symbols, texts("features/feature_type") or [_GENES] * len(ids), ()
    )


def _read_counts(path: Path, features: int, barcodes: int) -> Any:
    """Parse with Arrow, since scipy's Matrix Market reader can abort the process on a stream."""
    from scipy import sparse

    columns = {"feature": pa.int32(), "cell": pa.int32(), "count": pa.float32()}
    try:
        with open_bytes(path) as stream:
            while (line := stream.readline(10_000)).startswith(b"%"):
                pass
            *shape, stated = map(int, line.split())
            if shape != [features, barcodes]:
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
        return sparse.csr_array((entries[2], (entries[1] - 1, entries[0] - 1)), (barcodes, features))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{path} is a truncated or damaged Matrix Market file ({shorten(error)}). Download it again."
        ) from error


def _beside(path: Path, prefix: str, stems: tuple[str, ...]) -> Path:
    for stem in stems:
        for ending in (".tsv.gz", ".tsv"):
            if (candidate := path.with_name(prefix + stem + ending)).is_file():
                return candidate
    raise InputError(f"{path} needs {prefix}{stems[0]}.tsv or {prefix}{stems[0]}.tsv.gz in the same folder.")


def _matrix(
    name: str,
    format_name: str,
    counts: Any,
    barcodes: list[str],
    ids: list[str],
    symbols: list[str],
    kinds: list[str],
    files: tuple[Path, ...],
) -> Matrix:
    genes = np.array(kinds) == _GENES
    if not genes.any() or not barcodes:
        raise InputError(f"{name} holds no gene expression.")
    notes = () if genes.all() else (f"Left out {count((~genes).sum(), 'feature')} other than genes.",)
    tiles = Tiles(name, counts if genes.all() else counts[:, genes])
    features = named(ids, "feature").assign(symbol=symbols)[genes]
    samples = named(barcodes, "sample")
    return Matrix(
        name,
        format_name,
        tiles.preview(),
        samples,
        features,
        units="umi",
        scale="linear",
        notes=notes,
        tiles=tiles,
        files=files,
    )
