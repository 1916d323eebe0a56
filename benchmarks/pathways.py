"""Pathway scores against gseapy, and an atlas of 11,000 samples."""

import time
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
from measure import alone
from scipy.special import ndtri

import emtscope
from emtscope.atlas.fitting.gene_lists import STABLE
from emtscope.genes.reference import typical

warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
GENES, SETS, FEW = 10_000, 50, 500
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
    seconds = []
    for _ in range(5 if samples <= FEW else 1):
        start = time.process_time()
        assert emtscope.score_pathways(data, sets, threads=1, **options).table.notna().all(axis=None)
        seconds.append(time.process_time() - start)
    return float(np.median(seconds))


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


def row(step: str, samples: int, cost: tuple[float, float], against: str = "", growth: str = "") -> str:
    return f"| {step} | {samples:,} | {cost[0]:.2f} | {against} | {growth} | {cost[1]:,.0f} |"


def main() -> None:
    rows, claims = [], {}
    for method, name in NAMES.items():
        small, against = alone(ours, method, FEW), ""
        if method in ("gsva", "ssgsea"):
            seconds = alone(peer, method, FEW)[0] if find_spec("gseapy") else None
            against = "not measured" if seconds is None else f"{seconds:.1f}"
            claims[f"{name} is faster than gseapy's"] = f"{seconds / small[0]:.0f} times" if seconds else against
        rows.append(row(name, FEW, small, against))
        if method != "singscore":
            large = alone(ours, method, 10 * FEW)
            rows.append(row(name, 10 * FEW, large, growth=f"{large[0] / small[0]:.1f}"))
            if method == "gsva":
                claims["GSVA of ten times as many samples takes longer by"] = f"{large[0] / small[0]:.1f} times"
    for step, case, samples in (("Fit an atlas", fit, 1100), ("Place samples", place, 200)):
        small, large = alone(case, samples), alone(case, 10 * samples)
        rows += [row(step, samples, small), row(step, 10 * samples, large, growth=f"{large[0] / small[0]:.1f}")]
        claims[f"{step}: CPU time for {10 * samples:,} samples"] = f"{large[0]:.0f} s"
    print("# Pathways and the atlas\n\n| Claim | Result |\n|---|---|")
    print(*(f"| {claim} | {result} |" for claim, result in claims.items()), sep="\n")
    print(
        f"\nCPU time on one thread from a DataFrame of {GENES:,} simulated, unrounded genes to the scores of {SETS} "
        f"sets, once imports and compilation are done; emtscope's for {FEW} samples is the median of five runs. An "
        "atlas has three cohorts and is fitted with all its diagnostics; placing includes pathway scores and "
        "neighbourhoods. Peak memory includes the data.\n"
    )
    print("| Step | Samples | CPU, s | gseapy, s | Growth at ten times | Peak MB |\n|---|---|---|---|---|---|")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
