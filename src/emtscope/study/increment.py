"""Whether each EMT score adds to the covariates in predicting survival."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.clinical.patients import sample_names
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import either, option
from emtscope.core.wording import count, p_value
from emtscope.markers.choices import RESAMPLES, RISK_CUTS
from emtscope.markers.increment import report
from emtscope.markers.increment.analysis import Increment, judge_increment
from emtscope.markers.increment.complete_cases import complete_cases
from emtscope.markers.increment.resampling import Resampler
from emtscope.markers.marker import Marker
from emtscope.outcomes.times import shown_unit
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel
from emtscope.report.result import Result
from emtscope.scores.method import ScoreMethod
from emtscope.study.section import StudyInputs, StudySection

_A_YEAR = {"day": 365.25, "week": 365.25 / 7, "month": 12, "year": 1}
_USUAL_YEARS = (5, 3, 2, 1)
_FOLLOWED_SHARE, _FEWEST_FOLLOWED, _FEWEST_EVENTS = 0.1, 10, 10
_LARGE_COHORT, _FEWER_RESAMPLES = 2000, 200


@dataclass(frozen=True)
class ScoreIncrements(Result, command="study", title="What the scores add", presenter=f"{__name__}:_report"):
    """Each score's increment over the covariates, per standard deviation toward mesenchymal, by its name in ``cox``."""

    scores: Mapping[str, Increment]
    methods: Mapping[str, ScoreMethod]
    has_lead: bool
    """Whether the first is the lead score, and so may answer a question."""


def default_horizon(outcome: Outcome) -> float:
    """Give the longest of 5, 3, 2 and 1 years with ten events by then, and a tenth of the patients followed past it.

    Failing that, or without a unit of time, give the upper quartile of the times, rounded down to two digits.
    """
    unit = re.match("|".join(_A_YEAR), outcome.time_unit.lower())
    for horizon in (round(years * _A_YEAR[unit[0]]) for years in _USUAL_YEARS) if unit else ():
        followed = ((outcome.time > horizon) | ((outcome.time == horizon) & (outcome.event == 0))).sum()
        events = outcome.event[outcome.time <= horizon].sum()
        if followed >= max(_FOLLOWED_SHARE * len(outcome.time), _FEWEST_FOLLOWED) and events >= _FEWEST_EVENTS:
            return float(horizon)
    if (quartile := np.quantile(outcome.time, 0.75)) == 0:
        raise NotComputableError("most follow-up times are zero")
    digits = 1 - int(np.floor(np.log10(quartile)))
    return round(float(np.floor(quartile * 10.0**digits) / 10.0**digits), digits)


def _run(inputs: StudyInputs, outcome: Outcome, covariates: list[pd.Series]) -> ScoreIncrements:
    """Add each main score to a Cox model of the covariates, and judge the risks by the horizon."""
    horizon, names = inputs.horizon or default_horizon(outcome), sample_names(inputs.cohort.samples)
    resampler = Resampler(inputs.seed, None, None)
    found, notes, failure = {}, list[Note](), NotComputableError("no score varies among the patients.")
    methods = {method.signed_name: method for method in inputs.main.values()}
    if inputs.lead is not None and inputs.lead_spread is not None and not inputs.lead_spread.measurable:
        failure = NotComputableError("the tumours differ in it by less than its uncertainty.")
        notes.append(Note("no-increment", f"The increment of {inputs.lead.spoken} was not judged: {failure}"))
        del methods[inputs.lead.signed_name]
    for name, method in methods.items():
        score, own = method.toward_mesenchymal(inputs.scores.table).rename(method.signed_label), list[Note]()
        if not (sd := score[outcome.used].std()) > 0:
            continue
        try:
            patients = complete_cases(outcome, covariates, score / sd, names, horizon=horizon, ties="efron", notes=own)
            if (events := int(patients.timeline.event.sum())) < _FEWEST_EVENTS:
                raise NotComputableError(f"{count(events, 'event')} by {patients.by_horizon} are too few.")
            resamples = RESAMPLES if method is inputs.lead and len(outcome.time) <= _LARGE_COHORT else _FEWER_RESAMPLES
            marker = Marker(method.signed_label, "high", stated=True)
            found[name] = judge_increment(patients, marker, (), RISK_CUTS, resamples, resampler, own)
            notes += found[name].notes
        except NotComputableError as error:
            failure = error
            notes.append(Note("no-increment", f"The increment of {method.label} was not judged: {error}"))
    if not found:
        raise failure
    if inputs.horizon is None:
        chosen = _by(next(iter(found.values())))
        told = f"is judged at {chosen}, to suit the follow-up; {option('horizon')} chooses another time"
        notes.append(Note("default-horizon", f"The scores' increment {told}."))
    return ScoreIncrements(
        found, methods, inputs.lead is not None and inputs.lead.signed_name in found, notes=tuple(notes)
    )


def _by(increment: Increment) -> str:
    patients = increment.patients
    return shown_unit(patients.outcome.time_unit, patients.horizon).in_words(patients.horizon)


def _report(result: ScoreIncrements) -> Report:
    """Present the scores side by side, in one finding."""
    first = next(iter(result.scores.values()))
    statistics = {name: own.statistics() for name, own in result.scores.items()}
    said = []
    for name, found in statistics.items():
        p, gain = found["estimate"]["lr_p"], found["corrected"]["c_gain"]
        wrong = found["estimate"]["direction"] < 0
        size = f"; C-index {gain:+z.3f}" if np.isfinite(gain) and not wrong else ""
        told = "is no gain: epithelial tumours fare worse" if wrong else "adds, with mesenchymal tumours faring worse"
        verdict = told if p < SIGNIFICANT else "is not shown to add"
        said.append(f"{result.methods[name].spoken} {verdict} ({p_value(p)}{size})")
    told = f"In predicting the event by {_by(first)} from {report.base_names(first.patients)}"
    detail = (
        "The test is a likelihood-ratio test, not adjusted for stroma. The C-index is the share of pairs of patients "
        "whose risks are in the right order; its gain is corrected for optimism."
    )
    others = said[result.has_lead :]
    findings = [Finding(f"{told}, {'; '.join(others)}.", "" if result.has_lead else detail)] if others else []
    if result.has_lead:
        question = f"Does {result.methods[next(iter(statistics))].spoken} add to {report.base_names(first.patients)}?"
        findings.insert(0, Finding(f"{told}, {said[0]}.", detail, question, "score_net_benefit"))
    fewer = f"Scores other than the lead had {_FEWER_RESAMPLES} resamples." * (
        len({own.resamples for own in result.scores.values()}) > 1
    )
    return Report(
        {"score_increment": pd.concat(statistics, names=["score"]).reset_index()},
        findings,
        lambda: _sections(result),
        [report.method(first, "each EMT score"), fewer],
        record={"increment": {"horizon": first.patients.horizon, "resamples": first.resamples}},
    )


def _sections(result: ScoreIncrements) -> list[Section]:
    from emtscope.markers.increment.figures import decision_curve

    summary = report.side_by_side(
        [(result.methods[name].signed_label, own.statistics()) for name, own in result.scores.items()]
    )
    by = _by(next(iter(result.scores.values())))
    caption = (
        f"Decision curves for the event by {by}: the higher line is the better guide to treating at that risk. The "
        "base model has the covariates alone."
    )
    further = either("'emtscope marker increment'", "marker_increment")
    panels = [panel(decision_curve, next(iter(result.scores.values())))]
    return [
        Section(
            "What the scores add",
            [f"{further} on scores.tsv gives reclassification, calibration and cuts."],
            [Picture("score_net_benefit", caption, panels, (3.6, 2.4))],
            [Table("With 95% limits; hazard ratios are per standard deviation.", summary, "score_increment.tsv")],
        )
    ]


SECTION = StudySection(
    "increments", ["outcome", "covariates"], _run, "What the scores add to other predictors was not judged"
)
