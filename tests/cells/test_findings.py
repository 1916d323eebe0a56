"""What the sentences on cells say of their own limits."""

import pandas as pd
import pytest

import emtscope
from emtscope.core.notes import cautions


@pytest.fixture(scope="module")
def cells():
    shares = {"a": (4, 1, 0), "b": (1, 1, 0), "c": (0, 1, 0), "d": (1, 3, 0), "both": (1, 0, 1)}
    return emtscope.simulate_cells(60, shares=shares, doublets=0.08)


def test_a_search_that_cannot_run_is_no_negative_result(cells):
    scores = emtscope.score(cells, where="sample=b")
    assert "doublets? Not searched: too few M cells" in scores.summary()
    assert "'sample=b' left 60 of 300 cells." in scores.notes
    scores = emtscope.score(cells)
    assert "flagged. Not searched in 4 samples" in scores.summary()
    table = scores.cells.verdicts
    assert table["doublets"].notna().tolist() == [False] * 4 + [True]
    assert table["note"]["c"] == "doublets not searched: too few E and M cells"
    assert emtscope.score(cells, doublets=False).cells.verdicts["doublets"].isna().all()


def test_many_hybrid_samples_are_told_by_their_range(cells):
    result = emtscope.mixture(cells)
    assert f"{result.table['f_hybrid']['a']:.0%} in a up to 100% in c" in result.summary()


def test_each_share_says_what_it_is_of(cells):
    own = cells[cells.obs["sample"] == "b"].copy()
    counts = own.X.toarray()
    counts[:20] //= 50
    own.X = type(own.X)(counts)
    said = emtscope.score(own).summary()
    assert "of its 40 cells in an EMT state, an estimated" in said
    assert "Of all 60 cells" in said
    assert "differs as it is of the 40 in an EMT state" in said


def test_own_lists_name_their_missing_genes_and_the_axes_count_once(cells):
    scores = emtscope.score(cells, e_genes=["CDH1", "EPCAM", "Ecad"], m_genes=["VIM", "FN1"], doublets=False)
    assert "3 EMT scores rank" in scores.summary()
    assert ["Ecad" in note for note in cautions(scores.notes) if note.code == "own-genes-missing"] == [True]


def test_a_panel_is_not_asked_for_the_lists_that_it_was_given(cells):
    genes = pd.Index(["CDH1", "EPCAM", "VIM", "FN1"]).union(cells.var_names[-300:])
    said = emtscope.score(cells[:, genes].copy(), e_genes=["CDH1", "EPCAM"], m_genes=["VIM", "FN1"]).summary()
    assert "only selected genes" in said
    assert "e_genes" not in said
