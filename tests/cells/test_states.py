"""Axes, calls, doublets and verdicts, on simulated cells of known states."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import emtscope
from emtscope.cells import doublets, panel
from emtscope.cells.calls import call_cells
from emtscope.cells.share_kernel import state_shares
from emtscope.cohort.molecules import counts_to_depth
from emtscope.core.notes import cautions
from emtscope.io.expression.single_cell import tiles

VALUES = ["e_axis", "m_axis", "position", "p_e", "p_hybrid", "p_m", "tan2014_tumour"]


@pytest.fixture(scope="module")
def cells():
    return emtscope.simulate_cells(80, doublets=0.12, seed=1)


@pytest.fixture(scope="module")
def scores(cells):
    return emtscope.score(cells)


def with_values(cells, values, **slots):
    return anndata.AnnData(values, cells.obs, cells.var, **slots)


def per_total(cells, total):
    counts = cells.X.toarray().astype(float)
    return counts / counts.sum(axis=1, keepdims=True) * total


def test_the_axes_are_their_formula(cells, scores):
    counts = cells.to_df().astype(float)
    depth = counts.loc[:, counts_to_depth(counts.columns)].sum(axis=1).to_numpy()
    for axis, genes in (("e_axis", panel.EPITHELIAL), ("m_axis", panel.MESENCHYMAL)):
        terms = 1 - (1 - 1000 / depth[:, None]) ** counts[[gene.symbol for gene in genes]].to_numpy()
        np.testing.assert_allclose(scores.table[axis], terms.sum(axis=1).clip(0), atol=1e-9)
    assert not {"mu", "gs76", "ks_tumour"} & set(scores.table)
    published = emtscope.score_pathways(cells, {"E": [gene.symbol for gene in panel.EPITHELIAL]}, method="seen")
    np.testing.assert_allclose(published.table["E"], scores.table["e_axis"])


@given(st.floats(0, 30), st.floats(0, 30), st.floats(0, 2), st.integers(1, 100_000))
def test_a_call_is_the_likeliest_range_unless_it_is_overruled(e, m, leukocyte, depth):
    called = call_cells(*np.array([[e], [m], [leukocyte], [depth]])).iloc[0]
    chances = np.diff(stats.beta.cdf([0, 0.25, 0.75, 1], m * depth / 1000 + 0.5, e * depth / 1000 + 0.5))
    np.testing.assert_allclose(called[["p_e", "p_hybrid", "p_m"]].to_numpy(float), chances, atol=1e-9)
    overruled = "shallow" if depth < 500 else "leukocyte" if leukocyte >= 1 else "neither" if e + m < 1 else None
    assert called["call"] in ([overruled] if overruled else np.array(["E", "E/M", "M"])[chances > max(chances) - 1e-9])


@given(st.integers(0, 1000), st.integers(1, 40))
def test_the_shares_equal_their_slow_twin(seed, n):
    chances, shares = np.random.default_rng(seed).dirichlet([0.2] * 3, n), np.full(3, 1 / 3)
    for _ in range(200):
        shares = (chances * shares / (chances @ shares)[:, None]).mean(axis=0)
    np.testing.assert_allclose(state_shares(chances), shares, atol=1e-9)


def test_states_doublets_and_verdicts_are_those_simulated(cells, scores):
    truth, call = cells.obs["true_state"].to_numpy(), scores.table["call"].to_numpy()
    assert (truth == call).mean() > 0.95
    assert (call[truth == "doublet"] == "doublet").sum() >= 3
    assert "E/M" not in call[truth == "doublet"]
    assert "doublet" not in call[truth == "E/M"]
    assert scores.cells.verdicts["verdict"].tolist() == ["E", "mixture", "hybrid cells", "M"]
    assert "doublet" not in emtscope.score(cells, doublets=False).table["call"].to_numpy()


@pytest.mark.parametrize("named", ["partial", "epithelial"])
def test_identical_cells_are_one_population_at_any_depth(counts, cells, named):
    # All genes and no barcodes: deep cells must be told from bulk samples by their values.
    own = cells[cells.obs["true_state"] == ("E/M" if named == "partial" else "E")].to_df().sum().astype(float)
    profile = own.reindex(own.index.union(counts.index), fill_value=own.sum() / 1e5)
    depths = np.repeat([2000, 10_000, 60_000], 60)
    drawn = np.random.default_rng(0).multinomial(depths, profile / profile.sum())
    data = anndata.AnnData(
        sparse.csr_matrix(drawn), pd.DataFrame({"depth": depths}).rename(index=str), profile.to_frame()
    )
    result = emtscope.score(data, by="depth")
    assert np.ptp(result.table["position"].groupby(depths).mean()) < 0.04
    assert set(result.cells.verdicts["verdict"]) == {"hybrid cells" if named == "partial" else "E"}
    assert emtscope.score(np.log1p(data[120:].to_df() / 6)).cells is not None


@pytest.mark.parametrize(
    "stored",
    [
        lambda cells: sparse.csc_matrix(cells.X),
        lambda cells: sparse.csr_matrix(np.log1p(per_total(cells, 1e4)), dtype="float32"),
        lambda cells: sparse.csc_matrix(np.log2(1 + per_total(cells, 3456))),
        lambda cells: per_total(cells, 1e6),
    ],
)
def test_normalised_values_in_any_layout_give_the_result_of_counts(cells, scores, stored, monkeypatch):
    monkeypatch.setattr(tiles, "_VALUES_A_TILE", 100_000)
    monkeypatch.setattr(tiles, "_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr(doublets, "_VALUES_A_BATCH", 1000)
    table = emtscope.score(with_values(cells, stored(cells))).table
    np.testing.assert_allclose(table[VALUES], scores.table[VALUES], atol=1e-3)
    assert table["call"].equals(scores.table["call"])


def test_a_large_sample_is_judged_in_pieces_and_apart_from_the_others(monkeypatch):
    monkeypatch.setattr(doublets, "MOST_COMPARED", 60)
    cells = emtscope.simulate_cells(300, shares={"a": (0.4, 0.2, 0.4), "b": (0.5, 0, 0.5)}, doublets=0.1)
    cells = cells[np.random.default_rng(0).permutation(600)]
    call, first = emtscope.score(cells).table["call"], cells.obs["sample"] == "a"
    assert call[first].equals(emtscope.score(cells[first]).table["call"])
    assert (call[cells.obs["true_state"] == "doublet"] == "E/M").mean() < 0.1
    assert (call[cells.obs["true_state"] == "E/M"] == "doublet").mean() < 0.05


def test_values_without_counts_stop_unless_a_layer_has_them(cells, scores):
    noise = np.random.default_rng(0).lognormal(0, 0.3, cells.n_vars)
    smooth = np.log1p(per_total(cells, 1e4) * noise)
    for values in (smooth, smooth - smooth.mean(axis=0)):
        with pytest.raises(emtscope.NotComputableError, match="counts of molecules are needed"):
            emtscope.score(with_values(cells, values))
        rescued = emtscope.score(with_values(cells, values, layers={"counts": cells.X}))
        pd.testing.assert_frame_equal(rescued.table, scores.table)
    assert emtscope.score(with_values(cells, smooth), scores="ks_tumour").available == ["ks_tumour"]
    corrected = emtscope.score(with_values(cells, cells.X.toarray() * noise**0.1), units="umi")
    np.testing.assert_allclose(corrected.table["position"], scores.table["position"], atol=0.03)


def test_a_targeted_panel_gets_a_score_but_no_call(cells, scores):
    listed = emtscope.read_gene_sets("tan2014_tumour")
    targeted = cells[:, cells.var_names.isin([gene for genes in listed.values() for gene in genes])]
    result = emtscope.score(targeted)
    assert result.available == ["tan2014_tumour"]
    assert not result.table["call"].count()
    assert result.table["tan2014_tumour"].corr(scores.table["position"]) > 0.9
    with pytest.raises(emtscope.NotComputableError, match="selection"):
        emtscope.mixture(targeted)
    with pytest.raises(emtscope.NotComputableError, match="e_genes="):
        emtscope.score(targeted[:, ::5])


def test_a_whole_tumour_is_named_with_the_way_to_its_malignant_cells(cells, scores):
    assert not cautions(scores.notes)
    values, blood = cells.to_df(), np.arange(cells.n_obs) % 10 == 0
    values.loc[blood, [gene.symbol for gene in panel.LEUKOCYTE]] = 3
    tumour = with_values(cells, values.to_numpy()).copy()
    tumour.obs["kind"] = np.where(blood, "T cell", "Malignant")
    result = emtscope.score(tumour)
    assert (result.table["call"] == "leukocyte").tolist() == blood.tolist()
    assert "where='kind=Malignant'" in cautions(result.notes)[0]
    assert not cautions(emtscope.score(tumour, where="kind=Malignant").notes)
    tumour.obs["kind"] = np.where(cells.obs["true_state"] == "M", "Fibroblasts", "Tumor")
    assert "where='kind=Tumor'" in cautions(emtscope.score(tumour[~blood]).notes)[0]


def test_the_command_judges_each_sample(cells, counts, run, write, tmp_path):
    cells[:250].copy().write_h5ad(tmp_path / "cells.h5ad")
    table = run("mixture", tmp_path / "cells.h5ad", "--by", "condition").table("mixture")
    assert table.columns[:4].tolist() == ["f_e", "f_hybrid", "f_m", "verdict"]
    assert table["verdict"].fillna(table["note"]).tolist()[2:] == ["hybrid cells", "under 15 cells to judge"]
    hybrids = run("score", tmp_path / "cells.h5ad", "--where", "call=E/M", "--where", "position>0.5").table("scores")
    assert hybrids["position"].between(0.5, 0.8).all()
    run("mixture", tmp_path / "cells.h5ad", "--by", "conditio").refused("Did you mean condition")
    run("mixture", write(counts), "--by", "sample").refused("bulk samples")


def test_samples_joined_on_their_common_genes_are_refused_but_not_on_all_genes():
    cells = emtscope.simulate_cells(30, shares={"epithelial": (1, 0, 0), "hybrid": (0, 1, 0)}, doublets=0, depth=3000)
    parts = [cells[rows] for rows in cells.obs.groupby("sample", observed=True).indices.values()]
    parts = [part[:, np.asarray((part.X > 0).sum(axis=0)).ravel() >= 5] for part in parts]
    with pytest.raises(emtscope.NotComputableError, match="join='outer'"):
        emtscope.mixture(anndata.concat(parts), by="sample")
    verdicts = emtscope.mixture(anndata.concat(parts, join="outer"), by="sample").table["verdict"]
    assert verdicts.to_dict() == {"epithelial": "E", "hybrid": "hybrid cells"}


@pytest.mark.filterwarnings("ignore:Observation names are not unique")
def test_repeated_barcodes_never_put_a_score_on_another_cell(cells, scores):
    twice, half = cells.copy(), len(cells) // 2
    twice.obs_names = [f"barcode{i % half}" for i in range(len(cells))]
    whole, second = emtscope.score(twice), twice[half:].copy()
    whole.add_to(twice)
    np.testing.assert_array_equal(twice.obs["emt_position"], scores.table["position"])
    for result, target in ((whole, second), (emtscope.score(second), twice)):
        with pytest.raises(emtscope.InputError, match="obs_names_make_unique"):
            result.add_to(target)
