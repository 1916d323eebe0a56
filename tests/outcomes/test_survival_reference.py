"""Against R's survival and pROC packages."""

import json

import numpy as np
import pandas as pd
import pytest

import emtscope


@pytest.fixture(scope="module")
def expected(reference):
    return json.loads((reference / "clinical" / "expected_survival.json").read_text())


@pytest.fixture(scope="module")
def load(reference):
    return lambda name: emtscope.read_clinical(reference / "clinical" / name)


def close(ours, theirs):
    np.testing.assert_allclose(np.array(ours, dtype=float), np.array(theirs, dtype=float), rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("interval", ["log", "log-log"])
@pytest.mark.parametrize(
    ("case", "file", "time", "group"),
    [
        ("colon_by_rx", "surv_colon.tsv", "time", "rx"),
        ("colon_years_by_node4", "surv_colon.tsv", "years_ceil", "node4"),
        ("awkward_by_group", "surv_awkward.tsv", "time", "group"),
    ],
)
def test_kaplan_meier(expected, load, case, file, time, group, interval):
    curves = emtscope.survival(load(file), time=time, event="status", group=group, interval=interval).curves
    for name, r in expected["km"][case].items():
        km, limits = curves.km[curves.km["group"] == name], r[interval]
        reached = np.searchsorted(km["time"], r["times"], side="right")
        ours = {
            c: np.append(start, km[c])[reached] for c, start in {"survival": 1, "se": 0, "lower": 1, "upper": 1}.items()
        }
        close(ours["survival"], r["surv"])
        close(ours["se"], r["se"])
        for side in ("lower", "upper"):
            # Where the curve is still at 1, R gives either 1 or nothing.
            close(ours[side], [1 if s == 1 else limit for s, limit in zip(r["surv"], limits[side], strict=True)])
        close(np.append(km["at_risk"], 0)[np.searchsorted(km["time"], r["times"])], r["n_risk"])
        median = curves.medians.set_index("group").loc[name, ["n", "events", "median", "lower", "upper"]]
        close(median, [r["n"], r["events"], r["median"], limits["median_lower"], limits["median_upper"]])


@pytest.mark.parametrize(
    ("case", "file", "options"),
    [
        ("colon_rx", "surv_colon.tsv", {"time": "time", "group": "rx"}),
        ("colon_rx_stratified", "surv_colon.tsv", {"time": "time", "group": "rx", "strata": ["node4"]}),
        ("colon_years", "surv_colon.tsv", {"time": "years_ceil", "group": "rx"}),
        ("awkward", "surv_awkward.tsv", {"time": "time", "group": "group"}),
    ],
)
def test_logrank(expected, load, case, file, options):
    curves, r = emtscope.survival(load(file), event="status", **options).curves, expected["logrank"][case]
    close(curves.logrank.iloc[0][["chisq", "df", "p"]], [r["chisq"], r["df"], r["p"]])
    close(curves.medians[["events", "expected"]].T, [r["observed"], r["expected"]])
    pairs = curves.logrank.set_index(curves.logrank["comparison"].str.split(" vs ").map(frozenset))
    for row in pd.DataFrame(expected["pairwise_logrank"].get(case)).itertuples():
        ours = pairs.loc[[frozenset([row.a, row.b])], ["chisq", "p", "p_holm", "p_bh"]]
        close(ours, [[row.chisq, row.p, row.p_holm, row.p_bh]])


COX = ["colon_factors", "colon_strata", "colon_ties_efron", "colon_ties_breslow", "gbsg", "rotterdam", "pbc"]


@pytest.mark.parametrize("transform", ["km", "rank"])
@pytest.mark.parametrize("case", [*COX, "awkward_finite", "awkward_monotone"])
def test_cox(expected, load, case, transform):
    r = expected["cox"][case]
    response, terms = r["formula"].split("~")
    model = emtscope.survival(
        load(r["data"]),
        time=response[5:].split(",")[0],
        event="status",
        covariates=[term for term in terms.split("+") if not term.startswith("strata")],
        strata=[term[7:-1] for term in terms.split("+") if term.startswith("strata")],
        reference={"size": "le20"} if case == "rotterdam" else {},
        ties=r["ties"],
        transform=transform,
    ).cox
    finite = np.array([term != "groupC" for term in r["terms"]])
    for ours, theirs in {"coef": "coef", "se": "se", "p": "p", "lower": "hr_lower", "upper": "hr_upper"}.items():
        close(model.terms[ours], np.where(finite, np.array(r[theirs], dtype=float), np.nan))
    statistics = ["n", "events", "loglik_null", "loglik", "lr_chisq", "score_chisq", "concordance", "concordance_se"]
    close(model.summary[statistics], [r[name] for name in statistics])
    if r["diverges"]:
        assert "no events" in model.terms["note"][1]
        assert model.proportional_hazards["p"].isna().all()
    else:
        close(model.summary["wald_chisq"], r["wald_chisq"])
        close(
            model.proportional_hazards[["chisq", "df", "p"]].T, [r[f"zph_{transform}"][c] for c in ("chisq", "df", "p")]
        )


def test_roc(expected, load):
    result = emtscope.survival(load("roc_asah.tsv"), event="poor", roc=list(expected["roc"])).roc
    columns = ["auc", "lower", "upper", "variance", "threshold", "sensitivity", "specificity"]
    close(result.auc[columns], [list(r.values()) for r in expected["roc"].values()])
    paired = result.comparisons.set_index("comparison").loc["s100b vs wfns"]
    close(paired, list(expected["roc_paired_s100b_vs_wfns"].values()))


def test_each_patient_of_a_table_of_samples_counts_once(reference, run):
    done = run("survival", reference / "formats/xena/TCGA-COAD.survival.tsv", "--time", "OS.time", "--event", "OS")
    assert done.table("medians").loc["all", ["n", "events"]].tolist() == [437, 95]


def test_roc_at_a_horizon_is_that_of_timeroc(load):
    """timeROC's variance lacks DeLong's n / (n - 1), and it orders tied times otherwise."""
    ours = emtscope.survival(
        load("surv_gbsg.tsv"), time="time", event="status", roc=["nodes", "size"], horizon=1826
    ).roc
    assert ours.auc["auc"].tolist() == pytest.approx([0.657372, 0.618955], abs=2e-5)
    assert np.sqrt(ours.auc["variance"]).tolist() == pytest.approx([0.027775, 0.031344], rel=0.005)
    assert ours.comparisons["p"].item() == pytest.approx(0.2933, abs=0.002)
