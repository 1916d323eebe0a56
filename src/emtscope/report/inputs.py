"""What was concluded about an input, in words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import pandas as pd

from emtscope.cohort.detect.batches import BATCH_COLUMN
from emtscope.cohort.detect.features import gene_summary
from emtscope.cohort.model import Dataset, Facts
from emtscope.core.notes import Note
from emtscope.core.wording import count, shorten
from emtscope.genes.resolve import RENAMED
from emtscope.genes.tables import TABLES_DATE
from emtscope.report.parts import Report

GENES = f"Genes were matched to HGNC symbols as of {TABLES_DATE}."
_MOST_DESCRIBED = 2
_UNITS = {
    "counts": "read counts",
    "umi": "UMI or 3'-tag counts",
    "cpm": "CPM",
    "tpm": "TPM",
    "fpkm": "FPKM or a like unit",
    "array": "array intensities",
    "unknown": "values of unknown units",
}


@dataclass(frozen=True)
class InputSummary:
    """What a result keeps of a cohort, without its values. Each of several cohorts has a ``name``."""

    facts: Facts
    samples: int
    features: pd.DataFrame
    name: str = ""

    @classmethod
    def of(cls, cohort: Dataset, name: str = "") -> Self:
        """Summarise a cohort."""
        return cls(cohort.facts, len(cohort.samples), cohort.features, name)

    @property
    def notes(self) -> list[Note]:
        """The notes on reading it."""
        return [note.about(self.name) if self.name else note for note in self.facts.notes]


def with_inputs(report: Report, inputs: Sequence[InputSummary]) -> Report:
    """Lead a report with what was read, and give it the evidence and the table of renamed genes."""
    if not inputs:
        return report
    named = {summary.name: summary for summary in inputs}
    if (only := named.get("")) is not None:
        genes, read, record, checks = renamed_genes(only), [what_was_read(only)], concluded(only), input_checks(only)
    else:
        genes = pd.concat({name: renamed_genes(one) for name, one in named.items()}, names=["cohort"])
        genes, read = genes.reset_index(level=0), [f"{name}: {what_was_read(one)}" for name, one in named.items()]
        record = {name: concluded(one) for name, one in named.items()}
        checks = {
            shorten(name, 30): " ".join(f"{check}: {found}." for check, found in input_checks(one).items())
            for name, one in named.items()
        }
    return replace(
        report,
        tables={"genes": genes, **report.tables},
        data=" ".join(read) if len(read) <= _MOST_DESCRIBED else _in_all(inputs),
        record={"input": record, **report.record},
        checks=checks,
    )


def _in_all(inputs: Sequence[InputSummary]) -> str:
    return f"Read {count(sum(one.samples for one in inputs), 'sample')} of {len(inputs)} cohorts."


def what_was_read(summary: InputSummary) -> str:
    """Say it in one sentence."""
    facts, matched = summary.facts, gene_summary(summary.features)["matched"]
    if not len(summary.features):
        return f"Read {_size(summary)}."
    kind = "gene-centred values" if facts.centred else _units(facts)
    return f"Read {_size(summary)} ({matched:,} matched to genes) as {kind} on a {facts.scale} scale."


def input_checks(summary: InputSummary) -> dict[str, str]:
    """List each conclusion with its evidence."""
    facts, genes = summary.facts, gene_summary(summary.features)
    identifiers = f"{facts.identifiers}, " + ("matched as written" if facts.keep_ids else facts.species)
    if facts.identifiers == "symbol" and not genes["matched"]:
        identifiers = "not recognised"
    checks = {
        "Source": facts.source,
        "Format": f"{facts.format}, {facts.orientation.replace('-', ' ')}",
        "Size": _size(summary),
        "Identifiers": identifiers,
        "Platform": facts.platform,
        "Genes": "{matched:,} features matched {genes:,} genes; {renamed:,} were renamed".format(**genes),
        "Units": f"{_units(facts)} ({facts.units_evidence})",
        "Scale": f"{facts.scale} ({facts.scale_evidence})",
        "Gene-centred": facts.centred,
        "Batches": facts.batches and f"several, numbered in the column '{BATCH_COLUMN}': {facts.batches}",
    }
    if not len(summary.features):
        return {name: checks[name] for name in ("Source", "Format", "Size")}
    return {name: value for name, value in checks.items() if value}


def _units(facts: Facts) -> str:
    if facts.stated.get("scale") == "ct":
        return "qPCR levels"
    return "counts scaled for depth" if facts.single_cell and facts.units == "cpm" else _UNITS[facts.units]


def _size(summary: InputSummary) -> str:
    return f"{count(summary.samples, summary.facts.observation)} by {count(len(summary.features), 'feature')}"


def concluded(summary: InputSummary) -> dict[str, Any]:
    """Give what ``run.json`` records about expression data."""
    return asdict(summary.facts) | {
        "samples": summary.samples,
        **gene_summary(summary.features),
        "gene_tables": TABLES_DATE,
    }


def sample_table(cohort: Dataset) -> pd.DataFrame:
    """Give the samples' names, then their clinical columns."""
    return cohort.samples.drop(columns="sample", errors="ignore").reset_index()


def renamed_genes(summary: InputSummary) -> pd.DataFrame:
    """List the features that were renamed, are in doubt or were not matched."""
    features = summary.features
    notable = features["match"].isin([*RENAMED, "ambiguous", "unknown"]) | (features["candidates"] != "")
    table = features.loc[notable, ["gene", "match", "candidates"]]
    return table.where(table != "").rename_axis("feature").reset_index()
