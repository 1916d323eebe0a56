import pandas as pd
import pytest

import emtscope

pytestmark = pytest.mark.filterwarnings("ignore::emtscope.EmtscopeWarning")
OUTCOME = {"time": "os_months", "event": "status"}


def test_the_tables_are_of_the_lead_score_and_agree_with_the_studys_own_models(simulated):
    asked = {
        "covariates": ["sd(age)", "stage"],
        "subgroups": "median(gene(VIM))",
        "where": "age>45",
        "group": "subtype",
    }
    study = emtscope.run_study(*simulated, **OUTCOME, **asked, lead="gs76", rates_at="2y")
    tables, own = study.manuscript, study.prognosis.cox.query("score == term == 'gs76_negated'").set_index("model")
    ratios = tables.ratios.query("variable == 'gs76_negated'")
    assert list(ratios["hr"]) == pytest.approx(list(own.loc[["alone", "covariates + stroma"], "hr"]))
    assert tables.subgroups["hr"].iloc[0] == pytest.approx(ratios["hr"].iloc[1])
    assert list(tables.follow_up["n"][1:]) == list(study.curves.medians["n"])
    assert list(tables.characteristics["variable"].unique()) == [
        "age",
        "stage",
        "median(gene(VIM))",
        "subtype",
        "stromal score",
    ]
    assert list(tables.flow["remaining"].iloc[[0, -1]]) == [126, own.loc["covariates + stroma", "n"]]
    assert set(tables.rates["time"]) == {24}


def test_without_an_emt_score_the_tables_are_of_the_groups(simulated):
    counts, clinical = simulated
    others = counts.iloc[:40].set_axis(pd.Index([f"G{i}" for i in range(40)]))
    asked = {"group": "subtype", "covariates": "age", **OUTCOME}
    study = emtscope.run_study(others, clinical, units="counts", **asked)
    pd.testing.assert_frame_equal(study.tables["table_cox"], emtscope.survival(clinical, **asked).tables["table_cox"])
