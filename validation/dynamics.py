"""Courses, limit cycles, noise and signals against SciPy, a Fokker-Planck solution, sRACIPE and AUTO-07p.

EMTSCOPE_REFERENCE_DATA names the folder that holds ``dynamics``.
"""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import emtscope

DATA = (
    Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
    / "dynamics"
)
FOLD_FILES = {
    "toggle_A": 20,
    "core6_exTGFB": 40,
    "repressilator_A": None,
    "emt26_TGFbeta": 20,
    "emt26_TGFbeta_held": 40,
}


class Check(NamedTuple):
    """The largest departure from a reference, and the most that is allowed."""

    what: str
    reference: str
    departure: float
    allowed: float


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name, sep="\t")


def replay(network: str, models: object = None, **options: object) -> emtscope.Ensemble:
    parameters = read(f"models/{next((DATA / 'models').glob(f'{network}_parameters*')).name}")
    parameters = parameters if models is None else parameters[parameters["model"].isin(models)]
    with warnings.catch_warnings(action="ignore", category=emtscope.EmtscopeWarning):
        return emtscope.simulate(DATA / "networks" / f"{network}.topo", parameters=parameters, **options)


def worst(differences: object) -> float:
    return float(np.abs(np.asarray(differences, float)).max())


def courses(networks: tuple[str, ...] = ("toggle", "repressilator", "six_types", "emt26")) -> Iterator[Check]:
    for network in networks:
        true = np.log2(read(f"trajectories/{network}.tsv").set_index(["model", "time"]))
        start = true.xs(0, level="time").reset_index()
        found = replay(network, start["model"], course=50, from_states=start).dynamics["courses"]
        found = found.set_index(["model", "time"]).loc[true.index, true.columns]
        yield Check(f"Courses of {network}, log2", "SciPy's DOP853 at 1e-11", worst(found - true), 1e-3)
    true = np.log2(read("trajectories/toggle_ramp.tsv").set_index("time")[["A", "B"]])
    ramp = replay("toggle", [2], signal="A=0.1-10", ramp=200, from_states=true[:1].assign(model=2)).dynamics["ramps"]
    found = ramp.set_index("time").loc[true.index, true.columns]
    yield Check("Ramp of the toggle, log2", "SciPy's DOP853 at 1e-11", worst(found - true), 1e-3)


def cycles(networks: tuple[str, ...] = ("repressilator", "emt26")) -> Iterator[Check]:
    for network in networks:
        true, found = read(f"cycles/{network}.tsv").set_index("model"), replay(network).dynamics["cycles"]
        # A model can have two cycles, of which the reference holds one.
        error = (found["period"] / found["model"].map(true["period"]) - 1).abs()
        nearest = found.loc[error.sort_values().index].drop_duplicates("model").set_index("model").reindex(true.index)
        levels = true.filter(regex="^(low|high)_").columns
        yield Check(f"Periods of {network}, relative", "shooting", worst(nearest["period"] / true["period"] - 1), 1e-4)
        yield Check(f"Extremes of {network}'s cycles, log2", "shooting", worst(nearest[levels] - true[levels]), 2e-3)
        if network == "repressilator":
            unstable = read("cycles/repressilator_stability.tsv").query("growth_rate > 0")["model"]
            wrong = len(set(unstable) ^ set(found["model"]))
            yield Check("Of 1,000 repressilators, cycles missed or false", "eigenvalues at the only root", wrong, 0)


def toggle_noise(cells: int = 40_000) -> Iterator[Check]:
    true, reference = read("noise/toggle_summary.tsv").query("method == 'fokker_planck'"), "Fokker-Planck equation"
    ensemble = replay("toggle", [2], noise=list(true["noise"]), cells=cells, noise_time=1600)
    low, ends = ensemble.states["state"][ensemble.states["A"].idxmin()], ensemble.dynamics["noisy_cells"]
    rates = ensemble.dynamics["switching"].pivot(index="noise", columns="from", values="rate")[[low, 3 - low]]
    departure = worst(rates.to_numpy() / true[["rate_1_2", "rate_2_1"]].to_numpy() - 1)
    yield Check("Switching rates of the toggle, relative", reference, departure, 0.15)
    shares = ensemble.dynamics["state_shares"].query("state == @low")["share"].to_numpy()
    yield Check("Shares of the toggle's states", reference, worst(shares - true["share_1"]), 0.01)
    chances = [
        (ends[row.gene][ends["noise"] == row.noise] <= np.log2(row.level)).mean() - row.fokker_planck
        for row in read("noise/toggle_distribution.tsv").itertuples()
    ]
    yield Check("Distribution function of the toggle's levels", reference, worst(chances), 0.01)


def emt26_noise() -> Iterator[Check]:
    true = read("noise/emt26_model44.tsv").query("method == 'fine'").pivot(index="noise", columns="quantity")["value"]
    ensemble = replay("emt26", [44], noise=list(true.index), cells=6_000, noise_time=1200, look_every=1, starts=2000)
    states, reference = read("noise/emt26_model44_states.tsv").set_index("state"), "the same equation at step 0.01"
    number = [states.sub(row).abs().max(axis=1).idxmin() for _, row in ensemble.levels.iterrows()]
    shares = ensemble.dynamics["state_shares"].pivot(index="noise", columns="state", values="share")
    departure = worst(shares.to_numpy() - true[[f"share_{state}" for state in number]].to_numpy())
    yield Check("Shares of an emt26 model's states, labelled once a time unit", reference, departure, 0.015)
    rates = ensemble.dynamics["switching"].merge(
        ensemble.dynamics["state_shares"].rename(columns={"state": "from"}), on=["noise", "from"]
    )
    overall = (rates["rate"] * rates["share"]).groupby(rates["noise"]).sum()
    yield Check("Its switches per time unit, relative", reference, worst(overall / true["switches_per_time"] - 1), 0.1)
    ends, medians = ensemble.dynamics["noisy_cells"].set_index("noise"), ensemble.summaries.medians
    places = (1 / (1 + medians / np.exp2(ends[medians.index]))).groupby("noise").mean()
    yield Check("Its genes' mean x / (x + M)", reference, worst(places - true[places.columns]), 0.015)


def annealing(cells: int = 2048) -> Iterator[Check]:
    true, halving = read("noise/toggle_annealing.tsv").set_index("model"), list(35.36 / 2.0 ** np.arange(8))
    for column, what, options in (
        ("slow", "lowering by 0.85", {"noise": [35.36]}),
        ("halving", "halving", {"noise": halving}),
        ("same_scheme", "halving and clipping, as sRACIPE", {"noise": halving, "clip_noise": True}),
    ):
        ensemble = replay("toggle", true.index, anneal=True, unscaled_noise=True, cells=cells, **options)
        low = ensemble.states.sort_values("A").drop_duplicates("model")[["model", "state"]]
        shares = ensemble.dynamics["state_shares"].query("noise == 0").merge(low).set_index("model")["share"]
        yield Check(f"Annealed shares of 16 toggles, {what}", "a separate program", worst(shares - true[column]), 0.05)


def folds(name: str, **options: object) -> dict[str, int]:
    """Count the points of AUTO-07p that were found within 1e-4, and the points found besides."""
    true, (network, gene, *held), last = read(f"folds/{name}.tsv"), name.split("_"), FOLD_FILES[name]
    models = range(1, last + 1) if last else true["model"]
    found = replay(network, models, signal=gene, held=bool(held), **options).dynamics["folds"]
    same = (found[["model", "kind"]].to_numpy()[:, None] == true[["model", "kind"]].to_numpy()).all(axis=2)
    same &= np.abs(found["signal"].to_numpy()[:, None] / true["fold"].to_numpy() - 1) < 1e-4
    ending = np.broadcast_to(true.get("ends_stable_state", 1) == 1, len(true))
    return {
        "Points": len(true),
        "Found": same.any(axis=0).sum(),
        "That end a stable state": ending.sum(),
        "Of those, found": (same.any(axis=0) & ending).sum(),
        "Further points found": (~same.any(axis=1)).sum(),
    }


def sweeps(name: str) -> tuple[int, int]:
    """Count the models with the same outcome, at signals within one step of the grid."""
    true, (network, gene, *held) = read(f"folds/{name}_sweep.tsv").set_index("model"), name.split("_")
    found = replay(network, true.index, signal=gene, held=bool(held)).dynamics["hysteresis"].set_index("model")
    steps = np.log10(
        found[["switches_at", "returns_at"]].to_numpy() / true[["first_high", "first_low_again"]].to_numpy()
    )
    return ((found["outcome"] == true["outcome"]) & ~(np.abs(steps) > 0.101).any(axis=1)).sum(), len(true)


def circuit() -> Iterator[Check]:
    departure = worst(
        emtscope.simulate_lu2013().folds["signal"].to_numpy() / read("folds/lu2013_folds.tsv")["SNAIL"] - 1
    )
    yield Check("The four folds of lu2013, relative", "AUTO-07p 0.9.2", departure, 1e-4)


def main() -> None:
    checks = [*courses(), *cycles(), *toggle_noise(), *emt26_noise(), *annealing(), *circuit()]
    points = pd.DataFrame({name: folds(name) for name in FOLD_FILES}).T
    total, swept = points.sum(), {name: sweeps(name) for name in ("core6_exTGFB", "emt26_TGFbeta_held")}
    print("# Network dynamics\n\n| Claim | Result |\n|---|---|")
    within = sum(check.departure <= check.allowed for check in checks)
    print(f"| Courses, cycles and noise agree with their references | {within} of {len(checks)} checks below |")
    print(f"| Folds and Hopf points of AUTO-07p are found, within 1e-4 | {total['Found']} of {total['Points']} |")
    print(
        "| The same, of those that end a stable state "
        f"| {total['Of those, found']} of {total['That end a stable state']} |"
    )
    for name, (agreeing, models) in swept.items():
        print(f"| Sweeps of {name.replace('_', ', ')} agree with a separate program | {agreeing} of {models} models |")
    print(
        "\nEvery run replays saved models through `simulate`. Shooting solves for a periodic orbit with SciPy at "
        "1e-10, and the Fokker-Planck equation was solved on 240 by 240 cells. The separate program and the run at "
        "step 0.01 use the same methods as emtscope, so they check its code and not its methods.\n"
    )
    print("| Quantity | Reference | Largest departure | Allowed |\n|---|---|---|---|")
    for check in checks:
        print(f"| {check.what} | {check.reference} | {check.departure:.2g} | {check.allowed:g} |")
    print(
        "\n## Folds\n\nSignals run from 0.01 to 100. AUTO-07p 0.9.2 started from the stable states of up to 161 "
        "signals with 600 starts each, and emtscope from its defaults. A point is missed when no start lies on its "
        "curve. The further points lie on curves that AUTO-07p did not follow.\n"
    )
    print(f"| Network and signal | {' | '.join(points.columns)} |\n|{'---|' * (points.shape[1] + 1)}")
    for name, row in points.iterrows():
        print(f"| {name.replace('_', ', ')} | {' | '.join(map(str, row))} |")
    others = [sum(folds(name, seed=seed)["Found"] for name in FOLD_FILES) for seed in (1, 2, 3)]
    print(f"\nThe starts are random. Seeds 1, 2 and 3 find {others[0]}, {others[1]} and {others[2]} of the points.")


if __name__ == "__main__":
    main()
