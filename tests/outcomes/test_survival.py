import json
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import emtscope

OUTCOME = {"time": "t", "event": "status"}


@pytest.fixture(scope="module")
def table():
    """The hazards of the two arms cross, and those of age do not."""
    rng, arm = np.random.default_rng(0), np.resize(["placebo", "drug"], 300)
    return pd.DataFrame(
        {"t": rng.weibull(np.where(arm == "drug", 0.5, 3)), "status": 1, "arm": arm, "age": rng.normal(60, 9, 300)}
    )


@pytest.fixture
def ax():
    yield plt.subplots()[1]
    plt.close()


def test_hazards_that_are_not_proportional_are_a_warning(table):
    with pytest.warns(emtscope.EmtscopeWarning, match=r"not be proportional for arm\.") as raised:
        result = emtscope.survival(table, **OUTCOME, group="arm", covariates="age")
    assert [warning.message.note.code for warning in raised] == ["non-proportional-hazards"]
    assert pickle.loads(pickle.dumps(result)).summary() == result.summary()
    assert emtscope.survival(table, **OUTCOME, covariates="age").notes == ()


def test_the_record_holds_each_choice_of_method(table, tmp_path):
    result = emtscope.survival(table, **OUTCOME, group="arm", roc="age", horizon=1, ties="breslow", transform="rank")
    record = json.loads((result.write(tmp_path, report=False) / "run.json").read_text())
    assert [record[name] for name in ("ties", "interval", "transform", "horizon")] == ["breslow", "log", "rank", 1]


def test_figures_take_the_result_or_its_parts(table, ax):
    result, plot = emtscope.survival(table, **OUTCOME, group="arm", roc="age", horizon=1), emtscope.plot

    def drawn(draw, given):
        ax.clear()
        return [line.get_xydata().tolist() for line in draw(given, ax=ax).lines]

    for draw, part in (
        (plot.survival_curves, result.curves), (plot.roc_curves, result.roc), (plot.forest, result.hazard_ratios),
    ):  # fmt: skip
        assert drawn(draw, part) == drawn(draw, result) != []
    assert [label.get_text() for label in ax.get_yticklabels()] == ["arm", "placebo", "drug"]


@pytest.mark.parametrize(("name", "keyword"), [("forest", "covariates="), ("roc_curves", "roc=")])
def test_a_figure_of_what_was_not_analysed_names_the_option(table, name, keyword):
    with pytest.raises(emtscope.InputError, match=keyword):
        getattr(emtscope.plot, name)(emtscope.survival(table, **OUTCOME))


@pytest.mark.parametrize("prefix", ["", "emt_"])
def test_a_signatures_training_patients_are_known_under_any_prefix(table, prefix):
    calls = pd.DataFrame({"votes": table["age"], "risk": table["arm"], "training": table.index < 50})
    table = table.join(calls.add_prefix(prefix))
    with pytest.warns(emtscope.EmtscopeWarning, match=rf"where=\['{prefix}training=false']"):
        emtscope.survival(table, **OUTCOME, covariates=f"{prefix}votes")
    for options in ({"covariates": "age"}, {"covariates": f"{prefix}votes", "where": f"{prefix}training=false"}):
        assert "training-patients" not in [note.code for note in emtscope.survival(table, **OUTCOME, **options).notes]


@pytest.mark.filterwarnings("ignore::emtscope.EmtscopeWarning")
def test_the_answer_gives_every_level_and_not_only_a_tiny_last_one(table):
    graded = table.assign(grade=["G4"] * 2 + ["G1", "G3"] * 149)
    result = emtscope.survival(graded, **OUTCOME, group="grade", covariates=["age"])
    for answer in result.report.answers[:2]:
        assert all(part in answer.headline for part in ("against G1", "for G3", "for G4"))


def test_a_horizon_may_have_its_own_unit(table):
    in_years, in_months = (
        emtscope.survival(table, **OUTCOME, time_unit="years", roc=["age"], horizon=horizon).roc.auc
        for horizon in (0.5, "6 months")
    )
    pd.testing.assert_frame_equal(in_years, in_months)
