from fractions import Fraction
from math import comb

import numpy as np
import pytest

from emtscope.stats.fisher import fisher_exact, fisher_lookup

# fisher.test(matrix(c(a, b, c, d), 2, byrow = TRUE))$p.value
FROM_R = [
    (3, 1, 1, 3, 0.485714285714286),
    (17, 60, 0, 99, 2.59791435776833e-07),
    (0, 0, 3, 4, 1),
    (500, 20, 30, 450, 5.44621724590942e-216),
    (2, 7, 8, 2, 0.0230141375652212),
    (1200, 3000, 1300, 2900, 0.0181408931918741),
]


def in_fractions(a, b, c, d):
    ways = [comb(a + b, i) * comb(c + d, a + c - i) for i in range(a + c + 1)]
    return float(Fraction(sum(way for way in ways if way <= ways[a]), sum(ways)))


def test_fisher_gives_r_answers():
    *counts, expected = np.array(FROM_R).T
    np.testing.assert_allclose(fisher_exact(*counts), expected, rtol=1e-9)


@pytest.mark.parametrize(("first", "second"), [(0, 3), (6, 6), (5, 14)])
def test_every_small_table_equals_exact_arithmetic(first, second):
    a, c = np.ogrid[: first + 1, : second + 1]
    expected = [[in_fractions(i, first - i, j, second - j) for j in range(second + 1)] for i in range(first + 1)]
    np.testing.assert_allclose(fisher_exact(a, first - a, c, second - c), expected, rtol=1e-12)
    np.testing.assert_allclose(fisher_lookup(first, second), expected, rtol=1e-12)


def test_no_tables_and_wrong_counts():
    assert fisher_exact([], [], [], []).shape == (0,)
    for wrong in (-1, 0.5, np.nan):
        with pytest.raises(ValueError, match="whole numbers"):
            fisher_exact(wrong, 1, 1, 1)
