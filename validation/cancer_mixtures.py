"""Sums of real cancer and stromal profiles, in which the cancer cells' state is known. None of them was fitted."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matching import current_symbols

# Dirichlet parameters of the stroma's composition.
KINDS = {"fibroblast": 2, "mural": 0.5, "endothelial": 0.7, "myeloid": 1.2, "lymphoid": 1}
REPEATS, USUAL_SHARES = 10, (0.2, 0.9)
Stroma = dict[str, pd.DataFrame]
"""Genes by profiles, for each kind of cell."""


class Mixtures(NamedTuple):
    """Genes by samples, per million: ``bulk`` has ``REPEATS`` mixtures of each column of ``pure``, side by side."""

    pure: pd.DataFrame
    bulk: pd.DataFrame
    share: np.ndarray
    """Of the cancer cells."""
    fibroblasts: np.ndarray
    """Their share; that of all stroma where it is unsorted."""
    units: str = "tpm"


@cache
def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0)


def labels(data: Path, file: str) -> pd.DataFrame:
    return read(data / "cancer-cells/samples.tsv").loc[file].set_index("sample")


def profiles(data: Path, file: str, kind: str) -> pd.DataFrame:
    return read(data / f"cancer-cells/{file}.tsv.gz")[labels(data, file).query("kind == @kind").index]


def per_million(values: pd.DataFrame) -> pd.DataFrame:
    return values / values.sum() * 1e6


def mix(
    cancer: pd.DataFrame,
    stroma: Stroma,
    rng: np.random.Generator,
    shares: tuple[float, float] = USUAL_SHARES,
    *,
    paired: bool = False,
) -> Mixtures:
    """Add a random blend of stroma to each profile; if ``paired``, the stroma of the same name."""
    genes = cancer.index.intersection(next(iter(stroma.values())).index)
    pure, size = per_million(cancer.loc[genes]), REPEATS * cancer.shape[1]
    share, bulk = rng.uniform(*shares, size), np.repeat(pure.to_numpy(), REPEATS, axis=1)
    parts = rng.dirichlet([KINDS.get(kind, 1) for kind in stroma], size).T * (1 - share)
    bulk *= share
    for part, cells in zip(parts, stroma.values(), strict=True):
        own = np.equal.outer(cells.columns.to_numpy(), np.repeat(pure.columns.to_numpy(), REPEATS))
        weights = own if paired else rng.dirichlet(np.full(cells.shape[1], 0.5), size).T
        bulk += per_million(cells.loc[genes]).to_numpy() @ (weights * part)
    return Mixtures(pure, pd.DataFrame(bulk, genes).add_prefix("mixture "), share, parts[0])


def breast_stroma(data: Path) -> Stroma:
    return {kind: profiles(data, "cells_breast_wu", kind) for kind in KINDS}


def unfitted_carcinomas(data: Path, nci60: pd.DataFrame) -> pd.DataFrame:
    def key(name: str) -> str:
        return re.sub(r"^\w+:|/ATCC|\W", "", name).lower()

    fitted = {
        key(name) for file in ("hpa_cell_lines_tpm", "breast_lines_marcotte") for name in labels(data, file).index
    }
    return nci60[[name for name in nci60.filter(regex="^(RE|LC|BR|CO|PR|OV):") if key(name) not in fitted]]


def array_mixtures(data: Path, rng: np.random.Generator) -> Mixtures:
    probes = read(data / "emt-metric/nci60_u133a_gcrma.tsv.gz").dropna(subset="symbol")
    genes = probes["symbol"].map(current_symbols(probes["symbol"].unique().tolist()))
    lines = unfitted_carcinomas(data, probes).groupby(genes).max()
    lines, stroma = lines.align(profiles(data, "lcm_ovary_gse9899", "stroma"), join="inner", axis=0)
    # The two platforms are given one distribution, as they would have on one chip.
    usual = np.sort(lines, axis=0).mean(axis=1)
    stroma = stroma.rank(method="first").apply(lambda rank: usual[rank.astype(int) - 1])
    return mix(2**lines, {"stroma": 2**stroma}, rng)._replace(units="array")


SETS = {
    "A": ("Pancreatic xenografts (Gao et al. 2015)", "Five kinds of cell from breast tumours (Wu et al. 2021)"),
    "B": ("Malignant cell states of breast tumours (Wu et al. 2021)", "As in A"),
    "C": ("As in A", "As in A, but only 1 to 20% of the RNA"),
    "D": ("As in A", "The fibroblasts of A alone"),
    "E": ("Pancreatic xenografts (Moffitt et al. 2015)", "Each graft's own mouse stroma"),
    "F": ("As in E", "Cultured cancer-associated fibroblasts (Moffitt et al. 2015)"),
    "G": ("NCI-60 carcinoma lines that were not fitted, by RNA-seq", "As in A; the table lacks most stromal markers"),
    "H": ("The same lines on HG-U133A arrays", "Microdissected stroma of ovarian tumours (GSE9899)"),
}


def mixture_sets(data: Path, seed: int = 0) -> Iterator[tuple[str, Mixtures]]:
    """Give the mixtures of each of the ``SETS``."""
    rng, wu, moffitt = np.random.default_rng(seed), breast_stroma(data), "pancreas_moffitt_human"
    gao, grafts = profiles(data, "pdx_pdac", "cancer"), profiles(data, moffitt, "cancer").filter(like="PDX")
    yield "A", mix(gao, wu, rng)
    yield "B", mix(profiles(data, "cells_breast_wu", "cancer"), wu, rng)
    yield "C", mix(gao, wu, rng, (0.8, 0.99))
    yield "D", mix(gao, {"fibroblast": wu["fibroblast"]}, rng)
    yield "E", mix(grafts, {"stroma": profiles(data, "pancreas_moffitt_mouse", "stroma")}, rng, paired=True)
    yield "F", mix(grafts, {"fibroblast": profiles(data, moffitt, "fibroblast")}, rng)
    yield "G", mix(2 ** unfitted_carcinomas(data, read(data / "calibration/nci60_rnaseq_log2fpkm.tsv.gz")) - 1, wu, rng)
    yield "H", array_mixtures(data, rng)
