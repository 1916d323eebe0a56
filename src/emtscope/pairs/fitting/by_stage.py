"""Derive a gene-pair risk signature as Wang et al. 2020 did, and measure the optimism of its training figures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from emtscope.clinical.patients import normal_tissue
from emtscope.clinical.where import subject_of
from emtscope.cohort.compendium.shared_patients import fingerprint, refuse_shared, shared_patients
from emtscope.cohort.computed_columns import with_computed_columns
from emtscope.cohort.gene_matrix import genes_of
from emtscope.cohort.lengths import has_lengths
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList
from emtscope.cohort.several import CohortSource
from emtscope.core.choices import Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count
from emtscope.pairs.fitting import performance
from emtscope.pairs.fitting.discovery import StageGroups, discover, load_for_pairs, measured, stage_groups
from emtscope.pairs.fitting.prognostic import CoxFilter, cross_validate_and_shuffle, distinct_patterns
from emtscope.pairs.fitting.result import PairFit
from emtscope.pairs.fitting.training_group import TrainingGroup, training_group
from emtscope.pairs.platforms import learn_platform, telling_genes
from emtscope.pairs.predict import call_risk
from emtscope.pairs.recognition import checksums
from emtscope.pairs.signature import Pair, Signature, Tumour, vote_digits
from emtscope.pairs.threshold import best_threshold, leads
from emtscope.pairs.values import gene_lengths, kind_of_values, ordered_values
from emtscope.report.inputs import InputSummary
from emtscope.stats.concordance import concordance

_LEFT_OUT = ["held_out", "n", "events", "pairs", "c", "lower", "upper", "note"]


def fit_by_stage(
    sources: Sequence[CohortSource],
    settings: dict[str, Any],
    stage: str,
    genes: GeneList | None,
    restrict_genes: GeneList | None,
    *,
    independent: bool,
    seed: int,
    threads: int | None,
    scheduler: str | None,
) -> PairFit:
    """Do the work of ``fit_pairs`` under the screen by stage.

    Cohorts that are said to be ``independent`` must share no patient, and each is also left out in turn.
    """
    named, notes = sources if len(sources) > 1 else [replace(sources[0], name="")], list[Note]()
    loaded = (_load(source, stage, settings["late"], settings["early"], notes) for source in named)
    cohorts, inputs = zip(*loaded, strict=True)
    each = list(zip(sources, cohorts, strict=True))
    if independent:
        refuse_shared(shared_patients({source.name: fingerprint(staged.cohort) for source, staged in each}))
    derive = partial(
        _derive,
        stage=stage,
        genes=genes,
        restrict_genes=restrict_genes,
        seed=seed,
        threads=threads,
        scheduler=scheduler,
    )
    fit, rows = derive(each, settings, notes), []
    if independent and len(each) > 1 and fit.signature is not None:
        quick = settings | {"cv_repeats": 0, "shuffles": 0, "folds": 2}
        for source, staged in each:
            try:
                others = derive([one for one in each if one[0] is not source], quick, [])
                rows.append({"held_out": source.name, **_tested(others, source, staged.cohort, stage, settings)})
            except (InputError, NotComputableError) as error:
                rows.append({"held_out": source.name, "note": str(error)})
    return replace(fit, inputs=inputs, left_out=pd.DataFrame(rows, columns=_LEFT_OUT))


def _tested(fit: PairFit, source: CohortSource, cohort: Cohort, stage: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Test the votes on those of a cohort's patients who would be its training group."""
    if fit.signature is None:
        return {"pairs": 0, "note": "The other cohorts give no signature."}
    group = _group(source, cohort, stage, settings | {"covariates": []}, [])
    votes = call_risk(cohort, fit.signature).comparable_votes.to_numpy()[group.rows]
    known = np.isfinite(votes)
    c = concordance(group.time[known], group.event[known], votes[known])
    found = known.sum(), group.event[known].sum(), len(fit.pairs), *performance.limits(c.c, c.se)
    return dict(zip(_LEFT_OUT[1:-1], found, strict=True))


def _group(
    source: CohortSource, cohort: Cohort, stage: str, settings: dict[str, Any], notes: list[Note]
) -> TrainingGroup:
    conditions, covariates = settings["train_where"], settings["covariates"]
    cohort = with_computed_columns(cohort, [*covariates, *(subject_of(one, "train_where") for one in conditions)])
    return training_group(cohort, stage, conditions, covariates, source.options, notes)


def _derive(
    each: Sequence[tuple[CohortSource, StageGroups]],
    settings: dict[str, Any],
    notes: list[Note],
    *,
    stage: str,
    genes: GeneList | None,
    restrict_genes: GeneList | None,
    seed: int,
    threads: int | None,
    scheduler: str | None,
) -> PairFit:
    folds, cv_repeats, shuffles = settings["folds"], settings["cv_repeats"], settings["shuffles"]
    (source, first), cohorts = each[0], [staged for _, staged in each]
    group = _group(source, first.cohort, stage, settings, notes)
    settings["time_unit"] = group.time_unit
    if folds > len(group.rows):
        raise InputError(f"{option('folds')} must not exceed the {len(group.rows):,} training patients.")
    training, in_screen = np.isin(np.arange(len(first.late)), group.rows), first.late | first.early
    screened, steps = discover(
        cohorts, training, notes, genes=genes, restrict_genes=restrict_genes, max_cv=settings["max_cv"],
        level=settings["screen_p"], adjust=settings["adjust"], threads=threads, scheduler=scheduler,
    )  # fmt: skip
    cox_filter = _cox_filter(first.cohort, group, screened, settings["cox_p"], settings["ties"])
    screened, in_both = _with_cox(screened, cox_filter), (training & in_screen).sum()
    steps += [
        ("patients", 1, len(group.rows)),
        ("events", 1, group.event.sum()),
        ("also_screened", 1, in_both),
        ("diverged", 1, screened["diverges"].sum()),
        ("prognostic", 1, screened["selected"].sum()),
    ]
    table = pd.DataFrame(steps, columns=["step", "cohort", "n"])
    fit = PairFit(None, table, screened, settings, seed, notes=tuple(notes))
    if fit.pairs.empty:
        return fit

    votes = cox_filter.patterns[cox_filter.pattern_of[screened["selected"]]].T
    signature = _signature(cohorts, fit.pairs, votes, group, source.name)
    risk = call_risk(first.cohort, signature).table[["votes", "risk"]].assign(training=training, screened=in_screen)
    held_out, shuffled = cross_validate_and_shuffle(cox_filter, folds, cv_repeats, shuffles, seed, threads, scheduler)
    if in_both and (cv_repeats or shuffles):
        told = (
            "The cross-validation and the shuffles are optimistic: they do not repeat the screen, which saw "
            f"{count(in_both, 'training patient')}. Train on stages that the screen does not use."
        )
        notes.append(caution("training-patients-screened", told))
    return replace(
        fit, signature=signature, performance=performance.summary(first, group, risk, signature, held_out, shuffled),
        cross_validation=held_out, shuffles=shuffled, thresholds=performance.thresholds(group, votes), risk=risk,
        notes=tuple(notes),
    )  # fmt: skip


def _load(
    source: CohortSource, stage: str, late: Sequence[str], early: Sequence[str], notes: list[Note]
) -> tuple[StageGroups, InputSummary]:
    with source.under_its_name(notes) as own:
        cohort, summary = load_for_pairs(source, own)
        return stage_groups(cohort, stage, late, early, source.options), summary


def _packed_votes(cohort: Cohort, rows: np.ndarray, pairs: pd.DataFrame) -> np.ndarray:
    """Give the pairs by the samples of these rows, eight to a byte."""
    codes, genes = pd.factorize(pd.concat([pairs["high"], pairs["low"]]))
    values = ordered_values(cohort, list(genes), per_length=has_lengths(cohort))[rows].T.copy()
    blocks = np.array_split(codes.reshape(2, -1), 1 + len(pairs) // 10_000, axis=1)
    return np.concatenate([np.packbits(values[high] > values[low], axis=1) for high, low in blocks])


def _cox_filter(cohort: Cohort, group: TrainingGroup, pairs: pd.DataFrame, level: float, ties: Ties) -> CoxFilter:
    patterns = distinct_patterns(_packed_votes(cohort, group.rows, pairs), len(group.rows))
    return CoxFilter(group.time, group.event, group.covariates, *patterns, level, ties == "efron")


def _with_cox(pairs: pd.DataFrame, patients: CoxFilter) -> pd.DataFrame:
    everyone = np.arange(len(patients.time))
    coef, se, diverges = (column[patients.pattern_of] for column in patients.cox(everyone, everyone))
    p = 2 * ndtr(-np.abs(coef / se))
    return pairs.assign(cox_coef=coef, cox_se=se, cox_p=p, diverges=diverges, selected=patients.passes(coef, se))


def _signature(
    cohorts: Sequence[StageGroups], pairs: pd.DataFrame, votes: np.ndarray, group: TrainingGroup, name: str
) -> Signature:
    cohort, lead, screened = cohorts[0].cohort, leads(group.time, group.event), list[tuple[str, str]]()
    for staged in cohorts:
        rows = np.flatnonzero(staged.late | staged.early)
        own = np.unpackbits(_packed_votes(staged.cohort, rows, pairs), axis=1, count=len(rows)).T
        screened += zip(vote_digits(own), checksums(staged.cohort.values[rows]), strict=True)
    trained = zip(vote_digits(votes), checksums(cohort.values[group.rows]), strict=True)
    signature = Signature(
        tuple(map(Pair, pairs["high"], pairs["low"])),
        best_threshold(votes.sum(axis=1), lead, len(pairs)),
        "fpkm" if has_lengths(cohort) else kind_of_values(cohort),
        # Sorted, as the order of the training group is that of its times.
        patients=tuple(Tumour(*tumour) for tumour in sorted(trained)),
        screened=tuple(Tumour(*tumour) for tumour in sorted(screened)),
    )
    tumours = measured(cohort) & ~normal_tissue(cohort.samples)
    tumours[group.rows] = True
    telling = telling_genes(signature.genes, genes_of(cohort))
    values = pd.DataFrame(ordered_values(cohort, telling, per_length=has_lengths(cohort))[tumours], columns=telling)
    signature = replace(signature, platforms=(learn_platform(name, values, signature),))
    return replace(signature, lengths=gene_lengths(cohort, signature.all_genes))
