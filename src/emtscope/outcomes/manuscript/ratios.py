"""Hazard ratios of each variable by itself and beside the others, and of one variable within subgroups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.derived import PRODUCT_OF, products
from emtscope.clinical.design import complete_rows, held_levels
from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.wording import listing
from emtscope.outcomes.regression import FEW_EVENTS, CoxModel, cox_model
from emtscope.stats.multiple import holm

UNIVARIABLE, MULTIVARIABLE = "univariable", "multivariable"
_ESTIMATE = ["hr", "lower", "upper", "p"]
RATIO_COLUMNS = ["model", "variable", "level", "reference", "n", "events", *_ESTIMATE, "p_variable"]
SUBGROUP_COLUMNS = ["by", "subgroup", *RATIO_COLUMNS[1:-1], "chisq", "df", "p_interaction", "p_holm"]

# With fewer, the likelihood ratio finds interactions with random subgroups.
_EVENTS_A_TESTED_TERM = 10
_NO_TEST = (np.nan, np.nan, np.nan)

Row = dict[str, object]


@dataclass(frozen=True)
class FullModel:
    """The Cox model of all ``variables``, whose strata, ties and reference levels its smaller models share."""

    outcome: Outcome
    variables: Sequence[pd.Series]
    strata: pd.Series | None
    cox: CoxModel

    @property
    def references(self) -> dict[str, str]:
        """Each factor's reference level."""
        return {term.variable: term.reference for term in self.cox.design.terms if term.reference is not None}

    @property
    def main_effects(self) -> list[pd.Series]:
        """The variables, without the products of interactions."""
        return [variable for variable in self.variables if PRODUCT_OF not in variable.attrs]

    def refit(self, variables: Sequence[pd.Series]) -> CoxModel | None:
        """Fit other variables, of which the first keeps its reference level; None if that cannot be done."""
        first, rows = variables[0], complete_rows([*variables, *([] if self.strata is None else [self.strata])])[0]
        stated = {name: level for name, level in self.references.items() if name == first.name}
        if stated and stated[str(first.name)] not in held_levels(first, rows):
            return None
        try:
            return cox_model(self.outcome, variables, strata=self.strata, reference=stated, ties=self.cox.ties)
        except NotComputableError:
            return None


def side_by_side(model: FullModel) -> pd.DataFrame:
    """Give each variable's ratios by itself, in all patients who have it, and in the full model.

    A level's ``n`` and ``events`` are its own, and the reference level has a row without a ratio. ``p_variable``
    tests by likelihood ratio all levels of a factor that has over two, or all products of an interaction.
    """
    alone = ((variable, model.refit([variable])) for variable in model.main_effects)
    fits = [(UNIVARIABLE, variable, cox) for variable, cox in alone if cox is not None]
    if len(model.variables) > 1:
        fits += [(MULTIVARIABLE, variable, model.cox) for variable in model.variables]
    rows = list[Row]()
    for name, variable, cox in fits:
        sides, whole = variable.attrs.get(PRODUCT_OF), np.nan
        together = [
            str(v.name) for v in model.variables if v is variable or (sides and v.attrs.get(PRODUCT_OF) == sides)
        ]
        if sides or len(cox.design.positions()[str(variable.name)]) > 1:
            whole = cox.likelihood_ratio(together)[2]
        rows += [row | {"model": name, "p_variable": whole} for row in _level_rows(cox, variable)]
    return pd.DataFrame(rows, columns=RATIO_COLUMNS)


def _level_rows(cox: CoxModel, variable: pd.Series) -> Iterator[Row]:
    columns = cox.design.positions()[str(variable.name)]
    reference, x = cox.design.terms[columns[0]].reference, cox.design.x[:, columns]
    position = {cox.design.terms[column].level: i for i, column in enumerate(columns)}
    for level in [None] if reference is None else variable.cat.categories:
        row: Row = {"variable": variable.name, "level": level, "reference": reference}
        if level in position:
            members = np.ones(len(x), dtype=bool) if level is None else x[:, position[level]] > 0
            row |= cox.terms.loc[columns[position[level]], _ESTIMATE].to_dict()
        elif level == reference:
            members = x.sum(axis=1) == 0
        else:
            continue
        yield row | {"n": members.sum(), "events": int(cox.event[members].sum())}


def within_subgroups(model: FullModel, subgroups: Sequence[pd.Series], notes: list[Note]) -> pd.DataFrame:
    """Fit the first variable, adjusted for the others, in each subgroup; and test its interaction with each factor.

    ``n`` and ``events`` are of the subgroup's model. The first rows, of all patients, have no ``by``.
    """
    (exposure, *others), unstable, untested = model.main_effects, list[str](), list[object]()
    rows = list(_exposure_rows(model, [exposure, *others], model.refit([exposure, *others])))
    tests = dict[object, float]()
    for factor in subgroups:
        own, adjusters = list[Row](), [other for other in others if other.name != factor.name]
        for level in factor.cat.remove_unused_categories().cat.categories:
            variables = [exposure.where((factor == level).to_numpy()), *adjusters]
            cox = model.refit(variables)
            own += [row | {"by": factor.name, "subgroup": level} for row in _exposure_rows(model, variables, cox)]
            if cox is not None and any(note.code == FEW_EVENTS for note in cox.notes):
                unstable.append(f"{factor.name}={level}")
        comparable = len({row["subgroup"] for row in own if pd.notna(row.get("hr"))}) > 1
        chisq, df, p = _interaction(model, exposure, factor, adjusters) if comparable else _NO_TEST
        rows += [row | {"chisq": chisq, "df": df, "p_interaction": p} for row in own]
        tests[factor.name] = p
        untested += [factor.name] * bool(np.isnan(p))
    if untested:
        told = (
            f"No test of interaction with {listing(untested)}: it needs two subgroups with a hazard ratio, and "
            f"{_EVENTS_A_TESTED_TERM} events for each term that it tests. Join small subgroups."
        )
        notes.append(caution("no-interaction-test", told))
    if unstable:
        told = (
            f"These subgroups have under five events for each term, so their ratios are unstable: {listing(unstable)}."
        )
        notes.append(caution("few-events-in-subgroups", told))
    table = pd.DataFrame(rows, columns=SUBGROUP_COLUMNS)
    return table.assign(p_holm=table["by"].map(dict(zip(tests, holm(np.array([*tests.values()])), strict=True))))


def _exposure_rows(model: FullModel, variables: Sequence[pd.Series], cox: CoxModel | None) -> Iterator[Row]:
    exposure, rows = variables[0], complete_rows([*variables, *([] if model.strata is None else [model.strata])])[0]
    size = {"n": len(rows), "events": int(model.outcome.event[rows].sum())}
    for term in (term for term in model.cox.design.terms if term.variable == exposure.name):
        row: Row = {"variable": term.variable, "level": term.level, "reference": term.reference, **size}
        fitted = [] if cox is None else cox.terms.loc[cox.terms["term"] == term.name, _ESTIMATE].to_dict("records")
        yield row | (fitted[0] if fitted else {})


def _interaction(
    model: FullModel, exposure: pd.Series, factor: pd.Series, others: Sequence[pd.Series]
) -> tuple[float, float, float]:
    """Give the likelihood-ratio test of the products, in a model that also holds the factor itself."""
    terms = products(exposure, factor, {})
    if (cox := model.refit([exposure, factor, *others, *terms])) is None:
        return _NO_TEST
    test = cox.likelihood_ratio([str(term.name) for term in terms])
    return test if cox.event.sum() >= _EVENTS_A_TESTED_TERM * test[1] else _NO_TEST
