import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from emtscope.stats.rank_tests import kruskal_wallis, mann_whitney


@given(st.integers(0, 10_000), st.lists(st.integers(2, 30), min_size=3, max_size=5), st.sampled_from([0, 1, 8]))
def test_they_are_scipy_s_with_and_without_ties(seed, sizes, decimals):
    rng = np.random.default_rng(seed)
    groups = [np.append(rng.normal(rng.normal(), 1, size).round(decimals), 9) for size in sizes]
    assert kruskal_wallis(*groups) == pytest.approx(stats.kruskal(*groups)[:2], rel=1e-9)
    assert mann_whitney(*groups[:2]) == pytest.approx(
        stats.mannwhitneyu(*groups[:2], method="asymptotic")[:2], rel=1e-9
    )
