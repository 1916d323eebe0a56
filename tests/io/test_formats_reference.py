"""Real files, byte for byte as their owners saved them, against readings made with R."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope.io.platform import read_platform

GDC = "gdc/8f45c6c4-b98d-4e0b-9bb0-b5be3894076d.rna_seq.augmented_star_gene_counts.tsv.gz"
HTSEQ = "counts/dfe06359-c16a-4959-bb04-298f18474a17.htseq.counts.gz"


def cvl(*values):
    return dict(zip(["CDH1", "VIM", "CLDN7"], values, strict=True))


# File, options, features, samples, scale, and values of the first sample.
READINGS = [
    ("geo/GSE17215_series_matrix.txt.gz", {}, 22277, 6, "linear", cvl(18.06469818, 25637.09629, 122.75422)),
    ("geo/GSE14520-GPL571_series_matrix.txt.gz", {}, 22268, 43, "log2", cvl(8.875, 9.868, 5.67)),
    ("geo/GSE157103_series_matrix.txt", {}, 0, 126, "linear", {}),
    ("geo/GSE104836_series_matrix.txt", {}, 0, 20, "linear", {}),
    ("geo/GSE104836_raw_counts_GRCh38.p13_NCBI.tsv.gz", {}, 39376, 20, "linear", cvl(2611, 26770, 2504)),
    ("gct/all_aml_train.gct.gz", {}, 7129, 38, "linear", {"Z19554_s_at": 15009}),
    ("gct/test_l1000.gct.gz", {}, 978, 377, "log2", {"DYRK3": 6.6617, "CDH3": 3.8934}),
    ("cbioportal/data_expression_median.txt", {}, 6, 526, "log2", {"MMP2": 1.506, "CREB3L1": 1.4345}),
    (
        "cbioportal/archived_data_expression_median_normals.txt.gz",
        {},
        18652,
        8,
        "log2",
        cvl(0.400565206, 0.961448106, 0.223152074),
    ),
    (
        "cbioportal/removed_data_RNA_Seq_expression_median.txt.gz",
        {},
        1654,
        118,
        "linear",
        {"1-Mar": 3.65567, "MARCHF1": 6.63357},
    ),
    ("xena/miRNA_HiSeq_gene.gz", {}, 2048, 311, "log2", {"MIMAT0000617": 4.804788695}),
    (GDC, {}, 60616, 1, "linear", cvl(2685, 723, 1726)),
    (GDC, {"units": "tpm"}, 60616, 1, "linear", cvl(240.2127, 76.2674, 378.1706)),
    ("gdc", {}, 60616, 2, "linear", cvl(690, 296, 494)),
    (HTSEQ, {}, 60483, 1, "linear", cvl(118117, 52492, 9130)),
    ("counts/featurecounts.txt", {}, 20, 8, "linear", {"TARDBP": 5336, "MTOR": 3127}),
    (
        "counts/ERR188021/quant.sf.gz",
        {"platform": "counts/tx2gene.csv.gz"},
        25343,
        1,
        "linear",
        cvl(2.62455, 331.214, 0.140918),
    ),
    ("counts/ERR188021.genes.results.gz", {}, 25343, 1, "linear", cvl(2.33, 437.97, 0.06)),
    ("counts/ERR188021.genes.results.gz", {"units": "counts"}, 25343, 1, "linear", {"VIM": 11361.09}),
    ("tables/SRP029880.raw_counts.tsv", {}, 19719, 10, "linear", cvl(3368536, 1433541, 952062)),
    ("tables/brca_male.csv.gz", {}, 60483, 13, "linear", cvl(118117, 52492, 9130)),
    ("tables/mouse_count_table.txt.gz", {}, 54532, 15, "linear", cvl(18065, 4980, 15618)),
    ("tables/A549_TGFB1_em_expr.csv.gz", {}, 295, 3568, "linear", cvl(0, 23, 0)),
    ("excel/Protein__Lysate_Array_log2.xls", {}, 162, 60, "log2", {"CDH1": [1.251, 0.433, 1.195]}),
    ("excel/three_sheets.xls", {}, 50, 6, "log2", {"205064_at": 4.86145462685264}),
    ("single_cell/filtered_feature_bc_matrix", {}, 507, 1107, "linear", {}),
    ("single_cell/filtered_feature_bc_matrix.h5", {}, 507, 1107, "linear", {}),
    ("single_cell/GSE216457.h5ad", {}, 21978, 100, "ln", cvl(0, 1.4896717, 0)),
]


@pytest.fixture
def formats(reference, monkeypatch):
    monkeypatch.chdir(reference / "formats")


pytestmark = pytest.mark.usefixtures("formats")


@pytest.mark.parametrize(("file", "options", "features", "samples", "scale", "spots"), READINGS)
def test_right_readings(file, options, features, samples, scale, spots, tmp_path):
    data = emtscope.read_expression(file, **options)
    assert (data.shape, data.uns["emtscope"]["scale"]) == ((samples, features), scale)
    first = data[0].to_df().iloc[0].to_numpy()
    for name, expected in spots.items():
        found = first[(data.var["gene"] == name) | (data.var_names == name)]
        np.testing.assert_allclose(found, np.atleast_1d(expected), rtol=4e-6, strict=False)
        assert len(found) == np.size(expected)
    if file.endswith(".gz"):
        with gzip.open(file) as packed:
            (tmp_path / "plain").write_bytes(packed.read())
        assert (
            emtscope.read_expression(tmp_path / "plain", **options).to_df().to_numpy().tobytes()
            == data.to_df().to_numpy().tobytes()
        )


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("excel/survival_raw_data.xlsx", "14 tables side by side"),
        ("geo/GPL97.annot.gz", "--platform"),
        ("geo/GSE104836_series_matrix.txt", "suppl/"),
        ("geo/GSE17215_series_matrix.txt.gz", "--platform GPL3921"),
        ("gmt/h.all.v7.0.symbols.gmt", "gene sets"),
        ("cbioportal/data_clinical_patient.txt", "--clinical"),
        ("counts/ERR188021", "transcripts"),
        ("counts", "several kinds"),
    ],
)
def test_refusals(run, file, cause):
    run("score", file).refused(cause)


def test_characteristics_are_read_by_key():
    samples = emtscope.read_clinical("geo/GSE157103_series_matrix.txt").set_index("geo_accession")
    lactate, fibrinogen = (next(c for c in samples if c.startswith(name)) for name in ("lactate", "fibrinogen"))
    assert samples.loc["GSM4753021", [lactate, fibrinogen]].tolist() == ["0.9", "513"]
    assert samples.loc["GSM4753104", [lactate, fibrinogen, "cell type"]].fillna("").tolist() == [
        "",
        "unknown",
        "leukocyte",
    ]


def test_a_series_matrix_is_its_own_clinical_table(run, reference):
    done = run(
        "study",
        "geo/GSE14520-GPL571_series_matrix.txt.gz",
        "--platform",
        reference / "genes/hg_u133_probes.tsv.gz",
        "--group",
        "tissue",
    )
    sizes = done.table("groups").loc["mu"].set_index("group")["n"]
    assert sizes[["Liver Tumor Tissue", "Liver Non-Tumor Tissue"]].tolist() == [22, 19]
    assert done.table("scores")["mu"].notna().all()


def test_counts_and_their_series_matrix_may_be_given_together():
    data = emtscope.read_expression(
        ["geo/GSE104836_series_matrix.txt", "geo/GSE104836_raw_counts_GRCh38.p13_NCBI.tsv.gz"]
    )
    assert (data.shape, data.obs["tissue"].value_counts().tolist()) == ((20, 39376), [10, 10])


def test_another_chip_s_annotation_is_refused(run):
    run("score", "geo/GSE17215_series_matrix.txt.gz", "--platform", "geo/GPL97.annot.gz").refused("does not describe")


def test_platform_annotation():
    genes = read_platform(Path("geo/GPL97.annot.gz"))
    assert (len(genes), (genes == "").sum(), genes["239952_AT"], genes["200067_X_AT"]) == (
        22645,
        9466 + 754,
        "ZEB1",
        "",
    )


def test_gdc_files_are_named_by_their_sheet_and_join_xena_survival():
    obs = emtscope.read_expression("gdc", clinical="xena/TCGA-COAD.survival.tsv").obs
    assert obs["OS.time"].to_dict() == {"TCGA-CM-4748-01A": 792, "TCGA-AA-3837-01A": 1186}
    assert emtscope.read_expression(GDC).obs_names.tolist() == ["TCGA-AA-3837-01A"]


def test_cbioportal_clinical_tables():
    table = emtscope.read_clinical(["cbioportal/data_clinical_patient.txt", "cbioportal/data_clinical_sample.txt"])
    overall, free = (
        emtscope.survival(table, time=f"{end}_months", event=f"{end}_status").outcome for end in ("os", "dfs")
    )
    assert table.shape == (255, 38 + 18 - 1)
    assert (overall.event.sum(), len(overall.event), overall.time_unit, overall.time[0]) == (
        97,
        255,
        "months",
        50.00493145,
    )
    # As pandas counts them: 83 disease-free, 67 recurred, 105 blank.
    assert (free.event.sum(), table["DFS_STATUS"].isna().sum()) == (67, 105)


def test_xena_tables():
    clinical = emtscope.read_clinical("xena/KIRC_clinicalMatrix.gz")
    assert (clinical.shape, clinical["OS"].sum(), clinical["OS"].isna().sum()) == ((945, 121), 340, 2)
    assert emtscope.survival(clinical, time="OS.time", event="OS").outcome.time_unit == "days"
    data = emtscope.read_expression("xena/miRNA_HiSeq_gene.gz", clinical="xena/KIRC_clinicalMatrix.gz")
    assert (np.isnan(data.X).sum(), data.obs["sampleID"].count(), data.obs["OS.time"].iloc[0]) == (419_061, 311, 1928)


def test_log_ratios_are_gene_centred():
    assert emtscope.score(
        emtscope.read_expression("cbioportal/archived_data_expression_median_normals.txt.gz")
    ).available == ["gs76"]


def test_lengths_of_the_input(run):
    counts = pd.read_csv("counts/featurecounts.txt", sep="\t", comment="#", index_col=0)
    rate = counts.iloc[:, 5] / counts["Length"]
    ours = run("convert", "counts/featurecounts.txt", "--to", "tpm").table("expression")
    assert ours.iloc[:, 0]["TARDBP"] == pytest.approx(1e6 * (5336 / 4622) / rate.sum())
    # This table lists each gene's span, introns and all.
    assert "the built-in gene lengths" in run("convert", "tables/SRP029880.raw_counts.tsv", "--to", "tpm").said


def test_salmon_counts_over_lengths_give_its_tpm(run):
    salmon = ["convert", "counts/ERR188021", "--platform", "counts/tx2gene.csv.gz"]
    tpm = run(*salmon).table("expression")["ERR188021"]
    np.testing.assert_allclose(
        run(*salmon, "--units", "counts", "--to", "tpm").table("expression")["ERR188021"], tpm, rtol=1e-4, atol=1e-6
    )


def test_both_10x_formats_hold_the_same_counts():
    folder, h5 = (emtscope.read_expression(f"single_cell/filtered_feature_bc_matrix{end}") for end in ("", ".h5"))
    assert ((folder.X != h5.X).nnz, h5.X.nnz, h5.X.sum()) == (0, 23866, 41549)
    assert h5[:, h5.var["gene"] == "ITGB2"].X.sum() == 5510


def test_hallmark_sets():
    sets = emtscope.read_gene_sets("gmt/h.all.v7.0.symbols.gmt")
    emt = set(sets["HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION"])
    assert (len(sets), len(emt), emt & {"VIM", "CDH1", "CLDN7"}) == (50, 200, {"VIM"})


def test_a549_cells_follow_the_time_course(run):
    done = run("study", "tables/A549_TGFB1_em_expr.csv.gz", "--group", "Time", "--scores", "ks_tumour")
    scores, cells = done.table("scores"), done.table("samples")
    means = scores["ks_tumour"].groupby(cells["Time"]).mean()[["0d", "8h", "1d", "3d", "7d"]]
    np.testing.assert_allclose(means, [-0.0719, -0.0661, -0.0218, 0.0514, 0.0839], atol=5e-5)
    assert scores["ks_tumour"].corr(cells["Pseudotime"], method="spearman") == pytest.approx(0.7195, abs=5e-5)
    assert "mu" not in scores


@pytest.mark.parametrize("cdf", ["text", "binary"])
@pytest.mark.parametrize("quantile", ["quantile", "noquantile"])
def test_rma_matches_affy(reference, run, cdf, quantile):
    folder = reference / "colorectal"
    scans = [folder / f"affy_test3/test3_{i}_text.CEL.gz" for i in (1, 2)]
    options = ["--cdf", folder / f"affy_test3/Test3_{cdf}.CDF.gz", "--" + quantile.replace("no", "no-")]
    expected = pd.read_csv(folder / "expected/rma_test3.tsv", sep="\t", index_col=0)
    ours = run("convert", *scans, *options).table("expression")
    assert len(ours) == len(expected) == 345
    np.testing.assert_allclose(
        ours.loc[expected.index], expected[[f"{quantile}_1", f"{quantile}_2"]], atol=1e-5, rtol=0
    )


@pytest.mark.parametrize("kind", ["v4", "calvin"])
def test_cel_formats_agree(reference, kind):
    folder = reference / "colorectal/affy_test3"
    text, other = (
        emtscope.read_expression([folder / f"test3_{i}_{k}.CEL.gz" for i in (1, 2)], cdf=folder / "Test3_binary.CDF.gz")
        for k in ("text", kind)
    )
    assert other.uns["emtscope"]["platform"] == "Test3"
    np.testing.assert_allclose(other.X, text.X, atol=1e-3, rtol=0)
