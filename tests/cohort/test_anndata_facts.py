"""What was stated and concluded when a file was read travels with its AnnData, for as long as it is true."""

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import emtscope
from emtscope.cohort.load import read_values


@pytest.fixture(scope="module")
def folder(tmp_path_factory, counts):
    folder = tmp_path_factory.mktemp("read")
    (counts / counts.sum() * 1e6).to_csv(folder / "cpm.tsv", sep="\t")
    counts.to_csv(folder / "counts.tsv", sep="\t")
    lengths = pd.Series(np.random.default_rng(0).integers(500, 9000, len(counts)), counts.index, name="length")
    lengths.to_csv(folder / "lengths.tsv", sep="\t")
    return folder


@pytest.fixture(scope="module")
def stated(folder):
    return emtscope.read_expression(folder / "counts.tsv", units="umi", gene_lengths=folder / "lengths.tsv")


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(1, 12), st.integers(200, 9000))
def test_stated_options_outlast_any_selection_and_other_options(stated, seed, samples, genes):
    rng = np.random.default_rng(seed)
    some = stated[rng.permutation(12)[:samples], rng.permutation(stated.n_vars)[:genes]]
    for options in ({}, {"scale": "linear"}, {"species": "human"}, {"single_cell": False}):
        cohort = read_values(some, options)
        assert (cohort.facts.units, cohort.facts.lengths_given) == ("umi", True)
        assert cohort.features["length"].tolist() == some.var["length"].tolist()
    assert read_values(some, {"units": "counts"}).facts.units == "counts"


def test_they_outlast_saving_renaming_and_single_precision(stated, tmp_path):
    stated.write_h5ad(tmp_path / "saved.h5ad")
    data = anndata.read_h5ad(tmp_path / "saved.h5ad")
    data.X, data.obs_names = data.X.astype("float32"), [f"new{i}" for i in range(12)]
    np.testing.assert_allclose(emtscope.score(data).table["mu"], emtscope.score(stated).table["mu"])
    assert emtscope.score(data).facts.units == "umi"


@pytest.mark.parametrize(
    ("header", "expected"),
    [("a\tb", []), ("a\ta", [("repeated-sample-names", "caution")])],
)
def test_notes_keep_their_code_and_level_in_a_file(write, tmp_path, header, expected):
    path = write(f"gene\t{header}\nCDH1\t8.5\t3\nVIM\t4\t9.5\n")
    emtscope.read_expression(path).write_h5ad(tmp_path / "saved.h5ad")
    notes = read_values(anndata.read_h5ad(tmp_path / "saved.h5ad"), {}).facts.notes
    assert [(note.code, note.level) for note in notes] == expected
    assert notes == read_values(path, {}).facts.notes


@pytest.mark.parametrize("options", [{}, {"units": "cpm"}])
def test_cpm_turned_to_tpm_in_place_is_noticed(folder, options):
    data = emtscope.read_expression(folder / "cpm.tsv", **options)
    assert data.uns["emtscope"]["units"] == "cpm"
    rates = (
        data.X / 2.5 ** emtscope.genes.reference.typical()["length_class"].reindex(data.var_names).fillna(0).to_numpy()
    )
    data.X[:] = rates / rates.sum(axis=1, keepdims=True) * 1e6
    scores = emtscope.score(data)
    assert scores.facts.units == "tpm"
    assert "no longer those that were read" in scores.facts.notes[0]
    np.testing.assert_allclose(scores.table["mu"], emtscope.score(data.to_df()).table["mu"])


def test_cycles_are_turned_once(write):
    data = emtscope.read_expression(write("gene\ta\tb\nCDH1\t20.5\t30\nVIM\t31\t22\n"), scale="ct")
    for options in ({}, {"scale": "ct"}):
        assert read_values(data, options).values.tolist() == [[19.5, 9], [10, 18]]
