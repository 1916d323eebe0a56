"""Accuracy without a gold standard: the likelihood and sampler against slow twins, and the command."""

import json
import threading
from concurrent.futures import Future

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from scipy.special import ndtr, ndtri

import emtscope
from emtscope.core.notes import cautions
from emtscope.markers.accuracy import posterior
from emtscope.markers.accuracy.hamiltonian import run_chain
from emtscope.markers.accuracy.latent_class import build_model, log_likelihood, normal_tails
from emtscope.markers.accuracy.patterns import all_patterns
from emtscope.markers.accuracy.priors import Prior, read_priors, read_structures

TRUTH = {"prevalence": [0.35], "se": [0.9, 0.75, 0.8], "sp": [0.85, 0.95, 0.9]}
TESTS = ["a", "b", "c"]


def patients(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < TRUTH["prevalence"]
    positive = rng.random((n, 3)) < np.where(ill[:, None], TRUTH["se"], 1 - np.array(TRUTH["sp"]))
    return pd.DataFrame(positive.astype(int), columns=TESTS).assign(stain=(rng.normal(2, 0.5, n) - ill).round(2))


def counted(table):
    return table[TESTS].value_counts().reset_index()


def slow_cells(prevalence, se, sp, loadings):
    z = np.linspace(-9, 9, 2001)
    weights, cells = stats.norm.pdf(z) / stats.norm.pdf(z).sum(), 0
    for share, rate, c in zip((1 - prevalence, prevalence), (1 - sp, se), loadings, strict=True):
        chance = ndtr((ndtri(rate) * np.sqrt(1 + c**2))[:, None] + c[:, None] * z)
        cells += share * np.where(all_patterns(len(se))[:, :, None], chance, 1 - chance).prod(axis=1) @ weights
    return cells


@given(st.floats(-30, 30))
def test_normal_tails(x):
    np.testing.assert_allclose(normal_tails(x), [ndtr(-x), ndtr(x), stats.norm.pdf(x)], rtol=1e-8)


@given(st.integers(0, 10_000), st.integers(2, 6))
def test_the_likelihood_and_its_gradient(seed, k):
    rng = np.random.default_rng(seed)
    counts, loaded = rng.poisson(1.0, 2**k) + np.eye(2**k)[0], rng.random((2, k)) < 0.6
    x, loadings = np.append(rng.normal(0.3, 0.6, 1 + 2 * k), rng.uniform(0, 1.5, loaded.sum())), np.zeros((2, k))
    loadings[loaded] = x[1 + 2 * k :]
    model, gradient = build_model(counts, loaded), np.empty(len(x))
    shares = np.empty((2, len(model.counts)))
    log_likelihood(model, x, gradient, shares)
    cells = slow_cells(ndtr(x[0]), ndtr(x[1 : 1 + k]), ndtr(x[1 + k : 1 + 2 * k]), loadings)
    np.testing.assert_allclose(shares.sum(axis=0), cells[counts > 0], rtol=1e-3)
    slope = optimize.approx_fprime(x, lambda at: log_likelihood(model, at, np.empty(len(x)), shares), 1e-6)
    np.testing.assert_allclose(gradient, slope, atol=2e-3)


@pytest.mark.parametrize("priors", [[], ["a:se=uniform60-80,sp=beta20/3", "prevalence=10-50"], ["b:se=uniform20-60"]])
def test_the_sampler_agrees_with_weighted_draws_from_the_prior(priors):
    counts, rng, stated = np.array([9, 3, 2, 6]), np.random.default_rng(0), read_priors(priors, ["a", "b"])
    draws = np.array([prior.draw(rng, 400_000) for prior in stated.all])
    classes = ((draws[0], draws[1:3]), (1 - draws[0], 1 - draws[3:]))
    cells = sum(share * np.where(all_patterns(2)[:, :, None], p, 1 - p).prod(axis=1) for share, p in classes)
    weights = np.exp(counts @ np.log(cells)) * (stated.anchor_classes | (draws[1:3] + draws[3:] > 1).all(axis=0))
    table = pd.DataFrame(all_patterns(2), columns=["a", "b"]).assign(count=counts)
    found = emtscope.marker_accuracy(table, tests=["a", "b"], priors=priors, ess=10_000).estimates
    mean = np.average(draws, axis=1, weights=weights)
    np.testing.assert_allclose(found["mean"], mean, atol=0.012)
    np.testing.assert_allclose(found["sd"] ** 2, np.average(draws**2, axis=1, weights=weights) - mean**2, rtol=0.08)


def test_a_lone_loading_keeps_its_prior_and_changes_nothing():
    table = counted(patients(300))
    lone, none = (emtscope.marker_accuracy(table, tests=TESTS, dependent=d) for d in ("A", "none"))
    np.testing.assert_allclose(lone.loadings["mean"], stats.halfnorm.mean(), atol=0.04)
    np.testing.assert_allclose(lone.estimates["mean"], none.estimates["mean"], atol=0.005)


def test_known_truth_is_found_from_rows_or_counts_on_any_threads():
    table = patients()
    result = emtscope.marker_accuracy(table, tests=TESTS)
    found = result.estimates
    assert ((found["mean"] - np.concatenate(list(TRUTH.values()))).abs() < 3 * found["sd"]).all()
    assert (found["rhat"] < 1.01).all() and (found["ess"] >= 4000).all()
    ppv = result.predictive_values.query("parameter == 'ppv'")["mean"].iloc[0]
    assert ppv == pytest.approx(0.35 * 0.9 / (0.35 * 0.9 + 0.65 * 0.15), abs=0.05)
    np.testing.assert_allclose(result.patterns["predicted"], result.patterns["observed"], atol=4)
    assert result.report.findings[0].headline.startswith("Among 1,500 patients")
    again = emtscope.marker_accuracy(counted(table), tests=TESTS, count="count", threads=1)
    pd.testing.assert_frame_equal(again.estimates, found)


@pytest.mark.parametrize("priors", [[], ["b:se=65-85,sp=90-99"]])
def test_a_marker_that_points_the_wrong_way_is_not_turned_round(priors):
    result = emtscope.marker_accuracy(patients(), tests=TESTS, marker="stain", cuts=[1.5], priors=priors, ess=400)
    assert (result.estimates.query("test == 'stain'")["upper"] < 0.25).all()
    assert any("points the wrong way" in finding.headline for finding in result.report.findings)


def test_priors_that_favour_the_other_labelling_find_it():
    found = emtscope.marker_accuracy(counted(patients()), tests=TESTS, priors={"a": "se=10-20,sp=5-15"}).estimates
    assert found["mean"][0] == pytest.approx(0.65, abs=0.04)


def test_wrong_priors_a_wrong_structure_and_too_few_tests_are_reported():
    def said(table, tests, **options):
        result = emtscope.marker_accuracy(table, tests=tests, ess=400, **options)
        return " ".join(cautions(result.notes))

    table = patients()
    assert "priors conflict" in said(table, TESTS, priors=["a:se=40-50,sp=95-99", "b:se=90-95,sp=70-80"])
    assert "conflict" not in said(table, TESTS, priors=["a:se=85-95,sp=80-90", "b:se=70-80,sp=92-98"])
    assert "cannot identify" in said(table, ["a", "b"])
    echo = table.assign(d=table["a"].where(table.index % 5 > 0, table["b"]))
    assert "Observed counts differ" in said(echo, [*TESTS, "d"])


def test_estimates_are_withheld_when_the_sampler_fails(monkeypatch):
    table, sample = counted(patients(200)), posterior.sample
    monkeypatch.setattr(posterior, "_PATIENCE", (1, 1))
    monkeypatch.setattr(posterior, "_FAIR_TRIAL", 0)

    def strict_with_loadings(spec, ess, seed):
        found = sample(spec, ess, seed)
        return posterior.Posterior(found.draws, found.probabilities, 0 * found.rhat + 1 + spec.loaded.all(), found.ess)

    monkeypatch.setattr("emtscope.markers.accuracy.models.sample", strict_with_loadings)
    with pytest.raises(emtscope.NotComputableError, match="sampler failed"):
        emtscope.marker_accuracy(table, tests=TESTS, dependent="all", ess=400)
    result = emtscope.marker_accuracy(table, tests=TESTS, dependent="each")
    assert result.estimates.query("model == 'full'")[["mean", "lower", "upper"]].isna().all(axis=None)
    assert result.estimates.query("model == 'independent'")["mean"].notna().all()
    assert "Caution: The sampler failed, and estimates are withheld, for: full." in result.summary()


@pytest.mark.parametrize(
    "written", ["60-70", "0.6-0.7", "60-70%", "60% - 70%", "beta235.95/127.05", "Beta(235.95, 127.05)"]
)
def test_ways_to_write_a_prior(written):
    priors = read_priors([f"LN: status:Se={written},sp=uniform95-99"], ["x", "ln: status"])
    assert (str(priors.se[1]), priors.sp[1], priors.se[0]) == (
        "Beta(235.95, 127.05)",
        Prior(low=0.95, high=0.99),
        Prior(),
    )


def test_calls_of_high_and_low_are_results():
    table, options = patients(300), {"tests": ["b", "c"], "marker": "a", "ess": 400}
    words = table.assign(a=table["a"].map({0: "low", 1: "high"}), b=table["b"].map({0: "Low risk", 1: "High risk"}))
    ours, theirs = (emtscope.marker_accuracy(own, **options).estimates for own in (words, table))
    pd.testing.assert_frame_equal(ours, theirs)
    with pytest.raises(emtscope.InputError, match="goes in marker="):
        emtscope.marker_accuracy(words, tests=TESTS)


def test_tests_from_stage_are_linked_if_nested_and_left_out_if_constant():
    table = patients(300)
    table["stage"] = np.select([table["c"] == 1, table["b"] == 1], ["IV", "III"], "II")
    table["n"] = np.where(table["b"] == 1, "N1", "N0")
    priors = {"nodes": "se=70-80,sp=90-99", "imaging": "se=70-90,sp=85-95"}

    def fit(**options):
        return emtscope.marker_accuracy(table, marker="a", stage="stage", priors=priors, ess=400, **options)

    assert fit(n_stage="n").models["model"].tolist() == ["independent"]
    assert fit().models["model"].tolist() == ["nodes+imaging"]
    assert fit(dependent="each").models["model"].tolist() == ["nodes+imaging", "full"]
    assert fit(where="stage=II,III").tests == ("a", "nodes")
    with pytest.raises(emtscope.InputError, match="too few tests"):
        fit(where="stage=II")


def test_structures():
    assert list(read_structures(["each"], TESTS)) == ["independent", "full", "b+c", "a+c", "a+b"]
    assert read_structures(["a:se, B"], TESTS)["a:se+B"].tolist() == [[False, True, False], [True, True, False]]


def test_the_command_writes_the_comparison_and_its_figures(run, write):
    table = patients(300).replace({"a": {1: "Positive", 0: "negative"}, "b": {1: "1E+00", 0: "0.00"}})
    table.loc[0, "a"] = None
    done = run(
        "marker", "accuracy", write(table), "--tests", "a,b", "--marker", "stain", "--cuts", "1.2,1.5",
        "--positive", "low", "--prior", "b:se=70-80,sp=90-99", "--dependent", "each", "--ess", 400, "--seed", 3,
        report=True,
    )  # fmt: skip
    found = done.table("accuracy").reset_index()
    assert list(found)[:8] == ["model", "parameter", "test", "mean", "lower", "upper", "rhat", "ess"]
    assert len(found) == 2 * 5 * 7
    assert found.query("test == 'stain' and cut == 1.5 and model == 'independent'")["mean"].between(0.7, 0.95).all()
    assert "leaves out 1 patient" in done.said and "Beta(" in done.said
    assert json.loads((done.folder / "run.json").read_text())["seed"] == 3
    assert {"priors.png", "structures.pdf", "patterns.png", "report.html"} <= {
        file.name for file in done.folder.iterdir()
    }


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--tests a", "2 to 10 tests"),
        ("--tests a,A", "named twice"),
        ("--tests a,stain", "--marker, with --cuts"),
        ("--tests a,same", "constant"),
        ("--tests a,b --cuts 1", "--marker"),
        ("--tests a,b --marker stain --cuts 9", "every patient on one side"),
        ("--tests a,b --marker stain --cuts one", "takes numbers"),
        ("--tests a,b --count stain", "whole number"),
        ("--tests a,b --prior z:se=60-70", "the tests are a, b"),
        ("--tests a,b --prior a:se=70-60", "lower to a higher"),
        ("--tests a,b --prior a:se=0.6-70", "mixes"),
        ("--tests a,b --prior a:se=beta0/1", "shapes"),
        ("--tests a,b --prior a:ppv=60-70", "cannot read"),
        ("--tests a,b --prior a:se=60-70 --prior a:se=1-2", "twice"),
        ("--tests a,b --dependent z", "--dependent names"),
        ("--tests a,b --ess 5", "--ess"),
    ],
)
def test_wrong_requests_are_refused(run, write, options, words):
    run("marker", "accuracy", write(patients(40).assign(same=1)), *options.split()).refused(words)


def test_a_column_that_may_count_patients_is_never_ignored_or_guessed(run, write):
    run("marker", "accuracy", write(counted(patients())), "--tests", "a,b").refused("data.tsv", "--count count")
    unnamed = counted(patients()).rename(columns={"count": "how many"})
    run("marker", "accuracy", write(unnamed), "--tests", "a,b,c").refused("--count")
    rows = patients(60).assign(id=range(60), N=2)
    assert emtscope.marker_accuracy(rows, tests=TESTS, marker="stain", cuts=[1.5], ess=400).patients == 60


def test_an_interrupted_run_does_not_wait_for_the_sampler_and_ends_it(monkeypatch):
    sampling, interrupted, calls = threading.Event(), threading.Event(), []

    def held(*arguments):
        calls.append(threading.current_thread())
        sampling.set()
        assert interrupted.wait(20)
        return run_chain(*arguments)

    def ctrl_c(_):
        sampling.wait(20)
        raise KeyboardInterrupt

    monkeypatch.setattr(posterior, "run_chain", held)
    monkeypatch.setattr(Future, "result", ctrl_c)
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(50, 3)), columns=list("abc"))
    with pytest.raises(KeyboardInterrupt):
        emtscope.marker_accuracy(table, tests=list("abc"))
    assert calls[0].is_alive()
    interrupted.set()
    calls[0].join()
    assert len(calls) == 1
