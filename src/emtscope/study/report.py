"""A study's report, which is those of its sections."""

from dataclasses import replace

from emtscope.report.parts import Report
from emtscope.study.run import Study


def study_report(study: Study) -> Report:
    """Join them in order."""
    report = Report.joined([result.report for result in study.sections.values()])
    return replace(report, record={**report.record, "seed": study.seed})
