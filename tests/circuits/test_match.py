"""Simulated states against real samples."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from networks import table

import emtscope
from emtscope.circuits.matching.similarity import Matcher, ward_clusters

SMALL = {"models": 200, "starts": 8, "scale": "log2"}


def test_scores_p_values_and_clusters_are_those_of_the_reference(reference):
    states, samples, clusters, expected = (
        pd.read_csv(reference / f"dynamics/match/{name}.tsv", sep="\t", index_col=0).to_numpy()
        for name in ("emt26_z", "nci60_z", "nci60_clusters", "expected")
    )
    assert (ward_clusters(samples, 3) + 1 == clusters[:, 0]).all()
    assigned = Matcher(samples, clusters[:, 0], np.random.default_rng(0)).assign(states)
    assert assigned.r == pytest.approx(expected[:, :3], abs=1e-5)
    assert assigned.p == pytest.approx(expected[:, 3:6], abs=0.02)
    assert np.bincount(assigned.group + 1) / 1000 == pytest.approx([0.375, 0.426, 0.164, 0.035], abs=0.03)


@pytest.fixture(scope="module")
def samples(emt26):
    """Noisy E and M states of other models, under the genes' symbols, with their phenotypes."""
    names = emt26.state_phenotypes["phenotype"]
    levels = emt26.levels[names.isin(["E", "M"])][:40].rename(columns={"TGFbeta": "TGFB1", "NP63": "TP63"})
    levels = levels.loc[:, ~levels.columns.str.startswith("miR")]
    noisy = 8 + (levels - levels.mean()) / levels.std() + np.random.default_rng(0).normal(0, 0.3, levels.shape)
    return noisy.rename("s{}".format).T, names[levels.index].rename("s{}".format).rename("kind").to_frame()


def test_states_find_their_own_kind_and_shuffled_networks_do_not(run, write, samples):
    levels, kinds = samples
    line = ["--match", write(levels), "--clinical", write(kinds.rename_axis("sample"), "kinds.tsv"), "--group", "kind"]
    done = run("simulate", "emt26", "--models", 200, "--starts", 8, *line)
    states = done.table("match_states").query("phenotype in ['E', 'M']")
    assert (states["group"] == states["phenotype"]).mean() > 0.7
    assert done.table("match").loc["any", "p"] == pytest.approx(1 / 21)
    assert done.table("match_genes").loc[["NP63", "miR9"], "used"].tolist() == [True, False]
    assert "networks with shuffled signs" in done.printed
    assert "Most E states resemble E" in done.printed


@pytest.fixture(scope="module")
def match(samples):
    scrambled = pd.DataFrame(np.random.default_rng(1).permuted(samples[0], axis=1), *samples[0].axes)
    return emtscope.simulate("emt26", match=scrambled, **SMALL).match


def test_samples_whose_genes_are_unrelated_are_not_said_to_match(match):
    assert "Mostly not" in match.summary()
    for draw in (emtscope.plot.match_shares, emtscope.plot.matched_samples):
        assert draw(match, ax=Figure().subplots()).get_legend()


@pytest.mark.parametrize(
    ("share", "highest", "verdict"),
    [
        (0.15, 0.13, "Mostly not"),
        (0.11, 0.13, "Mostly not"),
        (0.60, 0.61, "Not clearly"),
        (0.62, 0.61, "Only a little"),
        (0.40, 0.13, "In part"),
        (0.62, 0.24, "Yes"),
    ],
)
def test_a_yes_needs_most_states_and_a_clear_lead(match, share, highest, verdict):
    table, beaten = match.table.copy(), share <= highest
    table.loc[table["group"] == "any", ["share", "shuffled_highest", "p"]] = share, highest, (1 + beaten) / 21
    other = replace(match, table=table, controls=pd.Series(np.linspace(0, highest, 20)))
    assert other.report.findings[0].headline.startswith(verdict)
    assert ("the lowest that 20 can give" in other.report.findings[0].detail) != beaten
    assert "too few states" in replace(other, states=match.states[:100]).report.findings[0].headline


def test_a_phenotype_resembles_a_group_only_if_most_of_its_states_do(match):
    states = pd.DataFrame({"phenotype": "hybrid", "group": ["cluster 1"] * 26 + ["none"] * 74})
    headline = replace(match, states=states).report.findings[1].headline
    assert headline == "No group takes most hybrid states (at best 26%, cluster 1)."


def test_the_control_is_the_same_under_any_seed(samples):
    network = table("ZEB1 CDH1 2, CDH1 ZEB1 2, ZEB1 VIM 1, ZEB1 ZEB2 1, ZEB2 GRHL2 2, GRHL2 CLDN7 1")
    first, second = (emtscope.simulate(network, match=samples[0], seed=seed, **SMALL).match for seed in (1, 2))
    assert first.controls.equals(second.controls)


def test_what_cannot_be_matched_is_refused_before_the_simulation(samples):
    for network, options, words in [
        ("grhl4", {"match": samples[0]}, "needs 6 of grhl4"),
        ("emt26", {"match": samples[0].iloc[:, :4]}, "needs 6 of them"),
        ("emt26", {"match": samples[0], "knock_down": "ZEB1"}, "Leave the perturbations out"),
        ("emt26", {"group": "kind"}, "Give those with match="),
    ]:
        with pytest.raises(emtscope.EmtscopeError, match=words):
            emtscope.simulate(network, models=10**8, **options)
