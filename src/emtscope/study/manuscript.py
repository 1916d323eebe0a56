"""The tables that a manuscript about the lead score needs."""

from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from emtscope.clinical.derived import LABEL, PER
from emtscope.clinical.design import is_factor
from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import NotComputableError
from emtscope.outcomes.manuscript.ratios import FullModel
from emtscope.outcomes.manuscript.report import manuscript_report
from emtscope.outcomes.manuscript.tables import ManuscriptTables, Requested, manuscript_tables
from emtscope.outcomes.regression import cox_model
from emtscope.report.parts import Report, Section
from emtscope.report.result import Result
from emtscope.study.section import StudyInputs, StudySection

_UNMEASURABLE = (
    "The cancer cells of these tumours differ by less than the score's uncertainty, so its groups and hazard ratios "
    "below cannot be read as effects of EMT."
)


@dataclass(frozen=True)
class StudyManuscript(
    Result, command="study", title="Tables for a manuscript", presenter="emtscope.study.manuscript:_report"
):
    """Table 1, follow-up, rates, hazard ratios, subgroups and the flow of patients, as ``numbers``."""

    numbers: ManuscriptTables
    lead_is_measurable: bool


def _run(inputs: StudyInputs, outcome: Outcome, asked: Requested) -> StudyManuscript:
    used, stroma = outcome.used, [] if inputs.stroma is None else [inputs.stroma.values]
    groups, variables = inputs.groups, [] if inputs.groups is None else [inputs.groups[used]]
    if (lead := inputs.lead) is not None:
        groups = None if inputs.lead_groups is None else _labelled(inputs.lead_groups, str(inputs.lead_groups.name))
        variables = [_per_sd(lead.toward_mesenchymal(inputs.scores.table)[used], lead.signed_label)]
    for column in [*(one[used] for one in inputs.covariates), *(_per_sd(one[used], str(one.name)) for one in stroma)]:
        variables += [] if any(_is_same(column, other) for other in variables) else [column]
    model = None
    if variables:
        # The section on survival has said why no model can be fitted.
        with suppress(NotComputableError):
            model = FullModel(outcome, variables, None, cox_model(outcome, variables))
    described = list(asked.described)
    for column in [*([] if inputs.groups is None else [inputs.groups]), *stroma]:
        described += [] if any(_is_same(column, other) for other in described) else [column]
    asked, read = replace(asked, described=described), inputs.cohort.facts.notes
    tables = manuscript_tables(outcome, None if groups is None else groups[used], model, asked, read)
    measurable = inputs.lead_spread is None or bool(inputs.lead_spread.measurable)
    return StudyManuscript(tables, measurable, notes=tables.notes)


def _labelled(column: pd.Series, label: str, **attrs: str) -> pd.Series:
    column = column.copy()
    column.attrs |= {LABEL: label, **attrs}
    return column


def _per_sd(values: pd.Series, label: str) -> pd.Series:
    return _labelled(values / (values.std() or 1), label, **{PER: "per SD"})


def _is_same(one: pd.Series, other: pd.Series) -> bool:
    """Tell a variable that was named again, or rescaled as sd(stroma) is."""
    if one.name == other.name or is_factor(one) or is_factor(other):
        return one.name == other.name
    return abs(pd.DataFrame({"one": one.array, "other": other.array}).corr().iloc[0, 1]) > 1 - 1e-9


def _report(result: StudyManuscript) -> Report:
    """Leave the opening questions to the other sections; the answer on subgroups stands beside their figure."""
    report = manuscript_report(result.numbers)
    answer = [finding.headline for finding in report.findings if finding.figure == "subgroups"]
    answer = answer if result.lead_is_measurable else [_UNMEASURABLE, *answer]

    def sections() -> list[Section]:
        return [replace(section, text=[*answer, *section.text]) for section in report.sections()]

    return replace(report, findings=[finding._replace(question="") for finding in report.findings], sections=sections)


SECTION = StudySection("manuscript", ["outcome", "requested"], _run, "No tables for a manuscript were made")
