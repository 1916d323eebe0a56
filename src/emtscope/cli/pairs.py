"""``emtscope pairs``."""

from pathlib import Path
from typing import Annotated

import typer

from emtscope.cli.cohorts import CohortsTable, ExpressionOrTable, files_or_table
from emtscope.cli.command import Expression, command, option
from emtscope.core.choices import Ties
from emtscope.core.options import SURVIVAL, SampleOptions, SampleOutcomeOptions
from emtscope.pairs.choices import Adjustment, Screen

app = typer.Typer(
    help="Fit a gene-pair risk signature, calibrate it for a platform, or apply it.\n\n"
    "Example: emtscope pairs predict new.tsv --signature out/signature.json"
)
_PAIRS, _CHECKS, _SIGNATURE = "Choice of pairs", "Validation", "Signature"
_SCREEN, _FILTER = "Screen by stage", "Cox filter of the screen by stage"
_IgnoreUnits = Annotated[
    bool,
    option(
        _SIGNATURE,
        None,
        "Apply the signature even if the data's units rank genes differently from its own.",
        "--ignore-units",
    ),
]
_SHARED = SampleOutcomeOptions, "clinical", "covariates", "drop_shared", "seed", "threads", "scheduler"


@app.command()
@command(files_or_table("fit_pairs"), *_SHARED)
def fit(
    *,
    data: ExpressionOrTable = None,
    table: CohortsTable = None,
    screen: Annotated[
        Screen | None,
        option(_PAIRS, None, "Choose pairs by outcome, or by stage as in the paper (the default with --stage)."),
    ] = None,
    max_pairs: Annotated[int, option(_PAIRS, "N", "Number of pairs to choose by outcome.")] = 100,
    stage: Annotated[str | None, option(_SCREEN, "COLUMN", "Column of tumour stage.")] = None,
    genes: Annotated[Path | None, option(_SCREEN, "FILE", "The EMT genes; the built-in lists by default.")] = None,
    restrict_genes: Annotated[
        Path | None, option(_PAIRS, "FILE", "Use only these genes, such as those of another platform.")
    ] = None,
    late: Annotated[list[str] | None, option(_SCREEN, "LIST", "The metastatic stages; III,IV by default.")] = None,
    early: Annotated[list[str] | None, option(_SCREEN, "LIST", "The stages to compare with; I by default.")] = None,
    max_cv: Annotated[
        float, option(_SCREEN, "X", "Highest coefficient of variation allowed for a reference gene.")
    ] = 0.3,
    screen_p: Annotated[float, option(_SCREEN, "P", "Significance level of Fisher's test of each pair.")] = 0.05,
    adjust: Annotated[
        Adjustment, option(_SCREEN, None, "Correction for multiple testing: Benjamini-Hochberg or none.")
    ] = "bh",
    train_where: Annotated[
        list[str] | None,
        option(
            _FILTER, "'C=V'", "Condition for the first cohort's training patients; stage II by default. Repeatable."
        ),
    ] = None,
    cox_p: Annotated[float, option(_FILTER, "P", "Significance level of each pair's Wald test.")] = 0.05,
    ties: Annotated[Ties, option(_FILTER, None, "The method for tied times.")] = "efron",
    folds: Annotated[int, option(_CHECKS, "N", "Folds of the cross-validation.")] = 5,
    cv_repeats: Annotated[
        int, option(_CHECKS, "N", "Repeats of the cross-validation, in the screen by stage; 0 for none.")
    ] = 10,
    shuffles: Annotated[
        int | None,
        option(
            _CHECKS, "N", "Number of fits to permuted outcomes; by default 100 by stage and 20 by outcome; 0 for none."
        ),
    ] = None,
) -> None:
    """Find gene pairs whose order within a tumour predicts outcome. Each EXPR is a cohort.

    Example: emtscope pairs fit --cohorts cohorts.tsv --screen outcome -o out
    """


@app.command()
@command("calibrate_signature", SampleOptions, "clinical")
def calibrate(
    *,
    data: Expression,
    signature: Annotated[Path, option(_SIGNATURE, "FILE", "A signature.json, or a table of 'high' and 'low' genes.")],
    share: Annotated[
        float | None, option(_SIGNATURE, "X", "The share of tumours at high risk; by default that in training.")
    ] = None,
    ignore_units: _IgnoreUnits = False,
) -> None:
    """Set a signature's threshold for a new platform, from 30 or more of its tumours. No outcomes are needed.

    Example: emtscope pairs calibrate arrays.tsv --signature out/signature.json -o calibrated
    """


@app.command()
@command(files_or_table("evaluate_signature", of_table="evaluate_in_cohorts"), *_SHARED)
def predict(
    *,
    data: ExpressionOrTable = None,
    table: CohortsTable = None,
    signature: Annotated[
        list[Path],
        option(_SIGNATURE, "FILE", "A signature.json, or a table of 'high' and 'low' genes. Repeatable."),
    ],
    threshold: Annotated[
        list[float] | None,
        option(
            _SIGNATURE, "K", "Number of votes from which risk is high, on any platform. Give one for each signature."
        ),
    ] = None,
    ignore_units: _IgnoreUnits = False,
    compare: Annotated[
        list[str] | None,
        option(SURVIVAL, "LIST", "Columns of other scores to compare with; higher values must mean higher risk."),
    ] = None,
    horizon: Annotated[
        str | None, option(SURVIVAL, "TIME", "Time at which the AUC is measured; the median time by default.")
    ] = None,
) -> None:
    """Call each sample high or low risk by a signature; with outcomes, test it, and pool several cohorts.

    Example: emtscope pairs predict new.tsv --signature out/signature.json -o risk
    """
