"""``emtscope marker``: accuracy, increment and cutpoints."""

from typing import Annotated

import typer

from emtscope.cli.command import Tables, command, option
from emtscope.core.choices import Repeats, Ties
from emtscope.core.options import CLINICAL, OutcomeOptions, RowOptions
from emtscope.core.wording import shorten
from emtscope.markers.choices import EFFECTIVE_DRAWS, PERMUTATIONS, RESAMPLES, RISK_CUTS, SMALLEST_SHARE, Positive

app = typer.Typer(
    help="Judge a marker: its accuracy without a gold standard, what it adds to staging, and where to cut it.\n\n"
    "Example: emtscope marker increment patients.tsv --time days --event status --stage stage --marker ecad "
    "--horizon 1826"
)


def _number(written: str) -> float:
    try:
        return float(written)
    except ValueError:
        raise ValueError(f"it takes numbers, as in 0.2,0.3, and has '{shorten(written)}'.") from None


_MARKER, _MODEL, _RISK = "Marker", "Latent-class model", "Prediction"
_RANDOM = ("seed", "threads", "scheduler")
Marker = Annotated[str, option(_MARKER, "COLUMN", "Column of the marker, or an expression such as log(C).")]
Cuts = Annotated[list[str] | None, option(_MARKER, "LIST", "Values at which to cut the marker.", parse=_number)]
Direction = Annotated[
    Positive | None, option(_MARKER, None, "Whether low or high values mean risk or disease; high by default.")
]
Area = Annotated[
    str | None, option(_MARKER, "COLUMN", "Average each patient's tissue cores, weighted by this column, or 'equal'.")
]
Stage = Annotated[
    str | None, option(_MARKER, "COLUMN", "Column of overall stage, from which 'nodes' and 'imaging' are derived.")
]
NStage = Annotated[
    str | None, option(_MARKER, "COLUMN", "Column of N stage, to tell whether nodes are positive in stage IV.")
]
Tests = Annotated[
    list[str] | None, option(_MODEL, "LIST", "Columns of the other tests' positive and negative results.")
]
Priors = Annotated[
    list[str] | None,
    option(
        _MODEL,
        "TEST:se=…,sp=…",
        "Prior sensitivity and specificity, as in nodes:se=60-70,sp=95-99, or prevalence=20-40. Repeatable.",
        "--prior",
    ),
]
Dependent = Annotated[
    list[str] | None,
    option(_MODEL, "LIST", "Tests with correlated errors: a list, all, none (the default), or each to try every pair."),
]
Draws = Annotated[int, option(_MODEL, "N", "Effective sample size at which the sampler stops.")]
Base = Annotated[
    list[str] | None, option(_RISK, "LIST", "Columns of established predictors, such as age; also factor(C), log(C).")
]
RiskCuts = Annotated[
    list[str] | None,
    option(
        _RISK,
        "LIST",
        f"Boundaries of the risk categories for NRI; {','.join(map(str, RISK_CUTS))} by default.",
        parse=lambda written: _number(written.replace("%", "e-2")),
    ),
]
Bootstrap = Annotated[int, option(_RISK, "N", "Bootstrap resamples for 95% confidence limits; 0 for none.")]
TiedTimes = Annotated[Ties, option(_RISK, None, "The Cox models' method for tied times.")]


@app.command()
@command("marker_accuracy", RowOptions, *_RANDOM)
def accuracy(
    *,
    data: Tables,
    tests: Tests = None,
    priors: Priors = None,
    dependent: Dependent = None,
    ess: Draws = EFFECTIVE_DRAWS,
    count: Annotated[
        str | None, option(_MODEL, "COLUMN", "Column with the number of patients per row, for a frequency table.")
    ] = None,
    marker: Annotated[
        str | None, option(_MARKER, "COLUMN", "Column of the new test. A continuous one needs --cuts.")
    ] = None,
    cuts: Cuts = None,
    positive: Direction = None,
    area: Area = None,
    stage: Stage = None,
    n_stage: NStage = None,
    repeats: Annotated[
        Repeats, option(CLINICAL, None, "If a patient's rows differ: stop, or keep the first.")
    ] = "stop",
) -> None:
    """Estimate sensitivity and specificity without a gold standard, by Bayesian latent-class analysis.

    Example: emtscope marker accuracy patients.tsv --tests nodes,imaging --marker ecad --cuts 0.85 --positive low
    """


@app.command()
@command("marker_increment", OutcomeOptions, *_RANDOM, required=["time", "event"])
def increment(
    *,
    data: Tables,
    marker: Marker,
    cuts: Cuts = None,
    positive: Direction = None,
    area: Area = None,
    stage: Stage = None,
    n_stage: NStage = None,
    horizon: Annotated[str, option(_RISK, "TIME", "Time by which the event is predicted, as 60 or 5y.")],
    base: Base = None,
    risk_cuts: RiskCuts = None,
    bootstrap: Bootstrap = RESAMPLES,
    ties: TiedTimes = "efron",
) -> None:
    """Test whether a marker predicts outcome beyond established predictors such as stage, and by how much.

    Example: emtscope marker increment table.tsv --time days --event dead --stage stage --marker ecad --horizon 1826
    """


@app.command()
@command("marker_cutpoints", OutcomeOptions, *_RANDOM, required=["time", "event"])
def cutpoints(
    *,
    data: Tables,
    marker: Marker,
    cuts: Cuts = None,
    positive: Direction = None,
    area: Area = None,
    stage: Stage = None,
    n_stage: NStage = None,
    min_share: Annotated[
        float, option(_MARKER, "SHARE", "Smallest share of patients allowed on each side of a cut.")
    ] = SMALLEST_SHARE,
    permutations: Annotated[
        int, option(_MARKER, "N", "Permutations with which the p-value is corrected for the search.")
    ] = PERMUTATIONS,
    horizon: Annotated[
        str | None, option(_RISK, "TIME", "Censor follow-up at this time, and add NRI, IDI and AUC.")
    ] = None,
    base: Base = None,
    risk_cuts: RiskCuts = None,
    bootstrap: Bootstrap = RESAMPLES,
    ties: TiedTimes = "efron",
    tests: Tests = None,
    priors: Priors = None,
    dependent: Dependent = None,
    ess: Draws = EFFECTIVE_DRAWS,
) -> None:
    """Find the best threshold for a marker, and correct its p-value and hazard ratio for the search.

    Example: emtscope marker cutpoints patients.tsv --time days --event status --marker ecad --positive low
    """
