"""The scores of a study: tables of all its samples, and findings about its tumours."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.core.wording import count
from emtscope.report.inputs import sample_table
from emtscope.report.parts import Finding, Report
from emtscope.report.result import Result
from emtscope.scores.report import scores_report
from emtscope.scores.score import Scores
from emtscope.study.section import StudyInputs, StudySection


@dataclass(frozen=True)
class StudyScores(Result, command="study", title="EMT scores", presenter=f"{__name__}:_report"):
    """The ``scores``, which samples are ``described``, and the ``samples`` with their clinical columns."""

    scores: Scores
    described: np.ndarray
    samples: pd.DataFrame


def _run(inputs: StudyInputs) -> StudyScores:
    samples = sample_table(inputs.cohort)
    if inputs.lead_groups is not None:
        samples["lead_group"] = inputs.lead_groups.array
    if inputs.outcome is not None:
        samples["left_out_of_survival"] = [reason or None for reason in inputs.outcome.left_out]
    return StudyScores(inputs.scores, inputs.described, samples, notes=inputs.scores.notes)


def _report(result: StudyScores) -> Report:
    normals = (~result.described).sum()
    report = scores_report(result.scores.select(result.described), "tumour" if normals else None)
    aside = [Finding(f"Normal tissue ({count(normals, 'sample')}) is scored too, but not described.")] * bool(normals)
    tables = {**report.tables, "scores": result.scores.table.reset_index(), "samples": result.samples}
    return replace(report, tables=tables, findings=[*report.findings, *aside])


SECTION = StudySection("scores", [], _run, "The scores are not described")
