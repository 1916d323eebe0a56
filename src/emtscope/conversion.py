"""Show how expression data are read, and write them as a plain table."""

import pandas as pd

from emtscope.cohort.gene_matrix import gene_matrix, with_own_names
from emtscope.cohort.model import Cohort
from emtscope.genes.reference import PREDICTOR_PROBES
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


def gene_table(cohort: Cohort) -> pd.DataFrame:
    """Give a row a gene and a column a sample, in the input's scale; rows of unknown genes keep their names.

    Among probes the highest-mean one stands for its gene, but the EMT metric's own probes for its three genes.
    With ``keep_ids`` every row stays as it was written.
    """
    genes, values = cohort.features.index, cohort.values
    if not cohort.facts.keep_ids:
        cohort = with_own_names(cohort, every_feature=True)
        genes = pd.Index(cohort.features["gene"].unique())
        values = gene_matrix(cohort, genes, "highest-mean", probes=PREDICTOR_PROBES)
    return pd.DataFrame(values.T, genes.rename("gene"), cohort.samples.index)
