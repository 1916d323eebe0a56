"""``emtscope survival``."""

from dataclasses import replace
from typing import Annotated

from emtscope.cli.options import Covariates, FollowUp, Joining, Output, Tables, Time, option, split
from emtscope.cli.terminal import working
from emtscope.core.choices import Interval, Ties, TimeTransform
from emtscope.core.errors import InputError


def survival(
    *,
    table: Tables,
    time: Time = None,
    event: Annotated[str, option("Survival", "COLUMN", "Status at that time.")],
    group: Annotated[
        str | None, option("Survival", "COLUMN", "Groups to compare; also a factor of the Cox model.")
    ] = None,
    covariates: Covariates = None,
    follow_up: FollowUp,
    strata: Annotated[
        list[str] | None, option("Model", "LIST", "Columns to stratify the tests and the model by.")
    ] = None,
    reference: Annotated[list[str] | None, option("Model", "'C=V'", "A factor's reference level; repeatable.")] = None,
    ties: Annotated[Ties, option("Model", None, "The Cox model's method for tied times.")] = "efron",
    interval: Annotated[Interval, option("Model", None, "The scale of the curves' intervals.")] = "log",
    transform: Annotated[TimeTransform, option("Model", None, "Time scale of the proportional-hazards test.")] = "km",
    roc: Annotated[list[str] | None, option("ROC", "LIST", "Markers to judge; higher must mean riskier.")] = None,
    horizon: Annotated[
        float | None, option("ROC", "TIME", "Cases have the event by this time. Needed with --time.")
    ] = None,
    joining: Joining,
    output: Output,
) -> None:
    """Analyse survival: Kaplan-Meier curves, log-rank tests, a Cox model and ROC curves.

    Example: emtscope survival scores.tsv clinical.tsv --time days --event status --group call --covariates age,stage
    """
    from emtscope.cli.output import Run
    from emtscope.cohort.load import load_tables
    from emtscope.markers import survival as analysis
    from emtscope.report.basics import survival_part

    levels = [entry.partition("=") for entry in reference or []]
    if not all(level for _, _, level in levels):
        raise InputError("--reference takes a column and its level, as in --reference arm=placebo.")
    run = Run("survival", output, table)
    with working("Analysing"):
        result = analysis.survival(
            load_tables(table),
            time=time,
            start=follow_up.start,
            event=event,
            group=group,
            covariates=split(covariates),
            strata=split(strata),
            reference={column.strip(): level.strip() for column, _, level in levels},
            roc=split(roc),
            horizon=horizon,
            event_values=split(follow_up.event_value),
            time_unit=follow_up.time_unit,
            id=joining.id,
            patient=joining.patient,
            where=joining.where or [],
            repeats=follow_up.repeats,
            ties=ties,
            interval=interval,
            transform=transform,
        )
    record = {
        "input": {
            "rows": len(result.outcome.used),
            "time_unit": result.outcome.time_unit or None,
            "notes": result.input_notes,
        },
        "ties": ties,
        "interval": interval,
    }
    run.present(replace(survival_part(result), record=record), "Survival analysis")
