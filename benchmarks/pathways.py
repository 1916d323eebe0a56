"""Pathway scores against gseapy, and an atlas of 11,000 samples."""

import time
from importlib.util import find_spec

import numpy as np
import pandas as pd
from measure import alone
from scipy.special import ndtri

import emtscope
from emtscope.atlas.fitting.gene_lists import STABLE
from emtscope.genes.reference import typical

GENES, SETS = 10_000, 50
NAMES = {"gsva": "GSVA", "poisson": "GSVA, Poisson", "ssgsea": "ssGSEA", "singscore": "singscore"}


def cohort(samples: int, platform: int = 0) -> pd.DataFrame:
    """Give unrounded log2 values, samples by genes, with five factors and a shift of each gene for the platform."""
    usual = typical()["percentile"]
    usual = usual.iloc[np.argsort(~usual.index.isin(STABLE), kind="stable")[:GENES]]
    rng, effects = np.random.default_rng([samples, platform]), np.random.default_rng(0).laplace(0, 0.2, (5, GENES))
    values = rng.normal(0, 0.4, (samples, GENES))
    values += 8 + 2 * ndtri(usual.clip(0.001, 0.999).to_numpy()) + np.random.default_rng(platform).normal(0, 0.7, GENES)
    for row in values:
        row += rng.normal(size=5) @ effects
    return pd.DataFrame(values, [f"P{platform}S{i}" for i in range(samples)], usual.index, copy=False)


def gene_sets(genes: pd.Index) -> dict[str, list[str]]:
    rng = np.random.default_rng(0)
    return {f"set {i}": list(rng.choice(genes, rng.integers(30, 201), replace=False)) for i in range(SETS)}


def ours(method: str, samples: int) -> float:
    data = cohort(samples)
    options = {"method": "gsva", "kernel": "poisson", "units": "counts"} if method == "poisson" else {"method": method}
    data, sets = np.exp2(data).round() if method == "poisson" else data, gene_sets(data.columns)
    emtscope.score_pathways(data.head(300), sets, **options)
    start = time.process_time()
    assert emtscope.score_pathways(data, sets, threads=1, **options).table.notna().all(axis=None)
    return time.process_time() - start


def peer(method: str, samples: int) -> float:
    import gseapy

    data = cohort(samples).T
    sets, start = gene_sets(data.index), time.process_time()
    getattr(gseapy, method)(data, sets, threads=1)
    return time.process_time() - start


def fit(samples: int) -> float:
    cohorts = [cohort(round(samples * share), platform) for platform, share in enumerate((0.65, 0.2, 0.15))]
    emtscope.fit_atlas(cohorts[1].head(30))
    start = time.process_time()
    emtscope.fit_atlas(cohorts)
    return time.process_time() - start


def place(samples: int) -> float:
    atlas, data = emtscope.fit_atlas([cohort(150, 0), cohort(150, 1)]), cohort(samples)
    sets, start = gene_sets(data.columns), time.process_time()
    emtscope.place_in_atlas(data, atlas, sets=sets)
    return time.process_time() - start


def row(step: str, samples: int, cost: tuple[float, float], against: str = " | ", growth: str = "") -> None:
    print(f"| {step} | {samples:,} | {cost[0]:.2f} | {against} | {growth} | {cost[1]:,.0f} |")


def main() -> None:
    print("# Pathways and the atlas\n")
    print(
        f"CPU time on one thread from a DataFrame of {GENES:,} simulated, unrounded genes to the scores of {SETS} "
        "sets, once imports and compilation are done. The peer is gseapy. An atlas has three cohorts and is fitted "
        "with all its diagnostics; placing includes ASIS and neighbourhoods. Peak memory includes the data.\n"
    )
    print("| Step | Samples | CPU, s | gseapy, s | Times faster | Growth at ten times | Peak MB |")
    print("|---|---|---|---|---|---|---|")
    for method, name in NAMES.items():
        small, against = alone(ours, method, 500), " | "
        if method in ("gsva", "ssgsea"):
            seconds = alone(peer, method, 500)[0] if find_spec("gseapy") else None
            against = "not measured | " if seconds is None else f"{seconds:.1f} | {seconds / small[0]:.0f}"
        row(name, 500, small, against)
        if method != "singscore":
            large = alone(ours, method, 5000)
            row(name, 5000, large, growth=f"{large[0] / small[0]:.1f}")
    for step, case, samples in (("Fit an atlas", fit, 1100), ("Place samples", place, 200)):
        small, large = alone(case, samples), alone(case, 10 * samples)
        row(step, samples, small)
        row(step, 10 * samples, large, growth=f"{large[0] / small[0]:.1f}")


if __name__ == "__main__":
    main()
