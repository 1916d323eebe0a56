"""Measure, on the reference data, how often units are told apart and how often calls match their labels.

python scripts/measure_accuracy.py [REFERENCE_DATA]
"""

import os
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope
from emtscope.cohort import LENGTH_BIASED
from emtscope.prepare.frames import as_cohort

COUNTS = [
    "colorectal/tcga_coad_counts.tsv.gz",
    "colorectal/gse50760_counts.tsv.gz",
    "breast/tcga_brca_counts.tsv.gz",
    "calibration/breast_lines_counts.tsv.gz",
    "formats/geo/GSE104836_raw_counts_GRCh38.p13_NCBI.tsv.gz",
    "formats/tables/SRP029880.raw_counts.tsv",
    "formats/tables/mouse_count_table.txt.gz",
]
CORRECTED = [
    "calibration/hpa_cell_lines_tpm.tsv.gz",
    "calibration/tcga_type_medians.tsv.gz",
    "calibration/nci60_rnaseq_log2fpkm.tsv.gz",
    "breast/scanb_log2fpkm.tsv.gz",
]
ARRAYS = [
    "emt-metric/gse17708_log10.tsv.gz",
    "breast/gse3143_log2.tsv.gz",
    "breast/gse31448_log2.tsv.gz",
    "colorectal/gse24549_log2.tsv.gz",
]
SAMPLES_ALONE = 15


def by_gene(path: Path) -> pd.DataFrame:
    data = emtscope.read_expression(path)
    return pd.DataFrame(data.X.T, data.var["gene"], data.obs_names).drop("", errors="ignore").groupby(level=0).max()


def verdict(table: pd.DataFrame, biased: bool) -> str:
    units = as_cohort(table, {}).facts.units
    return "undecided" if units == "unknown" else "right" if (units in LENGTH_BIASED) == biased else "wrong"


def units(data: Path) -> None:
    counts = [by_gene(data / file) for file in COUNTS]
    cpm = [table / table.sum() * 1e6 for table in counts]
    lengths = pd.read_csv(data / "colorectal/tcga_coad_genes.tsv.gz", sep="\t", index_col=0)["length"]
    rates = [table.div(lengths, axis=0).dropna() for table in counts]
    forms = {
        "Counts": (counts, True),
        "CPM": (cpm, True),
        "log2(CPM + 1), 2 decimals": ([np.log2(table + 1).round(2) for table in cpm], True),
        "CPM, 1 decimal": ([table.round(1) for table in cpm], True),
        "TPM made from those counts": ([table / table.sum() * 1e6 for table in rates], False),
        "Published TPM and FPKM": ([by_gene(data / file) for file in CORRECTED], False),
        "Arrays by gene symbol": ([by_gene(data / file) for file in ARRAYS], False),
    }
    print("| Values | Cohorts: right / undecided / wrong | Samples alone |\n|---|---|---|")
    for name, (tables, biased) in forms.items():
        alone = [
            t.iloc[:, [i]] for t in tables for i in np.unique(np.linspace(0, t.shape[1] - 1, SAMPLES_ALONE, dtype=int))
        ]
        tallies = [Counter(verdict(table, biased) for table in group) for group in (tables, alone)]
        print(f"| {name} |", " | ".join(f"{t['right']} / {t['undecided']} / {t['wrong']}" for t in tallies), "|")


def calls(data: Path) -> None:
    stored = pd.read_csv(data / "calibration/expected.tsv.gz", sep="\t", index_col=["set", "sample"])
    files = {
        "nci60_u133a": "emt-metric/nci60_u133a_gcrma.tsv.gz",
        "nci60_rnaseq": CORRECTED[2],
        "hpa_cell_lines": CORRECTED[0],
        "tcga_type_medians": CORRECTED[1],
        "breast_lines": COUNTS[3],
        "gse17708": ARRAYS[0],
    }
    ours = pd.concat(
        {name: emtscope.score(emtscope.read_expression(data / file)).table for name, file in files.items()}
    ).loc[stored.index]
    same, apart = (ours["call"] == stored["call"]).sum(), (ours["mu"] - stored["mu"]).abs().max()
    print(f"\n{same} of {len(stored)} stored calls; mu within {apart:.3f}")
    labelled = stored["nci60_label"].notna() & stored.index.get_level_values("set").str.startswith("nci60")
    right = (ours["call"] == stored["nci60_label"])[labelled]
    for by in (right.index.get_level_values(0), ours["firmness"][labelled], stored["nci60_label"][labelled]):
        print(right.groupby(by).agg(right="sum", of="size").to_string(header=False))


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data"))
    units(folder)
    calls(folder)
