"""The formats of expression files. Each is recognised by its content, and has a module of its own and a line here."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.genes.identifiers import gene_likeness
from emtscope.io.expression import gct, series_matrix
from emtscope.io.expression.affymetrix import cel
from emtscope.io.expression.matrix import Matrix, Request
from emtscope.io.expression.per_sample import gdc, htseq, rsem, salmon, star
from emtscope.io.expression.single_cell import hdf5, rds, tenx
from emtscope.io.expression.table import featurecounts
from emtscope.io.expression.table.delimited import read_delimited
from emtscope.io.gmt import is_gmt
from emtscope.tables import excel
from emtscope.tables.source import Text, decode, read_bytes, read_head

_CBIOPORTAL = re.compile(r"data_(mrna|expression|rna_seq)(?!.*(zscore|normal)).*", re.IGNORECASE)


class Format(NamedTuple):
    """How to recognise and read one format. One without a reader is read as any table is."""

    name: str
    sign: Callable[[bytes], object] = lambda _: False
    """Recognises it by a file's first bytes."""
    read: Callable[[Text, Request], Matrix] | None = None
    """Reads its text, which may have been gzipped, or a sheet of a workbook."""
    open: Callable[[Path, Request], Matrix] | None = None
    """Reads a file that is not to be held whole as text."""
    in_folders: bool | Callable[[Path, bytes], object] = False
    """Whether folders are searched for it, as for a file a sample: by its sign, or by a test of the path as well."""

    def is_found_at(self, path: Path, head: bytes) -> bool:
        """Tell whether a file in a folder is one to read."""
        return bool(self.in_folders(path, head) if callable(self.in_folders) else self.in_folders and self.sign(head))


# The first that recognises a file has it.
FORMATS = [
    Format("HDF5", hdf5.SIGN.match, open=hdf5.read_hdf5),
    Format("10x", tenx.SIGN.match, open=tenx.read_tenx_mtx, in_folders=tenx.is_run),
    Format("R", rds.SIGN.match, open=rds.read_rds),
    Format("cBioPortal", in_folders=lambda path, _: _CBIOPORTAL.fullmatch(path.name)),
    Format("TCGAbiolinks", gdc.SIDE_BY_SIDE_SIGN.match, in_folders=True),
    Format("GDC", gdc.SIGN.match, gdc.read_gdc, in_folders=True),
    Format("salmon", salmon.SIGN.match, salmon.read_salmon, in_folders=True),
    Format("kallisto", salmon.KALLISTO_SIGN.match, salmon.read_kallisto, in_folders=True),
    Format("RSEM", rsem.SIGN.match, rsem.read_rsem, in_folders=True),
    Format("GEO series matrix", series_matrix.SIGN.search, series_matrix.read_series_matrix),
    Format("GCT", gct.SIGN.match, gct.read_gct),
    Format("featureCounts", featurecounts.SIGN.match, featurecounts.read_featurecounts, in_folders=True),
    Format("STAR", star.SIGN.match, star.read_star, in_folders=True),
    # RMA reads all arrays together, and not through ``read_matrix``.
    Format("CEL", cel.SIGN.match, in_folders=True),
    Format("HTSeq", htseq.is_htseq, htseq.read_htseq, in_folders=htseq.is_sample),
]


def read_matrix(path: Path, request: Request) -> Matrix:
    """Read one file, or the sheet of a workbook that holds expression."""
    path, sheet = excel.split_sheet(path)
    head = read_head(path)
    if reader := next((known.open for known in FORMATS if known.open and known.sign(head)), None):
        return reader(path, request)
    if request.layer is not None:
        raise InputError(f"{option('layer')} is for .h5ad and .rds files, and {path} is neither.")
    raw = read_bytes(path)
    if excel.is_workbook(raw):
        matrix = excel.read_sheet(
            str(path), raw, sheet, lambda text: _read_text(text, request), holds_expression, "expression data"
        )
        return replace(matrix, format=f"Excel sheet ({matrix.format})", files=(path,))
    text = decode(str(path), raw)
    del raw
    return replace(_read_text(text, request), files=(path,))


def holds_expression(text: Text) -> bool:
    """Tell whether a sheet is a table of numbers for genes or probes."""
    return gene_likeness(_read_text(text, Request()).features.index.tolist()) > 0.25


def _read_text(text: Text, request: Request) -> Matrix:
    head = text.data[:4096]
    if reader := next((known.read for known in FORMATS if known.sign(head)), None):
        return reader(text, request)
    if re.match(rb"(?i)\^(annotation|platform)", head):
        raise InputError(
            f"{text.name} is a GEO platform annotation, not expression data. Give it with {option('platform')}."
        )
    if re.match(rb"(?i)\^(database|series|sample|dataset)", head):
        raise InputError(f"{text.name} is a GEO SOFT file. Give the series matrix or the accession instead.")
    if is_gmt(text):
        raise InputError(f"{text.name} is a GMT file of gene sets, not expression data.")
    return read_delimited(text, request.orientation, request.units)
