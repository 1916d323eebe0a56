"""What was concluded about an input, in words."""

from emtscope.cohort import Cohort
from emtscope.prepare.features import gene_summary
from emtscope.wording import count

_UNITS = {
    "counts": "read counts",
    "cpm": "CPM",
    "tpm": "TPM",
    "fpkm": "FPKM or a like unit",
    "array": "array intensities",
    "unknown": "values of unknown units",
}


def what_was_read(cohort: Cohort) -> str:
    """Say it in one sentence."""
    facts, matched = cohort.facts, gene_summary(cohort.features)["matched"]
    kind = "gene-centred values" if facts.centred else _UNITS[facts.units]
    return f"Read {_size(cohort)} ({matched:,} matched to genes) as {kind} on a {facts.scale} scale."


def input_checks(cohort: Cohort) -> dict[str, str]:
    """List each conclusion with its evidence."""
    facts, genes = cohort.facts, gene_summary(cohort.features)
    checks = {
        "Source": facts.source,
        "Format": f"{facts.format}, {facts.orientation.replace('-', ' ')}",
        "Size": _size(cohort),
        "Identifiers": f"{facts.identifiers}, {facts.species}" + (", matched as written" if facts.keep_ids else ""),
        "Platform": facts.platform,
        "Genes": "{matched:,} features matched {genes:,} genes; {renamed:,} were renamed".format(**genes),
        "Units": f"{_UNITS[facts.units]} ({facts.units_evidence})",
        "Scale": f"{facts.scale} ({facts.scale_evidence})",
        "Gene-centred": facts.centred,
    }
    return {name: value for name, value in checks.items() if value}


def _size(cohort: Cohort) -> str:
    return f"{count(len(cohort.samples), cohort.facts.observation)} by {count(len(cohort.features), 'feature')}"
