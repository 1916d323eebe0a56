"""``emtscope pairs``."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emtscope.cli.options import (
    Covariates,
    FollowUp,
    Joining,
    Output,
    Reading,
    Seed,
    Time,
    Workers,
    command,
    option,
    split,
)  # fmt: skip
from emtscope.cli.terminal import working
from emtscope.core.choices import Ties
from emtscope.core.errors import InputError
from emtscope.pairs.choices import Adjustment

if TYPE_CHECKING:
    from emtscope.cli.output import Run
    from emtscope.cohort.model import Dataset

app = typer.Typer(
    help="Fit a gene-pair risk signature, or apply one.\n\n"
    "Example: emtscope pairs predict new.tsv --signature out/signature.json"
)
_SCREEN, _FILTER, _CHECKS, _SIGNATURE, _SURVIVAL = "Screen", "Cox filter", "Validation", "Signature", "Survival"


def fit(
    *,
    reading: Reading,
    stage: Annotated[str, option(_SCREEN, "COLUMN", "Tumour stage.")],
    genes: Annotated[Path | None, option(_SCREEN, "FILE", "The EMT genes; the built-in lists by default.")] = None,
    restrict_genes: Annotated[
        Path | None, option(_SCREEN, "FILE", "Use only these genes, such as those of another platform.")
    ] = None,
    late: Annotated[str, option(_SCREEN, "LIST", "The metastatic stages.")] = "III,IV",
    early: Annotated[str, option(_SCREEN, "LIST", "The stages that they are compared with.")] = "I",
    max_cv: Annotated[float, option(_SCREEN, "X", "A reference gene's highest coefficient of variation.")] = 0.3,
    screen_p: Annotated[float, option(_SCREEN, "P", "The level of Fisher's test.")] = 0.05,
    adjust: Annotated[Adjustment, option(_SCREEN, None, "Its correction: Benjamini-Hochberg or none.")] = "bh",
    train_where: Annotated[
        list[str] | None, option(_FILTER, "'C=V'", "The first cohort's training group, if not stage II; repeatable.")
    ] = None,
    cox_p: Annotated[float, option(_FILTER, "P", "The level of the Wald test.")] = 0.05,
    ties: Annotated[Ties, option(_FILTER, None, "The method for tied times.")] = "efron",
    time: Annotated[
        str, option(_SURVIVAL, "COLUMN", "Follow-up time; of several with commas, the first with a value.")
    ],
    event: Annotated[str, option(_SURVIVAL, "COLUMN", "Status at that time.")],
    covariates: Covariates = None,
    follow_up: FollowUp,
    folds: Annotated[int, option(_CHECKS, "N", "Folds of the cross-validation.")] = 5,
    cv_repeats: Annotated[int, option(_CHECKS, "N", "How often it is repeated; 0 for none.")] = 10,
    shuffles: Annotated[int, option(_CHECKS, "N", "Fits to shuffled outcomes; 0 for none.")] = 100,
    seed: Seed = 0,
    joining: Joining,
    workers: Workers,
    output: Output,
) -> None:
    """Find gene pairs whose order goes with stage and outcome. Each EXPR is a cohort; the first is trained on.

    Example: emtscope pairs fit fpkm.tsv --clinical clinical.tsv --stage stage --time days --event relapse -o out
    """
    from emtscope.cli.inputs import input_paths
    from emtscope.cli.output import Run
    from emtscope.pairs.fitting.fit import fit_pairs
    from emtscope.pairs.fitting.report import fit_part
    from emtscope.pairs.store import FILE, write_signature
    from emtscope.report.inputs import InputSummary, concluded, what_was_read
    from emtscope.report.parts import Finding

    run = Run("pairs-fit", output, input_paths(reading, genes, restrict_genes))
    first, *others = cohorts = _read_cohorts(run, reading, joining)
    with working("Fitting"):
        found = fit_pairs(
            cohorts, stage=stage, time=time, event=event, genes=genes, restrict_genes=restrict_genes,
            train_where=train_where or [], covariates=split(covariates), late=split([late]), early=split([early]),
            max_cv=max_cv, screen_p=screen_p, adjust=adjust, cox_p=cox_p, ties=ties, folds=folds,
            cv_repeats=cv_repeats, shuffles=shuffles, patient=joining.patient,
            start=follow_up.start, event_values=split(follow_up.event_value), time_unit=follow_up.time_unit,
            repeats=follow_up.repeats, seed=seed, **asdict(workers),
        )  # fmt: skip
    part = fit_part(found, seed)
    part = replace(
        part,
        findings=[
            *(Finding(f"Cohort {n}: {what_was_read(InputSummary.of(one))}") for n, one in enumerate(others, 2)),
            *part.findings,
        ],
        notes=[*(f"Cohort {n}: {note}" for n, one in enumerate(others, 2) for note in one.facts.notes), *part.notes],
        record={"further_inputs": [concluded(InputSummary.of(one)) for one in others], **part.record},
    )

    def save(folder: Path) -> None:
        if found.signature is not None:
            write_signature(found.signature, folder / FILE)

    run.present(part, "A gene-pair signature", first, save)


def predict(
    *,
    reading: Reading,
    signature: Annotated[
        list[Path],
        option(_SIGNATURE, "FILE", "A signature.json, or a table of 'high' and 'low' genes; repeatable."),
    ],
    threshold: Annotated[
        list[float] | None, option(_SIGNATURE, "K", "The least votes that mean high risk; one for each signature.")
    ] = None,
    ignore_units: Annotated[
        bool, option(_SIGNATURE, None, "Apply it even to values that order genes otherwise.", "--ignore-units")
    ] = False,
    time: Time = None,
    event: Annotated[str | None, option(_SURVIVAL, "COLUMN", "Status at that time.")] = None,
    covariates: Covariates = None,
    compare: Annotated[
        list[str] | None, option(_SURVIVAL, "LIST", "Columns of other scores; higher must mean riskier.")
    ] = None,
    horizon: Annotated[float | None, option(_SURVIVAL, "TIME", "For the AUC; the median time by default.")] = None,
    follow_up: FollowUp,
    seed: Seed = 0,
    joining: Joining,
    output: Output,
) -> None:
    """Call each sample high or low risk by a signature; with outcomes, test the calls.

    Example: emtscope pairs predict new.tsv --signature out/signature.json -o risk
    """
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.pairs.validation.evaluate import evaluate_signature
    from emtscope.pairs.validation.signatures import signature_part

    run = Run("pairs-predict", output, input_paths(reading, *signature))
    cohort = read_cohort(run, reading, joining)
    with working("Predicting"):
        result = evaluate_signature(
            cohort, signature=signature, time=time, event=event, covariates=split(covariates), compare=split(compare),
            horizon=horizon, threshold=threshold, ignore_units=ignore_units, patient=joining.patient,
            event_values=split(follow_up.event_value), time_unit=follow_up.time_unit, repeats=follow_up.repeats,
            start=follow_up.start, seed=seed,
        )  # fmt: skip
    part = signature_part(result, prefix="")
    run.present(replace(part, record={"seed": seed, **part.record}), "Risk by gene pairs", cohort)


def _read_cohorts(run: "Run", reading: Reading, joining: Joining) -> "list[Dataset]":
    from emtscope.cli.inputs import read_cohort

    paths, tables = reading.expr, reading.clinical or []
    if len(paths) == 1:
        return [read_cohort(run, reading, joining)]
    if len(tables) not in (0, 1, len(paths)):
        raise InputError(f"Give one --clinical for all {len(paths)} cohorts, or one for each in the same order.")
    cohorts = []
    for number, path in enumerate(paths):
        own = tables[number : number + 1] if len(tables) > 1 else tables
        try:
            cohorts.append(read_cohort(run, replace(reading, expr=[path], clinical=own), joining))
        except InputError as error:
            raise InputError(f"Cohort {number + 1} ({path}): {error}") from None
    return cohorts


for function in (fit, predict):
    app.command()(command(function))
