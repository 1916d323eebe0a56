"""What was concluded about an input, in words."""

from dataclasses import asdict
from typing import Any

from emtscope.cohort.detect.batches import BATCH_COLUMN
from emtscope.cohort.detect.features import gene_summary
from emtscope.cohort.model import Dataset, Facts
from emtscope.core.wording import count
from emtscope.genes.tables import TABLES_DATE

_UNITS = {
    "counts": "read counts",
    "umi": "UMI or 3'-tag counts",
    "cpm": "CPM",
    "tpm": "TPM",
    "fpkm": "FPKM or a like unit",
    "array": "array intensities",
    "unknown": "values of unknown units",
}


def what_was_read(cohort: Dataset) -> str:
    """Say it in one sentence."""
    facts, matched = cohort.facts, gene_summary(cohort.features)["matched"]
    if not len(cohort.features):
        return f"Read {_size(cohort)}."
    kind = "gene-centred values" if facts.centred else _units(facts)
    return f"Read {_size(cohort)} ({matched:,} matched to genes) as {kind} on a {facts.scale} scale."


def input_checks(cohort: Dataset) -> dict[str, str]:
    """List each conclusion with its evidence."""
    facts, genes = cohort.facts, gene_summary(cohort.features)
    identifiers = f"{facts.identifiers}, " + ("matched as written" if facts.keep_ids else facts.species)
    if facts.identifiers == "symbol" and not genes["matched"]:
        identifiers = "not recognised"
    checks = {
        "Source": facts.source,
        "Format": f"{facts.format}, {facts.orientation.replace('-', ' ')}",
        "Size": _size(cohort),
        "Identifiers": identifiers,
        "Platform": facts.platform,
        "Genes": "{matched:,} features matched {genes:,} genes; {renamed:,} were renamed".format(**genes),
        "Units": f"{_units(facts)} ({facts.units_evidence})",
        "Scale": f"{facts.scale} ({facts.scale_evidence})",
        "Gene-centred": facts.centred,
        "Batches": facts.batches and f"several, numbered in the column '{BATCH_COLUMN}': {facts.batches}",
    }
    if not len(cohort.features):
        return {name: checks[name] for name in ("Source", "Format", "Size")}
    return {name: value for name, value in checks.items() if value}


def _units(facts: Facts) -> str:
    if facts.stated.get("scale") == "ct":
        return "qPCR levels"
    return "counts scaled for depth" if facts.single_cell and facts.units == "cpm" else _UNITS[facts.units]


def _size(cohort: Dataset) -> str:
    return f"{count(len(cohort.samples), cohort.facts.observation)} by {count(len(cohort.features), 'feature')}"


def concluded(cohort: Dataset) -> dict[str, Any]:
    """Give what ``run.json`` records about expression data."""
    return asdict(cohort.facts) | {
        "samples": len(cohort.samples),
        **gene_summary(cohort.features),
        "gene_tables": TABLES_DATE,
    }
