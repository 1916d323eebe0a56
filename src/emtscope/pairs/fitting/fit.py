"""Derive a gene-pair risk signature as Wang et al. 2020 did, and measure the optimism of its training figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import ndtr

from emtscope.clinical.where import subject_of
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.computed_columns import with_computed_columns
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.lengths import has_lengths
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList
from emtscope.cohort.several import CohortSource, SeveralClinical, SeveralCohorts, as_cohorts
from emtscope.core.choices import Ties
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count
from emtscope.pairs.choices import Adjustment
from emtscope.pairs.fitting import performance
from emtscope.pairs.fitting.discovery import StageGroups, discover, stage_groups
from emtscope.pairs.fitting.prognostic import CoxFilter, cross_validate_and_shuffle, distinct_patterns
from emtscope.pairs.fitting.training_group import TrainingGroup, training_group
from emtscope.pairs.predict import call_risk
from emtscope.pairs.recognition import checksums
from emtscope.pairs.signature import Pair, Signature, Tumour
from emtscope.pairs.table import with_signature
from emtscope.pairs.threshold import best_threshold, leads
from emtscope.pairs.values import gene_lengths, kind_of_values, order_cautions, ordered_values, with_best_lengths
from emtscope.report.inputs import InputSummary
from emtscope.report.result import SampleResult

_MOST_RESAMPLES = 10_000


@dataclass(frozen=True)
class PairFit(
    SampleResult,
    command="pairs-fit",
    title="A gene-pair signature",
    presenter="emtscope.pairs.fitting.report:fit_report",
):
    """The result of ``fit_pairs``: a signature and the evidence about it.

    Attributes
    ----------
    signature
        The pairs and their threshold. If no pair is left it is None, and only ``steps`` and ``screen`` have rows.
    steps
        ``step cohort n``: the samples, genes and pairs at each step; cohorts count from 1, and 0 is all together.
    screen
        Each screened pair with its Fisher tests and its Cox fit, and whether it was ``selected``.
    performance
        ``statistic estimate lower upper``, the cross-validated and shuffled figures first.
    cross_validation, shuffles, thresholds
        A row for each repeat, shuffle and possible threshold.
    risk
        The first cohort's ``votes`` and ``risk``, and whether each sample was used in ``training`` or ``screened``.
    settings, seed
        The levels and rules that were used, and the seed of the folds and shuffles.
    """

    signature: Signature | None
    steps: pd.DataFrame
    screen: pd.DataFrame
    settings: dict[str, Any]
    seed: int
    performance: pd.DataFrame = field(default_factory=pd.DataFrame)
    cross_validation: pd.DataFrame = field(default_factory=pd.DataFrame)
    shuffles: pd.DataFrame = field(default_factory=pd.DataFrame)
    thresholds: pd.DataFrame = field(default_factory=pd.DataFrame)
    risk: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def pairs(self) -> pd.DataFrame:
        """``high low`` of the signature. Unchanged, it gives the same calls as the signature."""
        pairs = self.screen.loc[self.screen["selected"], ["high", "low"]].reset_index(drop=True)
        return pairs if self.signature is None else with_signature(pairs, self.signature)

    @property
    def by_sample(self) -> pd.DataFrame:
        """The table ``risk``."""
        return require_pairs(self).risk


def require_pairs(fit: PairFit) -> PairFit:
    """Refuse a fit that found no signature."""
    if fit.signature is None:
        raise InputError("No pair was left, so there is nothing to show. The result's summary says why.")
    return fit


@public
def fit_pairs(
    data: SeveralCohorts,
    clinical: SeveralClinical = None,
    *,
    stage: str,
    genes: GeneList | None = None,
    restrict_genes: GeneList | None = None,
    train_where: Sequence[str] = (),
    covariates: Sequence[str] = (),
    late: Sequence[str] = ("III", "IV"),
    early: Sequence[str] = ("I",),
    max_cv: float = 0.3,
    screen_p: float = 0.05,
    adjust: Adjustment = "bh",
    cox_p: float = 0.05,
    ties: Ties = "efron",
    folds: int = 5,
    cv_repeats: int = 10,
    shuffles: int = 100,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SampleOutcomeOptions],
) -> PairFit:
    """Find pairs of an EMT gene and a stable gene whose order within a tumour goes with stage and with outcome.

    Parameters
    ----------
    data
        A path, an AnnData or a DataFrame; or one for each cohort, in a list or in a dict by name. All cohorts are
        screened, and the first is trained on.
    clinical
        Clinical tables: one for all cohorts, or one for each, in a list or in a dict by the cohorts' names. In any
        other list, a table goes to every cohort whose samples it describes.
    stage, late, early
        The column of stages, and the two groups that the screen compares.
    genes, restrict_genes
        The EMT genes, by default the built-in lists; and the only genes to use, such as another platform's.
    train_where
        Conditions for the training group, in place of stage II. Those of ``where`` apply to every cohort.
    max_cv
        A reference gene's highest coefficient of variation.
    screen_p, adjust
        The level of the screen's Fisher tests, and their correction: Benjamini and Hochberg's, or none.
    cox_p, ties
        The level of the Cox filter's Wald test, and its method for tied times.
    folds, cv_repeats, shuffles
        The cross-validation and the shuffled-outcome null. 0 repeats or shuffles leave one out.

    Returns
    -------
    PairFit
        The signature, what each step left, and its cross-validated and shuffled performance.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(200, 0, seed=1)
    >>> clinical["stage"] = 1 + (clinical["true_emt"] > 0.1) + 1 * (clinical["true_emt"] > 0.85)
    >>> columns = {"stage": "stage", "time": "os_months", "event": "status"}
    >>> fit = emtscope.fit_pairs(counts, clinical, **columns, genes=["ZEB1"], cv_repeats=1, shuffles=0)
    >>> pairs = fit.pairs
    """
    settings: dict[str, Any] = {
        "late": list(late), "early": list(early), "max_cv": max_cv, "screen_p": screen_p, "adjust": adjust,
        "train_where": list(train_where), "covariates": list(covariates), "cox_p": cox_p, "ties": ties,
        "folds": folds, "cv_repeats": cv_repeats, "shuffles": shuffles,
    }  # fmt: skip
    _check_settings(settings)
    sources, notes = as_cohorts(data, clinical, options, all_need_clinical=True), list[Note]()
    named = sources if len(sources) > 1 else [replace(sources[0], name="")]
    cohorts, inputs = zip(*(_load(source, stage, late, early, notes) for source in named), strict=True)
    first = cohorts[0]
    columns = [*covariates, *(subject_of(one, "train_where") for one in train_where)]
    group = training_group(
        with_computed_columns(first.cohort, columns), stage, train_where, covariates, sources[0].options, notes
    )
    settings["time_unit"] = group.time_unit
    if folds > len(group.rows):
        raise InputError(f"{option('folds')} must not exceed the {len(group.rows):,} training patients.")
    training, in_screen = np.isin(np.arange(len(first.late)), group.rows), first.late | first.early
    screened, steps = discover(
        cohorts, training, notes, genes=genes, restrict_genes=restrict_genes, max_cv=max_cv, level=screen_p,
        adjust=adjust, threads=threads, scheduler=scheduler,
    )  # fmt: skip
    cox_filter = _cox_filter(first.cohort, group, screened, cox_p, ties)
    screened, in_both = _with_cox(screened, cox_filter), (training & in_screen).sum()
    steps += [
        ("patients", 1, len(group.rows)),
        ("events", 1, group.event.sum()),
        ("also_screened", 1, in_both),
        ("diverged", 1, screened["diverges"].sum()),
        ("prognostic", 1, screened["selected"].sum()),
    ]
    table = pd.DataFrame(steps, columns=["step", "cohort", "n"])
    fit = PairFit(None, table, screened, settings, seed, notes=tuple(notes), inputs=inputs)
    if fit.pairs.empty:
        return fit

    votes = cox_filter.patterns[cox_filter.pattern_of[screened["selected"]]].T
    signature = _signature(cohorts, fit.pairs, votes, group)
    risk = call_risk(first.cohort, signature).table[["votes", "risk"]].assign(training=training, screened=in_screen)
    held_out, shuffled = cross_validate_and_shuffle(cox_filter, folds, cv_repeats, shuffles, seed, threads, scheduler)
    if in_both and (cv_repeats or shuffles):
        told = (
            "The cross-validation and the shuffles are optimistic: they do not repeat the screen, which saw "
            f"{count(in_both, 'training patient')}. Train on stages that the screen does not use."
        )
        notes.append(caution("training-patients-screened", told))
    return replace(
        fit, signature=signature, performance=performance.summary(first, group, risk, held_out, shuffled),
        cross_validation=held_out, shuffles=shuffled, thresholds=performance.thresholds(group, votes), risk=risk,
        notes=tuple(notes),
    )  # fmt: skip


def _check_settings(settings: dict[str, Any]) -> None:
    if not (0 < settings["screen_p"] < 1 and 1e-300 < settings["cox_p"] < 1 and settings["max_cv"] > 0):
        raise InputError(
            f"{option('screen_p')} and {option('cox_p')} must lie between 0 and 1, and {option('max_cv')} above 0."
        )
    resamples = settings["folds"] * settings["cv_repeats"], settings["shuffles"]
    if settings["folds"] < 2 or not all(0 <= n <= _MOST_RESAMPLES for n in resamples):
        raise InputError(
            f"{option('folds')} must be 2 or more; {option('shuffles')}, and {option('folds')} times "
            f"{option('cv_repeats')}, from 0 to {_MOST_RESAMPLES:,}."
        )


def _load(
    source: CohortSource, stage: str, late: Sequence[str], early: Sequence[str], notes: list[Note]
) -> tuple[StageGroups, InputSummary]:
    with source.under_its_name(notes) as own:
        read = bulk_samples(source.load())
        cohort = with_best_lengths(with_own_names(read), own)
        own += order_cautions(cohort)
        if kind_of_values(cohort) == "counts" and not has_lengths(cohort):
            told = (
                f"{cohort.facts.source} has too few genes to be known for read counts, so it was not corrected for "
                "gene length and the pairs will hold only for such counts. If they are read counts, give "
                f"{option('units', cohort.facts.units)}."
            )
            own.append(caution("not-length-corrected", told))
        return stage_groups(cohort, stage, late, early, source.options), InputSummary.of(read, source.name)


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


def _digits(votes: np.ndarray) -> list[str]:
    return [row.tobytes().decode() for row in votes.astype(np.uint8, order="C") + ord("0")]


def _signature(
    cohorts: Sequence[StageGroups], pairs: pd.DataFrame, votes: np.ndarray, group: TrainingGroup
) -> Signature:
    cohort, lead, screened = cohorts[0].cohort, leads(group.time, group.event), list[tuple[str, str]]()
    for staged in cohorts:
        rows = np.flatnonzero(staged.late | staged.early)
        own = np.unpackbits(_packed_votes(staged.cohort, rows, pairs), axis=1, count=len(rows)).T
        screened += zip(_digits(own), checksums(staged.cohort.values[rows]), strict=True)
    trained = zip(_digits(votes), checksums(cohort.values[group.rows]), strict=True)
    signature = Signature(
        tuple(map(Pair, pairs["high"], pairs["low"])),
        best_threshold(votes.sum(axis=1), lead, len(pairs)),
        "fpkm" if has_lengths(cohort) else kind_of_values(cohort),
        # Sorted, as the order of the training group is that of its times.
        patients=tuple(Tumour(*tumour) for tumour in sorted(trained)),
        screened=tuple(Tumour(*tumour) for tumour in sorted(screened)),
    )
    return replace(signature, lengths=gene_lengths(cohort, signature.genes))
