"""Markers in each cohort, and pooled."""

import numpy as np
import pandas as pd
import pytest
from small_cohorts import LOWERED, RAISED, rows, saved

import emtscope
from emtscope import InputError
from emtscope.stats.cox import fit_cox

pytestmark = pytest.mark.filterwarnings("ignore::emtscope.EmtscopeWarning")


def table(cohorts, **options):
    return emtscope.meta_analysis(cohorts, **options).table.set_index(["marker", "model", "cohort"]).sort_index()


def test_a_ratio_is_per_sd_of_the_patients_in_its_model_whatever_the_units():
    cohorts = rows()
    clinical = cohorts[0]["clinical"]
    clinical.loc[:29, "age"] = np.nan
    found = table(cohorts, markers=["SIM0"], covariates=["age"])
    known = clinical.assign(gene=cohorts[0]["expression"].loc["SIM0"].to_numpy()).dropna()
    x = np.column_stack([known["gene"] / known["gene"].std(), known["age"]])
    fit = fit_cox(known["months"].to_numpy(), known["event"].to_numpy(), x)
    own = found.loc["SIM0", "covariates", "c1"]
    assert [own.n, own.coef, own.se] == pytest.approx([90, fit.coef[0], fit.se[0]])
    pooled = found.loc["SIM0", "alone", "pooled"]
    assert (pooled.n, pooled.weight) == (360, 100)
    assert pooled.lower < np.exp(0.8 * 0.9) < pooled.upper

    cohorts[1]["clinical"]["months"] *= 30
    cohorts[2]["expression"] += 3
    again = table(cohorts[::-1], markers=["gene(SIM0)"], covariates=["age"], threads=1)
    assert again["hr"].to_numpy() == pytest.approx(found["hr"].to_numpy())


def test_leaving_a_cohort_out_is_the_analysis_of_the_others():
    cohorts = rows()
    without = emtscope.meta_analysis(cohorts, markers=["SIM1"]).leave_one_out.set_index("without")
    others = table(cohorts[1:], markers=["SIM1"]).loc["SIM1", "alone", "pooled"]
    assert without.loc["c1", ["hr", "lower", "p"]].tolist() == pytest.approx([others.hr, others.lower, others.p])


def test_levels_share_one_reference_and_a_stain_is_not_pooled_with_a_gene():
    cohorts = rows()
    first, second, third = (row["clinical"] for row in cohorts)
    first["grade"], second["grade"] = first["grade"].replace("G1", "G2"), second["grade"].str.lower()
    third["SIM0"] = third["old"] = 1 * (third["age"] > 60)
    found = table(cohorts, markers=["grade", "SIM0", "old"]).xs("alone", level="model")
    assert set(found.loc[["grade=g1", "grade=g3"], "per"]) == {"against g2"}
    assert found.loc["grade=g1", "hr"].notna().tolist() == [False, True, True, True]
    assert found.loc["SIM0", "hr"].notna().tolist() == [False, False, True, False]
    fit = fit_cox(third["months"].to_numpy(), third["event"].to_numpy(), third[["old"]].to_numpy(float))
    assert found.loc[("old", "c3"), "coef"] == pytest.approx(fit.coef[0])


def test_what_one_cohort_lacks_costs_only_that_cohort():
    cohorts = rows((1, 2, 3, 4))
    cohorts[0]["expression"] = cohorts[0]["expression"].drop("SIM0")
    cohorts[1]["clinical"]["grade"] = "G2"
    cohorts[2]["clinical"] = cohorts[2]["clinical"].drop(columns="grade")
    meta = emtscope.meta_analysis(cohorts, markers=["SIM0"], covariates=["grade"])
    alone, adjusted = (one.set_index("cohort") for _, one in meta.table.groupby("model"))
    assert adjusted["hr"].notna().tolist() == [False, True, False, True, True]
    assert adjusted["hr"]["c2"] == alone["hr"]["c2"]
    assert "SIM0" in adjusted["note"]["c1"]
    assert "no column 'grade'" in adjusted["note"]["c3"]
    assert {"constant-covariate", "marker-not-computed"} <= {note.code for note in meta.notes}
    with pytest.raises(InputError, match="No cohort has all covariates"):
        emtscope.meta_analysis(cohorts, markers=["SIM0"], covariates=["gradd"])


def test_a_shared_patient_a_cohort_without_events_and_a_single_cohort(run, write):
    cohorts, markers = rows(n=40, platform=1), ("--markers", "SIM0")
    run("meta", "--cohorts", saved(cohorts[:1], write), *markers).refused("at least two cohorts", "emtscope study")
    cohorts[2]["clinical"]["event"] = 0
    cohorts[1]["expression"].iloc[:, :8] = cohorts[0]["expression"].iloc[:, 10:18].to_numpy()
    path = saved(cohorts, write)
    run("meta", "--cohorts", path, *markers).refused("c1 and c2 share 8 patients", "--drop-shared")
    done = run("meta", "--cohorts", path, *markers, "--drop-shared")
    assert "Caution: c3: None of the 40 patients has an event" in done.printed
    assert done.table("meta")["n"].fillna(0).tolist() == [40, 32, 0, 72]
    done = run("meta", "--cohorts", saved(cohorts[::2], write), *markers)
    assert "There is nothing to pool: c1 alone gives" in done.printed
    assert done.table("meta")["hr"].notna().tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("marker", "options", "answer"),
    [
        ("SIM0", {}, "Yes, higher SIM0 goes with worse outcome"),
        ("SIM20", {}, "Yes, higher SIM20 goes with better outcome"),
        ("SIM0", {"log_hazard": 0, "n": 30}, "neither shown nor ruled out"),
        ("SIM0", {"log_hazard": 0, "n": 400}, "No, any average effect is small"),
    ],
)
def test_no_effect_is_told_from_no_evidence(marker, options, answer):
    assert answer in emtscope.meta_analysis(rows(range(5), **options), markers=[marker]).report.answers[0].headline


def test_sets_and_signatures_are_markers():
    pairs = pd.DataFrame({"high": RAISED, "low": LOWERED})
    found = table(rows(n=60), sets={"up": RAISED, "down": LOWERED, "absent": ["VIM", "CDH1"]}, signature=pairs)
    hr = found.xs(("alone", "pooled"), level=["model", "cohort"])["hr"]
    assert hr["down"] < 0.7 < 1.5 < min(hr["up"], hr["signature"])
    assert np.isnan(hr["absent"])


def test_the_demos_scores_all_point_toward_mesenchymal(demo_files):
    meta = emtscope.meta_analysis(
        demo_files / "cohorts.tsv", markers=["cancer_emt", "gs76", "median(gs76)", "ks_tumour"]
    )
    pooled = meta.table.query("cohort == 'pooled' and model == 'alone'").set_index("marker")["hr"]
    assert pooled.index.tolist() == ["cancer_emt", "gs76_negated", "median(gs76_negated)=high", "ks_tumour"]
    assert pooled.min() > 1.1


def test_a_cluster_gives_the_same_table(cluster, write):
    cohorts = saved(rows(), write)
    here, there = (table(cohorts, markers=["SIM0"], scheduler=address) for address in (None, cluster[0]))
    pd.testing.assert_frame_equal(here, there, check_exact=True)


def test_the_answer_for_a_factor_is_about_its_top_level_and_names_the_contrast():
    answer = emtscope.meta_analysis(rows(), markers=["tertiles(gene(SIM0))"]).report.answers[0]
    assert "=high against low predict" in answer.question
    assert "hazard ratio of tertiles(gene(SIM0))=high against low" in answer.headline
