import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from emtscope.clinical.design import Term, complete_rows, design_matrix
from emtscope.clinical.patients import labelled_like_tumours

AGE = pd.Series([50, np.nan, 70, 60, 40], name="age")
STAGE = pd.Series(pd.Categorical(["III", "I", "II", "IV", None], ["I", "II", "III", "IV"]), name="stage")


def test_levels_that_only_incomplete_rows_hold_get_no_column():
    rows, gaps = complete_rows([AGE, STAGE])
    assert rows.tolist() == [0, 2, 3] and gaps == "age (1), stage (1)"
    design = design_matrix([AGE, STAGE], rows, {"stage": "III"})
    assert design.x.tolist() == [[50, 0, 0], [70, 1, 0], [60, 0, 1]]
    assert design.terms[:2] == [Term("age", "age"), Term("stage=II", "stage", "II", "III")]
    assert {name: columns.tolist() for name, columns in design.positions().items()} == {"age": [0], "stage": [1, 2]}


def test_no_variables_give_no_columns_and_one_level_a_constant():
    assert design_matrix([], np.arange(3)).x.shape == (3, 0)
    assert design_matrix([STAGE], np.array([0, 0])).x.tolist() == [[0], [0]]


@given(st.lists(st.sampled_from("abcd"), min_size=2).filter(lambda cells: len(set(cells)) > 1))
def test_factors_are_coded_as_pandas_codes_them(cells):
    factor = pd.Series(cells, name="f", dtype="category")
    expected = pd.get_dummies(factor.to_frame(), drop_first=True, prefix_sep="=")[::-1]
    design = design_matrix([factor], np.arange(len(cells))[::-1])
    assert [term.name for term in design.terms] == list(expected) and np.array_equal(design.x, expected)


def test_normal_tissue_counts_only_in_a_group_of_its_own():
    normal, labels = np.array([False, True, True, True, False]), pd.Series(["II", "II", "normal", None, None])
    assert labelled_like_tumours(normal, labels).tolist() == [False, True, False, False, False]
