"""Real cells, against values that another implementation of the method gave."""

import numpy as np
import pandas as pd
import pytest

import emtscope

COLUMNS = {"N": "depth", "E": "e_axis", "M": "m_axis", "position": "position", "p_E": "p_e", "p_M": "p_m"}


@pytest.mark.parametrize("name", ["breast_lines", "lung_lines", "breast_tumour"])
def test_axes_and_calls(reference, name):
    expected = pd.read_csv(reference / "cells/expected/states.tsv.gz", sep="\t").query("file == @name")
    scores = emtscope.score(reference / f"cells/{name}.h5ad")
    np.testing.assert_allclose(scores.table[list(COLUMNS.values())], expected[list(COLUMNS)], atol=1e-5)
    calls = scores.table["call"].astype(str).replace({"E/M": "hybrid", "doublet": "hybrid"})
    assert calls.tolist() == expected["call"].tolist()
    assert scores.cells.whole_tumour == (name == "breast_tumour")
    # Its genotypes are those of an epithelial and a mesenchymal line.
    assert name != "lung_lines" or scores.table.at["p1_C22", "call"] == "doublet"


def test_a_section_is_read_as_spots(reference):
    table = emtscope.score(reference / "cells/her2_section.h5ad").table
    assert (table["e_axis"].count(), table["call"].count()) == (306, 0)


def test_cells_of_another_lineage_are_not_passed_off_as_emt(reference):
    scores = emtscope.score(reference / "formats/single_cell/GSE216457.h5ad")
    assert "no-epithelium" in [note.code for note in scores.notes]
