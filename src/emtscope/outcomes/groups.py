"""Compare scores across groups of samples."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd

from emtscope.clinical.columns import level_key
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.outcomes.group_tests import DUNNETT, GroupTest, are_small, dunnett, matched, suited_test
from emtscope.stats.multiple import holm

FEWEST_IN_GROUP = 2
_MOST_GROUPS_IN_PAIRS = 10
_CONTROL = re.compile(
    r"((sh|si|sg)[ _-]?)?(control|ctrl?|scr(ambled?)?|ntc?|nc)|untreated|vehicle|dmso|mock|parental|normal|wt|"
    r"wild.?type|baseline|([dt]|day|week)?[ _]?0(\.0)?[ _]?(min|h|hours?|d|days?|[nuµ]m)?"
)


@dataclass(frozen=True)
class GroupComparison:
    """Scores by the variable ``by``: the ``values`` that were compared, their ``summary``, and the ``tests``."""

    by: str
    values: pd.DataFrame
    """By patient, the column ``group``, then a column a score."""
    summary: pd.DataFrame
    tests: pd.DataFrame
    notes: tuple[Note, ...]
    control: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    """What a figure's axis calls each score, if not by its name."""

    def tested_medians(self, score: str) -> pd.Series:
        """Give the medians of the groups that are large enough to be tested."""
        rows = self.summary[(self.summary["score"] == score) & (self.summary["n"] >= FEWEST_IN_GROUP)]
        return rows.set_index("group")["median"]

    def against_control(self, score: str) -> pd.Series:
        """Give Dunnett's p by group; empty if that test was not made."""
        rows = self.tests[(self.tests["score"] == score) & (self.tests["test"] == DUNNETT)]
        return rows["p"].set_axis(self.tested_medians(score).index.drop(self.control) if len(rows) else [])


def control_group(group: pd.Series, stated: str | None) -> str | None:
    """Give the level that was ``stated``, or else the only one named like a control or like time or dose zero."""
    levels = {level_key(str(level)): level for level in group.cat.categories}
    if stated is None:
        found = [level for level in levels.values() if _CONTROL.fullmatch(str(level).lower())]
        return found[0] if len(found) == 1 else None
    if level_key(str(stated)) not in levels:
        raise InputError(
            f"{option('control')} takes a value of '{shorten(group.name)}': {listing(levels.values(), 10)}."
        )
    return levels[level_key(str(stated))]


def compare_groups(
    scores: pd.DataFrame, group: pd.Series, patient: pd.Series | None, control: str | None = None
) -> GroupComparison:
    """Test each column of ``scores`` across all groups, then across each pair; small groups against a ``control``.

    A patient's samples in one group are averaged. Where most patients stand in every group, the tests are matched.
    Without ``patient`` the rows are cells, which are not independent of each other, and are only summarised.
    """
    rows = scores.reset_index(drop=True).assign(group=group.array)[group.notna().to_numpy()]
    if patient is None:
        values = rows.assign(patient=rows.index)
    else:
        values = (
            rows.assign(patient=patient.to_numpy()[rows.index])
            .groupby(["group", "patient"], observed=True)
            .mean()
            .reset_index()
        )
    values["group"] = values["group"].cat.remove_unused_categories()
    notes = []
    if len(values) < len(rows):
        notes.append(Note("samples-averaged", "Samples of one patient in one group were averaged."))
    if patient is None:
        notes.append(
            Note(
                "cells-not-tested",
                "The groups are not tested, as cells of one sample are not independent. "
                f"A test needs two samples in each group, named by {option('by')}.",
            )
        )
    elif len(single := values["group"].value_counts().loc[lambda size: size < FEWEST_IN_GROUP]):
        notes.append(Note("groups-of-one", f"Groups of one sample are left out of the tests: {listing(single.index)}."))

    summaries, tests = [], []
    for score in scores:
        by_group = values.groupby("group", observed=True)[score]
        quartiles = {name: by_group.quantile(q) for name, q in (("median", 0.5), ("q1", 0.25), ("q3", 0.75))}
        summaries.append(pd.DataFrame({"score": score, "n": by_group.count(), **quartiles, "mean": by_group.mean()}))
        if patient is None:
            continue
        samples = {
            name: part.set_index("patient")[score].dropna()
            for name, part in values.groupby("group", observed=True)
            if part[score].count() >= FEWEST_IN_GROUP
        }
        if len(samples) > 1:
            tests += [(score, *row) for row in _tests(samples, control)]
    table = pd.DataFrame(tests, columns=["score", "comparison", *GroupTest._fields, "p_holm"])
    if values["patient"].duplicated().any() and not table["matched"].all():
        notes.append(
            caution(
                "patients-in-several-groups",
                "Some patients stand in several groups; too few to match, so their samples count as independent.",
            )
        )
    summary = pd.concat(summaries).reset_index()[["score", "group", "n", "median", "q1", "q3", "mean"]]
    return GroupComparison(
        str(group.name), values.set_index("patient"), summary, table.drop(columns="matched"), tuple(notes), control
    )


def _tests(samples: dict[str, pd.Series], control: str | None) -> list[tuple[object, ...]]:
    """Give the test of all groups, then of each pair with its p corrected for their number."""
    everyone = list(samples.values())
    rows: list[tuple[object, ...]] = [("all", *suited_test(everyone), np.nan)]
    if len(samples) == 2:
        return rows
    pairs = list(combinations(samples, 2)) if len(samples) <= _MOST_GROUPS_IN_PAIRS else []
    if control in samples and are_small(everyone) and matched(everyone) is None:
        treated = {name: sample for name, sample in samples.items() if name != control}
        found = dunnett(list(treated.values()), samples[control])
        rows += [(f"{control} vs {name}", *test, test.p) for name, test in zip(treated, found, strict=True)]
        pairs = [pair for pair in pairs if control not in pair]
    found = [suited_test([samples[a], samples[b]]) for a, b in pairs]
    adjusted = holm(np.array([test.p for test in found]))
    return rows + [(f"{a} vs {b}", *test, p) for (a, b), test, p in zip(pairs, found, adjusted, strict=True)]
