"""What a marker adds to established predictors of survival (Busch et al. 2018)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.tables import Tables, naming_files, patient_rows
from emtscope.core.choices import Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import either, option
from emtscope.core.wording import shorten
from emtscope.markers.choices import RESAMPLES, RISK_CUTS, Positive
from emtscope.markers.increment import risk_tables as describe
from emtscope.markers.increment.complete_cases import CompleteCases, Fitted, read_complete_cases
from emtscope.markers.increment.estimates import model_tests, moves, with_limits
from emtscope.markers.increment.resampling import NestedModels, Resampler, check_resamples, resample_increment
from emtscope.markers.increment.risk_models import Timeline
from emtscope.markers.marker import Marker, checked_cuts, cutpoints_command, directed
from emtscope.markers.staging import staging_tests
from emtscope.outcomes.times import Time
from emtscope.report.result import Result

BASE, CONTINUOUS, TREAT_ALL = "base", "continuous", "treat all"
_MOST_RISK_CUTS = 9
_MANY_TIES = 0.1


@dataclass(frozen=True)
class Increment(
    Result,
    command="marker-increment",
    title="What a marker adds",
    presenter="emtscope.markers.increment.report:increment_report",
):
    """A base model against one with the marker in each ``form``: ``continuous``, or a cut.

    Attributes
    ----------
    estimates
        ``form statistic estimate lower upper corrected``, the last for optimism.
    cox
        Each model's terms. Here and below, the form ``base`` is the model without the marker.
    risks, spread
        Each patient's predicted risk by the horizon, a column a form; and their percentiles.
    reclassification, calibration_tests
        The occupied cells of base against new risk category, and the calibration statistic over them.
    calibration, auc, net_benefit
        Observed against predicted risk in groups; the AUC over time; the decision curve.
    labels
        Each form of the marker in words.

    The statistic ``direction`` is 1 where positives fare worse and -1 where they fare better. Against a direction that
    was stated, the marker stays out of the predictions, so that its gains are zero.
    """

    estimates: pd.DataFrame
    cox: pd.DataFrame
    risks: pd.DataFrame
    spread: pd.DataFrame
    reclassification: pd.DataFrame
    calibration_tests: pd.DataFrame
    calibration: pd.DataFrame
    auc: pd.DataFrame
    net_benefit: pd.DataFrame
    labels: Mapping[str, str]
    marker: Marker
    patients: CompleteCases
    risk_cuts: tuple[float, ...]
    resamples: int
    seed: int

    def statistics(self, form: str = CONTINUOUS) -> pd.DataFrame:
        """Give one form's estimates, indexed by statistic."""
        return self.estimates[self.estimates["form"] == form].drop(columns="form").set_index("statistic")


@public
@naming_files
def marker_increment(
    data: Tables,
    *,
    marker: str,
    horizon: Time,
    base: Sequence[str] = (),
    stage: str | None = None,
    n_stage: str | None = None,
    cuts: Sequence[float] = (),
    positive: Positive | None = None,
    risk_cuts: Sequence[float] = RISK_CUTS,
    bootstrap: int = RESAMPLES,
    area: str | None = None,
    ties: Ties = "efron",
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[OutcomeOptions],
) -> Increment:
    """Compare Cox models without and with a marker, on follow-up censored at the ``horizon``.

    Parameters
    ----------
    data
        A table with a row a patient or tissue core, as a path, a DataFrame or an AnnData's ``obs``; or a list of
        tables to join.
    marker, base
        The columns of the marker and of the established predictors; also ``factor(C)``, ``linear(C)`` and ``log(C)``.
    horizon
        The time by which risks are predicted, in the unit of ``time`` or with its own, as in ``"5y"``.
    stage, n_stage
        Columns of overall and N stage, from which the predictors ``nodes`` and ``imaging`` are derived.
    cuts, positive
        Cuts at which the marker is also judged, and whether its ``"low"`` values are expected to be the risky ones, or
        by default its ``"high"`` ones. Low is below a cut. A marker of two values needs no cut.
    risk_cuts
        The limits of the risk categories.
    bootstrap
        The number of resamples, to each of which both models are refitted; 0 for no limits.
    area
        The column by which a patient's cores are weighted in the marker's mean, or ``"equal"``.
    ties
        The Cox models' method for tied times.

    Returns
    -------
    Increment
        The tests and gains of each form of the marker, and the risks that each model predicts.

    Examples
    --------
    >>> _, clinical = emtscope.simulate_cohort(150)
    >>> result = emtscope.marker_increment(
    ...     clinical, time="os_months", event="status", base=["age"], marker="true_emt", horizon=36, bootstrap=50
    ... )
    >>> gain = result.statistics().loc["c_gain"]
    """
    notes = list[Note]()
    table = patient_rows(data, options, notes, [marker, *base], of_cores=marker if area else None)
    if not base and stage is None:
        raise InputError(
            f"Name the predictors that the marker is to improve on with {option('base')}, or give {option('stage')}."
        )
    staged = staging_tests(table, stage, n_stage, notes)
    patients = read_complete_cases(
        table, options, notes, marker=marker, base=base, staged=staged, horizon=horizon, area=area, ties=ties
    )
    if not patients.base:
        alone = either("'emtscope survival'", "emtscope.survival")
        raise NotComputableError(
            "The base predictors are constant among these patients, so there is nothing for the marker to add to. "
            f"Name others with {option('base')}, widen {option('where')}, or judge the marker alone with {alone}."
        )
    chosen = checked_cuts(patients.marker, cuts)
    candidate = directed(patients.marker.name, positive, notes if chosen else None)
    resampler = Resampler(seed, threads, scheduler)
    result = judge_increment(patients, candidate, chosen, risk_cuts, bootstrap, resampler, notes)
    notes = list(result.notes)
    if (tied := result.statistics()["estimate"]["tied_base"]) > _MANY_TIES:
        said = (
            f"The base model gives equal risks to {tied:.0%} of the comparable pairs of patients; a tie counts half "
            "in the C-index."
        )
        notes.append(Note("tied-risks", said))
    if chosen:
        said = f"The cuts' p-values hold for cuts chosen beforehand. To search, use {cutpoints_command()}."
        notes.append(Note("cuts-not-searched", said))
    return replace(result, notes=tuple(notes))


def judge_increment(
    patients: CompleteCases,
    marker: Marker,
    cuts: Sequence[float],
    risk_cuts: Sequence[float],
    resamples: int,
    resampler: Resampler,
    notes: Sequence[Note],
) -> Increment:
    """Judge the marker as it is and at each cut."""
    check_resamples("bootstrap", resamples)
    timeline, edges, notes = patients.timeline, checked_risk_cuts(risk_cuts), list(notes)
    forms = {CONTINUOUS: marker.oriented(patients.marker)} | {
        np.format_float_positional(cut, trim="-"): marker.is_positive(patients.marker, cut).rename(marker.label(cut))
        for cut in cuts
    }
    labels = {form: shorten(values.name, 44) for form, values in forms.items()}
    fits = _fit_forms(patients, forms, notes)
    signs = {form: _expected_sign(marker.risky(values), fits[form].x[:, -1]) for form, values in forms.items()}
    directions = {form: sign * np.sign(fits[form].model.fit.coef[-1]) for form, sign in signs.items()}
    if marker.stated and not signs[CONTINUOUS]:
        notes.append(
            Note("no-direction", f"{option('positive')} has no effect on a marker of more than two categories.")
        )
    counted = {form: fits[BASE if marker.stated and directions.get(form) == -1 else form] for form in fits}
    predicted = {form: timeline.predict(fit.model, fit.x, edges) for form, fit in counted.items()}
    cells = {form: describe.reclassification(timeline, predicted[BASE], predicted[form], edges) for form in forms}

    required = [marker.stated * sign for sign in signs.values()]
    nested = NestedModels(timeline, [(fit.x, fit.model) for fit in fits.values()], edges, required)
    drawn = resampler.repeat_together(resample_increment, nested, resamples, len(timeline.time)) if resamples else None
    estimates = {}
    for i, (form, label) in enumerate(labels.items()):
        before, after = predicted[BASE], predicted[form]
        table, counts = with_limits(
            timeline.compare(before, after), None if drawn is None else drawn[:, i], label, notes
        )
        single = model_tests(fits[BASE].cox, fits[form].cox, label, notes) | {"direction": directions[form] or np.nan}
        single |= moves(before, after, cells[form], timeline) | counts
        further = [dict(zip(table.columns, (name, *np.atleast_1d(v)), strict=False)) for name, v in single.items()]
        estimates[form] = pd.concat([table, pd.DataFrame(further)])

    risks = pd.DataFrame({"patient": patients.names} | {form: own.risk for form, own in predicted.items()})
    by_form = {
        "estimates": estimates,
        "cox": {form: fit.cox.terms for form, fit in fits.items()},
        "reclassification": cells,
        "calibration_tests": {form: describe.calibration_tests(own, timeline) for form, own in cells.items()},
        "auc": {form: describe.auc_over_time(patients, fit.model, fit.x) for form, fit in counted.items()},
        **_of_risks(timeline, {form: own.risk for form, own in predicted.items()}),
    }
    return Increment(
        **{name: describe.stacked(tables) for name, tables in by_form.items()},
        risks=risks.iloc[patients.rows.argsort()].reset_index(drop=True), labels=labels, marker=marker,
        patients=patients, risk_cuts=tuple(edges.tolist()), resamples=resamples, seed=resampler.seed,
        notes=tuple(notes),
    )  # fmt: skip


def _fit_forms(patients: CompleteCases, forms: Mapping[str, pd.Series], notes: list[Note]) -> dict[str, Fitted]:
    """Fit the base model, and one that adds each form of the marker."""
    fits = {BASE: patients.fit(patients.base)}
    for form, values in forms.items():
        fits[form] = patients.fit([*patients.base, values])
        if fits[form].cox.df <= fits[BASE].cox.df:
            raise NotComputableError(
                f"'{shorten(values.name)}' can add nothing: among the patients at risk it is constant, or determined "
                f"by the base predictors. Take it out of {option('base')}, or choose another marker or cut."
            )
    notes += [note for fit in fits.values() for note in fit.cox.notes]
    if any(fit.model.fit.diverges.any() for fit in fits.values()):
        said = (
            "A model has an infinite coefficient. Its likelihood-ratio test is valid, but some of its risks are at "
            "their limit of 0 or 1, which makes the other measures optimistic."
        )
        notes.append(caution("fit-diverges", said))
    return fits


def _of_risks(timeline: Timeline, risks: dict[str, np.ndarray]) -> dict[str, dict[str, pd.DataFrame]]:
    treated = risks | {TREAT_ALL: risks[BASE] + 1}
    return {
        "spread": {form: describe.spread(risk) for form, risk in risks.items()},
        "calibration": {form: describe.calibration_groups(timeline, risk) for form, risk in risks.items()},
        "net_benefit": {form: describe.net_benefit(timeline, risk) for form, risk in treated.items()},
    }


def _expected_sign(risky: np.ndarray | None, column: np.ndarray) -> float:
    """Give the sign expected of a centred column's coefficient. A factor's column may stand for either level."""
    return 0 if risky is None else np.sign((risky - risky.mean()) @ column)


def checked_risk_cuts(risk_cuts: Sequence[float]) -> np.ndarray:
    """Give the limits of the risk categories as rising proportions; all of 1 or more are percentages."""
    edges = np.unique(np.array(risk_cuts, dtype=float))
    edges = edges / 100 if (edges >= 1).all() else edges
    if not (1 <= len(edges) <= _MOST_RISK_CUTS and ((edges > 0) & (edges < 1)).all()):
        raise InputError(
            f"{option('risk_cuts')} takes 1 to {_MOST_RISK_CUTS} risks between 0 and 1, as in 0.2,0.3,0.4."
        )
    return edges
