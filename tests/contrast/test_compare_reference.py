"""``compare`` and ``subtype`` against R on TCGA-COAD and GSE50760."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emtscope
from emtscope.contrast.enrichment import enrich
from emtscope.contrast.expression import edger


@pytest.fixture(scope="module")
def folder(reference):
    return reference / "colorectal"


@pytest.fixture(scope="module")
def expected(folder):
    return lambda name: pd.read_csv(next((folder / "expected").glob(f"{name}.tsv*")), sep="\t", index_col=0)


@pytest.fixture(scope="module")
def tcga(folder, expected):
    cohort = emtscope.read_expression(
        folder / "tcga_coad_counts.tsv.gz",
        clinical=folder / "tcga_coad_samples.tsv",
        gene_lengths=folder / "tcga_coad_genes.tsv.gz",
    )
    votes = expected("votes").loc["tcga_coad"].set_index("sample")
    cohort.obs["risk"] = votes["high_risk"].map({0: "low", 1: "high"})
    return cohort


@pytest.mark.parametrize("name", ["gse50760", "tcga_stage2"])
def test_edger_gives_the_p_values_of_r(name, folder, expected, tcga, unavailable):
    if not edger.installed():
        unavailable("edgepython is not installed")
    if name == "gse50760":
        cohort = emtscope.read_expression(folder / "gse50760_counts.tsv.gz", clinical=folder / "gse50760_samples.tsv")
        result = emtscope.compare(cohort, group="tissue", contrast=["primary", "normal"], method="edger")
    else:
        result = emtscope.compare(tcga, group="risk", where="stage=2", method="edger")
    ours, theirs = result.genes.set_index("feature").sort_index(), expected(f"edger_{name}").sort_index()
    assert result.method == "edger"
    assert ours.index.equals(theirs.index)
    assert np.abs(np.log10(ours["p"] / theirs["ql_p"])).max() < 1e-4


def test_mutations_and_copy_number(folder, expected, tcga):
    files = {"mutations": folder / "tcga_coad_snv.tsv.gz", "copy_number": folder / "tcga_coad_gistic_peaks.tsv.gz"}
    result = emtscope.compare(tcga, group="risk", where="stage=2", method="voom", **files)
    for found, key, name, sizes in (
        (result.mutations, "gene", "mutation_fisher", [72, 78]),
        (result.copy_number, "feature", "cnv_fisher", [76, 94]),
    ):
        ours, theirs = found.table.set_index(key).sort_index(), expected(name).sort_index()
        assert ours.index.equals(theirs.index)
        assert (ours[["case_assayed", "baseline_assayed"]] == sizes).all(axis=None)
        np.testing.assert_array_equal(ours[["case", "baseline"]], theirs[["high", "low"]])
        np.testing.assert_allclose(ours["p"], theirs["p"], rtol=1e-6)
        corrected = stats.false_discovery_control(theirs["p"][ours["tested"]])
        np.testing.assert_allclose(ours["q"].dropna(), corrected, rtol=1e-6)
    said = " ".join(finding.headline for finding in result.report.findings)
    assert "mutated genes tested, 110 had p < 0.05, but none survives correction" in said


def test_a_real_maf_is_understood(folder, tcga):
    maf = folder / "tcga_coad_mutations.maf.gz"
    result = emtscope.compare(tcga[:, ::10], group="kras", method="limma", mutations=maf, assayed="sequenced")
    top = result.mutations.table.iloc[0]
    assert (top["gene"], top["case"], top["baseline"]) == ("KRAS", top["case_assayed"], 0)
    assert not any("not understood" in note or "wild type" in note for note in result.notes)


def test_emt_leads_the_stored_ranking(reference, expected):
    table = enrich(
        expected("gsea_ranking")["log2fc"], reference / "gene-sets" / "h.all.v7.0.symbols.gmt", keep_ids=True
    ).table
    assert table["set"][0] == "HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION"
    assert table["es"][0] == pytest.approx(0.8349, abs=5e-5)


@pytest.mark.parametrize(
    ("file", "centre", "prefix"),
    [("cms_ssp_centroids.RData", False, "ssp"), ("cms_ssp_centroids.tsv.gz", True, "ssp_centred")],
)
def test_all_cms_calls_and_both_oncotype_forms(file, centre, prefix, folder, expected, tcga):
    theirs = expected("cms_tcga")
    ours = emtscope.subtype(tcga, centroids=folder / file, centre=centre).table.loc[theirs.index]
    assert len(ours) == 456
    assert list(ours["cms_nearest"]) == list(theirs[f"{prefix}_nearest"])
    assert list(ours["cms"].astype(str)) == list(theirs[f"{prefix}_call"].astype(str))
    if centre is False:
        np.testing.assert_allclose(ours[theirs.columns[:12]], theirs.iloc[:, :12], atol=1e-6)
    scores = expected("oncotype_tcga").loc[theirs.index]
    np.testing.assert_allclose(ours[["oncotype_like", "oncotype_like_b"]], scores, atol=1e-6)


def test_counts_and_logged_tpm_get_the_same_subtypes_and_scores(folder):
    counts = pd.read_csv(folder / "tcga_coad_counts.tsv.gz", sep="\t", index_col=0).iloc[:, :30]
    rates = counts.div(pd.read_csv(folder / "tcga_coad_genes.tsv.gz", sep="\t", index_col=0)["length"], axis=0)
    ours, theirs = (
        emtscope.subtype(values, centroids=folder / "cms_ssp_centroids.tsv.gz").table
        for values in (np.log2(1e6 * rates / rates.sum() + 0.001), counts)
    )
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-3)


def test_microsatellite_unstable_tumours_alone_are_cms1_as_in_the_whole_cohort(folder, tcga):
    centroids, unstable = (
        folder / "cms_ssp_centroids.tsv.gz",
        tcga[tcga.obs.eval("tissue == 'tumour' and msi == 'msi'")],
    )
    whole, alone = (emtscope.subtype(data, centroids=centroids).table for data in (tcga, unstable.copy()))
    assert (len(alone), (alone["cms"] == "CMS1").sum()) == (78, 60)
    pd.testing.assert_frame_equal(alone, whole.loc[alone.index])
    nearest = whole["cms_nearest"].dropna()
    assert (nearest.astype(str) == tcga.obs["cms_consortium"][nearest.index].astype(str)).sum() >= 340
