"""The scores go into a new .h5ad on request, and never into the user's."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import emtscope


@pytest.fixture
def file(counts, tmp_path):
    drawn = np.random.default_rng(0).multinomial(3000, (counts / counts.sum()).T.to_numpy())
    obs = pd.DataFrame({"half": pd.Categorical(["a", "b"] * 6), "emt_position": 7}, [f"c{i}" for i in range(12)])
    data = anndata.AnnData(sparse.csr_matrix(drawn), obs, pd.DataFrame(index=counts.index), {"mine": "kept"})
    data.layers["other"], data.obsm["X_pca"] = data.X * 2, np.ones((12, 9))
    data.write_h5ad(tmp_path / "cells.h5ad")
    return tmp_path / "cells.h5ad"


def test_a_copy_keeps_all_that_the_file_holds_and_gains_the_scores_of_the_chosen_cells(file, run):
    before = file.read_bytes()
    done = run("score", file, "--where", "half=b", "--h5ad")
    copy, table = anndata.read_h5ad(done.folder / "scored.h5ad"), done.table("scores")
    assert file.read_bytes() == before
    assert (copy.uns, copy.obsm["X_pca"].shape, copy.layers["other"].sum()) == ({"mine": "kept"}, (12, 9), 72_000)
    assert copy.obs["emt_position"].isna().tolist() == [True, False] * 6
    np.testing.assert_allclose(copy.obs["emt_position"][table.index], table["position"], rtol=1e-5)
    assert copy.obs["emt_call"][table.index].tolist() == table["call"].tolist()
    run("score", done.folder / "scored.h5ad", "--h5ad").refused("scored.h5ad", "Nothing was replaced")
    assert not list(run("score", file, out="plain").folder.glob("*.h5ad"))


def test_summed_cells_and_r_objects_are_written_as_they_were_read(file, tmp_path):
    summed = emtscope.score(file, pseudobulk="half", h5ad=True)
    copy = anndata.read_h5ad(summed.write(tmp_path / "summed", report=False) / "scored.h5ad")
    np.testing.assert_allclose(copy.obs["emt_ks_tumour"][["a", "b"]], summed.table["ks_tumour"])
    seurat = Path(__file__).parents[1] / "io" / "r_files" / "seurat4.rds"
    sets = emtscope.score_pathways(seurat, {"E/M": ["VIM", "KRT8"]}, method="ucell", h5ad=True)
    copy = anndata.read_h5ad(sets.write(tmp_path / "sets", report=False) / "scored.h5ad")
    np.testing.assert_allclose(copy.obs["emt_E_M"], sets.table["E/M"])
    assert (copy.X.sum(), copy.obs["donor"].count(), "X_umap" in copy.obsm) == (27, 3, True)
