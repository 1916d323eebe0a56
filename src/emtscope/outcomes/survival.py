"""Survival analysis of a clinical table, from column names to tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd

from emtscope.clinical.columns import MOST_LEVELS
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
from emtscope.outcomes.direction import toward_mesenchymal, with_negated_scores
from emtscope.outcomes.discrimination import Discrimination, discrimination
from emtscope.outcomes.manuscript.printed import model_forest
from emtscope.outcomes.manuscript.ratios import FullModel
from emtscope.outcomes.manuscript.tables import ManuscriptTables, manuscript_tables, requested
from emtscope.outcomes.regression import CoxModel, cox_model
from emtscope.outcomes.times import Time, end_of_axis, stated_time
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
    manuscript
        The ``flow`` of patients, their ``characteristics``, ``follow_up``, survival ``rates``, univariable and
        multivariable ``ratios``, and ``subgroups``.
    """

    outcome: Outcome
    curves: Curves | None
    cox: CoxModel | None
    roc: Discrimination | None
    manuscript: ManuscriptTables | None

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The rows of ``plot.forest``: each term of the Cox model, with headings and reference levels."""
        return None if self.cox is None or self.manuscript is None else model_forest(self.manuscript)


@public
def survival(
    data: Tables,
    *,
    group: str | None = None,
    covariates: Sequence[str] = (),
    strata: Sequence[str] = (),
    reference: Mapping[str, str] | Sequence[str] | None = None,
    roc: Sequence[str] = (),
    horizon: Time | None = None,
    max_time: Time | None = None,
    describe: Sequence[str] = (),
    rates_at: Time | Sequence[Time] = (),
    subgroups: Sequence[str] = (),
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
    subgroups
        Columns within whose levels the hazard ratio of ``group``, or else of the first covariate, is fitted again,
        with a test of interaction.
    ties, interval, transform
        The Cox model's method for tied times, the scale of the curves' limits, and the time scale of the
        proportional-hazards test.

    Returns
    -------
    Survival
        The curves, the Cox model, the ROC curves and the tables of a manuscript. A score that is high in epithelial
        cells enters the model negated, as ``gs76_negated``.

    Examples
    --------
    >>> _, clinical = emtscope.simulate_cohort(80)
    >>> result = emtscope.survival(clinical, time="os_months", event="status", group="subtype", covariates=["age"])
    >>> ratios = result.cox.terms[["term", "hr", "lower", "upper", "p"]]
    """
    time, modelled = options.get("time"), [*filter(None, [group]), *covariates]
    needs_time = bool(modelled or strata or describe or subgroups)
    _check_request(time=time, modelled=needs_time, roc=bool(roc), horizon=horizon)
    if subgroups and not modelled:
        raise InputError(
            f"{option('subgroups')} needs an effect to compare. Give {option('group')} or {option('covariates')}."
        )
    notes = list[Note]()
    table = with_negated_scores(patient_rows(data, options, notes, [*modelled, *roc]), [*modelled, *roc])
    among = with_outcome(table, options, [*modelled, *strata, *roc, *describe, *subgroups])
    groups = None if group is None else grouping(table, group, notes, among=among)
    stated = dict[str, str]()
    signed = [toward_mesenchymal(table, name, stated, notes, among) for name in modelled][groups is not None :]
    stated |= _levels(reference or {})
    terms = [groups] if groups is not None else []
    terms += covariates_of(table, signed, notes, besides=terms, among=among, reference=stated)
    # Strata cost no terms, and may be as small as matched pairs.
    most = max(MOST_LEVELS, len(table) // 2)
    factors = {name: grouping(table, name, notes, among=among, most=most) for name in strata}
    layers = crossed(list(factors.values()))
    markers = [measured(table, name, notes, among=among) for name in roc]
    shown = [*covariates, *(name for name in strata if factors[name].nunique() <= MOST_LEVELS), *describe]
    asked = requested(table, notes, describe=shown, subgroups=subgroups, rates_at=rates_at, among=among)
    same_in = [*terms, *markers, *asked.described, *([] if layers is None else [layers])]
    outcome = read_outcome(table, options, same_in=same_in)
    used, levels = outcome.used, reference_levels(terms, stated)
    groups, layers = (None if column is None else column[used] for column in (groups, layers))
    for column in (groups, layers):
        if column is not None and column.isna().all():
            raise InputError(f"No patient with an outcome has a value in '{shorten(column.name)}'.")

    curves = cox = model = manuscript = None
    if terms := [term[used] for term in terms]:
        try:
            cox = cox_model(outcome, terms, strata=layers, reference=levels, ties=ties, transform=transform)
            model = FullModel(outcome, terms, layers, cox)
        except NotComputableError as error:
            if covariates:
                raise NotComputableError(
                    f"The Cox model cannot be fitted: {error}. Check {option('covariates')}."
                ) from None
            notes.append(caution("no-cox-model", f"No Cox model: {error}."))
    if time is not None:
        first = None if groups is None or model is None else model.references.get(str(groups.name))
        end = end_of_axis(max_time, outcome)
        curves = compare_curves(
            outcome, groups, strata=layers, interval=interval, reference=first, ties=ties, max_time=end
        )
        manuscript = manuscript_tables(outcome, groups, model, asked, notes, strata=layers, interval=interval)
    until = None if horizon is None else stated_time(horizon, outcome, "horizon")
    judged = discrimination(outcome, [marker[used] for marker in markers], horizon=until) if markers else None
    later = [note for part in (curves, cox, judged, manuscript) if part is not None for note in part.notes]
    read = [note for note in outcome.notes if note not in outcome.counts]
    return Survival(outcome, curves, cox, judged, manuscript, notes=(*notes, *read, *later, *_not_proportional(cox)))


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


def _check_request(*, time: object, modelled: bool, roc: bool, horizon: Time | None) -> None:
    if time is None and (modelled or not roc or horizon is not None):
        raise InputError(
            f"Name the column of follow-up times with {option('time')}; only {option('roc')} can do without."
        )
    if roc and time is not None and horizon is None:
        raise InputError(
            f"ROC of a censored outcome needs {option('horizon')}, the time by which the event must have happened."
        )
    if horizon is not None and not roc:
        raise InputError(
            f"{option('horizon')} is the time at which the markers of {option('roc')} are judged. Give both."
        )
