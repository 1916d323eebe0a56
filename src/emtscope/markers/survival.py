"""Survival analysis of a clinical table, from column names to tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from emtscope.clinical.outcome.read import Outcome, read_outcome
from emtscope.clinical.tables import FLATTERED, Tables, patient_rows
from emtscope.clinical.variables import covariates_of, crossed, grouping, measured, reference_levels
from emtscope.core.choices import Interval, Repeats, Ties, TimeTransform
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import as_list, check_choice
from emtscope.core.wording import shorten
from emtscope.markers.curves import Curves, compare_curves
from emtscope.markers.discrimination import Discrimination, discrimination
from emtscope.markers.regression import CoxModel, cox_model


@dataclass(frozen=True)
class Survival:
    """The analyses that were asked for; the others are None."""

    outcome: Outcome
    curves: Curves | None
    cox: CoxModel | None
    roc: Discrimination | None
    notes: tuple[str, ...]
    """Everything to know about them: how status was read, who was left out, what was withheld."""
    input_notes: tuple[str, ...] = ()
    """How the tables were joined and their rows chosen."""


def survival(
    data: Tables,
    *,
    event: str,
    time: str | Sequence[str] | None = None,
    start: str | None = None,
    group: str | None = None,
    covariates: Sequence[str] = (),
    strata: Sequence[str] = (),
    reference: Mapping[str, str] | None = None,
    roc: Sequence[str] = (),
    horizon: float | None = None,
    event_values: Sequence[str] = (),
    time_unit: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
    repeats: Repeats = "stop",
    ties: Ties = "efron",
    interval: Interval = "log",
    transform: TimeTransform = "km",
) -> Survival:
    """Estimate Kaplan-Meier curves by ``group``, and fit a Cox model of the group and the ``covariates``.

    Parameters
    ----------
    data
        A row a sample or patient; an AnnData, whose ``obs`` is used; or a list of tables to join, of which the first
        gives the rows. In a dict, messages call each table by its key.
    event, time
        The columns of status and follow-up. Only ROC against a binary outcome can do without ``time``. Of
        several time columns, the first that has a value counts.
    start
        The column of dates from which ``time`` is counted, if that holds dates.
    covariates
        Column names, or ``factor(C)``, ``linear(C)``, ``log(C)`` and ``log2(C)``. Text and stage are factors.
    strata
        Columns whose levels each get their own baseline hazard, in the Cox model and the log-rank tests.
    reference
        The reference level of a factor, by its column.
    roc, horizon
        Markers, higher meaning riskier, to judge against the event by the time ``horizon``.
    event_values
        The values of ``event`` that are events, where they are ambiguous.
    id, where
        The column by which tables are joined, if it is not found; and conditions such as ``"stage=II,III"``.
    patient, repeats
        The column that links a patient's samples, and whether repeats stop the analysis or the first is kept.
    ties, interval, transform
        The Cox model's tie method, the scale of the curves' limits, and the clock of the proportional-hazards test.
    """
    for name, value, choices in (
        ("ties", ties, Ties),
        ("interval", interval, Interval),
        ("transform", transform, TimeTransform),
    ):
        check_choice(name, value, choices)
    _check_request(time=time, modelled=bool(group or covariates or strata), roc=bool(roc), horizon=horizon)
    notes, read = list[str](), list[str]()
    table = patient_rows(data, [group, *as_list(covariates), *as_list(roc)], read, id=id, patient=patient, where=where)
    groups = None if group is None else grouping(table, group, notes)
    terms = [groups] if groups is not None else []
    terms += covariates_of(table, as_list(covariates), notes, besides=terms)
    layers = crossed([grouping(table, name, notes) for name in as_list(strata)])
    markers = [measured(table, name, notes) for name in as_list(roc)]
    outcome = read_outcome(
        table, time=time, start=start, event=event, event_values=as_list(event_values), time_unit=time_unit,
        patient=patient, repeats=repeats, same_in=[*terms, *markers, *([] if layers is None else [layers])],
    )  # fmt: skip
    used = outcome.used
    groups, layers = (None if column is None else column[used] for column in (groups, layers))
    for column in (groups, layers):
        if column is not None and column.isna().all():
            raise InputError(f"No patient with an outcome has a value in '{shorten(column.name)}'.")

    curves = None if time is None else compare_curves(outcome, groups, strata=layers, interval=interval)
    cox = None
    levels = reference_levels(terms, reference or {})
    if terms:
        try:
            cox = cox_model(
                outcome, [t[used] for t in terms], strata=layers, reference=levels, ties=ties, transform=transform
            )
        except NotComputableError as error:
            if covariates:
                raise NotComputableError(f"The Cox model cannot be fitted: {error}. Check --covariates.") from None
            notes.append(f"No Cox model: {error}.")
    judged = discrimination(outcome, [marker[used] for marker in markers], horizon=horizon) if markers else None
    later = [note for part in (curves, cox, judged) if part is not None for note in part.notes]
    told = (*[FLATTERED] * (FLATTERED in read), *outcome.notes, *dict.fromkeys(notes), *later)
    return Survival(outcome, curves, cox, judged, told, tuple(read))


def _check_request(*, time: object, modelled: bool, roc: bool, horizon: float | None) -> None:
    if time is None and (modelled or not roc or horizon is not None):
        raise InputError("Name the column of follow-up times with --time; only --roc can do without.")
    if roc and time is not None and horizon is None:
        raise InputError("ROC of a censored outcome needs --horizon, the time by which the event must have happened.")
    if horizon is not None and not (roc and horizon > 0):
        raise InputError("--horizon is a positive time at which the markers of --roc are judged. Give both.")
