"""Against the authors' coefficients, R's scoring functions and the stored calibration."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope.cohort.load import read_values

SETS = {
    "nci60_u133a": ("emt-metric/nci60_u133a_gcrma.tsv.gz", "array", "log2"),
    "gse17708": ("emt-metric/gse17708_log10.tsv.gz", "array", "log10"),
    "nci60_rnaseq": ("calibration/nci60_rnaseq_log2fpkm.tsv.gz", "fpkm", "log2"),
    "hpa_cell_lines": ("calibration/hpa_cell_lines_tpm.tsv.gz", "tpm", "linear"),
    "tcga_type_medians": ("calibration/tcga_type_medians.tsv.gz", "fpkm", "linear"),
    "breast_lines": ("calibration/breast_lines_counts.tsv.gz", "counts", "linear"),
}


def table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


@pytest.fixture(scope="module")
def breast(reference):
    return table(reference / "breast/tcga_brca_counts.tsv.gz")


def test_training_lines(reference, run):
    scores = run("score", reference / "emt-metric/NCI60_MLR_reference.csv", "--calibration", "none").table("scores")
    expected = table(reference / "emt-metric/nci60_labels_expected.tsv")
    ours = scores.loc[expected.index]
    np.testing.assert_allclose(
        ours[["mu", "p_e", "p_hybrid", "p_m"]], expected[["mu", "P_E", "P_H", "P_M"]], atol=1e-6, rtol=0
    )
    assert ours["call"].tolist() == expected["call"].tolist()
    assert np.isnan(scores.loc[34, "mu"])
    assert "missing" in scores.loc[34, "note"]


@pytest.mark.parametrize("name", SETS)
def test_rank_calibration(reference, name):
    file, units, scale = SETS[name]
    scores = emtscope.score(emtscope.read_expression(reference / file))
    expected = table(reference / "calibration/expected.tsv.gz").loc[name].set_index("sample")
    assert (scores.facts.units, scores.facts.scale) == (units, scale)
    assert scores.table["call"].to_dict() == expected["call"].to_dict()
    # The stored values of counts correct only the three predictors for length. Ours are those of TPM, tested below.
    if units != "counts":
        np.testing.assert_allclose(scores.table["mu"][expected.index], expected["mu"], atol=0.05, rtol=0)


def test_counts_score_as_their_tpm(reference, breast):
    lengths = table(reference / "colorectal/tcga_coad_genes.tsv.gz")["length"]
    counts = breast[breast.index.isin(lengths.index)]
    rates = counts.div(lengths[counts.index], axis=0)
    ours, expected = emtscope.score(counts).table, emtscope.score(rates / rates.sum() * 1e6).table
    pd.testing.assert_frame_equal(ours, expected, atol=1e-6, rtol=0)


@pytest.mark.parametrize("by", ["expression", "variability"])
def test_ks_is_withheld_after_a_filter_that_skews_its_lists(breast, by):
    merit = breast.mean(axis=1) if by == "expression" else np.log2(breast / breast.sum() * 1e6 + 1).var(axis=1)
    scores = emtscope.score(breast.loc[merit.nlargest(5000).index.union(["CDH1"])])
    assert "filtered" in scores.unavailable["ks_tumour"]
    assert "gs76" in scores.available


@pytest.mark.parametrize("kept", [8000, 6000])
def test_a_filter_of_weak_genes_makes_no_tumour_with_little_cdh1_a_hybrid(breast, kept):
    whole, cut = (emtscope.score(one).table for one in (breast, breast.loc[breast.mean(axis=1).nlargest(kept).index]))
    called = cut["call"].notna()
    assert whole.at["TCGA-A8-A09X", "call"] == "E"
    assert "filtered out" in cut.at["TCGA-A8-A09X", "note"]
    assert called.mean() > 0.9
    at_a_border = (cut["mu"] - whole["mu"]).abs() < 0.1
    assert ((cut["call"] == whole["call"]) | at_a_border)[called].all()


@pytest.mark.parametrize("file", ["colorectal/gse24549_log2.tsv.gz", "breast/gse3143_log2.tsv.gz"])
def test_a_platform_that_lacks_genes_keeps_its_ks(reference, file):
    assert emtscope.score(table(reference / file)).table[["ks_tumour", "ks_cell_line"]].notna().all(axis=None)


def test_the_methods_text_counts_the_genes_that_were_used(reference):
    study = emtscope.run_study(table(reference / "colorectal/gse24549_log2.tsv.gz"))
    text = " ".join(study.report.methods)
    assert "4 fibroblast genes" in text
    assert "82 of 145 and 102 of 170" in text


def test_a_time_course_in_triplicate(reference):
    data, hours = (table(reference / f"emt-metric/gse17708_{name}") for name in ("log10.tsv.gz", "hours.tsv"))
    study = emtscope.run_study(data, hours, group="hours", sample_type="cell-line")
    p = study.groups.against_control("gs76")
    assert p.index[p < 0.05].tolist() == ["8", "16", "24", "72"]
    ends = emtscope.run_study(data, hours, group="hours", where=["hours=0,72"], sample_type="cell-line")
    assert ends.groups.tests.query("score == 'gs76'")["p"].item() < 0.01


@pytest.mark.parametrize("name", ["nci60_u133a", "gse17708"])
def test_gene_list_scores_on_the_same_genes(reference, run, name):
    scores = run("score", reference / SETS[name][0], "--keep-ids", "--calibration", "none").table("scores")
    expected = table(reference / f"emt-metric/{name}_expected.tsv").rename(columns={"mu_no_offset": "mu"})
    columns = ["gs76", "ks_tumour", "ks_cell_line", "mu"]
    np.testing.assert_allclose(scores.loc[expected.index, columns], expected[columns], atol=1e-6, rtol=0)


def test_offset(reference):
    scores = emtscope.score(table(reference / SETS["gse17708"][0]), calibration="offset")
    expected = table(reference / "emt-metric/gse17708_expected.tsv")
    assert scores.calibration["offset"] == pytest.approx(5.0671, abs=1e-4)
    np.testing.assert_allclose(scores.table["mu"], expected["mu_proxy_offset"], atol=1e-6, rtol=0)


@pytest.mark.parametrize(
    ("file", "calls"),
    [
        ("breast/tcga_brca_counts.tsv.gz", [111, 3, 1]),
        ("breast/gse31448_log2.tsv.gz", [96, 10, 1]),
    ],
)
def test_tumour_calls(reference, file, calls):
    ours = emtscope.score(table(reference / file)).table["call"]
    assert [(ours == name).sum() for name in ("E", "E/M", "M")] == calls


@pytest.mark.parametrize("name", [name for name in SETS if name != "nci60_u133a"])
def test_a_real_sample_scores_the_same_alone(reference, name):
    data = table(reference / SETS[name][0])
    together = emtscope.score(data).table["mu"]
    for sample in data.columns[:: len(data.columns) // 4]:
        assert emtscope.score(data[[sample]]).table["mu"].iloc[0] == together[sample]


FORMS = {
    "cpm": lambda c: c / c.sum() * 1e6,
    "cpm, rounded": lambda c: (c / c.sum() * 1e6).round(1),
    "cpm, log2": lambda c: np.log2(c / c.sum() * 1e6 + 1).round(3),
    "cpm, ln": lambda c: np.log1p(c / c.sum() * 1e6),
    "cpm, log10": lambda c: np.log10(c / c.sum() * 1e6 + 1),
    "cpm, log2 with a prior count": lambda c: np.log2(c / c.sum() * 1e6 + 0.05),
    "counts, log2": lambda c: np.log2(c + 1).round(4),
    "counts, size factors": lambda c: c / c.sum() * 3e7,
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_counts_gives_their_calls(breast, form):
    scores, expected = emtscope.score(FORMS[form](breast)), emtscope.score(breast).table
    assert scores.facts.units == form.split(",")[0]
    assert scores.table["call"].tolist() == expected["call"].tolist()
    np.testing.assert_allclose(scores.table["mu"], expected["mu"], atol=0.02, rtol=0)


@pytest.mark.parametrize("transform", [lambda x: x, np.round, lambda x: np.log2(x + 1)])
def test_tpm_is_not_taken_for_cpm(reference, breast, transform):
    rates = breast.div(table(reference / "colorectal/tcga_coad_genes.tsv.gz")["length"], axis=0).dropna()
    assert read_values(transform(rates / rates.sum() * 1e6), {}).facts.units == "tpm"


def test_a_cohort_without_cdh1_keeps_its_ks(reference):
    scores = emtscope.score(table(reference / "breast/scanb_log2fpkm.tsv.gz"))
    assert scores.facts.units == "fpkm"
    assert scores.available == ["ks_tumour", "ks_cell_line", "cancer_emt"]
    assert scores.table["note"].str.contains("CDH1 is missing").all()


def test_the_shipped_constants_are_what_the_script_fits(reference):
    script = Path(__file__).parents[2] / "scripts/refit_constants.py"
    done = subprocess.run([sys.executable, script, "--check", reference], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    refitted = np.array(done.stdout.split("[")[1].split("]")[0].split(), dtype=float)
    np.testing.assert_allclose(refitted, [-7.87139071, 0.04129755, 1.35705632, -1.95661141], atol=1e-5)


def test_colon_study(reference, run):
    folder = reference / "colorectal"
    done = run(
        "study", folder / "tcga_coad_counts.tsv.gz", "--clinical", folder / "tcga_coad_samples.tsv",
        "--time", "pfi_days", "--event", "pfi_event", "--covariates", "age,stage", "--group", "cms_consortium",
    )  # fmt: skip
    clinical = table(folder / "tcga_coad_samples.tsv").query("tissue == 'tumour'")
    assert (done.table("scores").loc[clinical.index, "call"] == "E").all()
    led = clinical[done.table("scores").loc[clinical.index, "cancer_emt"].notna()]
    assert done.table("medians")["n"].to_dict() == {"low": 151, "middle": 150, "high": 151}
    assert done.table("medians")["events"].sum() == led.dropna(subset="pfi_days")["pfi_event"].sum()
    assert done.table("groups").loc["mu", "n"].sum() == clinical["cms_consortium"].count()
    assert done.table("stroma").loc["mu", "spearman"] == pytest.approx(0.88, abs=0.02)
    assert "do not differ measurably" in done.printed
    assert "CDH1 in 99.1%" in done.said
