"""A study's findings in plain words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from emtscope.core.wording import all_of, count, estimate, interval, listing, number, p_value, shorten
from emtscope.outcomes.report import curve_finding
from emtscope.report.parts import SIGNIFICANT, Finding
from emtscope.scores.report import score_findings
from emtscope.scores.score import LABELS
from emtscope.study.prognosis import ALONE, BOTH, COVARIATES, STROMA, Prognosis
from emtscope.study.run import STROMAL_SCORE, Study

if TYPE_CHECKING:
    from emtscope.outcomes.groups import GroupComparison

_STRONG = 0.7
_NOTABLE = 0.4


def study_findings(study: Study) -> list[Finding]:
    """Give the calls, how far the scores are stroma, the groups, and survival."""
    normals = int((~study.described).sum())
    findings = score_findings(study.described_scores, "tumour" if normals else None)
    if normals and findings:
        aside = f"Normal tissue ({count(normals, 'sample')}) is scored too, but not described here."
        findings[0] = findings[0]._replace(detail=f"{findings[0].detail} {aside}".strip())
    if study.stroma is not None:
        findings += _stroma_findings(study.stroma[study.stroma["score"].isin(study.main_scores)].dropna())
    if study.groups is not None:
        findings.append(group_finding(study.groups, study.main_scores))
    if (prognosis := study.prognosis) is not None:
        findings.append(Finding(" ".join(prognosis.outcome.notes)))
        curves = Finding("") if prognosis.curves is None else curve_finding(prognosis.curves)
        findings.append(curves._replace(headline=f"{prognosis.why_these_curves} {curves.headline}".strip()))
        findings += [
            _hazard_finding(study, prognosis, name) for name in study.main_scores if len(prognosis.ratios(name))
        ]
    return findings


def adjustment_names(study: Study) -> dict[str, str]:
    """Say what each Cox model is adjusted for."""
    covariates = shorten(", ".join(study.prognosis.covariates), 40) if study.prognosis else ""
    stroma = "" if study.stroma is None or study.stroma.empty else study.stroma["against"].iloc[0]
    stroma = "stroma" if stroma == STROMAL_SCORE else shorten(stroma, 20)
    return {
        ALONE: "alone",
        COVARIATES: f"adjusted for {covariates}",
        STROMA: f"adjusted for {stroma}",
        BOTH: "adjusted for both",
    }


def _stroma_findings(correlations: pd.DataFrame) -> list[Finding]:
    if correlations.empty:
        return []
    against = correlations["against"].iloc[0]
    # High 76GS is epithelial, and high purity is little stroma.
    direction = correlations["score"].map(lambda name: -1 if name == "gs76" else 1) * (
        1 if against == STROMAL_SCORE else -1
    )
    toward_stroma = correlations["spearman"] * direction
    strongest = toward_stroma.max()
    subject = "a stromal score of fibroblast genes" if against == STROMAL_SCORE else f"purity ('{shorten(against)}')"
    told = ", ".join(f"{LABELS[row.score]} {row.spearman:.2f}" for row in correlations.itertuples())
    if strongest < _NOTABLE:
        return [Finding(f"The scores do not clearly follow stroma. Spearman with {subject}: {told}.")]
    degree, least = ("largely", _STRONG) if strongest >= _STRONG else ("partly", _NOTABLE)
    following = [LABELS[name] for name in correlations["score"][toward_stroma >= least]]
    subjects = "The scores" if len(following) == len(correlations) > 1 else all_of(following)
    verb = "track" if len(following) > 1 else "tracks"
    return [
        Finding(
            f"{subjects} {degree} {verb} stroma. Spearman with {subject}: {told}.",
            "A more mesenchymal score may mean more stroma, not more mesenchymal cancer cells.",
        )
    ]


def _hazard_finding(study: Study, prognosis: Prognosis, score: str) -> Finding:
    ratios, names, label = prognosis.ratios(score), adjustment_names(study), LABELS[score]
    clear, first = ratios["p"] < SIGNIFICANT, ratios.iloc[0]
    unit = "per standard deviation" + (" toward epithelial" if score == "gs76" else "")
    details = [
        f"Hazard ratios {unit}: "
        + "; ".join(f"{names[r.Index]} {estimate(r.hr, r.lower, r.upper, r.p)}" for r in ratios.itertuples())
        + "."
    ]
    if pd.isna(first["hr"]):
        return Finding(f"{label} has no hazard ratio: {first['note']}.")
    if clear.iloc[0]:
        course = "worse" if (first["hr"] > 1) != (score == "gs76") else "better"
        steady = clear.all() and ((ratios["hr"] > 1) == (first["hr"] > 1)).all()
        holds = "" if len(ratios) == 1 else ", also after adjustment" if steady else ", but not after every adjustment"
        verdict = f"A more mesenchymal {label} goes with {course} outcome{holds}"
    else:
        verdict = (
            f"As a continuous score{', unadjusted' if clear.any() else ''}, {label} shows no clear link to outcome"
        )
        if clear.any():
            details.append("With this many models, a p under 0.05 after adjustment may be chance.")
    if (ratios["ph_p"] < SIGNIFICANT).any():
        details.append("The effect may change over follow-up (proportional-hazards p < 0.05).")
    return Finding(
        f"{verdict}: hazard ratio {interval(first['hr'], first['lower'], first['upper'])} {unit}.", " ".join(details)
    )


def group_finding(comparison: "GroupComparison", names: Sequence[str]) -> Finding:
    """Say which of the named scores differ across the groups, and which groups are their extremes."""
    by = shorten(comparison.by)
    tests = comparison.tests[comparison.tests["score"].isin(names)].drop_duplicates("score")
    if tests.empty and comparison.summary["group"].nunique() > 1 and names:
        medians = comparison.summary[comparison.summary["score"] == names[-1]].dropna().sort_values("median")
        told = listing((f"{shorten(row.group, 30)} {number(row.median)}" for row in medians.itertuples()), 10)
        return Finding(f"Median {LABELS[names[-1]]} by '{by}', without a test: {told}.", " ".join(comparison.notes))
    if tests.empty:
        return Finding(f"The scores cannot be compared across '{by}': that needs two groups of two or more.")
    details, highest, against_control = [], {}, []
    for test in tests.itertuples():
        detail = f"{LABELS[test.score]}: {test.test} {p_value(test.p)}"
        if test.p < SIGNIFICANT:
            medians = comparison.tested_medians(test.score)
            mesenchymal = -medians if test.score == "gs76" else medians
            highest[LABELS[test.score]] = shorten(mesenchymal.idxmax())
            detail += f", from {shorten(mesenchymal.idxmin())} (most epithelial) to {shorten(mesenchymal.idxmax())}"
        details.append(detail + ".")
        if len(differing := comparison.against_control(test.score).loc[lambda p: p < SIGNIFICANT]):
            against_control.append(f"{LABELS[test.score]} at {listing(differing.index, 10)}")
    dunnett = ""
    if against_control:
        dunnett = f" Different from {shorten(comparison.control)} by Dunnett's test: {'; '.join(against_control)}."
    if not highest:
        return Finding(dunnett.strip() or f"No score differs clearly across '{by}'.", " ".join(details))
    leaders = {group: [name for name in highest if highest[name] == group] for group in highest.values()}
    told = "; ".join(f"{group} by {all_of(labels)}" for group, labels in leaders.items())
    return Finding(f"The groups of '{by}' differ. The most mesenchymal is {told}.{dunnett}", " ".join(details))
