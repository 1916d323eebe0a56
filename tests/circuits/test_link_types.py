"""Links that act on degradation, and fast ones, against the equations written the obvious way."""

import numpy as np
import pandas as pd
import pytest
from networks import all_stable, log_rates, random_network, table
from scipy.integrate import solve_ivp

import emtscope
from emtscope.circuits.plan import load_network
from emtscope.circuits.ranges import Spans, median_levels


@pytest.mark.parametrize("seed", range(3))
def test_states_with_all_six_types_are_stable_and_are_where_starts_end(seed):
    ensemble = emtscope.simulate(random_network(5, 12, seed, types=6), models=40, seed=seed)
    network, rng = ensemble.plan.network, np.random.default_rng(seed)
    assert all_stable(ensemble)
    for model, _, unsettled, *parameters in ensemble.parameters.to_numpy()[:6]:

        def rates(_, logs, parameters=parameters):
            return log_rates(network, np.array(parameters), logs[:, None])[:, 0]

        end = solve_ivp(rates, (0, 3000), rng.uniform(0, 4, 5), "LSODA", rtol=1e-6).y[:, -1] / np.log(2)
        found = ensemble.levels[ensemble.states["model"] == model].to_numpy()
        assert unsettled > 0 or np.abs(found - end).max(axis=1).min() < 0.01


@pytest.mark.parametrize("kind", [3, 4])
def test_a_gene_under_a_degradation_link_is_above_its_median_in_half_the_models(kind):
    links = table(f"A B {kind}")
    ensemble = emtscope.simulate(links, models=4000, starts=1)
    assert ensemble.plan.ranges.iloc[-1].tolist() == [1, 10]
    above = ensemble.levels > np.log2(median_levels(load_network(links), Spans()))
    assert above.mean().tolist() == pytest.approx([0.5, 0.5], abs=0.03)


def test_folds_may_all_be_given_above_one():
    links = table("A B 4, B A 2, A A 3")
    drawn = emtscope.simulate(links, models=20)
    plain = pd.DataFrame(
        {
            name.replace("Inh_", "Fold_").replace("Act_", "Fold_"): 1 / column if name[:3] == "Inh" else column
            for name, column in drawn.parameters.items()
        }
    )
    assert np.allclose(emtscope.simulate(links, parameters=plain).levels, drawn.levels)
