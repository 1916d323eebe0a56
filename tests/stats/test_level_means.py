import numpy as np
import pytest

from emtscope.stats.level_means import level_means

Y = np.array([1.0, 1.3, 0.8, 1.1, 1.9, 1.2, 1.6, 2.4, 2.2, 2.9, 2.1, 3.3, 1.4])[:, None]
LEVEL = np.array([0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 3, 3, 0])
BLOCKS = [np.array([0, 1, 2, 0, 1, 2, 0, 1, 0, 1, 2, 1, 2]), np.array([0, 0, 1, 1, 0, 0, 1, 1, 0, 1, 1, 0, 0])]
# R's lm(y ~ l), (y ~ l + a) and (y ~ l + a + b): the predictions averaged over a and b with their standard errors, the
# p of each coefficient of l, that of drop1(test = "F"), and that of l.L under contr.poly.
FROM_R = [
    ([1.125, 1.4, 2, 2.625], [0.230639208385, 0.266319218093, 0.326173096513, 0.230639208385],
     [0.45509527327493, 0.05621781159255, 0.00129275711218], 0.00660478310325, 0.000990862067946),
    ([1.17213438735, 1.4, 1.9057312253, 2.50988142292],
     [0.136198033908, 0.153762645827, 0.196812578065, 0.135682455904],
     [0.303940191879446, 0.020482352722846, 0.000233610039085], 0.00115533525704, 0.000210426137459),
    ([1.10495978552, 1.36206434316, 2.04008042895, 2.51782841823],
     [0.138400377626, 0.148384329416, 0.211639158789, 0.128673564623],
     [0.237149072891685, 0.015006708468637, 0.000325192484315], 0.00154922137837, 0.00035262860993),
]  # fmt: skip


@pytest.mark.parametrize("terms", range(3))
def test_an_unbalanced_design_gives_what_r_gives(terms):
    fit, each = level_means(Y, LEVEL, BLOCKS[:terms]), np.eye(4)
    means = fit.contrasts(each)
    trend = fit.contrasts(np.array([[-3, -1, 1, 3]]))
    found = means.estimate, means.se, fit.contrasts(each[1:] - each[0]).p, fit.any_difference(np.arange(4)), trend.p
    for ours, theirs in zip(found, FROM_R[terms], strict=True):
        assert ours.ravel() == pytest.approx(theirs, rel=1e-8)


def test_levels_that_share_no_block_are_not_compared():
    fit = level_means(Y, LEVEL, [LEVEL // 2])
    assert fit.confounded
    assert fit.means.ravel() == pytest.approx(FROM_R[0][0])
    assert np.isnan(fit.contrasts(np.eye(4)).p).all()


def test_replicates_that_do_not_vary_give_no_p():
    assert np.isnan(level_means(0.1 * LEVEL[:, None], LEVEL, BLOCKS).any_difference(np.arange(4)))
