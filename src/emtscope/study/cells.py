"""Single cells across groups. Samples or patients, never cells, are the units of a test."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from emtscope.cells.samples import sample_column
from emtscope.cells.states import TAN_SHARE, CellStates
from emtscope.cells.verdicts import FEWEST_CELLS, SHARES, sample_verdicts
from emtscope.clinical.columns import column_named, levels
from emtscope.clinical.patients import patient_column
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.wording import all_of, count, number, p_value, shorten
from emtscope.outcomes.groups import FEWEST_IN_GROUP, GroupComparison, compare_groups
from emtscope.outcomes.report import group_tests
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section, Table
from emtscope.report.result import Result
from emtscope.scores.of_cells import CELL_SCORES
from emtscope.study.section import StudyInputs, StudySection

SHARE_LABELS = dict(zip(SHARES, ("Share of E cells", "Share of hybrid cells", "Share of M cells"), strict=True))
_MOST_DRAWN = 3
# Cells of different clusters do share droplets.
_KIND_OF_CELL = re.compile(r"(?i)clust|leiden|louvain|snn_res|cell.?type|annot|state|phase|call")


@dataclass(frozen=True)
class CellGroups(Result, command="study", title="Cells by group", presenter=f"{__name__}:_report"):
    """The ``means`` of each sample or patient in each group, and their ``comparison``.

    Where too few ``units`` allow no test, the comparison summarises the cells themselves. ``labels`` names the scores
    that the findings are about, the leading one first.
    """

    comparison: GroupComparison
    means: pd.DataFrame
    units: str | None
    labels: Mapping[str, str]
    cells: CellStates | None
    groups: pd.Series


def sample_columns(table: pd.DataFrame, by: Sequence[str], conditions: Sequence[str | None]) -> Sequence[str]:
    """Let the conditions stand for the samples where nothing else names them: conditions share no droplet."""
    if by or sample_column(table) is not None:
        return by
    named = (name for name in conditions if name is not None and not _KIND_OF_CELL.search(name))
    return [name for name in named if column_named(table, name) is not None]


def independent_units(table: pd.DataFrame, patient: str | None, states: CellStates | None) -> pd.Series | None:
    """Give each cell's patient, if there are several; else its sample, if a column names that."""
    if (column := patient or patient_column(table)) is not None:
        patients = levels(table, column, most=None).reset_index(drop=True)
        if patient or patients.nunique() > 1:
            return patients
    return None if states is None or states.samples.name is None else states.samples


def leading_scores(inputs: StudyInputs) -> list[str]:
    """Give the main scores of cells in the order in which they lead."""
    order, states = [inputs.scores.stated_lead, *CELL_SCORES], inputs.scores.cells
    main = sorted(inputs.main, key=lambda name: order.index(name) if name in order else len(order))
    # A spot's position is no state.
    return [name for name in main if states is None or states.kind != "spots" or name not in ("position", TAN_SHARE)]


def _run(inputs: StudyInputs, groups: pd.Series) -> CellGroups:
    states, groups, scores = inputs.scores.cells, groups.reset_index(drop=True), inputs.testable
    used = groups.notna().to_numpy() & (True if states is None else states.described)
    if not used.any() or not scores:
        raise NotComputableError(f"no scored cell has a value in '{shorten(groups.name)}'.")
    values = inputs.scores.table[list(scores)].reset_index(drop=True)
    means, notes = _means(values, groups.where(used), inputs.patients, states), list[Note]()
    enough = means[means["cells"] >= FEWEST_CELLS]
    units = None
    if inputs.patients is not None and (enough["group"].value_counts() >= FEWEST_IN_GROUP).sum() > 1:
        units, tested = str(inputs.patients.name), enough.filter([*scores, *SHARES])
        comparison = compare_groups(tested, enough["group"].rename(groups.name), enough["sample"], inputs.control)
        if few := len(means) - len(enough):
            said = f"The tests leave out {count(few, 'mean')} of under {FEWEST_CELLS} cells."
            notes.append(Note("left-out", said))
    else:
        comparison = compare_groups(values, groups.where(used), None, inputs.control)
    main = leading_scores(inputs)
    comparison = replace(comparison, labels={name: one.axis_label for name, one in scores.items()} | SHARE_LABELS)
    labels = {name: scores[name].label for name in main or scores}
    return CellGroups(comparison, means, units, labels, states, groups, notes=(*notes, *comparison.notes))


def _means(values: pd.DataFrame, groups: pd.Series, units: pd.Series | None, states: CellStates | None) -> pd.DataFrame:
    """Give a row to each unit in each group: its cells, their mean scores, and the shares of their states."""
    keys = [groups.rename("group"), (groups if units is None else units).rename("sample")]
    grouped = values.groupby(keys, observed=True)
    means = pd.concat([grouped.size().rename("cells"), grouped.mean()], axis=1).reset_index()
    if states is not None and states.kind == "cells":
        rows = pd.Categorical.from_codes(grouped.ngroup().fillna(-1).astype(int), range(len(means)))
        means[SHARES] = sample_verdicts(states.table, pd.Series(rows))[SHARES].to_numpy()
    return means.astype({"sample": object})[["sample", *means.columns.drop("sample")]]


def _report(result: CellGroups) -> Report:
    comparison, states = result.comparison, result.cells
    noun = "spot" if states is not None and states.kind == "spots" else "cell"
    which = "those called E, E/M or M" if states is not None and states.kind == "cells" else "all"
    averaged = (
        f"{noun.title()}s ({which}) were averaged within each '{shorten(result.units)}' and group, and those means"
    )

    def sections() -> list[Section]:
        from emtscope.cells.sections import planes_picture
        from emtscope.outcomes.sections import groups_section

        text = [f"{averaged} were tested."] if result.units else list(comparison.notes)
        section = groups_section(comparison, list(result.labels)[:_MOST_DRAWN], text)
        point = f" Points are means by '{shorten(result.units, 30)}'." if result.units else f" Points are {noun}s."
        pictures = [replace(picture, caption=picture.caption + point) for picture in section.pictures]
        if states is not None and states.table["e_axis"].count():
            pictures.append(planes_picture(states, result.groups, "planes_by_group"))
        table = Table("The means of each sample in each group.", result.means, "sample_means.tsv")
        return [replace(section, pictures=pictures, tables=[table, *section.tables])]

    tables = {"groups": comparison.summary, "group_tests": comparison.tests, "sample_means": result.means}
    methods = [f"{averaged} were the units of the tests.", group_tests(comparison)] if len(comparison.tests) else []
    return Report(tables, [_finding(result)], sections, methods)


def _finding(result: CellGroups) -> Finding:
    comparison, (lead, label) = result.comparison, next(iter(result.labels.items()))
    by, tests = shorten(comparison.by), comparison.tests.drop_duplicates("score").set_index("score")
    question = f"Do the groups of '{by}' differ?"
    means = comparison.summary[comparison.summary["score"] == lead].dropna(subset="mean").sort_values("mean")
    if lead in tests.index:
        means = means[means["n"] >= FEWEST_IN_GROUP]
    told = [f"{number(row.mean)} in {shorten(row.group, 30)}" for row in means.itertuples()]
    label = "position" if lead == "position" else label
    said = f"the mean {label} " + (f"is {all_of(told)}" if len(told) < 4 else f"runs from {told[0]} to {told[-1]}")
    if lead not in tests.index:
        detail = "The cells of one sample are not independent, and a test of cells would find any two samples apart."
        return Finding(f"That cannot be tested without two samples a group; {said}.", detail, question, "groups")
    test, names = tests.loc[lead], {**result.labels, **SHARE_LABELS}
    verdict = "Yes" if test["p"] < SIGNIFICANT else "Not clearly"
    unit = f"{test['test']} on {test['n']:,} means by '{shorten(result.units, 30)}'"
    others = [f"{names[name]}: {p_value(p)}" for name, p in tests["p"].items() if name in names and name != lead]
    detail = "; ".join(others) + ". These are not corrected for their number." if others else ""
    return Finding(f"{verdict}: {said} ({unit}, {p_value(test['p'])}).", detail, question, "groups")


SECTION = StudySection("groups", ["groups"], _run, "No groups were compared")
