"""Colorectal subtypes, on made-up centroids and tumours drawn from them."""

import numpy as np
import pandas as pd
import pytest
import rdata
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope import InputError, NotComputableError
from emtscope.genes.reference import exon_lengths
from emtscope.genes.tables import by_accession
from emtscope.io import download
from emtscope.io.output_folder import checksum
from emtscope.subtypes import centroid_files, cms, oncotype
from emtscope.subtypes.centroids import SUBTYPES
from emtscope.subtypes.reference import reference_means

ARRAY = {"units": "array", "scale": "log2"}
TRUTH = np.tile(SUBTYPES, 10)


@pytest.fixture(scope="module")
def made():
    """Give centroids by Entrez identifier, and log2 expression by symbol."""
    rng = np.random.default_rng(0)
    entrez = (
        pd.Series(by_accession("entrez_id")).loc[lambda genes: ~genes.isin(oncotype.GENES)].sort_index()[::97][:150]
    )
    profiles = rng.normal(size=(150, 4))
    names = [f"{platform}.centered.{subtype}" for platform in "ABC" for subtype in SUBTYPES]
    centroids = pd.DataFrame(np.tile(profiles, 3) + rng.normal(0, 0.2, (150, 12)), entrez.index, names)
    centroids.iloc[:10, :4] = np.nan
    values = np.vstack([np.tile(profiles, 10), np.zeros((12, 40))]) + rng.normal(size=(162, 40))
    logged = pd.DataFrame(values + rng.uniform(5, 13, (162, 1)), [*entrez, *oncotype.GENES]).add_prefix("T")
    return centroids, logged.rename_axis("gene")


def subtype(made, logged=None, clinical=None, **keywords):
    return emtscope.subtype(
        made[1] if logged is None else logged, clinical, **{"centroids": made[0], "centre": True, **ARRAY, **keywords}
    )


@given(st.integers(0, 10**6))
def test_correlations_are_pairwise_complete(seed):
    rng = np.random.default_rng(seed)
    logged, centroids = rng.normal(8, 2, (3, 130)), rng.normal(size=(130, 2, 4))
    logged[rng.random(logged.shape) < 0.1] = centroids[rng.random(centroids.shape) < 0.1] = np.nan
    plain = pd.DataFrame(np.c_[logged.T, centroids.reshape(130, 8)]).corr(min_periods=100).iloc[:3, 3:]
    np.testing.assert_allclose(cms.correlations(logged, centroids).reshape(3, 8), plain, atol=1e-10)


@pytest.mark.parametrize(
    ("first", "second", "called"),
    [
        ([0.15, 0.3, 0.4], [0.05, 0.1, 0.9], True),  # The minimum is confident, whatever the others say.
        ([0.1, 0.3, 0.4], [0.05, 0.2, 0.3], True),  # The median is confident, and all three agree.
        ([0.1, 0.3, 0.4], [0.05, 0.2, 0.5], False),  # The maximum disagrees.
        ([0.3, 0.3, 0.4], [0.25, 0.25, 0.25], False),  # The lead is too small.
        ([0.1, 0.14, 0.4], [0, 0, 0], False),  # The correlation is too low.
    ],
)
def test_the_rule_for_abstaining(first, second, called):
    row = cms.calls(np.array([np.c_[first, second, [-1] * 3, [-1] * 3]])).iloc[0]
    assert (row["cms_nearest"], row["cms"] == "CMS1") == ("CMS1", called)


def test_a_cohort_is_centred_on_its_tumours_and_recovers_the_truth(made):
    result = subtype(made)
    assert (result.centred_on, result.genes, list(result.table["cms"])) == (40, (150, 150), list(TRUTH))
    more = made[1].assign(N=made[1]["T0"] + np.arange(162) / 20, Empty=0.0)
    tissue = pd.Series(["tumour"] * 40 + ["normal", "tumour"], more.columns, name="tissue")
    table = subtype(made, more, tissue).table
    pd.testing.assert_frame_equal(table[:40], result.table)
    assert table[["cms_nearest", "oncotype_like"]][40:].isna().all(axis=None)
    assert table["note"]["N"] == "normal tissue"


def test_without_centring_a_call_does_not_depend_on_the_cohort(made):
    few = subtype(made, made[1].iloc[:, :2], centre=False)
    assert few.centred_on == 0
    pd.testing.assert_frame_equal(few.table, subtype(made, centre=False).table[:2])
    with pytest.raises(InputError, match="Centring needs a cohort"):
        subtype(made, made[1].iloc[:, :2], centre=True)


@pytest.fixture(scope="module")
def sequenced():
    """Give centroids, and the TPM of tumours that differ from the stored reference by them."""
    rng, means = np.random.default_rng(0), reference_means()
    centroids = pd.DataFrame(rng.normal(size=(200, 4)), means[means > 2].index[::40][:200], list(SUBTYPES))
    change = centroids[TRUTH].reindex(means.index, fill_value=0) + rng.normal(0, 0.5, (len(means), 40))
    return centroids, (2**change).mul(2**means - 1, axis=0).set_axis(range(40), axis=1).add_prefix("T")


def test_by_default_a_call_depends_on_neither_company_nor_units(sequenced):
    centroids, tpm = sequenced

    def calls(values, units):
        return emtscope.subtype(values, centroids=centroids, units=units).table.drop(
            columns=["oncotype_like", "oncotype_like_b"]
        )

    whole = calls(tpm, "tpm")
    assert list(whole["cms"]) == list(TRUTH)
    for chosen in (tpm.columns[TRUTH == "CMS1"], tpm.columns[:1]):
        pd.testing.assert_frame_equal(calls(tpm[chosen], "tpm"), whole.loc[chosen], check_names=False)
    reads = tpm.mul(exon_lengths().reindex(tpm.index).fillna(exon_lengths().median()), axis=0)
    for values, units in ((reads, "counts"), (np.log2(tpm / 3 + 0.25), "fpkm"), (reads, "tpm")):
        pd.testing.assert_frame_equal(calls(values, units), whole, atol=0.02)


def test_calls_are_withheld_where_the_reference_does_not_fit(sequenced, run, write):
    centroids, tpm = sequenced
    odd = tpm.assign(T0=np.random.default_rng(0).permutation(tpm["T0"]))
    result = emtscope.subtype(odd, centroids=centroids, units="tpm")
    assert (result.unlike, result.table["cms_nearest"].isna().tolist()) == (1, [True] + [False] * 39)
    panel = tpm.loc[[*centroids.index, *tpm.index.intersection(oncotype.GENES)]]
    for values, units in ((np.log2(tpm + 1) + 3, "array"), (panel, "tpm")):
        line = ["subtype", write(values), "--centroids", write(centroids, "c.tsv"), "--units", units, "--pool"]
        done = run(*line, report=units == "array")
        assert done.table("subtypes")[["cms", "cms_nearest"]].isna().all(axis=None)
        assert "CMS is not available" in done.said and "--centre" in done.said
        assert list(run(*line, "--centre").table("subtypes")["cms"]) == list(TRUTH)


def test_normal_tissue_gets_no_call_alone_either(made):
    with pytest.raises(InputError, match="normal tissue"):
        subtype(made, made[1][["T0"]], pd.Series({"T0": "normal"}, name="tissue"), centre=False)


def test_oncotype_forms_and_their_missing_genes(made):
    logged = made[1].copy()
    logged.loc[oncotype.GENES, "T0"] = [9, 10, 11, 6, 7, 8, 5, 10, 11, 12, 13, 14]
    row = subtype(made, logged.rename({"ATP5F1E": "ATP5E"})).table.loc["T0"]
    assert row["oncotype_like"] == pytest.approx(0.15 * 8 - 0.30 * 5 + 0.15 * 3)
    assert row["oncotype_like_b"] == pytest.approx(0.1263 * 8 - 0.3158 * 5 + 0.3406 * 3)
    lacking = subtype(made, logged.drop("UBB"))
    assert lacking.table["oncotype_like"]["T0"] == row["oncotype_like"]
    assert lacking.table["oncotype_like_b"].isna().all()
    assert lacking.unavailable == {"oncotype_like_b": "the data lack UBB"}
    assert set(subtype(made, logged[100:]).unavailable) == {"cms"}
    with pytest.raises(NotComputableError, match=r"50 of the 150 genes.*lack BGN"):
        subtype(made, logged[:50])


def test_subtypes_by_group(made):
    risk = pd.Series(np.where((TRUTH == "CMS4") | (np.arange(40) < 8), "high", "low"), made[1].columns, name="risk")
    groups = subtype(made, clinical=risk, group="risk").groups
    counts, tests = groups.counts.query("column == 'cms'"), groups.tests.set_index(["column", "subtype"])["p"]
    assert counts.query("subtype == 'CMS4'")[["group", "n", "total"]].to_numpy().tolist() == [
        ["low", 0, 24],
        ["high", 10, 16],
    ]
    assert tests["cms", "CMS4"] == pytest.approx(stats.fisher_exact([[0, 24], [10, 6]]).pvalue)
    assert tests["cms", "all"] < 0.001
    sites = pd.Series(np.random.default_rng(1).choice(list("abc"), 40), made[1].columns, name="site")
    p = subtype(made, clinical=sites, group="site").groups.tests["p"][0]
    assert p == pytest.approx(stats.chi2_contingency(pd.crosstab(TRUTH, sites)).pvalue, abs=0.05)


def test_groups_that_cannot_be_tested_say_why(made):
    clinical = pd.DataFrame(
        {"one": "a", "time": ["before", "after"] * 20, "donor": np.arange(40) // 2}, made[1].columns
    )
    with pytest.raises(InputError, match=r"'one' holds a \(40\)"):
        subtype(made, clinical=clinical[["one"]], group="one")
    result = subtype(made, clinical=clinical, group="time")
    assert result.groups.tests.empty
    assert "shared-patients" in [note.code for note in result.notes]


def test_centroids_as_r_data_as_a_table_and_from_the_cache(made, write, tmp_path, monkeypatch):
    cached = download.cache_folder() / "centroids.RData"
    cached.parent.mkdir()
    # rdata cannot write the text type of pandas 3.
    as_objects = made[0].set_axis(made[0].index.astype(object)).set_axis(made[0].columns.astype(object), axis=1)
    rdata.write_rda(cached, {"centroids": as_objects})
    monkeypatch.setattr(centroid_files, "_SHA256", checksum(cached))
    table = write(made[0].to_csv(sep=";", decimal=",", index_label=False), "centroids.csv")
    for source in (cached, table, None):
        pd.testing.assert_frame_equal(subtype(made, centroids=source).table, subtype(made).table)
    for content, said in (
        (cached.read_bytes()[:300], "damaged"),
        (b"RDX3\nX\nnonsense", "not an R file of one data frame"),
        (made[0].iloc[:, :3], "holds no CMS centroids"),
    ):
        with pytest.raises(InputError, match=said):
            subtype(made, centroids=write(content))


@pytest.mark.parametrize("grouped", [True, False])
def test_the_command_writes_the_table_and_disowns_the_assay(grouped, made, run, write):
    risk = pd.DataFrame(
        {"sample": made[1].columns, "votes": range(40), "risk": np.where(TRUTH == "CMS4", "high", "low")}
    )
    groups = ["--clinical", write(risk, "risk.tsv"), "--group", "risk"] if grouped else []
    done = run("subtype", write(made[1]), "--centroids", write(made[0], "c.tsv"), "--centre", *groups, report=True)
    assert list(done.table("subtypes").reset_index())[:4] == ["sample", "cms", "cms_nearest", "oncotype_like"]
    assert list(done.table("subtypes")["cms"]) == list(TRUTH)
    assert "not the commercial Oncotype DX assay" in (done.folder / "report.html").read_text()
    assert ("CMS4: 10 of 10 in high against 0 of 30 in low" in done.said) == grouped


def test_a_failed_download_names_the_option(made, run, write, monkeypatch):
    monkeypatch.setattr(download, "_PAUSES", ())
    run("subtype", write(made[1])).refused("centroids.RData", "--centroids")


def test_a_selection_does_not_move_the_centre(made, run, write):
    clinical = pd.DataFrame({"sample": made[1].columns, "truth": TRUTH, "batch": ["a"] * 24 + ["b"] * 16})
    chosen = subtype(made, clinical=clinical, where="truth=CMS1,CMS4")
    assert chosen.centred_on == 40
    pd.testing.assert_frame_equal(chosen.table, subtype(made).table[np.isin(TRUTH, ["CMS1", "CMS4"])])
    narrowed = subtype(made, clinical=clinical, where="batch=a", centre_where="batch=a", centre=None)
    pd.testing.assert_frame_equal(narrowed.table, subtype(made, made[1].iloc[:, :24]).table)
    done = run("subtype", write(made[1]), "--centroids", write(made[0], "c.tsv"), "--where=sample=T0", "--centre")
    assert "T0 is CMS1." in done.said
    assert "Caution: Genes were centred on 40 tumours" in done.said
    assert "median" not in done.said
