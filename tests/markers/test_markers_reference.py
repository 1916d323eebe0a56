"""Accuracy against JAGS, and increment and cut points against R."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from scipy.stats import chi2

from emtscope.markers.accuracy.analysis import marker_accuracy
from emtscope.markers.accuracy.latent_class import build_model, log_likelihood
from emtscope.markers.accuracy.patterns import tally
from emtscope.markers.cutpoints.analysis import marker_cutpoints
from emtscope.markers.cutpoints.search import lausen_schumacher
from emtscope.markers.increment.analysis import marker_increment

POSTERIORS = [
    *(f"busch_052_{name}" for name in ("full", "independent", "independent_uniform_ranges")),
    *(f"busch_052_pdm{number}" for number in (1, 2, 3, 6)),
    *(f"{name}_independent" for name in ("busch_060", "busch_085a", "busch_085b", "dentistry", "hiv", "myocardial")),
    "hiv_partial", "strongyloides_full", "strongyloides_independent",
]  # fmt: skip
CASES = [
    "colon_node4", "colon_node4_breslow", "gbsg_pgr", "rotterdam_pgr", "pbc_protime", "stage_085", "stage_continuous",
    "stage_052",
]  # fmt: skip
OUTCOME = {"time": "time", "event": "status"}
BUSCH_PRIORS = {"nodes": "se=60-70,sp=95-99", "imaging": "se=60-70,sp=95-99"}


@pytest.fixture(scope="module")
def load(reference):
    def read(name):
        path = reference / "clinical" / name
        return json.loads(path.read_text()) if path.suffix == ".json" else pd.read_csv(path, sep="\t")

    return read


def written(prior):
    return "beta{a}/{b}".format(**prior) if prior["dist"] == "beta" else "uniform{low}-{high}".format(**prior)


@pytest.mark.parametrize("name", POSTERIORS)
def test_posteriors_match_jags(load, name):
    case = load("expected_lca.json")[name]
    tests = list(case["se_prior"])
    result = marker_accuracy(
        load(case["data"]),
        tests=tests,
        count="count",
        priors={t: f"se={written(case['se_prior'][t])},sp={written(case['sp_prior'][t])}" for t in tests},
        dependent=[f"{t}:{side}" for d, side in enumerate(("sp", "se")) for t in case[f"loadings_class{d}"]],
    )
    assert any("better than chance" in note for note in result.notes) == case["require_se_plus_sp_above_1"]
    main, loadings = result.estimates, result.loadings
    ours = main.set_axis((main["parameter"] + "." + main["test"]).fillna("prev"))
    if len(loadings):
        names = loadings["class"].map({"without": "c0.", "with": "c1."}) + loadings["test"]
        ours = pd.concat([ours, loadings.set_axis(names)])
    jags = pd.DataFrame(case["posterior"]).T
    assert set(ours.index) == set(jags.index)
    error = np.sqrt(jags["mcse"] ** 2 + ours["sd"] ** 2 / ours["ess"])
    assert ((ours["mean"] - jags["mean"]).abs() <= 4 * error + 1e-4).all()
    for limit, theirs in (("lower", "q025"), ("upper", "q975")):
        assert ((ours[limit] - jags[theirs]).abs() / jags["sd"]).max() < 0.5


@pytest.mark.parametrize(
    ("name", "loglik"), [("dentistry", -7465.385), ("myocardial", -180.698), ("hiv", -629.883), ("carcinoma", -317.257)]
)
def test_the_highest_likelihood_is_the_published_one(load, name, loglik):
    table = load(f"lca_{name}.tsv")
    result = marker_accuracy(table, tests=table.columns[:-1], count="count", ess=400)
    assert result.models["max_loglik"][0] == pytest.approx(loglik, abs=1e-3)


def test_the_likelihood_with_one_shared_loading_is_the_published_one(load):
    table = load("lca_dentistry.tsv").to_numpy()
    model = build_model(tally(table[:, :5], table[:, 5]), np.ones((2, 5), dtype=bool))
    published = [0.1790, 0.4017, 0.6463, 0.6243, 0.4178, 0.8561, 0.9808, 0.8706, 0.9802, 0.9442, 0.6690]
    x = np.append(ndtri(published), [0.7045] * 10)
    assert log_likelihood(model, x, np.empty(21), np.empty((2, 32))) == pytest.approx(-7422.782, abs=1e-3)


@pytest.mark.parametrize("dependent", ["none", "all"])
def test_the_rebuilt_table_of_busch_contradicts_its_priors(load, dependent):
    table = load("lca_busch_rebuilt_052.tsv")
    result = marker_accuracy(table, tests=["marker", "nodes", "imaging"], priors=BUSCH_PRIORS, dependent=dependent)
    gap = result.conflicts.set_index("check").loc["positives of nodes less those of imaging"]
    assert (gap["observed"], gap["p_holm"] < 0.01) == (86 - 23, True)
    assert ("priors-conflict", "caution") in [(note.code, note.level) for note in result.notes]


@pytest.mark.parametrize("name", CASES)
def test_increment_matches_r(load, name):
    case = load("expected_increment.json")[name]
    table = load(case["data"])
    table = table.assign(**{f"log1p({c})": np.log1p(table[c]) for c in ("pgr", "nodes") if c in table})
    cut = case["marker"].removeprefix("I(marker<").removesuffix(")") if case["marker"].startswith("I(") else None
    result = marker_increment(
        table, **OUTCOME, base=case["base"].split("+"), marker="marker" if cut else case["marker"],
        cuts=[float(cut)] if cut else [], positive="low" if cut else None, horizon=case["horizon"],
        risk_cuts=case["cuts"], ties=case["ties"], bootstrap=0,
    )  # fmt: skip
    form = cut or "continuous"
    expected = {
        "c_base": case["c_base"]["c_half"], "c_new": case["c_new"]["c_half"], "idi": case["idi_ipcw"],
        "tied_base": 2 * (case["c_base"]["c_half"] - case["c_base"]["c_ties_zero"]),
        "hr": np.exp(list(case["coef_new"].values())[-1]),
        **{name: case[name] for name in ("idi_model_based", "lr_chisq", "moved_up", "moved_down")},
        **{f"nri_{part}": case["nri_km"][part] for part in ("event", "nonevent")},
        **{f"nri_free_{part}": case["nri_continuous_km"][part] for part in ("event", "nonevent")},
    }  # fmt: skip
    assert result.statistics(form)["estimate"][list(expected)].to_dict() == pytest.approx(expected, abs=1e-6)
    np.testing.assert_allclose(result.risks["base"][:5], case["risk_base_first5"], atol=1e-6)
    np.testing.assert_allclose(result.risks[form][:5], case["risk_new_first5"], atol=1e-6)
    cells = result.reclassification.query("form == @form").rename(columns={"observed": "km_risk"})
    for column in ("n", "events", "km_risk", "mean_base", "mean_new"):
        np.testing.assert_allclose(cells[column], case["table"][column], atol=1e-6)
    tests = result.calibration_tests.query("form == @form").set_index("smallest_cell")
    for smallest, theirs in ((20, case["calibration_min20"]), (1, case["calibration_all"])):
        ours = tests.drop(columns="form").loc[smallest]
        # R's p-values do not allow for censoring.
        same = ["cells", "df", "chisq_base", "chisq_new"]
        np.testing.assert_allclose(ours[same], pd.Series(theirs, dtype=float)[same], atol=1e-6)
        p = chi2.sf(theirs["chisq_new"] / ours["inflation"], theirs["df"])
        np.testing.assert_allclose(ours["p_new"], p, atol=1e-6)


def test_bootstrap_limits_match_r_with_tests_derived_from_stage(load):
    table = load("surv_stage_simulated.tsv").drop(columns=["nodes", "imaging"])
    ours = marker_increment(
        table, **OUTCOME, stage="stage", n_stage="n_stage", marker="marker", horizon=1826
    ).statistics()
    assert ours["estimate"]["lr_chisq"] == pytest.approx(
        load("expected_increment.json")["stage_continuous"]["lr_chisq"]
    )
    for name, theirs in load("expected_bootstrap.json")["refit"].items():
        for limit in ("lower", "upper"):
            assert ours[limit][name.removesuffix("_ipcw")] == pytest.approx(theirs[limit], abs=0.4 * theirs["sd"])


def test_the_sweep_matches_r(load):
    theirs = load("expected_sweep_gbsg.tsv").rename(columns={"c_half": "c_new", "idi_ipcw": "idi"})
    result = marker_cutpoints(
        load("surv_gbsg.tsv"), **OUTCOME, base=["nodes4", "size20"], marker="pgr", positive="low", horizon=1826,
        risk_cuts=[0.4, 0.5, 0.6], cuts=theirs["cut"], permutations=0, bootstrap=0,
    )  # fmt: skip
    np.testing.assert_allclose(result.cuts[theirs.columns], theirs, atol=1e-6)


def test_the_best_cut_of_dlbcl_is_that_of_maxstat(load):
    table = load("surv_dlbcl.tsv")
    best = marker_cutpoints(table, **OUTCOME, marker="mge", positive="low", bootstrap=0).best
    assert best["highest_below"] == pytest.approx(0.1860526, abs=1e-7)
    assert best["lr_p"] < best["p_corrected"] < best["p_lausen_schumacher"] < 0.05
    # maxstat's 3.1772 leaves a patient censored at the time of an event out of its risk set; here there is one.
    time, status = table["time"].to_numpy(), table["status"].to_numpy()
    scores = status - (time[:, None] >= time) @ (status / (time >= time[:, None]).sum(axis=1))
    low = table["mge"] < best["cut"]
    assert best["z"] == pytest.approx(scores[low].sum() / np.sqrt(33 * 7 / 40 * scores.var(ddof=1)))
    assert lausen_schumacher(3.1772, 0.1) == pytest.approx(0.03548, abs=1e-5)
