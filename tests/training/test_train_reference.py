import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope.scores.mu.model import INTERCEPTS, SLOPES


@pytest.fixture(scope="module")
def labels(reference):
    return pd.read_csv(reference / "emt-metric/nci60_labels_expected.tsv", sep="\t")


def test_table_1_of_the_paper(reference, labels):
    folder = reference / "emt-metric"
    data = emtscope.read_expression(
        folder / "NCI60_MLR_reference.csv", clinical=folder / "nci60_labels_expected.tsv", id="nci60_index"
    )
    singles = {"CDH1/VIM": 37.614923, "VIM/CDH1": 46.737113, "CLDN7": 52.483729, "VIM": 57.500216, "CDH1": 59.504978}
    found = emtscope.train_model(data, label="label", candidates=["CLDN7", *singles])
    assert found.ranking.iloc[0].tolist() == ["CLDN7 + VIM/CDH1", pytest.approx(26.775348, abs=1e-6), False]
    assert found.singles.set_index("predictors")["deviance"].to_dict() == pytest.approx(singles, abs=1e-6)
    np.testing.assert_allclose(found.coefficients["coef"], [*INTERCEPTS, *SLOPES], atol=1e-8)
    np.testing.assert_allclose(found.coefficients["se"], [4.249, 1.435, 0.548, 0.708], atol=5e-4)
    assert found.validation.query("validation == 'fixed'")["correct"].tolist() == [49, 11, 6, 32, 47, 43, 18]
    np.testing.assert_allclose(found.samples["fixed_mu"], labels["loo_mu"], atol=1e-6)
    np.testing.assert_allclose(emtscope.score(data, model=found.model).table["mu"].dropna(), labels["mu"], atol=1e-6)


def test_the_search_on_u133a(reference, labels):
    data = emtscope.read_expression(reference / "emt-metric/nci60_u133a_gcrma.tsv.gz", keep_ids=True)
    genes = pd.read_csv(reference / "emt-metric/signatures.tsv", sep="\t")
    genes = genes["current_symbol"].where(genes["current_symbol"].isin(data.var["gene"]), genes["symbol"])
    found = emtscope.train_model(data, labels, label="label", candidates=[*genes, "VIM/CDH1", "CDH1/VIM"], nested=False)
    assert (len(found.ranking), round(found.search.mean, 2), round(found.search.sd, 2)) == (87_153, 88.33, 14.37)
    assert found.ranking.iloc[66].tolist() == ["CLDN7 + VIM/CDH1", pytest.approx(36.7200, abs=1e-4), False]
    # The winner leans on a gene at background level, which means nothing on another chip.
    a549 = emtscope.read_expression(reference / "emt-metric/gse17708_log10.tsv.gz")
    table = emtscope.score(a549, model=found.model).table
    assert (table["note"].str.contains("MS4A6A far outside") | (table["firmness"] == "borderline")).all()
