import numpy as np
import pytest
from scipy import stats

import emtscope


@pytest.fixture(scope="module")
def cells():
    return emtscope.simulate_cells(40, shares={"control": (0.8, 0.2, 0), "treated": (0.2, 0.4, 0.4)}, replicates=3)


def test_samples_are_the_units_of_the_test(cells):
    study = emtscope.run_study(cells, group="condition")
    table = study.scores.table.join(cells.obs).query("call in ['E', 'E/M', 'M']")
    means = table["position"].groupby(table["sample"].array, observed=True).mean()
    test = study.tables["group_tests"].set_index("score").loc["position"]
    assert test["n"] == 6
    assert test["p"] == pytest.approx(stats.ttest_ind(means[:3], means[3:], equal_var=False).pvalue)
    assert "f_hybrid" in set(study.tables["group_tests"]["score"])
    assert "Do the groups of 'condition' differ? Yes" in study.summary()


def test_samples_of_one_patient_count_once(cells):
    patients = cells.obs.assign(
        patient=cells.obs["condition"].astype(str) + np.where(cells.obs["replicate"] == "r1", "1", "2")
    )
    cells = cells.copy()
    cells.obs = patients
    assert set(emtscope.run_study(cells, group="condition").tables["group_tests"]["n"]) == {4}


def test_without_replicates_cells_are_described_but_not_tested(cells):
    pooled = cells.copy()
    pooled.obs = pooled.obs[["condition"]]
    study = emtscope.run_study(pooled, group="condition", sets="tan2014_tumour")
    assert study.tables["group_tests"].empty
    assert "cannot be tested" in study.summary()
    assert study.cells.verdicts.index.tolist() == ["control", "treated"]
    assert len(study.pathways.scores.table) == 240
    with pytest.raises(emtscope.InputError, match="pseudobulk"):
        emtscope.run_study(pooled, time="t", event="e")


def test_the_report_has_its_figures(cells, tmp_path):
    emtscope.run_study(cells, group="condition").write(tmp_path)
    drawn = {file.stem for file in tmp_path.glob("*.png")}
    assert {"shares_by_sample", "cell_plane", "planes_by_group", "cell_map", "groups"} <= drawn
