"""A study as tables, words and figures."""

from typing import TYPE_CHECKING

import pandas as pd

from emtscope.genes.signatures import FIBROBLAST
from emtscope.outcomes import report as methods
from emtscope.outcomes.report import curve_tables
from emtscope.report.inputs import GENES, sample_table
from emtscope.report.parts import Finding, Report
from emtscope.scores.report import score_tables, scoring
from emtscope.study.findings import study_findings
from emtscope.study.further import further_parts
from emtscope.study.run import STROMAL_SCORE, Study

if TYPE_CHECKING:
    from emtscope.report.parts import Section

_SURVIVAL_METHOD = (
    "One tumour per patient entered survival analysis, and scores were scaled to unit standard deviation. P-values are "
    "not corrected for the number of scores and models."
)


def study_part(study: Study) -> Report:
    """Present every part that ran, and end with why the others did not."""

    def sections() -> "list[Section]":
        from emtscope.study.page import study_sections

        return study_sections(study)

    notes = [*study.notes, *(study.prognosis.notes if study.prognosis else ())]
    record = {"calibration": study.scores.calibration}
    own = Report(_tables(study), study_findings(study), sections, _methods(study), (), notes, record)
    skipped = Report({}, [Finding(reason) for reason in study.skipped], list)
    return Report.joined([own, *further_parts(study, study.scores), skipped])


def _methods(study: Study) -> list[str]:
    used = [GENES, scoring(study.scores)]
    if study.stroma is not None and (study.stroma.dropna()["against"] == STROMAL_SCORE).any():
        used.append(_stroma_method(study))
    if study.groups is not None and len(study.groups.tests):
        used.append(methods.group_tests(study.groups))
    if study.prognosis is not None and study.prognosis.curves is not None:
        used.append(methods.kaplan_meier(study.prognosis.curves))
    if study.prognosis is not None and len(study.prognosis.cox):
        used += [methods.cox("efron"), _SURVIVAL_METHOD]
    return used


def _stroma_method(study: Study) -> str:
    missing = (study.scores.coverage.set_index("list")["missing"].fillna("")["fibroblast"]).split()
    genes = [gene.symbol for gene in FIBROBLAST if gene.symbol not in missing]
    return (
        f"The stromal score is the mean log2 expression of {len(genes)} fibroblast genes chosen by emtscope "
        f"({', '.join(genes)})."
    )


def _tables(study: Study) -> dict[str, pd.DataFrame]:
    tables = score_tables(study.scores) | {"samples": sample_table(study.cohort)}
    if study.stroma is not None:
        tables["stroma"] = study.stroma
    if study.groups is not None:
        tables |= {"groups": study.groups.summary, "group_tests": study.groups.tests}
    if (prognosis := study.prognosis) is not None:
        left_out = [reason or None for reason in prognosis.outcome.left_out]
        tables["samples"] = tables["samples"].assign(left_out_of_survival=left_out)
        tables |= curve_tables(prognosis.curves) | {"cox": prognosis.cox}
    return tables
