import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emtscope
from emtscope.datasets.simulate import TRUE_HAZARD_RATIO

OUTCOME = {"time": "os_months", "event": "status"}


@pytest.fixture(scope="module")
def study(simulated):
    return emtscope.run_study(*simulated, **OUTCOME, covariates=["age", "stage"], group="subtype")


def said(study):
    return " ".join(f"{finding.headline} {finding.detail}" for finding in study.report.findings)


def test_the_simulated_effect_is_recovered(simulated, study):
    adjusted = study.prognosis.ratios("cancer_emt").loc["covariates + stroma"]
    truth = TRUE_HAZARD_RATIO ** simulated[1].query("tissue == 'tumour'")["true_emt"].std()
    assert 1 < adjusted["lower"] < truth < adjusted["upper"]
    assert "The cancer cells: a more mesenchymal state of the cancer cells goes with worse outcome" in said(study)


def test_models_are_those_of_the_survival_function(simulated, study):
    table = simulated[1].join(study.scores.table, on="sample").query("tissue == 'tumour'")
    alone = emtscope.survival(table, **OUTCOME, covariates=["mu", "age", "stage", "stroma"]).cox.terms
    ours = study.prognosis.ratios("mu").loc["covariates + stroma"]
    assert ours["coef"] == pytest.approx(alone["coef"][0] * table["mu"].std())
    assert ours["n"] == 120


def test_the_survival_figures_take_a_study(study):
    from matplotlib.figure import Figure

    left, right = Figure().subplots(1, 2)
    emtscope.plot.survival_curves(study, ax=left)
    labels = [label.get_text() for label in emtscope.plot.forest(study, ax=right).get_yticklabels()]
    assert (len(labels), labels[9]) == (16, "76GS negated, adjusted for age and stage")


def test_normal_tissue_stays_out_of_tumour_groups(simulated, study):
    tumours = simulated[1].join(study.scores.table, on="sample").query("tissue == 'tumour'")
    expected = stats.kruskal(*(part["mu"] for _, part in tumours.groupby("subtype"))).pvalue
    assert study.groups.tests.query("score == 'mu'")["p"].iloc[0] == pytest.approx(expected, rel=1e-9, abs=0)
    rho = stats.spearmanr(tumours["mu"], tumours["stroma"]).statistic
    assert study.stroma.set_index("score").loc["mu", "spearman"] == pytest.approx(rho)
    assert "normal tissue (6)" in said(study)


def test_normal_tissue_moves_no_tumour_s_score(simulated):
    counts, clinical = simulated[0].iloc[:, -40:], simulated[1]
    both, alone = (
        emtscope.run_study(data, clinical, sets="emt", calibration="offset") for data in (counts, counts.iloc[:, :-6])
    )
    pd.testing.assert_frame_equal(both.scores.table[:-6], alone.scores.table, atol=1e-9, rtol=0)
    pd.testing.assert_frame_equal(both.pathways.scores.table[:-6], alone.pathways.scores.table, atol=1e-9, rtol=0)
    assert "the 34 samples that are not normal tissue" in " ".join(both.report.methods)
    # Scored against the tumours, normal tissue comes out nearly as in a GSVA of all samples.
    together = emtscope.score_pathways(counts, "emt").table
    np.testing.assert_allclose(both.pathways.scores.table[-6:], together[-6:], atol=0.2)


def test_tumour_and_normal_of_the_same_patients_are_matched(simulated):
    counts, clinical = simulated
    paired = clinical[clinical.duplicated("patient", keep=False)]
    tests = emtscope.run_study(counts[paired["sample"]], clinical, group="tissue").groups.tests
    assert tests[["test", "n"]].iloc[0].tolist() == ["paired t", 12]


def test_small_classes_give_tertiles(simulated, study):
    epithelial = study.scores.table.query("call == 'E'").index
    result = emtscope.run_study(simulated[0][epithelial], simulated[1], **OUTCOME, lead="mu")
    assert result.prognosis.curves.medians["group"].tolist() == ["low", "middle", "high"]
    assert "too small to compare" in said(result)


def test_without_mu_the_other_scores_carry_on(simulated):
    result = emtscope.run_study(simulated[0].drop("CLDN7"), simulated[1], **OUTCOME, purity="true_stroma")
    assert result.prognosis.curves.by == "Cancer-cell EMT tertile"
    assert result.prognosis.cox.query("model == 'stroma'")["term"].isin(["true_stroma"]).any()


def test_repeated_tumours_stop_unless_told(simulated):
    counts, clinical = simulated
    twice = clinical.assign(tissue="tumour")
    with pytest.raises(emtscope.InputError, match="SIM001 has SIM001-N, SIM001-T"):
        emtscope.run_study(counts, twice, **OUTCOME)
    assert emtscope.run_study(counts, twice, **OUTCOME, repeats="first").prognosis.outcome.used.sum() == 120


def test_a_primary_tumour_is_preferred_to_a_metastasis(simulated):
    counts, clinical = simulated
    outcome = emtscope.run_study(counts, clinical.replace("normal", "liver metastasis"), **OUTCOME).prognosis.outcome
    assert outcome.used.tolist() == (clinical["tissue"] == "tumour").tolist()


def test_tcga_barcodes_name_patient_and_tissue(counts):
    names = [f"TCGA-AA-{i:04d}-{kind}" for i in range(4) for kind in ("11A", "01A", "06A")]
    clinical = pd.DataFrame({"days": [5, 6, 7, 8], "dead": [1, 0, 1, 1]}, index=[f"TCGA-AA-{i:04d}" for i in range(4)])
    outcome = emtscope.run_study(counts.set_axis(names, axis=1), clinical, time="days", event="dead").prognosis.outcome
    assert np.flatnonzero(outcome.used).tolist() == [1, 4, 7, 10]


def test_a_join_that_matches_nothing_stops(simulated):
    with pytest.raises(emtscope.InputError, match="No identifier"):
        emtscope.run_study(simulated[0], simulated[1].assign(sample=lambda t: "other" + t["sample"]), **OUTCOME)


def test_findings_say_what_the_numbers_do(simulated):
    counts, clinical = simulated
    clinical = clinical.assign(purity=-clinical["true_emt"], backwards=clinical["true_emt"])
    clinical.loc[clinical["true_emt"].idxmax(), "subtype"] = "single"
    assert "largely track stroma" in said(emtscope.run_study(counts, clinical, purity="purity"))
    result = emtscope.run_study(counts, clinical, purity="backwards", group="subtype")
    assert "track stroma" not in said(result)
    assert "single" not in said(result)
    assert "left out of the tests: single" in " ".join(result.notes)


def test_a_trained_model_gives_a_studys_mu(run, write, simulated, tmp_path):
    classes = ["differentiated", "intermediate", "dedifferentiated"]
    model = emtscope.train_model(*simulated, label="subtype", classes=classes, candidates=["ZEB1", "GRHL2"]).model
    emtscope.write_model(model, tmp_path / "model.json")
    done = run("study", write(simulated[0].iloc[:, :20]), "--model", tmp_path / "model.json", report=True)
    assert done.table("scores")["mu"].to_numpy() == pytest.approx(
        emtscope.score(simulated[0], model=model).table["mu"][:20]
    )


def test_a_part_that_cannot_run_costs_only_itself(simulated):
    result = emtscope.run_study(*simulated, where=["age>60"], sets={"none": ["NOSUCHGENE"]})
    assert result.pathways is None
    assert "No pathways were scored" in result.summary()
    assert len(result.scores.table) == (simulated[1]["age"] > 60).sum()


def test_dates_are_counted_from_the_start(simulated, study, run, write):
    start = pd.Timestamp("2011-03-04") + pd.to_timedelta(np.arange(126) % 120, "D")
    last = start + pd.to_timedelta((simulated[1]["os_months"] * 10).round(), "D")
    clinical = write(simulated[1].assign(diagnosed=start, last_seen=last), "clinical.tsv")
    outcome = "--time", "last_seen", "--start", "diagnosed", "--event", "status"
    cox = run("study", write(simulated[0]), "--clinical", clinical, *outcome).table("cox")
    assert cox.loc["mu", "hr"].iloc[0] == pytest.approx(study.prognosis.ratios("mu").loc["alone", "hr"])
