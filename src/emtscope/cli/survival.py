"""``emtscope survival``."""

from typing import Annotated

from emtscope.cli.command import Tables, command, option
from emtscope.core.choices import Interval, Ties, TimeTransform
from emtscope.core.options import SURVIVAL, OutcomeOptions


@command("survival", OutcomeOptions, "covariates", "max_time", "describe", "rates_at", "subgroups", required=["event"])
def survival(
    *,
    data: Tables,
    group: Annotated[
        str | None, option(SURVIVAL, "COLUMN", "Column of groups to compare; it also enters the Cox model.")
    ] = None,
    strata: Annotated[
        list[str] | None, option("Model", "LIST", "Columns to stratify the tests and the model by.")
    ] = None,
    reference: Annotated[
        list[str] | None, option("Model", "'C=V'", "Use level V as the reference of column C. Repeatable.")
    ] = None,
    ties: Annotated[Ties, option("Model", None, "The Cox model's method for tied times.")] = "efron",
    interval: Annotated[Interval, option("Model", None, "Scale of the curves' confidence intervals.")] = "log",
    transform: Annotated[TimeTransform, option("Model", None, "Time scale of the proportional-hazards test.")] = "km",
    roc: Annotated[
        list[str] | None, option("ROC", "LIST", "Columns to draw ROC curves for; higher values must mean higher risk.")
    ] = None,
    horizon: Annotated[
        str | None, option("ROC", "TIME", "Time by which events count as cases in ROC curves. Needed with --time.")
    ] = None,
) -> None:
    """Analyse survival: Kaplan-Meier curves, log-rank tests, a Cox model and ROC curves.

    Example: emtscope survival scores.tsv clinical.tsv --time days --event status --group call --covariates age,stage
    """
