"""GEO series matrices: an expression table below the samples' metadata."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from emtscope.core.errors import TruncatedError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.table.delimited import read_delimited
from emtscope.tables.cell_text import clean
from emtscope.tables.source import Text
from emtscope.tables.table import make_unique, value, without_missing_nulls

SIGN = re.compile(rb'(?im)^"?!(series|sample)_(?!matrix_table)')
NO_VALUES = "no-values"
"""The code of the note that says where to find the values of a series without any."""
_FORMAT = "GEO series matrix"
_BEGIN = re.compile(rb'(?im)^"?!series_matrix_table_begin.*\n')
_END = re.compile(rb'(?i)\n"?!series_matrix_table_end')
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")
_KEPT_FIELDS = {"title": "title", "source_name_ch1": "source", "organism_ch1": "organism", "platform_id": "platform"}


def read_series_samples(text: Text) -> pd.DataFrame:
    """Give each sample's title, source, platform and characteristics.

    Characteristics are read cell by cell as 'key: value', since a sample that lacks one has the rest moved up.
    """
    begin = _BEGIN.search(text.data)
    metadata = text.part(0, begin.start() if begin else None)
    accessions = re.search(rb'(?i)!sample_geo_accession"?([\t,;])', metadata.data)
    if begin is None or accessions is None:
        raise _truncated(text)
    rows = [
        (cells[0].strip().lower().removeprefix("!sample_"), cells[1:])
        for cells in _metadata_rows(metadata.data.decode(errors="replace"), accessions[1].decode())
        if cells[0].lower().startswith("!sample_")
    ]
    names = [clean(cell) for cell in dict(rows).get("geo_accession", []) if cell.strip()]
    samples: list[list[tuple[str, str | None]]] = [[] for _ in names]
    spelling: dict[str, str] = {}
    for field, cells in rows:
        for pairs, cell in zip(samples, cells, strict=False):
            if field in _KEPT_FIELDS:
                pairs.append((_KEPT_FIELDS[field], value(cell)))
            elif field.startswith("characteristics") and cell.strip():
                for key, content in _characteristics(cell):
                    named_key = key + ("" if field.endswith("ch1") else field.removeprefix("characteristics"))
                    pairs.append((spelling.setdefault(named_key.casefold(), named_key), value(content, null=True)))
    table = [dict(zip(make_unique([key for key, _ in pairs]), (v for _, v in pairs), strict=True)) for pairs in samples]
    return without_missing_nulls(pd.DataFrame(table, index=named(names, "sample").index, dtype=object))


def read_series_matrix(text: Text, _request: Request | None = None) -> Matrix:
    """Read the values and the samples. An RNA-seq series usually has no values, and gives a matrix without features."""
    samples = read_series_samples(text)
    begin = _BEGIN.search(text.data)
    end = _END.search(text.data, max(0, len(text.data) - 2**22))
    if begin is None or end is None:
        raise _truncated(text)
    platforms = samples["platform"].dropna().unique() if "platform" in samples else []
    platform = platforms[0] if len(platforms) == 1 else ""
    table = text.part(begin.end(), end.start() + 1)
    if table.data.strip().count(b"\n") == 0:
        empty = np.empty((len(samples), 0))
        notes = (Note(NO_VALUES, _where_values_are(text)),)
        return Matrix(text.name, _FORMAT, empty, samples, named([], "feature"), platform=platform, notes=notes)
    matrix = read_delimited(table, "genes-in-rows")
    return replace(
        matrix, format=_FORMAT, samples=samples.reindex(matrix.samples.index), platform=platform, rows="probe"
    )


def geo_folder(accession: str) -> str:
    """Give the address of a series' or a platform's files."""
    kind, stub = "series" if accession.startswith("GSE") else "platforms", re.sub(r"\d{1,3}$", "nnn", accession)
    return f"https://ftp.ncbi.nlm.nih.gov/geo/{kind}/{stub}/{accession}/"


def _metadata_rows(text: str, separator: str) -> Iterator[list[str]]:
    """GEO does not escape a quotation mark within a cell, so only one before a separator ends it."""
    quoted = rf'"((?:(?!{separator}"[^"{separator}]|\n"?!).)*?)" *'
    row = []
    for inside, bare, end in re.findall(rf"(?s) *(?:{quoted}|([^{separator}\n]*))({separator}|\n|\Z)", text):
        row.append(inside.replace('""', '"') or bare)
        if end != separator:
            yield row
            row = []


def _characteristics(cell: str) -> list[tuple[str, str]]:
    """Read 'key: value', or several as in 'Side: left; Months: 3'. What stands in brackets divides nothing."""
    plain = _BRACKETS.sub(lambda found: "_" * len(found[0]), cell)
    sign = ":" if ":" in plain or plain.count("=") < 2 else "="
    if sign not in plain:
        return [("characteristic", cell)]
    # A comma can belong to a value, a ratio or a time of day; a semicolon hardly does.
    further = re.compile(rf"(?:;|,(?=[^,;{sign}]*(?:: |=)))\s*(?=[^\W\d][^,;{sign}]{{0,80}}{sign})")
    starts = [0, *(found.end() for found in further.finditer(plain, plain.index(sign)))]
    spans = [(start, plain.index(sign, start), end) for start, end in pairwise([*starts, len(cell)])]
    return [(clean(cell[start:at]), cell[at + 1 : end].rstrip(",; ")) for start, at, end in spans]


def _where_values_are(text: Text) -> str:
    found = re.search(rb"(?i)!series_geo_accession\W+(GSE\d+)", text.data)
    start = "The series matrix describes its samples but holds no values, as is usual for RNA-seq."
    if found is None:
        return f"{start} Give the series' table of counts too."
    series = found[1].decode().upper()
    return (
        f"{start} Give the accession {series} to download NCBI's counts, or give a table from "
        f"{geo_folder(series)}suppl/ with this file as {option('clinical')}."
    )


def _truncated(text: Text) -> TruncatedError:
    return TruncatedError(
        f"{text.name} is a truncated GEO series matrix: its table or its samples are cut off. Download it again."
    )
