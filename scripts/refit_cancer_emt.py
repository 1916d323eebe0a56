"""Refit the network behind ``cancer_emt`` on simulated mixtures of cancer cells and stroma.

    python scripts/refit_cancer_emt.py [--check] [REFERENCE_DATA]

Writes scores/cancer/genes.tsv and network.npz, or with --check only compares them with a new fit. The fit is seeded,
but another processor may round differently. No bulk tumour, outcome or data set of the validation's mixtures is used.
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from refitting import PACKAGE, main
from scipy.optimize import minimize

from emtscope.cohort.gene_matching import current_symbols
from emtscope.genes.signatures import CELL_LINE_EPITHELIAL, CELL_LINE_MESENCHYMAL
from emtscope.scores.cancer.model import EPITHELIAL, MESENCHYMAL, Background, Network, error_terms
from emtscope.scores.cancer.spread import INTERVAL_90

CREDIT = """\
# Fitted to cell lines (Human Protein Atlas; Marcotte et al. 2016), xenografts (Gao et al. 2015) and stromal cells
# (Human Protein Atlas; Tirosh et al. 2016; Li et al. 2022). The lists are those of Tan et al. 2014 for cell lines, and
# the rest of MSigDB's Hallmark EMT (Liberzon et al. 2015; CC BY 4.0). Written by scripts/refit_cancer_emt.py.
"""
HPA_LINES, KIDNEY = "hpa_cell_lines_tpm", "cells_kidney_li"
CANCER_SOURCES = (HPA_LINES, "breast_lines_marcotte", "pdx_brca", "pdx_crc")
STROMA_SOURCES = (HPA_LINES, "cells_normal_hpa", "cells_melanoma_tirosh", KIDNEY)
# Dirichlet parameters of the stroma's composition.
KINDS = {"fibroblast": 2, "mural": 0.5, "endothelial": 0.7, "myeloid": 1.2, "lymphoid": 1, "other": 0.15}
MARKERS_A_KIND, AXES, UNITS, EPOCHS, BATCH = 30, 30, 32, 25, 128
NETWORKS, MIXTURES = 10, 12_000
# Standard deviations, in log2 units.
INPUT_NOISE, STROMA_NOISE = 0.7, 1.0
# The root of the stroma's share is stretched, so that its errors weigh about as much as the state's.
SHARE_WEIGHT = 4
Random = np.random.Generator


class Profiles(NamedTuple):
    """Pure cell populations: per million by genes, and the ``file`` and ``kind`` of each."""

    values: np.ndarray
    about: pd.DataFrame

    def where(self, keep: pd.Series) -> "Profiles":
        return Profiles(self.values[keep], self.about[keep])


class Noise:
    """Standard normal values, cut from one long draw, since drawing them anew would take most of the fit's time."""

    def __init__(self, rng: Random) -> None:
        self.rng, self.drawn = rng, rng.standard_normal(1 << 20, dtype=np.float32)

    def __call__(self, rows: int, columns: int) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(self.drawn, columns)
        return windows[self.rng.integers(len(windows), size=rows)]


def read_profiles(data: Path) -> tuple[Profiles, Profiles, pd.Index]:
    """Give the cancer and the stromal profiles, over the genes that some of them express."""
    about = pd.read_csv(data / "cancer-cells/samples.tsv", sep="\t")
    is_cancer = (about["kind"] == "cancer") & about["file"].isin(CANCER_SOURCES)
    about = about[is_cancer | (about["kind"].isin(KINDS) & about["file"].isin(STROMA_SOURCES))]
    tables = {}
    for file, rows in about.groupby("file", sort=False):
        path = data / ("calibration" if file == HPA_LINES else "cancer-cells") / f"{file}.tsv.gz"
        tables[file] = pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False)[rows["sample"]]
    # The kidney's table leaves out the genes that it did not detect.
    genes = sorted(set.intersection(*(set(table.index) for file, table in tables.items() if file != KIDNEY)))
    joined = pd.concat({file: table.reindex(genes, fill_value=0) for file, table in tables.items()}, axis=1)
    values = per_million(joined[list(zip(about["file"], about["sample"], strict=True))].to_numpy(np.float32).T)
    cancer = about["kind"] == "cancer"
    kept = ((values[cancer] > 5).sum(axis=0) >= 3) | ((values[~cancer] > 10).sum(axis=0) >= 2)
    profiles = Profiles(per_million(values[:, kept]), about)
    return profiles.where(cancer), profiles.where(~cancer), pd.Index(genes, name="gene")[kept]


def per_million(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values * (1e6 / values.sum(axis=1, keepdims=True)))


def gene_roles(data: Path, cancer: Profiles, stroma: Profiles, genes: pd.Index) -> pd.DataFrame:
    """Mark the EMT genes, and for each kind of stromal cell the genes that most exceed nearly all cancer cells."""
    table = pd.DataFrame({"list": "", "marker": ""}, genes)
    sets = (data / "gene-sets/h.all.v2024.1.Hs.symbols.gmt").read_text("utf-8").splitlines()
    hallmark = next(line for line in sets if "MESENCHYMAL_TRANSITION" in line).split("\t")[2:]
    tan = {EPITHELIAL: CELL_LINE_EPITHELIAL, MESENCHYMAL: CELL_LINE_MESENCHYMAL}
    for name, listed in ({"hallmark": hallmark} | {key: [gene.symbol for gene in tan[key]] for key in tan}).items():
        table.loc[genes.isin(current_symbols(listed).values()), "list"] = name
    medians = {kind: np.median(stroma.values[stroma.about["kind"] == kind], axis=0) for kind in list(KINDS)[:-1]}
    level = np.log2(pd.DataFrame(medians, genes) + 1)
    excess = level.max(axis=1) - np.log2(np.quantile(cancer.values, 0.9, axis=0) + 1)
    for kind, own in excess.groupby(level.idxmax(axis=1)):
        table.loc[own.nlargest(MARKERS_A_KIND).index, "marker"] = kind
    return table


def mixtures(
    cancer: Profiles, stroma: Profiles, markers: np.ndarray, size: int, rng: Random
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Give batches of mixtures, with the cancer profile in each and its share."""
    chosen = rng.integers(len(cancer.values), size=size)
    nearly_pure = 1 - np.exp(rng.uniform(np.log(0.003), np.log(0.2), size))
    share = np.where(rng.random(size) < 0.7, rng.uniform(0.12, 0.9, size), nearly_pure).astype(np.float32)
    kinds = [kind for kind in KINDS if kind in set(stroma.about["kind"])]
    weights, noise = np.zeros((size, len(stroma.values)), np.float32), Noise(rng)
    for kind, part in zip(kinds, rng.dirichlet([KINDS[kind] / 4 for kind in kinds], size).T, strict=True):
        source = stroma.about["file"][own := stroma.about["kind"] == kind]
        equal_by_source = 0.5 / source.nunique() / source.map(source.value_counts())
        weights[:, own] = part[:, None] * rng.dirichlet(equal_by_source, size)
    for rows in np.array_split(np.arange(size), size // 200):
        # A patient's stroma is unlike any reference, in each gene and in how strongly it shows its markers.
        rest = weights[rows] @ stroma.values
        rest *= np.exp2(STROMA_NOISE * noise(*rest.shape))
        rest[:, markers] *= np.exp2(0.5 * noise(len(rows), 1))
        rest *= (1e6 * (1 - share[rows]) / rest.sum(axis=1))[:, None]
        yield share[rows, None] * cancer.values[chosen[rows]] + rest, chosen[rows], share[rows]


def examples(genes: Background, cancer: Profiles, stroma: Profiles, size: int, rng: Random) -> tuple[np.ndarray, ...]:
    """Give normalised mixtures, each with its state, the weighted root of its stromal share and its Hallmark mean."""
    batches = mixtures(cancer, stroma, np.flatnonzero(genes.table["marker"] != ""), size, rng)
    normalised = ((genes.normalised(values), *truth) for values, *truth in batches)
    inputs, chosen, share = map(np.concatenate, zip(*normalised, strict=True))
    pure = genes.normalised(cancer.values)
    state, hallmark = genes.pure_state(pure), pure[:, genes.panel["list"] == "hallmark"].mean(axis=1)
    return inputs, np.column_stack([state[chosen], SHARE_WEIGHT * np.sqrt(1 - share), hallmark[chosen]])


def train(inputs: np.ndarray, targets: np.ndarray, rng: Random) -> list[np.ndarray]:
    """Fit one network to centred data by Adam, with fresh noise on the inputs at every step."""
    scale, noise = float(np.sqrt(inputs.shape[1]) * inputs.std()), Noise(rng)
    inputs, targets = (inputs / scale).astype(np.float32), targets.astype(np.float32)
    starts = {(inputs.shape[1], UNITS): 1, (UNITS,): 0.3, (UNITS, targets.shape[1]): 0.1, (targets.shape[1],): 0}
    weights = [rng.normal(0, sd, shape).astype(np.float32) for shape, sd in starts.items()]
    hidden, hidden_bias, output, output_bias = weights
    moments, step = [np.zeros((2, *one.shape), np.float32) for one in weights], 0
    for epoch in range(EPOCHS):
        rate = 0.05 * (1 - epoch / EPOCHS)
        for rows in np.array_split(rng.permutation(len(inputs)), len(inputs) // BATCH):
            batch = inputs[rows] + INPUT_NOISE / scale * noise(len(rows), inputs.shape[1])
            units = np.maximum(batch @ hidden + hidden_bias, 0)
            error = (units @ output + output_bias - targets[rows]) / len(rows)
            back = (error @ output.T) * (units > 0)
            slopes = (
                batch.T @ back + 2e-5 * hidden,
                back.sum(axis=0),
                units.T @ error + 1e-3 * output,
                error.sum(axis=0),
            )
            step += 1
            for weight, slope, (mean, square) in zip(weights, slopes, moments, strict=True):
                mean += 0.1 * (slope - mean)
                square += 0.001 * (slope * slope - square)
                weight -= rate / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
                # Weights that decay into subnormal numbers would slow the processor many times over.
                for decaying in (weight, mean, square):
                    decaying[np.abs(decaying) < 1e-15] = 0
    return [hidden / scale, hidden_bias, output, output_bias]


def fit_network(genes: Background, cancer: Profiles, stroma: Profiles, size: int, count: int, rng: Random) -> Network:
    """Average ``count`` networks, which makes one with all their units."""
    inputs, targets = examples(genes, cancer, stroma, size, rng)
    centre, middle = inputs.mean(axis=0), targets.mean(axis=0)
    variance, axes = np.linalg.eigh(np.cov(inputs, rowvar=False))
    fits = [train(inputs - centre, targets - middle, rng) for _ in range(count)]
    hidden, hidden_bias, output, output_bias = zip(*fits, strict=True)
    hidden, hidden_bias, output = np.hstack(hidden), np.hstack(hidden_bias), np.vstack(output) / count
    # Weight decay leaves many units without any effect. The Hallmark output only helps the fit, and is dropped.
    live, unweighted = np.abs(output).max(axis=1) > 1e-6, np.array([1, 1 / SHARE_WEIGHT])
    return Network(
        centre, (axes * np.sqrt(np.abs(variance)))[:, -AXES:], hidden[:, live], hidden_bias[live],
        output[live, :2] * unweighted, (np.mean(output_bias, axis=0) + middle)[:2] * unweighted, np.zeros(3),
    )  # fmt: skip


def left_out(genes: Background, cancer: Profiles, stroma: Profiles, rng: Random) -> pd.DataFrame:
    """Predict mixtures of one cancer source and one stromal source from a fit without either, for each such pair."""
    found = []
    for sources in zip(CANCER_SOURCES, STROMA_SOURCES, strict=True):
        own = [part.about["file"] == source for part, source in zip((cancer, stroma), sources, strict=True)]
        inputs, targets = examples(genes, cancer.where(own[0]), stroma.where(own[1]), 1000, rng)
        fitted = fit_network(genes, cancer.where(~own[0]), stroma.where(~own[1]), 6000, 2, rng)
        state, share = fitted.predict(inputs)
        found.append(pd.DataFrame({"source": sources[0], "state": state, "share": share, "truth": targets[:, 0]}))
    return pd.concat(found, ignore_index=True)


def log_variance(predicted: pd.DataFrame) -> np.ndarray:
    """Fit the errors that remain once each source's mean error is removed, by Gaussian likelihood.

    Sources differ in how hard they are, and a user has just one. So the fit is widened until the 90% intervals hold
    90% of the errors in every source.
    """
    source, error = predicted["source"], predicted["state"] - predicted["truth"]
    error -= error.groupby(source).transform("mean")
    terms = error_terms(predicted["state"].to_numpy(), predicted["share"].to_numpy())
    slopes = minimize(lambda b: np.mean(terms @ b + error.to_numpy() ** 2 * np.exp(-terms @ b)), np.zeros(3)).x
    reach = (error.abs() * np.exp(-terms @ slopes / 2)).groupby(source).quantile(0.9).max()
    slopes[0] += 2 * np.log(reach / INTERVAL_90)
    return slopes


def prepare(data: Path, rng: Random) -> tuple[Background, Profiles, Profiles]:
    """Choose the genes, and put them in the order of their typical values."""
    cancer, stroma, names = read_profiles(data)
    table = gene_roles(data, cancer, stroma, names)
    batches = mixtures(cancer, stroma, np.flatnonzero(table["marker"] != ""), 1000, rng)
    logged = np.log2(np.vstack([values for values, _, _ in batches]) + 1)
    order = np.argsort(logged.mean(axis=0), kind="stable")
    table = table.iloc[order].assign(typical=np.sort(logged, axis=1).mean(axis=0, dtype=float).round(3))
    return Background(table), *(Profiles(part.values.take(order, axis=1), part.about) for part in (cancer, stroma))


def fit(data: Path) -> dict[Path, str | bytes]:
    rng = np.random.default_rng(0)
    genes, cancer, stroma = prepare(data, rng)
    network = fit_network(genes, cancer, stroma, MIXTURES, NETWORKS, rng)
    network = network._replace(log_variance=log_variance(left_out(genes, cancer, stroma, rng)))
    saved, folder = io.BytesIO(), PACKAGE / "scores" / "cancer"
    arrays = {
        name: one.astype(np.float16 if name == "hidden" else np.float32) for name, one in network._asdict().items()
    }
    np.savez_compressed(saved, **arrays)
    table = genes.table[["typical", "list", "marker"]].to_csv(sep="\t", float_format="%.3f", lineterminator="\n")
    return {folder / "genes.tsv": CREDIT + table, folder / "network.npz": saved.getvalue()}


if __name__ == "__main__":
    sys.exit(main(fit, __doc__))
