"""Score gene sets in every sample or cell."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.tables import Tables
from emtscope.cohort.baseline import baseline_samples
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.failed_samples import odd_samples
from emtscope.cohort.filtering import looks_filtered
from emtscope.cohort.gene_matrix import gene_matrix, genes_of, with_own_names
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import Expression, load_cohort
from emtscope.cohort.model import RAW_COUNTS, Cells, Cohort, Dataset
from emtscope.cohort.molecules import is_targeted
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOptions
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.pathways.cdf import Gaussian, Poisson, interpolate
from emtscope.pathways.cell_methods import Run, aucell, genes_seen, leading_components, ucell, unsigned
from emtscope.pathways.choices import (
    FOR_CELLS,
    LEAST_AUCELL_COVERAGE,
    LEAST_COVERAGE_IF_FILTERED,
    LEAST_SET_COVERAGE,
    Kernel,
    Method,
)
from emtscope.pathways.comparable import gene_blocks, require_comparable_genes
from emtscope.pathways.coverage import FoundSets, find_sets
from emtscope.pathways.ranks import blocks
from emtscope.pathways.top_ranks import cut_off
from emtscope.pathways.walks import Scorer, set_sums
from emtscope.report.inputs import InputSummary
from emtscope.report.result import SampleResult
from emtscope.report.scored_copy import what_to_copy

_FEWEST_FOR_GSVA, _FEW_FOR_GSVA = 3, 10
_HIGHEST_COUNT = 1e9
TARGETED = "targeted-panel"


@dataclass(frozen=True)
class PathwayScores(
    SampleResult, command="pathways", title="Pathway scores", presenter="emtscope.pathways.report:pathways_report"
):
    """The result of ``score_pathways``.

    Attributes
    ----------
    table
        Samples or cells by sets; NaN where a score is withheld.
    coverage
        ``set genes found coverage missing note``; the note says why a set has no scores.
    method, kernel, normalised
        How the sets were scored. The kernel is GSVA's, and None for the other methods.
    """

    table: pd.DataFrame
    coverage: pd.DataFrame
    method: Method
    kernel: Kernel | None
    normalised: bool


@public
def score_pathways(
    data: Expression,
    sets: GeneSets,
    *,
    clinical: "Tables | None" = None,
    method: Method = "auto",
    kernel: Kernel = "auto",
    normalise: bool = False,
    min_coverage: float | None = None,
    h5ad: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SampleOptions],
) -> PathwayScores:
    """Score gene sets in each sample or cell, as the methods' own R packages do.

    Parameters
    ----------
    sets
        A GMT file, ``"hallmark"``, ``"set-erpr"``, ``"emt"``, ``"published"``, a name in ``list_scores``, a mapping of
        names to genes, or a list of these.
    method
        ``"auto"`` is GSVA for samples and ``"seen"``, which sequencing depth does not move, for cells. Cells can also
        have UCell, AUCell or nnPCA. GSVA and nnPCA are relative to the cohort; the others score each sample alone.
    kernel
        GSVA's. ``"auto"`` is the Gaussian one, on log2 values; read counts and CPM become log2(TPM + 1). The Poisson
        one takes counts as they are, as R does, so that sequencing depth moves its scores.
    normalise
        Divide ssGSEA's scores by their range over all sets and samples, as R does by default.
    min_coverage
        The share of a set's genes that a sample must have: by default a tenth (a fifth for AUCell), or 70% if the
        genes of bulk samples look filtered.

    Returns
    -------
    PathwayScores
        The scores, and how many genes of each set were found.

    Raises
    ------
    NotComputableError
        If no set can be scored, or the data do not suit the method.

    Examples
    --------
    >>> counts, _ = emtscope.simulate_cohort(20)
    >>> scores = emtscope.score_pathways(counts, {"stroma": ["COL1A1", "DCN", "FAP", "LUM"]}, method="singscore")
    >>> stroma = scores.table["stroma"]
    """
    if kernel != "auto" and method not in ("auto", "gsva"):
        raise InputError(f"{option('kernel')} belongs to {option('method', 'gsva')}. Leave one of them out.")
    if normalise and method != "ssgsea":
        raise InputError(f"{option('normalise', True)} belongs to {option('method', 'ssgsea')}. Give both, or neither.")
    listed, read = load_gene_sets(sets), load_cohort(data, clinical, options)
    if method == "auto":
        method = "seen" if isinstance(read, Cells) and kernel == "auto" else "gsva"
    cohort, notes = _prepared(read, method, kernel)
    genes: Sequence[str] = genes_of(cohort)
    # Cells lack the genes that none of them showed, which skews nothing.
    filtered = min_coverage is None and isinstance(cohort, Cohort) and looks_filtered(genes)
    if min_coverage is None:
        usual = LEAST_AUCELL_COVERAGE if method == "aucell" else LEAST_SET_COVERAGE
        min_coverage = LEAST_COVERAGE_IF_FILTERED if filtered else usual
    run = partial(map_chunks, threads=threads, scheduler=scheduler)
    find = partial(find_sets, source=cohort.facts.source, keep_ids=cohort.facts.keep_ids, least=min_coverage)
    if method not in ("gsva", "nnpca"):
        require_comparable_genes(cohort, f", or use {option('method', 'gsva')}" * isinstance(cohort, Cohort))
    odd = odd_samples(read) if isinstance(read, Cohort) and method != "gsva" else np.zeros(len(read.samples), bool)
    if isinstance(cohort, Cells) or method in FOR_CELLS:
        found, scores = _by_cell_method(cohort, method, listed, odd, find, run)
    elif method == "gsva":
        kernel, baseline = "gaussian" if kernel == "auto" else kernel, baseline_samples(cohort)
        values, genes = _varying(cohort, genes_of(cohort), kernel, baseline, notes)
        found = find(listed, genes)
        smoother = Poisson(np.nanmax(values)) if kernel == "poisson" else Gaussian(len(genes))
        _smooth(values, baseline, smoother, run)
        scores = _walked(method, found, (values[rows] for rows in blocks(*values.shape)), len(values), run)
    else:
        found = find(listed, genes)
        scores = _walked(method, found, _to_rank(cohort, genes, odd), len(odd), run)

    table = pd.DataFrame(scores, cohort.samples.index, list(listed), copy=False)
    if np.isnan(scores).all():
        raise NotComputableError(
            f"No {cohort.facts.observation} of {cohort.facts.source} has enough of a set's genes and others to rank "
            "them against. Give the whole transcriptome."
        )
    if normalise:
        table /= table.max(axis=None) - table.min(axis=None)
    notes += (*found.notes, *_withheld(table, found.usable, filtered, cohort.facts.single_cell))
    used, inputs = kernel if method == "gsva" else None, (InputSummary.of(read),)
    copied = what_to_copy(data, read, options) if h5ad else None
    return PathwayScores(
        table, found.coverage, method, used, normalise, notes=tuple(notes), inputs=inputs, copied=copied
    )


def _prepared(read: Dataset, method: Method, kernel: Kernel) -> tuple[Dataset, list[Note]]:
    """Make the genes of each sample comparable, and say what could move the scores."""
    if not isinstance(read, Cells):
        read = bulk_samples(read)
        cohort, said = (read, (_depth_caution(read),)) if kernel == "poisson" else correct_for_length(read)
        return with_own_names(cohort), list(said)
    if method not in FOR_CELLS:
        raise InputError(
            f"{read.facts.source} holds single cells, in which most genes read zero, and {method} is for samples. Use "
            f"{option('method', 'seen')}, ucell, aucell or nnpca, or sum the cells with "
            f"{option('pseudobulk', 'COLUMN')}. If they are samples, give {option('single_cell', False)}."
        )
    notes = []
    if method != "seen":
        told = (
            f"Sequencing depth moves the scores of {option('method', method)}, so compare only cells of like depth. "
            f"It does not move those of {option('method', 'seen')}."
        )
        notes.append(Note("follows-depth", told))
    if method != "nnpca" and is_targeted(read):
        told = (
            f"{read.facts.source} holds selected genes, such as a panel or the variable ones. A set is scored against "
            "the other selected genes, so its score also rises when those fall."
        )
        notes.append(caution(TARGETED, told))
    return with_own_names(read), notes


def _by_cell_method(
    data: Dataset,
    method: Method,
    listed: Mapping[str, list[str]],
    odd: np.ndarray,
    find: Callable[..., FoundSets],
    run: Run,
) -> tuple[FoundSets, np.ndarray]:
    genes = genes_of(data)
    if method == "ucell":
        found = find(unsigned(listed), genes, most=cut_off(method, len(data.features)))
        scores = ucell(data, listed, found, run)
    elif method == "aucell":
        scores = aucell(data, found := find(listed, genes), run)
    elif method == "nnpca":
        scores = leading_components(data, found := find(listed, genes), odd)
    else:
        found = find(listed, genes)
        scores = genes_seen(data, found)
    scores[odd], scores[:, ~found.usable] = np.nan, np.nan
    if isinstance(data, Cohort) and np.isnan(data.values).any():
        held = np.vstack([set_sums(found.matrix, ~np.isnan(values)) for _, values in gene_blocks(data, genes)])
        scores[held < found.fewest] = np.nan
    return found, scores


def _walked(method: Method, found: FoundSets, parts: Iterator[np.ndarray], samples: int, run: Run) -> np.ndarray:
    scored: list[np.ndarray] = []
    for part in run(Scorer.score, Scorer(method, found.matrix, found.fewest), parts):
        scored.append(part)
        advance("Scoring gene sets", len(scored) * len(scored[0]), samples)
    return np.vstack(scored)


def _withheld(table: pd.DataFrame, usable: np.ndarray, filtered: bool, cells: bool) -> Iterator[Note]:
    missing = np.isnan(table.to_numpy())
    if len(flat := table.columns[usable & missing.all(axis=0)]):
        yield Note("sets-not-scored", f"No scores for {listing(flat)}: too few of its genes have values that vary.")
    if len(gaps := table.index[missing[:, ~missing.all(axis=0)].any(axis=1)]):
        why = "whose values are missing or all equal, or whose gene ranks do not correlate with the reference profile"
        if cells:
            why = "with too few molecules, or with values that are negative or missing"
        which = f"{count(len(gaps), 'cell' if cells else 'sample')} ({listing(gaps, 3)})"
        yield Note("scores-withheld", f"Some scores are withheld for {which} {why}.")
    if filtered and not usable.all():
        yield caution(
            "genes-filtered",
            "The genes seem to have been filtered, which skews a set that lost many. Give the unfiltered table, or "
            f"lower {option('min_coverage')} to score what is left.",
        )


def _depth_caution(cohort: Cohort) -> Note:
    facts = cohort.facts
    if facts.units not in RAW_COUNTS or facts.scale != "linear":
        raise InputError(
            f"The Poisson kernel needs unlogged counts, and {facts.source} was not read as such. Leave out "
            f"{option('kernel')}, or give {option('units', 'counts')} if they are."
        )
    depth = np.nansum(cohort.values, axis=1)
    shallow, deep = np.quantile(depth[depth > 0] if depth.any() else [1], [0.1, 0.9])
    return caution(
        "poisson-depth",
        f"Sequencing depth varies {deep / shallow:.1f}-fold (10th to 90th percentile). The Poisson kernel takes that "
        "for biology; the default kernel does not.",
    )


def _varying(
    cohort: Cohort, genes: pd.Index, kernel: Kernel, baseline: np.ndarray, notes: list[Note]
) -> tuple[np.ndarray, Sequence[str]]:
    """Give a copy of the genes that GSVA can use."""
    source, way_out = cohort.facts.source, f"Use {option('method', 'ssgsea')} or singscore."
    linear = kernel == "poisson" or bool(cohort.facts.centred)
    values = gene_matrix(cohort, genes, "highest-mean", log2=not linear)
    # An empty library is no sample, and would shift every gene's distribution.
    empty = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    values[empty] = np.nan
    if (n := int((baseline & ~empty).sum())) < _FEWEST_FOR_GSVA:
        raise NotComputableError(
            f"GSVA compares each sample with the others, and {source} has {count(n, 'sample')} with values. {way_out}"
        )
    if n < _FEW_FOR_GSVA:
        told = f"GSVA is unsteady with only {n} samples; ssGSEA and singscore need no cohort."
        notes.append(caution("few-samples", told))
    if not baseline.all():
        told = f"GSVA's distributions are those of the {n:,} tumours; normal tissue is scored against them."
        notes.append(Note("tumour-baseline", told))
    if kernel == "poisson" and np.nanmax(values) > _HIGHEST_COUNT:
        raise InputError(f"{source} has counts past the limit of {_HIGHEST_COUNT:,.0f}. Leave out {option('kernel')}.")
    highest, lowest = (f.reduce(values, axis=0, where=baseline[:, None], initial=np.nan) for f in (np.fmax, np.fmin))
    varies = highest > lowest
    if varies.all():
        return values, genes
    if not varies.any():
        raise NotComputableError(f"No gene differs between the samples of {source}. {way_out}")
    told = f"GSVA leaves out {count((~varies).sum(), 'gene')} with the same value in every sample."
    notes.append(Note("constant-genes", told))
    return values.compress(varies, axis=1), genes[varies]


def _smooth(values: np.ndarray, baseline: np.ndarray, smoother: Gaussian | Poisson, run: Run) -> None:
    """Replace each value by its place in its gene's distribution among the ``baseline`` samples."""
    spans, rows = list(blocks(*values.T.shape)), slice(None) if baseline.all() else baseline
    parts = run(type(smoother).__call__, smoother, (np.ascontiguousarray(values[rows, span].T) for span in spans))
    for span, part in zip(spans, parts, strict=True):
        if not baseline.all():
            values[~baseline, span] = interpolate(values[~baseline, span].T, values[rows, span].T, part).T
        values[rows, span] = part.T
        advance("Estimating each gene's distribution", span.stop, values.shape[1])


def _to_rank(cohort: Cohort, genes: Sequence[str], odd: np.ndarray) -> Iterator[np.ndarray]:
    for rows, values in gene_blocks(cohort, genes):
        values[odd[rows]] = np.nan
        yield values
