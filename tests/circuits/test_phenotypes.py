"""Phenotypes mean the same whatever the seed, the models and the perturbation."""

import numpy as np
import pandas as pd
import pytest
from networks import table

import emtscope
from emtscope.circuits.plan import load_network
from emtscope.circuits.sorting.axis import find_axis


def shares(ensemble, column="share"):
    return ensemble.phenotypes.set_index("phenotype")[column]


@pytest.mark.parametrize("name", ["grhl4", "tamres"])
def test_five_seeds_agree_within_two_points(name):
    found = pd.concat([shares(emtscope.simulate(name, models=5000, starts=32, seed=seed)) for seed in range(5)], axis=1)
    assert found.index.tolist() == ["E", "hybrid", "M", "other"]
    assert (found.max(axis=1) - found.min(axis=1)).max() < 0.02
    assert found.loc["hybrid"].min() > 0.02


@pytest.mark.parametrize("with_ranges", [True, False])
def test_sets_that_their_authors_chose_as_tristable_have_each_phenotype_once(reference, write, with_ranges):
    saved = reference / "dynamics/networks/core_ESHRMR_parameters.dat"
    ensemble = emtscope.simulate(
        saved.with_name("core_ESHRMR.topo"), parameters=saved if with_ranges else write(saved.read_bytes())
    )
    names = ensemble.state_phenotypes.groupby("model")["phenotype"].agg(lambda names: " ".join(sorted(names)))
    assert (names == "E M hybrid").sum() >= 85
    assert ensemble.coexistence.iloc[0, :3].tolist() == [
        "E + hybrid + M",
        3,
        names.str.fullmatch("(E )+(M )+hybrid.*").sum(),
    ]


def test_the_cuts_leave_two_known_peaks_to_the_ends():
    rng = np.random.default_rng(0)
    kind = rng.choice(3, 20_000, p=[0.65, 0.1, 0.25])
    position = rng.normal(np.array([-4, 0, 4])[kind], np.array([0.4, 0.6, 0.8])[kind])
    log2 = np.column_stack([5 - position, 2 * position])
    axis = find_axis(log2, np.array([-1, 1]))
    for ignoring in ([], [0], [1]):
        assert (axis.of(log2, ignoring) == kind).mean() > 0.985
    assert (axis.of(log2, [0, 1]) == axis.names.index("other")).all()
    assert [note.code for note in find_axis(rng.normal(size=(5000, 2)), np.array([-1, 1])).notes] == [
        "indistinct-clusters"
    ]


def test_chosen_models_keep_their_names_on_replay(run):
    for options in ([], ["--production", "1000-5000"], ["--knock-down", "GRHL2"]):
        first = run("simulate", "grhl4", "--models", 60, "--starts", 40, *options)
        names, models = first.table("state_phenotypes")["phenotype"], first.table("parameters")
        chosen = models.index[(names == "E").groupby("model").all()]
        models.loc[chosen].to_csv(first.folder / "chosen.tsv", sep="\t")
        again = run("simulate", "grhl4", "--parameters", first.folder / "chosen.tsv", "--starts", 40, out="again")
        assert set(again.table("state_phenotypes")["phenotype"]) == {"E"}


def test_models_of_unknown_ranges_define_their_own_phenotypes_with_a_caution():
    models = emtscope.simulate("grhl4", models=100, starts=40, production=(1000, 5000)).parameters
    replay = emtscope.simulate("grhl4", parameters=models, starts=40)
    assert "own-reference" in [note.code for note in replay.notes]
    assert shares(replay)[["E", "M"]].min() > 0.3


def test_the_users_genes_name_any_network():
    network = table("A B 2, B A 2, A A 1, B B 1")
    ensemble = emtscope.simulate(network, models=300, starts=40, e_genes="b", m_genes="A")
    means = ensemble.phenotypes.set_index("phenotype").loc[["E", "hybrid", "M"]]
    assert means["mean_A"].is_monotonic_increasing
    assert means["mean_B"].is_monotonic_decreasing
    assert ensemble.coexistence["models"].sum() == 300


@pytest.mark.parametrize(
    ("e_gene", "m_gene", "cautioned"), [("ZEB1", "A", True), ("B", "A", True), ("A", "B", False), ("A", "ZEB1", False)]
)
def test_ends_that_contradict_known_markers_get_a_caution(e_gene, m_gene, cautioned):
    network = table("A ZEB1 2, ZEB1 A 2, ZEB1 B 1")
    ensemble = emtscope.simulate(network, models=10, starts=8, e_genes=e_gene, m_genes=m_gene)
    assert ("reversed-markers" in [note.code for note in ensemble.notes]) == cautioned


@pytest.mark.parametrize("links", ["A B 2, B C 2, C A 2", "A B 1, B A 2", "A B 1, B C 1"])
@pytest.mark.parametrize("clusters", [None, 3])
def test_one_cloud_of_states_is_not_named_by_genes(links, clusters):
    ensemble = emtscope.simulate(table(links), models=20, starts=8, clusters=clusters)
    assert all(name.startswith("slice") for name in ensemble.clusters.names[:-1])
    assert "No distinct ones" in ensemble.summary()
    assert "slice 1" not in ensemble.summary()


def test_three_genes_that_exclude_each_other_name_the_states_in_which_they_are_highest():
    ensemble = emtscope.simulate(table("A B 2, B A 2, B C 2, C B 2, A C 2, C A 2"), models=200, starts=16)
    highest = ensemble.clusters.z_scores(ensemble.levels).idxmax(axis=1)
    assert (highest + " high" == ensemble.state_phenotypes["phenotype"]).mean() > 0.85


@pytest.mark.parametrize(("clusters", "names"), [(2, {"E", "M"}), (3, {"E", "hybrid", "M"})])
def test_a_number_of_phenotypes_cuts_the_same_axis(clusters, names):
    found = shares(emtscope.simulate("grhl4", models=300, starts=40, clusters=clusters))
    assert set(found.index) == {*names, "other"}
    assert 0.4 < found["E"] < 0.6


def test_the_papers_network_has_its_clusters_in_any_order_and_no_caution(emt26):
    assert not emt26.notes
    links = load_network("emt26").links[::-1]
    other = emtscope.simulate(links, models=1, starts=1)
    levels = emt26.levels[:500]
    assert (other.clusters.of(levels[other.levels.columns].to_numpy()) == emt26.clusters.of(levels.to_numpy())).all()


def test_a_dose_is_the_run_at_that_fold_and_more_of_it_does_more():
    options = {"models": 200, "starts": 40, "over_express": {"GRHL2": 10}}
    ensemble = emtscope.simulate("grhl4", **options)
    doses = ensemble.doses.set_index(["phenotype", "fold"])
    columns = ["shift", "lower", "upper"]
    assert doses.loc[("E", 10), columns].tolist() == pytest.approx(ensemble.phenotypes.loc[0, columns].tolist())
    assert doses.loc["E", "share"].is_monotonic_increasing
    assert "It favours E" in ensemble.summary()
    assert emtscope.simulate("grhl4", doses=[], **options).doses is None
    with pytest.raises(emtscope.InputError, match="needs a gene"):
        emtscope.simulate("grhl4", doses=[2])


def test_a_silenced_gene_is_not_called_high():
    triad = table("A B 2, B A 2, A C 2, C A 2, B C 2, C B 2")
    answer = emtscope.simulate(triad, models=100, knock_down=["A", "B"]).report.answers[0].headline
    assert answer.startswith("It favours C high")
    assert "other genes are as in 'A high' or 'B high'" in answer
