"""Bulk cohorts for the methods that learn a model of named genes, or apply one."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from emtscope.cohort.bulk import Clinical, bulk_samples, joined_cohort
from emtscope.cohort.frames import Expression
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.model import Cohort
from emtscope.core.options import InputOptions
from emtscope.genes import signatures
from emtscope.io.gene_list import read_gene_list

GeneList = str | Path | Iterable[str]
"""A file of names, or the names."""

_BUILT_IN = (
    *signatures.GS76,
    *signatures.TUMOUR_EPITHELIAL,
    *signatures.TUMOUR_MESENCHYMAL,
    *signatures.CELL_LINE_EPITHELIAL,
    *signatures.CELL_LINE_MESENCHYMAL,
)


def named_cohort(
    data: Expression,
    options: InputOptions,
    clinical: Clinical = None,
    *,
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
) -> Cohort:
    """Give bulk samples with their clinical tables, every feature under some name."""
    return with_own_names(bulk_samples(joined_cohort(data, clinical, options, id=id, patient=patient, where=where)))


def mostly_missing(values: np.ndarray) -> np.ndarray:
    """Tell the samples that have at most half as many values as the fullest."""
    held = np.isfinite(values).sum(axis=1)
    return 2 * held <= held.max()


def gene_names(genes: GeneList) -> list[str]:
    """Give the names as written, once each."""
    if isinstance(genes, str | Path):
        return read_gene_list(Path(genes))
    return list(dict.fromkeys(str(gene).strip() for gene in genes))


cohort_genes = match_genes


def emt_genes(cohort: Cohort) -> list[str]:
    """Give the genes of the 76GS and KS lists that a cohort has."""
    return sorted(set(match_genes(_BUILT_IN, cohort).values()))
