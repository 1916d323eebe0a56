"""The scores of a study: tables of all its samples, and findings about its tumours."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.core.notes import Note, caution
from emtscope.core.wording import count, listing
from emtscope.report.inputs import sample_table
from emtscope.report.parts import Finding, Report, Section
from emtscope.report.result import Result
from emtscope.scores.report import scores_report
from emtscope.scores.score import Scores
from emtscope.study.section import StudyInputs, StudySection

# Where the cancer cells lead, these details are left to the report of ``score``.
_OF_PUBLISHED_SCORES = ("agreement", "predictor_plane")
_MANY_WITHHELD = 0.05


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
    return StudyScores(
        inputs.scores,
        inputs.described,
        samples,
        notes=(*inputs.scores.notes, *_withheld(inputs), *filter(None, [inputs.tissues])),
    )


def _withheld(inputs: StudyInputs) -> list[Note]:
    """Say which samples lack the lead, and warn if many do, as those are seldom a random part of the cohort."""
    if (lead := inputs.lead) is None or inputs.cohort.facts.single_cell:
        return []
    reasons = inputs.scores.remarks[lead.name][inputs.described & inputs.scores.table[lead.name].isna().to_numpy()]
    if reasons.empty:
        return []
    told = f"The answers leave out {len(reasons):,} of {count(inputs.described.sum(), 'sample')}"
    told += f" ({listing(reasons.index, 2)}), for which {lead.spoken} is withheld: {reasons.mode()[0]}."
    return [(caution if len(reasons) >= _MANY_WITHHELD * inputs.described.sum() else Note)("lead-withheld", told)]


def _report(result: StudyScores) -> Report:
    normals = (~result.described).sum()
    report = scores_report(result.scores.select(result.described), "tumour" if normals else None)
    aside = [Finding(f"Normal tissue ({count(normals, 'sample')}) is scored too, but not described.")] * bool(normals)
    tables = {**report.tables, "scores": result.scores.table.reset_index(), "samples": result.samples}

    def sections() -> list[Section]:
        main = [result.scores.methods[name] for name in result.scores.main]
        dropped = _OF_PUBLISHED_SCORES if main and main[0].of_cancer_cells else ()
        return [replace(s, pictures=[p for p in s.pictures if p.name not in dropped]) for s in report.sections()]

    return replace(report, tables=tables, findings=[*report.findings, *aside], sections=sections)


SECTION = StudySection("scores", [], _run, "The scores are not described")
