"""A marker's value for each patient, and who is positive at a cut."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, column_named, numbers, place
from emtscope.clinical.design import is_factor
from emtscope.clinical.patients import advice_on_patients, patients_of, tissue_kinds
from emtscope.clinical.variables import measured, measured_column
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import either, option
from emtscope.core.wording import count, number, shorten
from emtscope.markers.choices import Positive

MOST_CUTS = 200
_Values = TypeVar("_Values", np.ndarray, pd.Series)


@dataclass(frozen=True)
class Marker:
    """A marker's name, and whether its low or its high values are ``positive``: expected to be the risky ones."""

    name: str
    positive: Positive
    stated: bool
    """Whether that direction was given, and is not just the default."""

    def is_positive(self, values: _Values, cut: float) -> _Values:
        """Tell who is positive: strictly below the cut, or at or above it."""
        return values < cut if self.positive == "low" else values >= cut

    def oriented(self, values: pd.Series) -> pd.Series:
        """Turn a marker of two values round if the lower is the positive one, so that it is the one compared."""
        if self.positive == "high" or values.nunique() != 2:
            return values
        if is_factor(values):
            return values.cat.reorder_categories(values.cat.categories[::-1])
        return (values < values.max()).rename(self.label(values.max()))

    def risky(self, form: pd.Series) -> np.ndarray | None:
        """Give numbers that rise with the risk expected of a cut or ``oriented`` marker; None for many categories."""
        if form.nunique() == 2:
            return form.factorize(sort=True)[0]
        if is_factor(form):
            return None
        return form.to_numpy(float) * (1 if self.positive == "high" else -1)

    def label(self, cut: float | None) -> str:
        """Give 'CDH1 < 0.85', or the name alone without a cut."""
        name = shorten(self.name, 30)
        return name if cut is None else f"{name} {'<' if self.positive == 'low' else '≥'} {cut:.10g}"


def directed(name: object, positive: Positive | None, notes: list[Note] | None) -> Marker:
    """Fix the direction before any outcome is seen; ``notes``, if given, learn of a default."""
    if positive is None and notes is not None:
        notes.append(
            Note(
                "high-is-positive",
                f"High values of '{shorten(name)}' were taken as positive. For a marker that is lost, such as "
                f"E-cadherin, give {option('positive', 'low')}.",
            )
        )
    return Marker(str(name), positive or "high", positive is not None)


def cutpoints_command() -> str:
    """Name the analysis that searches for a cut."""
    return either("'emtscope marker cutpoints'", "emtscope.marker_cutpoints")


def checked_cuts(values: pd.Series, cuts: Sequence[float]) -> list[float]:
    """Give each cut once, having made sure that the marker varies and that every cut divides the patients."""
    name = shorten(values.name)
    if values.nunique() < 2:
        raise InputError(
            f"The marker '{name}' is constant among the {count(len(values), 'patient')} analysed, so it cannot "
            f"distinguish between them. Check {option('marker')} and {option('where')}."
        )
    chosen = list(dict.fromkeys(map(float, cuts)))
    if len(chosen) > MOST_CUTS:
        raise InputError(f"{option('cuts')} takes {MOST_CUTS} cuts at most. {cutpoints_command()} tries them all.")
    if chosen and is_factor(values):
        raise InputError(f"The marker '{name}' holds categories, which cannot be cut. Leave out {option('cuts')}.")
    for cut in chosen:
        if not values.min() < cut <= values.max():
            raise InputError(
                f"The cut {cut:g} leaves every patient on one side: '{name}' runs from {number(values.min())} to "
                f"{number(values.max())}. Choose {option('cuts')} within that range."
            )
    return chosen


def with_cores_averaged(
    table: pd.DataFrame, marker: str, area: str | None, patient: str | None, notes: list[Note]
) -> pd.DataFrame:
    """Give every core its patient's mean, weighted by ``area``. Normal tissue and metastases stay apart."""
    if area is None:
        return table
    values = measured(table, marker if marker.lower().startswith("linear(") else measured_column(table, marker), notes)
    equal = area.casefold() == "equal" and column_named(table, area) is None
    weights = pd.Series(1.0, table.index) if equal else numbers(table, area)
    if (wrong := (values.notna() & ~(weights >= 0)).to_numpy()).any():
        cells = cells_of(weights).fillna("nothing")
        raise InputError(
            f"{place(cells[wrong], cells[wrong].iloc[0])} holds {cells[wrong].iloc[0]} where the area of a measured "
            f"core is needed. Correct it, or weight all cores alike with {option('area', 'equal')}."
        )
    tissue = pd.DataFrame({"patient": patients_of(table, patient).to_numpy(), "kind": tissue_kinds(table)})
    group = tissue.groupby(["patient", "kind"], sort=False).ngroup().to_numpy()
    if patient is None and group.max(initial=0) + 1 == len(table):
        raise InputError(
            f"{option('area')} averages a patient's cores, but no two rows share a patient. Name it with "
            f"{option('patient')}."
        )
    known = (values.notna() & (weights > 0)).to_numpy()
    weight = np.where(known, weights, 0)
    # Counted from a patient's first core, equal cores average to exactly their value, which may lie on a cut.
    first = values.where(known).groupby(group).transform("first").to_numpy()
    with np.errstate(invalid="ignore"):
        shift = np.bincount(group, np.where(known, weight * (values - first), 0)) / np.bincount(group, weight)
    notes.append(
        Note(
            "cores-averaged",
            f"'{shorten(values.name)}' is the mean of each patient's cores"
            + ("" if equal else f", weighted by '{shorten(weights.name)}'")
            + f" ({count(known.sum(), 'core')} measured).",
        )
    )
    averaged = table.copy(deep=False)
    averaged[values.name] = first + shift[group]
    return averaged


def stop_for_cores(table: pd.DataFrame, values: pd.Series, patients: pd.Series) -> None:
    """Stop where the tissue that would stand for a patient has several values of the marker."""
    if patients.is_unique:
        return
    rows = pd.DataFrame({"patient": patients.array, "kind": tissue_kinds(table), "value": values.array})
    rows = rows[rows["kind"] == rows.groupby("patient")["kind"].transform("min")].dropna().drop_duplicates()
    if len(several := rows.loc[rows.duplicated("patient"), "patient"].unique()):
        raise InputError(
            f"'{shorten(values.name)}' has several values for {count(len(several), 'patient')}, such as "
            f"{shorten(several[0])}. Average tissue cores with {option('area', 'COLUMN')} or "
            f"{option('area', 'equal')}, or keep each patient's first with {option('repeats', 'first')}. "
            f"{advice_on_patients()}"
        )
