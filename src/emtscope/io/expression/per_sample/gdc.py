"""STAR counts from the Genomic Data Commons, one file a sample, and the sample sheet that names them."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from emtscope.core.choices import StatedUnits
from emtscope.core.notes import caution
from emtscope.core.wording import count, listing
from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.per_sample.one_sample import choose_units, name_from_file, one_sample, read_columns
from emtscope.tables.source import Text, read_text
from emtscope.tables.table import read_table

FORMAT = "GDC STAR counts"
SIGN = re.compile(rb"(?is)(?=.*\btpm.unstranded\b)(?=.*\bgene.name\b)")
# TCGAbiolinks repeats the columns of a GDC file for each sample.
SIDE_BY_SIDE_SIGN = re.compile(rb"(?is)(.*?tpm.unstranded){2}")
SHEET_SIGN = re.compile(rb"(?im)(?:.*\n){0,9}(?=.*\bfile id\b)(?=.*\bfile name\b).*\bsample id\b")
_COLUMNS: dict[StatedUnits, str] = {"counts": "unstranded", "tpm": "tpm_unstranded", "fpkm": "fpkm_unstranded"}
_SHEET_COLUMNS = ("case id", "project id", "sample type", "tissue type", "tumor descriptor")


def read_gdc(text: Text, request: Request) -> Matrix:
    """Read the unstranded counts, or on request the TPM or FPKM."""
    units, column = choose_units(text, _COLUMNS, request.units)
    labels, (values,) = read_columns(text, ["gene_id", "gene_name"], [column])
    features = named(labels.iloc[:, 0], "feature").assign(symbol=labels.iloc[:, 1].to_numpy())
    return one_sample(text, FORMAT, values, features, units)


def sheets_near(paths: list[Path]) -> list[Path]:
    """Find sample sheets beside the files or above them, where a GDC download has them."""
    folders = {folder for path in paths for folder in path.resolve().parents[:3]}
    return sorted(sheet for folder in folders for sheet in folder.glob("gdc_sample_sheet*.tsv"))


def named_by_sheet(matrix: Matrix, sheets: list[Path]) -> Matrix:
    """Rename samples, which bear their files' names, to their barcodes, and add their patient and tissue."""
    tables = {path: read_table(read_text(path)).rename(columns=str.lower) for path in sheets}
    tables = {path: table for path, table in tables.items() if {"file name", "sample id"} <= set(table)}
    rows = pd.concat([pd.DataFrame(columns=["file name", "sample id"]), *tables.values()]).dropna(
        subset=["file name", "sample id"]
    )
    rows = rows.set_axis(rows["file name"].map(name_from_file))
    rows = rows[~rows.index.duplicated()].reindex(matrix.samples.index)
    unnamed = rows.index[rows["sample id"].isna()]
    if len(unnamed) == len(rows) and matrix.format != FORMAT:
        return matrix
    if len(unnamed):
        files = f"{count(len(unnamed), 'file')} ({listing(unnamed, 2)})"
        matrix = matrix.noting(
            caution("no-sample-sheet", f"No GDC sample sheet names {files}; give it among the files.")
        )
    names = rows["sample id"].where(rows["sample id"].notna(), rows.index)
    described = rows[[column for column in _SHEET_COLUMNS if column in rows]]
    # A file of pooled samples lists its case and tissue once for each of them.
    samples = described.map(lambda cell: ", ".join(dict.fromkeys(re.split(", *", cell))), na_action="ignore")
    samples = samples.assign(file=rows.index).set_axis(named(names, "sample").index)
    return replace(matrix, samples=samples, files=matrix.files + tuple(tables))
