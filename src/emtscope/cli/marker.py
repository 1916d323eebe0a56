"""``emtscope marker``: accuracy, increment and cutpoints."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from emtscope.cli.options import FollowUp, Joining, Output, Seed, Tables, Workers, command, option, split
from emtscope.cli.terminal import working
from emtscope.core.choices import Repeats, Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.wording import listing, shorten
from emtscope.markers.choices import EFFECTIVE_DRAWS, PERMUTATIONS, RESAMPLES, RISK_CUTS, SMALLEST_SHARE, Positive

if TYPE_CHECKING:
    from emtscope.report.parts import Report

app = typer.Typer(
    help="Judge a marker: its accuracy without a gold standard, what it adds to staging, and where to cut it.\n\n"
    "Example: emtscope marker increment patients.tsv --time days --event status --stage stage --marker ecad "
    "--horizon 1826"
)

_MARKER, _MODEL, _RISK = "Marker", "Latent-class model", "Prediction"
MarkerColumn = Annotated[str, option(_MARKER, "COLUMN", "The marker; also log(C).")]


@dataclass(frozen=True)
class Measuring:
    """How the marker is read, and the tests that stage implies."""

    cuts: Annotated[list[str] | None, option(_MARKER, "LIST", "Values at which to cut the marker.")] = None
    positive: Annotated[
        Positive | None, option(_MARKER, None, "Which values mean risk or disease: low, or by default high.")
    ] = None
    area: Annotated[
        str | None, option(_MARKER, "COLUMN", "Average a patient's cores, weighted by this column; or 'equal'.")
    ] = None
    stage: Annotated[str | None, option(_MARKER, "COLUMN", "Overall stage, to derive 'nodes' and 'imaging'.")] = None
    n_stage: Annotated[str | None, option(_MARKER, "COLUMN", "N stage, for the nodes of stage IV.")] = None

    def keywords(self) -> dict[str, Any]:
        """Give the keywords of the three functions."""
        return asdict(self) | {"cuts": _numbers("--cuts", self.cuts)}


@dataclass(frozen=True)
class LatentClasses:
    """The tests and what is believed about them."""

    tests: Annotated[list[str] | None, option(_MODEL, "LIST", "Columns of positive and negative results.")] = None
    prior: Annotated[
        list[str] | None,
        option(_MODEL, "TEST:se=…,sp=…", "Each 60-70, uniform60-70 or beta236/127; also prevalence=…; repeatable."),
    ] = None
    dependent: Annotated[
        list[str] | None, option(_MODEL, "LIST", "none (the default), all, each, or the tests that err together.")
    ] = None
    ess: Annotated[int, option(_MODEL, "N", "The effective number of draws to aim for.")] = EFFECTIVE_DRAWS

    def keywords(self) -> dict[str, Any]:
        """Give the keywords of ``marker_accuracy``."""
        return {
            "tests": split(self.tests),
            "priors": self.prior or [],
            "dependent": self.dependent or "none",
            "ess": self.ess,
        }


@dataclass(frozen=True)
class Predicting:
    """The outcome, and the model that the marker is to improve."""

    time: Annotated[str, option("Survival", "COLUMN", "Follow-up time; of A,B the first that has a value.")]
    event: Annotated[str, option("Survival", "COLUMN", "Status at that time.")]
    base: Annotated[list[str] | None, option(_RISK, "LIST", "Established predictors; also factor(C), log(C).")] = None
    risk_cuts: Annotated[str, option(_RISK, "LIST", "Limits of the risk categories.")] = ",".join(map(str, RISK_CUTS))
    bootstrap: Annotated[int, option(_RISK, "N", "Resamples for 95% limits; 0 for none.")] = RESAMPLES
    ties: Annotated[Ties, option(_RISK, None, "The Cox models' method for tied times.")] = "efron"

    def keywords(self, follow_up: FollowUp) -> dict[str, Any]:
        """Give the keywords of ``marker_increment``."""
        return asdict(self) | {
            "base": split(self.base),
            "risk_cuts": _numbers("--risk-cuts", [self.risk_cuts.replace("%", "e-2")]),
            "start": follow_up.start,
            "event_values": split(follow_up.event_value),
            "time_unit": follow_up.time_unit,
            "repeats": follow_up.repeats,
        }


def accuracy(
    *,
    table: Tables,
    model: LatentClasses,
    count: Annotated[str | None, option(_MODEL, "COLUMN", "Patients per row, for a frequency table.")] = None,
    marker: Annotated[str | None, option(_MARKER, "COLUMN", "The candidate test; with --cuts, continuous.")] = None,
    measuring: Measuring,
    repeats: Annotated[
        Repeats, option("Clinical data", None, "If a patient's rows differ: stop, or keep the first.")
    ] = "stop",
    seed: Seed = 0,
    joining: Joining,
    workers: Workers,
    output: Output,
) -> None:
    """Estimate sensitivity and specificity without a gold standard, by Bayesian latent-class analysis.

    Example: emtscope marker accuracy patients.tsv --tests nodes,imaging --marker ecad --cuts 0.85 --positive low
    """
    from emtscope.markers.accuracy.analysis import marker_accuracy
    from emtscope.markers.accuracy.report import accuracy_part

    own = model.keywords() | measuring.keywords() | {"count": count, "marker": marker, "repeats": repeats, "seed": seed}
    _run(
        "accuracy",
        "Accuracy without a gold standard",
        marker_accuracy,
        accuracy_part,
        own,
        table,
        joining,
        workers,
        output,
    )


def increment(
    *,
    table: Tables,
    marker: MarkerColumn,
    measuring: Measuring,
    horizon: Annotated[float, option(_RISK, "TIME", "Predict the event by this time, in the unit of --time.")],
    predicting: Predicting,
    follow_up: FollowUp,
    seed: Seed = 0,
    joining: Joining,
    workers: Workers,
    output: Output,
) -> None:
    """Measure what a marker adds to established predictors: C-index, IDI, NRI, calibration and net benefit.

    Example: emtscope marker increment table.tsv --time days --event dead --stage stage --marker ecad --horizon 1826
    """
    from emtscope.markers.increment.analysis import marker_increment
    from emtscope.markers.increment.report import increment_part

    own = predicting.keywords(follow_up) | measuring.keywords() | {"marker": marker, "horizon": horizon, "seed": seed}
    _run("increment", "What a marker adds", marker_increment, increment_part, own, table, joining, workers, output)


def cutpoints(
    *,
    table: Tables,
    marker: MarkerColumn,
    measuring: Measuring,
    min_share: Annotated[
        float, option(_MARKER, "SHARE", "The least share of patients on each side of a cut.")
    ] = SMALLEST_SHARE,
    permutations: Annotated[
        int, option(_MARKER, "N", "Repeats of the search, for the corrected p-value.")
    ] = PERMUTATIONS,
    horizon: Annotated[float | None, option(_RISK, "TIME", "Censor here, and add NRI, IDI and AUC.")] = None,
    predicting: Predicting,
    follow_up: FollowUp,
    model: LatentClasses,
    seed: Seed = 0,
    joining: Joining,
    workers: Workers,
    output: Output,
) -> None:
    """Try every cut of a marker, show the trade-offs, and correct the best cut's p-value for the search.

    Example: emtscope marker cutpoints patients.tsv --time days --event status --marker ecad --positive low
    """
    from emtscope.markers.cutpoints.analysis import marker_cutpoints
    from emtscope.markers.cutpoints.report import cutpoints_part

    own = predicting.keywords(follow_up) | measuring.keywords() | model.keywords()
    own |= {"marker": marker, "horizon": horizon, "min_share": min_share, "permutations": permutations, "seed": seed}
    _run("cutpoints", "Where to cut a marker", marker_cutpoints, cutpoints_part, own, table, joining, workers, output)


for function in (accuracy, increment, cutpoints):
    app.command()(command(function))


def _numbers(name: str, lists: list[str] | None) -> list[float]:
    try:
        return [float(item) for item in split(lists)]
    except ValueError:
        raise InputError(f"{name} takes numbers, as in 0.2,0.3; it has '{shorten(','.join(lists or []))}'.") from None


def _run(
    name: str,
    title: str,
    analyse: Callable[..., Any],
    present: "Callable[[Any], Report]",
    keywords: dict[str, Any],
    paths: list[Path],
    joining: Joining,
    workers: Workers,
    output: Output,
) -> None:
    from emtscope.cli.output import Run
    from emtscope.cohort.load import load_tables

    run = Run(f"marker-{name}", output, paths)
    with working("Analysing"):
        tables, rows = load_tables(paths), asdict(joining) | {"where": joining.where or []}
        try:
            part = present(analyse(tables, **keywords, **rows, **asdict(workers)))
        except (InputError, NotComputableError) as error:
            raise type(error)(f"{listing(paths)}: {error}") from None
    run.present(part, title)
