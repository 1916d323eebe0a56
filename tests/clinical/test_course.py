import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emtscope import InputError
from emtscope.clinical.course import read_course


def course(values, order=()):
    return read_course(pd.DataFrame({"x": values}), "x", order, [])


@pytest.mark.parametrize(
    "written",
    [
        "0|0.5|2|16|72",
        "0|0,5|2|16",
        "untreated|30 min|8h|1d|36 hrs|1 week",
        "DMSO|50 pM|500 nM|1 uM|2.5 µM|10μM|1 mM",
        "vehicle|0p5uM|1e-5 M",
        "ctrl|500 pg/ml|5 ng/mL|1 µg/ml",
        "Day 0|Day 2|day 10|Week 2",
        "D-7|D-1|D0|D1|D14",
        "day-1|day-3|day-14",
        "T0|T4|T24",
        "0h|TGFB1_8h|TGFB1_1d",
        "A549_ctrl|A549_TGFb_5ng_8h|A549_TGFb_5ng_2d",
        "0uM_8h|0uM_1d",
        "0|30m|2h",
        "baseline|6m|1y",
        "3m|12m",
        "P2|P10",
        "none|0.1|1|10",
        "0 Gy|50 cGy|2 Gy",
        "0d|8h|7d|8h_rm|3d_rm",
        "0h|3d|washout",
        "control|low|medium|high",
        "pre|on|post",
        "untreated|TGFb",
    ],
)
def test_values_are_ordered_as_their_writer_meant(written):
    values = written.split("|")
    assert course(values[::-1] * 2).levels.cat.categories.tolist() == values


@given(st.lists(st.tuples(st.integers(1, 999), st.sampled_from(["min", " h", "d", " weeks"])), min_size=2, max_size=8))
def test_times_in_any_units_follow_the_clock(times):
    minutes = {f"{n}{unit}": n * {"min": 1, " h": 60, "d": 1440, " weeks": 10080}[unit] for n, unit in times}
    found = course(["untreated", *minutes]).levels.cat.categories[1:]
    assert [minutes[level] for level in found] == sorted(set(minutes.values()))


@pytest.mark.parametrize(
    "written",
    ["0|8h|24", "1 uM|5 ng/ml", "1w|1m|3d", "untreated|DMSO|1 uM", "untreated|0h|8h", "ctrl_8h|TGFb_8h|TGFb_1d",
     "8h_r1|8h_r2|1d_r1", "red|green|blue", "8h|1d|1d12h", "0-2h|2-4h", "0uM_8h|0uM_1d|1uM_8h", "0h_a|0h_b|8h_a"],
)  # fmt: skip
def test_an_unclear_order_stops_until_it_is_stated(written):
    values = written.split("|")
    with pytest.raises(InputError, match=r"unclear.*order="):
        course(values)
    assert course(values, values[::-1]).levels.cat.categories.tolist() == values[::-1]


def test_other_stops():
    with pytest.raises(InputError, match="decimals or thousands"):
        course(["10 nM", "1,000 nM"])
    with pytest.raises(InputError, match="lacks b"):
        course(["a", "b", "c"], ["a", "c"])
    with pytest.raises(InputError, match="needs two"):
        course(["8h", "8h", None])


def test_equal_amounts_are_one_level_and_removal_is_set_apart():
    found = course(["0", "1000 nM", "1 uM", "1 uM washout"])
    assert found.levels.cat.codes.tolist() == [0, 1, 1, 2]
    assert found.removed == ("1 uM washout",)


def test_an_ordered_category_is_believed_only_where_the_values_say_nothing():
    assert course(pd.Categorical(["b", "a", "c"], ["c", "a", "b"], ordered=True)).levels.cat.codes.tolist() == [2, 1, 0]
    assert course(pd.Categorical(["1d", "8h"], ordered=True)).levels.cat.codes.tolist() == [1, 0]


def test_many_times_stay_levels_but_ages_do_not():
    assert not course(np.repeat(range(15), 2)).continuous
    assert course([*range(40, 70), *range(50, 60)]).continuous


@pytest.mark.parametrize("kind", [float, str])
def test_a_pseudotime_is_cut_into_ranges_without_its_unreached_cells(kind):
    found = course([kind(value) for value in (*np.linspace(1, 0, 200), np.inf)])
    assert found.continuous
    assert found.levels.cat.codes.tolist() == [*np.repeat(range(9, -1, -1), 20), -1]
