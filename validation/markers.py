"""Compare the marker methods with JAGS, R and Busch et al. 2018, and test them on simulated truth."""

import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

import emtscope
from emtscope.markers.accuracy.priors import read_priors
from emtscope.markers.cutpoints.search import lausen_schumacher

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).resolve().parents[2] / "shared/data")) / "clinical"
OUTCOME = {"time": "time", "event": "status"}
TESTS = ["marker", "nodes", "imaging"]
PRIORS = dict.fromkeys(TESTS[1:], "se=60-70,sp=95-99")
SIMULATED = OUTCOME | {"base": ["age", "nodes"], "marker": "marker", "horizon": 5}
Row = tuple[str, str, str]


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name, sep="\t")


def expected(name: str) -> dict:
    return json.loads((DATA / f"expected_{name}.json").read_text())


def posteriors() -> Iterator[Row]:
    gaps, shares, cases = [], [], expected("lca")
    forms = {"beta": "beta{a}/{b}", "uniform": "uniform{low}-{high}"}
    for case in cases.values():
        tests = list(case["se_prior"])
        priors = [
            f"{t}:{k}=" + forms[p["dist"]].format(**p) for k in ("se", "sp") for t, p in case[f"{k}_prior"].items()
        ]
        loaded = [f"{t}:se" for t in case["loadings_class1"]] + [f"{t}:sp" for t in case["loadings_class0"]]
        ours = emtscope.marker_accuracy(read(case["data"]), tests=tests, priors=priors, dependent=loaded).estimates
        theirs = pd.DataFrame(
            [case["posterior"][name] for name in (ours["parameter"] + "." + ours["test"]).fillna("prev")]
        )
        gaps.append((ours["mean"] - theirs["mean"]).abs())
        shares.append(gaps[-1] / (4 * np.hypot(ours["mcse"], theirs["mcse"]) + 1e-4))
    yield (
        f"Posterior means of {len(cases)} models, against JAGS",
        "within 4 Monte Carlo errors + 0.0001",
        f"differ by {pd.concat(gaps).max():.4f} at most; the worst uses {pd.concat(shares).max():.0%} of that "
        "tolerance",
    )
    for name, loglik in {
        "dentistry": -7465.385,
        "myocardial": -180.698,
        "hiv": -629.883,
        "carcinoma": -317.257,
    }.items():
        table = read(f"lca_{name}.tsv")
        ours = emtscope.marker_accuracy(table, tests=table.columns[:-1], ess=400).models["max_loglik"][0]
        yield f"Highest log-likelihood, {name}", f"{loglik:.3f}", f"{ours:.4f}"


def increments() -> Iterator[Row]:
    gaps, cases = [], expected("increment")
    for case in cases.values():
        table = read(case["data"])
        derived = {f"log1p({name})": np.log1p(table[name]) for name in table.filter(["pgr", "nodes"])}
        derived |= {f"I(marker<{cut})": (table["marker"] < cut) * 1 for cut in (0.52, 0.85) if "marker" in table}
        ours = emtscope.marker_increment(
            table.assign(**derived), **OUTCOME, base=case["base"].split("+"), risk_cuts=case["cuts"], bootstrap=0,
            **{name: case[name] for name in ("marker", "horizon", "ties")},
        ).statistics()["estimate"]  # fmt: skip
        theirs = pd.Series({
            "c_base": case["c_base"]["c_half"], "c_new": case["c_new"]["c_half"], "lr_chisq": case["lr_chisq"],
            "nri_event": case["nri_km"]["event"], "nri_nonevent": case["nri_km"]["nonevent"], "idi": case["idi_ipcw"],
        })  # fmt: skip
        gaps.append((ours[theirs.index] - theirs).abs().max(skipna=False))
    yield (
        f"C-index, NRI, IDI and likelihood ratio of {len(cases)} cases, against R",
        "within 1e-6",
        f"{np.max(gaps):.0e}",
    )
    theirs = read("expected_sweep_gbsg.tsv").rename(columns={"c_half": "c_new", "idi_ipcw": "idi"})
    options = {"base": ["nodes4", "size20"], "marker": "pgr", "positive": "low", "horizon": 1826, "cuts": theirs["cut"]}
    ours = emtscope.marker_cutpoints(
        read("surv_gbsg.tsv"), **OUTCOME, **options, risk_cuts=[0.4, 0.5, 0.6], bootstrap=0
    )
    yield (
        "Nine cuts of the progesterone receptor, against R",
        "within 1e-6",
        f"{(ours.cuts - theirs).abs().max().max():.0e}",
    )
    staged = {"stage": "stage", "n_stage": "n_stage", "marker": "marker", "horizon": 1826}
    ours = emtscope.marker_increment(read("surv_stage_simulated.tsv"), **OUTCOME, **staged).statistics()
    theirs = pd.DataFrame(expected("bootstrap")["refit"]).T.rename({"idi_ipcw": "idi"})
    worst = (ours - theirs)[["lower", "upper"]].abs().div(theirs["sd"], axis=0).max().max()
    yield "Bootstrap limits of six statistics, against R", "within 0.4 SD", f"{worst:.2f} SD"
    half, tied = ours["estimate"][["c_base", "tied_base"]]
    yield (
        "C-index of stage alone (Busch's; ours in simulated patients)",
        "0.45",
        f"{half:.2f}; {half - tied / 2:.2f} if ties count 0",
    )


def published() -> Iterator[Row]:
    best = emtscope.marker_cutpoints(read("surv_dlbcl.tsv"), **OUTCOME, marker="mge", positive="low", bootstrap=0).best
    yield "DLBCL: highest value below the best cut, against maxstat", "0.1860526", f"{best['highest_below']:.7f}"
    yield "DLBCL: its statistic", "3.1772", f"{best['z']:.4f}"
    yield (
        "DLBCL: Lausen and Schumacher's p",
        "0.03548",
        f"{best['p_lausen_schumacher']:.5f}; {lausen_schumacher(3.1772, 0.1):.5f} from maxstat's statistic; "
        f"{best['p_corrected']:.3f} by permutation",
    )
    result = emtscope.marker_accuracy(read("lca_busch_rebuilt_052.tsv"), tests=TESTS, priors=PRIORS, dependent="each")
    means = result.estimates.query("test == 'marker'").groupby("parameter")["mean"]
    ours = ", ".join(f"{kind.title()} {own.min():.0%} to {own.max():.0%}" for kind, own in means)
    yield "Busch's Table 2 (ours: a model-labelled rebuilding at cut 0.52)", "Se 46% to 57%, Sp 14% to 49%", ours
    gap = result.conflicts.sort_values("p", kind="stable").iloc[0]
    yield (
        f"There, {gap['check']}",
        f"the priors allow {gap['lower']:.0f} to {gap['upper']:.0f}",
        f"{gap['observed']:.0f}",
    )


def share(hits: list) -> str:
    return f"{np.mean(hits):.1%}"


def credible_intervals(dependent: str, runs: int) -> Iterator[Row]:
    """Draw the truth from the priors, under which 95% intervals must cover 95% of the time."""
    covered, alarms, priors = [], [], read_priors(PRIORS, TESTS)
    for seed in range(runs):
        rng = np.random.default_rng([1, seed])
        truth = np.concatenate([prior.draw(rng, 1) for prior in priors.all])
        c, ill = np.abs(rng.normal(size=(2, 3))) * (dependent == "all"), (rng.random(400) < truth[0]).astype(int)
        intercept = ndtri([1 - truth[4:], truth[1:4]]) * np.sqrt(1 + c**2)
        results = intercept[ill] + c[ill] * rng.normal(size=(400, 1)) + rng.normal(size=(400, 3)) > 0
        table = pd.DataFrame(results * 1, columns=TESTS).value_counts().reset_index()
        if (table[TESTS].nunique() == 2).all():
            found = emtscope.marker_accuracy(table, tests=TESTS, priors=PRIORS, dependent=dependent, ess=400, seed=seed)
            covered.append((found.estimates["lower"] < truth) & (truth < found.estimates["upper"]))
            alarms.append((found.conflicts["p_holm"] < 0.05).any())
    name = f"`--dependent {dependent}`, {len(covered)} cohorts of 400"
    yield f"Credible intervals that cover the truth, {name}", "95%", share(covered)
    yield f"False alarms of prior conflict, {name}", "5% at most", share(alarms)


def cohort(n: int, seed: int, effect: float, *, confounded: bool = True) -> pd.DataFrame:
    rng = np.random.default_rng([2, seed])
    age, nodes = rng.normal(size=n), rng.random(n) < 0.45
    marker = rng.normal(size=n) + confounded * (0.5 * age + nodes)
    death, lost = rng.exponential(20 / np.exp(0.5 * age + 0.7 * nodes + effect * marker)), rng.uniform(1, 12, n)
    return pd.DataFrame(
        {
            "age": age,
            "nodes": nodes * 1,
            "marker": marker,
            "time": np.minimum(death, lost),
            "status": (death <= lost) * 1,
        }
    )


def bootstrap_intervals(runs: int) -> Iterator[Row]:
    names = ["c_base", "c_new", "c_gain", "auc_new", "nri_event", "nri_nonevent", "idi"]
    truth = emtscope.marker_increment(cohort(200_000, runs, 0.5), **SIMULATED, bootstrap=0).statistics()["estimate"][
        names
    ]
    covered = []
    for seed in range(runs):
        found = emtscope.marker_increment(cohort(188, seed, 0.5), **SIMULATED, bootstrap=300, seed=seed).statistics()
        covered.append((found["lower"][names] <= truth) & (truth <= found["upper"][names]))
    ours = ", ".join(f"`{name}` {rate:.1%}" for name, rate in pd.DataFrame(covered).mean().items())
    yield f"Bootstrap limits that cover the value in 200,000 patients, {runs} cohorts of 188", "95%", ours


def useless_markers(runs: int) -> Iterator[Row]:
    for base, label in (([], "alone"), (SIMULATED["base"], "that follows the base predictors")):
        options = SIMULATED | {"base": base, "permutations": 99, "bootstrap": 0}
        best = pd.DataFrame(
            emtscope.marker_cutpoints(cohort(100, seed, 0, confounded=bool(base)), **options, seed=seed).best
            for seed in range(runs)
        )
        ours = f"{share(best['p_corrected'] <= 0.05)}; uncorrected, {share(best['lr_p'] <= 0.05)}"
        yield f"Best cut with corrected p of 0.05 or less: a useless marker {label}, {runs} cohorts of 100", "5%", ours


def show(*groups: Iterator[Row]) -> None:
    print("\n| Figure | Expected | emtscope |\n|---|---|---|")
    for rows in groups:
        for row in rows:
            print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    print("# Judging a marker")
    if DATA.is_dir():
        show(posteriors(), increments(), published())
        print(
            "\nThree figures do not reproduce. Busch's Table 2 implies that at least 46% of patients are positive, "
            "where the paper has 6%. Its C-index of 45% fits giving tied risks no credit. And maxstat leaves a "
            "patient censored at the time of an event out of that risk set; emtscope keeps them in, as the log-rank "
            "test does."
        )
    else:
        print("\nThe comparisons with JAGS and R were not made: set EMTSCOPE_REFERENCE_DATA.")
    print("\nSeeded simulations. Over 200 cohorts, a rate of 95% has a standard error of 1.5 points; over 500, of 1.")
    show(
        credible_intervals("none", 200), credible_intervals("all", 100), bootstrap_intervals(200), useless_markers(500)
    )
    print(
        "\nBootstrap limits of NRI are wider than they need be, and those of the C-index a little narrow, as they "
        "surround a figure that is not corrected for optimism."
    )
