"""Time courses and limit cycles, against SciPy on the equations written the obvious way."""

import numpy as np
import pandas as pd
import pytest
from networks import REPRESSILATOR, TOGGLE, log_rates, random_network, table
from scipy.integrate import solve_ivp

import emtscope
from emtscope import InputError


def exact(ensemble, model, log2, times):
    network, parameters = ensemble.plan.network, ensemble.parameters.set_index("model").loc[model].to_numpy()[2:]

    def rates(_, logs):
        return log_rates(network, parameters, logs[:, None])[:, 0]

    span, start = (0, times[-1]), np.log(2) * np.asarray(log2, float)
    return solve_ivp(rates, span, start, "LSODA", times, rtol=1e-9, atol=1e-9).y.T / np.log(2)


@pytest.mark.parametrize("seed", range(3))
def test_courses_of_any_network_follow_its_equations(seed):
    ensemble = emtscope.simulate(random_network(5, 11, seed, types=6), models=40, hill=(1, 12), course=8, points=9)
    for model, course in list(ensemble.dynamics["courses"].groupby("model"))[::13]:
        log2 = course.iloc[:, 2:].to_numpy()
        assert np.abs(log2 - exact(ensemble, model, log2[0], course["time"].to_numpy())).max() < 1e-3


def test_a_longer_run_begins_with_a_shorter_one_and_its_end_can_be_continued():
    short, long = (emtscope.simulate(TOGGLE, models=n, course=10).dynamics["courses"] for n in (5, 600))
    pd.testing.assert_frame_equal(short, long.head(len(short)), check_exact=True)
    further = emtscope.simulate(TOGGLE, models=5, course=5, from_states=short.query("time <= 5")).dynamics["courses"]
    assert np.allclose(further.query("time == 5")[["A", "B"]], short.query("time == 10")[["A", "B"]], atol=1e-4)


def test_a_gene_that_is_knocked_down_decays_from_the_saved_states(run):
    before = run("simulate", "grhl4", "--models", 30, out="before").folder
    line = ["--parameters", before / "parameters.tsv", "--knock-down", "ZEB", "--course", 20, "--doses", ""]
    after = run("simulate", "grhl4", *line, "--from", before / "states.tsv").folder
    states, parameters = (pd.read_csv(before / f"{name}.tsv", sep="\t") for name in ("states", "parameters"))
    ends = pd.read_csv(after / "courses.tsv", sep="\t").query("time == 20")
    decay = states["model"].map(parameters.set_index("model")["Deg_of_ZEB"])
    assert ends["start"].tolist() == states["state"].tolist()
    assert np.allclose(ends["ZEB"], states["ZEB"] - 20 * decay / np.log(2), atol=1e-3)
    again = run("simulate", "grhl4", *line, "--from", after / "states.tsv", out="again").folder
    assert (pd.read_csv(again / "courses.tsv", sep="\t")["ZEB"] == -np.inf).all()


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ({"model": [1], "A": [1]}, "no column B"),
        ({"model": [1], "A": [1], "B": [np.nan]}, "no level of B"),
        ({"model": [1.5], "A": [1], "B": [1]}, "no whole number"),
        ({"model": [9], "A": [1], "B": [1]}, "none of them is in this run"),
        ({"model": [1], "A": [120], "B": [3]}, "takes log2 levels"),
    ],
)
def test_starts_that_cannot_be_meant_are_refused(start, words):
    with pytest.raises(InputError, match=words):
        emtscope.simulate(TOGGLE, models=3, course=1, from_states=pd.DataFrame(start))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"course": 0}, "course= must be a number"),
        ({"course": np.nan}, "course= must be a number"),
        ({"course": 1e8}, "lifetimes of the fastest gene"),
        ({"course": 5, "points": 10**7}, "points= must be"),
        ({"noise": [-1]}, "noise= must be"),
        ({"noise": [1e3]}, "noise= must be"),
        ({"noise": [1], "noise_time": 1e8}, "lifetimes"),
        ({"noise": [1], "cells": 0}, "cells= must be"),
        ({"cells": 5}, "needs noise= or anneal="),
        ({"ramp": 5}, "needs signal="),
        ({"signal": "A=5-1"}, "must rise"),
        ({"signal": "A=0-1e300"}, "must rise"),
        ({"signal": "A=much"}, "GENE=LO-HI"),
        ({"signal": "C"}, "no gene 'C'"),
        ({"signal": "A", "knock_down": ["A"]}, "cannot both"),
    ],
)
def test_absurd_requests_are_refused_before_any_model_is_solved(options, words):
    with pytest.raises(InputError, match=words):
        emtscope.simulate(TOGGLE, models=100_000_000, **options)


def test_a_repressilator_has_a_cycle_exactly_where_it_has_no_stable_state():
    ensemble = emtscope.simulate(REPRESSILATOR, models=600, starts=8)
    cycles = ensemble.dynamics["cycles"]
    assert len(cycles) > 20
    assert cycles["model"].tolist() == ensemble.parameters.query("states == 0")["model"].tolist()
    assert "A limit cycle was found" in ensemble.summary()
    for _, cycle in cycles.head(3).iterrows():
        times = np.linspace(59 * cycle["period"], 60 * cycle["period"], 2001)
        orbit = exact(ensemble, cycle["model"], cycle.filter(like="high_"), times)
        assert orbit[0] == pytest.approx(orbit[-1], abs=1e-3)
        assert [*orbit.min(axis=0), *orbit.max(axis=0)] == pytest.approx(cycle.iloc[3:].tolist(), abs=5e-3)


def test_a_slowly_dying_spiral_is_no_cycle():
    from emtscope.circuits.dynamics.cycles.search import search
    from emtscope.circuits.dynamics.rates import rates_of
    from emtscope.circuits.plan import load_network

    # Three equal genes at their threshold oscillate once n (1 - L) / (1 + L) passes 4.
    gain = np.array([3.9, 3.99, 3.999, 4.1])
    fold = (6 - gain) / (6 + gain)
    parameters = np.array([[2 / (1 + f)] * 3 + [1] * 3 + [1, 6, f] * 3 for f in fold])
    rates = rates_of(load_network(table("A B 2, B C 2, C A 2")), parameters)
    period = search(rates, np.tile([0.3, 0, -0.3], (4, 1))).period
    assert (period > 0).tolist() == [False, False, False, True]
    assert period[3] == pytest.approx(2 * np.pi / np.sqrt(3), rel=0.02)
