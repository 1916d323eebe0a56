"""Show how expression data are read, and write them as a plain table."""

from emtscope.cohort.collapse import gene_table
from emtscope.cohort.model import Cohort
from emtscope.report.inputs import GENES, sample_table
from emtscope.report.parts import Report, Section, Table


def convert_part(cohort: Cohort) -> Report:
    """Give the values and the samples as plain tables."""
    tables = {"expression": gene_table(cohort).reset_index(allow_duplicates=True), "samples": sample_table(cohort)}

    def sections() -> "list[Section]":
        from emtscope.report.parts import Section

        captions = {"expression": "Values, in the input's scale.", "samples": "Samples."}
        return [
            Section("Tables", tables=[Table(captions[name], table, f"{name}.tsv") for name, table in tables.items()])
        ]

    return Report(tables, [], sections, [GENES])
