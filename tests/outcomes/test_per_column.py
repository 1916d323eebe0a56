import numpy as np
import pandas as pd
import pytest

from emtscope.clinical.outcome.read import read_outcome
from emtscope.outcomes import regression
from emtscope.outcomes.per_column import cox_per_column
from emtscope.outcomes.regression import cox_model

N = 120
RNG = np.random.default_rng(0)
OUTCOME = read_outcome(
    pd.DataFrame({"t": RNG.exponential(size=N), "status": RNG.random(N) < 0.7}), {"time": "t", "event": "status"}
)
AGE = pd.Series(RNG.normal(60, 9, N), name="age").mask(np.arange(N) < 3)
GRADE = pd.Series(pd.Categorical(RNG.choice(list("abc"), N)), name="grade")
COLUMNS = pd.DataFrame({"score": RNG.normal(0, 7, N), "call": RNG.integers(2, size=N), "grade": GRADE, "flat": 1.0})


def test_each_row_is_that_of_the_model_fitted_by_itself():
    notes = []
    table = cox_per_column(OUTCOME, COLUMNS, {"alone": [], "age": [AGE]}, notes, per_unit=["call"], diagnostics=True)
    assert [note.code for note in notes] == ["constant", "cox-missing-values"]
    sd = COLUMNS["score"].std()
    for values in (COLUMNS["score"] / sd, COLUMNS["call"], GRADE):
        for model, covariates in (("alone", []), ("age", [AGE])):
            cox = cox_model(OUTCOME, [values, *covariates])
            rows = table[(table["column"] == values.name) & (table["model"] == model)]
            assert rows[["term", "hr", "p"]].to_numpy().tolist() == cox.terms[["term", "hr", "p"]].to_numpy().tolist()
            assert rows[["n", "events", "concordance"]].eq(cox.summary[["n", "events", "concordance"]]).all(axis=None)
            assert rows["ph_p"].iloc[0] == cox.proportional_hazards["p"].iloc[0]
    assert table.dropna(subset="sd")[["term", "sd"]].to_numpy().tolist() == [["score", sd]] * 2


def test_a_column_is_not_adjusted_for_itself():
    table = cox_per_column(OUTCOME, AGE.to_frame(), {"itself": [AGE], "both": [AGE, GRADE]}, [])
    assert table["term"].tolist() == ["age", "grade=b", "grade=c"] and set(table["model"]) == {"both"}


def test_diagnostics_cost_nothing_unless_asked_for(monkeypatch):
    for name in ("proportional_hazards", "concordance"):
        monkeypatch.setattr(regression, name, lambda *_, **__: pytest.fail("computed"))
    assert cox_per_column(OUTCOME, COLUMNS, {"alone": []}, [])["hr"].notna().sum() == 4


def test_models_that_cannot_be_fitted_share_one_caution():
    notes = []
    table = cox_per_column(OUTCOME, COLUMNS.iloc[:, :3], {"adjusted": [AGE * np.nan]}, notes)
    assert table.empty and "hr" in table
    assert [(note.code, note.level) for note in notes] == [("no-cox-model", "caution")]
