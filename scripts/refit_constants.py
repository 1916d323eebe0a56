"""Refit the constants that emtscope ships, from the reference data.

    python scripts/refit_constants.py [--check] [REFERENCE_DATA]

Writes typical.tsv and lengths.tsv in genes/data, and scores/mu/constants.json; with --check it only compares them.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from refitting import PACKAGE, main
from scipy.optimize import minimize
from scipy.special import expit

from emtscope.genes.reference import PREDICTOR_PROBES
from emtscope.genes.resolve import resolve

# Table 1B of George et al. 2017, and CRIP2, which stands in the authors' own list of twenty.
NORMALIZERS = [
    "SLC25A42", "SNX13", "TAF4B", "CRIP2", "CDK2", "MBNL1", "NEURL1B", "ANG", "PPFIBP1", "PACSIN1", "LRRTM1",
    "TMEM182", "CSMD1", "ZNF503-AS2", "CCNF", "DIRC1", "MBTPS2", "RNF150", "RC3H2", "UBE3C",
]  # fmt: skip


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0)


def fit_typical(data: Path, ranks: pd.DataFrame, lengths: pd.Series) -> pd.DataFrame:
    """Give each gene's percentile by mean rank, and mark steady genes that are long or short for their expression."""
    percentile = (ranks.mean(axis=1).rank() - 1) / len(ranks)
    spread = sum(
        np.log2(read(data / "calibration" / name) + 1).std(axis=1)
        for name in ("hpa_cell_lines_tpm.tsv.gz", "tcga_type_medians.tsv.gz")
    )
    expressed = percentile.index[percentile >= 0.5].intersection(lengths.index).intersection(spread.dropna().index)
    steady = expressed[spread[expressed] < spread[expressed].median()]
    place = lengths[steady].groupby(np.floor(percentile[steady] * 20)).rank(pct=True)
    length_class = ((place > 0.75).astype(int) - (place <= 0.25)).reindex(ranks.index, fill_value=0)
    return pd.DataFrame({"percentile": percentile, "length_class": length_class}).rename_axis("gene")


def gene_lengths(data: Path, listed: pd.Series) -> pd.Series:
    """Give GENCODE 36 exon lengths by current symbol: those ``listed``, then those that GDC files imply."""
    implied = []
    for path in sorted((data / "formats" / "gdc").glob("*star_gene_counts.tsv.gz")):
        rows = pd.read_csv(path, sep="\t", comment="#", index_col=0).query("fpkm_unstranded > 0")
        depth = rows["unstranded"][rows["gene_type"] == "protein_coding"].sum()
        implied.append(rows["unstranded"] * 1e9 / depth / rows["fpkm_unstranded"])
    others = pd.concat(implied, axis=1).mean(axis=1)
    names = resolve(listed.index.tolist(), "symbol")["gene"].to_numpy()
    lengths = pd.concat([
        listed.set_axis(np.where(names != "", names, listed.index)),
        others.set_axis(resolve(others.index.tolist(), "ensembl")["gene"]),
    ])  # fmt: skip
    return lengths.groupby(level=0).first().drop("").round().astype(int).rename("length").rename_axis("gene")


def quantiles(genes: pd.DataFrame, predictors: pd.DataFrame, ranks: pd.DataFrame) -> pd.DataFrame:
    """Place each predictor within its sample, then on the pooled reference ranks of the same genes."""
    shared = genes.index.intersection(ranks.index)
    pooled = ranks.loc[shared].to_numpy().ravel()
    below = {gene: (genes.loc[shared] < predictors.loc[gene]).mean() for gene in predictors.index}
    return pd.DataFrame({gene: np.quantile(pooled, p) / len(ranks) for gene, p in below.items()}, index=genes.columns)


def fit_ramp(q: pd.Series, target: pd.Series) -> dict[str, float]:
    """Find the start and end of the ramp from the lowest to the highest training value, by least squares on a grid."""
    low, high, grid = target.min(), target.max(), np.arange(101) / 100
    q, truth = q.to_numpy(), target[q.index].to_numpy()
    errors = {
        (start, end): ((low + (high - low) * np.clip((q - start) / (end - start), 0, 1) - truth) ** 2).sum()
        for start in grid
        for end in grid[grid > start]
    }
    start, end = min(errors, key=errors.__getitem__)
    return {"q0": start, "q1": end, "low": low, "high": high}


def fit_coefficients(training: pd.DataFrame) -> np.ndarray:
    """Refit the ordinal regression, as a check on the authors' coefficients."""
    x = np.column_stack([training["CLDN7"], training["VIM"] / training["CDH1"]])
    label = training["label"].map({"E": 0, "E/M": 1, "M": 2}).to_numpy()

    def deviance(theta: np.ndarray) -> float:
        cuts, eta = np.array([-np.inf, *theta[:2], np.inf]), x @ theta[2:]
        return -2 * np.log(np.maximum(expit(cuts[label + 1] + eta) - expit(cuts[label] + eta), 1e-300)).sum()

    options = {"xatol": 1e-9, "fatol": 1e-13, "maxiter": 20_000, "maxfev": 20_000}
    return minimize(deviance, [-1, 1, 0.1, -0.1], method="Nelder-Mead", options=options).x


def fit(data: Path) -> dict[Path, str]:
    ranks = read(data / "calibration" / "reference_ranks.tsv.gz")
    lengths = read(data / "colorectal" / "tcga_coad_genes.tsv.gz")["length"]
    metric = data / "emt-metric"
    training = read(metric / "nci60_labels_expected.tsv").join(
        pd.read_csv(metric / "NCI60_MLR_reference.csv", index_col=0)
    )
    training = training.set_index("cell_line")
    array = read(metric / "nci60_u133a_gcrma.tsv.gz").dropna(subset="symbol")
    symbols = resolve(array.pop("symbol").tolist(), "symbol")["gene"].to_numpy()
    sequenced = read(data / "calibration" / "nci60_rnaseq_log2fpkm.tsv.gz")

    on_array = array.loc[list(PREDICTOR_PROBES.values())].set_axis(list(PREDICTOR_PROBES))
    q = pd.concat([
        quantiles(array.groupby(symbols).max(), on_array, ranks),
        quantiles(sequenced, sequenced.loc[list(PREDICTOR_PROBES)], ranks),
    ])  # fmt: skip
    q = q[q.index.isin(training.index)]
    means = array.mean(axis=1)
    ratio = training["VIM"] / training["CDH1"]
    constants = {
        "rank": {gene: fit_ramp(q[gene], training[gene]) for gene in PREDICTOR_PROBES},
        "training_ratio": {"low": round(ratio.min(), 3), "high": round(ratio.max(), 3)},
        "normalizers": {
            gene: {"probe": probes.idxmax(), "mean": round(probes.max(), 6)}
            if len(probes := means[symbols == gene])
            else None
            for gene in NORMALIZERS
        },
    }
    print("Coefficients a1, a2, b1, b2 refitted:", fit_coefficients(training).round(6))
    header = "# Fitted by scripts/refit_constants.py; see docs/scores.md for the method and the sources.\n"
    table = fit_typical(data, ranks, lengths).to_csv(sep="\t", float_format="%.5f", lineterminator="\n")
    return {
        PACKAGE / "genes" / "data" / "typical.tsv": header + table,
        PACKAGE / "genes" / "data" / "lengths.tsv": header
        + gene_lengths(data, lengths).to_csv(sep="\t", lineterminator="\n"),
        PACKAGE / "scores" / "mu" / "constants.json": json.dumps(constants, indent=2) + "\n",
    }


if __name__ == "__main__":
    sys.exit(main(fit, __doc__))
