"""Increment and cut points: each measure against a slow twin, known truth, and the commands."""

from dataclasses import replace

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope.clinical.outcome.read import read_outcome
from emtscope.markers.cutpoints.search import reassign
from emtscope.markers.increment.risk_measures import group_risks
from emtscope.markers.increment.risk_models import STATISTICS, Timeline
from emtscope.markers.increment.risk_tables import calibration_test
from emtscope.markers.staging import staging_tests
from emtscope.outcomes import regression
from emtscope.outcomes.discrimination import discrimination
from emtscope.report.templates import _cell
from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_cox

OUTCOME = {"time": "years", "event": "status"}
MODEL = OUTCOME | {"base": ["age"], "marker": "stain", "horizon": 2}
LINE = ["--time", "years", "--event", "status", "--marker", "stain"]


def cohort(n=200, seed=0, effect=-0.7, cut=None):
    rng = np.random.default_rng(seed)
    age, stage = rng.normal(size=n), rng.integers(0, 4, n)
    stain = (0.6 * age + 0.8 * rng.normal(size=n)).round(2)
    hazard = 0.2 * np.exp(0.8 * age + 0.2 * stage + effect * (stain if cut is None else stain >= cut))
    death, lost = rng.exponential(1 / hazard), rng.uniform(0, 8, n)
    return pd.DataFrame({
        "patient": [f"P{i}" for i in range(n)], "age": age, "stage": np.array(["I", "IIA", "III", "IV"])[stage],
        "stain": stain, "years": np.minimum(death, lost), "status": (death <= lost).astype(int), "true_hazard": hazard,
    })  # fmt: skip


def slow_survival(time, event, at):
    return np.prod([1 - event[time == t].sum() / (time >= t).sum() for t in np.unique(time[time <= at])])


@given(st.integers(0, 10_000), st.booleans())
def test_every_measure_against_its_definition(seed, efron):
    rng, n, horizon, cuts = np.random.default_rng(seed), 50, 5, np.array([0.3, 0.45])
    time, event = rng.integers(0, 12, n).astype(float), rng.random(n) < 0.65
    order = np.lexsort((event, -time))
    time, event, x = time[order], event[order], rng.integers(0, 3, (n, 2)).astype(float)
    timeline = replace(Timeline.at(horizon, time, event), efron=efron)
    case, control = event & (time <= horizon), time > horizon
    weight = np.array([1 / slow_survival(time, ~event, t - 0.5) for t in time[case]])
    ours, slow = [], []
    for columns in (x[:, :1].copy(), x):
        model = timeline.fit(columns)
        ours.append(timeline.predict(model, columns, cuts))
        relative, hazard = np.exp((columns * model.fit.coef).sum(axis=1)), 0
        for t in np.unique(time[case]):
            dying = relative[case & (time == t)]
            hazard += sum(1 / (relative[time >= t].sum() - efron * k * dying.mean()) for k in range(len(dying)))
        risk = 1 - np.exp(-hazard * relative)
        np.testing.assert_allclose(ours[-1].risk, risk)
        wins = (np.sign(risk[case][:, None] - risk[control]) / 2 + 0.5).mean(axis=1)
        slow.append({
            "risk": risk, "c": concordance(np.minimum(time, horizon), case, risk).c,
            "auc": np.average(wins, weights=weight),
            "idi": np.average(risk[case], weights=weight) - risk[control].mean(),
            "idi_model_based": risk.var() / risk.mean() / (1 - risk.mean()),
        })  # fmt: skip
    base, new = slow
    expected = {f"{name}_{model}": own[name] for name in ("c", "auc") for model, own in (("base", base), ("new", new))}
    expected |= {name: new[name] - base[name] for name in ("idi", "idi_model_based")}
    for name, move in {
        "nri": np.digitize(new["risk"], cuts) - np.digitize(base["risk"], cuts),
        "nri_free": new["risk"] - base["risk"],
    }.items():
        up, down, everyone = (
            who.sum() * (np.array([1, 0]) + np.array([-1, 1]) * slow_survival(time[who], event[who], horizon))
            for who in (move > 0, move < 0, move == move)
        )
        expected[f"{name}_event"], expected[f"{name}_nonevent"] = (up - down) / everyone * [1, -1]
    found = dict(zip(STATISTICS, timeline.compare(*ours), strict=True))
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_censoring_does_not_bias_the_measures():
    table = cohort(20_000)
    death = np.random.default_rng(1).exponential(1 / table["true_hazard"])
    censored, whole = (
        emtscope.marker_increment(data, **MODEL, bootstrap=0) for data in (table, table.assign(years=death, status=1))
    )
    names = ["idi", "nri_event", "nri_nonevent", "auc_new"]
    np.testing.assert_allclose(
        censored.statistics()["estimate"][names], whole.statistics()["estimate"][names], atol=0.02
    )
    treated, ill = whole.risks["continuous"] >= 0.25, death <= 2
    for result, tolerance in ((whole, 1e-9), (censored, 0.01)):
        benefit = result.net_benefit.query("form == 'continuous' and threshold == 0.25")["net_benefit"].item()
        assert benefit == pytest.approx((treated & ill).mean() - (treated & ~ill).mean() / 3, abs=tolerance)
    groups = censored.calibration.query("form == 'continuous'")
    np.testing.assert_allclose(groups["observed"], groups["predicted"], atol=0.04)


def test_follow_up_that_already_ends_at_the_horizon_gives_the_same_answer():
    table = cohort()
    ended = table.assign(years=table["years"].clip(upper=2), status=table["status"] * (table["years"] <= 2))
    first, second = (emtscope.marker_increment(data, **MODEL, bootstrap=0).estimates for data in (table, ended))
    pd.testing.assert_frame_equal(first, second)


def test_the_correction_removes_a_useless_marker_s_gain():
    found = pd.DataFrame(
        emtscope.marker_increment(cohort(60, seed, effect=0), **MODEL, bootstrap=40).statistics().loc["nri_free"]
        for seed in range(12)
    )
    assert found["corrected"].mean() < found["estimate"].mean() - 0.05


def test_results_depend_on_the_seed_alone_and_the_input_is_kept():
    table = cohort(80)
    data = anndata.AnnData(obs=table.set_index("patient"))
    one, many, other = (
        emtscope.marker_increment(given, **MODEL, bootstrap=60, threads=threads, seed=seed).estimates
        for given, threads, seed in ((table, 1, 0), (data, 3, 0), (table, 1, 1))
    )
    pd.testing.assert_frame_equal(one, many)
    assert one["estimate"].equals(other["estimate"]) and not one["lower"].equals(other["lower"])
    pd.testing.assert_frame_equal(table, cohort(80))


def test_without_a_stated_direction_the_tables_are_those_of_the_fit():
    low, high = (
        emtscope.marker_increment(cohort(), **MODEL, cuts=[0.2], positive=side, bootstrap=0).statistics("0.2")[
            "estimate"
        ]
        for side in ("low", None)
    )
    assert low["hr"] == pytest.approx(1 / high["hr"]) and low["hr"] > 1
    np.testing.assert_allclose(low.drop(["hr", "direction"]), high.drop(["hr", "direction"]), atol=1e-8)


def test_a_diverging_fit_and_failed_resamples_are_reported():
    table = cohort(80)
    rare = table.assign(stain=(table.index == table["years"].idxmax()).astype(int))
    result = emtscope.marker_increment(rare, **MODEL, bootstrap=100)
    found = result.statistics()
    assert np.isnan(found["estimate"]["hr"]) and 0 < found["estimate"]["lr_p"] < 1
    assert 22 < found["estimate"]["resamples_failed"] < 52 and found["lower"].isna().all()
    assert "A model has an infinite coefficient" in " ".join(result.notes) and "no limits" in " ".join(result.notes)
    ordered = emtscope.marker_increment(table.assign(stain=-table["years"]), **MODEL, bootstrap=20)
    assert ordered.statistics()["estimate"]["c_new"] == 1 and ordered.risks["continuous"].between(0, 1).all()


def test_a_marker_of_categories_is_tested_as_a_whole():
    found = emtscope.marker_increment(cohort(), **MODEL | {"marker": "stage"}, bootstrap=0).statistics()["estimate"]
    models = [
        emtscope.survival(cohort().eval("status = status * (years <= 2)"), **OUTCOME, covariates=c)
        for c in (["age"], ["age", "stage"])
    ]
    assert found["lr_df"] == 3
    assert found["lr_chisq"] == pytest.approx(models[1].cox.summary["lr_chisq"] - models[0].cox.summary["lr_chisq"])


def test_a_marker_of_two_values_follows_positive_and_names_its_direction():
    table = cohort()
    high = table["stain"] >= 0
    ratios = {
        side: emtscope.marker_increment(table, **MODEL, cuts=[0], positive=side, bootstrap=0).statistics("0")[
            "estimate"
        ]["hr"]
        for side in ("low", "high")
    }
    for values in (high.astype(int), high + 1, np.where(high, "High risk", "Low risk")):
        for side, ratio in ratios.items():
            result = emtscope.marker_increment(table.assign(stain=values), **MODEL, positive=side, bootstrap=0)
            assert result.statistics()["estimate"]["hr"] == pytest.approx(ratio)
            assert result.statistics()["estimate"]["direction"] == (1 if side == "low" else -1)
    assert "for stain=High risk against Low risk" in result.report.findings[0].detail
    assert "'High risk' goes with a lower risk than 'Low risk'" in result.report.findings[0].headline


@pytest.mark.parametrize("positive", [None, "high", "low"])
def test_of_a_marker_and_its_negative_only_one_adds(positive):
    table, gains = cohort(effect=1), ["c_gain", "auc_gain", "nri", "nri_free", "idi"]
    right, wrong = (
        emtscope.marker_increment(table.eval(f"stain = {sign} * stain"), **MODEL, positive=positive, bootstrap=20)
        for sign in ((-1, 1) if positive == "low" else (1, -1))
    )
    risks = ["lower", "higher"] if positive == "low" else ["higher", "lower"]
    said = [result.report.findings[0].headline for result in (right, wrong)]
    assert said[0].startswith(f"stain adds to age: higher stain goes with a {risks[0]} risk")
    assert said[1].startswith(
        f"stain is no gain over age, as it runs the wrong way: higher stain goes with a {risks[1]}"
    )
    assert [result.statistics()["estimate"]["direction"] for result in (right, wrong)] == [1, -1]
    assert (right.statistics()["estimate"][gains] > 0).all()
    if positive:
        assert (wrong.statistics().loc[gains] == 0).all(axis=None)
        assert wrong.risks["continuous"].equals(wrong.risks["base"])


def test_a_marker_of_many_categories_names_its_extremes():
    table = cohort(400, effect=1)
    table["stain"] = pd.cut(table["stain"], [-9, -0.5, 0.5, 9], labels=["b", "a", "c"]).astype(str)
    said = emtscope.marker_increment(table, **MODEL, bootstrap=0).report.findings[0].headline
    assert "the risk is highest for 'c' and lowest for 'b'" in said


def test_censoring_does_not_make_true_risks_look_miscalibrated():
    rng, cell, p = np.random.default_rng(0), np.arange(1200) % 6, []
    for _ in range(200):
        risk, lost = 0.2 + cell / 20, rng.exponential(0.6, len(cell))
        death = rng.exponential(-1 / np.log1p(-risk))
        order = np.argsort(-np.minimum(death, lost))
        timeline = Timeline.at(1, np.minimum(death, lost)[order], (death < lost)[order])
        n, observed = group_risks(timeline.event, cell[order], 6)
        cells = pd.DataFrame({"n": n, "observed": observed, "mean_base": risk[:6], "mean_new": risk[:6]})
        found = calibration_test(cells, timeline)
        p.append(stats.chi2.sf(found["chisq_new"] / np.array([1, found["inflation"]]), 6))
    as_shares, inflated = (np.array(p) < 0.05).mean(axis=0)
    assert as_shares > 0.5
    assert 0.02 < inflated < 0.1


def test_roc_at_a_horizon_is_the_increments_auc_and_its_variance_the_jackknifes():
    table = cohort(600, effect=0.7).assign(years=lambda t: t["years"].round(1))

    def areas(rows):
        return emtscope.survival(rows, **OUTCOME, roc=["age", "stain"], horizon=4).roc

    ours = areas(table)
    theirs = emtscope.marker_increment(table, **MODEL | {"horizon": 4}, bootstrap=0).statistics()["estimate"]
    assert ours.auc["auc"][0] == pytest.approx(theirs["auc_base"], abs=1e-12)
    curve = ours.curves.query("marker == 'stain'")
    assert ours.auc["auc"][1] == pytest.approx(np.trapezoid(curve["sensitivity"], curve["specificity"]))
    censored = len(table.query("status == 0 and years <= 4"))
    assert ours.notes == (
        f"ROC cases had the event by 4 years, and are weighted to allow for the {censored} patients censored by then.",
    )
    assert areas(table.assign(status=1)).notes == ("ROC cases had the event by 4 years.",)
    outcome, markers = read_outcome(table, OUTCOME), [table["age"], table["stain"]]
    without = np.array([
        discrimination(
            replace(outcome, time=outcome.time[kept], event=outcome.event[kept]), [m[kept] for m in markers], horizon=4
        ).auc["auc"]
        for kept in ~np.eye(600, dtype=bool)
    ])  # fmt: skip
    assert ours.auc["variance"].tolist() == pytest.approx(599 * without.var(axis=0), rel=0.01)
    z = -np.diff(ours.auc["auc"]) / np.sqrt(599 * np.diff(without).var())
    assert ours.comparisons["z"].item() == pytest.approx(z.item(), rel=0.01)
    with pytest.raises(emtscope.InputError, match="horizon="):
        emtscope.survival(table, **OUTCOME, roc=["stain"])


def test_a_constant_base_predictor_is_left_out():
    tables = [cohort().drop(columns="stain"), cohort()[["patient", "stain"]][::-1]]
    ours = emtscope.marker_increment(tables, **MODEL, stage="stage", where=["stage=II"], bootstrap=0)
    theirs = emtscope.marker_increment(cohort().query("stage == 'IIA'"), **MODEL, bootstrap=0)
    pd.testing.assert_frame_equal(ours.estimates, theirs.estimates)
    assert [column.name for column in ours.patients.base] == ["age"]


@pytest.mark.parametrize(
    "line",
    [
        "survival --group risk",
        "marker increment --marker risk --base age --horizon 2 --bootstrap 0",
        "marker cutpoints --marker votes --bootstrap 0 --permutations 0",
    ],
)
def test_a_signatures_own_patients_are_said_to_make_it_look_better(run, write, line):
    table = cohort()
    table = table.assign(votes=table["stain"], risk=np.where(table["stain"] > 0, "high", "low"))
    line = [*line.split(), "--time", "years", "--event", "status"]
    fitted = write(table.assign(training=table.index < 80, screened=table.index >= 170))
    assert "Caution: These patients include some on whom the signature was trained" in run(*line, fitted).said
    said = run(*line, fitted, "--where", "training=false", "--where", "screened=false").said
    assert "90 patients" in said and "optimistic" not in said


def test_in_python_too_a_caution_says_so():
    table = cohort()
    tables = [table[["patient"]].assign(votes=table["stain"], risk="low", training=table.index < 80), table]
    quick = OUTCOME | {"marker": "votes", "bootstrap": 0}
    assert "training-patients" in [
        note.code for note in emtscope.survival(tables, **OUTCOME, covariates=["votes"]).notes
    ]
    assert "training-patients" in [
        note.code for note in emtscope.marker_increment(tables, **quick, base=["age"], horizon=2).notes
    ]
    assert "training-patients" in [
        note.code for note in emtscope.marker_cutpoints(tables, **quick, permutations=0).notes
    ]


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("survival --covariates stain", "cox"),
        ("marker increment --marker stain --base age --horizon 700 --bootstrap 0", "increment"),
        ("marker cutpoints --marker stain --bootstrap 0 --permutations 0", "cutpoints"),
    ],
)
def test_time_may_be_in_two_columns_of_dates(run, write, line, name):
    table = cohort().assign(days=lambda t: np.ceil(365 * t["years"]))
    table["diagnosed"] = 40_000 + 7 * table.index
    last = table["diagnosed"] + table["days"]
    path = write(table.assign(died=last.where(table["status"] == 1), seen=last.where(table["status"] == 0)))
    plain, dated = (
        run(*line.split(), path, "--event", "status", "--time", *time).table(name)
        for time in (["days"], ["died,seen", "--start", "diagnosed"])
    )
    pd.testing.assert_frame_equal(dated, plain)


def test_the_best_cut_has_curves_and_a_direction_only_with_evidence():
    for effect, told in ((-1.5, True), (0, False)):
        table = cohort(effect=effect)
        options = {"permutations": 99, "bootstrap": 0, "cuts": [0]}
        results = [emtscope.marker_cutpoints(table, **MODEL, **options, positive=side) for side in ("high", "low")]
        high, low = (result.report.findings[1].headline for result in results)
        assert ("is no gain, as it runs the wrong way: higher stain goes with a lower risk" in high) == told
        assert ("beyond the base model, and higher stain goes with a lower risk" in low) == told
        if told:
            assert results[0].cuts["c_gain"].item() == 0 < results[1].cuts["c_gain"].item()
    curves, low = results[1].curves, table[table["stain"] < 0]
    assert curves.km["group"].iloc[-1] == "< 0" and curves.logrank.empty
    assert curves.km["survival"].iloc[-1] == pytest.approx(slow_survival(low["years"], low["status"], 2))


def test_the_corrected_ratio_of_a_useless_markers_best_cut_is_near_one():
    found = []
    for seed in range(12):
        result = emtscope.marker_cutpoints(cohort(seed=seed, effect=0), **MODEL, permutations=0, bootstrap=40)
        ratio = result.cuts.set_index("cut")["hr"][result.best["cut"]]
        found.append(np.abs(np.log([ratio, result.best["hr_corrected"]])))
    searched, corrected = np.mean(found, axis=0)
    assert corrected < 0.5 * searched


def test_a_ratio_near_one_keeps_its_digits():
    assert [_cell(x) for x in (1.00423, 0.99871, 1.0104, 1.0, 1.234)] == ["1.0042", "0.9987", "1.01", "1", "1.23"]


def test_stage_gives_nodes_and_imaging():
    rows = [
        ("Stage IB", "N0", 0, 0), ("2", "N1", 0, 0), ("IIIC", None, 1, 0), ("IV", "pN0(i+)", 0, 1),
        ("iva", "N2b", 1, 1), ("IV", "NX", 1, 1), ("distant", "unknown", 1, 1), ("Regional", "0", 1, 0),
        ("X", "N1", np.nan, np.nan),
    ]  # fmt: skip
    table = pd.DataFrame(rows, columns=["ajcc", "n", "nodes", "imaging"])
    pd.testing.assert_frame_equal(pd.concat(staging_tests(table, "ajcc", "n", []), axis=1), table.iloc[:, 2:])


def test_cores_are_averaged_by_area_in_either_order_of_tables(run, write):
    table = cohort(80)
    kinds = [(0.75, 1, "tumour"), (-0.25, 3, "tumour"), (np.nan, 5, "tumour"), (9, 2, "normal")]
    cores = pd.concat(table[["patient"]].assign(stain=table["stain"] + d, mm2=a, tissue=t) for d, a, t in kinds)
    files = write(table.drop(columns="stain")), write(cores.reset_index(drop=True), "cores.tsv")
    line = [*LINE, "--base", "age", "--horizon", 2, "--bootstrap", 0]
    expected = run("marker", "increment", write(table, "whole.tsv"), *line).table("increment")
    for order in (files, files[::-1]):
        pd.testing.assert_frame_equal(
            run("marker", "increment", *order, *line, "--area", "mm2").table("increment"), expected
        )
    said = run("marker", "accuracy", *files, "--marker", "stain", "--cuts", 0, "--stage", "stage", "--area", "mm2").said
    assert "Among 80 patients" in said and "already in the mean" in said
    run("marker", "increment", *files[::-1], *line).refused("several values", "--area")
    run("marker", "increment", write(table), *line, "--area", "equal").refused("--patient")


def test_the_increment_command(run, write):
    line = [*LINE, "--stage", "stage", "--horizon", 2, "--cuts", "-0.5,0", "--risk-cuts", "25%,50%", "--bootstrap", 50]
    done = run("marker", "increment", write(cohort(effect=-1.5)), *line, "--positive", "low", report=True)
    found = done.table("increment").reset_index()
    assert list(found)[:5] == ["form", "statistic", "estimate", "lower", "upper"]
    assert found["form"].unique().tolist() == ["continuous", "-0.5", "0"]
    assert found.query("statistic in ['c_base', 'c_new', 'nri_event', 'nri_nonevent', 'idi']").notna().all(axis=None)
    assert "stain adds to nodes and imaging" in done.said
    assert set(done.table("reclassification")["new"]) == {"<25%", "25-<50%", "≥50%"}
    assert all(
        (done.folder / f"{name}.png").exists() for name in ("risks", "calibration", "reclassification", "net_benefit")
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("increment --base age --horizon 0.0001", "No patient has an event by the horizon"),
        ("increment --base age --horizon 99", "No patient is followed past the horizon"),
        ("increment --base age --horizon -1", "above zero"),
        ("increment --base age --horizon 2 --marker same", "constant"),
        ("increment --base age,stain --horizon 2", "can add nothing"),
        ("increment --horizon 2", "--base"),
        ("increment --stage stage --where stage=II --horizon 2", "base predictors are constant"),
        ("increment --stage age --horizon 2", "overall stage"),
        ("increment --stage stage --n-stage patient --horizon 2", "N0, N1"),
        ("increment --base age --horizon 2 --cuts 50", "one side"),
        ("increment --base age --horizon 2 --risk-cuts 0.2,30", "--risk-cuts"),
        ("increment --base age --horizon 2 --bootstrap -1", "--bootstrap"),
        ("cutpoints --marker stage", "categories"),
        ("cutpoints --marker status --base status", "No cut"),
        ("cutpoints --min-share 10", "--min-share"),
        ("cutpoints --stage stage --prior nodes:se=60-70 --dependent each", "one model of dependence"),
    ],
)
def test_wrong_requests_are_refused(run, write, options, words):
    name, *rest = options.split()
    run("marker", name, write(cohort(60).assign(same=1)), *LINE, *rest).refused("data.tsv", words)


def test_outcomes_are_dealt_in_proportion_to_hazard():
    rng, hazard, event = np.random.default_rng(0), np.array([1.0, 2, 5]), np.array([True, True, False])
    dealt = [
        tuple(reassign(event, (rng.exponential(size=3) / hazard).argsort(), rng.permutation(3))) for _ in range(4000)
    ]
    seen = pd.Series(dealt).value_counts()
    expected = [4000 / 3 * hazard[first] / (hazard[first] + hazard[last]) for last, first, _ in seen.index]
    assert len(seen) == 6 and stats.chisquare(seen, expected).pvalue > 0.01


def test_the_search_finds_a_true_cut_and_agrees_with_increment():
    table = cohort(400, effect=-1.5, cut=0.3)
    result = emtscope.marker_cutpoints(table, **MODEL, positive="low", permutations=199, bootstrap=50)
    best, n = result.best, result.cuts["n_positive"]
    assert best["cut_lower"] <= 0.3 <= best["cut_upper"] and best["cut"] == pytest.approx(0.3, abs=0.15)
    assert best["p_corrected"] == 1 / 200 and best["z"] > best["z_critical"] > 1.96
    assert n.tolist() == [
        below for cut in np.unique(table["stain"]) if 40 <= (below := (table["stain"] < cut).sum()) <= 360
    ]
    alone = emtscope.marker_increment(table, **MODEL, cuts=[best["rounded_cut"]], positive="low", bootstrap=0)
    names = ["hr", "lr_chisq", "c_new", "nri_event", "nri_nonevent", "idi", "auc_new"]
    theirs = alone.statistics(list(alone.labels)[1])["estimate"][names]
    np.testing.assert_allclose(result.cuts.set_index("cut").loc[best["cut"], names], theirs, atol=1e-7)


def test_a_useless_marker_that_follows_a_predictor_gets_a_uniform_corrected_p():
    found = pd.DataFrame(
        emtscope.marker_cutpoints(cohort(70, seed, effect=0), **MODEL, permutations=99, bootstrap=0, seed=seed).best
        for seed in range(100)
    )
    assert stats.kstest(found["p_corrected"], "uniform").pvalue > 0.01
    assert (found["lr_p"] < 0.05).mean() > 0.2


def test_the_adjusted_statistic_is_the_score_test_s_at_every_cut():
    table = cohort(3000, effect=0).eval("stain = age + 0.5 * stain")
    table = table.assign(stain=table["stain"] + np.random.default_rng(1).normal(0, 0.5, 3000))
    options = {"cuts": [-1.5, -0.7, 0, 0.7, 1.5], "permutations": 0, "bootstrap": 0}
    found = emtscope.marker_cutpoints(table, **MODEL, **options).cuts
    np.testing.assert_allclose(found["z"], np.sign(found["coef"]) * np.sqrt(found["lr_chisq"]), atol=0.12)


def test_a_large_cohort_is_searched_at_every_cut_but_tabulated_at_some(monkeypatch):
    options = OUTCOME | {"marker": "age", "permutations": 0, "bootstrap": 0}
    whole = emtscope.marker_cutpoints(cohort(), **options)
    monkeypatch.setattr("emtscope.markers.cutpoints.analysis._MOST_WORK", 1)
    thinned = emtscope.marker_cutpoints(cohort(), **options)
    assert len(thinned.cuts) <= 101 < len(whole.cuts) == 161
    pd.testing.assert_series_equal(thinned.best, whole.best)


def test_the_cutpoints_command_with_accuracy(run, write):
    table = cohort()
    table["stain"] -= table["stage"].isin(["III", "IV"]) * 2
    line = [*LINE, "--stage", "stage", "--horizon", 2, "--cuts", "-2,-1,0", "--positive", "low", "--ess", 400]
    priors = ["--prior", "nodes:se=90-99,sp=95-99", "--prior", "imaging:se=40-60,sp=95-99"]
    done = run(
        "marker", "cutpoints", write(table), *line, *priors, "--permutations", 99, "--bootstrap", 20, report=True
    )
    found = done.table("cutpoints")
    assert found.index.tolist() == [-2, -1, 0] and found.notna().all(axis=None)
    assert found["se"].is_monotonic_increasing and found["sp"].is_monotonic_decreasing and found["se"][-1] > 0.7
    assert "Corrected for the search" in done.said and (done.folder / "cutpoints.pdf").exists()


def test_each_model_is_fitted_once(monkeypatch):
    fitted = []
    monkeypatch.setattr(Timeline, "fit", lambda *_: pytest.fail("fitted again"))
    monkeypatch.setattr(regression, "fit_cox", lambda *a, **k: fitted.append(a) or fit_cox(*a, **k))
    emtscope.marker_increment(cohort(), **MODEL, cuts=0, bootstrap=0)
    assert [x.shape[1] for _, _, x in fitted] == [1, 2, 2]


def test_python_writes_what_the_command_writes(run, write, tmp_path):
    path = write(cohort())
    done = run("marker", "increment", path, *LINE, "--base", "age", "--horizon", 2, "--risk-cuts", "10%,25%")
    result = emtscope.marker_increment(path, **OUTCOME, marker="stain", base="age", horizon=2, risk_cuts=[0.1, 0.25])
    folder = result.write(tmp_path / "python", report=False)
    assert len(result.tables) == 9
    for name in result.tables:
        assert (folder / f"{name}.tsv").read_bytes() == (done.folder / f"{name}.tsv").read_bytes()
    with pytest.raises(emtscope.InputError, match="follow-up times with time="):
        emtscope.marker_cutpoints(path, event="status", marker="stain")
