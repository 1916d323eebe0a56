"""``cancer_emt`` as a score: which samples get it, and why the others do not."""

import numpy as np
import pandas as pd

from emtscope.clinical.patients import normal_tissue
from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.core.errors import NotComputableError
from emtscope.genes.published import TAN_2014
from emtscope.genes.signatures import Gene
from emtscope.scores.cancer import report
from emtscope.scores.cancer.model import FIBROBLAST, background, network
from emtscope.scores.cancer.spread import CANCER_EMT, CANCER_EMT_SD, CANCER_SHARE
from emtscope.scores.gene_lists import Members
from emtscope.scores.method import BulkSamples, Needs, Scored, ScoreMethod, first_remarks

_FEWEST_GENES = 5000
_SAMPLES_AT_ONCE = 100
_LEAST_OF_LISTS = 0.5
_LEAST_SHARE = 0.2
# The mean normalised value of the fibroblast markers.
_MANY_FIBROBLASTS = 5
_LOW_SHARE = f"under {_LEAST_SHARE:.0%} of the RNA seems to come from cancer cells"
_LIKE_FIBROBLASTS = "the sample is mesenchymal and rich in fibroblast genes, so cancer cells cannot be told from stroma"
MUCH_STROMA = (_LOW_SHARE, _LIKE_FIBROBLASTS)
"""The reasons for withholding that lie in what the sample is made of."""


def _of_samples(samples: BulkSamples, *_: Members) -> Scored:
    genes = background().table.index
    if (found := genes.isin(samples.measured.features["gene"]).sum()) < _FEWEST_GENES:
        raise NotComputableError(f"it needs {_FEWEST_GENES:,} of its reference genes and the data have {found:,}")
    # Ranks within a sample are all that is used, so any scale will do.
    starts = range(0, len(samples.cohort.samples), _SAMPLES_AT_ONCE)
    bands = (samples.cohort.take(slice(start, start + _SAMPLES_AT_ONCE)) for start in starts)
    estimates = pd.concat([estimate(gene_matrix(band, genes, "highest")) for band in bands], ignore_index=True)
    table, remarks = withheld(estimates)
    about = samples.cohort.samples
    normal, species = about.index[normal_tissue(about)], samples.cohort.facts.species
    details = {"reference_genes": found, "normal": normal, "species": species}
    return Scored(table.pop(CANCER_EMT).to_numpy(), remarks, table, details)


def estimate(values: np.ndarray) -> pd.DataFrame:
    """Give the three columns of each sample, and what ``withheld`` judges it by, from samples by background genes."""
    panel, fitted = background().panel, network()
    inputs = background().normalised(values)
    complete, held = fitted.filled(inputs), np.isfinite(inputs)
    state, share = fitted.predict(complete)
    return pd.DataFrame({
        CANCER_EMT: state,
        CANCER_EMT_SD: fitted.uncertainty(state, share),
        CANCER_SHARE: share,
        "detected": np.count_nonzero(values > np.fmin.reduce(values, axis=1, keepdims=True), axis=1),
        "of_lists": np.minimum(held.mean(axis=1), held[:, panel["marker"] != ""].mean(axis=1)),
        "fibroblasts": complete[:, panel["marker"] == FIBROBLAST].mean(axis=1),
    })  # fmt: skip


def withheld(estimates: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Blank what cannot be trusted, and give each sample's reason."""
    reasons = {
        f"under {_FEWEST_GENES:,} of its reference genes are detected": estimates["detected"] < _FEWEST_GENES,
        "under half of its genes or of its stromal markers have values": estimates["of_lists"] < _LEAST_OF_LISTS,
        _LOW_SHARE: estimates[CANCER_SHARE] < _LEAST_SHARE,
        _LIKE_FIBROBLASTS: (estimates[CANCER_EMT] > 0) & (estimates["fibroblasts"] > _MANY_FIBROBLASTS),
    }
    remarks = first_remarks(len(estimates), {reason: rows.to_numpy() for reason, rows in reasons.items()})
    table = estimates[[CANCER_EMT, CANCER_EMT_SD, CANCER_SHARE]].copy()
    table.loc[remarks != "", [CANCER_EMT, CANCER_EMT_SD]] = np.nan
    table.loc[(remarks != "") & (remarks != _LOW_SHARE), CANCER_SHARE] = np.nan
    return table, remarks


def _gene_lists() -> dict[str, list[Gene]]:
    panel = background().panel
    lists = {"cancer-cell EMT": panel.index, "stromal marker": panel.index[panel["marker"] != ""]}
    return {name: [Gene(gene, gene) for gene in sorted(genes)] for name, genes in lists.items()}


CANCER_CELLS = ScoreMethod(
    name=CANCER_EMT,
    label="Cancer-cell EMT",
    direction=1,
    gene_lists=_gene_lists(),
    needs=Needs(share_of_each_list=_LEAST_OF_LISTS),
    of_samples=_of_samples,
    methods_text=report.methods_text,
    citations=[TAN_2014],
    of_cancer_cells=True,
    made_for="tumour",
    columns=[CANCER_EMT_SD, CANCER_SHARE],
    findings=report.findings,
    section=report.section,
)
