"""Network simulation beside RACIPE-1.0 and Jia et al. 2019."""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
from page import table_of

import emtscope
from emtscope.circuits.scaling import scaled, scores_of
from emtscope.core.wording import all_of

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "tests")]
from networks import all_stable, integrate, replayed  # noqa: E402

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
NAMES = ["E", "hybrid I", "hybrid II", "M"]


def replays() -> list[tuple]:
    rows = []
    for name, seed in [*(("emt26", seed) for seed in range(5)), ("toggle_switch", 0), ("repressilator", 0)]:
        runs = DATA / "racipe" / "reference"
        ensemble = emtscope.simulate(
            DATA / f"racipe/topologies/{name}.topo", parameters=runs / f"{name}_parameters.dat.gz", seed=seed
        )
        found, there = replayed(runs, name, ensemble)
        rows.append((name, seed, there, found, len(ensemble.states) - found, "yes" if all_stable(ensemble) else "NO"))
    return rows


def basin_gaps() -> np.ndarray:
    many, gaps = emtscope.simulate("emt26", models=12, starts=2000, seed=5), []
    for model, states in many.states.groupby("model"):
        parameters = many.parameters.iloc[model - 1, 3:].to_numpy(dtype=float)
        ends = integrate(many.plan.network, parameters, 500, model, until=400)
        nearest = np.linalg.norm(ends[:, None] - states.iloc[:, 3:].to_numpy(), axis=2).argmin(axis=1)
        gaps += list(np.abs(np.bincount(nearest, minlength=len(states)) / 500 - states["basin"]))
    return 100 * np.array(gaps)


def over_seeds(name: str) -> np.ndarray:
    """Give seeds by E, hybrid and M, in percent."""
    runs = (emtscope.simulate(name, seed=seed).phenotypes.set_index("phenotype") for seed in range(5))
    return 100 * np.array([run["share"][["E", "hybrid", "M"]] for run in runs])


def tristable(**genes: str) -> int:
    saved = DATA / "dynamics/networks/core_ESHRMR"
    names = emtscope.simulate(f"{saved}.topo", parameters=f"{saved}_parameters.dat", **genes).state_phenotypes
    return sum(sorted(own) == ["E", "M", "hybrid"] for _, own in names.groupby("model")["phenotype"])


def mean_scores(ensemble: emtscope.Ensemble) -> list[tuple]:
    genes = ensemble.levels[["CLDN7", "VIM", "CDH1"]]
    means = genes.groupby(ensemble.state_phenotypes["phenotype"]).mean().loc[NAMES].to_numpy()
    rows = [("The paper", 0.59, 0.76, 1.12, 1.71)]
    for scaling in ("nci60-balanced", "nci60", "raw"):
        mu = scores_of(scaled(means, genes.mean().to_numpy(), genes.std().to_numpy(), scaling))["mu"]
        rows.append((f"`{scaling}`", *("withheld" if np.isnan(one) else f"{one:.2f}" for one in mu)))
    return rows


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    replayed_rows, gaps, seeds = replays(), basin_gaps(), {name: over_seeds(name) for name in ("grhl4", "tamres")}
    ensemble = emtscope.simulate("emt26", match=DATA / "emt-metric/nci60_u133a_gcrma.tsv.gz")
    toggle = emtscope.simulate(DATA / "racipe/topologies/toggle_switch.topo", models=100_000, starts=100)
    shares, matched, sets = ensemble.phenotypes["share"][:4], ensemble.match.table.iloc[-2], tristable()
    there, found = np.sum([row[2:4] for row in replayed_rows], axis=0)
    claims = [
        ("On RACIPE-1.0's saved parameters, its stable states are found", f"{found / there:.1%}"),
        (
            "Every state reported is stable, by separate code",
            "Yes" if all(row[-1] == "yes" for row in replayed_rows) else "NO",
        ),
        ("Shares of starts agree with plain integration in small steps", f"Mean gap {gaps.mean():.1f} points"),
        (
            "Phenotype shares of grhl4 and tamres agree over five seeds",
            f"Within {max(np.ptp(own, axis=0).max() for own in seeds.values()):.1f} points",
        ),
        ("Models that Sahoo et al. 2021 chose as E, hybrid and M get those three names", f"{sets} of 100"),
        ("States of emt26 resemble NCI-60 cell lines", f"{matched['share']:.0%} of them"),
        ("States of networks with shuffled signs mostly do not", f"At most {matched['shuffled_highest']:.0%}"),
        ("The four mean scores of Jia et al. 2019 reproduce", "No"),
    ]
    bistable = toggle.multistability.set_index("states")["share"][2]
    toggles = [
        ("Bistable models", "22.7%", f"{bistable:.1%}"),
        ("Correlation of the two genes", -0.78, f"{toggle.levels.corr().iloc[0, 1]:.2f}"),
    ]
    spread = [
        (name, phenotype, f"{own.min():.1f}", f"{own.max():.1f}")
        for name, runs in seeds.items()
        for phenotype, own in zip(("E", "hybrid", "M"), runs.T, strict=True)
    ]
    print(f"""# Stable states and phenotypes of networks

{table_of("Claim | Result", claims)}
## Stable states

Parameters saved by RACIPE-1.0 were replayed. Its states count if Newton's method finds them stable (model-labelled), \
and
are found if one of ours lies within 0.01 log2. Ours are checked from the rates and a numerical Jacobian.

{table_of("Network | Seed | RACIPE's stable states | Found | Further states | All ours stable", replayed_rows)}
Fresh toggle switches, 3,000 of RACIPE's and 100,000 of ours:

{table_of("Quantity | RACIPE-1.0 | emtscope", toggles)}
Each state's share of the starts was compared with 500 runs in small Euler steps, in 12 models of emt26. The largest gap
is {gaps.max():.1f} points; sampling alone gives a mean gap of about 1.5 and a largest of about 4.

## Phenotypes

Percent of the states, in five runs of 10,000 models:

{table_of("Network | Phenotype | Lowest | Highest", spread)}
The repository of Sahoo et al. (csbBSSE/TamRes) holds 100 models of tamres with an E, a hybrid and an M state each. \
Three
of them do not have three stable states. {sets} get those names on the axis between the two teams, and
{tristable(e_genes="MIR200", m_genes="ZEB1")} with `--e-genes MIR200 --m-genes ZEB1`. The width of a peak, 2.5 \
standard deviations, was
chosen with these models and the twelve built-in networks in view, so this is no independent test; 2 and 3 name about \
80.

In 10,000 models of emt26, the paper's four clusters hold \
{all_of([f"{share:.1%} ({name})" for name, share in zip(NAMES, shares, strict=True)])}
of the states. **Its four mean scores do not reproduce**, since it does not say how simulated levels enter the metric:

{table_of("Scaling | E | hybrid I | hybrid II | M", mean_scores(ensemble))}
## Match with real samples

The states of that run were set against 59 NCI-60 cell lines on {ensemble.match.genes["used"].sum()} genes. \
{matched["share"]:.0%} resemble one of three
clusters of lines, against {matched["shuffled_lowest"]:.0%} to {matched["shuffled_highest"]:.0%} in 20 networks with \
shuffled signs.""")


if __name__ == "__main__":
    main()
