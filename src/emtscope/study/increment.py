"""Whether each EMT score adds to the covariates in predicting survival."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.clinical.patients import sample_names
from emtscope.core.errors import NotComputableError
from emtscope.core.wording import count, p_value
from emtscope.markers.choices import RESAMPLES, RISK_CUTS
from emtscope.markers.increment import report
from emtscope.markers.increment.analysis import Increment, judge_increment
from emtscope.markers.increment.complete_cases import follow
from emtscope.markers.increment.resampling import Resampler
from emtscope.markers.marker import directed
from emtscope.report.parts import SIGNIFICANT, Finding, Report
from emtscope.scores.score import LABELS
from emtscope.study.setting import Setting

if TYPE_CHECKING:
    from emtscope.report.parts import Section

_A_YEAR = {"day": 365.25, "week": 365.25 / 7, "month": 12, "year": 1}
_USUAL_YEARS = (5, 3, 2, 1)
_FOLLOWED_SHARE, _FEWEST_FOLLOWED, _FEWEST_EVENTS = 0.1, 10, 10
_LARGE_COHORT, _RESAMPLES_IF_LARGE = 2000, 200


@dataclass(frozen=True)
class ScoreIncrements:
    """Each score's increment over the covariates, per standard deviation, by the score's column."""

    scores: Mapping[str, Increment]
    notes: tuple[str, ...]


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


def score_increments(
    setting: Setting, *, horizon: float | None = None, threads: int | None = None, scheduler: str | None = None
) -> ScoreIncrements:
    """Add each main score to a Cox model of the covariates, and judge the risks by the ``horizon``."""
    outcome, found, notes, reason = setting.outcome, {}, list[str](), "no score varies among the patients"
    if outcome is None or not setting.covariates:
        raise NotComputableError("give --covariates")
    at, names = default_horizon(outcome) if horizon is None else horizon, sample_names(setting.cohort.samples)
    resampler = Resampler(setting.seed, threads, scheduler)
    resamples = RESAMPLES if len(outcome.time) <= _LARGE_COHORT else _RESAMPLES_IF_LARGE
    for name in setting.main_scores:
        score, own = setting.scores.table[name].rename(LABELS[name]), list[str]()
        if not (sd := score[outcome.used].std()) > 0:
            continue
        try:
            patients = follow(outcome, setting.covariates, score / sd, names, horizon=at, ties="efron", notes=own)
            if (events := int(patients.timeline.event.sum())) < _FEWEST_EVENTS:
                raise NotComputableError(f"{count(events, 'event')} by {patients.by_horizon} are too few")
            found[name] = judge_increment(
                patients,
                directed(score.name, "low" if name == "gs76" else "high", None),
                (),
                RISK_CUTS,
                resamples,
                resampler,
                own,
            )
            notes += found[name].notes
        except NotComputableError as error:
            reason = str(error).removesuffix(".")
            notes.append(f"The increment of {LABELS[name]} was not judged: {reason}.")
    if not found:
        raise NotComputableError(reason)
    if horizon is None:
        chosen = next(iter(found.values())).patients.by_horizon
        notes.append(
            f"The scores' increment is judged at {chosen}, to suit the follow-up; --horizon chooses another time."
        )
    return ScoreIncrements(found, tuple(dict.fromkeys(notes)))


def increments_part(result: ScoreIncrements) -> Report:
    """Present the scores side by side, in one finding."""
    first = next(iter(result.scores.values()))
    table = pd.concat({name: own.statistics() for name, own in result.scores.items()}, names=["score"]).reset_index()
    said = []
    for name, own in result.scores.items():
        found = own.statistics()
        p, gain = found["estimate"]["lr_p"], found["corrected"]["c_gain"]
        wrong = found["estimate"]["direction"] < 0
        size = f"; C-index {gain:+z.3f}" if np.isfinite(gain) and not wrong else ""
        told = "is no gain: epithelial tumours fare worse" if wrong else "adds, with mesenchymal tumours faring worse"
        said.append(f"{LABELS[name]} {told if p < SIGNIFICANT else 'is not shown to add'} ({p_value(p)}{size})")
    finding = Finding(
        f"In predicting the event by {first.patients.by_horizon} from {report.base_names(first.patients)}: "
        f"{'; '.join(said)}.",
        "The tests are likelihood-ratio tests, not corrected for the number of scores. Gains in the C-index are "
        "corrected for optimism.",
    )
    return Report(
        {"score_increment": table},
        [finding],
        lambda: _sections(result),
        [report.method(first, "each EMT score")],
        report.REFERENCES,
        result.notes,
        {"increment": {"horizon": first.patients.horizon, "resamples": first.resamples}},
    )


def _sections(result: ScoreIncrements) -> list["Section"]:
    from emtscope.markers.increment.figures import decision_curve
    from emtscope.report.parts import Picture, Section, Table, panel

    summary = report.side_by_side([(LABELS[name], own.statistics()) for name, own in result.scores.items()])
    by = next(iter(result.scores.values())).patients.by_horizon
    caption = f"Decision curves for the event by {by}. The base model has the covariates alone."
    panels = [panel(decision_curve, own) for own in result.scores.values()]
    return [
        Section(
            "What the scores add",
            ["'emtscope marker increment' on scores.tsv gives reclassification, calibration and cuts."],
            [Picture("score_net_benefit", caption, panels, (2.6, 2.3), share_y=True)],
            [Table("With 95% limits; hazard ratios are per standard deviation.", summary, "score_increment.tsv")],
        )
    ]
