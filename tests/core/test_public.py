"""What every public function and result does, shown on ``survival``."""

import inspect
import json
import pickle
import warnings

import pytest

import emtscope
from emtscope.core.citations import Citation, Cited, paragraph
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import on_command_line, option

OUTCOME = {"time": "os_months", "event": "status"}


@pytest.mark.parametrize(
    ("arguments", "in_python", "typed"),
    [
        (["time_unit"], "time_unit=", "--time-unit"),
        (["where", "age>60"], "where='age>60'", "--where 'age>60'"),
        (["time", ["a", "b"]], "time=['a', 'b']", "--time a,b"),
        (["event_values", 2], "event_values=2", "--event-value 2"),
        (["pool", True], "pool=True", "--pool"),
        (["single_cell", False], "single_cell=False", "--bulk"),
    ],
)
def test_each_front_end_spells_an_option_its_own_way(arguments, in_python, typed):
    assert option(*arguments) == in_python
    with on_command_line():
        assert option(*arguments) == typed


def test_notes_and_citations_survive_pickling_and_joining():
    note = pickle.loads(pickle.dumps(caution("code", "Text.").about("A")))
    assert (note, note.code, note.level) == ("A: Text.", "code", "caution")
    assert Note("code", "Text.").level == "information"
    work = Citation("Cox 1972", "Cox DR.")
    joined = pickle.loads(pickle.dumps(paragraph(Cited(f"By {work}.", work), "", "Plain.", Cited("Again.", work))))
    assert (joined, joined.works) == ("By Cox 1972. Plain. Again.", (work,))


def test_keywords_are_checked_shown_and_described(simulated):
    with pytest.raises(TypeError, match="time_units"):
        emtscope.survival(simulated[1], **OUTCOME, time_units="days")
    with pytest.raises(emtscope.InputError, match="repeats= must be one of stop, first"):
        emtscope.survival(simulated[1], **OUTCOME, repeats="last")
    assert "event_values" in inspect.signature(emtscope.survival).parameters
    assert emtscope.survival.__doc__.index("\nevent_values\n") < emtscope.survival.__doc__.index("\nReturns\n")
    assert list(emtscope.survival(simulated[1], **OUTCOME, covariates="age").cox.terms["term"]) == ["age"]


def test_a_caution_is_raised_once_at_the_callers_line(simulated):
    table = simulated[1].assign(votes=simulated[1]["age"], risk="high", training=True)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        result = emtscope.survival(table, **OUTCOME, covariates=["votes"])
    (warning,) = [one for one in raised if one.message.note.code == "training-patients"]
    assert warning.filename == __file__
    assert warning.message.note in result.summary()


def test_a_result_records_the_files_that_it_came_from(simulated, write, tmp_path):
    path = write(simulated[1], "patients.tsv")
    result = pickle.loads(pickle.dumps(emtscope.survival(path, **OUTCOME)))
    record = json.loads((result.write(tmp_path / "out", report=False) / "run.json").read_text())
    assert [entry["path"] for entry in record["inputs"]] == [str(path)]
