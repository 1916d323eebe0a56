"""A study's scores, gene sets and states along a time, a dose or a pseudotime."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.cells.states import CellStates
from emtscope.cells.verdicts import FEWEST_CELLS, SHARES, verdict
from emtscope.clinical.course import Course
from emtscope.core.errors import EmtscopeError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, shorten
from emtscope.report.result import Result
from emtscope.scores.method import ScoreMethod
from emtscope.stats.multiple import benjamini_hochberg
from emtscope.study.along.trends import between_groups, fit_course
from emtscope.study.along.units import POOLED, Units, blocks_of, series_of, units_of
from emtscope.study.cells import SHARE_LABELS, leading_scores
from emtscope.study.section import StudyInputs, StudySection

UNTESTABLE = ("confounded", POOLED)
"""The codes of the cautions that say why a design with replicates gets no test."""


@dataclass(frozen=True)
class Trend(Result, command="study", title="Scores along a course", presenter="emtscope.study.along.report:of_trend"):
    """The scores along the ``course``, for each ``group`` if there are several.

    Attributes
    ----------
    table, tests, shares
        The rows of ``trend.tsv``, ``trend_tests.tsv`` and, for cells with calls, ``state_shares.tsv``.
    units, series
        The independent samples with their means, and those of each group's course.
    main, sets, stroma
        The scores that the answers are about, the lead first; the gene sets; and the column of stroma, if any.
    terms
        The columns for which the model allows.
    of_cells
        The scores of each cell; None for bulk samples.
    """

    course: Course
    table: pd.DataFrame
    tests: pd.DataFrame
    shares: pd.DataFrame | None
    units: Units
    series: Mapping[str, np.ndarray]
    main: Mapping[str, ScoreMethod]
    sets: tuple[str, ...]
    stroma: str | None
    labels: Mapping[str, str]
    terms: tuple[str, ...]
    of_cells: pd.DataFrame | None
    cells: CellStates | None

    @property
    def along(self) -> str:
        """The name of the course's column."""
        return shorten(self.course.levels.name, 40)

    def levels_of(self, score: str, group: str) -> pd.DataFrame:
        """Give one score's rows of the ``table`` for one group, by level."""
        return self.table[(self.table["score"] == score) & (self.table["group"] == group)].set_index("level")

    def tests_of(self, score: str, group: str) -> pd.DataFrame:
        """Give one score's ``tests`` for one group, by name."""
        return self.tests[(self.tests["score"] == score) & (self.tests["group"] == group)].set_index("test")


def _run(inputs: StudyInputs, course: Course) -> Trend:
    notes, single_cell = list[Note](), inputs.cohort.facts.single_cell
    scores = inputs.scores.table[list(inputs.testable)].reset_index(drop=True)
    labels = {name: method.axis_label for name, method in inputs.testable.items()} | SHARE_LABELS
    if (stroma := inputs.stroma) is not None:
        scores[stroma.name], labels[stroma.name] = stroma.values.to_numpy(), stroma.axis_label
    sets = _set_scores(inputs, taken=[*labels, "group", "level", "sample", "replicate", "n"])
    units = units_of(inputs, course.levels, [part for part in (scores, sets) if part.shape[1]] or [scores], notes)
    series, tables, tests, terms = series_of(units.design, notes), [], [], dict[str, None]()
    for group, rows in series.items():
        design = units.design.iloc[rows]
        blocks = blocks_of(design, notes)
        terms |= dict.fromkeys(units.names[block] for block in blocks)
        fits = fit_course(units.values.iloc[rows], design["level"], [design[b] for b in blocks], course.removed)
        for levels, tested, confounded in fits:
            tables.append(levels.assign(group=group))
            tests.append(tested.assign(group=group))
            notes += [_confounded(course, [units.names[block] for block in blocks])] if confounded else []
    if not tables:
        scored = f"{FEWEST_CELLS} scored cells" if single_cell else "a scored sample"
        raise NotComputableError(f"no two levels of '{shorten(course.levels.name)}' have {scored} each.")
    order = {name: place for place, name in enumerate(units.values)}
    table, all_tests = (pd.concat(parts, ignore_index=True) for parts in (tables, tests))
    if len(series) > 1:
        reference = inputs.control if inputs.control in series else next(iter(series))
        all_tests = pd.concat(filter(len, [all_tests, between_groups(all_tests, str(reference))]), ignore_index=True)
    table, all_tests = (
        part.sort_values("score", key=lambda names: names.map(order), kind="stable", ignore_index=True)
        for part in (table, all_tests)
    )
    limits = {name: method.limits for name, method in inputs.testable.items()} | dict.fromkeys(SHARES, (0, 1))
    for name, (low, high) in limits.items():
        rows = table["score"] == name
        table.loc[rows, ["mean", "lower", "upper"]] = table.loc[rows, ["mean", "lower", "upper"]].clip(low, high)
    of_sets = all_tests[all_tests["score"].isin(sets.columns)].groupby(["test", "group"])["p"]
    all_tests["q"] = of_sets.transform(lambda p: benjamini_hochberg(p.to_numpy()))
    if table["p"].isna().all() and not any(note.code in UNTESTABLE for note in notes):
        notes.append(_unreplicated(single_cell, inputs.replicate))
    fitted = set(table["score"])
    main = leading_scores(inputs) if single_cell else list(inputs.main)
    return Trend(
        course,
        table,
        all_tests,
        _shares(units, series) if SHARES[0] in fitted else None,
        units,
        series,
        {name: inputs.testable[name] for name in main if name in fitted},
        tuple(name for name in sets if name in fitted),
        stroma.name if stroma is not None and stroma.name in fitted else None,
        labels,
        tuple(terms),
        scores if single_cell else None,
        inputs.scores.cells,
        notes=tuple(notes),
    )


def _set_scores(inputs: StudyInputs, taken: list[str]) -> pd.DataFrame:
    # The section on pathways says why sets cannot be scored.
    with suppress(EmtscopeError):
        if inputs.sets is not None:
            return inputs.set_scores.table.reset_index(drop=True).rename(
                columns={name: f"{name} (set)" for name in taken}
            )
    return pd.DataFrame()


def _shares(units: Units, series: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Average over the samples, so that one with many cells counts no more than the others."""
    tables, both = [], units.design.join(units.values[SHARES])
    for group, rows in series.items():
        by_level = both.iloc[rows].groupby("level", observed=True)
        table = by_level[SHARES].mean()
        table["verdict"] = [verdict(*shares) for shares in table.to_numpy()]
        tables.append(table.assign(samples=by_level.size(), cells=by_level["n"].sum(), group=group).reset_index())
    return pd.concat(tables, ignore_index=True).astype({"level": object})


def _confounded(course: Course, terms: list[str]) -> Note:
    named = all_of([f"'{shorten(term)}'" for term in terms])
    return caution(
        "confounded",
        f"The levels of '{shorten(course.levels.name)}' cannot be told from {named}, as some share none with the "
        "others. Their means are not adjusted, and nothing is tested.",
    )


def _unreplicated(single_cell: bool, replicate: pd.Series | None) -> Note:
    if replicate is not None:
        why = f"With '{shorten(replicate.name)}' as the replicate, no level is repeated"
    else:
        why = "No level has independent replicates"
    how = f" Cells of one sample are no replicates; if there are several samples, name them with {option('replicate')}."
    return caution("no-replicates", f"{why}, so there are no intervals and no p-values.{how * single_cell}")


SECTION = StudySection("trend", ["course"], _run, "The scores were not followed along the course")
