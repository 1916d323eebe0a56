import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import emtscope
from emtscope.clinical.variables import covariates_of, grouping, measured
from emtscope.clinical.where import matching
from emtscope.core.lists import split_outside_brackets


@pytest.fixture
def table():
    return pd.DataFrame(
        {"age": [40.0, 50, 60, 70, 80, 90], "arm": list("ababab"), "size:ch1": [1.5, 2.5, 3.5, 4.5, 5.5, np.nan]}
    )


@pytest.mark.parametrize(
    ("name", "groups"),
    [
        ("median(age)", "low low low high high high"),
        ("Tertiles( AGE )", "low low middle middle high high"),
        ("cut(age, 60)", "low low high high high high"),
        ("cut(age, 75, 55)", "low low middle middle high high"),
        ("median(size:ch1)", "low low low high high nan"),
        ("median(log(age)):arm", "low:a low:b low:a high:b high:a high:b"),
    ],
)
def test_groups_of_a_number(table, name, groups):
    assert " ".join(map(str, grouping(table, name, []))) == groups


@given(st.lists(st.integers(0, 4), min_size=2, max_size=30).filter(lambda values: len(set(values)) > 1))
def test_equal_values_stay_together_and_the_groups_are_in_order(values):
    for form in ("median", "tertiles"):
        codes = grouping(pd.DataFrame({"x": values}), f"{form}(x)", []).cat.codes
        assert codes.nunique() > 1
        assert codes.groupby(values).nunique().max() == 1
        assert codes.groupby(values).first().is_monotonic_increasing


def test_a_column_with_the_whole_name_wins(table):
    assert measured(table.assign(**{"sd(age)": 7.5}), "sd(age)", []).eq(7.5).all()


def test_the_median_and_sd_are_of_the_patients_analysed(table):
    table = table.assign(t=[np.nan, np.nan, 1, 2, 3, 4], status=1, age=[40, 50, 70, 60, 90, 80])
    options = {"time": "t", "event": "status"}
    with pytest.warns(emtscope.EmtscopeWarning):
        result = emtscope.survival(table, group="median(age)", **options)
    assert result.curves.medians["n"].tolist() == [2, 2]
    with pytest.warns(emtscope.EmtscopeWarning):
        per_sd, per_year = (emtscope.survival(table, covariates=c, **options).cox.fit.coef for c in ("sd(age)", "age"))
    assert per_sd == pytest.approx(per_year * np.std([70, 60, 90, 80], ddof=1))


def test_an_interaction_brings_its_two_columns(table):
    age, arm, product = covariates_of(table, ["age", "arm:age"], [])
    assert (age.name, arm.name, product.name) == ("age", "arm", "arm=b:age")
    assert product.tolist() == [0, 50, 0, 70, 0, 90]


def test_a_median_in_a_condition_is_of_those_that_the_others_leave(table):
    for conditions in (["median(age)=high", "age<75"], ["age<75", "median(age)=high"]):
        assert table["age"][matching(table, conditions)[0]].tolist() == [60, 70]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("cut(age)", "needs a number to cut at"),
        ("cut(age, old)", "needs a number to cut at"),
        ("cut(age, 5)", "runs from 40 to 90"),
        ("median(agee)", "Did you mean age"),
        ("median(arm)", "where a number is needed"),
        ("sd(age)", "where groups are needed"),
        ("median(gene(ZEB1))", "needs expression data"),
    ],
)
def test_a_wrong_expression_is_named(table, name, said):
    with pytest.raises(emtscope.InputError, match=said):
        grouping(table, name, [])


def test_commas_within_brackets_do_not_split_a_list():
    assert split_outside_brackets("cut(age, 60),sex") == ["cut(age, 60)", "sex"]
    assert split_outside_brackets("a),b(") == ["a)", "b("]


def test_high_against_low_emt_is_one_compare(simulated, run, write):
    counts = simulated[0].iloc[:, :30]
    ks = emtscope.score(counts).table["ks_tumour"]
    by_hand = pd.DataFrame({"emt": np.where(ks > ks.median(), "high", "low")}, ks.index)
    direct = run("compare", write(counts), "--group", "median(ks_tumour)", out="direct")
    named = run("compare", write(counts), "--clinical", write(by_hand, "groups.tsv"), "--group", "emt")
    pd.testing.assert_frame_equal(direct.table("genes"), named.table("genes"))


def test_a_gene_is_a_column_of_its_log2_counts_per_million(simulated):
    counts = simulated[0].iloc[:, :30]
    vim = np.log2(1 + counts.loc["VIM"] / counts.sum() * 1e6)
    kept = emtscope.score(counts, where=f"gene(vim)>{vim.median()}").table.index
    assert list(kept) == list(vim.index[vim > vim.median()])
    with pytest.raises(emtscope.InputError, match=r"gene\(NOSUCH\) names a gene that"):
        emtscope.score(counts, where="gene(NOSUCH)>1")


def test_groups_of_tumours_that_do_not_differ_measurably_get_a_caution(counts):
    one = counts.iloc[:, 0].to_numpy()[:, None]
    alike = pd.DataFrame(np.random.default_rng(0).poisson(one, counts.shape), counts.index, counts.columns)
    with pytest.warns(emtscope.EmtscopeWarning) as raised:
        emtscope.compare(alike, group="median(cancer_emt)")
    assert "score-within-uncertainty" in [warning.message.note.code for warning in raised]
