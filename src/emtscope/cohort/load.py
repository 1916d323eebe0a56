"""From paths to a cohort with its clinical data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from emtscope.clinical.columns import numbers, text
from emtscope.clinical.join import join_tables, reading_notes
from emtscope.clinical.where import matching, matching_samples
from emtscope.cohort import cells
from emtscope.cohort.detect.prepare import prepare
from emtscope.cohort.detect.sources import read_sources
from emtscope.cohort.model import Dataset
from emtscope.core.errors import InputError
from emtscope.core.file_names import file_names
from emtscope.core.options import InputOptions, check_options
from emtscope.io.clinical import read_clinical_table


def load_expression(paths: Sequence[Path], options: InputOptions, *, prefer_counts: bool = False) -> Dataset:
    """Read and understand expression data."""
    check_options(options)
    return prepare(*read_sources(paths, options, prefer_counts=prefer_counts))


def load_tables(paths: Sequence[Path]) -> dict[str, pd.DataFrame]:
    """Read clinical tables, each under the name by which messages call it."""
    return dict(zip(file_names(paths), map(read_clinical_table, paths), strict=True))


def load_offset_reference(path: Path) -> dict[str, float]:
    """Read a table of the columns ``gene`` and ``mean``."""
    table = read_clinical_table(path)
    try:
        means = numbers(table, "mean").groupby(text(table, "gene")).mean()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return means.dropna().to_dict()


def with_clinical(
    cohort: Dataset,
    tables: Mapping[str, pd.DataFrame],
    *,
    id: str | None,
    patient: str | None,
    where: Sequence[str],
    pseudobulk: Sequence[str],
) -> Dataset:
    """Join clinical tables to the samples, keep those that meet the conditions, and sum cells into samples."""
    samples, joined = join_tables(cohort.samples, tables, id=id, patient=patient or next(iter(pseudobulk), None))
    keep, kept = matching_samples(samples, where)
    cohort = replace(cohort, samples=samples, facts=cohort.facts.noting(*joined, *kept)).select(keep)
    return cells.pseudobulk(cohort, pseudobulk) if pseudobulk else cohort


def combine_tables(
    tables: Mapping[str, pd.DataFrame], *, id: str | None, patient: str | None, where: Sequence[str]
) -> tuple[pd.DataFrame, list[str]]:
    """Join the later tables to the first, and keep the rows that meet the conditions."""
    first, *later = tables
    table, joined = join_tables(tables[first], {name: tables[name] for name in later}, id=id, patient=patient)
    keep, kept = matching(table, where)
    return table[keep], reading_notes({first: tables[first]}) + joined + kept
