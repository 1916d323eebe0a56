"""Turn the scores that are high in epithelial cells round, so that hazard ratios point toward mesenchymal."""

import pkgutil
from collections.abc import Sequence

import pandas as pd

from emtscope.clinical.columns import column_named, numbers
from emtscope.clinical.derived import QUANTILES
from emtscope.clinical.expressions import INTERACTION, call_in, columns_in
from emtscope.clinical.variables import Among, covariates_of, grouping
from emtscope.core.notes import Note
from emtscope.core.wording import shorten

NEGATED = "_negated"
# The scores stand above this package, so they are named here as a result names its presenter.
_IS_EPITHELIAL = "emtscope.scores.catalogue:is_high_in_epithelial"


def with_negated_scores(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Add a column such as ``gs76_negated`` for each epithelial score in these expressions."""
    plain = {column.removesuffix(NEGATED) for name in names for column in columns_in(table, name)}
    scores = filter(None, (_epithelial_column(table, name) for name in sorted(plain)))
    added = {score + NEGATED: -numbers(table, score) for score in scores if score + NEGATED not in table}
    return table.assign(**added) if added else table


def toward_mesenchymal(
    table: pd.DataFrame, name: str, references: dict[str, str], notes: list[Note], among: Among
) -> str:
    """Write an expression with its epithelial scores negated. Groups of one get the highest as their reference."""
    if (call := call_in(table, name)) is None:
        if (score := _epithelial_column(table, name)) is None:
            return name
        told = f"High {shorten(score)} is epithelial, so it is fitted as '{shorten(score + NEGATED)}'"
        notes.append(Note("negated", f"{told}: a hazard ratio above 1 means that mesenchymal tumours do worse."))
        return score + NEGATED
    if call.form in (INTERACTION, "sd", "linear"):
        inner = [toward_mesenchymal(table, argument, references, notes, among) for argument in call.arguments]
        return INTERACTION.join(inner) if call.form == INTERACTION else f"{call.form}({inner[0]})"
    if call.form in (*QUANTILES, "cut") and (score := _epithelial_column(table, columns_in(table, name)[0])):
        groups = grouping(table, name, [], among=among)
        references[str(groups.name)] = groups.cat.categories[-1]
        told = f"High {shorten(score)} is epithelial, so by default that group is the reference of its hazard ratios."
        notes.append(Note("negated", told))
    return name


def signed_covariates(table: pd.DataFrame, names: Sequence[str], notes: list[Note], among: Among) -> list[pd.Series]:
    """Read covariates for models that take each factor's first level as its reference."""
    table, references = with_negated_scores(table, names), dict[str, str]()
    signed = [toward_mesenchymal(table, name, references, notes, among) for name in names]
    return [
        column.cat.reorder_categories(column.cat.categories[::-1]) if column.name in references else column
        for column in covariates_of(table, signed, notes, among=among, reference=references)
    ]


def _epithelial_column(table: pd.DataFrame, name: str) -> str | None:
    column = column_named(table, name)
    return column if column is not None and pkgutil.resolve_name(_IS_EPITHELIAL)(str(column)) else None
