"""Gather the tables of a manuscript for one cohort."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.clinical.derived import LABEL, LEVEL_LABELS, PER, PRODUCT_OF
from emtscope.clinical.design import is_factor
from emtscope.clinical.expressions import INTERACTION, call_in
from emtscope.clinical.outcome.read import Outcome
from emtscope.clinical.variables import Among, covariate, grouping
from emtscope.core.choices import Interval
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import shorten
from emtscope.outcomes.manuscript.characteristics import characteristics
from emtscope.outcomes.manuscript.flow import patient_flow
from emtscope.outcomes.manuscript.follow_up import follow_up, rates, usual_times
from emtscope.outcomes.manuscript.ratios import (
    RATIO_COLUMNS,
    SUBGROUP_COLUMNS,
    FullModel,
    side_by_side,
    within_subgroups,
)
from emtscope.outcomes.times import ShownUnit, Time, shown_unit, stated_time

EVERYONE = "all patients"
_RESCALING = ("sd", "log", "log2", INTERACTION)


class Naming(NamedTuple):
    """What a manuscript calls a variable, its levels, and the step of a number to which its ratio belongs."""

    label: str
    levels: Mapping[str, str]
    per: str
    product_of: tuple[str, ...]
    """The two sides, if it is a term of an interaction."""

    def level(self, level: object) -> str:
        """Give a level's name, or for a number its step."""
        return self.levels.get(level, level) if isinstance(level, str) else self.per


@dataclass(frozen=True)
class Requested:
    """What users asked to see beyond the model. Each series has a row for each sample."""

    described: Sequence[pd.Series] = ()
    subgroups: Sequence[pd.Series] = ()
    rates_at: Sequence[Time] = ()


@dataclass(frozen=True)
class ManuscriptTables:
    """The numbers behind the tables of a manuscript. Times are in the unit of the data.

    Attributes
    ----------
    flow
        How many were ``left_out`` for each ``reason``, and how many are ``remaining``.
    characteristics
        Table 1: a row for each variable, level and group, with the test of the groups.
    follow_up, rates
        Each group's median follow-up and median survival; and its survival at each ``time``.
    ratios
        Each variable's hazard ratios in the ``univariable`` and the ``multivariable`` model.
    subgroups
        The first variable's hazard ratio in each ``subgroup``, with ``p_interaction``.
    """

    by: str
    flow: pd.DataFrame
    characteristics: pd.DataFrame
    follow_up: pd.DataFrame
    rates: pd.DataFrame
    ratios: pd.DataFrame
    subgroups: pd.DataFrame
    unit: ShownUnit
    names: Mapping[str, Naming] = field(repr=False)
    notes: tuple[Note, ...]


def requested(
    table: pd.DataFrame,
    notes: list[Note],
    *,
    describe: Iterable[str],
    subgroups: Sequence[str],
    rates_at: Time | Sequence[Time],
    among: Among,
) -> Requested:
    """Read the columns of Table 1 and of the subgroups. Table 1 shows age itself where a model has sd(age)."""

    def unscaled(name: str) -> list[str]:
        if (call := call_in(table, name)) is None or call.form not in _RESCALING:
            return [name]
        return [inner for argument in call.arguments for inner in unscaled(argument)]

    factors = [grouping(table, name, notes, among=among) for name in subgroups]
    columns = [covariate(table, plain, notes, among=among) for name in describe for plain in unscaled(name)]
    times = [rates_at] if isinstance(rates_at, str | float | int) else list(() if rates_at is None else rates_at)
    return Requested(_each_once([*columns, *factors]), _each_once(factors), times)


def _each_once(columns: Sequence[pd.Series]) -> list[pd.Series]:
    """Of a column that was read both as a number and as groups, keep the last."""
    return list({column.name: column for column in columns}.values())


def manuscript_tables(
    outcome: Outcome,
    groups: pd.Series | None,
    model: FullModel | None,
    asked: Requested,
    read: Iterable[Note],
    *,
    strata: pd.Series | None = None,
    interval: Interval = "log",
) -> ManuscriptTables:
    """Make every table that the inputs allow. ``groups`` and ``strata`` have a value a used patient.

    ``read`` holds the notes of reading the data, which say what the conditions left out.
    """
    by, notes = "" if groups is None else str(groups.name), list[Note]()
    described = [column[outcome.used] for column in asked.described if column.name != by]
    subgroups = [factor[outcome.used] for factor in asked.subgroups]
    of_curves = [column for column in (groups, strata) if column is not None]
    in_curves = np.logical_and.reduce([np.ones(len(outcome.time), bool), *(c.notna().to_numpy() for c in of_curves)])
    members = {EVERYONE: in_curves}
    if groups is not None and groups[in_curves].nunique() > 1:
        held = groups[in_curves].cat.remove_unused_categories().cat.categories
        members |= {f"{by}={one}" if one == EVERYONE else one: in_curves & (groups == one).to_numpy() for one in held}
    times = sorted({stated_time(time, outcome, "rates_at") for time in asked.rates_at}) or usual_times(outcome)

    ratios, within = pd.DataFrame(columns=RATIO_COLUMNS), pd.DataFrame(columns=SUBGROUP_COLUMNS)
    if model is not None:
        ratios = side_by_side(model)
        if any(factor.name == model.variables[0].name for factor in subgroups):
            name = shorten(model.variables[0].name)
            raise InputError(
                f"'{name}' is what {option('subgroups')} compares within each subgroup. Name other columns."
            )
        within = within_subgroups(model, subgroups, notes) if subgroups else within
    modelled = [] if model is None else model.variables
    # Groups that are drawn but not modelled, as a score's classes are, keep nobody out of the model.
    in_flow = [c for c in of_curves if c is strata or not modelled or any(c.name == v.name for v in modelled)]
    return ManuscriptTables(
        by,
        patient_flow(outcome, read, in_flow, modelled),
        characteristics(described, members),
        follow_up(outcome, members, interval),
        rates(outcome, members, times, interval),
        ratios,
        within,
        shown_unit(outcome.time_unit, outcome.time.max()),
        {str(column.name): _naming(column) for column in (*described, *modelled, *of_curves)},
        tuple(notes),
    )


def _naming(column: pd.Series) -> Naming:
    is_flag = not is_factor(column) and set(column.dropna().unique()) == {0, 1}
    per = column.attrs.get(PER, "1 against 0" if is_flag else "per unit")
    label, levels = column.attrs.get(LABEL, str(column.name)), column.attrs.get(LEVEL_LABELS, {})
    return Naming(label, levels, per, column.attrs.get(PRODUCT_OF, ()))
