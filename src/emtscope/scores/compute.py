"""Apply score methods to a cohort. One that cannot be computed is missing with its reason, and the others come."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from emtscope.cohort.baseline import baseline_samples
from emtscope.cohort.cells import log2_genes
from emtscope.cohort.failed_samples import without_odd_samples
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.model import Cells, Cohort, Dataset, Facts
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.scores.gene_lists import Members, find_members
from emtscope.scores.method import BulkSamples, Needs, Scored, ScoreMethod, first_remarks

_UNLIKE_EXPRESSION = "gene ranks do not follow the reference profile; the sample looks gene-centred or failed"


def prepared(cohort: Cohort) -> tuple[BulkSamples, tuple[Note, ...]]:
    """Make the genes of each sample comparable, and say if that converted their units."""
    as_read, odd = without_odd_samples(cohort)
    cohort, conversion = correct_for_length(with_own_names(as_read))
    empty = np.isnan(np.fmax.reduce(cohort.values, axis=0, initial=np.nan))
    measured = replace(cohort, features=cohort.features.assign(gene=cohort.features["gene"].mask(empty, "")))
    return BulkSamples(cohort, measured, as_read, baseline_samples(cohort), odd), conversion


def of_samples(samples: BulkSamples, methods: Collection[ScoreMethod]) -> dict[str, Scored]:
    """Score bulk samples."""
    genes = _genes_of(methods, samples.measured)

    def compute(method: ScoreMethod) -> Scored:
        scored = method.of_samples(samples, *genes[method.name])
        scored.remarks[samples.odd] = _UNLIKE_EXPRESSION
        return scored

    return {one.name: _attempt(compute, one, genes[one.name], samples.cohort) for one in methods}


def of_cells(cells: Cells, methods: Collection[ScoreMethod]) -> dict[str, Scored]:
    """Score single cells, in one walk of their matrix."""
    genes = _genes_of(methods, cells)
    walked = cache(lambda: _walk(cells, methods, genes))

    def compute(method: ScoreMethod) -> Scored:
        if method.of_cells is None:
            raise NotComputableError(f"dropout makes it meaningless for single cells; use {option('pseudobulk')}")
        return method.of_cells.combine(walked()[method.name], *genes[method.name])

    return {one.name: _attempt(compute, one, genes[one.name], cells) for one in methods}


def _genes_of(methods: Collection[ScoreMethod], cohort: Dataset) -> dict[str, list[Members]]:
    return {one.name: [find_members(*entry, cohort) for entry in one.gene_lists.items()] for one in methods}


def _attempt(
    compute: Callable[[ScoreMethod], Scored], method: ScoreMethod, genes: list[Members], cohort: Dataset
) -> Scored:
    try:
        _require(method.needs, genes, cohort.facts)
        return replace(compute(method), genes=genes)
    except NotComputableError as error:
        size = len(cohort.samples)
        return Scored(np.full(size, np.nan), first_remarks(size, {str(error): True}), genes=genes)


def _require(needs: Needs, genes: Sequence[Members], facts: Facts) -> None:
    if needs.uncentred and facts.centred:
        raise NotComputableError("the data look gene-centred, so genes cannot be compared; give uncentred values")
    for gene in needs.genes:
        if not any(gene in members.found for members in genes):
            raise NotComputableError(f"{gene} is missing from the data")
    for members in genes:
        if (found := len(members.found)) < needs.share_of_each_list * members.listed:
            raise NotComputableError(f"only {found} of the {members.listed} {members.name} genes are in the data")


def _walk(cells: Cells, methods: Collection[ScoreMethod], genes: Mapping[str, list[Members]]) -> dict[str, list[Any]]:
    """Give what each score makes of each band of cells."""
    scorers = {method.name: method.of_cells for method in methods if method.of_cells is not None}
    wanted = pd.Index(sorted({gene for name in scorers for members in genes[name] for gene in members.found}))
    bands: dict[str, list[Any]] = {name: [] for name in scorers}
    for values in log2_genes(cells, wanted.tolist()):
        for name, scorer in scorers.items():
            bands[name].append(scorer.of_band(values, *(wanted.get_indexer(one.found) for one in genes[name])))
    return bands
