"""``convert`` from Python, and the other readers."""

import json
import warnings

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import emtscope
from emtscope import convert
from emtscope.genes.reference import exon_lengths
from emtscope.io.expression import formats
from emtscope.io.expression.matrix import named
from emtscope.io.expression.per_sample.one_sample import one_sample


def test_tpm_are_by_the_built_in_lengths_and_score_as_the_counts_do(counts):
    result = convert(counts, to="tpm")
    rates = counts.div(exon_lengths().reindex(counts.index).fillna(exon_lengths().median()), axis=0)
    np.testing.assert_allclose(result.expression, rates / rates.sum() * 1e6)
    assert [note.code for note in result.notes] == ["length-corrected"]
    np.testing.assert_allclose(emtscope.score(result.expression).table["mu"], emtscope.score(counts).table["mu"])


def test_logged_cells_are_scaled_to_a_million_and_not_by_length(counts):
    logged = np.log1p(counts / counts.sum() * 1e4).T
    cells = anndata.AnnData(sparse.csr_matrix(logged), logged[[]], counts[[]])
    for units in ("cpm", "tpm"):
        np.testing.assert_allclose(convert(cells, to=units, single_cell=True).expression, counts / counts.sum() * 1e6)


def test_the_result_writes_what_the_command_does(counts, simulated, write, run, tmp_path):
    paths = write(counts), write(simulated[1], "clinical.tsv")
    done = run("convert", paths[0], "--clinical", paths[1], "--where", "age>50", "--to", "cpm")
    result = convert(*paths, where="age>50", to="cpm")
    folder = result.write(tmp_path / "python", report=False)
    for name in ("expression", "samples", "genes"):
        assert (folder / f"{name}.tsv").read_bytes() == (done.folder / f"{name}.tsv").read_bytes()
    assert len(json.loads((folder / "run.json").read_text())["inputs"]) == 2
    assert "Units: read counts" in result.summary()
    assert "Units: read counts" in done.printed


def test_reading_warns_of_a_caution_at_the_callers_line(write):
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        emtscope.read_expression(write("gene\ta\ta\nCDH1\t8.5\t3\nVIM\t4\t9.5\n"))
    assert [(one.message.note.code, one.filename) for one in raised] == [("repeated-sample-names", __file__)]


def test_a_clinical_frame_keeps_its_identifiers():
    table = pd.DataFrame({"age": [40, 70], "notes": ["a", "b"]}, pd.Index(["p1", "p2"], name="patient"))
    assert emtscope.read_clinical(table, where="age>50").to_numpy().tolist() == [["p2", 70, "b"]]


def test_a_format_is_one_reader_and_one_line(write, tmp_path):
    def read(text, _):
        values = np.array(text.data.split()[1:], dtype=float)
        return one_sample(text, "pair", values, named(["CDH1", "VIM"], "feature"), "tpm")

    new = formats.Format("pair", lambda head: head.startswith(b"PAIR"), read, in_folders=True)
    formats.FORMATS.insert(0, new)
    try:
        with pytest.raises(emtscope.InputError, match="holds no pair, 10x"):
            convert(write("nothing", "run/readme").parent)
        write("PAIR 1 20", "run/a.txt"), write("PAIR 30 4", "run/b.txt")
        assert convert(tmp_path / "run").expression.to_dict("list") == {"a": [1, 20], "b": [30, 4]}
    finally:
        formats.FORMATS.remove(new)
