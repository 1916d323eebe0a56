import contextlib
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io, sparse

import emtscope
from emtscope.cohort.load import read_values
from emtscope.core.notes import cautions
from emtscope.io.expression.single_cell import tiles

PER_CELL = ["gs76", "ks_tumour", "ks_cell_line"]


@pytest.fixture(scope="module")
def cells(counts):
    """Twenty cells of 3,000 molecules from each of twelve samples."""
    rng = np.random.default_rng(0)
    molecules = np.vstack([rng.multinomial(3000, column / column.sum(), 20) for _, column in counts.items()])
    obs = pd.DataFrame({"donor": pd.Categorical(np.repeat(counts.columns, 20)), "kind": ["a", "b"] * 120})
    return anndata.AnnData(
        sparse.csr_matrix(molecules.astype("float32")), obs.set_axis([f"c{i}" for i in range(240)]), counts[[]]
    )


@pytest.fixture(scope="module")
def logged(cells):
    return np.log1p(cells.to_df().astype(float).pipe(lambda x: x.div(x.sum(axis=1), axis=0)) * 1e4)


@pytest.fixture(scope="module")
def expected(logged):
    """The dense code for bulk samples is the twin of the sparse code for cells."""
    return emtscope.score(logged, single_cell=False, units="tpm", scale="ln").table[PER_CELL]


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "_VALUES_A_TILE", 50_000)


def same(data, expected, **options):
    np.testing.assert_allclose(emtscope.score(data, scores=PER_CELL, **options).table[PER_CELL], expected, atol=1e-9)


@pytest.mark.parametrize("stored", [sparse.csr_matrix, sparse.csc_matrix, lambda x: x.toarray()])
def test_memory_backed_and_file_agree_with_the_dense_twin(cells, expected, stored, tmp_path, run):
    data = anndata.AnnData(stored(cells.X), cells.obs, cells.var)
    data.write_h5ad(tmp_path / "cells.h5ad")
    same(data, expected)
    with contextlib.closing((backed := anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")).file):
        same(backed, expected)
    table = run("score", tmp_path / "cells.h5ad", "--scores", ",".join(["mu", *PER_CELL])).table("scores")
    np.testing.assert_allclose(table[PER_CELL], expected, atol=1e-9)
    assert table["mu"].isna().all()
    assert table["note"].str.contains("--pseudobulk").all()


def test_raw_is_read_when_x_is_scaled_and_cut_down(cells, logged, expected):
    data = anndata.AnnData(sparse.csr_matrix(logged), cells.obs, cells.var)
    data.raw = data
    data = data[:, :500].copy()
    data.X = data.X.toarray() - data.X.toarray().mean(axis=0)
    same(data, expected)
    (unasked,) = cautions(read_values(data, {}).facts.notes)
    assert unasked.code == "raw-chosen"
    assert "X has only 500 of" in unasked
    assert not cautions(read_values(data, {"layer": "raw"}).facts.notes)
    with pytest.raises(emtscope.NotComputableError):
        emtscope.score(data, layer="X")


def test_a_gene_in_two_columns_is_summed(cells, expected):
    table = pd.DataFrame(cells.X.toarray(), cells.obs_names, cells.var_names)
    half = table[["VIM", "EPCAM"]] // 2
    same(pd.concat([table.sub(half, fill_value=0), half], axis=1), expected)


def test_scores_go_into_obs_in_one_line_and_the_input_is_untouched(cells, expected, tmp_path):
    data = cells.copy()
    data.obs = data.obs.assign(**emtscope.score(data, scores=PER_CELL).table)
    assert (data.X != cells.X).nnz == 0
    data.write_h5ad(tmp_path / "scored.h5ad")
    np.testing.assert_allclose(anndata.read_h5ad(tmp_path / "scored.h5ad").obs[PER_CELL], expected, atol=1e-9)


def test_cells_are_never_made_dense(cells):
    many = anndata.AnnData(sparse.vstack([cells.X] * 40, format="csr"), var=cells.var)
    emtscope.score(cells, scores="ks_tumour")
    tracemalloc.start()
    emtscope.score(many, scores="ks_tumour", doublets=False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < many.n_obs * many.n_vars * 4 / 8


def test_pseudobulk_is_the_score_of_the_summed_counts(cells, logged):
    summed = cells.to_df().astype(float).groupby(cells.obs["donor"], observed=True).sum()
    expected = emtscope.score(summed).table
    data = anndata.AnnData(sparse.csr_matrix(logged), cells.obs, cells.var, layers={"counts": cells.X})
    for ours in (emtscope.score(cells, pseudobulk="donor").table, emtscope.score(data, pseudobulk="donor").table):
        assert ours.index.tolist() == expected.index.tolist()
        np.testing.assert_allclose(ours[["mu", *PER_CELL]], expected[["mu", *PER_CELL]], atol=1e-9)
    assert expected["mu"].notna().all()


def test_a_study_of_some_cells_summed_by_donor(cells, simulated, run, write, tmp_path):
    cells.write_h5ad(tmp_path / "cells.h5ad")
    done = run(
        "study", tmp_path / "cells.h5ad", "--where", "kind=a", "--pseudobulk", "donor",
        "--clinical", write(simulated[1]), "--time", "os_months", "--event", "status",
    )  # fmt: skip
    samples = done.table("samples")
    assert samples["cells"].tolist() == [10] * 12
    assert samples["age"].tolist() == simulated[1]["age"][:12].tolist()
    assert done.table("medians")["n"].sum() == 12


def test_a_bulk_h5ad_gets_mu(counts, run, tmp_path):
    anndata.AnnData(sparse.csr_matrix(counts.T), counts.T[[]], counts[[]]).write_h5ad(tmp_path / "bulk.h5ad")
    np.testing.assert_allclose(
        run("score", tmp_path / "bulk.h5ad").table("scores")["mu"], emtscope.score(counts).table["mu"]
    )


def write_run(folder, data):
    folder.mkdir(parents=True)
    io.mmwrite(folder / "matrix.mtx", sparse.vstack([data.X.T, np.full((1, data.n_obs), 900)]).astype(int))
    (folder / "barcodes.tsv").write_text("".join(f"{i}-1\n" for i in range(data.n_obs)))
    features = "".join(f"{gene}\t{gene}\tGene Expression\n" for gene in data.var_names)
    (folder / "features.tsv").write_text(features + "CD44_ab\tCD44\tAntibody Capture\n")
    return folder


def test_10x_runs_are_stacked_without_their_antibodies(cells, expected, run, tmp_path):
    write_run(tmp_path / "runs/A/filtered_feature_bc_matrix", cells[:120])
    second = write_run(tmp_path / "runs/B/filtered_feature_bc_matrix", cells[120:])
    table = run("score", tmp_path / "runs", "--scores", ",".join(PER_CELL)).table("scores")
    assert table.index[[0, -1]].tolist() == ["A:0-1", "B:119-1"]
    np.testing.assert_allclose(table[PER_CELL], expected, atol=1e-9)
    assert run("score", tmp_path / "runs", "--pseudobulk", "run").table("scores")["mu"].notna().tolist() == [True, True]
    (second / "matrix.mtx").write_bytes((second / "matrix.mtx").read_bytes()[:5000])
    run("score", second).refused("truncated")


@pytest.fixture(scope="module")
def small_files(cells, tmp_path_factory):
    folder = write_run(tmp_path_factory.mktemp("small") / "run", cells[:5, :40])
    cells[:5, :40].copy().write_h5ad(folder / "cells.h5ad")
    return folder, (folder / "matrix.mtx").read_bytes(), (folder / "cells.h5ad").read_bytes()


@settings(max_examples=100)
@given(st.data())
def test_damaged_files_give_a_result_or_a_message(small_files, tmp_path_factory, data):
    folder, *originals = small_files
    content = data.draw(damaged(originals))
    path = folder / "matrix.mtx" if content.startswith(b"%") else tmp_path_factory.mktemp("h5") / "cells.h5ad"
    path.write_bytes(content)
    with contextlib.suppress(emtscope.InputError):
        assert emtscope.read_expression(path).n_obs


def write_h5(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    names = data.var_names.to_numpy("S")
    arrays = {
        "barcodes": np.array([f"{i}-1" for i in range(data.n_obs)], "S"),
        "features/id": names,
        "features/name": names,
    }
    with h5py.File(path, "w") as file:
        for key, values in (arrays | {key: getattr(data.X, key) for key in ("data", "indices", "indptr")}).items():
            file[f"matrix/{key}"] = values


def assert_cells(source, expected, names=None):
    data = emtscope.read_expression(source)
    np.testing.assert_allclose(data.X.toarray(), expected.X.toarray(), rtol=1e-6)
    assert data.var["gene"].tolist() == expected.var_names.tolist()
    assert names is None or data.obs_names[[0, -1]].tolist() == names
    return data


@pytest.fixture(scope="module")
def few(cells):
    return cells[:12, ::10].copy()


@pytest.mark.parametrize(
    "places",
    [
        ["{}_filtered_feature_bc_matrix.h5"],
        [
            "{}/outs/filtered_feature_bc_matrix",
            "{}/outs/filtered_feature_bc_matrix.h5",
            "{}/outs/raw_feature_bc_matrix",
        ],
        ["outs/per_sample_outs/{}/count/sample_filtered_feature_bc_matrix"],
        ["{}/Solo.out/Gene/filtered", "{}/Solo.out/Gene/raw", "{}/Solo.out/GeneFull_Ex50pAS/filtered"],
        ["{}/filtered_gene_bc_matrices/hg19"],
    ],
)
def test_each_run_in_a_folder_counts_once(few, tmp_path, places):
    for name, part in (("A", few[:6].copy()), ("B", few[6:].copy())):
        for place in places:
            (write_h5 if place.endswith(".h5") else write_run)(tmp_path / "runs" / place.format(name), part)
    assert_cells(tmp_path / "runs", few, ["A:0-1", "B:5-1"])


def test_the_same_cells_under_another_name_stop(cells, run, tmp_path):
    first, second = (anndata.AnnData(cells.X[at : at + 60, ::10], var=cells.var[::10]) for at in (0, 60))
    corrected = anndata.AnnData(first.X * 2, var=first.var)
    for name, data in (("A", first), ("B", second)):
        write_h5(tmp_path / f"runs/{name}.h5", data)
    assert emtscope.read_expression(tmp_path / "runs").n_obs == 120
    write_h5(tmp_path / "runs/A_cleaned.h5", corrected)
    run("convert", tmp_path / "runs").refused("the same cells", "A_cleaned")


@pytest.mark.parametrize(
    ("header", "third", "turned"), [("", "7", False), ("ID\tNAME\tTYPE\n", "protein_coding", True)]
)
def test_gene_lists_of_other_programs(few, write, header, third, turned):
    folder = write(header + "".join(f"{gene}\t{gene}\t{third}\n" for gene in few.var_names), "run/genes.tsv").parent
    write(header[:2].replace("ID", "barcode\n") + "\n".join(few.obs_names), "run/barcodes.tsv")
    io.mmwrite(folder / "matrix.mtx", few.X if turned else few.X.T)
    assert_cells(folder, few, ["c0", "c11"])


@pytest.mark.parametrize(("scale", "base", "total"), [("ln", np.e, 1e4), ("log2", 2, 2500)])
def test_a_logged_matrix_market_file_is_not_logged_again(cells, write, scale, base, total):
    folder = write("\n".join(cells.var_names), "run/genes.tsv").parent
    write("\n".join(cells.obs_names[:12]), "run/barcodes.tsv")
    io.mmwrite(folder / "matrix.mtx", (cells.X[:12] * (total / 3000)).log1p().T / np.log(base))
    assert emtscope.read_expression(folder).uns["emtscope"]["scale"] == scale


def test_what_seuratdisk_writes_and_repeated_names(few, tmp_path):
    data = few.copy()
    data.raw = data
    data[:, :30].copy().write_h5ad(tmp_path / "cells.h5ad")
    with h5py.File(tmp_path / "cells.h5ad", "a") as file:
        del file["raw/var"]
        file["raw/var/_index"] = few.var_names.to_numpy(object)
        file["obs"][file["obs"].attrs["_index"]][11] = "c0"
    assert_cells(tmp_path / "cells.h5ad", few, ["c0", "c0#2"])


def test_other_stores_of_cells_are_named(run, write, tmp_path):
    run("convert", write("{}", "cells.zarr/.zgroup").parent).refused("Zarr")
    for group, kind in (("mod", "MuData"), ("row_attrs", "loom")):
        with h5py.File(tmp_path / group, "w") as file:
            file.create_group(group)
        run("convert", tmp_path / group).refused(kind)
