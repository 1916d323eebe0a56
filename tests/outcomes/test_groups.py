"""The tests of groups, against R 4.2 and against their own promise of 5% false positives."""

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope.outcomes.group_tests import suited_test
from emtscope.outcomes.groups import compare_groups, control_group

VALUES = {"DMSO": [1.0, 1.4, 0.7], "low": [1.9, 1.2, 1.6], "high": [3.1, 2.2, 4.0]}


def compared(groups, *, patients=None, control=None):
    names = pd.Series([name for name, values in groups.items() for _ in values], name="arm")
    group, scores = names.astype(pd.CategoricalDtype(list(groups))), np.concatenate(list(groups.values()))
    patients = pd.Series(range(len(names)) if patients is None else patients)
    found = compare_groups(pd.DataFrame({"mu": scores}), group, patients, control_group(group, control))
    return found.tests.set_index("comparison")


def test_triplicates_are_tested_against_their_control():
    tests = compared(VALUES)
    assert tests["test"].tolist() == ["Brown-Forsythe ANOVA", "Dunnett", "Dunnett", "Welch t"]
    assert tests["p"].tolist() == pytest.approx([0.041946, 0.482056, 0.009443, 0.083205], abs=5e-4)
    assert compared(VALUES, control="HIGH").index[1:].tolist() == ["high vs DMSO", "high vs low", "DMSO vs low"]
    with pytest.raises(emtscope.InputError, match="DMSO, low"):
        compared(VALUES, control="none")


def test_the_same_donors_in_every_group_are_matched():
    tests = compared(VALUES, patients=[1, 2, 3] * 3)
    assert tests["test"][:2].tolist() == ["repeated-measures ANOVA", "paired t"]
    assert tests["p"][:2].tolist() == pytest.approx([0.038769, 0.283023], abs=1e-6)


def test_larger_groups_keep_rank_tests():
    groups = {"a": np.arange(8.0), "b": np.arange(8) * 2.0 + 1}
    assert compared(groups)["test"].item() == "Mann-Whitney"
    assert compared(groups, patients=[*range(8)] * 2)["test"].item() == "Wilcoxon signed-rank"


def test_groups_without_spread_get_no_p():
    assert compared({"control": [0.0, 0.0], "b": [1.0, 1.0], "c": [2.0, 2.0]})["p"].isna().all()


@pytest.mark.parametrize("groups", [2, 9])
def test_like_triplicates_seldom_differ(groups):
    draws, donors = np.random.default_rng(0).normal(size=(300, groups, 3)), np.arange(3 * groups).reshape(-1, 3)
    p = [suited_test(list(map(pd.Series, draw, donors))).p for draw in draws]
    assert np.mean(np.array(p) < 0.05) < 0.07
