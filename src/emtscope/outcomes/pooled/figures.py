"""Forest plots by cohort."""

from collections.abc import Mapping
from typing import Protocol

import pandas as pd
from matplotlib.axes import Axes

from emtscope.core.errors import InputError
from emtscope.core.wording import listing, shorten
from emtscope.outcomes.figures.forest import forest
from emtscope.outcomes.pooled.tables import OneAnalysis, Pooled
from emtscope.outcomes.sections import forest_picture
from emtscope.report.parts import Picture, Table

_SIDES = ("Better outcome", "Worse outcome")


class HasPooled(Protocol):
    """The result of ``meta_analysis`` or ``evaluate_in_cohorts``."""

    @property
    def pooled(self) -> Pooled | None:
        """Its pooled hazard ratios."""

    @property
    def lead(self) -> tuple[str, str]:
        """The marker and the model that its report opens with."""

    @property
    def axis_labels(self) -> Mapping[str, str]:
        """What each marker's hazard ratio is of."""


def cohort_forest(
    result: HasPooled, marker: str | None = None, model: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a marker's hazard ratio in each cohort and pooled; by default the one that the report opens with."""
    if result.pooled is None:
        raise InputError("No cohort has an outcome, so there is nothing to draw.")
    marker, model, known = marker or result.lead[0], model or result.lead[1], result.pooled.heterogeneity
    if not ((known["marker"] == marker) & (known["model"] == model)).any():
        raise InputError(
            f"'{shorten(marker)}' has no model '{shorten(model)}'. The markers are "
            f"{listing(known['marker'].unique())}, and the models {listing(known['model'].unique())}."
        )
    rows = _rows(result.pooled.of(marker, model))
    return forest(rows, label="label", xlabel=result.axis_labels[marker], sides=_SIDES, ax=ax)


def by_cohort_picture(one: OneAnalysis, what: str, xlabel: str, name: str = "forest") -> Picture:
    """Give the forest plot of one marker and model, which ``what`` names."""
    caption = f"{what}, in each cohort and pooled, with 95% intervals. Larger squares have more weight."
    if pd.notna(one.between.prediction_lower):
        caption += " The prediction interval is for the true ratio in a new cohort."
    return forest_picture(_rows(one), caption, xlabel, name=name, sides=_SIDES)


def leave_one_out_picture(one: OneAnalysis, what: str, xlabel: str) -> Picture:
    """Give the pooled ratio without each cohort, above that of all."""
    rows = one.without.assign(label="Without " + one.without["without"].map(lambda name: shorten(name, 40)))
    everyone = {"label": "All cohorts", "kind": "pooled", **one.pooled[["hr", "lower", "upper", "p"]]}
    caption = f"{what}, pooled without each cohort in turn."
    table = pd.DataFrame([*rows.to_dict("records"), everyone])
    return forest_picture(table, caption, xlabel, name="leave_one_out", sides=_SIDES)


def markers_picture(summary: pd.DataFrame, caption: str, xlabel: str) -> Picture:
    """Give rows of ``Pooled.summary``, which the column ``label`` names."""
    return forest_picture(summary.drop(columns="weight"), caption, xlabel, name="markers", sides=_SIDES)


def pooled_tables(pooled: Pooled) -> list[Table]:
    """Give the three tables as the page shows them."""
    meta = pooled.meta.drop(columns=["coef", "se"])
    return [
        Table("Hazard ratios in each cohort and pooled; weights are in percent.", meta, "meta.tsv"),
        Table("Heterogeneity, and the prediction interval of each ratio.", pooled.heterogeneity, "heterogeneity.tsv"),
        Table("Pooled without each cohort.", pooled.leave_one_out, "leave_one_out.tsv"),
    ]


def _rows(one: OneAnalysis) -> pd.DataFrame:
    rows = [
        row | {"label": row["cohort"], "remark": "not estimated" if pd.isna(row["hr"]) else None}
        for row in one.cohorts.to_dict("records")
    ]
    between = one.between
    if between.cohorts > 1:
        rows.append({**one.pooled, "label": f"Pooled (I² = {between.i2:.0f}%)", "kind": "pooled"})
    if pd.notna(between.prediction_lower):
        limits = {"lower": between.prediction_lower, "upper": between.prediction_upper}
        rows.append({"label": "Prediction interval", "kind": "range", **limits})
    table = pd.DataFrame(rows)
    return table.assign(**{name: pd.to_numeric(table[name]).astype(float) for name in ("n", "events")})
