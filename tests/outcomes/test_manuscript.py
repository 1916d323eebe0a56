"""The tables of a manuscript. R's answers for the simulated patients come from fixtures/manuscript/answers.R."""

import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope.stats import contingency

pytestmark = pytest.mark.filterwarnings("ignore::emtscope.EmtscopeWarning")
FOLDER = Path(__file__).parents[1] / "fixtures" / "manuscript"
OUTCOME = {"time": "time", "event": "status", "time_unit": "months"}
KEYS = ["model", "by", "subgroup", "variable", "level", "group", "time"]


@pytest.fixture(scope="module")
def patients():
    return pd.read_csv(FOLDER / "simulated.tsv", sep="\t")


@pytest.fixture(scope="module")
def result(patients):
    asked = {"covariates": ["age", "sex", "size"], "subgroups": ["sex", "size"], "rates_at": ["1y", 36.5, "60"]}
    return emtscope.survival(patients, **OUTCOME, group="group", reference=["sex=f"], **asked)


@pytest.mark.parametrize("name", ["characteristics", "follow_up", "rates", "ratios", "subgroups"])
def test_each_table_is_that_of_r(result, name):
    theirs = pd.read_csv(FOLDER / f"{name}.tsv", sep="\t")
    keys = [key for key in KEYS if key in theirs]
    ours, theirs = (table.fillna({"level": ""}).set_index(keys) for table in (result.tables[name], theirs))
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns].astype(float), theirs, rtol=1e-5)


def test_a_written_interaction_is_tested_as_a_subgroup_is(patients, result):
    written = emtscope.survival(patients, **OUTCOME, group="group", covariates=["age", "size", "group:sex"])
    products = written.manuscript.ratios.set_index("variable").loc[["group=b:sex=m", "group=c:sex=m"]]
    assert list(products["p_variable"]) == pytest.approx(
        [result.manuscript.subgroups["p_interaction"].dropna().iloc[0]] * 2
    )
    assert "Does the effect of group depend on sex?" in written.summary()


def test_an_interaction_of_many_small_subgroups_is_withheld(patients):
    table = patients.assign(ward=[f"w{i % 35}" for i in patients.index])
    found = emtscope.survival(table, **OUTCOME, group="group", subgroups=["ward", "sex"])
    tests = found.manuscript.subgroups.groupby("by")[["p_interaction", "p_holm"]].first()
    assert tests.loc["ward"].isna().all() and tests.loc["sex"].nunique() == 1
    assert "no-interaction-test" in [note.code for note in found.notes]


def test_the_printed_tables_are_text_without_gaps(result, patients, tmp_path):
    table = pd.read_csv(result.write(tmp_path, report=False) / "table1.tsv", sep="\t", dtype=str)
    assert table.notna().all(axis=None)
    women = patients["sex"].dropna() == "f"
    assert table.query("Level == 'f'")["All patients, n = 150"].item() == f"{women.sum()} ({women.mean():.1%})"
    assert table.query("Level == 'missing'")["All patients, n = 150"].tolist() == ["3", "2"]
    assert "Survival at 12 months, % (95% CI)" in result.tables["table_survival"]


def test_the_flow_counts_each_row_once(patients):
    table = patients.assign(time=patients["time"].mask(patients.index.isin([20, 21])), row=patients.index)
    found = emtscope.survival(table, **OUTCOME, where="row<140", group="sex", covariates="age")
    flow = pickle.loads(pickle.dumps(found)).manuscript.flow
    assert flow["left_out"].tolist() == [0, 10, 2, 2, 2]
    assert flow["remaining"].tolist() == [150, 140, 138, 136, 134]
    assert flow["events"].iloc[-1] == found.cox.summary["events"]


def test_a_rate_past_the_follow_up_is_withheld():
    table = pd.DataFrame({"time": [1, 2, 3, 1, 2, 3], "status": [1, 1, 1, 1, 1, 0], "arm": list("aaabbb")})
    rates = emtscope.survival(table, **OUTCOME, group="arm", rates_at=[0.5, 4]).manuscript.rates
    np.testing.assert_array_equal(rates["survival"][2:], [1, 0, 1, np.nan])


@pytest.mark.parametrize("column", ["gs76", "emt_gs76", "76GS"])
def test_every_ratio_of_an_epithelial_score_points_toward_mesenchymal(patients, column):
    table = patients.assign(**{column: -patients["age"]})

    def term(**asked):
        return emtscope.survival(table, **OUTCOME, **asked).cox.terms.iloc[-1]

    for form in ("{}", "sd({})", "sex:{}"):
        ours, of_age = term(covariates=form.format(column)), term(covariates=form.format("age"))
        assert (ours["term"], ours["hr"]) == (
            of_age["term"].replace("age", f"{column}_negated"),
            pytest.approx(of_age["hr"]),
        )
    assert term(covariates=f"{column}_negated")["hr"] == pytest.approx(term(covariates="age")["hr"])
    assert term(group=f"cut({column}, -59.5)")["hr"] == pytest.approx(term(group="cut(age, 59.5)")["hr"])
    assert term(group=f"median({column})", reference=f"median({column})=low")["reference"] == "low"


def test_curves_are_drawn_in_years_with_their_ratio(patients):
    table = patients.assign(os_days=patients["time"] * 30.0)
    found = emtscope.survival(table, time="os_days", event="status", group="median(age)", max_time="5y")
    ax, term = emtscope.plot.survival_curves(found), found.cox.terms.iloc[0]
    plt.close()
    assert (ax.get_xlabel(), ax.get_ylabel(), list(ax.get_xticks())) == (
        "Time (years)",
        "Overall survival",
        [*range(6)],
    )
    assert (
        ax.get_legend().get_texts()[1].get_text().endswith(f"HR {term.hr:.2f} ({term.lower:.2f} to {term.upper:.2f})")
    )


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"max_time": 0.5}, "before nine in ten events"),
        ({"max_time": "soon"}, "a time above zero"),
        ({"rates_at": ["-1"]}, "a time above zero"),
        ({"rates_at": "5y", "time_unit": None}, "is not known"),
        ({"subgroups": "sex"}, "needs an effect to compare"),
        ({"subgroups": "sex", "group": "sex"}, "Name other columns"),
    ],
)
def test_a_request_that_cannot_be_met_is_named(patients, asked, said):
    with pytest.raises(emtscope.InputError, match=said):
        emtscope.survival(patients, **OUTCOME | asked)


@given(st.lists(st.integers(1, 4), min_size=4, max_size=4))
def test_fishers_test_of_any_size_is_the_usual_one_for_two_by_two(cells):
    counts = np.reshape(cells, (2, 2))
    assert contingency.independence(counts) == (contingency.FISHER, pytest.approx(stats.fisher_exact(counts)[1]))


def test_simulated_tables_give_the_exact_p(monkeypatch):
    counts = np.array([[9, 3, 1], [4, 6, 2], [2, 3, 5]])
    exact = contingency.independence(counts)[1]
    monkeypatch.setattr(contingency, "_MOST_CELLS", 10)
    assert contingency.independence(counts) == (contingency.SIMULATED_FISHER, pytest.approx(exact, abs=0.003))
