"""Gene-pair signatures in a cohort: their calls, and how those go with outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.cohort.model import Cohort
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.wording import count
from emtscope.outcomes.times import Time
from emtscope.pairs.predict import Risk, call_risk
from emtscope.pairs.signature import Signature
from emtscope.pairs.validation.risk_outcome import Judgement, judge
from emtscope.report.result import SampleResult


@dataclass(frozen=True)
class Signatures(
    SampleResult,
    command="pairs-predict",
    title="Risk by gene pairs",
    presenter="emtscope.pairs.validation.report:signatures_report",
):
    """The result of ``evaluate_signature``.

    Attributes
    ----------
    risks
        Each signature's ``Risk`` by its name, which is ``"signature"`` for a single one.
    judgement
        The tables ``performance``, ``cox`` and ``differences``, and the ``curves``; None without an outcome.
    independent
        False if the judgement rests on patients that a signature was made from, and so validates nothing.
    seed
        Of the bootstrap behind the differences.
    """

    risks: Mapping[str, Risk]
    judgement: Judgement | None = None
    independent: bool = True
    seed: int = 0
    prefix: str = ""
    """Starts the names of the judgement's tables and figures, to keep them apart from a study's others."""
    spoken: Mapping[str, str] = field(default_factory=dict)
    """What the findings call other scores, where their names would not do."""

    @property
    def by_sample(self) -> pd.DataFrame:
        """The samples' ``votes`` and ``risk``; with several signatures, each under its signature's name."""
        several = len(self.risks) > 1
        return pd.concat([risk.by_sample.add_prefix(f"{name}_" * several) for name, risk in self.risks.items()], axis=1)


def judge_signatures(
    cohort: Cohort,
    signatures: Mapping[str, Signature],
    outcome: Outcome | None,
    covariates: Sequence[pd.Series] = (),
    scores: Sequence[pd.Series] = (),
    *,
    thresholds: Sequence[float] = (),
    ignore_units: bool = False,
    horizon: Time | None = None,
    seed: int = 0,
) -> Signatures:
    """Call the samples, and judge each signature's call and votes beside the other ``scores``, higher meaning riskier.

    Patients that a signature was made from are left out. Where they are the majority they stay, without a verdict.
    """
    risks = {
        name: call_risk(cohort, signature, threshold, ignore_units)
        for (name, signature), threshold in zip_longest(signatures.items(), thresholds)
    }
    notes = [note.about(name) if len(risks) > 1 else note for name, risk in risks.items() for note in risk.notes]
    judgement, independent = None, True
    if outcome is not None:
        seen = np.any([risk.seen.any(axis=1) for risk in risks.values()], axis=0) & outcome.used
        if (independent := bool(2 * seen.sum() <= outcome.used.sum())) and seen.any():
            new = ~seen[outcome.used]
            outcome = replace(outcome, time=outcome.time[new], event=outcome.event[new], used=outcome.used & ~seen)
            told = f"The test leaves out the {count(seen.sum(), 'patient')} that a signature was made from."
            notes.append(Note("training-samples-left-out", told))
        try:
            judgement = judge(outcome, *_markers(risks, scores), covariates, notes, horizon=horizon, seed=seed)
        except NotComputableError as error:
            notes.append(caution("not-judged", f"The calls were not related to outcome. {error}"))
    return Signatures(risks, judgement, independent, seed, notes=tuple(notes))


def _markers(risks: Mapping[str, Risk], scores: Sequence[pd.Series]) -> tuple[pd.DataFrame, list[str]]:
    """Give samples by calls, votes and scores, and which of these are calls."""
    markers, calls = {}, []
    for name, risk in risks.items():
        if risk.calibrated and risk.table["risk"].count():
            calls.append(f"{name} call")
            markers[f"{name} call"] = risk.table["risk"].map({"low": 0.0, "high": 1.0})
        markers[f"{name} votes"] = risk.comparable_votes
    markers |= {str(score.name): score for score in scores}
    table = pd.DataFrame({name: column.to_numpy(float, na_value=np.nan) for name, column in markers.items()})
    return table, calls
