"""Derive a gene-pair risk signature as Wang et al. 2020 did, and measure the optimism of its training figures."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import ndtr

from emtscope.cohort.bulk import Clinical
from emtscope.cohort.frames import Expression
from emtscope.cohort.lengths import has_lengths
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList, named_cohort
from emtscope.core.choices import Repeats, Ties
from emtscope.core.errors import InputError
from emtscope.core.options import InputOptions, as_list, check_choice
from emtscope.core.wording import count
from emtscope.pairs.choices import Adjustment
from emtscope.pairs.familiar import checksums
from emtscope.pairs.fitting import performance
from emtscope.pairs.fitting.discovery import Staged, discover, stage_groups
from emtscope.pairs.fitting.prognostic import Patients, check, distinct_patterns
from emtscope.pairs.fitting.training_group import TrainingGroup, training_group
from emtscope.pairs.predict import predict_risk
from emtscope.pairs.signature import Pair, Signature, Tumour
from emtscope.pairs.table import carrying
from emtscope.pairs.threshold import best_threshold, leads
from emtscope.pairs.values import doubts, gene_lengths, kind_of_values, ordered_values, with_best_lengths

_MOST_RESAMPLES = 10_000


@dataclass(frozen=True)
class PairFit:
    """A signature and the evidence about it. If no pair is left it is None, and only ``steps`` and ``screen`` are set.

    Attributes
    ----------
    steps
        ``step cohort n``: the samples, genes and pairs at each step; cohort 0 is all together.
    screen
        Each screened pair with its Fisher tests and its Cox fit, and whether it was ``selected``.
    performance
        ``statistic estimate lower upper``, the cross-validated and shuffled figures first.
    cross_validation, shuffles, thresholds
        A row for each repeat, shuffle and possible threshold.
    risk
        The first cohort's ``votes`` and ``risk``, and whether each sample was used in ``training`` or ``screened``.
    settings
        The levels and rules that were used.
    """

    signature: Signature | None
    steps: pd.DataFrame
    screen: pd.DataFrame
    settings: dict[str, Any]
    notes: tuple[str, ...]
    performance: pd.DataFrame = field(default_factory=pd.DataFrame)
    cross_validation: pd.DataFrame = field(default_factory=pd.DataFrame)
    shuffles: pd.DataFrame = field(default_factory=pd.DataFrame)
    thresholds: pd.DataFrame = field(default_factory=pd.DataFrame)
    risk: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def pairs(self) -> pd.DataFrame:
        """``high low`` of the signature. Unchanged, it gives the same calls as the signature."""
        pairs = self.screen.loc[self.screen["selected"], ["high", "low"]].reset_index(drop=True)
        return pairs if self.signature is None else carrying(pairs, self.signature)


def fit_pairs(
    data: "Expression | Sequence[Expression]",
    clinical: Clinical = None,
    *,
    stage: str,
    time: str | Sequence[str],
    event: str,
    start: str | None = None,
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
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
    event_values: Sequence[str] = (),
    time_unit: str | None = None,
    repeats: Repeats = "stop",
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[InputOptions],
) -> PairFit:
    """Find pairs of an EMT gene and a stable gene whose order within a tumour goes with stage and with outcome.

    Parameters
    ----------
    data, clinical
        A cohort or a list of them, with one clinical table or one each. All are screened; the first is trained on.
    stage, late, early
        The column of stages, and the two groups that the screen compares.
    time, event, start, covariates, id, patient, event_values, time_unit, repeats, ties
        As for ``survival`` and ``run_study``.
    genes, restrict_genes
        The EMT genes, by default the built-in lists; and the only genes to use, such as another platform's.
    where
        Conditions that the samples of every cohort must meet.
    train_where
        Conditions for the training group, in place of stage II.
    max_cv, screen_p, adjust, cox_p
        A reference gene's highest coefficient of variation; the screen's level and correction; the Cox filter's level.
    folds, cv_repeats, shuffles, seed
        The cross-validation and the shuffled-outcome null. 0 repeats or shuffles leave one out.
    """
    settings: dict[str, Any] = {
        "late": as_list(late), "early": as_list(early), "max_cv": max_cv, "screen_p": screen_p, "adjust": adjust,
        "train_where": as_list(train_where), "covariates": as_list(covariates), "cox_p": cox_p, "ties": ties,
        "folds": folds, "cv_repeats": cv_repeats, "shuffles": shuffles,
    }  # fmt: skip
    _check_settings(settings)
    inputs = list(data) if isinstance(data, list | tuple) else [data]
    tables: list[Clinical] = [clinical] * len(inputs)
    if len(inputs) > 1 and isinstance(clinical, list | tuple):
        tables = list(clinical)
    if not inputs or len(tables) != len(inputs):
        raise InputError(f"Give one clinical table, or one for each of the {count(len(inputs), 'cohort')}.")
    cohorts, notes = list[Staged](), list[str]()
    for number, (own, table) in enumerate(zip(inputs, tables, strict=True), 1):
        said = list[str]()
        cohort = with_best_lengths(named_cohort(own, options, table, id=id, patient=patient, where=where), said)
        try:
            cohorts.append(stage_groups(cohort, stage, settings["late"], settings["early"], patient, repeats))
        except InputError as error:
            raise InputError(f"{cohort.facts.source}: {error}") from None
        notes += [f"Cohort {number}: " * (len(inputs) > 1) + note for note in said + _about_values(cohort)]
    first = cohorts[0]
    group = training_group(
        first.cohort, notes, stage=stage, conditions=settings["train_where"], covariates=settings["covariates"],
        time=time, event=event, start=start, event_values=as_list(event_values), time_unit=time_unit, patient=patient,
        repeats=repeats,
    )  # fmt: skip
    settings["time_unit"] = group.time_unit
    if folds > len(group.rows):
        raise InputError(f"--folds must not exceed the {len(group.rows):,} training patients.")
    training = np.isin(np.arange(len(first.late)), group.rows)
    screened, steps = discover(
        cohorts, training, notes, genes=genes, restrict_genes=restrict_genes, max_cv=max_cv, level=screen_p,
        adjust=adjust, threads=threads, scheduler=scheduler,
    )  # fmt: skip
    patients = _patients(first.cohort, group, screened, cox_p, ties)
    screened = _with_cox(screened, patients)
    counts = {
        "patients": len(group.rows),
        "events": group.event.sum(),
        "also_screened": (training & (first.late | first.early)).sum(),
        "diverged": screened["diverges"].sum(),
        "prognostic": screened["selected"].sum(),
    }
    steps = pd.concat(
        [steps, pd.DataFrame({"step": counts.keys(), "cohort": 1, "n": counts.values()})], ignore_index=True
    )
    fit = PairFit(None, steps, screened, settings, tuple(dict.fromkeys(notes)))
    if not counts["prognostic"]:
        return fit

    votes = patients.patterns[patients.pattern_of[screened["selected"]]].T
    signature = _signature(cohorts, fit.pairs, votes, group)
    risk = predict_risk(first.cohort, signature).table[["votes", "risk"]]
    risk = risk.assign(training=training, screened=first.late | first.early)
    held_out, shuffled = check(patients, folds, cv_repeats, shuffles, seed, threads, scheduler)
    return replace(
        fit, signature=signature, performance=performance.summary(first, group, risk, held_out, shuffled),
        cross_validation=held_out, shuffles=shuffled, thresholds=performance.thresholds(group, votes), risk=risk,
    )  # fmt: skip


def _check_settings(settings: dict[str, Any]) -> None:
    check_choice("adjust", settings["adjust"], Adjustment)
    check_choice("ties", settings["ties"], Ties)
    if not (0 < settings["screen_p"] < 1 and 1e-300 < settings["cox_p"] < 1 and settings["max_cv"] > 0):
        raise InputError("--screen-p and --cox-p must lie between 0 and 1, and --max-cv above 0.")
    resamples = settings["folds"] * settings["cv_repeats"], settings["shuffles"]
    if settings["folds"] < 2 or not all(0 <= n <= _MOST_RESAMPLES for n in resamples):
        raise InputError(
            f"--folds must be 2 or more; --shuffles, and --folds times --cv-repeats, from 0 to {_MOST_RESAMPLES:,}."
        )


def _about_values(cohort: Cohort) -> list[str]:
    raw = (
        f"{cohort.facts.source} has too few genes to be known for read counts, so it was not corrected for gene length "
        f"and the pairs will hold only for such counts. If they are read counts, give --units {cohort.facts.units}."
    )
    return doubts(cohort) + [raw] * (kind_of_values(cohort) == "counts" and not has_lengths(cohort))


def _packed_votes(cohort: Cohort, rows: np.ndarray, pairs: pd.DataFrame) -> np.ndarray:
    """Give the pairs by the samples of these rows, eight to a byte."""
    codes, genes = pd.factorize(pd.concat([pairs["high"], pairs["low"]]))
    values = ordered_values(cohort, list(genes), per_length=has_lengths(cohort))[rows].T.copy()
    blocks = np.array_split(codes.reshape(2, -1), 1 + len(pairs) // 10_000, axis=1)
    return np.concatenate([np.packbits(values[high] > values[low], axis=1) for high, low in blocks])


def _patients(cohort: Cohort, group: TrainingGroup, pairs: pd.DataFrame, level: float, ties: Ties) -> Patients:
    patterns = distinct_patterns(_packed_votes(cohort, group.rows, pairs), len(group.rows))
    return Patients(group.time, group.event, group.covariates.to_numpy(float), *patterns, level, ties == "efron")


def _with_cox(pairs: pd.DataFrame, patients: Patients) -> pd.DataFrame:
    everyone = np.arange(len(patients.time))
    coef, se, diverges = (column[patients.pattern_of] for column in patients.cox(everyone, everyone))
    p = 2 * ndtr(-np.abs(coef / se))
    return pairs.assign(cox_coef=coef, cox_se=se, cox_p=p, diverges=diverges, selected=patients.passes(coef, se))


def _digits(votes: np.ndarray) -> list[str]:
    return [row.tobytes().decode() for row in votes.astype(np.uint8, order="C") + ord("0")]


def _signature(cohorts: Sequence[Staged], pairs: pd.DataFrame, votes: np.ndarray, group: TrainingGroup) -> Signature:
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
