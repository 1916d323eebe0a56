"""Boolean states and teams, against slow twins and the answers of other programs."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import REPRESSILATOR, random_network, table
from typer.testing import CliRunner

import emtscope
from emtscope.circuits.plan import Workers, load_network
from emtscope.circuits.topology.shuffles import shuffled_strengths
from emtscope.circuits.topology.teams import find_teams
from emtscope.cli.app import app

LISTED = ["grhl4", "ovol4", "oct5", "core6", "nrf8", "emt16", "emt18"]


def by_pattern(topology):
    patterns = topology.states[list(topology.network.genes)].astype(str).sum(axis=1)
    return topology.states.set_axis(patterns.tolist())


def by_the_rule(network, off):
    """Give each steady state's share from the powers of the whole chain, in which any gene is drawn."""
    n, signs = len(network.genes), np.zeros((len(network.genes),) * 2)
    signs[network.source, network.target] = 2 * network.activates - 1
    states = [state for state in itertools.product((-1, 1), repeat=n) if all(state[gene] < 0 for gene in off)]
    chain = np.zeros((len(states),) * 2)
    for (row, state), gene in itertools.product(enumerate(states), range(n)):
        value = -1 if gene in off else np.sign(signs[:, gene] @ state) or state[gene]
        chain[row, states.index((*state[:gene], value, *state[gene + 1 :]))] += 1 / n
    ends = np.linalg.matrix_power(chain, 2**16).mean(axis=0)
    steady = np.flatnonzero(np.diag(chain) > 1 - 1e-9)
    return {"".join(str(int(value > 0)) for value in states[i]): ends[i] for i in steady}


@settings(max_examples=20)
@given(st.integers(1, 6), st.floats(0.15, 0.9), st.integers(0, 1000), st.booleans())
def test_exact_and_sampled_frequencies_are_those_of_the_whole_chain(genes, density, seed, perturbed):
    links = random_network(genes, max(1, round(density * genes**2)), seed)
    network, off = load_network(links), [0] * perturbed
    expected = by_the_rule(network, off)
    for starts, within in ((None, 1e-8), (20_000, 0.015)):
        found = emtscope.analyse_network(links, starts=starts, shuffles=0, knock_down=network.genes[: len(off)])
        assert by_pattern(found)["frequency"].to_dict() == pytest.approx(expected, abs=within)
        assert found.statistics["unsettled"] == pytest.approx(1 - sum(expected.values()), abs=within)
        assert found.summary()


def test_genes_past_the_first_word_follow_the_rule():
    chain = table(", ".join(f"g{i} g{i + 1} {1 + i % 2}" for i in range(139)))
    found = emtscope.analyse_network(chain, starts=300, shuffles=0, over_express="g70")
    assert found.statistics[["steady_states", "unsettled"]].tolist() == [2, 0]
    assert sorted(found.states["frustrated_links"]) == [0, 1]


def test_a_network_that_wanders_for_long_gets_fewer_starts(monkeypatch):
    monkeypatch.setattr("emtscope.circuits.topology.boolean._USUAL_WORK", 20_000_000)
    calm, wandering = (emtscope.analyse_network(one, shuffles=0) for one in ("emt26", random_network(60, 300, 0)))
    assert wandering.statistics["starts"] < calm.statistics["starts"] / 4


def test_a_long_passage_is_not_taken_for_an_oscillation():
    # The two walls between on and off in this ring wander for many flips before they meet.
    ring = table(", ".join(f"g{i} g{(i + 1) % 40} 1" for i in range(40)))
    assert emtscope.analyse_network(ring, starts=2000, shuffles=0).statistics["unsettled"] < 0.005


@pytest.mark.parametrize("name", [*LISTED, "emt26"])
def test_states_are_those_of_the_reference(reference, name):
    theirs = pd.read_csv(reference / f"dynamics/boolean/{name}_states.tsv", sep="\t", dtype={"state": str})
    summary = pd.read_csv(reference / "dynamics/boolean/summary.tsv", sep="\t", index_col=0).loc[name]
    found, within = emtscope.analyse_network(name, shuffles=0), 0.002 if name == "emt26" else 1e-8
    ours = by_pattern(found).loc[theirs["state"]]
    assert len(found.states) == len(theirs) == found.statistics["steady_states"]
    assert ours["frequency"].tolist() == pytest.approx(theirs["frequency"].tolist(), abs=within)
    assert ours["frustrated_links"].tolist() == theirs["frustrated_links"].tolist()
    for statistic in ("unsettled", "mean_frustration"):
        assert found.statistics[statistic] == pytest.approx(summary[statistic], abs=max(within, 1e-6))
    assert ("OVOL2 keeps flickering" in found.summary()) == (name == "emt26")


@pytest.mark.parametrize("name", [*LISTED, "emt22", "emt26", "emt57", "emt72"])
def test_influence_and_teams_are_those_of_their_authors_code(reference, name):
    folder, network = reference / "dynamics/teams", load_network(name)
    teams, theirs = find_teams(network), pd.read_csv(folder / f"{name}_influence.tsv", sep="\t", index_col=0)
    assert teams.influence == pytest.approx(theirs.loc[list(network.genes), list(network.genes)].to_numpy(), abs=1e-7)
    strength = pd.read_csv(folder / "strength.tsv", sep="\t", index_col=0).loc[name, "Teams_R"]
    assert teams.strength == pytest.approx(strength, abs=1e-8)
    members = pd.read_csv(folder / "members.tsv", sep="\t", index_col=0).loc[name].set_index("gene")["team"]
    (zeb,) = network.find(["ZEB", "ZEB1"])
    assert teams.of_emt
    assert teams.side.tolist() == [members[g] and (1 if members[g] == members.iloc[zeb] else -1) for g in network.genes]


@pytest.mark.parametrize(("swaps", "column"), [(None, "shuffle_mean"), (10, "swaps_mean")])
def test_shuffled_networks_are_as_weak_as_in_the_reference(reference, swaps, column):
    theirs = pd.read_csv(reference / "dynamics/teams/strength.tsv", sep="\t", index_col=0)[column]
    for name in ("emt16", "emt18", "emt22", "emt26"):
        ours = shuffled_strengths(load_network(name), 1000, swaps, 0, Workers(1, None))
        assert ours.mean() == pytest.approx(theirs[name], abs=0.015)


def test_the_command_gives_the_same_bytes_on_any_threads_and_its_figures(run):
    line = ["network", "emt22", "--starts", 100_000, "--shuffles", 300, "--knock-down", "zeb1"]
    one, two = run(*line, "--threads", 1, out="one"), run(*line, "--threads", 2, report=True)
    for file in one.folder.glob("*.tsv"):
        assert file.read_bytes() == (two.folder / file.name).read_bytes()
    assert one.table("topology")["value"][["team_strength", "team_strength_p"]].tolist() == pytest.approx(
        [0.689291172, 1 / 301]
    )
    assert not one.table("boolean_states")["ZEB1"].any()
    shares = one.table("boolean_phenotypes")
    assert shares.loc["M", "frequency"] < shares.loc["M", "unperturbed_frequency"] < shares.loc["E", "frequency"]
    assert {"teams", "influence", "boolean_states"} < {file.stem for file in two.folder.glob("*.pdf")}


def test_teams_are_called_e_and_m_only_on_evidence_and_opposed_only_if_they_are():
    links = table("A B 2, B A 2, A C 1, C A 1, B D 1, D B 1, D E 1")
    assert emtscope.analyse_network(links).teams["leans"].tolist() == ["1", "2", "1", "2", "2"]
    named = emtscope.analyse_network(links, e_genes="E", m_genes="A")
    assert named.teams["team"].fillna("").tolist() == ["M", "E", "M", "E", ""]
    assert "Yes: team" not in emtscope.analyse_network(links.assign(type=1)).summary()


def test_a_network_without_steady_states_says_so(run, write):
    done = run("network", write(REPRESSILATOR, "ring.topo"), report=True)
    assert done.table("boolean_states").empty
    assert "100.0% do not; in most of those, A, B, C keep flickering" in done.said


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--starts", 10**9], "--starts"),
        (["--shuffles", -1], "--shuffles"),
        (["--over-express", "ZEB=5"], "only on or off"),
        (["--e-genes", "GRHL2"], "--m-genes"),
        (["--e-genes", "ZEB", "--m-genes", "zeb"], "in both"),
    ],
)
def test_impossible_requests_are_refused(run, flags, words):
    run("network", "grhl4", *flags).refused(words)


def test_the_list_needs_no_network():
    assert "Jia et al. 2019" in CliRunner().invoke(app, ["network", "--list"]).output
