"""The check that a cohort is of bulk samples."""

from emtscope.cohort.model import Cohort, Dataset, Facts
from emtscope.core.errors import InputError
from emtscope.core.spelling import option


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
