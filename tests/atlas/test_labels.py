"""The neighbours' vote, its cross-validation, and percentiles, against slow versions and simulated truth."""

import numpy as np
import pandas as pd
import pytest
from atlas_cohorts import cohort
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope.atlas.percentiles import distributions
from emtscope.atlas.voting import Voters, label_accuracy, winners

(A, A_TRUTH), (B, B_TRUTH), (NEW, NEW_TRUTH) = cohort(90, 1, 0), cohort(60, 2, 0), cohort(80, 1, 1)


@pytest.fixture(scope="module")
def fit():
    options = {"labels": ["er", "arm"], "genes": ["GENE0", "GENE300"], "panel_size": 160}
    return emtscope.fit_atlas({"a": A, "b": B.drop("GENE300")}, clinical=[A_TRUTH, B_TRUTH], **options)


def accuracy(scores, values):
    return label_accuracy(scores, [pd.Series(values, dtype="category", name="label")]).set_index("value")


def test_only_a_label_that_expression_carries_is_given(fit):
    placement = emtscope.place_in_atlas(NEW, fit)
    assert set(placement.calls["label"]) == set(placement.labels["label"]) == {"er"}
    calls = placement.calls.set_index("sample")
    right = (calls["value"] == NEW_TRUTH.set_index("sample")["er"][calls.index]).mean()
    assert right > 0.9
    assert calls["balanced_accuracy"].iloc[0] == pytest.approx(right, abs=0.07)
    counts = placement.labels.groupby("sample")["neighbours"]
    assert (counts.sum() == 5).all()
    assert counts.max().tolist() == calls["votes"].tolist()
    assert placement.by_sample["atlas_er"].dropna().tolist() == calls["value"].tolist()
    assert "cannot predict arm" in placement.summary()


def test_a_small_component_decides_the_vote_if_the_label_lies_along_it():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    scores = np.column_stack([rng.normal(0, 3, (200, 19)), rng.normal(4 * truth, 0.7)])
    plain = truth[np.argsort(np.linalg.norm(scores[:, None] - scores, axis=2))[:, 1:6]].mean(axis=1) > 0.5
    assert accuracy(scores, truth)["balanced_accuracy"].iloc[0] > 0.95 > 0.85 > (plain == truth).mean()


def test_a_split_vote_is_stated_to_be_as_uncertain_as_it_is():
    rng, truth = np.random.default_rng(0), np.arange(20_000) % 2
    scores = rng.normal(size=(20_000, 2)) + 2 * np.outer(truth, [1, 0])
    stated = accuracy(scores[:10_000], truth[:10_000]).filter(like="_votes").iloc[0]
    votes = Voters(scores[:10_000], truth[:10_000]).nearest(scores[10_000:])
    right = pd.Series(winners(votes) == truth[10_000:]).groupby(np.abs(votes.sum(axis=1) - 2.5)).mean()
    np.testing.assert_allclose(stated, right[::-1], atol=0.06)
    assert stated.iloc[0] > 0.9 > 0.7 > stated.iloc[2]


def test_a_sample_does_not_vote_on_itself_and_a_tie_goes_to_the_nearest():
    scores, codes = np.column_stack([np.arange(12.0) ** 1.1, np.zeros(12)]), np.array([1, 0, -1, *[0] * 4, *[1] * 5])
    voters = Voters(scores, codes)
    assert voters.nearest(scores[:1]).tolist() == [[1, 0, 0, 0, 0]]
    assert voters.nearest(scores[:1], np.eye(12, dtype=bool)[:1]).tolist() == [[0] * 5]
    assert winners(np.array([[2, 1, 0, 0, 1], [2, 1, 0, 0, 0]])).tolist() == [1, 0]


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(20, 150), st.integers(2, 6))
def test_a_shuffled_label_is_not_predicted(seed, n, values):
    rng = np.random.default_rng(seed)
    assert not accuracy(rng.normal(size=(n, n // 8)), rng.integers(values, size=n))["predicted"].any()


def test_a_label_that_misses_half_of_its_positives_is_not_predicted():
    rng, kind = np.random.default_rng(0), np.repeat([0, 1, 2], [800, 100, 100])
    table = accuracy(rng.normal(size=(1000, 2)) + 9 * (kind == 2)[:, None], np.where(kind, "positive", "negative"))
    assert table.loc["positive", "balanced_accuracy"] > 0.7
    assert not table["predicted"].any()
    assert "that are positive" in table.loc["negative", "reason"]


def test_a_value_that_is_rare_or_mostly_wrong_is_withheld_alone():
    values = np.repeat(list("abcdefg"), [60, 60, 60, 60, 60, 15, 3])
    centres = 9 * np.eye(5)[np.repeat([0, 1, 2, 3, 4, 0, 1], [60, 60, 60, 60, 60, 15, 3])]
    table = accuracy(centres + np.random.default_rng(1).normal(size=centres.shape), values)
    assert table.index[table["predicted"]].tolist() == list("abcde")
    assert table["balanced_accuracy"].iloc[0] == pytest.approx(table["sensitivity"][:"f"].mean())


def test_percentiles_are_taken_in_the_cohort_of_the_same_platform(fit):
    table = emtscope.place_in_atlas(NEW, fit).percentiles.query("calibrated")
    assert set(zip(table["among"], table["n"], strict=True)) == {("a", 90)}
    for gene, rows in table.groupby("name"):
        expected = stats.percentileofscore(A.rank().loc[gene], NEW.rank().loc[gene, rows["sample"]], "mean")
        np.testing.assert_allclose(rows["percentile"], expected, atol=5)
    assert table["name"].nunique() == 2


def test_a_percentile_across_platforms_is_marked_and_a_missing_gene_has_none(fit):
    one = cohort(1, 2, 1)[0]
    table = emtscope.place_in_atlas(one, fit).percentiles
    assert table[["among", "calibrated"]].to_numpy().tolist() == [["b", True], ["a", False]]
    lacking = emtscope.place_in_atlas(one.drop("GENE0"), fit)
    assert lacking.percentiles["percentile"].isna().tolist() == [True, False]
    assert "Its percentile is about" in lacking.summary()
    with pytest.raises(emtscope.InputError, match="NOTHING, which no cohort has"):
        emtscope.fit_atlas(A, genes=["GENE0", "NOTHING"])


def test_tied_values_get_the_middle_of_their_range():
    known = distributions([], ["clipped"], [np.maximum(np.arange(-40.0, 61), 0)[:, None]])
    found = known.percentiles(np.array([[-1], [0], [30], [99], [np.nan]])).ravel()
    np.testing.assert_allclose(found, [0, 20, 70, 100, np.nan])
