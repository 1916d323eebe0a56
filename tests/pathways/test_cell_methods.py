"""UCell, AUCell, nnPCA and the genes seen, against their definitions and against R."""

from itertools import permutations

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats

import emtscope
from emtscope.cohort.molecules import counts_to_depth
from emtscope.io.expression.single_cell import tiles
from emtscope.pathways import top_ranks
from emtscope.pathways.walks import membership

METHODS = ["ucell", "aucell", "nnpca", "seen"]
ORDERS = np.array(list(permutations(range(6))))


def slow_score(method, values, inside, cut):
    best = np.maximum(cut - np.arange(1, inside.sum() + 1), 0).sum()
    if method == "ucell":
        return (cut - np.minimum(stats.rankdata(-values), cut))[inside].sum() / best
    ranks = stats.rankdata(-values + ORDERS / 100, axis=1)
    return np.maximum(cut - ranks, 0)[:, inside].sum(axis=1).mean() / best


@given(arrays("f4", (9, 6), elements=st.sampled_from([0, 0, 1, 2, 3.5, 7])), arrays(bool, (2, 6)), st.integers(2, 6))
@pytest.mark.parametrize("method", ["ucell", "aucell"])
def test_ranks_match_their_definitions_over_every_order_of_ties(method, values, inside, cut):
    values[:, :2], inside[:, 3] = [0, 1], True
    sets = membership({str(i): np.flatnonzero(row).tolist() for i, row in enumerate(inside)}, range(6))
    scorer = top_ranks.TopRanks(method, sets, inside.sum(axis=1), np.arange(6))
    expected = [[slow_score(method, cell, row, cut) for row in inside] for cell in values]
    with_stored_zeros = sparse.csr_array(values + 1)
    with_stored_zeros.data -= 1
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(top_ranks, "cut_off", lambda _, genes: genes * 0 + cut)
        for block in (sparse.csr_array(values), with_stored_zeros):
            band = top_ranks.Band(block.data, block.indices, block.indptr.astype(int), np.arange(9))
            np.testing.assert_allclose(scorer.of_cells(band), expected, atol=1e-12)
        np.testing.assert_allclose(scorer.of_samples(values), expected, atol=1e-12)


def test_the_scores_are_those_of_r(reference):
    cells = anndata.read_h5ad(reference / "cells" / "breast_lines.h5ad")[::10].copy()
    cells.X = cells.X.astype("f4")
    expected = pd.read_csv(reference / "cells/expected/set_scores.tsv", sep="\t", index_col=["cell", "set"])
    for method, column, tolerance in (
        ("ucell", "ucell_r", 1e-8),
        ("aucell", "aucell_mean_of_ties", 1e-8),
        ("aucell", "aucell_r_mean", 0.4 * expected["aucell_r_sd"] + 4e-4),
        ("nnpca", "nnpca_r", 1e-4),
        ("seen", "seen", 1e-6),
    ):
        table = emtscope.score_pathways(cells, reference / "cells/expected/sets.gmt", method=method).table
        assert ((table.stack()[expected.index] - expected[column]).abs() < tolerance).all(), column


@pytest.fixture(scope="module")
def cells(counts):
    shares = (counts / counts.sum()).T.to_numpy()
    drawn = np.random.default_rng(0).multinomial(3000, np.tile(shares, (5, 1)))
    obs = pd.DataFrame({"half": ["a", "b"] * 30}, [f"cell{i}" for i in range(60)])
    return anndata.AnnData(sparse.csr_array(drawn.astype("f4")), obs, pd.DataFrame(index=counts.index))


@pytest.mark.parametrize("method", METHODS)
def test_storage_logarithms_and_bands_do_not_move_the_scores(cells, method, monkeypatch):
    expected = emtscope.score_pathways(cells, "mak2016", method=method).table
    assert (expected.std() > 0).all()
    logged = cells.copy()
    logged.X = sparse.csc_array(np.log1p(cells.X.toarray() / np.float32(0.3)))
    monkeypatch.setattr(tiles, "_VALUES_A_TILE", 20_000)
    for data in (cells, logged):
        pd.testing.assert_frame_equal(
            emtscope.score_pathways(data, "mak2016", method=method).table, expected, atol=1e-4
        )
    half = emtscope.score_pathways(cells, "mak2016", method=method, where="half=b").table
    pd.testing.assert_frame_equal(half, emtscope.score_pathways(cells[1::2].copy(), "mak2016", method=method).table)


def test_ucell_subtracts_genes_with_a_minus_and_counts_absent_ones(cells):
    e, m = emtscope.read_gene_sets("mak2016").values()
    sets = {
        "e": e, "m": m, "signed": [f"{gene}+" for gene in e] + [f"{gene}-" for gene in m],
        "one": ["KRT8"], "two": ["KRT8", "ABSENT"], "long": cells.var_names[:1501],
    }  # fmt: skip
    scores = emtscope.score_pathways(cells, sets, method="ucell")
    np.testing.assert_allclose(scores.table["signed"], (scores.table["e"] - scores.table["m"]).clip(0))
    np.testing.assert_allclose(scores.table["two"], scores.table["one"] * 1499 / (1499 + 1498))
    assert scores.table["signed"].max() > 0
    assert scores.table["long"].isna().all()
    assert "than the 1,500" in scores.coverage["note"].iloc[-1]


def test_cells_get_the_score_that_ignores_depth_and_an_empty_one_none(cells, run, tmp_path):
    data = cells.copy()
    data.X.data[: data.X.indptr[1]] = 0
    data.write_h5ad(tmp_path / "cells.h5ad")
    done = run("pathways", tmp_path / "cells.h5ad", "--sets", "mak2016")
    assert "in 59 cells by the number of their genes seen among 1,000 molecules" in done.said
    assert done.table("pathways").isna().any(axis=1).tolist() == [True] + [False] * 59
    assert emtscope.score_pathways(data, "mak2016", method="ucell").table.count().tolist() == [59, 59]
    run("pathways", tmp_path / "cells.h5ad", "--sets", "emt", "--method", "gsva").refused("ucell", "--pseudobulk")


def test_values_without_counts_get_ranks_or_a_stop(cells):
    smoothed = cells.copy()
    smoothed.X.data = np.log1p(smoothed.X.data * np.random.default_rng(0).uniform(1, 5, smoothed.X.nnz).astype("f4"))
    with pytest.raises(emtscope.NotComputableError, match=r"counts of molecules are needed.*ucell"):
        emtscope.score_pathways(smoothed, "mak2016")
    assert emtscope.score_pathways(smoothed, "mak2016", method="ucell").table.notna().all(axis=None)


def test_bulk_samples_get_the_same_methods(counts):
    tpm, genes = counts / counts.sum() * 1e6, ["COL1A1", "COL3A1", "DCN", "LUM"]
    ours = {m: emtscope.score_pathways(tpm, {"m": genes}, method=m, units="tpm").table["m"] for m in METHODS}
    np.testing.assert_allclose(
        ours["ucell"], (1500 - tpm.rank(ascending=False).clip(upper=1500)).loc[genes].sum() / 5990
    )
    logs = np.log2(tpm.loc[genes].T + 1)
    left, size, right = np.linalg.svd(logs - logs.mean(), full_matrices=False)
    np.testing.assert_allclose(ours["nnpca"], left[:, 0] * size[0] * np.sign(right[0].sum()), atol=1e-6)
    shares = tpm.loc[genes] / tpm[counts_to_depth(tpm.index)].sum()
    np.testing.assert_allclose(ours["seen"], (1 - (1 - shares) ** 1000).sum())
    logged = emtscope.score_pathways(np.log2(tpm + 1), {"m": genes}, method="seen", units="tpm").table["m"]
    np.testing.assert_allclose(logged, ours["seen"])
