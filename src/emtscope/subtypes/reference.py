"""Centre each tumour by itself, on the mean expression of a reference cohort of colon cancers."""

from dataclasses import replace
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort, to_linear
from emtscope.genes.reference import exon_lengths

TUMOURS = 456
LEAST_LIKENESS = 0.55
"""The least correlation with the reference over the subtypes' genes. All of its own tumours reach that."""
_WELL_EXPRESSED = 3
_FEWEST_ANCHORS = 2000


@cache
def reference_means() -> pd.Series:
    """Give each gene's mean log2(TPM + 1) in TCGA-COAD's tumours, as fitted by ``scripts/refit_subtypes.py``."""
    with (files(__package__) / "reference_means.tsv").open(encoding="utf-8") as file:
        return pd.read_csv(file, sep="\t", comment="#", index_col="gene", keep_default_na=False)["mean"]


def why_unfit(cohort: Cohort) -> str:
    """Say why the reference cannot centre these data; empty if it may."""
    if cohort.facts.units == "array":
        return "the stored reference is of RNA-seq, and does not fit arrays"
    if len(_anchors(cohort)) < _FEWEST_ANCHORS:
        return "the data have too few genes to be scaled to the stored reference"
    return ""


def centred_on_reference(cohort: Cohort, genes: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """Give samples by ``genes`` in log2 units above the reference, and each sample's correlation with it.

    Each sample is first scaled so that its well-expressed genes, short and long alike, read as the reference's do.
    That takes out the units, and the part of a protocol's bias that goes with length.
    """
    means, anchors = reference_means(), _anchors(cohort)
    held = genes.intersection(means.index).intersection(cohort.features["gene"].unique())
    values = np.maximum(to_linear(cohort.values, cohort.facts.scale), 0)
    linear = replace(cohort, values=values, facts=replace(cohort.facts, scale="linear"))
    length = np.log2(exon_lengths().reindex(means.index).fillna(exon_lengths().median()))
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        ratios = pd.DataFrame(np.log2(gene_matrix(linear, anchors, "mean") / (2 ** means[anchors].to_numpy() - 1)))
        # Tukey's resistant line, which the genes that make a subtype hardly move.
        x = length[anchors].to_numpy()
        short, long = x <= np.quantile(x, 1 / 3), x >= np.quantile(x, 2 / 3)
        rise = ratios.loc[:, long].median(axis=1) - ratios.loc[:, short].median(axis=1)
        slope = rise.to_numpy()[:, None] / (np.median(x[long]) - np.median(x[short]))
        level = (ratios - slope * x).median(axis=1).to_numpy()[:, None]
        scaled = gene_matrix(linear, held, "mean") / np.exp2(level + slope * length[held].to_numpy())
        logged = pd.DataFrame(np.log2(scaled + 1), columns=held)
        likeness = logged.corrwith(means[held], axis=1).to_numpy()
    return (logged - means[held]).reindex(columns=genes).to_numpy(), likeness


def _anchors(cohort: Cohort) -> list[str]:
    means = reference_means()
    return means.index[(means > _WELL_EXPRESSED) & means.index.isin(cohort.features["gene"])].tolist()
