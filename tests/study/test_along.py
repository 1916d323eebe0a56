import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emtscope
from emtscope.datasets.examples import simulate_cell_lines

TIMES = ["0h", "8h", "1d", "3d", "7d"]


@pytest.fixture(scope="module")
def cells():
    return emtscope.simulate_cells(30, time_course=True, replicates=3, doublets=0)


def with_obs(cells, obs):
    cells = cells.copy()
    cells.obs = obs
    return cells


def rows(study, score, table="trend", by="level"):
    return study.tables[table].query("score == @score").set_index(by)


def codes(study):
    return {note.code for note in study.notes}


def test_the_samples_of_cells_are_the_units_and_sets_are_tested_too(cells):
    study = emtscope.run_study(cells, along="time", replicate="replicate", sets="emt", doublets=False)
    called = study.scores.table.reset_index(drop=True).join(cells.obs.reset_index(drop=True))
    called = called.query("call in ['E', 'E/M', 'M']")
    means = called.pivot_table("position", "replicate", "time", observed=True)[TIMES].to_numpy()
    left = means - means.mean(axis=0) - means.mean(axis=1, keepdims=True) + means.mean()
    se, found = np.sqrt((left**2).sum() / 8 / 3), rows(study, "position")
    assert found.index.tolist() == TIMES
    assert found["lower"][1:].to_numpy() == pytest.approx(means.mean(axis=0)[1:] - stats.t.ppf(0.975, 8) * se)
    t = (means[:, 1:] - means[:, :1]).mean(axis=0) / (se * np.sqrt(2))
    assert found["p"][1:].to_numpy() == pytest.approx(2 * stats.t.sf(np.abs(t), 8))
    truth = pd.crosstab(cells.obs["time"], cells.obs["true_state"], normalize="index")[["E", "E/M", "M"]]
    shares = study.tables["state_shares"].set_index("level")[["f_e", "f_hybrid", "f_m"]]
    assert np.abs(shares.to_numpy() - truth.to_numpy()).mean() < 0.04
    of_set = rows(study, "TUMOUR_EPITHELIAL", "trend_tests", "test").loc["trend"]
    assert of_set["estimate"] < 0 < of_set["p"] <= of_set["q"] < 0.001
    assert study.summary().splitlines()[1].startswith("Does EMT change along 'time'? Yes, toward mesenchymal")
    unnamed = with_obs(cells, cells.obs[["time", "replicate"]])
    again = emtscope.run_study(unnamed, along="time", replicate="replicate", doublets=False)
    pd.testing.assert_frame_equal(rows(again, "position"), found)


def test_cells_without_replicates_get_no_p(cells):
    study = emtscope.run_study(with_obs(cells, cells.obs[["time"]]), along="time", doublets=False)
    assert study.tables["trend"][["lower", "upper", "p"]].isna().all(axis=None)
    assert study.tables["trend_tests"]["p"].isna().all()
    assert "no-replicates" in codes(study)


def test_samples_too_small_for_a_pseudotime_are_pooled_and_not_tested(cells):
    study = emtscope.run_study(cells, along="true_emt", doublets=False)
    assert "samples-pooled" in codes(study)
    assert study.tables["trend"]["p"].isna().all()
    assert rows(study, "position")["mean"].iloc[[0, -1]].tolist() == pytest.approx([0, 1], abs=0.07)


def test_a_pseudotime_is_tested_within_samples():
    cells = emtscope.simulate_cells(220, shares={"a": (1, 1, 1)}, replicates=3, doublets=0)
    cells.obs["dpt"] = cells.obs["true_emt"] + np.random.default_rng(0).normal(0, 0.02, 660)
    study = emtscope.run_study(cells, along="dpt", doublets=False)
    assert study.trend.terms == ("sample",)
    assert len(rows(study, "position")) == 10
    assert "3 samples" in study.summary().splitlines()[1]
    assert emtscope.plot.trend(study).get_xlim()[1] < 1.2


@pytest.fixture(scope="module")
def cultures():
    """Three batches of a drug that turns a line mesenchymal with its dose, and of one that does nothing."""
    lines, rng = np.log2(simulate_cell_lines(0)[0] + 1), np.random.default_rng(0)
    doses = [("none", "untreated"), *((drug, dose) for drug in ("active", "inert") for dose in ("500 nM", "1 uM"))]
    design = pd.DataFrame([(*dose, batch) for dose in doses for batch in "abc"], columns=["drug", "dose", "batch"])
    design = design.set_axis([f"s{i}" for i in range(len(design))]).rename_axis("sample")
    gone = (design["drug"] == "active") * design["dose"].map({"untreated": 0, "500 nM": 0.3, "1 uM": 0.6}) + 0.2
    levels = np.outer(lines["epithelial_1"], 1 - gone) + np.outer(lines["mesenchymal_1"], gone)
    return pd.DataFrame(2 ** (levels + rng.normal(0, 0.1, levels.shape)), lines.index, design.index), design


def test_each_drug_has_its_own_course_from_the_shared_control(cultures):
    study = emtscope.run_study(*cultures, along="dose", group="drug", replicate="batch")
    assert (study.lead, study.stroma) == ("mu", None)
    assert rows(study, "mu").index.tolist() == ["untreated", "500 nM", "1 uM"] * 2
    p = rows(study, "mu", "trend_tests", ["test", "group"])["p"]
    assert max(p["trend", "active"], p["trend between groups", "inert"]) < 0.01 < p["trend", "inert"]
    assert len(emtscope.plot.trend(study).get_legend().get_texts()) == 2


def test_batches_that_are_the_levels_allow_no_test(cultures):
    values, design = cultures[0].iloc[:, :9], cultures[1][:9]
    for run, code in ((list("aaabbbccc"), "no-replicates"), (list("aaaaaabbb"), "confounded")):
        study = emtscope.run_study(values, design.assign(run=run), along="dose", replicate="run")
        assert study.tables["trend"]["p"].isna().all()
        assert code in codes(study)


def test_biopsies_stay_tumours_and_are_paired_by_patient(counts):
    design = pd.DataFrame({"visit": ["pre", "post"] * 6, "patient": np.repeat(list("uvwxyz"), 2)}, counts.columns)
    study = emtscope.run_study(counts, design, along="visit")
    assert study.lead == "cancer_emt"
    values = study.scores.table["cancer_emt"].to_numpy()
    assert rows(study, "cancer_emt").loc["post", "p"] == pytest.approx(
        stats.ttest_rel(values[::2], values[1::2]).pvalue
    )


def test_a549_on_arrays_is_a_cell_line_that_turns_mesenchymal(run, reference):
    folder = reference / "emt-metric"
    done = run(
        "study", folder / "gse17708_log10.tsv.gz", "--clinical", folder / "gse17708_hours.tsv", "--along", "hours"
    )
    assert "Yes, toward mesenchymal: mu rises from 1.02 at hours = 0 to 1.77" in done.printed.splitlines()[1]
    assert not (done.folder / "stroma.tsv").exists()
    assert done.table("trend").columns[:5].tolist() == ["level", "mean", "lower", "upper", "p"]


def test_a549_cells_are_followed_through_the_removal_of_tgf_beta(run, reference):
    done = run("study", reference / "emt-metric" / "A549_TGFB1_em_expr.csv.gz", "--along", "Time", report=True)
    found = done.table("trend").loc["tan2014_tumour"].set_index("level")
    assert found.index.tolist() == ["0d", "8h", "1d", "3d", "7d", "8h_rm", "1d_rm", "3d_rm"]
    assert found["mean"]["0d"] < found["mean"]["3d_rm"] < found["mean"]["7d"]
    assert found["p"].isna().all()
    assert (done.folder / "trend.pdf").exists()
    assert not (done.folder / "state_shares.tsv").exists()


def test_a_state_that_comes_and_goes_is_told(cells):
    there_and_back = cells.obs["time"].map(dict(zip(TIMES, ["0h", "7d", "8h", "1d", "3d"], strict=True)))
    study = emtscope.run_study(
        with_obs(cells, cells.obs.assign(time=there_and_back.astype(str))), along="time", doublets=False
    )
    peak = study.tables["state_shares"].set_index("level").at["3d", "f_m"]
    assert f"through {peak:.0%} at 3d" in study.summary()
