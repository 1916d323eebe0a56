"""From cohorts to screened pairs: the samples of each stage, the stable reference genes, and the screen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.columns import levels, text
from emtscope.clinical.patients import one_per_patient
from emtscope.clinical.where import matching
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.failed_samples import flat_samples, incomplete_samples
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.lengths import has_lengths
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList, emt_genes, gene_names
from emtscope.cohort.several import CohortSource
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.pairs.choices import Adjustment
from emtscope.pairs.fitting.screen import MOST_SAMPLES, as_ranks, screen
from emtscope.pairs.values import floored_log2, kind_of_values, order_cautions, ordered_values, with_best_lengths
from emtscope.report.inputs import InputSummary

_MOST_PAIRS = 2_000_000_000


@dataclass(frozen=True)
class StageGroups:
    """A cohort, and which of its samples stand for the patients of the late and the early stages."""

    cohort: Cohort
    late: np.ndarray
    early: np.ndarray


def load_for_pairs(source: CohortSource, notes: list[Note], columns: Sequence[str] = ()) -> tuple[Cohort, InputSummary]:
    """Read a cohort, and give its counts their gene lengths."""
    read = bulk_samples(source.load(columns))
    cohort = with_best_lengths(with_own_names(read), notes)
    notes += order_cautions(cohort)
    if kind_of_values(cohort) == "counts" and not has_lengths(cohort):
        told = (
            f"{cohort.facts.source} has too few genes to be known for read counts, so it was not corrected for gene "
            "length and the pairs will hold only for such counts. If they are read counts, give "
            f"{option('units', cohort.facts.units)}."
        )
        notes.append(caution("not-length-corrected", told))
    return cohort, InputSummary.of(read, source.name)


def in_stages(cohort: Cohort, column: str, stages: Sequence[str], keyword: str) -> np.ndarray:
    """Tell which samples have one of these values, reading the column as stages whatever its name."""
    table = pd.DataFrame({"stage": text(cohort.samples, column)})
    try:
        return matching(table, [f"stage={','.join(map(str, stages))}"])[0]
    except InputError:
        held = listing(levels(table, "stage", most=None).cat.categories, 10) or "nothing"
        raise InputError(
            f"No sample has {listing(stages)} in '{shorten(column)}', which holds {held}. Check "
            f"{option('stage')} and {option(keyword)}."
        ) from None


def stage_groups(
    cohort: Cohort, column: str, late: Sequence[str], early: Sequence[str], options: OutcomeOptions
) -> StageGroups:
    """Choose one tumour for each patient of those stages."""
    is_late, is_early = in_stages(cohort, column, late, "late"), in_stages(cohort, column, early, "early")
    if (is_late & is_early).any():
        raise InputError(f"{option('late')} and {option('early')} share samples. Give each stage to one of them.")
    usable = (is_late | is_early) & measured(cohort)
    patient, repeats = options.get("patient"), options.get("repeats") or "stop"
    usable &= one_per_patient(cohort.samples, usable, patient=patient, repeats=repeats, used=None) == ""
    if not (usable & is_late).any() or not (usable & is_early).any() or usable.sum() > MOST_SAMPLES:
        raise InputError(
            f"The screen takes both late and early tumours, {MOST_SAMPLES:,} at most, and has "
            f"{(usable & is_late).sum():,} and {(usable & is_early).sum():,}. Check {option('where')}."
        )
    return StageGroups(cohort, usable & is_late, usable & is_early)


def measured(cohort: Cohort) -> np.ndarray:
    """Tell the samples that are neither mostly missing nor all one value."""
    return ~(incomplete_samples(cohort) | flat_samples(cohort))


def discover(
    cohorts: Sequence[StageGroups],
    training: np.ndarray,
    notes: list[Note],
    *,
    genes: GeneList | None,
    restrict_genes: GeneList | None,
    max_cv: float,
    level: float,
    adjust: Adjustment,
    threads: int | None,
    scheduler: str | None,
) -> tuple[pd.DataFrame, list[tuple[str, int, int]]]:
    """Give the screened pairs, led by ``high low``, and the steps that led to them, each with its cohort and count.

    ``training`` marks further samples of the first cohort in which a gene must not be missing.
    """
    shared, emt = _genes([staged.cohort for staged in cohorts], genes, restrict_genes, notes)
    complete, stable, values, steps = np.ones(len(shared), dtype=bool), np.ones(len(shared), dtype=bool), [], []
    for number, staged in enumerate(cohorts, 1):
        used, cohort = staged.late | staged.early, staged.cohort
        own_stable = _stable(floored_log2(cohort.select(used), shared), max_cv)
        ordered = ordered_values(cohort, shared, per_length=has_lengths(cohort))
        complete &= np.isfinite(ordered[used | training if number == 1 else used]).all(axis=0)
        stable &= own_stable
        values.append(ordered[used])
        steps += [("late", number, staged.late.sum()), ("early", number, staged.early.sum())]
        steps.append(("stable", number, own_stable.sum()))
    if not complete.all():
        gaps = np.array(shared)[~complete]
        told = f"Left out {count(len(gaps), 'gene')} with missing values or no length: {listing(gaps, 3)}."
        notes.append(Note("genes-left-out", told))
    is_emt, is_reference = complete & np.isin(shared, emt), complete & stable & ~np.isin(shared, emt)
    if (tests := int(is_emt.sum()) * int(is_reference.sum())) > _MOST_PAIRS:
        raise InputError(
            f"The genes make {tests:,} pairs, past the limit of {_MOST_PAIRS:,}. List fewer {option('genes')}."
        )
    ranks = [
        as_ranks(own[:, is_emt], own[:, is_reference], staged.late[staged.late | staged.early])
        for own, staged in zip(values, cohorts, strict=True)
    ]
    found = screen(ranks, level, adjust, threads=threads, scheduler=scheduler)
    steps += [("genes", 0, len(shared)), ("emt", 0, is_emt.sum()), ("reference", 0, is_reference.sum())]
    steps.append(("tested", 0, tests))
    for number, (unadjusted, significant) in enumerate(zip(found.unadjusted, found.significant, strict=True), 1):
        steps += [("unadjusted", number, unadjusted), ("significant", number, significant)]
    steps += [("overlap", 0, found.overlap), ("screened", 0, len(found.pairs))]

    names, pairs = np.array(shared, dtype=object), found.pairs
    pairs = pairs.assign(emt=names[is_emt][pairs["emt"]], reference=names[is_reference][pairs["reference"]])
    pairs.insert(0, "high", pairs["emt"].where(pairs["direction"] > 0, pairs["reference"]))
    pairs.insert(1, "low", pairs["reference"].where(pairs["direction"] > 0, pairs["emt"]))
    return pairs, steps


def _stable(log2: np.ndarray, max_cv: float) -> np.ndarray:
    return log2.std(axis=0, ddof=1) < max_cv * log2.mean(axis=0)


def _genes(
    cohorts: Sequence[Cohort], genes: GeneList | None, restrict: GeneList | None, notes: list[Note]
) -> tuple[list[str], list[str]]:
    """Give the genes that every cohort has and that are allowed, and the EMT genes among them."""
    first = cohorts[0]
    shared = set.intersection(*(set(cohort.features["gene"]) for cohort in cohorts)) - {""}
    if restrict is not None:
        shared &= set(match_genes(gene_names(restrict), first).values())
    if genes is None:
        emt = emt_genes(first)
    else:
        names = gene_names(genes)
        emt = list((found := match_genes(names, first)).values())
        if missing := [name for name in names if name not in found]:
            told = f"The data lack {len(missing):,} of the {count(len(names), 'EMT gene')}: {listing(missing)}."
            notes.append(Note("emt-genes-missing", told))
    if not shared.intersection(emt):
        where = "in every cohort" if len(cohorts) > 1 else f"in {first.facts.source}"
        where += "" if restrict is None else f" and in {option('restrict_genes')}"
        raise InputError(
            f"None of the EMT genes is {where}; the data have "
            f"{listing(first.features.index, 3)}. List them with {option('genes')}, or give probes a "
            f"{option('platform')}."
        )
    return sorted(shared), emt
