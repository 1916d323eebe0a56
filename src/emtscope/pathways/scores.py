"""Score gene sets in every sample."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.cohort.baseline import baseline_samples
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.detect.scale import unlike_expression
from emtscope.cohort.filtering import looks_filtered
from emtscope.cohort.frames import Expression, as_cohort
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.lengths import corrected_with_note
from emtscope.cohort.model import RAW_COUNTS, Cohort, Facts
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import InputOptions, check_choice
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance
from emtscope.core.wording import count, listing
from emtscope.pathways.cdf import Gaussian, Poisson, interpolate
from emtscope.pathways.choices import LEAST_COVERAGE_IF_FILTERED, LEAST_SET_COVERAGE, Kernel, Method
from emtscope.pathways.coverage import find_sets
from emtscope.pathways.levels import Levels, require_comparable_genes
from emtscope.pathways.ranks import blocks
from emtscope.pathways.walks import Scorer

_FEWEST_FOR_GSVA, _FEW_FOR_GSVA = 3, 10
_HIGHEST_COUNT = 1e9


@dataclass(frozen=True)
class PathwayScores:
    """Gene-set scores.

    Attributes
    ----------
    table
        Samples by sets; NaN where a score is withheld.
    coverage
        ``set genes found coverage missing note``; the note says why a set has no scores.
    kernel
        GSVA's, else None.
    """

    table: pd.DataFrame
    coverage: pd.DataFrame
    method: Method
    kernel: Kernel | None
    normalised: bool
    notes: tuple[str, ...]
    facts: Facts


def score_pathways(
    data: Expression,
    sets: GeneSets,
    *,
    method: Method = "gsva",
    kernel: Kernel = "auto",
    normalise: bool = False,
    min_coverage: float | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[InputOptions],
) -> PathwayScores:
    """Score gene sets by GSVA, ssGSEA or singscore, as their R packages do.

    Parameters
    ----------
    data
        An AnnData, or a DataFrame with genes in either rows or columns.
    sets
        A GMT file, ``"hallmark"``, ``"set-erpr"``, ``"emt"``, a mapping of names to genes, or a list of these.
    method
        GSVA is relative to the cohort's tumours; the other two depend on the sample alone.
    kernel
        GSVA's. ``"auto"`` is the Gaussian one, on log2 values; read counts and CPM become log2(TPM + 1). The Poisson
        one takes counts as they are, as R does, so that sequencing depth moves its scores.
    normalise
        Divide ssGSEA's scores by their range over all sets and samples, as R does by default.
    min_coverage
        The share of a set's genes that a sample must have: by default a tenth, or 70% if the genes look filtered.
    threads, scheduler
        Where to compute: this machine's threads, or a Dask cluster.
    **options
        ``units``, ``scale``, ``platform`` and the other options of ``read_expression``.

    Raises
    ------
    NotComputableError
        If no set can be scored, or the data do not suit the method.
    """
    check_choice("method", method, Method)
    check_choice("kernel", kernel, Kernel)
    if kernel != "auto" and method != "gsva":
        raise InputError("--kernel belongs to --method gsva. Leave one of them out.")
    if normalise and method != "ssgsea":
        raise InputError("--normalise belongs to --method ssgsea. Give both, or neither.")
    listed, cohort = load_gene_sets(sets), bulk_samples(as_cohort(data, options))
    notes = _poisson_notes(cohort) if kernel == "poisson" else []
    levels = Levels(cohort if kernel == "poisson" else corrected_with_note(cohort, notes))
    filtered = min_coverage is None and looks_filtered(levels.genes)
    if min_coverage is None:
        min_coverage = LEAST_COVERAGE_IF_FILTERED if filtered else LEAST_SET_COVERAGE
    run = partial(map_chunks, threads=threads, scheduler=scheduler)
    find = partial(find_sets, listed, source=cohort.facts.source, keep_ids=cohort.facts.keep_ids, least=min_coverage)
    if method == "gsva":
        kernel, baseline = "gaussian" if kernel == "auto" else kernel, baseline_samples(cohort)
        values, genes = _varying(levels, kernel, baseline, notes)
        found = find(genes)
        smoother = Poisson(np.nanmax(values)) if kernel == "poisson" else Gaussian(len(genes))
        _smooth(values, baseline, smoother, run)
        parts: Iterator[np.ndarray] = (values[rows] for rows in blocks(*values.shape))
    else:
        require_comparable_genes(cohort, ", or use --method gsva")
        found, parts = find(levels.genes), _to_rank(levels, cohort)

    scored: list[np.ndarray] = []
    for part in run(Scorer.score, Scorer(method, found.matrix, found.fewest), parts):
        scored.append(part)
        advance("Scoring gene sets", len(scored) * len(scored[0]), len(cohort.samples))
    names = data.obs_names if hasattr(data, "obs_names") else cohort.samples.index
    table = pd.DataFrame(np.vstack(scored), pd.Index(names, name="sample", dtype=object), list(listed))
    if table.isna().all(axis=None):
        raise NotComputableError(
            f"No sample of {cohort.facts.source} has enough of a set's genes and others to rank them against. Give "
            "the whole transcriptome."
        )
    if normalise:
        table /= table.max(axis=None) - table.min(axis=None)
    if (gaps := table.loc[:, found.usable].isna().any(axis=1)).any():
        notes.append(
            f"Some scores are withheld for {count(gaps.sum(), 'sample')} ({listing(table.index[gaps], 3)}) whose "
            "values are missing, all equal or in no usual order."
        )
    if filtered and not found.usable.all():
        notes.append(
            "The genes seem to have been filtered, which skews a set that lost many. Give the unfiltered table, or "
            "lower --min-coverage to score what is left."
        )
    used = kernel if method == "gsva" else None
    return PathwayScores(table, found.coverage, method, used, normalise, (*found.notes, *notes), cohort.facts)


def _poisson_notes(cohort: Cohort) -> list[str]:
    facts = cohort.facts
    if facts.units not in RAW_COUNTS or facts.scale != "linear":
        raise InputError(
            f"The Poisson kernel needs unlogged counts, and {facts.source} was not read as such. Leave out --kernel, "
            "or give --units counts if they are."
        )
    depth = np.nansum(cohort.values, axis=1)
    shallow, deep = np.quantile(depth[depth > 0] if depth.any() else [1], [0.1, 0.9])
    return [
        f"Sequencing depth varies {deep / shallow:.1f}-fold (10th to 90th percentile). The Poisson kernel takes that "
        "for biology; the default kernel does not."
    ]


def _varying(
    levels: Levels, kernel: Kernel, baseline: np.ndarray, notes: list[str]
) -> tuple[np.ndarray, Sequence[str]]:
    """Give a copy of the genes that GSVA can use."""
    source = levels.cohort.facts.source
    linear = kernel == "poisson" or bool(levels.cohort.facts.centred)
    values = levels.values(levels.genes, "highest-mean", log2=not linear)
    # An empty library is no sample, and would shift every gene's distribution.
    empty = ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))
    values[empty] = np.nan
    if (n := int((baseline & ~empty).sum())) < _FEWEST_FOR_GSVA:
        raise NotComputableError(
            f"GSVA compares each sample with the others, and {source} has {count(n, 'sample')} with values. Use "
            "--method ssgsea or singscore."
        )
    if n < _FEW_FOR_GSVA:
        notes.append(f"GSVA is unsteady with only {n} samples; ssGSEA and singscore need no cohort.")
    if not baseline.all():
        notes.append(f"GSVA's distributions are those of the {n:,} tumours; normal tissue is scored against them.")
    if kernel == "poisson" and np.nanmax(values) > _HIGHEST_COUNT:
        raise InputError(f"{source} has counts past the limit of {_HIGHEST_COUNT:,.0f}. Use --kernel gaussian.")
    highest, lowest = (f.reduce(values, axis=0, where=baseline[:, None], initial=np.nan) for f in (np.fmax, np.fmin))
    varies = highest > lowest
    if varies.all():
        return values, levels.genes
    if not varies.any():
        raise NotComputableError(f"No gene differs between the samples of {source}. Use --method ssgsea or singscore.")
    notes.append(f"GSVA leaves out {count((~varies).sum(), 'gene')} with the same value in every sample.")
    return values.compress(varies, axis=1), levels.genes[varies]


def _smooth(
    values: np.ndarray, baseline: np.ndarray, smoother: Gaussian | Poisson, run: Callable[..., Iterator[np.ndarray]]
) -> None:
    """Replace each value by its place in its gene's distribution among the ``baseline`` samples."""
    spans, rows = list(blocks(*values.T.shape)), slice(None) if baseline.all() else baseline
    parts = run(type(smoother).__call__, smoother, (np.ascontiguousarray(values[rows, span].T) for span in spans))
    for span, part in zip(spans, parts, strict=True):
        if not baseline.all():
            values[~baseline, span] = interpolate(values[~baseline, span].T, values[rows, span].T, part).T
        values[rows, span] = part.T
        advance("Estimating each gene's distribution", span.stop, values.shape[1])


def _to_rank(levels: Levels, cohort: Cohort) -> Iterator[np.ndarray]:
    odd = unlike_expression(cohort.values, cohort.features["gene"].to_numpy())
    for rows in blocks(*cohort.values.shape):
        values = levels.to_rank(levels.genes, rows)
        values[odd[rows]] = np.nan
        yield values
