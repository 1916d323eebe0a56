"""Differential expression, by the method that suits the values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.cohort.detect.scale import whole_share
from emtscope.cohort.failed_samples import flat_samples
from emtscope.cohort.gene_matrix import gene_matrix, with_own_names
from emtscope.cohort.model import RAW_COUNTS, Cohort, pseudocounts, to_linear
from emtscope.contrast.choices import Method
from emtscope.contrast.design import FEWEST_IN_GROUP, Design
from emtscope.contrast.expression import counts as reads
from emtscope.contrast.expression import edger
from emtscope.contrast.expression.linear import fit_linear, moderated_t
from emtscope.contrast.expression.normalise import levelled, with_one_added
from emtscope.contrast.expression.outliers import outlying_samples
from emtscope.core.choices import Scale
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import GIVEN
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.report.parts import SIGNIFICANT
from emtscope.stats.multiple import benjamini_hochberg

FEWEST_COUNTED_GENES = 20
_SEQUENCED = (*RAW_COUNTS, "cpm", "tpm", "fpkm")
_NOTABLE_SHIFT = 0.5


@dataclass(frozen=True)
class Genes:
    """The tested genes. ``table`` and ``logged`` have the same rows."""

    table: pd.DataFrame
    logged: np.ndarray
    """Genes by compared samples, on the log2 scale."""
    known: np.ndarray
    """Which rows are genes, and not features that matched none."""
    method: Method
    rescaled: bool
    """Whether samples without counts were scaled by their median ratios."""


def differential_expression(cohort: Cohort, design: Design, method: Method, notes: list[Note]) -> Genes:
    """Test every gene that is expressed in the compared samples, which are all that ``cohort`` holds."""
    if len(cohort.features) >= FEWEST_COUNTED_GENES:
        _refuse_empty(cohort, flat_samples(cohort))
        _refuse_copies(cohort)
    by_default, method = method == "auto", _choose(cohort, method, notes)
    table, values = _by_gene(cohort, log2=method not in ("edger", "voom"))
    shift = 0.0
    if method in ("edger", "voom"):
        kept, logged, (change, statistic, p) = _of_counts(cohort, values, design, method, notes)
    else:
        if by_default and not cohort.facts.centred:
            values, shift = levelled(with_one_added(values) if method == "limma-trend" else values, design.in_case)
        kept, logged, (change, statistic, p) = _of_logarithms(cohort, values, design, method, notes)
    if shift:
        notes.append(
            caution(
                "rescaled",
                f"The typical gene differed by {shift:+.2f} log2 units between the groups, so each sample was scaled "
                "by its median ratio to the others. If that difference is real, as with spike-ins, give "
                f"{option('method', method)}.",
            )
        )
    table = table[kept].reset_index(drop=True)
    known = table.pop("known").to_numpy()
    q, outlier = benjamini_hochberg(p), np.full(len(p), "", dtype=object)
    if (found := q < SIGNIFICANT).any():
        outlier[found] = outlying_samples(logged[found], np.asarray(change)[found], design, of_counts=method == "edger")
    table = table[["gene"]].assign(
        log2fc=change,
        mean=np.nanmean(logged, axis=1),
        statistic=statistic,
        p=p,
        q=q,
        outlier=outlier,
        feature=table["feature"],
        candidates=table["candidates"],
    )
    return Genes(table, logged, known if known.any() else ~known, method, bool(shift))


def _choose(cohort: Cohort, method: Method, notes: list[Note]) -> Method:
    facts, counted = cohort.facts, _holds_counts(cohort)
    if method in ("edger", "voom") and not counted:
        raise InputError(
            f"{option('method', method)} needs read counts, which {facts.source} does not seem to hold. Leave it "
            f"out, or give {option('units', 'counts')} if it does."
        )
    if method == "edger" and not edger.installed():
        raise InputError(f"edgeR needs an extra: pip install edgepython. Or use {option('method', 'voom')}.")
    if method != "auto":
        return method
    if not counted:
        return "limma-trend" if facts.units in _SEQUENCED and not facts.centred else "limma"
    if facts.units not in RAW_COUNTS:
        notes.append(
            caution(
                "taken-as-counts",
                f"The values are whole numbers, and were modelled as counts. If they are not, give {option('units')}.",
            )
        )
    return "voom"


def _holds_counts(cohort: Cohort) -> bool:
    """Tell counts, perhaps logged, from values that were scaled for depth and only look like them."""
    facts = cohort.facts
    if facts.units in RAW_COUNTS and facts.scale == "linear":
        return np.nanmin(cohort.values) >= 0
    stated = facts.units_evidence == GIVEN
    if facts.centred or facts.units == "array" or (stated and facts.units not in RAW_COUNTS):
        return False
    some = _unlogged(cohort.values, facts.scale)[:: 1 + len(cohort.values) // 8]
    if facts.scale == "linear":
        return whole_share(some) == 1 and np.nanmin(cohort.values) >= 0
    low = some[(some > 0.5) & (some < 20)]
    return len(low) > 0 and whole_share(low, 0.02) > 0.6


def _unlogged(values: np.ndarray, scale: Scale) -> np.ndarray:
    # One constant was added to all counts, though a sample without zeros hides it.
    return to_linear(values, scale, np.full(len(values), pseudocounts(values, scale).min()))


def _by_gene(cohort: Cohort, *, log2: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """Sum a gene's rows of reads, or take its highest probe. Rows that match no gene keep their names."""
    named = with_own_names(cohort, every_feature=True)
    table = named.features.assign(feature=named.features.index, known=cohort.features["gene"].to_numpy() != "")
    table = table.drop_duplicates(["gene", "feature"]).reset_index(drop=True)
    several = table[table.duplicated("gene", keep=False)]
    table.loc[several.index, "feature"] = several.groupby("gene")["feature"].transform("|".join)
    table = table.drop_duplicates("gene")
    values = gene_matrix(named, table["gene"], "highest-mean", log2=log2)
    return table, np.ascontiguousarray((values if log2 else _unlogged(values, cohort.facts.scale)).T)


_Tested = tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray, np.ndarray]]


def _of_counts(cohort: Cohort, counts: np.ndarray, design: Design, method: Method, notes: list[Note]) -> _Tested:
    kept = np.isfinite(counts).all(axis=1)
    if not kept.all():
        notes.append(
            Note("missing-counts", f"{count((~kept).sum(), 'gene')} with a missing count could not be tested.")
        )
    if kept.any():
        _refuse_empty(cohort, ~counts[kept].any(axis=0))
        kept[kept] = reads.expressed(counts[kept], min(design.sizes))
    if kept.sum() < FEWEST_COUNTED_GENES:
        raise NotComputableError(
            f"{cohort.facts.source} has {count(kept.sum(), 'gene')} with {reads.FEWEST_READS} reads in enough samples; "
            f"{FEWEST_COUNTED_GENES} are needed to compare depths. Give the counts of all genes, or normalised values."
        )
    counts = counts[kept]
    _refuse_empty(cohort, ~counts.any(axis=0))
    factors = reads.tmm_factors(counts)
    depth = counts.sum(axis=0) * factors
    logged = reads.log_cpm(counts, depth)
    if method == "edger":
        return kept, logged, edger.quasi_likelihood(counts, factors, design)
    weights = reads.voom_weights(logged, depth, design.predictors, design.blocks)
    fit = fit_linear(logged, design.predictors, design.blocks, weights)
    return kept, logged, (fit.effect, *moderated_t(fit))


def _of_logarithms(cohort: Cohort, logged: np.ndarray, design: Design, method: Method, notes: list[Note]) -> _Tested:
    held = np.isfinite(logged)
    kept = np.minimum(held[:, design.in_case].sum(axis=1), held[:, ~design.in_case].sum(axis=1)) >= FEWEST_IN_GROUP
    kept &= np.fmax.reduce(logged, axis=1) > np.fmin.reduce(logged, axis=1)
    # Genes that mostly read zero have variances that would mislead the prior of all the others.
    floor = logged == np.fmin.reduce(logged, axis=0)
    if cohort.facts.units != "array" and not cohort.facts.centred and np.median(floor.sum(axis=0)) > 1:
        kept &= (held & ~floor).sum(axis=1) >= reads.fewest_expressing(min(design.sizes))
    if not kept.any():
        raise NotComputableError(f"No gene of {cohort.facts.source} varies and has two values in each group.")
    logged = logged[kept]
    fit = fit_linear(logged, design.predictors, design.blocks)
    if cohort.facts.centred:
        notes.append(
            Note(
                "centred-fold-changes",
                "If the genes were scaled as well as centred, fold changes are in standard deviations, not log2.",
            )
        )
    elif len(logged) > 1000 and abs(shift := pd.Series(fit.effect).median()) > _NOTABLE_SHIFT:
        notes.append(
            caution(
                "median-shift",
                f"The median gene differs by {shift:+.2f} log2 units. Check that the samples were normalised alike.",
            )
        )
    trend = np.nanmean(logged, axis=1) if method == "limma-trend" else None
    return kept, logged, (fit.effect, *moderated_t(fit, trend))


def _refuse_copies(cohort: Cohort) -> None:
    """Stop at a sample that was entered twice, which would make noise look like a reproducible difference."""
    content = pd.Series([hash(sample.tobytes()) for sample in cohort.values], cohort.samples.index)
    if len(again := content[content.duplicated()]):
        raise InputError(
            f"In {cohort.facts.source}, {listing(content.index[content == again.iloc[0]])} have exactly the same "
            f"values. Keep one of them, as in {option('where', f'sample!={again.index[0]}')}."
        )


def _refuse_empty(cohort: Cohort, empty: np.ndarray) -> None:
    if empty.any():
        names = cohort.samples.index[empty]
        raise InputError(
            f"{cohort.facts.source} has almost no expression in {listing(names)}. Leave such samples out, as in "
            f"{option('where', f'sample!={names[0]}')}."
        )
