"""The scores across groups of samples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from emtscope.clinical.patients import labelled_like_tumours
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.wording import all_of, count, listing, number, p_value, shorten
from emtscope.outcomes.groups import GroupComparison, compare_groups
from emtscope.outcomes.report import group_tests
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section
from emtscope.report.result import Result
from emtscope.scores.method import ScoreMethod
from emtscope.study.section import StudyInputs, StudySection


@dataclass(frozen=True)
class StudyGroups(Result, command="study", title="Scores by group", presenter=f"{__name__}:_report"):
    """The ``comparison`` of all scores, and the ``main`` ones, which the findings are about."""

    comparison: GroupComparison
    main: Mapping[str, ScoreMethod]


def _run(inputs: StudyInputs, groups: pd.Series) -> StudyGroups:
    by, tumours = shorten(groups.name), inputs.described
    if groups.isna().all() or not inputs.testable:
        raise NotComputableError(f"no scored sample has a value in '{by}'.")
    inherited = labelled_like_tumours(~tumours, groups)
    left_out = {
        ("normal-tissue sample", "labelled like tumours"): inherited.sum(),
        ("sample", f"without a value in '{by}'"): groups[tumours].isna().sum(),
    }
    notes = [
        Note("left-out", f"The groups leave out {count(n, noun)} {why}.") for (noun, why), n in left_out.items() if n
    ]
    values = inputs.scores.table[list(inputs.testable)]
    comparison = compare_groups(values, groups.mask(inherited), inputs.patients, inputs.control)
    labels = {name: method.axis_label for name, method in inputs.testable.items()}
    return StudyGroups(replace(comparison, labels=labels), inputs.main, notes=(*notes, *comparison.notes))


def _report(result: StudyGroups) -> Report:
    comparison = result.comparison

    def sections() -> list[Section]:
        from emtscope.outcomes.sections import groups_section

        return [groups_section(comparison, list(result.main), comparison.notes)] if result.main else []

    tables = {"groups": comparison.summary, "group_tests": comparison.tests}
    methods = [group_tests(comparison)] if len(comparison.tests) else []
    return Report(tables, [_finding(comparison, result.main)], sections, methods)


def _finding(comparison: GroupComparison, main: Mapping[str, ScoreMethod]) -> Finding:
    """Say which of the main scores differ across the groups, and which groups are their extremes."""
    tests = comparison.tests[comparison.tests["score"].isin(main)].drop_duplicates("score")
    if tests.empty:
        return _untested(comparison, main)
    details, most_mesenchymal, against_control = [], dict[str, list[str]](), []
    for test in tests.itertuples():
        label = main[test.score].label
        detail = f"{label}: {test.test} {p_value(test.p)}"
        if test.p < SIGNIFICANT:
            medians = comparison.tested_medians(test.score) * main[test.score].direction
            most_mesenchymal.setdefault(shorten(medians.idxmax()), []).append(label)
            detail += f", from {shorten(medians.idxmin())} (most epithelial) to {shorten(medians.idxmax())}"
        details.append(detail + ".")
        if len(differing := comparison.against_control(test.score).loc[lambda p: p < SIGNIFICANT]):
            against_control.append(f"{label} at {listing(differing.index, 10)}")
    by, said = shorten(comparison.by), []
    if most_mesenchymal:
        told = "; ".join(f"{group} by {all_of(labels)}" for group, labels in most_mesenchymal.items())
        said.append(f"The groups of '{by}' differ. The most mesenchymal is {told}.")
    if against_control:
        said.append(f"Different from {shorten(comparison.control)} by Dunnett's test: {'; '.join(against_control)}.")
    return Finding(" ".join(said) or f"No score differs clearly across '{by}'.", " ".join(details))


def _untested(comparison: GroupComparison, main: Mapping[str, ScoreMethod]) -> Finding:
    by, summary = shorten(comparison.by), comparison.summary
    if summary["group"].nunique() < 2 or not main:
        return Finding(f"The scores cannot be compared across '{by}': that needs two groups of two or more.")
    *_, last = main.values()
    medians = summary[summary["score"] == last.name].dropna().sort_values("median")
    told = listing((f"{shorten(row.group, 30)} {number(row.median)}" for row in medians.itertuples()), 10)
    return Finding(f"Median {last.label} by '{by}', without a test: {told}.", " ".join(comparison.notes))


SECTION = StudySection("groups", ["groups"], _run, "No groups were compared")
