"""Genes and scores as columns of the samples, wherever an option names one that the clinical data lack."""

import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from emtscope.clinical.expressions import absent_from, gene_in
from emtscope.cohort.cells import log2_genes
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import gene_matrix, with_own_names
from emtscope.cohort.model import RAW_COUNTS, Cells, Dataset
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.wording import shorten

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
    columns = {name: _gene_column(cohort, gene, notes) for name in absent if (gene := gene_in(name))}
    if others := [name for name in absent if name not in columns]:
        columns |= pkgutil.resolve_name(_SCORE_COLUMNS)(cohort, others, scoring or {}, notes)
    if not columns:
        return cohort
    return replace(cohort, samples=cohort.samples.assign(**columns), facts=cohort.facts.noting(*notes))


def _gene_column(cohort: Dataset, name: str, notes: list[Note]) -> np.ndarray:
    facts = cohort.facts
    cohort = cohort if isinstance(cohort, Cells) else with_own_names(cohort, every_feature=True)
    if (gene := match_genes([name], cohort).get(name)) is None:
        raise InputError(f"gene({shorten(name)}) names a gene that {facts.source} lacks. Check the spelling.")
    if isinstance(cohort, Cells):
        values = np.concatenate([band.toarray()[:, 0] for band in log2_genes(cohort, [gene])])
        unit = "log2(1 + counts per 10,000)" if facts.scale == "linear" else "log2 expression"
    else:
        logged = not (facts.centred and facts.scale == "linear")
        values = gene_matrix(cohort, [gene], "highest-mean", log2=logged)[:, 0]
        unit = "log2(1 + counts per million)" if facts.units in RAW_COUNTS else "log2 " * logged + "expression"
    notes.append(Note("gene-column", f"gene({shorten(name)}) is the {unit} of {shorten(gene)}."))
    return values
