"""The quicker of the checks against other programs' answers."""

import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def checks(reference):
    return runpy.run_path(str(Path(__file__).parents[3] / "validation" / "dynamics.py"))


@pytest.mark.parametrize(("topic", "size"), [("courses", ()), ("cycles", ()), ("annealing", (1024,)), ("circuit", ())])
def test_the_reference_answers_are_matched(checks, topic, size):
    assert not [check for check in checks[topic](*size) if not check.departure <= check.allowed]


@pytest.mark.parametrize("name", ["toggle_A", "core6_exTGFB", "repressilator_A"])
def test_all_folds_and_hopf_points_of_auto_are_found(checks, name):
    counts = checks["folds"](name)
    assert counts["Found"] == counts["Points"]
