"""The independent units of an experiment, and the terms for which its tests allow. A cell is never a unit."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.cells.verdicts import FEWEST_CELLS, SHARES, sample_verdicts
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.study.section import StudyInputs

POOLED = "samples-pooled"
_MOST_SERIES = 8


class Units(NamedTuple):
    """A row for each unit: what it is, and its mean ``values``."""

    design: pd.DataFrame
    """``group level sample replicate n``; ``n`` counts its cells, or its bulk samples."""
    values: pd.DataFrame
    of_row: np.ndarray
    """The unit of each cell or bulk sample, or -1."""
    names: dict[str, str]
    """The user's names of the columns ``sample`` and ``replicate``."""


def units_of(inputs: StudyInputs, level: pd.Series, columns: list[pd.DataFrame], notes: list[Note]) -> Units:
    """Average the cells of a sample, or the samples of a patient, within each level."""
    states, noun = inputs.scores.cells, inputs.cohort.facts.observation
    keys = pd.DataFrame({"group": _groups(inputs, level, notes), "level": level})
    sample, replicate = _sample_and_replicate(inputs, level)
    keys["sample"] = level if sample is None else sample
    keys["replicate"] = "" if replicate is None else replicate
    wanted = inputs.described & (True if states is None else states.described)
    placed = keys.notna().all(axis=1).to_numpy()
    if unplaced := int((wanted & ~placed).sum()):
        told = f"The course leaves out {count(unplaced, noun)} without a level, sample, replicate or group."
        notes.append(Note("left-out", told))
    if inputs.cohort.facts.single_cell and sample is not None and _too_thin(keys[wanted & placed]):
        told = f"Most {noun}s are in samples with under {FEWEST_CELLS} at their level, so the samples are pooled, and "
        notes.append(caution(POOLED, f"{told}nothing is tested. Name larger ones with {option('replicate')}."))
        keys, sample, replicate = keys.assign(sample=level, replicate=""), None, None
    grouped = keys[wanted & placed].groupby(list(keys), observed=True)
    design = grouped.size().rename("n").reset_index().astype({"sample": object, "replicate": object})
    enough = design["n"].to_numpy() >= (FEWEST_CELLS if inputs.cohort.facts.single_cell else 1)
    if not enough.all():
        told = f"The course leaves out {count((~enough).sum(), 'mean')} of under {FEWEST_CELLS} {noun}s."
        notes.append(Note("left-out", told))
    if not inputs.cohort.facts.single_cell and (design["n"] > 1).any() and sample is not None:
        notes.append(Note("samples-averaged", f"Samples of one '{shorten(sample.name)}' at one level were averaged."))
    of_row = np.full(len(keys), -1)
    of_row[wanted & placed] = np.where(enough, enough.cumsum() - 1, -1)[grouped.ngroup().to_numpy()]
    unit = pd.Categorical.from_codes(of_row, range(enough.sum()))
    values = pd.concat([part.groupby(unit, observed=False).mean().reset_index(drop=True) for part in columns], axis=1)
    if states is not None and states.kind == "cells" and enough.any():
        values[SHARES] = sample_verdicts(states.table, pd.Series(unit))[SHARES].to_numpy()
    named = {"sample": sample, "replicate": replicate}
    names = {role: str(column.name) for role, column in named.items() if column is not None}
    return Units(design[enough].reset_index(drop=True), values, of_row, names)


def _too_thin(keys: pd.DataFrame) -> bool:
    sizes = keys.groupby(list(keys), observed=True).size()
    return sizes[sizes < FEWEST_CELLS].sum() > len(keys) / 2


def series_of(design: pd.DataFrame, notes: list[Note]) -> dict[str, np.ndarray]:
    """Give the units of each group's course. A group with only the first level, such as untreated cells, starts all."""
    first, by_group = (
        design["level"].cat.codes == design["level"].cat.codes.min(),
        design.groupby("group", observed=True),
    )
    held = by_group["level"].nunique()
    starts = first & design["group"].isin(held.index[held == 1])
    series = {}
    for group in held.index[held > 1]:
        own = design["group"] == group
        series[str(group)] = np.flatnonzero(own if (own & first).any() else own | starts)
    used = np.isin(design.index, np.concatenate([[], *series.values()]))
    if len(unused := design["group"][~used].unique()) and series:
        notes.append(Note("left-out", f"The course leaves out the groups with one level only: {listing(unused)}."))
    return series


def blocks_of(design: pd.DataFrame, notes: list[Note]) -> list[str]:
    """Name the columns that need a term: a replicate or batch, and samples or patients seen at several levels."""
    repeated = design.groupby("sample")["level"].transform("nunique") > 1
    blocks = ["sample"] * bool(repeated.mean() >= 0.5)
    if repeated.any() and not blocks:
        told = "Some patients or samples stand at several levels; too few to match, so they count as independent."
        notes.append(caution("patients-in-several-groups", told))
    within_samples = blocks and design.groupby("sample")["replicate"].nunique().max() == 1
    return blocks + ["replicate"] * (design["replicate"].nunique() > 1 and not within_samples)


def _sample_and_replicate(inputs: StudyInputs, level: pd.Series) -> tuple[pd.Series | None, pd.Series | None]:
    sample, replicate = (
        None if one is None else one.reset_index(drop=True) for one in (inputs.patients, inputs.replicate)
    )
    if not inputs.cohort.facts.single_cell and sample is not None:
        # One donor of all the cultures does not make them one.
        own = pd.Series(inputs.scores.table.index, name="sample")
        sample = own if sample.nunique() < 2 or sample.is_unique else sample.rename(sample.name or "patient")
    if replicate is None:
        return sample, None
    if level.groupby(replicate, observed=True).nunique().max() <= 1:
        # No replicate has two levels: it is the unit, and can have no term.
        return replicate, None
    pooled = sample is None or replicate.groupby(sample, observed=True).nunique().max() > 1
    # One sample of a time course holds only a part of a pseudotime, and its replicate all of it.
    pooled |= inputs.course is not None and inputs.course.continuous
    return (replicate if pooled and inputs.cohort.facts.single_cell else sample), replicate


def _groups(inputs: StudyInputs, level: pd.Series, notes: list[Note]) -> pd.Series | str:
    if inputs.groups is None:
        return ""
    groups = inputs.groups.reset_index(drop=True)
    courses = (level.groupby(groups, observed=True).nunique() > 1).sum()
    if courses > _MOST_SERIES:
        told = f"The course pools the groups of '{shorten(groups.name)}', as they are over {_MOST_SERIES}. "
        notes.append(caution("groups-pooled", f"{told}Choose among them with {option('where')}."))
    return groups if 0 < courses <= _MOST_SERIES else ""
