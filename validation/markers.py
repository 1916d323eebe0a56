"""Compare the marker methods with JAGS, R and Busch et al. 2018, and test them on simulated truth."""

import json
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from page import table_of
from scipy.special import ndtri

import emtscope
from emtscope.markers.accuracy.priors import read_priors
from emtscope.markers.cutpoints.search import lausen_schumacher

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).resolve().parents[2] / "shared/data")) / "clinical"
OUTCOME = {"time": "time", "event": "status"}
TESTS = ["marker", "nodes", "imaging"]
PRIORS = dict.fromkeys(TESTS[1:], "se=60-70,sp=95-99")
SIMULATED = OUTCOME | {"base": ["age", "nodes"], "marker": "marker", "horizon": 5}
Section = tuple[list[tuple[str, str]], str]
"""Claims with their results, and the text that bears them out."""


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name, sep="\t")


def expected(name: str) -> dict:
    return json.loads((DATA / f"expected_{name}.json").read_text())


def posteriors() -> Section:
    gaps, in_errors, cases = [], [], expected("lca")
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
        in_errors.append(gaps[-1] / np.hypot(ours["mcse"], theirs["mcse"]))
    rows = []
    for name, source, loglik in (
        ("dentistry", "Dental X-rays (Espeland and Handelman 1989)", -7465.385),
        ("myocardial", "Myocardial infarction (Rindskopf and Rindskopf 1986)", -180.698),
        ("hiv", "HIV assays (Alvord et al. 1988)", -629.883),
        ("carcinoma", "Carcinoma slides (Holmquist et al. 1967)", -317.257),
    ):
        table = read(f"lca_{name}.tsv")
        ours = emtscope.marker_accuracy(table, tests=table.columns[:-1], ess=400).models["max_loglik"][0]
        rows.append((source, f"{loglik:.3f}", f"{ours:.3f}"))
    gaps = pd.concat(gaps)
    return [("Sensitivity, specificity and prevalence: largest difference from JAGS", f"{gaps.max():.4f}")], (
        f"{len(cases)} latent-class models were fitted by emtscope and by JAGS 4.3.1, with the same priors. Of their "
        f"{len(gaps)} posterior means, none differs by more than {gaps.max():.4f}, or by more than "
        f"{pd.concat(in_errors).max():.1f} Monte Carlo standard errors (the noise of the two samplers).\n\n"
        "For four data sets of R's randomLCA 1.1-4, the highest log-likelihood of the model of independent tests was "
        f"also found by SciPy's BFGS optimiser.\n\n{table_of('Data | By SciPy | By emtscope', rows)}"
    )


def increments() -> Section:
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
    theirs = read("expected_sweep_gbsg.tsv").rename(columns={"c_half": "c_new", "idi_ipcw": "idi"})
    options = {"base": ["nodes4", "size20"], "marker": "pgr", "positive": "low", "horizon": 1826, "cuts": theirs["cut"]}
    ours = emtscope.marker_cutpoints(
        read("surv_gbsg.tsv"), **OUTCOME, **options, risk_cuts=[0.4, 0.5, 0.6], bootstrap=0
    )
    swept = (ours.cuts - theirs).abs().max().max()
    staged = {"stage": "stage", "n_stage": "n_stage", "marker": "marker", "horizon": 1826}
    ours = emtscope.marker_increment(read("surv_stage_simulated.tsv"), **OUTCOME, **staged).statistics()
    theirs = pd.DataFrame(expected("bootstrap")["refit"]).T.rename({"idi_ipcw": "idi"})
    worst = (ours - theirs)[["lower", "upper"]].abs().div(theirs["sd"], axis=0).max().max()
    half, tied = ours["estimate"][["c_base", "tied_base"]]
    rows = [
        (f"C-index, NRI, IDI and likelihood ratio, in {len(cases)} cases", f"{np.max(gaps):.0e}"),
        ("The same at nine cuts of the progesterone receptor in `gbsg`", f"{swept:.0e}"),
        (f"Bootstrap limits of {len(theirs)} statistics, in their standard deviations", f"{worst:.2f}"),
    ]
    return [("C-index, NRI and IDI: largest difference from R", f"{max(*gaps, swept):.0e}")], (
        "The Cox models and C-indices are compared with R's survival 3.5-3, and the net reclassification index (NRI) "
        "with nricens 1.6. The integrated discrimination improvement (IDI) is compared with its formula written out in "
        "R, which is not a published program. The two bootstraps draw different resamples, so their limits differ by "
        f"chance.\n\n{table_of('What | Largest difference from R', rows)}\n"
        "**Busch et al.'s C-index of 0.45 for stage alone is not reproduced.** Simulated patients with the paper's "
        f"numbers in each stage give {half:.2f}. They give {half - tied / 2:.2f} if tied risks get no credit, which "
        "would explain the paper's figure.\n"
    )


def best_cut() -> Section:
    best = emtscope.marker_cutpoints(read("surv_dlbcl.tsv"), **OUTCOME, marker="mge", positive="low", bootstrap=0).best
    rows = [
        ("Highest value below the best cut", "0.1860526", f"{best['highest_below']:.7f}"),
        ("Its standardised log-rank statistic", "3.1772", f"{best['z']:.4f}"),
        ("Lausen and Schumacher's p", "0.03548", f"{best['p_lausen_schumacher']:.5f}"),
        ("The same, from maxstat's statistic", "0.03548", f"{lausen_schumacher(3.1772, 0.1):.5f}"),
        ("p by permutation", "", f"{best['p_corrected']:.3f}"),
    ]
    return [], (
        "The data are 40 lymphomas (Alizadeh et al. 2000), the example of R's maxstat 0.7-25. The statistics differ "
        "slightly because maxstat leaves a patient who is censored at the time of an event out of those at risk. "
        f"emtscope keeps that patient in, as the log-rank test does.\n\n{table_of('Figure | maxstat | emtscope', rows)}"
    )


def busch_table_2() -> Section:
    result = emtscope.marker_accuracy(read("lca_busch_rebuilt_052.tsv"), tests=TESTS, priors=PRIORS, dependent="each")
    means = result.estimates.query("test == 'marker'").groupby("parameter")["mean"]
    rows = [
        (name, paper, f"{means.min()[kind]:.0%} to {means.max()[kind]:.0%}")
        for kind, name, paper in (("se", "Sensitivity", "46% to 57%"), ("sp", "Specificity", "14% to 49%"))
    ]
    gap = result.conflicts.sort_values("p", kind="stable").iloc[0]
    return [], (
        "**Table 2 of Busch et al. 2018 is not reproduced.** Its figures imply that at least 46% of patients are "
        "positive for the marker, where the paper has 6%. Its data are not available, so the counts used here "
        "are a model-labelled reconstruction from the paper's text, at its cut of 0.52.\n\n"
        f"{table_of('Range over the models | Paper | emtscope', rows)}\n"
        f"Its priors also conflict with its counts. They allow {gap['lower']:.0f} to {gap['upper']:.0f} for the "
        f"{gap['check']}, and the counts give {gap['observed']:.0f}.\n"
    )


def share(hits: list) -> str:
    return f"{np.mean(hits):.1%}"


def credible_intervals(dependent: str, runs: int) -> tuple[str, int, str, str]:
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
    return f"`{dependent}`", len(covered), share(covered), share(alarms)


def simulated_accuracy() -> Section:
    rows = [credible_intervals("none", 200), credible_intervals("all", 100)]
    claims = [
        (f"95% credible intervals that contain the truth, for {kind} tests", row[2])
        for kind, row in zip(("independent", "dependent"), rows, strict=True)
    ]
    header = "`--dependent` | Cohorts | Intervals that contain the truth | False cautions of prior conflict"
    return claims, (
        "In simulated cohorts of 400 patients, the true accuracies were drawn from the priors. The intervals should "
        "contain them 95% of the time, and at most 5% of cohorts should be cautioned that the priors conflict with the "
        f"data.\n\n{table_of(header, rows)}"
    )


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


def bootstrap_intervals(runs: int = 200) -> Section:
    names = ["c_base", "c_new", "c_gain", "auc_new", "nri_event", "nri_nonevent", "idi"]
    truth = emtscope.marker_increment(cohort(200_000, runs, 0.5), **SIMULATED, bootstrap=0).statistics()["estimate"][
        names
    ]
    covered = []
    for seed in range(runs):
        found = emtscope.marker_increment(cohort(188, seed, 0.5), **SIMULATED, bootstrap=300, seed=seed).statistics()
        covered.append((found["lower"][names] <= truth) & (truth <= found["upper"][names]))
    means = pd.DataFrame(covered).mean()
    rates, worst = means.map("{:.1%}".format), means.idxmin()
    claims = [
        ("95% bootstrap intervals that contain the true gain in C-index", rates["c_gain"]),
        (f"The same for the statistic that is covered least, `{worst}`", rates[worst]),
    ]
    return claims, (
        f"In {runs} simulated cohorts of 188 patients, each 95% bootstrap interval was compared with the value in "
        "200,000 patients. A rate of 95% has a standard error of 1.5 points here. The intervals of NRI are wider than "
        "they need be. Those of the C-index are a little narrow, as they surround an estimate that is not corrected "
        "for optimism.\n\n"
        + table_of("Statistic | Intervals that contain the truth", rates.rename("`{}`".format).items())
    )


def useless_markers(runs: int = 500) -> Section:
    rows = []
    for base, label in (([], "Without a base model"), (SIMULATED["base"], "Correlated with the base predictors")):
        options = SIMULATED | {"base": base, "permutations": 99, "bootstrap": 0}
        best = pd.DataFrame(
            emtscope.marker_cutpoints(cohort(100, seed, 0, confounded=bool(base)), **options, seed=seed).best
            for seed in range(runs)
        )
        rows.append((label, share(best["p_corrected"] <= 0.05), share(best["lr_p"] <= 0.05)))
    claims = [
        ("Useless markers whose best cut reaches a corrected p of 0.05, where 5% should", rows[0][1]),
        ("The same without the correction", rows[0][2]),
    ]
    return claims, (
        f"In {runs} simulated cohorts of 100 patients, the marker had no effect of its own, so its best cut should "
        "reach p ≤ 0.05 in 5% of them. That rate has a standard error of 1 point here.\n\n"
        + table_of("Useless marker | Corrected p ≤ 0.05 | Uncorrected p ≤ 0.05", rows)
    )


def main() -> None:
    parts = {
        "Accuracy without a gold standard": (posteriors, simulated_accuracy, busch_table_2),
        "What a marker adds": (increments, bootstrap_intervals),
        "The best cut": (best_cut, useless_markers),
    }
    simulations = (simulated_accuracy, bootstrap_intervals, useless_markers)
    claims, texts = [], []
    if not DATA.is_dir():
        texts.append("The comparisons with other programs were not made: set EMTSCOPE_REFERENCE_DATA.\n")
    for heading, checks in parts.items():
        found = [check() for check in checks if DATA.is_dir() or check in simulations]
        claims += [claim for some, _ in found for claim in some]
        texts += [f"## {heading}\n", *(text for _, text in found)]
    print("# Judging a marker\n", table_of("Claim | Result", claims), *texts, sep="\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    main()
