"""What ``convert``, ``score`` and ``survival`` report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from emtscope.cohort.collapse import gene_table
from emtscope.cohort.model import Cohort
from emtscope.emt.scores import Scores
from emtscope.report import methods
from emtscope.report.findings import score_findings, survival_findings
from emtscope.report.part import Part
from emtscope.report.tables import sample_table, score_tables, survival_tables

if TYPE_CHECKING:
    from emtscope.markers.survival import Survival
    from emtscope.report.page import Section


def convert_part(cohort: Cohort) -> Part:
    """Give the values and the samples as plain tables."""
    tables = {"expression": gene_table(cohort).reset_index(allow_duplicates=True), "samples": sample_table(cohort)}

    def sections() -> "list[Section]":
        from emtscope.report.page import Section, Table

        captions = {"expression": "Values, in the input's scale.", "samples": "Samples."}
        return [
            Section("Tables", tables=[Table(captions[name], table, f"{name}.tsv") for name, table in tables.items()])
        ]

    return Part(tables, [], sections, [methods.GENES])


def scores_part(scores: Scores, shown: Sequence[str]) -> Part:
    """Give all scores, with figures of the ``shown`` ones."""

    def sections() -> "list[Section]":
        from emtscope.report.sections import scores_section

        return [scores_section(scores, shown)]

    used, record = [methods.GENES, methods.scoring(scores)], {"calibration": scores.calibration}
    return Part(score_tables(scores), score_findings(scores), sections, used, record=record)


def survival_part(result: "Survival") -> Part:
    """Give the analyses that were asked for."""

    def sections() -> "list[Section]":
        from emtscope.report.sections import survival_sections

        return survival_sections(result)

    outcome, used = result.outcome, []
    checks = {"Rows": f"{len(outcome.used):,}, of which {outcome.used.sum():,} were used"}
    if result.curves is not None:
        checks["Time"] = f"{outcome.time_name}, in {outcome.time_unit or 'a unit that is not stated (--time-unit)'}"
        used.append(methods.kaplan_meier(result.curves))
    if result.cox is not None:
        used.append(methods.cox(result.cox.ties))
    if result.roc is not None:
        used.append(methods.ROC if result.roc.horizon is None else methods.ROC_AT_HORIZON)
    return Part(
        survival_tables(result), survival_findings(result), sections, used, notes=result.input_notes, checks=checks
    )
