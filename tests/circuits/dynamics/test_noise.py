"""Noisy cells, against distributions and rates that can be written down."""

import numpy as np
import pandas as pd
import pytest
from networks import TOGGLE, table
from scipy import stats

import emtscope
from emtscope.circuits.dynamics.noise import jobs

# One gene that activates itself, with stable states near 5 and 95.
SWITCH = {"Prod_of_A": 100, "Deg_of_A": 1, "Trd_of_AToA": 45, "Num_of_AToA": 4, "Act_of_AToA": 20}


def switch(**options):
    return emtscope.simulate(table("A A 1"), parameters=pd.DataFrame([{"model": 1, **SWITCH}]), **options)


def test_unregulated_genes_have_independent_normal_levels_of_the_right_width():
    own = {"model": 1, "Prod_of_A": 90, "Prod_of_B": 60, "Deg_of_A": 0.9, "Deg_of_B": 0.3, "Trd_of_AToB": 90}
    parameters = pd.DataFrame([own | {"Num_of_AToB": 1, "Inh_of_AToB": 1}])
    ensemble = emtscope.simulate(table("A B 2"), parameters=parameters, noise=[0.1], cells=40_000, noise_time=30)
    levels, decay = np.exp2(ensemble.dynamics["noisy_cells"][["A", "B"]]), np.array([0.9, 0.3])
    z = (levels - [100, 200]) / (0.1 * ensemble.summaries.medians / np.sqrt(2 * decay))
    assert min(stats.kstest(z[gene], "norm").pvalue for gene in z) > 0.001
    assert abs(z.corr().iloc[0, 1]) < 0.02
    assert abs((z**2).corr().iloc[0, 1]) < 0.02


def test_shares_and_rates_of_one_gene_are_those_of_its_potential():
    ensemble = switch(noise=[20], unscaled_noise=True, cells=1024, noise_time=1500)
    median, (low, high) = ensemble.summaries.medians["A"], np.exp2(np.sort(ensemble.levels["A"]))
    x, dx = np.linspace(0, 250, 50_000, retstep=True)
    density = np.exp(np.cumsum(100 * (1 - 0.95 / (1 + (x / 45) ** 4)) - x) * dx * 2 / 20**2)
    density /= density.sum() * dx
    z = np.interp([0.25, 0.75], [0, 1], [low / (low + median), high / (high + median)])
    between = (x > median * z[0] / (1 - z[0])) & (x < median * z[1] / (1 - z[1]))
    # The chance of reaching the upper mark first is also that of having come from it.
    resistance = np.cumsum(between / density) * dx
    upper = (density * resistance / resistance[-1]).sum() * dx
    flux = 20**2 / 2 / resistance[-1]
    order = np.argsort(ensemble.levels["A"].to_numpy())
    shares, rates = (ensemble.dynamics[name].iloc[order] for name in ("state_shares", "switching"))
    assert shares["share"].tolist() == pytest.approx([1 - upper, upper], abs=0.015)
    assert rates["rate"].tolist() == pytest.approx([flux / (1 - upper), flux / upper], rel=0.15)
    assert shares["stationary"].all()
    assert "not-stationary" not in [note.code for note in ensemble.notes]


def test_without_a_switch_there_is_a_bound_and_no_claim_of_stationarity():
    ensemble = switch(noise=[0.01], cells=10, noise_time=60)
    rates = ensemble.dynamics["switching"]
    assert rates["rate"].isna().all()
    assert rates["upper_bound"].tolist() == pytest.approx([3 / 300] * 2)
    assert not ensemble.dynamics["state_shares"]["stationary"].any()
    assert "not-stationary" in [note.code for note in ensemble.notes]
    assert "No switch was seen" in ensemble.summary()


def test_a_cell_depends_on_its_seed_and_not_on_the_jobs_or_the_other_models(monkeypatch):
    options = {"noise": [0.5, 1], "cells": 70, "noise_time": 20}
    whole = emtscope.simulate(TOGGLE, models=30, **options).dynamics
    monkeypatch.setattr(jobs, "_MOST_CELLS_A_JOB", 32)
    split = emtscope.simulate(TOGGLE, models=20, **options).dynamics
    for name in ("noisy_cells", "state_shares", "switching"):
        pd.testing.assert_frame_equal(whole[name].query("model <= 20"), split[name], atol=1e-7)
    one, other = (switch(seed=seed, **options).dynamics["noisy_cells"]["A"] for seed in (0, 1))
    assert not (one == other).any()


def test_annealing_ends_in_stable_states_and_leaves_a_knocked_down_gene_silent():
    links = table("A B 2, B A 2, C A 2")
    ensemble = emtscope.simulate(links, models=12, anneal=True, cells=4, noise_time=120, knock_down=["C"], doses=[])
    cells = ensemble.dynamics["noisy_cells"].merge(ensemble.states, on=["model", "state"], suffixes=("", "_state"))
    assert ensemble.dynamics["state_shares"]["noise"].nunique() == 31
    assert len(cells) == 48
    assert np.allclose(cells["A"], cells["A_state"], atol=0.01)
    assert (cells["C"] == -np.inf).all()


def test_absurd_noise_is_refused_and_noise_that_drowns_the_states_gives_no_answer():
    for options in ({"noise": [100]}, {"noise": [100], "anneal": True}, {"noise": [1000], "unscaled_noise": True}):
        with pytest.raises(emtscope.InputError, match="noise"):
            switch(**options)
    for options in ({"noise": [5]}, {"noise": [200], "unscaled_noise": True}):
        drowned = switch(cells=8, noise_time=20, **options)
        assert [note.code for note in drowned.notes if note.level == "caution"] == ["noise-drowns-states"]
        assert "cannot tell" in drowned.summary()
        assert "the shares are" not in drowned.summary()
    assert "At noise 1 the shares are" in switch(noise=[1, 5], cells=8, noise_time=20).summary()
    assert "noise-drowns-states" not in [note.code for note in switch(noise=[5], anneal=True, cells=8).notes]
