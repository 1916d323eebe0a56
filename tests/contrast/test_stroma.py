import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emtscope
from emtscope.genes.signatures import FIBROBLAST


@pytest.fixture(scope="module")
def counts(simulated):
    return simulated[0].iloc[:, :40]


@pytest.fixture(scope="module")
def stroma(counts):
    return emtscope.score(counts).table["stroma"]


def test_groups_that_differ_in_stroma_are_told(counts, stroma):
    with pytest.warns(emtscope.EmtscopeWarning, match="The high group expresses more fibroblast genes"):
        result = emtscope.compare(counts, group="median(stroma)")
    high, low = stroma[stroma > stroma.median()], stroma[stroma <= stroma.median()]
    assert result.stroma.p == pytest.approx(stats.ttest_ind(high, low).pvalue)
    assert result.stroma.in_sds == pytest.approx((high.mean() - low.mean()) / stroma.std())
    assert [answer.figure for answer in result.report.answers] == ["volcano", "stroma"]


@pytest.mark.parametrize("covariates", [[], ["stroma"]])
def test_groups_of_like_stroma_or_adjusted_for_it_get_no_caution(counts, stroma, covariates):
    alike = np.isin(stroma.rank() % 4, (0, 1))
    arm = pd.Series(stroma.rank() % 4 + stroma.rank() / 10 > 3.5 if covariates else alike, stroma.index, name="arm")
    result = emtscope.compare(counts, arm, group="arm", covariates=covariates)
    assert (result.stroma.differs, result.stroma.adjusted) == (False, bool(covariates))
    assert "groups-differ-in-stroma" not in [note.code for note in result.notes]


@pytest.mark.filterwarnings("ignore::emtscope.EmtscopeWarning")
def test_the_genes_that_only_follow_stroma_are_counted():
    rng, treated, fibroblast = np.random.default_rng(0), np.arange(60) % 2, [gene.symbol for gene in FIBROBLAST]
    content = 2 * treated + rng.normal(0, 1, 60)
    shifts = np.array([content] * len(fibroblast) + [2 * treated] * 3 * len(fibroblast))
    genes, names = fibroblast + [f"G{i}" for i in range(3 * len(fibroblast))], [f"T{i}" for i in range(60)]
    values = pd.DataFrame(rng.normal(8, 0.2, shifts.shape) + shifts, genes, names)
    arm = pd.Series(treated, names, name="arm")
    assert emtscope.compare(values, arm, group="arm", units="array", scale="log2").stroma.halved == 1 / 4
