"""``emtscope pairs``."""

from pathlib import Path
from typing import Annotated

import typer

from emtscope.cli.command import Expression, command, option
from emtscope.core.choices import Ties
from emtscope.core.options import SURVIVAL, SampleOutcomeOptions
from emtscope.pairs.choices import Adjustment

app = typer.Typer(
    help="Fit a gene-pair risk signature, or apply one.\n\n"
    "Example: emtscope pairs predict new.tsv --signature out/signature.json"
)
_SCREEN, _FILTER, _CHECKS, _SIGNATURE = "Screen", "Cox filter", "Validation", "Signature"
_SHARED = SampleOutcomeOptions, "clinical", "covariates", "seed"


@app.command()
@command("fit_pairs", *_SHARED, "threads", "scheduler", required=["time", "event"])
def fit(
    *,
    data: Expression,
    stage: Annotated[str, option(_SCREEN, "COLUMN", "Tumour stage.")],
    genes: Annotated[Path | None, option(_SCREEN, "FILE", "The EMT genes; the built-in lists by default.")] = None,
    restrict_genes: Annotated[
        Path | None, option(_SCREEN, "FILE", "Use only these genes, such as those of another platform.")
    ] = None,
    late: Annotated[list[str] | None, option(_SCREEN, "LIST", "The metastatic stages; III,IV by default.")] = None,
    early: Annotated[list[str] | None, option(_SCREEN, "LIST", "The stages to compare with; I by default.")] = None,
    max_cv: Annotated[float, option(_SCREEN, "X", "A reference gene's highest coefficient of variation.")] = 0.3,
    screen_p: Annotated[float, option(_SCREEN, "P", "The level of Fisher's test.")] = 0.05,
    adjust: Annotated[Adjustment, option(_SCREEN, None, "Its correction: Benjamini-Hochberg or none.")] = "bh",
    train_where: Annotated[
        list[str] | None, option(_FILTER, "'C=V'", "The first cohort's training group, if not stage II. Repeatable.")
    ] = None,
    cox_p: Annotated[float, option(_FILTER, "P", "The level of the Wald test.")] = 0.05,
    ties: Annotated[Ties, option(_FILTER, None, "The method for tied times.")] = "efron",
    folds: Annotated[int, option(_CHECKS, "N", "Folds of the cross-validation.")] = 5,
    cv_repeats: Annotated[int, option(_CHECKS, "N", "How often it is repeated; 0 for none.")] = 10,
    shuffles: Annotated[int, option(_CHECKS, "N", "Fits to shuffled outcomes; 0 for none.")] = 100,
) -> None:
    """Find gene pairs whose order goes with stage and outcome. Each EXPR is a cohort; the first is trained on.

    Example: emtscope pairs fit fpkm.tsv --clinical clinical.tsv --stage stage --time days --event relapse -o out
    """


@app.command()
@command("evaluate_signature", *_SHARED)
def predict(
    *,
    data: Expression,
    signature: Annotated[
        list[Path],
        option(_SIGNATURE, "FILE", "A signature.json, or a table of 'high' and 'low' genes. Repeatable."),
    ],
    threshold: Annotated[
        list[float] | None, option(_SIGNATURE, "K", "The least votes that mean high risk; one for each signature.")
    ] = None,
    ignore_units: Annotated[
        bool, option(_SIGNATURE, None, "Apply it even to values that order genes otherwise.", "--ignore-units")
    ] = False,
    compare: Annotated[
        list[str] | None, option(SURVIVAL, "LIST", "Columns of other scores; higher must mean riskier.")
    ] = None,
    horizon: Annotated[float | None, option(SURVIVAL, "TIME", "For the AUC; the median time by default.")] = None,
) -> None:
    """Call each sample high or low risk by a signature; with outcomes, test the calls.

    Example: emtscope pairs predict new.tsv --signature out/signature.json -o risk
    """
