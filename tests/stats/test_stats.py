"""Each statistic against a slow, obvious twin."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_cox, fit_sorted
from emtscope.stats.kaplan_meier import kaplan_meier
from emtscope.stats.logrank import logrank
from emtscope.stats.multiple import benjamini_hochberg, holm
from emtscope.stats.proportional_hazards import proportional_hazards
from emtscope.stats.ranks import spearman
from emtscope.stats.roc import roc

seeds = st.integers(0, 10_000)


def patients(seed, n=30):
    """Few distinct times and risks, so that every kind of tie occurs."""
    rng = np.random.default_rng(seed)
    event = (rng.random(n) < 0.7).astype(float)
    return rng.integers(0, 9, n).astype(float), event, rng.integers(0, 4, (n, 2)).astype(float), rng.integers(0, 2, n)


def slow_loglik(beta, time, event, x, strata, efron):
    total, eta = 0.0, x @ beta
    for s, t in {(s, t) for s, t, e in zip(strata, time, event, strict=True) if e}:
        at_risk, dying = (strata == s) & (time >= t), (strata == s) & (time == t) & (event == 1)
        total += eta[dying].sum()
        for k in range(dying.sum()):
            total -= np.log(np.exp(eta[at_risk]).sum() - efron * k / dying.sum() * np.exp(eta[dying]).sum())
    return total


@given(seeds, st.sampled_from(["efron", "breslow"]))
def test_cox_maximises_the_partial_likelihood(seed, ties):
    time, event, x, strata = patients(seed)
    fit = fit_cox(time, event, x, strata=strata, ties=ties)

    def loglik(beta):
        return slow_loglik(beta, time, event, x, strata, ties == "efron")

    assert fit.loglik == pytest.approx(loglik(fit.coef))
    assert fit.loglik_null == pytest.approx(loglik(np.zeros(2)))
    h = 1e-3 * np.eye(2)
    b = fit.coef
    hessian = [
        [(loglik(b + i + j) - loglik(b + i - j) - loglik(b - i + j) + loglik(b - i - j)) / 4e-6 for i in h] for j in h
    ]
    np.testing.assert_allclose(optimize.approx_fprime(b, loglik), 0, atol=1e-4)
    np.testing.assert_allclose(fit.se, np.sqrt(np.diag(np.linalg.inv(-np.array(hessian)))), rtol=1e-4)


@given(seeds, st.sampled_from([1e-9, 1e9]))
def test_cox_does_not_depend_on_a_covariate_s_unit(seed, unit):
    time, event, x, _ = patients(seed)
    np.testing.assert_allclose(
        fit_cox(time, event, (x + 100) * unit).coef * unit, fit_cox(time, event, x).coef, atol=1e-8
    )


@pytest.mark.parametrize("n", [8, 60, 2000])
def test_a_covariate_that_orders_the_deaths_diverges(n):
    time = np.arange(n, dtype=float)
    fit = fit_cox(time, np.ones(n), -time[:, None])
    assert fit.diverges.all()
    assert np.isnan(fit.coef).all()


def test_a_repeated_or_constant_column_is_aliased():
    time, event, x, _ = patients(0)
    fit = fit_cox(time, event, np.column_stack([x, x.sum(axis=1), np.full(len(x), 0.1)]))
    assert fit.aliased.tolist() == [False, False, True, True]
    np.testing.assert_allclose(fit.coef[:2], fit_cox(time, event, x).coef)


@given(seeds)
def test_the_sorted_fit_reaches_one_answer_from_any_start(seed):
    time, event, x, strata = patients(seed)
    fit, order = fit_cox(time, event, x, strata=strata), np.lexsort((-time, strata))
    repeated, start = np.column_stack([x, x[:, 0]])[order], np.array([0.7, -0.4, 0.2])
    found = fit_sorted(time[order], event[order] > 0, strata[order], repeated, start, True)
    assert found.aliased.tolist() == [False, False, True]
    assert found.loglik_start == pytest.approx(slow_loglik(np.array([0.9, -0.4]), time, event, x, strata, True))
    np.testing.assert_allclose(found.coef, [*fit.coef, 0], atol=1e-8)
    np.testing.assert_allclose(found.se, [*fit.se, np.nan], rtol=1e-7)


def test_the_sorted_fit_without_events_estimates_nothing():
    time, _, x, _ = patients(0)
    nobody = np.zeros(len(time), dtype=int)
    assert fit_sorted(np.sort(time)[::-1].copy(), nobody > 0, nobody, x, np.zeros(2), True).aliased.all()


def test_proportional_hazards_test_holds_its_level_and_finds_crossing_hazards():
    def p(seed, shape):
        rng = np.random.default_rng(seed)
        x = rng.integers(0, 2, 150)
        fit = fit_cox(rng.weibull(np.where(x, shape, 1)), np.ones(150), x[:, None].astype(float))
        return proportional_hazards(fit, {"x": np.array([0])})["p"][0]

    assert stats.kstest([p(seed, 1) for seed in range(200)], "uniform").pvalue > 0.01
    assert max(p(seed, 3) for seed in range(10)) < 0.001


@given(seeds)
def test_concordance_counts_every_pair(seed):
    time, event, x, strata = patients(seed, 16)
    risk = x[:, 0]
    pairs = [
        (i, j)
        for i, j in permutations(range(16), 2)
        if strata[i] == strata[j] and event[i] and (time[i] < time[j] or (time[i] == time[j] and not event[j]))
    ]

    def c(weights):
        return np.average(
            [np.sign(risk[i] - risk[j]) / 2 + 0.5 for i, j in pairs],
            weights=[weights[i] * weights[j] for i, j in pairs],
        )

    ours = concordance(time, event, risk, strata)
    assert ours.concordant + ours.discordant + ours.tied == len(pairs)
    assert ours.c == pytest.approx(c(np.ones(16)))
    assert ours.se == pytest.approx(np.linalg.norm(optimize.approx_fprime(np.ones(16), c)), abs=1e-6)


@given(seeds)
def test_curves_and_logrank_agree_with_scipy(seed):
    time, event, _, group = patients(seed)

    def censored(rows):
        return stats.CensoredData.right_censored(time[rows], event[rows] == 0)

    np.testing.assert_allclose(kaplan_meier(time, event).survival, stats.ecdf(censored(group >= 0)).sf.probabilities)
    assert logrank(time, event, group).p == pytest.approx(
        stats.logrank(censored(group == 0), censored(group == 1)).pvalue
    )


@given(st.lists(st.integers(1, 20), min_size=1, max_size=12))
def test_the_median_without_censoring_is_the_plain_median(times):
    assert kaplan_meier(np.array(times, dtype=float), np.ones(len(times))).median()[0] == np.median(times)


def test_a_group_censored_before_any_event_takes_no_degree_of_freedom():
    time, event = np.array([1, 1, 2, 3, 4, 5.0]), np.array([0, 0, 1, 1, 1, 1.0])
    three, two = (
        logrank(time, event, np.array([2, 2, 0, 0, 1, 1])),
        logrank(time[2:], event[2:], np.array([0, 0, 1, 1])),
    )
    assert (three.df, three.chisq) == (1, pytest.approx(two.chisq))


@given(seeds)
def test_auc_and_delong_variance_from_all_pairs(seed):
    _, event, x, _ = patients(seed)
    marker, case = x[:, 0], event > 0
    wins = np.sign(marker[case][:, None] - marker[~case]) / 2 + 0.5
    ours = roc(marker, case)
    assert ours.auc == pytest.approx(wins.mean())
    assert ours.auc == pytest.approx(np.trapezoid(ours.sensitivity, ours.specificity))
    assert ours.variance == pytest.approx(
        wins.mean(1).var(ddof=1) / case.sum() + wins.mean(0).var(ddof=1) / (~case).sum()
    )


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_corrections(p):
    padded = np.array([*p, np.nan])
    np.testing.assert_allclose(benjamini_hochberg(padded), [*stats.false_discovery_control(p), np.nan])
    slow = [min(1, max((len(p) - i) * q for i, q in enumerate(sorted(p)) if q <= own)) for own in p]
    np.testing.assert_allclose(holm(padded), [*slow, np.nan])


@given(seeds)
def test_spearman(seed):
    time, _, x, _ = patients(seed)
    assert spearman(time, x[:, 0]) == pytest.approx(stats.spearmanr(time, x[:, 0]).statistic)
