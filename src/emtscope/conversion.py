"""Show how expression data are read, and give them as a plain table."""

from dataclasses import dataclass, replace
from typing import Unpack

import pandas as pd

from emtscope.cohort.cells import as_dense
from emtscope.cohort.gene_matrix import gene_matrix, with_own_names
from emtscope.cohort.lengths import per_length, to_units
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import LENGTH_BIASED, Cohort, Facts
from emtscope.core.choices import TargetUnits
from emtscope.core.notes import Note
from emtscope.core.options import GIVEN, SampleOptions
from emtscope.core.public import public
from emtscope.core.wording import count
from emtscope.genes.reference import PREDICTOR_PROBES
from emtscope.report.inputs import GENES, InputSummary, input_checks, sample_table
from emtscope.report.parts import Finding, Report, Section, Table
from emtscope.report.result import Result


@dataclass(frozen=True)
class Conversion(
    Result, command="convert", title="What emtscope read", presenter="emtscope.conversion:conversion_report"
):
    """The result of ``convert``.

    Attributes
    ----------
    expression
        A row a gene and a column a sample; rows of unknown genes keep their names. Among probes the highest-mean one
        stands for its gene, but the EMT metric's own probes for its three genes. With ``keep_ids`` every row stays as
        it was written.
    samples
        Each ``sample`` with its clinical columns.
    facts
        What was concluded about the input, such as its ``format``, ``units`` and ``scale``, with the evidence.
    """

    expression: pd.DataFrame
    samples: pd.DataFrame
    facts: Facts


@public
def convert(
    data: Expression, clinical: Clinical = None, *, to: TargetUnits | None = None, **options: Unpack[SampleOptions]
) -> Conversion:
    """Show how expression data are read, and give them as a plain table of genes by samples.

    Parameters
    ----------
    to
        The linear units to convert to; without it, the values keep the input's units and scale. TPM and FPKM are those
        that the methods use. Only if ``gene_lengths`` lacks a gene does it become missing.

    Returns
    -------
    Conversion
        The values, the samples, and what was concluded about them.

    Examples
    --------
    >>> counts, _ = emtscope.simulate_cohort(20)
    >>> tpm = emtscope.convert(counts, to="tpm").expression
    """
    read = as_dense(load_cohort(data, clinical, options, any_batches=True))
    cohort, notes = (read, ()) if to is None else _in_units(read, to)
    return Conversion(_gene_table(cohort), sample_table(read), read.facts, notes=notes, inputs=(InputSummary.of(read),))


def conversion_report(result: Conversion) -> Report:
    """Give the values and the samples as plain tables."""
    expression, samples = result.expression.reset_index(allow_duplicates=True), result.samples
    shown = [
        Table("Values, in the input's scale unless converted.", expression, "expression.tsv"),
        Table("Samples.", samples, "samples.tsv"),
    ]
    checks = input_checks(result.inputs[0])
    asked = {
        "How is the file laid out?": ["Format"],
        "Which genes are they?": ["Identifiers", "Platform", "Genes"],
        "What are the values?": ["Units", "Scale", "Gene-centred"],
        "Is it one batch?": ["Batches"],
    }
    findings = [
        Finding(f"{'; '.join(told)}.", question=question)
        for question, names in asked.items()
        if (told := [f"{name}: {checks[name]}" for name in names if name in checks])
    ]
    tables = {"expression": expression, "samples": samples}
    return Report(tables, findings, lambda: [Section("Tables", tables=shown)], [GENES])


def _in_units(cohort: Cohort, units: TargetUnits) -> tuple[Cohort, tuple[Note, ...]]:
    facts = cohort.facts
    if facts.single_cell and facts.units == "cpm" and facts.units_evidence != GIVEN:
        # Logged cells are UMI counts, and scaled to some other sum than a million.
        cohort = replace(cohort, facts=(facts := replace(facts, units="umi")))
    by_length = facts.units in LENGTH_BIASED and not facts.centred
    if units != "cpm" and by_length and not facts.lengths_given:
        return per_length(cohort, units)
    said = f"The {facts.units} values were converted to {units.upper()}."
    if units != "cpm" and by_length and (lacking := (~(cohort.features["length"] > 0)).sum()):
        said += f" {count(lacking, 'feature')} without a length became missing."
    return to_units(cohort, units), (Note("units-converted", said),)


def _gene_table(cohort: Cohort) -> pd.DataFrame:
    genes, values = cohort.features.index, cohort.values
    if not cohort.facts.keep_ids:
        cohort = with_own_names(cohort, every_feature=True)
        genes = pd.Index(cohort.features["gene"].unique())
        values = gene_matrix(cohort, genes, "highest-mean", probes=PREDICTOR_PROBES)
    return pd.DataFrame(values.T, genes.rename("gene"), cohort.samples.index)
