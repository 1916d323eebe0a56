"""Survival curves, Cox models and tests of groups in words and tables."""

import numpy as np
import pandas as pd

from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import count, interval, number, p_value, shorten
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
from emtscope.outcomes.regression import CoxModel
from emtscope.outcomes.survival import Survival
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section

_MOST_TOLD = 6


def curve_finding(curves: Curves) -> Finding:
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


def _findings(result: Survival) -> list[Finding]:
    findings = list(map(Finding, result.outcome.counts))
    if result.curves is not None:
        findings.append(curve_finding(result.curves))
    if result.cox is not None:
        findings.append(_cox_finding(result.cox))
    if result.roc is not None:
        areas = (f"{shorten(r.marker)} {interval(r.auc, r.lower, r.upper)}" for r in result.roc.auc.itertuples())
        findings.append(Finding(f"Area under the ROC curve, taking higher values as riskier: {'; '.join(areas)}."))
    return findings


def _cox_finding(model: CoxModel) -> Finding:
    summary, terms = model.summary, model.terms
    ratios = [
        f"{shorten(term.term)} {f'against {shorten(term.reference)}' if pd.notna(term.reference) else 'per unit'} "
        f"{interval(term.hr, term.lower, term.upper)}"
        for term in terms[terms["p"] < SIGNIFICANT].sort_values("p").head(_MOST_TOLD).itertuples()
    ]
    return Finding(
        f"Hazard ratios with p < 0.05: {'; '.join(ratios)}." if ratios else "No hazard ratio has p < 0.05.",
        f"The Cox model of {count(int(summary['n']), 'patient')} and {count(int(summary['events']), 'event')} has "
        f"concordance {summary['concordance']:.2f} and likelihood-ratio {p_value(summary['lr_p'])}.",
    )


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
    return Report(_tables(result), _findings(result), sections, used, record=record, checks=checks)
