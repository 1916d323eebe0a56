import numpy as np
import pandas as pd
import pytest

import emtscope

TRAINING = ["stage=2", "drug_therapy!=yes", "pfi_days>0"]


@pytest.fixture(scope="module")
def folder(reference):
    return reference / "colorectal"


@pytest.fixture(scope="module")
def tcga(folder):
    return emtscope.read_expression(
        folder / "tcga_coad_counts.tsv.gz", clinical=folder / "tcga_coad_samples.tsv", where="tissue=tumour",
        keep_ids=True, gene_lengths=folder / "tcga_coad_genes.tsv.gz",
    )  # fmt: skip


@pytest.fixture(scope="module")
def fit(folder, tcga):
    def with_options(data=tcga, **options):
        return emtscope.fit_pairs(
            data, stage="stage", time="pfi_days", event="pfi_event", genes=folder / "emt_genes.tsv",
            train_where=TRAINING, covariates=["side", "kras"], cv_repeats=0, shuffles=0, **options,
        )  # fmt: skip

    return with_options


def expected(folder, name):
    return pd.read_csv(folder / "expected" / name, sep="\t")


def assert_as_in_r(found, table):
    both = found.screen.merge(table, left_on=["emt", "reference"], right_on=["emt", "ref"], suffixes=("", "_r"))
    assert len(both) == len(table) == len(found.screen)
    exact = both[["late_above", "early_above", "direction", "selected"]].to_numpy(int)
    np.testing.assert_array_equal(exact, both[["met_gt", "non_gt", "dir", "selected_r"]])
    np.testing.assert_allclose(both[["p", "q"]], both[["p_r", "q_r"]], rtol=1e-6)
    finite = both[~both["diverges"]]
    np.testing.assert_allclose(
        finite[["cox_coef", "cox_se", "cox_p"]], finite[["cox_beta", "cox_se_r", "cox_p_r"]], atol=1e-5
    )
    assert (both.loc[both["diverges"], "cox_se_r"] > 100).all()


def test_the_full_signature(fit, folder):
    found = fit()
    assert (len(found.screen), len(found.pairs), found.signature.threshold) == (1442, 490, 180)
    assert_as_in_r(found, expected(folder, "pairs_full.tsv.gz"))


def test_the_portable_signature_and_its_failure_on_another_platform(fit, folder, run, tmp_path):
    found = fit(restrict_genes=folder / "gse24549_log2.tsv.gz")
    assert (len(found.screen), len(found.pairs), found.signature.threshold) == (725, 241, 64)
    assert_as_in_r(found, expected(folder, "pairs_portable.tsv.gz"))
    np.testing.assert_allclose(found.thresholds, expected(folder, "threshold_sweep.tsv"), atol=1e-6)

    emtscope.write_signature(found.signature, tmp_path / "signature.json")
    outcome = "--clinical", folder / "gse24549_samples.tsv", "--time=dfs_days", "--event=dfs_event"
    predict = "pairs", "predict", folder / "gse24549_log2.tsv.gz", "--signature", tmp_path
    assert run(*predict).table("risk")["risk"].isna().all()
    done = run(*predict, "--threshold=64", *outcome)
    assert done.table("performance")["c"].iloc[0] == pytest.approx(0.5173, abs=5e-5)
    assert done.table("cox").iloc[0][["hr", "lower", "upper"]].tolist() == pytest.approx([1.22, 0.54, 2.75], abs=5e-3)
    counts = emtscope.predict_risk(folder / "gse50760_counts.tsv.gz", found.signature, threshold=64)
    ours = pd.concat([found.risk, done.table("risk"), counts.table])
    stored = expected(folder, "votes.tsv").set_index("sample").loc[ours.index]
    assert ours["votes"].tolist() == stored["votes"].tolist()
    assert (ours["risk"] == "high").tolist() == stored["high_risk"].astype(bool).tolist()


def test_two_batches_share_pairs_only_without_adjustment(fit, folder, tcga):
    batches = [tcga[tcga.obs["depth_batch"] == depth].copy() for depth in ("shallow", "deep")]
    assert fit(batches).signature is None
    found, table = fit(batches, adjust="none", screen_p=0.01), expected(folder, "pairs_two_batches.tsv.gz")
    assert found.steps.set_index("step")["n"][["tested", "overlap", "screened"]].tolist() == [3_863_497, 1088, 1082]
    concordant = table[table["dir"] == table["dir_deep"]]
    assert set(found.screen["emt"] + found.screen["reference"]) == set(concordant["emt"] + concordant["ref"])
