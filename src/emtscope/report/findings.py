"""What results say, in plain words: the terminal's summary and the report's opening."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from emtscope.core.wording import all_of, count, interval, listing, number, p_value, shorten
from emtscope.emt.model import CLASSES, PREDICTORS
from emtscope.emt.scores import LABELS, Scores

# Scoring alone should not pay for importing scipy and numba.
if TYPE_CHECKING:
    from emtscope.markers.curves import Curves
    from emtscope.markers.groups import GroupComparison
    from emtscope.markers.regression import CoxModel
    from emtscope.markers.survival import Survival

SIGNIFICANT = 0.05
_MOST_TOLD = 6
_CALIBRATIONS = {
    "rank": "rank calibration (emtscope's extension)",
    "offset": "the paper's offset calibration",
    "none": "no calibration, which suits only values on the training scale",
}


class Finding(NamedTuple):
    """A statement for the terminal and the report, and the numbers behind it, which only the report shows."""

    headline: str
    detail: str = ""


def caveats(notes: Sequence[str]) -> list[Finding]:
    """Give the note that undoes all other findings, if it is there, to stand before them."""
    from emtscope.clinical.tables import FLATTERED

    return [Finding(note) for note in notes if note == FLATTERED]


def score_findings(scores: Scores, noun: str | None = None) -> list[Finding]:
    """Describe the calls and their firmness, then the scores that are missing."""
    table, noun = scores.table, noun or scores.facts.observation
    findings = [_calls(scores, noun)] if table["call"].count() else []
    if table["mu"].count():
        findings.append(_clipping(scores, noun))
    else:
        findings += [
            Finding(f"{LABELS[name]} {_spread(table[name])}.") for name in scores.available if table[name].count()
        ]
    for name, label in LABELS.items():
        gaps = table[name].isna()
        if name in scores.unavailable:
            findings.append(Finding(f"{label} is not available: {scores.unavailable[name]}."))
        elif gaps.any():
            reason = table.loc[gaps, "note"].iloc[0].partition(f"{name}: ")[2]
            reason = min((reason.partition(f"; {other}: ")[0] for other in LABELS), key=len)
            findings.append(
                Finding(
                    f"{label} is withheld for {count(gaps.sum(), noun)}, such as {shorten(gaps.idxmax())}: {reason}."
                )
            )
    return findings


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


def curve_finding(curves: "Curves") -> Finding:
    """Give the overall test, and each group's events and median."""
    groups = [
        (f"{shorten(row.group, 30)}: " if curves.by else "")
        + f"{row.events:,} of {row.n:,} had the event"
        + (
            f" (median {number(row.median)} {curves.time_unit}".rstrip() + ")"
            if np.isfinite(row.median)
            else " (median not reached)"
        )
        for row in curves.medians.head(_MOST_TOLD).itertuples()
    ]
    told = "; ".join(groups) + ("; the table has the rest." if len(curves.medians) > _MOST_TOLD else ".")
    if curves.logrank.empty:
        return Finding(told)
    p = curves.logrank["p"].iloc[0]
    verdict = "differs" if p < SIGNIFICANT else "shows no clear difference"
    return Finding(f"Survival {verdict} by {shorten(curves.by)} (log-rank {p_value(p)}).", told)


def survival_findings(result: "Survival") -> list[Finding]:
    """Describe who was analysed, then each analysis, then what to beware of."""
    findings = [*caveats(result.input_notes), *map(Finding, result.outcome.notes)]
    if result.curves is not None:
        findings.append(curve_finding(result.curves))
    if result.cox is not None:
        findings += _cox_findings(result.cox)
    if result.roc is not None:
        areas = (f"{shorten(r.marker)} {interval(r.auc, r.lower, r.upper)}" for r in result.roc.auc.itertuples())
        findings.append(Finding(f"Area under the ROC curve, taking higher values as riskier: {'; '.join(areas)}."))
    return findings + [
        Finding(note) for note in result.notes if note not in (*result.outcome.notes, *result.input_notes)
    ]


def _calls(scores: Scores, noun: str) -> Finding:
    table, details = scores.table, scores.calibration
    tally = ", ".join(f"{(table['call'] == name).sum():,} {name}" for name in CLASSES)
    calibration = _CALIBRATIONS[details["name"]]
    if "offset" in details:
        calibration += (
            f" ({details['offset']:.2f} subtracted, from {len(details['normalizers'])} normalizers against "
            f"{details['reference']})"
        )
    by = "" if scores.model is None else f" by the trained model {shorten(scores.model.name)}"
    headline = f"Calls for {count(table['call'].count(), noun)}{by}: {tally}, under {calibration}."
    if not table["mu"].count():
        return Finding(headline)
    firmness = ", ".join(f"{n:,} {name}" for name, n in table["firmness"].value_counts().items())
    scale = "From 0 (epithelial, E) through 1 (hybrid, E/M) to 2 (mesenchymal, M)"
    return Finding(f"{headline} Firmness: {firmness}.", f"{scale}, mu {_spread(table['mu'])}.")


def _clipping(scores: Scores, noun: str) -> Finding:
    clipped = scores.table["clipped"].dropna().str.get_dummies(",").mean()
    genes = PREDICTORS if scores.model is None else scores.model.gene_names
    shares = {gene: clipped.get(gene, 0) for gene in genes}
    told = ", ".join(f"{gene} in {share:.{0 if share in (0, 1) else 1}%}" for gene, share in shares.items())
    if scores.calibration["name"] == "rank":
        detail = "A gene at an end of the training range no longer moves mu."
        return Finding(f"Clipped predictors: {told} of {noun}s.", detail)
    return Finding(f"Predictors outside the training range: {told} of {noun}s.", "There mu is an extrapolation.")


def _cox_findings(model: "CoxModel") -> list[Finding]:
    summary, terms = model.summary, model.terms
    ratios = [
        f"{shorten(term.term)} {f'against {shorten(term.reference)}' if pd.notna(term.reference) else 'per unit'} "
        f"{interval(term.hr, term.lower, term.upper)}"
        for term in terms[terms["p"] < SIGNIFICANT].sort_values("p").head(_MOST_TOLD).itertuples()
    ]
    findings = [
        Finding(
            f"Hazard ratios with p < 0.05: {'; '.join(ratios)}." if ratios else "No hazard ratio has p < 0.05.",
            f"The Cox model of {count(int(summary['n']), 'patient')} and {count(int(summary['events']), 'event')} has "
            f"concordance {summary['concordance']:.2f} and likelihood-ratio {p_value(summary['lr_p'])}.",
        )
    ]
    tests = model.proportional_hazards
    if len(changing := tests[(tests["p"] < SIGNIFICANT) & (tests["term"] != "GLOBAL")]):
        advice = "Read those ratios as averages over follow-up, or stratify."
        findings.append(Finding(f"Hazards may not be proportional for {listing(changing['term'])}.", advice))
    return findings


def _spread(values: pd.Series) -> str:
    if values.count() == 1:
        return f"is {number(values.max())}"
    return f"runs from {number(values.min())} to {number(values.max())} (median {number(values.median())})"
