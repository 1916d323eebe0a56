from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize
from scipy.special import expit

from emtscope.training import search as searching
from emtscope.training.candidates import assign_folds
from emtscope.training.ordinal import PRIOR_SD, fit_ordinal
from emtscope.training.search import search


def deviance(coef, x, label):
    below = expit(np.array([-np.inf, *coef[:2], np.inf]) + (x @ coef[2:])[:, None])
    return -2 * np.log(np.maximum(np.diff(below)[np.arange(len(label)), label], 1e-300)).sum()


def separable(x, label):
    """By linear programming: some direction lowers no sample's likelihood and raises one's."""
    rows = [
        (1 if k == cut else -1) * np.r_[np.eye(2)[cut], own]
        for own, k in zip(x, label, strict=True)
        for cut in (0, 1)
        if k in (cut, cut + 1)
    ]
    return -linprog(-np.sum(rows, axis=0), -np.array(rows), np.zeros(len(rows)), bounds=(-1, 1)).fun > 1e-7


def draw(seed, n, predictors, signal):
    rng = np.random.default_rng(seed)
    label = rng.permutation(np.arange(n) % 3)
    return rng.normal(size=(n, predictors)) + signal * rng.normal(size=predictors) * label[:, None], label


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from([40, 1500]))
def test_the_fit_is_the_maximum_of_the_plain_likelihood(seed, predictors, n):
    x, label = draw(seed, n, predictors, 0.4)
    x = 8 + 3 * x
    fit = fit_ordinal(x, label)
    slow = minimize(deviance, np.r_[-1, 1, np.zeros(predictors)], (x - 8, label), method="BFGS")
    assert not fit.separated
    assert fit.deviance == pytest.approx(deviance(fit.coef, x, label), abs=1e-6)
    assert fit.deviance == pytest.approx(slow.fun, abs=1e-5)
    np.testing.assert_allclose(fit.coef[2:], slow.x[2:], atol=1e-3)


def test_standard_errors_are_those_of_the_curvature():
    x, label = draw(1, 80, 2, 0.6)
    fit, steps = fit_ordinal(x, label), 1e-4 * np.eye(4)

    def curvature(a, b):
        return sum(i * j * deviance(fit.coef + i * a + j * b, x, label) for i in (1, -1) for j in (1, -1)) / 8e-8

    information = [[curvature(a, b) for a in steps] for b in steps]
    np.testing.assert_allclose(fit.se, np.sqrt(np.diag(np.linalg.inv(information))), rtol=1e-4)


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from([9, 15, 60]), st.sampled_from([-9, 1, 2]))
def test_separation_is_what_linear_programming_finds(seed, predictors, n, floor):
    x, label = draw(seed, n, predictors, 1.5)
    x = np.maximum(x, floor)
    assert fit_ordinal(x, label).separated == separable(x, label)


def test_separated_classes_get_the_penalised_fit():
    x, label = np.arange(9.0)[::-1, None], np.repeat([0, 1, 2], 3)
    fit = fit_ordinal(x, label)
    slow = minimize(lambda c: deviance(c, x, label) + (c[2] * x.std() / PRIOR_SD) ** 2, [-5, -2, 1], method="BFGS")
    assert (fit.deviance, fit.separated, np.isnan(fit.se).all()) == (0, True, True)
    np.testing.assert_allclose(fit.coef, slow.x, rtol=1e-3)


def test_a_repeated_or_constant_predictor_adds_nothing():
    x, label = draw(2, 50, 1, 1)
    fit = fit_ordinal(np.c_[x, 2 * x + 1, np.ones(50)], label)
    assert not fit.separated
    assert deviance(fit.coef, np.c_[x, 2 * x + 1, np.ones(50)], label) == pytest.approx(fit_ordinal(x, label).deviance)


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize(("signal", "folds"), [(0, 24), (0.5, 24), (0.5, 5)])
def test_the_search_equals_fitting_every_model_without_every_fold(size, signal, folds, monkeypatch):
    monkeypatch.setattr(searching, "_ROWS_IN_CHUNK", 200)
    monkeypatch.setattr(searching, "_PILOT_PREDICTORS", 3)
    x, label = draw(size, 24, 7, signal)
    fold, models = assign_folds(label, np.arange(24), folds, 0), list(combinations(range(7), size))
    found = search(x, label, size, keep=5, fold=fold, threads=2)

    def slowly(rows):
        return np.array([fit_ordinal(x[rows][:, model], label[rows]).deviance for model in models])

    everything = slowly(fold >= 0)
    assert list(map(tuple, found.models)) == [models[i] for i in np.argsort(everything)[:5]]
    np.testing.assert_allclose(found.deviance, np.sort(everything)[:5], atol=1e-6)
    assert (found.mean, found.sd) == pytest.approx((everything.mean(), everything.std(ddof=1)), abs=1e-6)
    assert found.fitted == found.histogram.sum() == len(models)
    assert list(map(tuple, found.winners)) == [models[slowly(fold != k).argmin()] for k in range(folds)]


def test_of_perfect_models_the_one_with_the_widest_gaps_wins_in_every_fold():
    rng, label = np.random.default_rng(0), np.arange(18) % 3
    x = label[:, None] + rng.uniform(0, 1, (18, 4)) * [0.9, 0.8, 0.1, 9]
    found = search(x, label, 1, keep=9, fold=assign_folds(label, np.arange(18), None, 0))
    assert (found.models[0, 0], found.all_separated, set(found.winners[:, 0])) == (2, 3, {2})
