"""A study of tumours answers for the cancer cells, beside stroma."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

import emtscope
from emtscope.datasets.simulate import marker_genes
from emtscope.scores.cancer.model import background
from emtscope.stats.partial_f import partial_f

OUTCOME = {"time": "os_months", "event": "status"}


def answers(study):
    return {finding.question: finding.headline for finding in study.report.answers}


@pytest.fixture(scope="module")
def study(simulated):
    return emtscope.run_study(*simulated, **OUTCOME, colour_by="age", label_by="patient")


def test_stroma_is_named_where_it_was_planted(simulated):
    counts, clinical = simulated
    rng, stroma = np.random.default_rng(0), stats.zscore(clinical["true_stroma"])
    planted = clinical.assign(
        os_months=rng.exponential(40 * np.exp(-stroma)).round(2),
        status="Dead",
        kind=np.where(stroma + rng.normal(0, 0.5, len(stroma)) > 0, "fibrous", "solid"),
    )
    study = emtscope.run_study(counts, planted, **OUTCOME, group="kind")
    *_, groups, outcome, _ = answers(study).values()
    assert groups.startswith("The stroma: it differs")
    assert "most abundant in fibrous" in groups
    assert outcome.startswith("The stroma: more stroma goes with worse outcome, while cancer-cell EMT shows no clear")
    # The trap that the lead avoids.
    assert study.prognosis.ratios("ks_tumour").loc["alone", "lower"] > 1
    by_purity = emtscope.run_study(
        counts,
        planted.assign(purity=1 - planted["true_stroma"]),
        **OUTCOME,
        purity="purity",
        covariates=["purity", "age"],
    )
    assert "more stroma goes with worse outcome" in by_purity.summary()
    assert "for stroma (lower purity), adjusted for age and each other (" in by_purity.summary()
    ratio = by_purity.prognosis.ratios("purity_negated").loc["cancer_emt"]
    assert 1 < ratio["lower"] < np.e < ratio["upper"]


def test_cancer_cells_that_hardly_differ_are_given_no_effect(simulated):
    counts, clinical = simulated
    alike = clinical[(clinical["true_emt"] < 0.25) & (clinical["tissue"] == "tumour")]
    alike = alike.assign(os_months=(100 * np.exp(-9 * alike["true_emt"])).round(1) + alike["age"] / 2, status="Dead")
    study = emtscope.run_study(counts[alike["sample"]], alike, **OUTCOME, covariates="age")
    assert study.prognosis.ratios("cancer_emt").loc["covariates + stroma", "p"] < 0.05
    assert "do not differ measurably" in study.summary()
    assert "but the cancer cells are too alike for that to be read as an effect of EMT" in study.summary()
    assert "cancer cells goes with" not in str(study.report.findings)
    assert "cancer_emt" not in study.increments.scores


def test_both_ratios_come_from_one_model(simulated, study):
    table = simulated[1].join(study.scores.table, on="sample").query("tissue == 'tumour'")
    direct = emtscope.survival(table, **OUTCOME, covariates=["sd(cancer_emt)", "sd(stroma)"]).cox.terms["hr"]
    ours = study.prognosis.ratios("cancer_emt").loc["stroma"], study.prognosis.ratios("stroma").loc["cancer_emt"]
    assert [row["hr"] for row in ours] == pytest.approx(direct.tolist())


def test_every_ratio_points_toward_mesenchymal_and_76gs_has_a_new_name(simulated, study):
    cox = study.tables["cox"]
    assert "gs76" not in {*cox["score"], *cox["term"]}
    table = simulated[1].join((-study.scores.table["gs76"]).rename("reversed"), on="sample").query("tissue == 'tumour'")
    direct = emtscope.survival(table, **OUTCOME, covariates=["sd(reversed)"]).cox.terms["hr"][0]
    assert study.prognosis.ratios("gs76_negated").loc["alone", "hr"] == pytest.approx(direct)
    assert direct > 1
    with pytest.raises(emtscope.InputError, match=r"only of .*gs76_negated"):
        study.prognosis.ratios("gs76")


@pytest.mark.parametrize(("lead", "column", "sign"), [(None, "cancer_emt", 1), ("GS76", "gs76", -1)])
def test_the_leads_groups_are_saved_and_drawn(simulated, lead, column, sign):
    study = emtscope.run_study(*simulated, **OUTCOME, lead=lead)
    saved = study.tables["samples"].set_index("sample")["lead_group"]
    tumours = sign * study.scores.table[column][:120]
    assert saved[:120].tolist() == pd.qcut(tumours, 3, ["low", "middle", "high"]).tolist()
    assert saved[120:].isna().all()
    assert study.curves.medians["n"].tolist() == [40, 40, 40]
    assert study.lead == column


def test_a_lead_that_is_unknown_or_withheld_stops(counts):
    with pytest.raises(emtscope.InputError, match="No score is named 'cancer'"):
        emtscope.run_study(counts, lead="cancer")
    with pytest.raises(emtscope.NotComputableError, match="cannot lead this study: CLDN7 is missing"):
        emtscope.run_study(counts.drop("CLDN7"), lead="mu")


def test_without_any_emt_score_the_rest_goes_on(simulated, tmp_path):
    counts = simulated[0].loc[lambda table: table.index.str.match("ZNF|RPL|MRP|SLC3")]
    with pytest.raises(emtscope.NotComputableError, match="No EMT score"):
        emtscope.run_study(counts)
    study = emtscope.run_study(counts, simulated[1], **OUTCOME, sets={"zinc": list(counts.index[-30:])})
    assert study.lead is None
    assert study.tables["pathway_cox"]["n"].tolist() == [120]
    assert "No EMT score can be computed" in (study.write(tmp_path) / "report.html").read_text()


def test_any_column_colours_and_labels_the_samples(simulated, study):
    ax = emtscope.plot.agreement(study.scores, "stroma", "mu", ax=Figure().subplots())
    assert ax.collections[0].get_array().tolist() == simulated[1]["age"].tolist()
    assert {text.get_text() for text in ax.texts} < set(simulated[1]["patient"])
    emtscope.plot.cancer_cells(study.scores, colour_by="age", ax=Figure().subplots())
    ax = emtscope.plot.cancer_cells(study.scores, colour_by="Tissue", ax=Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["normal (6)", "tumour (120)"]


def test_a_narrow_spectrum_fills_its_axis(study):
    epithelial = study.scores.select((study.scores.table["mu"] < 0.1).to_numpy())
    assert emtscope.plot.spectrum(epithelial, ax=Figure().subplots()).get_xlim()[1] < 0.1


def test_the_test_of_groups_is_r_s_analysis_of_covariance():
    y, x = np.array([3.1, 2.2, 4.5, 5.9, 4.4, 6.8, 1.3, 7.7, 5.0]), np.array([1, 3, 2, 5, 4, 6, 2, 8, 3.0])
    group, subject = np.repeat([0, 1, 2], 3), np.tile([0, 1, 2], 3)
    # anova(lm(y ~ x), lm(y ~ x + factor(group))), and the same with factor(subject) in both.
    assert partial_f(y, x, group, 0 * group)[:4] == pytest.approx([0.11729998, 2, 5, 0.89169487], rel=1e-6)
    assert partial_f(y, x, group, subject)[:4] == pytest.approx([0.23821663, 2, 3, 0.80164306], rel=1e-6)


@given(st.integers(0, 1000), st.floats(-50, 50))
def test_it_ignores_any_share_of_the_other_variable(seed, slope):
    (y, x), group = np.random.default_rng(seed).normal(size=(2, 30)), np.arange(30) % 3
    assert partial_f(y + slope * x, x, group, 0 * group) == pytest.approx(partial_f(y, x, group, 0 * group))


@pytest.mark.parametrize(
    ("cohort", "options", "words"),
    [
        (
            "colorectal/tcga_coad",
            {"group": "cms_consortium"},
            ["not differ measurably", "is most abundant in CMS4"],
        ),
        ("breast/tcga_brca", {"group": "pam50"}, ["samples differ measurably", "is most mesenchymal in Basal"]),
    ],
)
def test_real_cohorts(reference, cohort, options, words):
    files = reference / f"{cohort}_counts.tsv.gz", reference / f"{cohort}_samples.tsv"
    told = " ".join(answers(emtscope.run_study(*files, **options)).values())
    assert all(part in told for part in words)


def test_a_lead_that_lacks_many_tumours_is_a_caution(counts):
    stromal = marker_genes()["fibroblast"] + background().panel.index[background().panel["marker"] != ""].tolist()
    gapped = counts.astype(float)
    gapped.loc[stromal, counts.columns[:2]] = np.nan
    with pytest.warns(
        emtscope.EmtscopeWarning, match=r"leave out 2 of 12 samples \(SIM001-T, SIM002-T\), for which cancer-cell"
    ):
        emtscope.run_study(gapped)


def test_a_link_that_cannot_be_assigned_is_not_called_absent(simulated):
    counts, clinical = simulated
    rng = np.random.default_rng(0)
    state = emtscope.score(counts).table["cancer_emt"].to_numpy()
    twin = clinical.assign(
        purity=-state + rng.normal(0, 0.02, len(state)), os_months=rng.exponential(np.exp(2 - state / 2)), status="Dead"
    )
    study = emtscope.run_study(counts, twin, **OUTCOME, purity="purity")
    assert "That cannot be told: there is a link for cancer-cell EMT and stroma (lower purity) alone" in study.summary()
    assert "lead-follows-stroma" in {note.code for note in study.notes}


def test_cultures_are_not_said_to_track_stroma(reference):
    for file in ("gse17708_log10.tsv.gz", "nci60_u133a_gcrma.tsv.gz"):
        study = emtscope.run_study(reference / "emt-metric" / file)
        assert (study.lead, study.stroma) == ("mu", None)


def test_two_tissues_are_not_compared(reference):
    colon, breast = (
        pd.read_csv(reference / f"{name}_counts.tsv.gz", sep="\t", index_col=0, usecols=range(31))
        for name in ("colorectal/tcga_coad", "breast/tcga_brca")
    )
    both = colon.join(breast, how="inner")
    organ = pd.DataFrame({"organ": ["colon"] * 30 + ["breast"] * 30}, both.columns)
    study = emtscope.run_study(both, organ, group="organ")
    assert "cannot be compared between what look like two tissues" in study.summary()
    assert "several-tissues" in {note.code for note in study.notes}
    assert "several-tissues" not in {note.code for note in emtscope.run_study(breast).notes}


def test_a_handful_of_events_answers_nothing_and_says_so_once(simulated):
    counts, clinical = simulated
    few = clinical.assign(status=np.where(np.arange(len(clinical)) < 4, "Dead", "Alive"))
    study = emtscope.run_study(counts, few, **OUTCOME, covariates=["age", "stage"])
    assert answers(study)["Does cancer-cell EMT predict outcome?"].startswith("That cannot be judged from 4 events")
    assert "clear link" not in study.summary()
    assert not [note for note in study.prognosis.notes if note.code in ("few-events", "no-hazard-ratio")]


@pytest.mark.parametrize("twin", ["cancer_emt", "stroma"])
def test_nothing_is_adjusted_for_itself(simulated, twin):
    plain, twice = (emtscope.run_study(*simulated, **OUTCOME, covariates=["age", *more]) for more in ([], [twin]))
    fullest = [
        one.prognosis.ratios("cancer_emt")["hr"].iloc[-1 - (one is twice and twin == "stroma")]
        for one in (plain, twice)
    ]
    assert fullest[0] == pytest.approx(fullest[1])
    assert "cancer_emt" not in twice.prognosis.report.answers[0].headline
    assert not [note for note in twice.notes if note.code == "no-hazard-ratio"]


def test_a_purity_that_is_the_same_in_all_is_refused(simulated):
    counts, clinical = simulated
    with pytest.raises(emtscope.InputError, match="purity does not vary"):
        emtscope.run_study(counts, clinical.assign(purity=0.7), **OUTCOME, purity="purity")


def test_normal_tissue_as_a_group_is_said_to_have_no_cancer_cells(simulated):
    assert "normal-epithelium" in [note.code for note in emtscope.run_study(*simulated, group="tissue").notes]
