"""Network simulation beside RACIPE-1.0 and Jia et al. 2019."""

import os
import sys
from pathlib import Path

import numpy as np

import emtscope
from emtscope.circuits.scaling import scaled, scores_of

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests")]
from networks import all_stable, integrate, replayed  # noqa: E402

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
NAMES = ["E", "hybrid I", "hybrid II", "M"]


def percents(shares: object) -> str:
    return ", ".join(f"{100 * share:.1f}" for share in np.ravel(shares))


def replays() -> None:
    print("# Network simulation\n")
    print(
        "Replays of parameters saved by RACIPE-1.0. Its states count if Newton's method finds them stable "
        "(model-labelled), and ours are checked by separate code, from the rates and a numerical Jacobian.\n"
    )
    print(
        "| Network | Its stable states found within 0.01 log2 | Further states | All ours stable |\n|---|---|---|---|"
    )
    for name, seed in [*(("emt26", seed) for seed in range(5)), ("toggle_switch", 0), ("repressilator", 0)]:
        runs = DATA / "racipe" / "reference"
        ensemble = emtscope.simulate(
            DATA / f"racipe/topologies/{name}.topo", parameters=runs / f"{name}_parameters.dat.gz", seed=seed
        )
        found, there = replayed(runs, name, ensemble)
        print(
            f"| {name}, seed {seed} | {found:,} of {there:,} | {len(ensemble.states) - found} | "
            f"{'yes' if all_stable(ensemble) else 'NO'} |"
        )


def ensemble_figures(ensemble: object) -> None:
    shares, levels = ensemble.multistability.set_index("states")["share"], ensemble.levels
    variance = np.linalg.eigvalsh(levels.corr())[::-1] / levels.shape[1]
    toggle = emtscope.simulate(DATA / "racipe/topologies/toggle_switch.topo", models=100_000, starts=100)
    many = emtscope.simulate("emt26", models=12, starts=2000, seed=5)
    gaps = []
    for model, states in many.states.groupby("model"):
        ends = integrate(
            many.plan.network, many.parameters.iloc[model - 1, 3:].to_numpy(dtype=float), 500, model, until=400
        )
        nearest = np.linalg.norm(ends[:, None] - states.iloc[:, 3:].to_numpy(), axis=2).argmin(axis=1)
        gaps += list(np.abs(np.bincount(nearest, minlength=len(states)) / 500 - states["basin"]))
    rows = [
        ("emt26 models with 0 to 5 states, %", "0.1, 4.7, 56.3, 28.6, 7.5, 2.2", percents(shares[range(6)])),
        ("First two principal components, %", "66, 8", percents(variance[:2])),
        ("E, hybrid I, hybrid II and M, %", "44-45, 4-5, 5-8, 43-46", percents(ensemble.phenotypes["share"][:4])),
        (
            "Bistable toggle switches, %",
            "22.7 (RACIPE, 3,000 models)",
            percents(toggle.multistability.set_index("states")["share"][2]),
        ),
        ("Correlation of the toggle's genes", "-0.78 (RACIPE)", f"{toggle.levels.corr().iloc[0, 1]:.2f}"),
        (
            "Basins of 12 models against 500 runs each in small Euler steps: mean, largest gap in points",
            "about 1.5 and 4 from sampling alone",
            percents([np.mean(gaps), max(gaps)]),
        ),
    ]
    print("\nFresh ensembles (10,000 models of emt26), beside an earlier independent solver unless RACIPE is named:\n")
    print("| Figure | Reference | Ours |\n|---|---|---|", *(f"| {' | '.join(row)} |" for row in rows), sep="\n")
    print(
        "\n**The paper's four mean scores do not reproduce**, since it does not say how simulated levels enter the "
        "metric:\n"
    )
    print(
        "| Scaling | E | hybrid I | hybrid II | M |\n|---|---|---|---|---|\n| The paper | 0.59 | 0.76 | 1.12 | 1.71 |"
    )
    genes = levels[["CLDN7", "VIM", "CDH1"]]
    means = genes.groupby(ensemble.state_phenotypes["phenotype"]).mean().loc[NAMES].to_numpy()
    for scaling in ("nci60-balanced", "nci60", "raw"):
        mu = scores_of(scaled(means, genes.mean().to_numpy(), genes.std().to_numpy(), scaling))["mu"]
        print(f"| `{scaling}` | {' | '.join('withheld' if np.isnan(one) else f'{one:.2f}' for one in mu)} |")


if __name__ == "__main__":
    replays()
    ensemble_figures(emtscope.simulate("emt26"))
