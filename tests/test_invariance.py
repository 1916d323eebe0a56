"""The methods, changes and bounds of validation/invariance.py, on 50 colon tumours and two variants of each change."""

from pathlib import Path

import pytest

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[1] / "validation")
    import invariance as suite


@pytest.fixture(scope="module")
def colon(reference):
    return suite.Cohort(reference, "colon", 50)


@pytest.mark.parametrize("method", suite.METHODS, ids=lambda method: method.name)
def test_a_result_stays_put_or_is_withheld(colon, method):
    for result in method.results:
        assert suite.unchanged(colon, method.name)[result].notna().to_numpy().mean() > 0.3, result
    faults = [
        (change.title, found)
        for change in method.changes
        for found in suite.measure(colon, method, change, most=2)
        if found.size > found.allowed or (found.withheld > change.most_changed and not change.may_withhold)
    ]
    assert not faults
