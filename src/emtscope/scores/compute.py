"""Apply score methods to a cohort. One that cannot be computed is missing with its reason, and the others come."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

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
from emtscope.genes.signatures import FIBROBLAST
from emtscope.scores.gene_lists import Members, find_members
from emtscope.scores.method import BulkSamples, Needs, Scored, ScoreMethod, first_remarks
from emtscope.scores.stroma import FIBROBLAST_LIST, stromal_score

_UNLIKE_EXPRESSION = "gene ranks do not follow the reference profile; the sample looks gene-centred or failed"


class Computed(NamedTuple):
    """Each score and each gene list by its name, the stromal score, and the note on any conversion of units."""

    scored: dict[str, Scored]
    genes: dict[str, Members]
    stroma: np.ndarray | float
    conversion: tuple[Note, ...]


def compute(cohort: Dataset, methods: Collection[ScoreMethod]) -> Computed:
    """Score bulk samples, or single cells in one walk of their matrix."""
    samples, conversion = _prepared(cohort) if isinstance(cohort, Cohort) else (cohort, ())
    measured = samples.measured if isinstance(samples, BulkSamples) else cohort
    lists = {name: listed for method in methods for name, listed in method.gene_lists.items()}
    genes = find_members(lists | {FIBROBLAST_LIST: FIBROBLAST}, measured)
    scored, bands, size = {}, dict[str, list[Any]](), len(cohort.samples)

    @cache
    def prepared(prepare: Callable[..., Any]) -> Any:
        sharing = [method for method in methods if method.shared and method.shared.prepare is prepare]
        return prepare(samples, [genes[name] for method in sharing for name in method.gene_lists])

    for method in methods:
        own = [genes[name] for name in method.gene_lists]
        try:
            _require(method.needs, own, cohort.facts)
            if method.shared is not None:
                one = method.shared.finish(prepared(method.shared.prepare), *own)
            elif isinstance(samples, BulkSamples):
                if method.of_samples is None:
                    raise NotComputableError("it is a score of single cells")
                one = method.of_samples(samples, *own)
            elif method.of_cells is not None:
                bands = bands or _walk(samples, methods, genes)
                one = method.of_cells.combine(bands[method.name], *own)
            else:
                raise NotComputableError(f"dropout makes it meaningless for single cells; use {option('pseudobulk')}")
            if isinstance(samples, BulkSamples):
                one.remarks[samples.odd] = _UNLIKE_EXPRESSION
        except NotComputableError as error:
            one = Scored(np.full(size, np.nan), first_remarks(size, {str(error): True}))
        scored[method.name] = replace(one, genes=own)
    stroma = stromal_score(samples.cohort, genes[FIBROBLAST_LIST]) if isinstance(samples, BulkSamples) else np.nan
    return Computed(scored, genes, stroma, conversion)


def _prepared(cohort: Cohort) -> tuple[BulkSamples, tuple[Note, ...]]:
    """Make the genes of each sample comparable, and say if that converted their units."""
    as_read, odd = without_odd_samples(cohort)
    cohort, conversion = correct_for_length(with_own_names(as_read))
    empty = np.isnan(np.fmax.reduce(cohort.values, axis=0, initial=np.nan))
    measured = replace(cohort, features=cohort.features.assign(gene=cohort.features["gene"].mask(empty, "")))
    return BulkSamples(cohort, measured, as_read, baseline_samples(cohort), odd), conversion


def _require(needs: Needs, genes: Sequence[Members], facts: Facts) -> None:
    if needs.uncentred and facts.centred:
        raise NotComputableError("the data look gene-centred, so genes cannot be compared; give uncentred values")
    for gene in needs.genes:
        if not any(gene in members.found for members in genes):
            raise NotComputableError(f"{gene} is missing from the data")
    for members in genes:
        if (found := len(members.found)) < needs.share_of_each_list * members.listed:
            raise NotComputableError(f"only {found} of the {members.listed} {members.name} genes are in the data")


def _walk(cells: Cells, methods: Collection[ScoreMethod], genes: Mapping[str, Members]) -> dict[str, list[Any]]:
    """Give what each score makes of each band of cells."""
    scorers = [(method, method.of_cells) for method in methods if method.of_cells is not None]
    wanted = pd.Index(sorted({gene for one, _ in scorers for name in one.gene_lists for gene in genes[name].found}))
    bands: dict[str, list[Any]] = {method.name: [] for method, _ in scorers}
    for values in log2_genes(cells, wanted.tolist()):
        for method, scorer in scorers:
            columns = (wanted.get_indexer(genes[name].found) for name in method.gene_lists)
            bands[method.name].append(scorer.of_band(values, *columns))
    return bands
