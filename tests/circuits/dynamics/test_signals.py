"""Folds, Hopf points, sweeps and ramps, against cases that can be solved by hand."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from networks import REPRESSILATOR, log_rates, random_network, table

import emtscope


def test_a_gene_that_activates_itself_folds_where_its_curve_turns_and_a_ramp_lags_behind():
    own = {"Prod_of_A": 100, "Deg_of_A": 1, "Trd_of_AToA": 45, "Num_of_AToA": 4, "Act_of_AToA": 20}
    ensemble = emtscope.simulate(table("A A 1"), parameters=pd.DataFrame([{"model": 7, **own}]), signal="A", ramp=300)
    x = np.geomspace(1, 300, 200_000)
    signal = x / (100 * (1 - 0.95 / (1 + (x / 45) ** 4)))
    turns = np.sort(signal[1:-1][np.diff(np.sign(np.diff(signal))) != 0])
    folds, (sweep,), ramp = (
        ensemble.dynamics["folds"],
        ensemble.dynamics["hysteresis"].itertuples(),
        ensemble.dynamics["ramps"],
    )
    assert np.sort(folds["signal"]) == pytest.approx(turns, rel=1e-6)
    assert folds["ends_stable_state"].all()
    assert (sweep.outcome, sweep.hysteresis) == ("returns", True)
    assert 1 < sweep.switches_at / turns[1] < 1.26
    assert 1 < turns[0] / sweep.returns_at < 1.26
    high = ramp["signal"][ramp["A"] > np.log2(45)]
    assert high.iloc[0] > turns[1]
    assert high.iloc[-1] < turns[0]
    assert "diagram-may-be-incomplete" in [note.code for note in ensemble.notes]


def test_a_gradual_response_is_no_hysteresis_and_a_held_gene_ignores_its_inputs():
    ensemble = emtscope.simulate(table("A B 2, B A 2"), models=20, signal="A", held=True, ramp=30)
    median, sweeps = ensemble.summaries.medians["A"], ensemble.dynamics["hysteresis"]
    assert (sweeps["outcome"] == "returns").any()
    assert not sweeps["hysteresis"].any()
    assert ensemble.dynamics["folds"].empty
    for name in ("branches", "ramps"):
        rows = ensemble.dynamics[name]
        assert np.allclose(rows["A"], np.log2(rows["signal"] * median), atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_every_point_of_any_diagram_is_steady_and_as_stable_as_its_eigenvalues_say(seed):
    links = random_network(5, 12, seed, types=6) if seed else REPRESSILATOR
    ensemble = emtscope.simulate(links, models=30, starts=30, signal=f"{links['source'][0]}=0.1-10")
    network, branches = ensemble.plan.network, ensemble.dynamics["branches"]
    parameters, nudges = ensemble.parameters.set_index("model").iloc[:, 2:], 1e-5 * np.eye(len(network.genes))
    special = branches[branches["kind"].notna()]
    assert len(special)
    for _, point in pd.concat([branches[branches["kind"].isna()].sample(80, random_state=0), special]).iterrows():
        own, logs = (
            parameters.loc[point["model"]].to_numpy().copy(),
            np.log(2) * point[list(network.genes)].to_numpy(float),
        )
        own[network.gene(links["source"][0])] *= point["signal"]
        up, down = (log_rates(network, own, logs[:, None] + way * nudges) for way in (1, -1))
        values = np.linalg.eigvals((up - down) / 2e-5)
        assert np.abs(up + down).max() < 1e-4 * max(np.abs(values).max(), 1)
        if pd.isna(point["kind"]):
            assert point["stable"] == (values.real.max() < 0)
        else:
            assert np.abs(values.real).min() < 1e-4
            assert (values[np.abs(values.real).argmin()].imag != 0) == (point["kind"] == "hopf")


def test_the_circuit_of_lu_2013_has_three_states_and_its_ramp_visits_the_hybrid_only_going_up(run):
    folder = run("simulate", "lu2013", "--signal", "SNAIL", "--ramp", 20_000).folder
    folds, ramp = (pd.read_csv(folder / f"{name}.tsv", sep="\t") for name in ("folds", "ramps"))
    assert folds["signal"].tolist() == pytest.approx([185_072, 193_184, 208_835, 224_673], rel=1e-4)
    assert folds["phenotype"].tolist() == ["M", "hybrid", "E", "hybrid"]
    up, down = np.exp2(ramp.query("signal == 216_000")["ZEB_mRNA"])
    assert 200 < up < 500 < down
    run("simulate", "lu2013", "--noise", 1, out="no").refused("not --noise")


def test_the_figures_and_files_of_a_run_with_everything(tmp_path):
    options = {
        "models": 40,
        "course": 20,
        "noise": [0.3, 1],
        "noise_time": 40,
        "cells": 6,
        "signal": "SNAIL",
        "ramp": 99,
    }
    held, streamed = emtscope.simulate("grhl4", **options), emtscope.simulate("grhl4", scratch=tmp_path, **options)
    one, other = held.write(tmp_path / "one", report=False), streamed.write(tmp_path / "other", report=False)
    for name in held.dynamics:
        assert (one / f"{name}.tsv").read_bytes() == (other / f"{name}.tsv").read_bytes()
    named = {answer.figure for answer in held.report.answers}
    pictures = [picture for section in held.report.sections() for picture in section.pictures if picture.name in named]
    assert {picture.name for picture in pictures} == named - {""}
    for name in ("time_course", "gene_courses", "course_shares", "noise_shares", "switching_graph", "sweep"):
        assert getattr(emtscope.plot, name)(streamed, ax=Figure().subplots()).has_data()
    assert emtscope.plot.bifurcation(streamed, model=33, ax=Figure().subplots()).get_title("left") == "Model 33"


def test_models_that_are_switched_from_the_start_are_counted_apart():
    own = {"Deg_of_A": 1, "Trd_of_AToA": 45, "Num_of_AToA": 4, "Act_of_AToA": 20}
    models = pd.DataFrame([own | {"model": i, "Prod_of_A": made} for i, made in enumerate([1, 100, 1e4, 2e4], 1)])
    told = emtscope.simulate(table("A A 1"), parameters=models, signal="A=0.3-10").summary()
    assert "in 1 of 2 models that could switch (50%); in 2 models A is above its median from the start" in told
    assert "No model could switch" in emtscope.simulate(table("A A 1"), parameters=models, signal="A=1e5-1e6").summary()


def test_a_loop_that_stays_under_the_median_is_hysteresis():
    own = {"Prod_of_A": 100, "Deg_of_A": 1, "Trd_of_AToA": 45, "Num_of_AToA": 4, "Act_of_AToA": 20}
    small = own | {"Prod_of_A": 1, "Trd_of_AToA": 0.45}
    models = pd.DataFrame([{"model": 1, **own}, {"model": 2, **small}, {"model": 3, **own}])
    ensemble = emtscope.simulate(table("A A 1"), parameters=models, signal="A=0.1-10")
    sweep, folds = ensemble.dynamics["hysteresis"].iloc[1], ensemble.dynamics["folds"].query("model == 2")["signal"]
    assert (sweep["outcome"], sweep["hysteresis"]) == ("never", True)
    assert 1 < sweep["loop_from"] / folds.min() < 1.13
    assert 1 < folds.max() / sweep["loop_to"] < 1.13


def test_the_direction_of_a_switch_is_not_that_of_a_direct_link_that_others_outweigh():
    links = table("S Z 1, S X 1, X Z 2, S Y 1, Y Z 2, S W 1, W Z 2")
    ensemble = emtscope.simulate(links, models=30, signal="S", readout="Z")
    ends = ensemble.dynamics["branches"].sort_values("signal").groupby("model")["Z"].agg(["first", "last"])
    assert (ends["last"] < ends["first"]).mean() > 0.6
    assert "takes Z below its median" in ensemble.summary()
