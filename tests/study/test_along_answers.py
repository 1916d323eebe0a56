"""The sentences of a course claim no more, and no less, than the experiment shows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emtscope
from emtscope.core.notes import cautions
from emtscope.datasets.examples import simulate_cell_lines

E, HYBRID, M = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def experiment(shares, cells=18, replicates=3):
    return emtscope.simulate_cells(cells, shares=shares, replicates=replicates, doublets=0)


def answer(study, start):
    return next(found.headline for found in study.report.findings if found.question.startswith(start))


def warned(study):
    return {note.code for note in cautions(study.notes)}


@pytest.fixture(scope="module")
def transient():
    cells = experiment({"1d": M, "8h": HYBRID, "Day 7": E, "ctrl": E})
    return cells, emtscope.run_study(cells, along="condition", replicate="replicate", sets="emt")


@pytest.fixture(scope="module")
def one_profile():
    """The same hybrid cell, sequenced ever more deeply."""
    cells, rng = experiment({"0h": HYBRID, "1d": HYBRID, "3d": HYBRID}), np.random.default_rng(0)
    profile = np.asarray(cells.X.sum(axis=0), dtype=float).ravel()
    depth = cells.obs["condition"].map({"0h": 1500, "1d": 4000, "3d": 12000}).to_numpy(int)
    cells.X = type(cells.X)(rng.multinomial(depth, profile / profile.sum()).astype("f4"))
    return cells


@pytest.mark.parametrize("design", ["along", "group"])
def test_depth_is_not_called_emt(one_profile, design):
    study = emtscope.run_study(one_profile, lead="ks_tumour", **{design: "condition"})
    said = answer(study, "Does EMT" if design == "along" else "Do the groups")
    assert said.startswith("That cannot be told from KS")
    assert "depth differs 8.0-fold" in said
    assert "ignores depth? Not clearly" in study.summary()
    assert "follows-depth" in warned(study)


def test_depth_does_not_dissent_from_the_position(one_profile):
    study = emtscope.run_study(one_profile, along="condition", scores=["gs76", "ks_tumour"])
    assert study.trend.tests_of("ks_tumour", "").loc["trend", "p"] < 0.05
    assert "toward" not in study.summary()


def test_at_like_depth_ks_may_answer(transient):
    cells, rng = transient[0][transient[0].obs["condition"] != "Day 7"].copy(), np.random.default_rng(0)
    counts = cells.X.toarray().astype(float)
    cells.X = type(cells.X)(rng.multinomial(3000, counts / counts.sum(axis=1, keepdims=True)).astype("f4"))
    study = emtscope.run_study(cells, along="condition", lead="ks_tumour", doublets=False)
    assert answer(study, "Does EMT").startswith("Yes, toward mesenchymal: KS")


def test_noise_gets_no_direction_and_no_peak(one_profile):
    cells = one_profile.copy()
    cells.obs = cells.obs[["condition"]]
    study = emtscope.run_study(cells, along="condition")
    assert "stays about the same" in answer(study, "Does EMT")
    assert "toward" not in study.summary()
    assert "hybrid cells stay at 100%" in answer(study, "Which states do")


def test_the_peak_of_any_state_is_named(transient):
    study = transient[1]
    top = study.trend.shares.set_index("level")["f_m"]["1d"]
    assert f"M cells go from 0% through a peak of {top:.0%} at 1d to 0%" in answer(study, "Which states do")


def test_samples_are_in_the_order_of_the_course_and_nothing_is_missed(transient):
    study = transient[1]
    assert study.tables["mixture"]["sample"][::3].tolist() == ["ctrl_1", "8h_1", "1d_1", "Day 7_1"]
    assert not study.skipped


def test_the_gene_sets_are_added_to_the_cells(transient):
    cells, study = transient[0].copy(), transient[1]
    study.add_to(cells)
    np.testing.assert_array_equal(cells.obs["emt_TUMOUR_EPITHELIAL"], study.pathways.scores.table["TUMOUR_EPITHELIAL"])
    np.testing.assert_array_equal(cells.obs["emt_position"], study.scores.table["position"])


def test_a_pseudotime_comes_with_a_caution(transient):
    cells = transient[0].copy()
    cells.obs["dpt_bin"] = cells.obs["condition"].cat.codes
    assert "pseudotime" not in warned(transient[1])
    for column in ("dpt_bin", "true_emt"):
        assert "pseudotime" in warned(emtscope.run_study(cells, along=column, doublets=False))


def test_groups_of_cells_are_compared_by_their_courses():
    arms = {"vehicle": (E, E), "TGFb": (E, M), "blocked": (E, E)}
    cells = experiment({f"{arm} {t}": own for arm in arms for t, own in zip(["0h", "3d"], arms[arm], strict=True)})
    cells.obs[["arm", "time"]] = cells.obs["condition"].astype(str).str.split(expand=True)
    study = emtscope.run_study(cells, along="time", group="arm", doublets=False)
    said = answer(study, "Do the groups")
    assert said.startswith("Yes: compared with vehicle, the position moves further toward mesenchymal in TGFb")
    assert "does not differ clearly in blocked" in said
    assert all(f"In {arm}," in answer(study, "Which states do") for arm in arms)
    assert [text.get_text() for text in emtscope.plot.trend(study).texts] == ["***"]
    drawn = [picture.name for section in study.report.sections() for picture in section.pictures]
    assert [name for name in drawn if name.startswith("planes")] == ["planes_by_sample", "planes_by_group"]


def cultures(courses, replicates=3):
    """Bulk samples that have gone a share of the way from an epithelial to a mesenchymal line."""
    lines, rng = np.log2(simulate_cell_lines(0)[0] + 1), np.random.default_rng(0)
    rows = [(arm, day, gone) for arm, own in courses.items() for day, gone in enumerate(own)] * replicates
    design = pd.DataFrame(rows, [f"s{i}" for i in range(len(rows))], ["arm", "day", "gone"]).rename_axis("sample")
    gone = design["gone"] + rng.normal(0, 0.005, len(design))
    levels = np.outer(lines["epithelial_1"], 1 - gone) + np.outer(lines["mesenchymal_1"], gone)
    return pd.DataFrame(2 ** (levels + rng.normal(0, 0.03, levels.shape)), lines.index, design.index), design


def test_bulk_groups_differ_by_their_trend_or_by_a_gap():
    values, design = cultures({"TGFb": (0.4, 0.55, 0.7), "blocked": (0.4, 0.4, 0.4)})
    study = emtscope.run_study(values, design, along="day", group="arm", control="TGFb")
    assert "mu moves less toward mesenchymal in blocked" in answer(study, "Do the groups")
    assert study.groups is None
    values, design = cultures({"control": (0.4, 0.4, 0.4), "pulse": (0.4, 0.7, 0.4)})
    study = emtscope.run_study(values, design, along="day", group="arm")
    assert "Yes: compared with control, mu is higher in pulse at day = 1" in answer(study, "Do the groups")
    at_peak = [own for _, own in study.by_sample["mu"][design["day"] == 1].groupby(design["arm"])]
    p = study.trend.tests_of("mu", "pulse").loc["gap between groups", "p"]
    assert p == pytest.approx(3 * stats.ttest_ind(*at_peak, equal_var=False).pvalue)


def test_bulk_samples_without_replicates_may_stay_the_same():
    values, design = cultures({"a": (0.5, 0.5, 0.5), "b": (0.4, 0.55, 0.7)}, replicates=1)
    study = emtscope.run_study(values, design, along="day", group="arm")
    assert "in a stays about the same" in answer(study, "Does EMT")
    assert "in b rises" in answer(study, "Does EMT")
    assert answer(study, "Do the groups").startswith("That cannot be tested")
