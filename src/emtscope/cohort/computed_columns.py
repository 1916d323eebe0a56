"""Genes and scores as columns of the samples, wherever an option names one that the clinical data lack."""

import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from emtscope.clinical.expressions import absent_from, gene_in
from emtscope.cohort.cells import log2_genes
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import gene_matrix, with_own_names
from emtscope.cohort.model import RAW_COUNTS, Cells, Dataset
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.wording import listing, shorten

_Data = TypeVar("_Data", bound=Dataset)
# Scores are made from cohorts, so they are named here as a result names its presenter, and loaded only when needed.
_SCORE_COLUMNS = "emtscope.scores.columns:score_columns"


def with_computed_columns(
    cohort: _Data, names: Iterable[str | None], scoring: Mapping[str, Any] | None = None
) -> _Data:
    """Add the genes and scores that these expressions name. ``scoring`` holds options of ``score``.

    A name that is neither is left for the analysis to report as an unknown column.
    """
    absent = dict.fromkeys(column for name in names if name for column in absent_from(cohort.samples, name))
    notes = list[Note]()
    genes = {name: gene for name in absent if (gene := gene_in(name))}
    found = gene_columns(cohort, list(genes.values()), notes) if genes else {}
    if lacking := [gene for gene in genes.values() if gene not in found]:
        source = cohort.facts.source
        raise InputError(f"gene({shorten(lacking[0])}) names a gene that {source} lacks. Check the spelling.")
    columns = {name: found[gene] for name, gene in genes.items()}
    if others := [name for name in absent if name not in columns]:
        columns |= pkgutil.resolve_name(_SCORE_COLUMNS)(cohort, others, scoring or {}, notes)
    if not columns:
        return cohort
    return replace(cohort, samples=cohort.samples.assign(**columns), facts=cohort.facts.noting(*notes))


def gene_columns(cohort: Dataset, names: Sequence[str], notes: list[Note]) -> dict[str, np.ndarray]:
    """Give the log2 expression of those of the named genes that the cohort has."""
    facts = cohort.facts
    cohort = cohort if isinstance(cohort, Cells) else with_own_names(cohort, every_feature=True)
    if not (found := match_genes(names, cohort)):
        return {}
    genes = pd.Index(list(found.values())).unique()
    if isinstance(cohort, Cells):
        values = np.concatenate([band.toarray() for band in log2_genes(cohort, genes.tolist())])
        unit = "log2(1 + counts per 10,000)" if facts.scale == "linear" else "log2 expression"
    else:
        logged = not (facts.centred and facts.scale == "linear")
        values = gene_matrix(cohort, genes, "highest-mean", log2=logged)
        unit = "log2(1 + counts per million)" if facts.units in RAW_COUNTS else "log2 " * logged + "expression"
    written = listing(f"gene({name})" for name in found)
    notes.append(
        Note("gene-column", f"{written} {'are' if len(found) > 1 else 'is'} the {unit} of {listing(found.values())}.")
    )
    return {name: values[:, genes.get_loc(gene)] for name, gene in found.items()}
