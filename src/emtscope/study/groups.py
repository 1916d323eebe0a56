"""The scores across groups of samples, and whether it is the lead score or stroma that sets the groups apart."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.clinical.patients import labelled_like_tumours
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.wording import count, shorten
from emtscope.outcomes.group_tests import are_small, matched
from emtscope.outcomes.groups import FEWEST_IN_GROUP, GroupComparison, compare_groups
from emtscope.report.result import Result
from emtscope.scores.method import ScoreMethod
from emtscope.stats.partial_f import PartialF, partial_f
from emtscope.stats.ranks import midranks
from emtscope.study.section import StudyInputs, StudySection
from emtscope.study.stromal_content import StromalContent


@dataclass(frozen=True)
class StudyGroups(
    Result, command="study", title="Scores by group", presenter="emtscope.study.groups_report:groups_report"
):
    """The ``comparison`` of all scores, and the ``main`` ones, which the findings are about; the first leads.

    Attributes
    ----------
    together
        The tests of the lead score and of stroma, each allowing for the other; None without stroma.
    uncertainty
        That of the lead score in one tumour, or zero if it states none.
    """

    comparison: GroupComparison
    main: Mapping[str, ScoreMethod]
    stroma: StromalContent | None
    together: pd.DataFrame | None
    uncertainty: float
    of_one_tissue: bool


def _run(inputs: StudyInputs, groups: pd.Series) -> StudyGroups:
    by, tumours, stroma = shorten(groups.name), inputs.described, inputs.stroma
    if groups.isna().all() or inputs.lead is None:
        raise NotComputableError(f"no scored sample has a value in '{by}'.")
    inherited = labelled_like_tumours(~tumours, groups)
    left_out = {
        ("normal-tissue sample", "labelled like tumours"): inherited.sum(),
        ("sample", f"without a value in '{by}'"): groups[tumours].isna().sum(),
    }
    notes = [
        Note("left-out", f"The groups leave out {count(n, noun)} {why}.") for (noun, why), n in left_out.items() if n
    ]
    if inputs.lead.of_cancer_cells and groups[~tumours & ~inherited].notna().any():
        told = f"Normal tissue has no cancer cells: there {inputs.lead.spoken} describes the normal epithelium."
        notes.append(caution("normal-epithelium", f"{told} That use of it is untested."))
    values = inputs.scores.table[list(inputs.testable)]
    labels = {name: method.axis_label for name, method in inputs.testable.items()}
    if stroma is not None:
        values, labels[stroma.name] = values.assign(**{stroma.name: stroma.values.array}), stroma.axis_label
    comparison = compare_groups(values, groups.mask(inherited), inputs.patients, inputs.control)
    return StudyGroups(
        replace(comparison, labels=labels),
        inputs.main,
        stroma,
        None if stroma is None else _together(comparison, inputs.lead.name, stroma.name),
        0 if inputs.lead_spread is None else inputs.lead_spread.uncertainty,
        inputs.tissues is None,
        notes=(*notes, *comparison.notes),
    )


def _together(comparison: GroupComparison, first: str, second: str) -> pd.DataFrame | None:
    """Test each of two columns with the other in the model, ranked and matched as their tests alone would be."""
    rows = comparison.values.dropna(subset=[first, second])
    rows = rows[rows.groupby("group", observed=True)["group"].transform("size") >= FEWEST_IN_GROUP]
    if first == second or len(samples := [part for _, part in rows.groupby("group", observed=True)[first]]) < 2:
        return None
    values = {
        name: rows[name].to_numpy() if are_small(samples) else midranks(rows[name].to_numpy())
        for name in (first, second)
    }
    subject = np.zeros(len(rows), int) if matched(samples) is None else pd.factorize(rows.index)[0]
    group = pd.factorize(rows["group"])[0]
    tests = [
        (name, other, len(rows), *partial_f(values[name], values[other], group, subject))
        for name, other in ((first, second), (second, first))
    ]
    table = pd.DataFrame(tests, columns=["score", "allowing_for", "n", *PartialF._fields])
    return table if table["p"].notna().all() else None


SECTION = StudySection("groups", ["groups"], _run, "No groups were compared")
