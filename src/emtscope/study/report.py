"""A study's report, which is those of its sections."""

from dataclasses import replace

from emtscope.report.parts import Report
from emtscope.study.run import Study


def study_report(study: Study) -> Report:
    """Join them in order. The scores' later questions are asked only if the other sections leave room."""
    parts = [result.report for result in study.sections.values()]
    report, later = Report.joined(parts), parts[0].findings[1:]
    # An experiment is about its course.
    first = [] if study.trend is None else study.trend.report.findings
    findings = [*first, *(finding for finding in report.findings if finding not in (*first, *later))]
    return replace(
        report, findings=[*findings, *later], record={**report.record, "seed": study.seed, "lead": study.lead}
    )
