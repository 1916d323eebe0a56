"""A cohort with its clinical tables from what Python users hold, and the check that it is of samples."""

from collections.abc import Sequence
from typing import TypeAlias

import pandas as pd

from emtscope.clinical.tables import named_tables
from emtscope.cohort.detect.batches import one_batch
from emtscope.cohort.frames import Expression, understood
from emtscope.cohort.load import with_clinical
from emtscope.cohort.model import Cohort, Dataset, Facts
from emtscope.core.errors import InputError
from emtscope.core.options import InputOptions, as_list
from emtscope.core.spelling import option

Clinical: TypeAlias = pd.DataFrame | pd.Series | Sequence[pd.DataFrame | pd.Series] | None


def joined_cohort(
    data: Expression,
    clinical: Clinical,
    options: InputOptions,
    *,
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
    pseudobulk: Sequence[str] = (),
) -> Dataset:
    """Understand what a Python user holds, and join tables to it by their index or an identifier column."""
    tables = named_tables(clinical)
    cohort = understood(data, options, prefer_counts=bool(pseudobulk))
    cohort = with_clinical(cohort, tables, id=id, patient=patient, where=as_list(where), pseudobulk=as_list(pseudobulk))
    return one_batch(cohort, pool=options.get("pool", False))


def bulk_samples(dataset: Dataset) -> Cohort:
    """Refuse single cells, and inputs without values."""
    if not isinstance(dataset, Cohort):
        raise single_cells(dataset.facts)
    if not len(dataset.features):
        raise InputError(f"{dataset.facts.source} holds no expression values. Give a table of genes and samples.")
    return dataset


def single_cells(facts: Facts) -> InputError:
    """Say what to do with single cells."""
    return InputError(
        f"{facts.source} holds single cells, which are not independent and in which most genes read zero. Sum them "
        f"into samples with {option('pseudobulk', 'COLUMN')}, or give {option('single_cell', False)} if they are "
        "samples."
    )
