"""Seurat's and Bioconductor's objects, as R saves them."""

import gzip
import lzma
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from damage import damaged
from hypothesis import given

import emtscope
from emtscope.io.expression.formats import read_matrix
from emtscope.io.expression.matrix import Request

FILES = Path(__file__).with_name("r_files")
COUNTS = np.array([[3, 1, 0, 0, 0], [0, 2, 5, 1, 0], [0, 0, 1, 7, 2], [0, 0, 0, 4, 1]])
GENES = ["CDH1", "EPCAM", "KRT8", "VIM", "ZEB1"]


def dense(data):
    return data.X.toarray() if hasattr(data.X, "toarray") else data.X


@pytest.mark.parametrize("name", ["seurat4.rds", "seurat5_split.rds", "experiment.RData", "matrix.rds", "frame.rds"])
def test_every_kind_gives_the_counts_with_what_it_knows_of_the_cells(name):
    data = emtscope.read_expression(FILES / name)
    np.testing.assert_array_equal(dense(data), COUNTS)
    assert data.var["gene"].tolist() == GENES
    assert [cell[-1] for cell in data.obs_names] == list("ACGT")
    if name not in ("matrix.rds", "frame.rds"):
        assert data.obs["time"].cat.categories.tolist() == ["8h", "1d"]
        assert data.obs[["time", "reads", "donor"]].isna().to_numpy().nonzero()[1].tolist() == [1, 2, 0]
        assert data.obs.iloc[0][["donor", "day"]].tolist() == ["Zoë", "2020-03-01"]
        assert data.obs["plate"].astype(int).tolist() == [1, 2, 3, 4]
        np.testing.assert_array_equal(data.obsm["X_umap"].T.ravel(), np.arange(1, 9) / 2)
        np.testing.assert_array_equal(data.obsm["spatial"].T, [[5, 6, 7, 8], [1, 2, 3, 4]])


def test_another_layer_or_assay_is_read_by_name():
    file = FILES / "seurat4.rds"
    np.testing.assert_allclose(dense(emtscope.read_expression(file, layer="data")), np.log1p(COUNTS))
    chosen = emtscope.read_expression(file, layer="SCT/counts", where="ident=b")
    np.testing.assert_array_equal(dense(chosen), 2 * COUNTS[1:3])
    with pytest.raises(emtscope.InputError, match="It has counts, data, integrated/data, SCT/counts"):
        emtscope.read_expression(file, layer="raw")


@pytest.mark.parametrize(
    ("name", "words"), [("seurat5_on_disk.rds", "RenameDims.*dgCMatrix"), ("list.rds", "an R list")]
)
def test_what_is_not_read_is_named(name, words):
    with pytest.raises(emtscope.InputError, match=words):
        emtscope.read_expression(FILES / name)


def test_a_file_that_was_cut_short_or_only_packed_like_one_is_refused(run, write):
    packed = (FILES / "seurat4.rds").read_bytes()
    split = (FILES / "seurat5_split.rds").read_bytes()
    for content in (packed[:-3], packed[:900], gzip.decompress(packed)[:-9], split[:-30], packed[:-6] + b"000000"):
        run("score", write(content, "cells.rds")).refused("truncated or damaged")
    run("score", write(lzma.compress(b"gene\ts1\nVIM\t1\n"), "table.xz")).refused("Unpack it first")


@given(damaged([lzma.decompress((FILES / "seurat5_split.rds").read_bytes())]))
def test_damage_gives_a_matrix_or_a_message(write, content):
    try:
        assert read_matrix(write(content, "cells.rds"), Request()).tiles.shape == COUNTS.shape
    except emtscope.InputError as error:
        assert "cells.rds" in str(error)


def test_real_objects_of_both_versions_of_seurat_and_of_bioconductor_agree(reference):
    first, *others = (
        emtscope.read_expression(reference / "cells" / "rds" / f"pbmc_small{kind}.rds") for kind in ("", "_v5", "_sce")
    )
    assert (first.shape, first.X.sum(), sorted(first.obsm)) == ((80, 230), 19_633, ["X_pca", "X_tsne"])
    for other in others:
        pd.testing.assert_frame_equal(other.to_df(), first.to_df())
        assert other.obs["groups"].tolist() == first.obs["groups"].tolist()
        np.testing.assert_allclose(other.obsm["X_tsne"], first.obsm["X_tsne"])
    multiome = emtscope.read_expression(reference / "cells" / "rds" / "multiome_small.rds")
    assert (multiome.shape, multiome.X.sum()) == ((120, 100), 1302)


def test_a_seurat_object_scores_like_its_h5ad(reference):
    expected = emtscope.score(anndata.read_h5ad(reference / "cells" / "breast_lines.h5ad")[::10].copy()).table
    pd.testing.assert_frame_equal(emtscope.score(reference / "cells/rds/breast_48_seurat5.rds").table, expected)
