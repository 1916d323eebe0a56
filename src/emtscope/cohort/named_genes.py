"""Bulk cohorts for the methods that learn a model of named genes, or apply one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from emtscope.cohort.bulk import Clinical, bulk_samples, joined_cohort
from emtscope.cohort.frames import Expression
from emtscope.cohort.gene_sets import find_genes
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


def with_own_names(cohort: Cohort) -> Cohort:
    """Let a feature of no known gene stand under its own name, unless it is a probe of an annotated array."""
    genes, ids = cohort.features["gene"], cohort.features.index
    if cohort.facts.identifiers == "probe" and (genes != "").mean() > 0.1:
        return cohort
    unknown = (genes == "").to_numpy() & ~ids.isin(genes)
    return replace(cohort, features=cohort.features.assign(gene=genes.mask(unknown, ids.to_numpy())))


def mostly_missing(values: np.ndarray) -> np.ndarray:
    """Tell the samples that have at most half as many values as the fullest."""
    held = np.isfinite(values).sum(axis=1)
    return 2 * held <= held.max()


def gene_names(genes: GeneList) -> list[str]:
    """Give the names as written, once each."""
    if isinstance(genes, str | Path):
        return read_gene_list(Path(genes))
    return list(dict.fromkeys(str(gene).strip() for gene in genes))


def cohort_genes(names: Iterable[str], cohort: Cohort) -> dict[str, str]:
    """Map the names that a cohort has to its genes: by a feature's own name first, and then as for gene sets."""
    names, features = list(dict.fromkeys(names)), cohort.features[cohort.features["gene"] != ""]
    held = dict(zip(features.index, features["gene"], strict=True)) | {gene: gene for gene in features["gene"]}
    held |= find_genes([name for name in names if name not in held], features["gene"], keep_ids=cohort.facts.keep_ids)
    return {name: held[name] for name in names if held[name]}


def emt_genes(cohort: Cohort) -> list[str]:
    """Give the genes of the 76GS and KS lists that a cohort has, by today's symbol or else the published one."""
    found = cohort_genes((gene.symbol for gene in _BUILT_IN), cohort)
    held = set(cohort.features["gene"]) if cohort.facts.keep_ids else set()
    return sorted(
        {
            *found.values(),
            *(gene.published for gene in _BUILT_IN if gene.symbol not in found and gene.published in held),
        }
    )
