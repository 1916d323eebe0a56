"""Refit the mean expression of colon cancers on which ``subtype`` centres each tumour.

    python scripts/refit_subtypes.py [--check] [REFERENCE_DATA]

Writes subtypes/reference_means.tsv, or with --check only compares it with a new fit. No subtype label is used.
"""

import sys
from pathlib import Path

import pandas as pd
from refitting import PACKAGE, main

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import read_values
from emtscope.subtypes.reference import TUMOURS

CREDIT = (
    f"# Mean log2(TPM + 1) of {TUMOURS} primary tumours of TCGA-COAD, from the TCGA Research Network's open-access\n"
    "# HTSeq counts (Genomic Data Commons, February 2022). Written by scripts/refit_subtypes.py.\n"
)


def fit(data: Path) -> dict[Path, str]:
    cohort = read_values([data / "colorectal" / "tcga_coad_counts.tsv.gz"], {})
    tissue = pd.read_csv(data / "colorectal" / "tcga_coad_samples.tsv", sep="\t", index_col=0)["tissue"]
    tumours, _ = correct_for_length(cohort.select((tissue[cohort.samples.index] == "tumour").to_numpy()))
    assert len(tumours.samples) == TUMOURS
    genes = sorted(set(tumours.features["gene"]) - {""})
    means = pd.DataFrame({"gene": genes, "mean": gene_matrix(tumours, genes, "mean", log2=True).mean(axis=0)})
    table = means.to_csv(sep="\t", index=False, float_format="%.2f", lineterminator="\n")
    return {PACKAGE / "subtypes" / "reference_means.tsv": CREDIT + table}


if __name__ == "__main__":
    sys.exit(main(fit, __doc__))
