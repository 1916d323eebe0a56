"""Network simulation and mixtures beside RACIPE-1.0, Jia et al. 2019, and known proportions."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope
from emtscope.circuits.scaling import scaled, scores_of
from emtscope.circuits.steady.mixing import COMPONENTS, PAPER_MIXTURES
from emtscope.mixtures.curve import TRIAL_FRACTIONS, constants
from emtscope.mixtures.result import OFF_CURVE, UNLIKE

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "scripts")]
from networks import all_stable, integrate, replayed  # noqa: E402
from refit_mixture import Lines  # noqa: E402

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


def simulated_mixtures(ensemble: object) -> None:
    print("\n## Mixtures\n")
    print(
        "The paper's mixtures of simulated states (five ratios, three replicates, 20,000 states each), whose errors "
        "it gives as 0.04 to 1.37 points. The test is circular there and here, since mixtures and signatures share "
        "their states.\n"
    )
    print(
        "| Mixture | Mean error on its own curve, points | With all three free | Mixed linearly, own curve "
        "|\n|---|---|---|---|"
    )
    for kind, designs in PAPER_MIXTURES.items():
        errors = []
        for components, mixing in ((kind, "log"), ("all", "log"), (kind, "linear")):
            levels = pd.DataFrame({
                i: emtscope.mix_states(ensemble, dict(zip(COMPONENTS, design, strict=True)), mixing=mixing, seed=i)
                for i, design in enumerate(designs * 3)
            })  # fmt: skip
            table = emtscope.mixture_of_states(
                levels, ensemble, components=components, mixing=mixing, cells=20_000
            ).table
            errors.append(f"{100 * np.abs(table.iloc[:, :3] - np.array(designs * 3)).max(axis=1).mean():.2f}")
        print(f"| {kind} | {' | '.join(errors)} |")


def real_mixtures() -> None:
    lines, limits = Lines(DATA), constants()["held_out"]["built-in"]
    breast = [(e, m) for e in ("BT20", "BT474", "ZR751", "MDAMB468", "HCC1937") for m in ("SUM1315", "MDAMB231")]
    print(
        "\nReal cell lines, mixed in silico at 10 to 90%, against the built-in references refitted without both "
        "lines. The method (one of about twenty variants of panel size, loss and training lines) was chosen on these "
        "same data, so expect somewhat larger errors on others. Hybrid lines are those that the EMT metric calls "
        "E/M, or whose NCI-60 label is E/M; both are model-labelled. The other lines include blood cancers and "
        "melanomas, which are like neither reference.\n"
    )
    print(
        "| Lines | Mixtures | Mean error; bias toward M, points | Mixtures beyond the threshold | Hybrid lines: off "
        "the curve; unlike both | Other lines: the same |\n|---|---|---|---|---|---|"
    )
    for name, label in {
        "hpa_cell_lines": "Human Protein Atlas, TPM",
        "nci60_rnaseq": "NCI-60, RNA-seq",
        "breast_lines": "Breast lines, counts (not in the fit)",
        "nci60_u133a": "NCI-60, arrays (fractions withheld)",
    }.items():
        found, distance = lines.held_out(name, breast if name == "breast_lines" else lines.pairs(name))
        threshold = limits["arrays" if "u133a" in name else "RNA-seq"]["threshold"]
        labels = lines.labels.loc[name]
        hybrid = labels.index[labels["nci60_label" if "nci60" in name else "call"] == "E/M"]
        verdict = emtscope.mixture(lines.cohorts[name]).table["verdict"]
        far = (
            f"{(own == OFF_CURVE).sum()}; {(own == UNLIKE).sum()} of {len(own)}"
            for own in (verdict[hybrid], verdict.drop(hybrid))
        )
        print(
            f"| {label} | {found.size:,} | {100 * np.abs(found - TRIAL_FRACTIONS).mean():.1f}; "
            f"{100 * (found - TRIAL_FRACTIONS).mean():+.1f} | {(distance > threshold).mean():.0%} | {' | '.join(far)} |"
        )


def own_references() -> None:
    logged = pd.read_csv(DATA / "emt-metric" / "gse17708_log10.tsv.gz", sep="\t", index_col=0)
    mixes = pd.DataFrame({i: np.log10((10 ** logged.iloc[:, i] + 10 ** logged.iloc[:, i - 3]) / 2) for i in range(3)})
    real = pd.read_csv(DATA / "cells" / "mcf7_hs27_mixtures.tsv.gz", sep="\t", index_col=0).groupby("symbol").max()
    print(
        "\nWith the samples' own ends as references. A549 (GSE17708) is mixed in silico, untreated with 72 hours of "
        "TGF-beta. MCF7 and HS27 (Wang et al. 2015) were mixed physically; their shares are model-labelled, from "
        "probes specific to one line. For one pair of NCI-60 lines with references from the other platform, the mean "
        f"error is {100 * constants()['held_out']['same lines']['error']:.1f} points.\n"
    )
    print("| Mixtures | References | True share of M | Verdicts | Found |\n|---|---|---|---|---|")
    for label, samples, name, ends, truth in (
        ("A549", mixes, "Built in", None, "0.50"),
        ("A549", mixes, "Its triplicates", logged.iloc[:, [0, 1, 2, -3, -2, -1]], "0.50"),
        ("A549", mixes, "One pair", logged.iloc[:, [2, -1]], "0.50"),
        ("MCF7 and HS27", real[["mix_1", "mix_2"]], "One pair", real[["MCF7", "HS27"]], "0.51, 0.72"),
    ):
        table = emtscope.mixture(samples, references=ends).table
        found = ", ".join(f"{share:.2f}" for share in table["f_m"].dropna()) or "withheld"
        print(f"| {label} | {name} | {truth} | {'; '.join(table['verdict'].unique())} | {found} |")


if __name__ == "__main__":
    replays()
    emt26 = emtscope.simulate("emt26")
    ensemble_figures(emt26)
    simulated_mixtures(emt26)
    real_mixtures()
    own_references()
