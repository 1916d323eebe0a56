"""Recognise an expression file by its content and hand it to its reader."""

import re
from dataclasses import replace
from pathlib import Path

from emtscope.core.choices import Orientation, StatedUnits
from emtscope.core.errors import InputError
from emtscope.genes.identifiers import gene_likeness
from emtscope.io.expression import gct
from emtscope.io.expression.matrix import Matrix
from emtscope.io.expression.per_sample import gdc, rsem, salmon, star
from emtscope.io.expression.per_sample.htseq import is_htseq, read_htseq
from emtscope.io.expression.series_matrix import is_series_matrix, read_series_matrix
from emtscope.io.expression.single_cell.h5ad import read_h5ad
from emtscope.io.expression.single_cell.tenx import is_tenx_h5, read_tenx_h5, read_tenx_mtx
from emtscope.io.expression.table import featurecounts
from emtscope.io.expression.table.delimited import read_delimited
from emtscope.io.gmt import is_gmt
from emtscope.tables import excel
from emtscope.tables.source import Text, decode, read_bytes, read_head

_OTHER_HDF5 = {
    "mod": "a MuData (.h5mu) file. Save its RNA part as .h5ad: mdata['rna'].write('rna.h5ad')",
    "row_attrs": "a loom file. Read it with anndata, and save it as .h5ad",
    "assays": "an h5Seurat file. Convert it to .h5ad with SeuratDisk",
    "est_counts": "kallisto's HDF5 file. Give the abundance.tsv beside it",
}


def read_matrix(
    path: Path,
    *,
    orientation: Orientation | None = None,
    units: StatedUnits | None = None,
    layer: str | None = None,
    prefer_counts: bool = False,
) -> Matrix:
    """Read one file. Where it holds several kinds of values, ``units`` or ``layer`` chooses."""
    path, sheet = excel.split_sheet(path)
    head = read_head(path)
    if head.startswith(b"%%MatrixMarket"):
        return read_tenx_mtx(path)
    if head.startswith(b"\x89HDF"):
        return replace(_read_hdf5(path, layer, prefer_counts), files=(path,))
    if layer is not None:
        raise InputError(f"--layer is for .h5ad files, and {path} is none.")

    def read(text: Text) -> Matrix:
        return _read_text(text, orientation, units)

    raw = read_bytes(path)
    if excel.is_workbook(raw):
        matrix = excel.read_sheet(str(path), raw, sheet, read, holds_expression, "expression data")
        matrix = replace(matrix, format=f"Excel sheet ({matrix.format})")
    else:
        text = decode(str(path), raw)
        del raw
        matrix = read(text)
    return replace(matrix, files=(path,))


def holds_expression(text: Text) -> bool:
    """Tell whether a sheet is a table of numbers for genes or probes."""
    return gene_likeness(_read_text(text, None, None).features.index.tolist()) > 0.25


def _read_text(text: Text, orientation: Orientation | None, units: StatedUnits | None) -> Matrix:
    head = text.data[:4096]
    for sign, read in (
        (gdc.SIGN, gdc.read_gdc),
        (salmon.SIGN, salmon.read_salmon),
        (salmon.KALLISTO_SIGN, salmon.read_kallisto),
        (rsem.SIGN, rsem.read_rsem),
    ):
        # TCGAbiolinks repeats the columns of a GDC file for each sample.
        if sign.match(head) and len(re.findall(rb"(?i)tpm.unstranded", head)) < 2:
            return read(text, units)
    if is_series_matrix(text):
        return read_series_matrix(text)
    if gct.SIGN.match(head):
        return gct.read_gct(text)
    if featurecounts.SIGN.match(head):
        return featurecounts.read_featurecounts(text)
    if star.SIGN.match(head):
        return star.read_star(text)
    if is_htseq(head):
        return read_htseq(text)
    if re.match(rb"(?i)\^(annotation|platform)", head):
        raise InputError(f"{text.name} is a GEO platform annotation, not expression data. Give it with --platform.")
    if re.match(rb"(?i)\^(database|series|sample|dataset)", head):
        raise InputError(f"{text.name} is a GEO SOFT file. Give the series matrix or the accession instead.")
    if is_gmt(text):
        raise InputError(f"{text.name} is a GMT file of gene sets, not expression data.")
    return read_delimited(text, orientation, units)


def _read_hdf5(path: Path, layer: str | None, prefer_counts: bool) -> Matrix:
    import h5py

    with path.open("rb") as plain:
        if plain.read(2) == b"\x1f\x8b":
            raise InputError(f"{path} is a gzipped HDF5 file, which cannot be read in parts. Unpack it first.")
    try:
        # An .h5ad stays open for as long as its matrix is in use.
        file = h5py.File(path, "r")
        if "obs" in file and "var" in file and "mod" not in file:
            return read_h5ad(str(path), file, layer=layer, prefer_counts=prefer_counts)
        with file:
            if is_tenx_h5(file):
                return read_tenx_h5(str(path), file)
            kind = next((kind for group, kind in _OTHER_HDF5.items() if group in file), None)
    except InputError:
        raise
    except Exception as error:
        # h5py and anndata raise nearly every built-in kind of error on a damaged file.
        raise InputError(
            f"{path} is a truncated or damaged HDF5 file ({error}). Download or write it again."
        ) from error
    kind = kind or "an HDF5 file, but neither AnnData (.h5ad) nor Cell Ranger's. Save it as .h5ad"
    raise InputError(f"{path} is {kind}.")
