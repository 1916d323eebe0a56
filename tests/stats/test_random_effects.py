"""Pooling against metafor, and against its own definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emtscope.stats.random_effects import random_effects

NAN = np.nan
# rma(yi, sei = sei, test = "adhoc", control = list(threshold = 1e-10)) and its predict(), in the order of the fields.
METAFOR = [
    ([0.31, -0.12, 0.55, 0.02, 0.4], [0.1, 0.17, 0.22, 0.08, 0.3],
     [0.189167, 0.117057, -0.135835, 0.514168, 0.181393, 0.04035, 67.987924, 11.702186, 0.019709, -0.456335, 0.834668]),
    ([0.2, NAN, 0.22, 0.19], [0.1, NAN, 0.2, 0.15],
     [0.200328, 0.076822, -0.130211, 0.530867, 0.120951, 0, 0, 0.014426, 0.992813, -0.130211, 0.530867]),
    ([0.9, -0.1], [0.2, 0.1], [0.385, 0.499775, -5.965243, 6.735243, 0.582125, 0.475, 95, 20, 0.000008, NAN, NAN]),
]  # fmt: skip


@pytest.mark.parametrize(("coef", "se", "expected"), METAFOR)
def test_pooling_gives_metafors_numbers(coef, se, expected):
    fit = random_effects(np.array([coef]), np.array([se]))
    assert np.ravel(fit[1:-1]) == pytest.approx(expected, abs=1e-6, nan_ok=True)
    assert np.nansum(fit.weight) == pytest.approx(100)


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(0.01, 2)), min_size=2, max_size=8))
def test_tau2_is_the_highest_peak_of_the_restricted_likelihood(cohorts):
    y, se = np.array(cohorts).T

    def likelihood(tau2):
        w = 1 / (se**2 + tau2[:, None])
        mean = (w @ y) / w.sum(axis=1)
        return np.log(w).sum(axis=1) - np.log(w.sum(axis=1)) - (w * (y - mean[:, None]) ** 2).sum(axis=1)

    found = likelihood(random_effects(y[None], se[None]).tau2)[0]
    assert found >= likelihood(np.append(0, np.geomspace(1e-6, 100, 2000))).max() - 1e-8
