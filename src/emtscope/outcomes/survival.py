"""Survival analysis of a clinical table, from column names to tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd

from emtscope.clinical.outcome.analysed import with_outcome
from emtscope.clinical.outcome.read import Outcome, read_outcome
from emtscope.clinical.tables import Tables, patient_rows
from emtscope.clinical.variables import covariates_of, crossed, grouping, measured, reference_levels
from emtscope.core.choices import Interval, Ties, TimeTransform
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.discrimination import Discrimination, discrimination
from emtscope.outcomes.regression import CoxModel, cox_model
from emtscope.outcomes.times import Time, end_of_axis
from emtscope.report.parts import SIGNIFICANT
from emtscope.report.result import Result


@dataclass(frozen=True)
class Survival(
    Result, command="survival", title="Survival analysis", presenter="emtscope.outcomes.report:survival_report"
):
    """The result of ``survival``. An analysis that was not asked for is None.

    Attributes
    ----------
    outcome
        Each patient's ``time`` and ``event``, which rows were ``used``, and why the others were ``left_out``.
    curves
        The Kaplan-Meier estimates ``km``, the ``medians`` and the ``logrank`` tests.
    cox
        The ``terms`` of the Cox model, its ``summary`` and the tests of ``proportional_hazards``.
    roc
        The areas ``auc``, the ``curves`` and their paired ``comparisons``.
    """

    outcome: Outcome
    curves: Curves | None
    cox: CoxModel | None
    roc: Discrimination | None

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The terms of the Cox model as ``plot.forest`` names them, each level with its reference."""
        if self.cox is None:
            return None
        names = [
            shorten(term.name, 32) + (f" (vs {shorten(term.reference, 20)})" if term.reference else "")
            for term in self.cox.design.terms
        ]
        return self.cox.terms.assign(term=names)


@public
def survival(
    data: Tables,
    *,
    group: str | None = None,
    covariates: Sequence[str] = (),
    strata: Sequence[str] = (),
    reference: Mapping[str, str] | Sequence[str] | None = None,
    roc: Sequence[str] = (),
    horizon: float | None = None,
    max_time: Time | None = None,
    ties: Ties = "efron",
    interval: Interval = "log",
    transform: TimeTransform = "km",
    **options: Unpack[OutcomeOptions],
) -> Survival:
    """Estimate Kaplan-Meier curves by ``group``, and fit a Cox model of the group and the ``covariates``.

    Parameters
    ----------
    data
        A table with a row for each sample or patient, as a path, a DataFrame or an AnnData's ``obs``; or a list of
        tables to join, of which the first gives the rows. In a dict, messages call each table by its key.
    group
        The column of the groups to compare.
    strata
        Columns whose levels each get their own baseline hazard, in the Cox model and the log-rank tests.
    reference
        The reference level of a factor, as ``{"arm": "placebo"}`` or ``["arm=placebo"]``.
    roc, horizon
        Markers, higher meaning riskier, to judge against the event by the time ``horizon``. Against a binary
        outcome they need neither ``time`` nor ``horizon``.
    ties, interval, transform
        The Cox model's method for tied times, the scale of the curves' limits, and the time scale of the
        proportional-hazards test.

    Returns
    -------
    Survival
        The curves, the Cox model and the ROC curves.

    Examples
    --------
    >>> _, clinical = emtscope.simulate_cohort(80)
    >>> result = emtscope.survival(clinical, time="os_months", event="status", group="subtype", covariates=["age"])
    >>> ratios = result.cox.terms[["term", "hr", "lower", "upper", "p"]]
    """
    time = options.get("time")
    _check_request(time=time, modelled=bool(group or covariates or strata), roc=bool(roc), horizon=horizon)
    notes = list[Note]()
    table = patient_rows(data, options, notes, [group, *covariates, *roc])
    among, stated = with_outcome(table, options, [group, *covariates, *strata, *roc]), _levels(reference or {})
    groups = None if group is None else grouping(table, group, notes, among=among)
    terms = [groups] if groups is not None else []
    terms += covariates_of(table, covariates, notes, besides=terms, among=among, reference=stated)
    layers = crossed([grouping(table, name, notes, among=among) for name in strata])
    markers = [measured(table, name, notes, among=among) for name in roc]
    outcome = read_outcome(table, options, same_in=[*terms, *markers, *([] if layers is None else [layers])])
    used = outcome.used
    groups, layers = (None if column is None else column[used] for column in (groups, layers))
    for column in (groups, layers):
        if column is not None and column.isna().all():
            raise InputError(f"No patient with an outcome has a value in '{shorten(column.name)}'.")

    levels, curves, cox = reference_levels(terms, stated), None, None
    if time is not None:
        first, end = None if groups is None else levels.get(str(groups.name)), end_of_axis(max_time, outcome)
        curves = compare_curves(
            outcome, groups, strata=layers, interval=interval, reference=first, ties=ties, max_time=end
        )
    if terms:
        try:
            cox = cox_model(
                outcome, [t[used] for t in terms], strata=layers, reference=levels, ties=ties, transform=transform
            )
        except NotComputableError as error:
            if covariates:
                raise NotComputableError(
                    f"The Cox model cannot be fitted: {error}. Check {option('covariates')}."
                ) from None
            notes.append(caution("no-cox-model", f"No Cox model: {error}."))
    judged = discrimination(outcome, [marker[used] for marker in markers], horizon=horizon) if markers else None
    later = [note for part in (curves, cox, judged) if part is not None for note in part.notes]
    read = [note for note in outcome.notes if note not in outcome.counts]
    return Survival(outcome, curves, cox, judged, notes=(*notes, *read, *later, *_not_proportional(cox)))


def _not_proportional(cox: CoxModel | None) -> list[Note]:
    # The last test is of all variables together.
    if cox is None or (changing := cox.proportional_hazards[:-1].query(f"p < {SIGNIFICANT}")).empty:
        return []
    advice = "Read those ratios as averages over follow-up, or stratify."
    return [
        caution(
            "non-proportional-hazards", f"Hazards may not be proportional for {listing(changing['term'])}. {advice}"
        )
    ]


def _levels(reference: Mapping[str, str] | Sequence[str]) -> Mapping[str, str]:
    if isinstance(reference, Mapping):
        return reference
    levels = [entry.partition("=") for entry in ([reference] if isinstance(reference, str) else reference)]
    if not all(level for _, _, level in levels):
        raise InputError(f"A reference is a column and its level, as in {option('reference', 'arm=placebo')}.")
    return {column.strip(): level.strip() for column, _, level in levels}


def _check_request(*, time: object, modelled: bool, roc: bool, horizon: float | None) -> None:
    if time is None and (modelled or not roc or horizon is not None):
        raise InputError(
            f"Name the column of follow-up times with {option('time')}; only {option('roc')} can do without."
        )
    if roc and time is not None and horizon is None:
        raise InputError(
            f"ROC of a censored outcome needs {option('horizon')}, the time by which the event must have happened."
        )
    if horizon is not None and not (roc and horizon > 0):
        raise InputError(
            f"{option('horizon')} is a positive time at which the markers of {option('roc')} are judged. Give both."
        )
