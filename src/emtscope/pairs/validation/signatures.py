"""Gene-pair signatures in a cohort: their calls, and how those go with outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import NotComputableError
from emtscope.core.wording import count
from emtscope.outcomes.report import curve_tables
from emtscope.pairs.fitting.report import WANG
from emtscope.pairs.predict import Risk, predict_risk
from emtscope.pairs.signature import Signature
from emtscope.pairs.validation import report as signature_page
from emtscope.pairs.validation.risk_outcome import Judgement, judge
from emtscope.report.parts import Report
from emtscope.study.setting import Setting


@dataclass(frozen=True)
class Signatures:
    """Each signature's calls by its name, and their ``judgement`` if there is an outcome."""

    risks: Mapping[str, Risk]
    described: np.ndarray
    """Which samples the findings describe."""
    judgement: Judgement | None
    notes: tuple[str, ...]
    independent: bool = True
    """False if the judgement rests on patients that a signature was made from, and so validates nothing."""


def apply_signature(setting: Setting, signature: Signature) -> Signatures:
    """Call a study's samples, and set the signature beside the EMT scores.

    ``setting.cohort`` must hold the values that its facts describe.
    """
    risk = predict_risk(setting.cohort, signature)
    # Mesenchymal counts as riskier, and 76GS is low there.
    scores = [setting.scores.table[name] for name in setting.main_scores]
    scores = [(-score).rename("minus gs76") if score.name == "gs76" else score for score in scores]
    return with_outcome(
        {"signature": risk}, setting.described, setting.outcome, setting.covariates, scores, seed=setting.seed
    )


def with_outcome(
    risks: Mapping[str, Risk],
    described: np.ndarray,
    outcome: Outcome | None,
    covariates: Sequence[pd.Series] = (),
    scores: Sequence[pd.Series] = (),
    *,
    horizon: float | None = None,
    seed: int = 0,
) -> Signatures:
    """Judge each signature's call and votes, and the other ``scores``, higher meaning riskier.

    Patients that a signature was made from are left out. Where they are the majority they stay, without a verdict.
    """
    if outcome is None:
        return Signatures(risks, described, None, ())
    seen = np.any([risk.seen.any(axis=1) for risk in risks.values()], axis=0) & outcome.used
    independent, notes = bool(2 * seen.sum() <= outcome.used.sum()), []
    if independent and seen.any():
        new = ~seen[outcome.used]
        outcome = replace(outcome, time=outcome.time[new], event=outcome.event[new], used=outcome.used & ~seen)
        notes.append(f"The test leaves out the {count(seen.sum(), 'patient')} that a signature was made from.")
    markers, calls = {}, []
    for name, risk in risks.items():
        if risk.table["risk"].count():
            calls.append(f"{name} call")
            markers[f"{name} call"] = risk.table["risk"].map({"low": 0.0, "high": 1.0})
        # A sample's own gaps must not make it look safer than the others.
        share_used = 1 if risk.weighted else risk.table["pairs"] / risk.pairs["found"].sum()
        markers[f"{name} votes"] = risk.table["votes"] / share_used
    markers |= {str(score.name): score for score in scores}
    table = pd.DataFrame({name: column.to_numpy(float, na_value=np.nan) for name, column in markers.items()})
    try:
        judgement = judge(outcome, table, calls, covariates, horizon=horizon, seed=seed)
    except NotComputableError as error:
        return Signatures(risks, described, None, (*notes, f"The calls were not related to outcome. {error}"))
    return Signatures(risks, described, judgement, (*notes, *judgement.notes), independent)


def signature_part(result: Signatures, prefix: str = "signature_") -> Report:
    """Present the result; ``prefix`` keeps its tables and figures apart from the other parts of a study."""
    tables = {}
    for number, risk in enumerate(result.risks.values(), 1):
        ending = f"_{number}" if number > 1 else ""
        tables[f"risk{ending}"] = signature_page.calls_table(risk)
        tables[f"pairs_found{ending}"] = risk.pairs
    if (judgement := result.judgement) is not None:
        own = {"cox": judgement.cox, "performance": judgement.performance, "differences": judgement.differences}
        tables |= {prefix + name: table for name, table in (curve_tables(judgement.curves) | own).items()}
    return Report(
        tables,
        signature_page.findings(result),
        lambda: signature_page.sections(result, prefix),
        signature_page.methods(result),
        [WANG],
        list(dict.fromkeys([*(note for risk in result.risks.values() for note in risk.notes), *result.notes])),
        {"signatures": {name: _record(risk) for name, risk in result.risks.items()}},
    )


def _record(risk: Risk) -> dict[str, object]:
    threshold = None if np.isnan(risk.threshold) else risk.threshold
    return {
        "pairs": len(risk.pairs),
        "found": int(risk.pairs["found"].sum()),
        "threshold": threshold,
        "rule": risk.rule,
    }
