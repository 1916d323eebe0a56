"""Fitting an atlas and placing samples, against simulated truth and slow versions."""

import numpy as np
import pandas as pd
import pytest
from atlas_cohorts import GENES, LEVELS, SETS, cohort
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

import emtscope
from emtscope.atlas.fitting.diagnostics import lisi
from emtscope.atlas.fitting.gene_lists import STABLE
from emtscope.atlas.neighbours import neighbourhoods
from emtscope.core.notes import cautions

TRAINING = {"a": cohort(90, 1, 0), "b": cohort(60, 2, 0)}
NEW, NEW_TRUTH = cohort(120, 1, 1)


def fitted(cohorts=TRAINING, **keywords):
    values, clinical = ({name: pair[side] for name, pair in cohorts.items()} for side in (0, 1))
    return emtscope.fit_atlas(values, clinical=clinical, **{"panel_size": 160} | keywords)


@pytest.fixture(scope="module")
def fit():
    return fitted()


@pytest.fixture(scope="module")
def paper():
    return fitted(recipe="paper")


@pytest.fixture(scope="module")
def placed(fit):
    return emtscope.place_in_atlas(NEW, fit, sets=SETS)


def normalised(values):
    ranks = values.rank(method="min")
    return (ranks / ranks.loc[ranks.index.isin(STABLE)].mean()).T


def test_the_map_shows_the_biology_and_mixes_the_platforms(fit):
    truth = pd.concat([clinical for _, clinical in TRAINING.values()]).set_index("sample")
    assert abs(fit.coordinates["x"].corr(truth["first"])) > 0.95
    assert abs(fit.coordinates["y"].corr(truth["second"])) > 0.95
    assert fit.samples["lisi"].mean() > 1.75
    weakest = [values.mean(axis=1).nsmallest(100).index for values, _ in TRAINING.values()]
    assert set(GENES[:124]) - set(fit.atlas.panel) == set(GENES[44:124]) & {*weakest[0], *weakest[1]}
    assert fit.components.query("recipe == 'paper'")["cohort_r2"].max() > 0.5
    assert fit.stability["jaccard"].min() > 0.7
    assert not cautions(fit.notes)


def test_the_default_recipe_follows_its_definition(fit):
    parts = [normalised(values.loc[list(fit.atlas.panel)]).to_numpy() for values, _ in TRAINING.values()]
    means, stacked = np.array([part.mean(axis=0) for part in parts]), np.vstack(parts)
    left = stacked - stacked @ np.linalg.pinv(means) @ means
    loadings = np.linalg.svd(left)[2][:10]
    np.testing.assert_allclose(np.abs(fit.coordinates.iloc[:, 3:]), np.abs(left @ loadings.T), atol=1e-8)

    sample = normalised(NEW.iloc[::3, :1].combine_first(NEW.iloc[1::3, :1]).reindex(fit.atlas.panel)).to_numpy()[0]
    held = np.isfinite(sample)
    expected = np.linalg.lstsq(np.vstack([loadings, means]).T[held], sample[held])[0][:10]
    place = emtscope.place_in_atlas(NEW.drop(NEW.index[2::3]).iloc[:, :1], fit).coordinates
    np.testing.assert_allclose(np.abs(place.iloc[0, 3:].to_numpy(float)), np.abs(expected), atol=1e-8)


def test_the_papers_recipe_follows_its_definition(paper):
    training, partial = pd.concat([values for values, _ in TRAINING.values()], axis=1), NEW.drop(GENES[50::7])
    placement = emtscope.place_in_atlas(partial, paper, sets=SETS)
    panel = list(paper.atlas.panel)
    loadings = np.linalg.svd(normalised(training.loc[panel]))[2][2:4]
    expected = normalised(partial.reindex(panel)).fillna(0) @ loadings.T
    np.testing.assert_allclose(placement.coordinates[["x", "y"]].abs(), expected.abs(), atol=1e-8)

    later = np.linalg.svd(normalised(training), full_matrices=False)[2][2:]
    rebuilt = (normalised(partial.reindex(GENES)).fillna(0) @ later.T @ later).set_axis(GENES, axis=1)
    sums = {name: rebuilt[partial.index.intersection(genes)].sum(axis=1) for name, genes in SETS.items()}
    np.testing.assert_allclose(placement.pathways.uncalibrated, pd.DataFrame(sums), atol=1e-7)


def test_missing_genes_shrink_only_the_papers_map(fit, paper):
    slopes = [f.missing_genes.query("share == 0.3 and axis == 'x'").head(5)["slope"].mean() for f in (fit, paper)]
    assert slopes == pytest.approx([1, 0.7], abs=0.06)


def test_missing_genes_do_not_shrink_asis(fit, placed):
    partial = emtscope.place_in_atlas(NEW.drop(GENES[44::3]), fit, sets=SETS).pathways
    assert np.polyfit(placed.pathways.uncalibrated["first"], partial.uncalibrated["first"], 1)[0] == pytest.approx(
        1, abs=0.1
    )
    assert (partial.neighbourhood["call"].dropna() == "within").mean() > 0.9


@settings(max_examples=6)
@given(st.integers(0, 11), st.sampled_from([0, 0.01, 0.3]), st.booleans())
def test_a_sample_gets_the_same_alone_as_in_a_batch(fit, paper, column, gaps, by_paper):
    batch = NEW.iloc[:, :12].mask(np.random.default_rng(column).random((len(NEW), 12)) < gaps)
    name, atlas = batch.columns[column], paper if by_paper else fit
    together, alone = (emtscope.place_in_atlas(data, atlas, sets=SETS) for data in (batch, batch[[name]].dropna()))
    for table in (
        lambda p: p.coordinates, lambda p: p.status, lambda p: p.labels.set_index("sample"),
        lambda p: p.calls.set_index("sample"),
        lambda p: p.pathways.uncalibrated, lambda p: p.pathways.neighbourhood.set_index("sample"),
    ):  # fmt: skip
        pd.testing.assert_frame_equal(table(alone), table(together).loc[lambda t: t.index == name], check_exact=True)


def test_a_training_sample_lands_on_itself_and_is_not_its_own_neighbour(fit):
    placement = emtscope.place_in_atlas(TRAINING["b"][0], fit)
    points = fit.coordinates[["x", "y"]]
    pd.testing.assert_frame_equal(placement.coordinates[["x", "y"]], points.iloc[90:], check_exact=True)
    near = np.hypot(*(points - points.iloc[90]).to_numpy().T) < fit.atlas.radius
    near[90] = False
    assert placement.status["neighbours"].iloc[0] == near.sum()


def test_asis_follows_the_truth_and_its_intervals_hold(placed):
    assert placed.pathways.asis["first"].corr(NEW_TRUTH.set_index("sample")["first"]) > 0.95
    assert 0.9 < (placed.pathways.neighbourhood["call"].dropna() == "within").mean() < 0.99
    gradients = placed.pathways.gradients.set_index("set")
    assert gradients.loc["first", "r2"] > 0.9 > 0.3 > gradients.loc["quiet", "r2"]


def test_kept_profiles_give_the_neighbours_own_scores():
    whole = fitted(keep_profiles=True)
    values = pd.concat([values for values, _ in TRAINING.values()], axis=1)
    pathways = emtscope.place_in_atlas(values, whole, sets=SETS).pathways
    direct = neighbourhoods(whole.coordinates, pathways.uncalibrated, radius=whole.atlas.radius)
    given = pathways.neighbourhood["call"].notna()
    assert given.mean() > 0.8
    pd.testing.assert_frame_equal(pathways.neighbourhood[given], direct[given], atol=1e-5)


def test_neighbourhoods_are_students_t():
    points = pd.DataFrame({"x": [0, 0.1, 0.2, 0.3, 0.4, 0.5, 9], "y": 0.0})
    scores = pd.DataFrame({"up": [9, 1, 2, 3, 4, 5, 0], "down": [-9, 1, 2, 3, 4, 5, 0], "same": [6, 1, 2, 3, 4, 5, 0]})
    table = neighbourhoods(points, scores, radius=1)
    sd = np.std([1, 2, 3, 4, 5], ddof=1)
    limits = [*stats.t.interval(0.95, 4, 3, sd / 5**0.5), *stats.t.interval(0.95, 4, 3, sd * 1.2**0.5)]
    assert table.loc[0, ["lower", "upper", "predictive_lower", "predictive_upper"]].tolist() == pytest.approx(limits)
    assert table["call"][:3].tolist() == ["above", "below", "within"]
    assert table.tail(3)[["mean", "call"]].isna().all(axis=None)


def test_lisi_matches_its_definition():
    rng = np.random.default_rng(0)
    points, groups = rng.normal(size=(120, 2)), rng.integers(3, size=120)
    distance = np.hypot(*(points - points[0]).T)
    nearest = np.argsort(distance)[1:90]
    beta = optimize.brentq(lambda b: stats.entropy(np.exp(-b * distance[nearest])) - np.log(30), 0, 100)
    weights = np.bincount(groups[nearest], np.exp(-beta * distance[nearest]))
    assert lisi(points, groups)[0] == pytest.approx(weights.sum() ** 2 / np.square(weights).sum())


def test_other_platforms_and_tissues_lose_what_is_not_calibrated(fit, placed):
    assert (placed.status["verdict"] == "familiar").mean() > 0.95
    values, truth = cohort(30, 3, 0)
    platform = emtscope.place_in_atlas(values, fit, sets=SETS)
    assert not (platform.status["verdict"] == "familiar").any()
    assert platform.pathways.asis.isna().all(axis=None)
    assert platform.pathways.neighbourhood[["score", "call"]].isna().all(axis=None)
    assert abs(np.corrcoef(platform.coordinates["x"], truth["first"])[0, 1]) > 0.95
    assert platform.labels["sample"].nunique() > 20
    tissue = emtscope.place_in_atlas(cohort(30, 1, 2, tissue=1)[0], fit)
    assert (tissue.status["verdict"] == "foreign").all()
    assert tissue.labels.empty


def test_samples_that_cannot_be_placed_get_a_reason_not_zeros(fit):
    values = NEW.iloc[:, :12].copy()
    values.loc[STABLE, values.columns[0]] = np.nan
    values.iloc[44:300, 1] = np.nan
    values.iloc[:, 2] = 5.0
    values.iloc[:, 3] -= NEW.mean(axis=1) - 8
    placement = emtscope.place_in_atlas(values, fit, sets=SETS | {"absent": ["NOTHING"]})
    assert placement.coordinates["x"].isna().tolist() == [True] * 4 + [False] * 8
    for note, words in zip(
        placement.status["note"], ["0 of the stable", "50% are needed", "equal", "centred"], strict=False
    ):
        assert words in note
    assert placement.pathways.uncalibrated.isna().sum().tolist() == [4, 4, 4, 4, 12]


@pytest.mark.parametrize(
    ("values", "keywords", "words"),
    [
        (NEW.sub(NEW.mean(axis=1), axis=0), {}, "gene-centred"),
        (NEW.drop(STABLE), {}, "0 of the stable genes"),
        (NEW.iloc[:60], {}, "50% are needed"),
        (NEW, {"sets": "set-erpr"}, "No gene set can be scored"),
        (NEW, {"group": "er"}, "Give sets="),
        (NEW, {"sets": SETS, "group": "er", "clinical": NEW_TRUTH.assign(er="x")}, "two groups"),
        (NEW, {"radius": 0}, "above 0"),
    ],
)
def test_placing_refuses(fit, values, keywords, words):
    with pytest.raises(emtscope.EmtscopeError, match=words):
        emtscope.place_in_atlas(values, fit, **keywords)


@pytest.mark.parametrize(
    ("cohorts", "keywords", "words"),
    [
        ([NEW, NEW.sub(NEW.mean(axis=1), axis=0)], {}, "gene-centred"),
        ([NEW, NEW.drop(STABLE)], {}, "stable genes"),
        ([NEW, NEW.iloc[:, :4]], {}, "4 usable samples"),
        (NEW.iloc[:, :12], {}, "needs 20 samples"),
        (NEW, {"panel": "published"}, "can be in the panel"),
        (NEW, {"labels": ["er"]}, "no column 'er'"),
        ([], {}, "at least one cohort"),
        (pd.DataFrame({f"S{i}": NEW.iloc[:, 0] for i in range(30)}), {}, "hardly differ"),
    ],
)
def test_fitting_refuses(cohorts, keywords, words):
    with pytest.raises(emtscope.EmtscopeError, match=words):
        emtscope.fit_atlas(cohorts, **keywords)


def test_gaps_and_empty_samples_in_a_training_cohort(fit):
    values = TRAINING["a"][0].assign(empty=0.0)
    values.iloc[50, 0] = np.nan
    gappy = fitted(TRAINING | {"a": (values, TRAINING["a"][1])})
    np.testing.assert_allclose(gappy.coordinates["x"][1:], fit.coordinates["x"][1:], atol=0.01)
    assert gappy.coordinates["x"].iloc[0] == emtscope.place_in_atlas(values.iloc[:, :1], gappy).coordinates["x"].iloc[0]
    assert any(note.startswith("a: Left out 1 sample") for note in gappy.notes)


def test_the_training_subset_follows_the_seed():
    one, again, other = (fitted(training=80, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(one.coordinates, again.coordinates, check_exact=True)
    assert 80 <= one.samples["training"].sum() < 90
    assert not one.samples["training"].equals(other.samples["training"])


def test_cohorts_of_different_makeup_are_flagged_with_or_without_labels():
    cohorts = {"a": cohort(60, 1, 0, first=1), "b": cohort(60, 1, 1, first=-1)}
    cohorts["b"][1]["er"] = cohorts["b"][1].pop("er").map({"positive": "POS", "negative": "neg"})
    unlike = fitted(cohorts)
    assert unlike.makeup[["label", "flagged"]].to_numpy().tolist() == [["er", True]]
    assert unlike.samples["er"].cat.categories.tolist() == ["negative", "positive"]
    assert unlike.biology_removed > 0.8
    assert [note.code for note in cautions(unlike.notes)] == ["unlike-cohorts", "biology-removed"]


def test_a_map_of_noise_is_called_unsteady():
    noise = pd.DataFrame(np.random.default_rng(0).normal(LEVELS[:, None], 0.5, (len(GENES), 200)), GENES)
    with pytest.warns(emtscope.EmtscopeWarning, match="another map"):
        emtscope.fit_atlas(noise.add_prefix("S"), training=60)


def test_cohorts_that_differ_only_by_chance_keep_their_biology():
    twins = fitted({"a": cohort(60, 1, 0), "b": cohort(60, 1, 1)})
    assert len(twins.atlas.panel_space.background) == 1
    assert twins.biology_removed < 0.1


def test_close_pairs_find_the_pathway_that_separates_two_groups(fit):
    values = NEW.copy()
    values.loc[SETS["quiet"], (NEW_TRUTH["arm"] == "b").to_numpy()] += 0.25
    placement = emtscope.place_in_atlas(values, fit, sets=SETS, clinical=NEW_TRUTH, group="arm")
    pairs, pathways = placement.close_pairs.pairs, placement.close_pairs.pathways.set_index("set")
    assert pd.concat([pairs["first"], pairs["second"]]).is_unique
    assert pairs["distance"].max() < placement.radius / 2
    assert pathways.index[pathways["q"] < 0.01].tolist() == ["quiet"]
    scores = placement.pathways.uncalibrated["quiet"]
    test = stats.ttest_rel(scores[pairs["second"]], scores[pairs["first"]])
    assert pathways.loc["quiet", ["p", "lower", "upper"]].tolist() == pytest.approx(
        [test.pvalue, *test.confidence_interval()]
    )
    none = emtscope.place_in_atlas(values, fit, sets=SETS, clinical=NEW_TRUTH, group="arm", radius=1e-6).close_pairs
    assert none.pairs.empty
    for lost in "ab":
        gone = values.mask(np.tile(NEW_TRUTH["arm"] == lost, (len(values), 1)), 5.0)
        assert emtscope.place_in_atlas(gone, fit, sets=SETS, clinical=NEW_TRUTH, group="arm").close_pairs.pairs.empty
    assert none.pathways["p"].isna().all()
