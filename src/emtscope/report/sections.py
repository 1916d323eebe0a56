"""The figures and tables of the results that scoring and survival give."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from emtscope import plot
from emtscope.core.wording import shorten
from emtscope.emt.scores import LABELS, Scores
from emtscope.markers.curves import Curves
from emtscope.markers.groups import GroupComparison
from emtscope.markers.survival import Survival
from emtscope.report.page import Picture, Section, Table

_FIRMNESS = (
    "A call is firm if its probability is 0.8 or more and it survives a calibration error of one log2 unit; "
    "borderline if its probability is under 0.6 or half a unit changes it; otherwise moderate."
)


def panel(draw: Callable[..., Axes], *args: Any, **kwargs: Any) -> Callable[[Axes], Axes]:
    """Bind a plot function to its data, leaving the axes for later."""
    bound = partial(draw, *args, **kwargs)
    return lambda ax: bound(ax=ax)


def scores_section(scores: Scores, shown: Sequence[str]) -> Section:
    """Show the spectrum, the predictor plane, and how the ``shown`` scores agree."""
    shown = [name for name in shown if scores.table[name].count()]
    pictures = []
    if "mu" in shown:
        pictures.append(
            Picture(
                "spectrum",
                "The EMT spectrum: histogram and density of mu. Dotted lines divide the classes.",
                [panel(plot.spectrum, scores)],
                (5.2, 2.8),
            )
        )
        if scores.model is None:
            pictures.append(
                Picture(
                    "predictor_plane",
                    "Samples by their calibrated predictors, over the region of each class. The dashed box is the "
                    "range of the NCI-60 training lines.",
                    [panel(plot.predictor_plane, scores)],
                    (4.8, 3.4),
                )
            )
    elif shown:
        panels = [panel(plot.spectrum, scores, score=name) for name in shown]
        pictures.append(
            Picture("spectrum", "The EMT spectrum: histogram and density of each score.", panels, (3.0, 2.4))
        )
    if pairs := [pair for pair in combinations(shown, 2) if len(scores.table[list(pair)].dropna()) > 2]:
        caption = "Agreement of the scores. 76GS runs the other way, so it agrees when it correlates negatively."
        pictures.append(
            Picture("agreement", caption, [panel(plot.agreement, scores, *pair) for pair in pairs], (2.2, 2.2))
        )
    table = scores.table[["call", "firmness", *LABELS, "note"]].dropna(axis=1, how="all").reset_index()
    return Section(
        "EMT scores",
        [_FIRMNESS] if "mu" in shown else [],
        pictures,
        [
            Table("Scores of each sample.", table, "scores.tsv"),
            Table("Genes found for each score.", scores.coverage.fillna(""), "coverage.tsv"),
        ],
    )


def groups_section(comparison: GroupComparison, shown: Sequence[str], text: Sequence[str]) -> Section:
    """Show the ``shown`` scores across the groups."""
    by = shorten(comparison.by, 30)
    panels = [panel(plot.by_group, comparison, name) for name in shown]
    height = 0.5 + 0.36 * comparison.values["group"].nunique()
    caption = f"Scores by {by}. Boxes give the median and quartiles, whiskers 1.5 interquartile ranges."
    return Section(
        f"Scores by {by}",
        text,
        [Picture("groups", caption, panels, (2.3, height), share_y=True)],
        [
            Table("Each score in each group.", comparison.summary, "groups.tsv"),
            Table("Tests of all groups and of each pair.", comparison.tests, "group_tests.tsv"),
        ],
    )


def curves_section(curves: Curves, text: Sequence[str] = ()) -> Section:
    """Show the curves with their medians and tests."""
    by = f" by {shorten(curves.by, 40)}" if curves.by else ""
    caption = f"Kaplan-Meier curves{by}. Ticks mark censoring; bands, drawn for up to four groups, are 95% intervals."
    return Section(
        f"Survival{by}",
        text,
        [Picture("survival_curves", caption, [panel(plot.survival_curves, curves)])],
        [
            Table("Median survival with 95% limits; NA where it is not reached.", curves.medians, "medians.tsv"),
            Table("Log-rank tests.", curves.logrank, "logrank.tsv"),
        ],
    )


def forest_picture(terms: pd.DataFrame, caption: str, xlabel: str = "Hazard ratio") -> Picture:
    """Size a forest plot to its rows, which the column ``label`` names."""
    return Picture(
        "forest", caption, [panel(plot.forest, terms, label="label", xlabel=xlabel)], (2.8, 0.1 + 0.24 * len(terms))
    )


def survival_sections(result: Survival) -> list[Section]:
    """Show the curves, the Cox model and the ROC curves, as far as they were asked for."""
    sections = []
    if result.curves is not None:
        sections.append(curves_section(result.curves))
    if (cox := result.cox) is not None:
        against = cox.terms["reference"].map(lambda level: f" (vs {shorten(level, 20)})" if pd.notna(level) else "")
        labelled = cox.terms.assign(label=cox.terms["term"].map(lambda term: shorten(term, 32)) + against)
        tables = [
            Table(
                "Coefficients and hazard ratios.",
                cox.terms.drop(columns="variable").fillna({"reference": "", "note": ""}),
                "cox.tsv",
            ),
            Table("The model as a whole.", cox.summary.to_frame().T, "cox_model.tsv"),
            Table(
                "Test of proportional hazards; a small p suggests an effect that changes with time.",
                cox.proportional_hazards,
                "proportional_hazards.tsv",
            ),
        ]
        picture = forest_picture(labelled, "Hazard ratios, each adjusted for the others; for numbers, per unit.")
        sections.append(Section("Cox model", pictures=[picture], tables=tables))
    if (roc := result.roc) is not None:
        tables = [
            Table("Areas, and the threshold with the best Youden index.", roc.auc, "roc.tsv"),
            Table("Paired tests.", roc.comparisons, "roc_tests.tsv"),
        ]
        sections.append(
            Section(
                "ROC",
                pictures=[Picture("roc", "ROC curves.", [panel(plot.roc_curves, roc)], (3.2, 3.2))],
                tables=tables,
            )
        )
    return sections
