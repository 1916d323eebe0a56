"""Values in which the genes of one sample can be put in order."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.lengths import correct_for_length, has_lengths, needs_lengths, to_units
from emtscope.cohort.model import LENGTH_BIASED, LOG_BASE, RAW_COUNTS, Cohort, to_linear
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.pairs.signature import Kind

KIND_NAMES: dict[Kind, str] = {
    "counts": "counts or CPM",
    "fpkm": "FPKM, TPM or the like",
    "array": "array intensities",
    "centred": "gene-centred values",
    "unknown": "values of unknown units",
}
_NEGATIVE_WHEN_CENTRED = 0.2


def kind_of_values(cohort: Cohort) -> Kind:
    """Give the kind of the values as they stand."""
    if cohort.facts.centred and np.mean(cohort.values < 0) > _NEGATIVE_WHEN_CENTRED:
        return "centred"
    units = cohort.facts.units
    return "counts" if units in LENGTH_BIASED else units if units == "array" or units == "unknown" else "fpkm"


def with_best_lengths(cohort: Cohort, notes: list[Note]) -> Cohort:
    """Give read counts and CPM a length for every gene. The values stay, since tumours are known by them."""
    corrected, said = correct_for_length(cohort.take(slice(1)), "fpkm")
    notes += said
    return replace(cohort, features=corrected.features)


def order_cautions(cohort: Cohort) -> Iterator[Note]:
    """Say what may have changed the order of the genes."""
    facts = cohort.facts
    if facts.centred:
        yield caution(
            "gene-centred",
            f"{facts.source} may be centred or scaled by gene: {facts.centred}. That changes the order of genes within "
            "a sample, on which pairs rest; give the values from before.",
        )
    if facts.lengths_given and facts.units == "unknown":
        yield caution(
            "lengths-unused",
            f"The gene lengths were not used: if {facts.source} holds counts or CPM, say so with {option('units')}.",
        )


def ordered_values(cohort: Cohort, genes: Sequence[str], *, per_length: bool) -> np.ndarray:
    """Give samples by genes, probes averaged and nothing floored. Depth is left in, as it changes no order."""
    facts = cohort.facts
    if per_length:
        length = cohort.features["length"].to_numpy(float)
        values = to_linear(cohort.values, facts.scale) / np.where(length > 0, length, np.nan)
        cohort = replace(cohort, values=values, facts=replace(facts, scale="linear"))
    # Probes are averaged on a logarithmic scale, whichever scale they came on.
    averaged = facts.units == "array" and cohort.features["gene"][cohort.features["gene"] != ""].duplicated().any()
    return gene_matrix(cohort, genes, "mean", log2=bool(averaged))


def floored_log2(cohort: Cohort, genes: Sequence[str]) -> np.ndarray:
    """Give the values by which stability is judged: log2 of FPKM, CPM or intensity, floored at 1."""
    if has_lengths(cohort):
        cohort = to_units(cohort, "fpkm")
    elif cohort.facts.units == "tpm":
        cohort = _tpm_as_fpkm(cohort)
    elif cohort.facts.units in RAW_COUNTS:
        cohort = to_units(replace(cohort, facts=replace(cohort.facts, centred="")), "cpm")
    facts = cohort.facts
    if facts.scale != "linear" and facts.units in ("array", "unknown"):
        return np.maximum(gene_matrix(cohort, genes, "mean") * np.log2(LOG_BASE[facts.scale]), 0)
    if facts.units == "array":
        return gene_matrix(cohort, genes, "mean", log2=True)
    linear = replace(cohort, values=to_linear(cohort.values, facts.scale), facts=replace(facts, scale="linear"))
    return np.log2(np.maximum(gene_matrix(linear, genes, "mean"), 1))


def _tpm_as_fpkm(cohort: Cohort) -> Cohort:
    """Divide by the mean length of a sample's transcripts, so that counts and their TPM find the same genes stable."""
    as_reads = replace(cohort, facts=replace(cohort.facts, units="cpm", units_evidence=""))
    if not needs_lengths(as_reads):
        return cohort
    length, tpm = with_best_lengths(as_reads, []).features["length"], to_linear(cohort.values, cohort.facts.scale)
    kilobases = np.nansum(tpm * length.to_numpy(), axis=1) / np.nansum(tpm, axis=1) / 1e3
    return replace(cohort, values=tpm / kilobases[:, None], facts=replace(cohort.facts, scale="linear"))


def gene_lengths(cohort: Cohort, genes: Sequence[str]) -> dict[str, float]:
    """Give the genes' lengths, if the cohort has them."""
    lengths = cohort.features.groupby("gene")["length"].max() if has_lengths(cohort) else pd.Series(dtype=float)
    return lengths.reindex(genes).dropna().to_dict()
