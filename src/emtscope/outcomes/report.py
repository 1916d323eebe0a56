"""Survival curves, Cox models and tests of groups in words and tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, interval, listing, p_value, phrases, shorten
from emtscope.outcomes.citations import (
    BLANCHE_2013,
    COX_1972,
    DELONG_1988,
    DUNNETT_1955,
    GRAMBSCH_THERNEAU_1994,
    KAPLAN_MEIER_1958,
    UNO_2007,
)
from emtscope.outcomes.curves import Curves
from emtscope.outcomes.group_tests import DUNNETT
from emtscope.outcomes.groups import GroupComparison
from emtscope.outcomes.manuscript.printed import comparison_in
from emtscope.outcomes.manuscript.report import manuscript_report
from emtscope.outcomes.manuscript.tables import ManuscriptTables
from emtscope.outcomes.regression import CoxModel
from emtscope.outcomes.survival import Survival
from emtscope.outcomes.times import shown_unit
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section

_MOST_TOLD = 6
_MOST_WITH_A_RATIO = 4


def curve_finding(curves: Curves) -> Finding:
    """Give the overall test with the hazard ratio of two groups, and each group's events and median."""
    unit = shown_unit(curves.time_unit, curves.km["time"].max())
    groups = [
        (f"{shorten(row.group, 30)}: " if curves.by else "")
        + f"{row.events:,} of {row.n:,} had the event"
        + (f" (median {unit.in_words(row.median)})" if np.isfinite(row.median) else " (median not reached)")
        for row in curves.medians.head(_MOST_TOLD).itertuples()
    ]
    told = "; ".join(groups) + ("; the table has the rest." if len(curves.medians) > _MOST_TOLD else ".")
    if curves.logrank.empty:
        return Finding(told)
    p = curves.logrank["p"].iloc[0]
    verdict = "differs" if p < SIGNIFICANT else "shows no clear difference"
    headline = f"Survival {verdict} by {shorten(curves.by)} (log-rank {p_value(p)})"
    if curves.ratios is not None and curves.ratios["hr"].count() and len(curves.medians) <= _MOST_WITH_A_RATIO:
        headline += f": {_against_reference(curves.ratios.rename(columns={'group': 'level'}))}"
    return Finding(f"{headline}.", told)


def _findings(result: Survival) -> list[Finding]:
    findings = []
    if (curves := result.curves) is not None:
        question = f"Does survival differ by {shorten(curves.by, 40)}?" if curves.by else "How many had the event?"
        if curves.by or result.cox is None:
            findings.append(curve_finding(curves)._replace(question=question, figure="survival_curves"))
    if result.cox is not None and result.manuscript is not None:
        findings += _cox_findings(result.cox, result.manuscript)
    if result.roc is not None:
        areas = (f"{shorten(r.marker)} {interval(r.auc, r.lower, r.upper)}" for r in result.roc.auc.itertuples())
        headline = f"Area under the ROC curve, taking higher values as riskier: {'; '.join(areas)}."
        question = "How well does each marker tell who has the event?"
        findings.append(Finding(headline, "An area of 0.5 is chance, and 1 is perfect.", question, "roc"))
    return findings


def _against_reference(ratios: pd.DataFrame) -> str:
    """Give the ratio of every level, or of many the two extremes; any single one could mislead."""
    known = ratios.dropna(subset="hr")
    reference, many = shorten(known["reference"].iloc[0], 24), len(known) >= _MOST_WITH_A_RATIO
    rows = list((known.sort_values("hr").iloc[[0, -1]] if many else known).itertuples())
    each = [(interval(row.hr, row.lower, row.upper), shorten(row.level, 24)) for row in rows]
    if len(each) == 1:
        return f"the hazard ratio of {each[0][1]} against {reference} is {each[0][0]}"
    told = [f"{ratio} for {level}" for ratio, level in each]
    return f"against {reference}, the hazard ratio " + (
        f"runs from {' to '.join(told)}" if many else f"is {all_of(told)}"
    )


def _cox_findings(model: CoxModel, tables: ManuscriptTables) -> list[Finding]:
    summary, rows = model.summary, tables.ratios[tables.ratios["model"] == tables.ratios["model"].iloc[-1]]
    clear = [
        f"{shorten(tables.names[row.variable].label, 40)} {comparison_in(tables, row)}, "
        f"{interval(row.hr, row.lower, row.upper)}"
        for row in rows[rows["p"] < SIGNIFICANT].sort_values("p").head(_MOST_TOLD).itertuples()
    ]
    listed = f"Hazard ratios with p < 0.05: {'; '.join(clear)}." if clear else "No hazard ratio has p < 0.05."
    as_wholes = [
        f"{shorten(tables.names[variable].label, 40)} ({p_value(own['p_variable'].iloc[0])})"
        for variable, own in rows.groupby("variable", sort=False)
        if own["p_variable"].iloc[0] < SIGNIFICANT
        and not (own["p"] < SIGNIFICANT).any()
        and not tables.names[variable].product_of
    ]
    listed += f" With all levels tested together, outcome goes with {phrases(as_wholes)}." * bool(as_wholes)
    whole = (
        f"The Cox model of {count(int(summary['n']), 'patient')} and {count(int(summary['events']), 'event')} has "
        f"concordance {summary['concordance']:.2f} and likelihood-ratio {p_value(summary['lr_p'])}."
    )
    (first, *others), interactions = rows["variable"].unique(), _interactions(tables, rows)
    if not others and first == tables.by:
        return [Finding(listed, whole)]
    own = rows[rows["variable"] == first]
    interacts = any(first in naming.product_of for naming in tables.names.values())
    if (others and first != tables.by) or interacts or not own["hr"].count():
        return [*interactions, Finding(listed, whole, "Which variables go with outcome?", "forest")]
    name, top = shorten(tables.names[first].label, 40), next(own.dropna(subset="hr").itertuples())
    p = top.p if np.isnan(top.p_variable) else top.p_variable
    ratio = f"the hazard ratio {comparison_in(tables, top)} is {interval(top.hr, top.lower, top.upper)}"
    headline = (
        f"{'After adjustment, ' * bool(others)}{name} {'goes with' if p < SIGNIFICANT else 'shows no clear link to'} "
        f"outcome ({p_value(p)}): {_against_reference(own) if isinstance(top.level, str) else ratio}."
    )
    adjusted = listing((tables.names[other].label for other in others if not tables.names[other].product_of), 4)
    question = f"Does {name} go with outcome{f' after adjustment for {adjusted}' * bool(others)}?"
    return [Finding(headline, f"{listed} {whole}", question, "forest"), *interactions]


def _interactions(tables: ManuscriptTables, rows: pd.DataFrame) -> list[Finding]:
    tests = {
        tables.names[row.variable].product_of: row.p_variable for row in rows.dropna(subset="p_variable").itertuples()
    }
    findings = []
    for sides, p in tests.items():
        if sides:
            one, other = (shorten(side, 30) for side in sides)
            verdict = "depends" if p < SIGNIFICANT else "does not clearly depend"
            headline = f"The effect of {one} {verdict} on {other} (likelihood-ratio {p_value(p)})."
            findings.append(Finding(headline, question=f"Does the effect of {one} depend on {other}?"))
    return findings


ROC = Cited(
    f"Areas under the ROC curve have intervals and paired tests by the method of {DELONG_1988}; higher marker "
    "values were taken to predict the event.",
    DELONG_1988,
)


ROC_AT_HORIZON = Cited(
    f"Time-dependent ROC curves weight events by the inverse probability of remaining uncensored ({UNO_2007}), "
    f"with intervals and paired tests by the method of {BLANCHE_2013}; higher marker values were taken to predict "
    "the event.",
    UNO_2007,
    BLANCHE_2013,
)


def group_tests(comparison: GroupComparison) -> str:
    """Name the tests that were made."""
    tests = comparison.tests
    overall, against_control = tests["comparison"] == "all", tests["test"] == DUNNETT
    text = f"Scores were compared across groups by {_named(tests['test'][overall])}."
    if against_control.any():
        text += f" Each group was compared with {comparison.control} by the test of {DUNNETT_1955}."
    if len(pairs := tests["test"][~overall & ~against_control]):
        other = "Other pairs" if against_control.any() else "Pairs"
        text += f" {other} of groups were compared by {_named(pairs)}, with Holm's correction."
    return Cited(f"{text} P-values are two-sided.", *([DUNNETT_1955] if against_control.any() else []))


def _named(tests: pd.Series) -> str:
    return " or ".join(f"the {test}" + " test" * ("ANOVA" not in test) for test in tests.unique())


def kaplan_meier(curves: Curves) -> str:
    """Describe the curves and their tests."""
    tests = " and compared by log-rank tests" if len(curves.logrank) else ""
    return Cited(
        f"Survival curves ({KAPLAN_MEIER_1958}) were estimated with 95% Greenwood intervals on the {curves.interval} "
        f"scale{tests}.",
        KAPLAN_MEIER_1958,
    )


def cox(ties: str) -> str:
    """Describe the regression."""
    return Cited(
        f"Hazard ratios come from Cox regression ({COX_1972}) on complete cases, with {ties.title()}'s method for "
        f"ties and Wald intervals; proportional hazards were checked by the score test of {GRAMBSCH_THERNEAU_1994}.",
        COX_1972,
        GRAMBSCH_THERNEAU_1994,
    )


def curve_tables(curves: Curves | None) -> dict[str, pd.DataFrame]:
    """Give the curves, their medians and their tests."""
    return {} if curves is None else {"km": curves.km, "medians": curves.medians, "logrank": curves.logrank}


def _tables(result: Survival) -> dict[str, pd.DataFrame]:
    tables = curve_tables(result.curves)
    if (cox := result.cox) is not None:
        tables |= {
            "cox": cox.terms,
            "cox_model": cox.summary.to_frame().T,
            "proportional_hazards": cox.proportional_hazards,
        }
    if (roc := result.roc) is not None:
        tables |= {"roc": roc.auc, "roc_curves": roc.curves, "roc_tests": roc.comparisons}
    return tables


def survival_report(result: Survival) -> Report:
    """Give the analyses that were asked for."""

    def sections() -> list[Section]:
        from emtscope.outcomes.sections import survival_sections

        return survival_sections(result)

    outcome, used = result.outcome, []
    record: dict[str, object] = {"input": {"rows": len(outcome.used), "time_unit": outcome.time_unit or None}}
    checks = {"Rows": f"{len(outcome.used):,}, of which {outcome.used.sum():,} were used"}
    if result.curves is not None:
        unit = outcome.time_unit or f"a unit that is not stated ({option('time_unit')})"
        checks["Time"] = f"{outcome.time_name}, in {unit}"
        used.append(kaplan_meier(result.curves))
        record["interval"] = result.curves.interval
    if result.cox is not None:
        used.append(cox(result.cox.ties))
        record |= {"ties": result.cox.ties, "transform": result.cox.transform}
    if result.roc is not None:
        used.append(ROC if result.roc.horizon is None else ROC_AT_HORIZON)
        record["horizon"] = result.roc.horizon
    parts = [Report(_tables(result), _findings(result), sections, used, record)]
    parts += [] if result.manuscript is None else [manuscript_report(result.manuscript)]
    return replace(Report.joined(parts), checks=checks, data=" ".join(outcome.counts))
