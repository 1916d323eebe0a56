"""The solver, the ranges, perturbations and phenotypes, against slow twins and known answers."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import REPRESSILATOR, TOGGLE, all_stable, integrate, random_network, table
from scipy.cluster.hierarchy import fcluster, linkage

import emtscope
from emtscope import InputError
from emtscope.circuits.plan import load_network
from emtscope.circuits.ranges import Spans, half_functional_ranges
from emtscope.circuits.sorting.axis import axis_genes, find_axis
from emtscope.circuits.sorting.tree import find_tree
from emtscope.circuits.steady.roots import is_stable
from emtscope.circuits.steady.solver import solve


def parameters_of(ensemble, model):
    return ensemble.parameters.iloc[model - 1, 3:].to_numpy(dtype=float)


@patch("emtscope.circuits.steady.naming._FOR_TREE", (60, 100_000))
@settings(max_examples=25)
@given(st.integers(1, 7), st.floats(0.1, 1), st.integers(0, 1000), st.sampled_from([1, 31, 33, 70]))
def test_every_state_is_stable_and_every_start_is_counted(genes, density, seed, starts):
    network = random_network(genes, max(1, round(density * genes**2)), seed)
    ensemble = emtscope.simulate(network, models=8, starts=starts, seed=seed, hill=(1, 12))
    assert all_stable(ensemble)
    reached = ensemble.states.groupby("model")["basin"].sum().reindex(range(1, 9), fill_value=0)
    assert reached.to_numpy() + ensemble.parameters["unsettled"].to_numpy() == pytest.approx(1)
    assert not ensemble.states.drop(columns=["state", "basin"]).round(3).duplicated().any()


def test_the_strongest_links_and_perturbations_still_settle():
    network = table("A B 2, B A 2, A A 1, A C 1, B C 2")
    ensemble = emtscope.simulate(network, models=40, fold=(1e5, 1e6), hill=(6, 12), over_express={"B": 1e9})
    assert all_stable(ensemble)
    assert not ensemble.parameters["unsettled"].any()


def test_states_and_basins_are_those_of_small_euler_steps():
    ensemble = emtscope.simulate(table("A B 2, B A 2, A A 1, B B 1, A C 1, C C 2"), models=12, starts=2000, seed=2)
    assert ensemble.parameters["states"].max() >= 3
    for model, states in ensemble.states.groupby("model"):
        ends = integrate(ensemble.plan.network, parameters_of(ensemble, model), 500, model, until=150)
        near = np.abs(ends[:, None] - states.iloc[:, 3:].to_numpy()).max(axis=2) < 0.05
        assert near.any(axis=1).mean() > 0.98
        assert near.mean(axis=0) == pytest.approx(states["basin"].to_numpy(), abs=0.07)


def test_a_repressilator_has_a_state_only_below_its_hopf_point():
    # At the symmetric root each link's log-gain is n * 99 / 202, and the ring oscillates once that exceeds 2.
    hills, threshold = np.arange(1, 7), 50.5
    parameters = np.array([[100] * 3 + [1] * 3 + [threshold, n, 0.01] * 3 for n in hills], dtype=float)
    solved = solve(load_network(REPRESSILATOR), parameters, 100, np.random.default_rng(0))
    assert hills[solved.model].tolist() == [n for n in hills if n * 99 / 202 < 2]
    assert solved.log2 == pytest.approx(np.log2(threshold))


@pytest.mark.parametrize(("genes", "links"), [(200, 500), (45, 45**2)])
def test_large_and_dense_networks(genes, links):
    network = random_network(genes, links, 0)
    # Two teams that oppose each other cannot oscillate.
    network["type"] = 1 + (network["source"].str[1:].astype(int) + network["target"].str[1:].astype(int)) % 2
    ensemble = emtscope.simulate(network, models=3, starts=32)
    assert len(ensemble.states) >= 2
    assert all_stable(ensemble)


def test_thresholds_are_the_medians_of_the_half_functional_rule():
    rng, n = np.random.default_rng(5), 200_000

    def unregulated():
        return rng.uniform(1, 100, n) / rng.uniform(0.1, 1, n)

    def factor(activates):
        fold = rng.uniform(1, 100, n) ** (1 if activates else -1)
        ratio = unregulated() / (np.median(unregulated()) * rng.uniform(0.02, 1.98, n))
        return (fold + (1 - fold) / (1 + ratio ** rng.integers(1, 7, n))) / (fold if activates else 1)

    median = np.median(unregulated() * factor(True) * factor(True) * factor(True) * factor(False) * factor(False))
    ranges = half_functional_ranges(load_network(table("A X 1, B X 1, F X 1, C X 2, D X 2, X Y 1")), Spans())
    assert 0.05 < median < 0.5
    assert ranges.loc["Prod_of_X"].tolist() == [10, 1000]
    assert ranges.loc["Trd_of_XToY"].tolist() == pytest.approx([0.2 * median, 19.8 * median], rel=0.03)
    assert ranges.loc["Trd_of_AToX", "maximum"] == pytest.approx(1.98 * np.median(unregulated()), rel=0.01)


def test_parameters_fill_their_ranges():
    ensemble = emtscope.simulate(table("A B 1, B A 2"), models=600, starts=1, hill=(2, 4), fold=(2, 12), shrink=0.5)
    drawn = ensemble.parameters
    assert drawn["Num_of_AToB"].value_counts(normalize=True).to_dict() == pytest.approx(
        dict.fromkeys([2, 3, 4], 1 / 3), abs=0.06
    )
    for folds in (drawn["Act_of_AToB"], 1 / drawn["Inh_of_BToA"]):
        assert [folds.min(), folds.median(), folds.max()] == pytest.approx([4.5, 7, 9.5], abs=0.3)


def test_a_longer_run_begins_with_a_shorter_one_and_seeds_differ():
    short, long, other = (
        emtscope.simulate(TOGGLE, models=n, starts=9000, seed=s) for n, s in [(20, 1), (400, 1), (20, 2)]
    )
    pd.testing.assert_frame_equal(short.states, long.states[: len(short.states)])
    assert not long.parameters.iloc[:, 3].duplicated().any()
    assert not short.parameters.equals(other.parameters)


def test_perturbations_have_their_closed_forms():
    def run(**change):
        ensemble = emtscope.simulate(table("A B 1"), models=5, **change)
        return ensemble.levels, ensemble.parameters

    levels, drawn = run()
    highest = np.log2(drawn["Prod_of_B"] / drawn["Deg_of_B"])
    assert np.allclose(run(over_express={"a": 8})[0]["A"], levels["A"] + 3)
    assert np.allclose(run(down_express="B=4")[0]["B"], levels["B"] - 2)
    assert np.allclose(run(remove_link=["A:B"])[0]["B"], highest)
    down = run(knock_down="A")[0]
    assert np.isneginf(down["A"]).all()
    assert np.allclose(down["B"], highest - np.log2(drawn["Act_of_AToB"]))


def test_the_papers_phenotypes_appear_with_their_markers(emt26):
    table = emt26.phenotypes.set_index("phenotype")
    assert table["share"][["E", "hybrid I", "hybrid II", "M"]].tolist() == pytest.approx(
        [0.445, 0.045, 0.065, 0.445], abs=0.025
    )
    levels, network = emt26.levels, emt26.plan.network
    own = find_tree(network, levels.to_numpy(), 4, find_axis(levels.to_numpy(), axis_genes(network)))
    first, second = ["GRHL2", "OVOL2", "NP63"], ["miR101", "GSC"]
    shipped, z = (
        ((levels - levels.mean()) / levels.std()).groupby(np.array(tree.names)[tree.of(levels.to_numpy())]).mean()
        for tree in (emt26.clusters, own)
    )
    for means in (shipped, z):
        assert (means.loc["hybrid I", first] > means.loc["hybrid II", first].clip(0)).all()
    assert (z.loc["hybrid II", second] > z.loc["hybrid I", second].clip(0) + 0.5).all()
    assert (shipped.loc["hybrid II", second] > (shipped.loc["hybrid I", second] + 0.5).clip(0)).all()
    assert table["call"][["E", "hybrid I", "hybrid II", "M"]].tolist() == ["E", "E/M", "E/M", "M"]
    assert table.loc["purified E", "mu"] < table.loc["E", "mu"]
    assert table.loc["M", "mean_VIM"] == pytest.approx(
        emt26.levels["VIM"][emt26.state_phenotypes["phenotype"] == "M"].mean()
    )


def test_phenotypes_agree_with_cutting_the_tree(emt26):
    levels = emt26.levels.to_numpy()[:2500]
    tree = linkage((levels - levels.mean(axis=0)) / levels.std(axis=0), "average")
    cuts = (fcluster(tree, k, "maxclust") for k in range(2, 200))
    cut = next(cut for cut in cuts if (np.bincount(cut) >= 50).sum() == 4)
    shared = pd.crosstab(cut, find_tree(emt26.plan.network, levels, 4, None).of(levels))
    assert shared.max(axis=1).sum() > 0.98 * len(levels)


def test_a_perturbed_run_keeps_the_meaning_of_the_names():
    table = emtscope.simulate("emt26", models=400, starts=64, knock_down=["ZEB1", "ZEB2"]).phenotypes.set_index(
        "phenotype"
    )
    assert table.loc["M", "share"] < 0.1 < 0.35 < table.loc["M", "unperturbed_share"]


def test_the_screen_moves_cells_the_way_that_the_genes_do(run):
    done = run("simulate", "emt26", "--models", 500, "--starts", 32, "--screen-kinds", "over-express")
    table = done.table("screen").set_index(["phenotype", "target"]).sort_index()
    for toward, away, genes in (("E", "M", ["GRHL2", "miR200c"]), ("M", "E", ["ZEB1", "SNAI1", "TGFbeta"])):
        assert (table.loc[toward].loc[genes, "lower"] > 0).all()
        assert (table.loc[away].loc[genes, "upper"] < 0).all()
    said = run("simulate", "emt26", "--models", 500, "--starts", 32, "--over-express", "GRHL2", out="one").said
    assert "M {:.1%} (unperturbed {:.1%})".format(*table.loc[("M", "GRHL2"), ["share", "unperturbed_share"]]) in said


def test_a_screen_matches_separate_runs_and_its_intervals_a_bootstrap():
    network = table("A B 2, B A 2, A C 1, B D 1")
    screen = emtscope.screen_perturbations(network, models=400, starts=40).table.set_index(
        ["kind", "target", "phenotype"]
    )
    assert len(screen.droplevel("phenotype").index.unique()) == 3 * 4 + 4
    runs = [emtscope.simulate(network, models=400, starts=40, remove_link=links) for links in (["A:B"], [])]
    after, before = (
        (run.states["basin"] * (run.state_phenotypes["phenotype"] == "B D high")).groupby(run.states["model"]).sum()
        for run in runs
    )
    times = np.vstack([np.ones(400), np.random.default_rng(0).multinomial(400, np.full(400, 1 / 400), 2000)])
    shifts = times @ (after - before) / 400
    row = screen.loc["remove-link", "A:B", "B D high"]
    assert screen["label"].xs("B D high", level=2)["remove-link"].tolist() == [
        "remove-link A:B", "remove-link B:A", "lock-on A:C", "lock-on B:D",
    ]  # fmt: skip
    assert row["shift"] == pytest.approx(shifts[0])
    alone = runs[0].phenotypes.set_index("phenotype").loc["B D high", ["basin_share", "unperturbed_basin_share"]]
    assert alone.tolist() == pytest.approx([row["share"], row["unperturbed_share"]])
    assert [row["lower"], row["upper"]] == pytest.approx(np.quantile(shifts, [0.025, 0.975]), abs=0.005)
    assert screen.loc[("over-express", "A", "A C high"), "lower"] > 0.1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": 0}, "models="),
        ({"starts": 10**6}, "starts="),
        ({"hill": (1, 2.5)}, "whole numbers"),
        ({"fold": (0.5, 2)}, "fold="),
        ({"degradation": (2, 1)}, "degradation="),
        ({"knock_down": "ZEB"}, "Did you mean ZEB"),
        ({"knock_down": "ZEB1", "over_express": "zeb1"}, "twice"),
        ({"over_express": "ZEB1=0.5"}, "above 1"),
        ({"remove_link": "VIM:ZEB1"}, "no link from VIM"),
        ({"screen_kinds": "knockout"}, "screen_kinds= takes"),
        ({"screen": True, "knock_down": "ZEB1"}, "apart from other"),
        ({"clusters": 1}, "clusters="),
        ({"threads": 0}, "threads"),
        ({"parameters": "x.dat", "hill": (1, 2)}, "nothing for hill="),
    ],
)
def test_impossible_requests_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        emtscope.simulate("emt26", **options)


def test_a_gene_beyond_floating_point_is_refused():
    network = pd.DataFrame({"source": [f"g{i}" for i in range(450)], "target": "hub", "type": 2})
    with pytest.raises(InputError, match="450 regulators of hub"):
        emtscope.simulate(network, models=1)


def test_stability_is_that_of_the_eigenvalues():
    rng, verdicts = np.random.default_rng(0), []
    for n in rng.integers(1, 7, 150):
        system = np.eye(n) - rng.normal(0, 1.5, (n, n)) * (rng.random((n, n)) < 0.5)
        decay = 10 ** rng.uniform(-3, 0, n)
        verdicts.append(np.linalg.eigvals(-decay[:, None] * system).real.max() < 0)
        with np.errstate(all="ignore"):
            assert is_stable(np.uintp(n), decay, system, np.empty((n, 2 * n))) == verdicts[-1]
    assert 0.2 < np.mean(verdicts) < 0.8
