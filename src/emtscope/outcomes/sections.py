"""The figures and tables of survival analyses and of tests of groups."""

from collections.abc import Sequence

import pandas as pd

from emtscope.core.wording import shorten
from emtscope.outcomes.curves import Curves
from emtscope.outcomes.figures.forest import SIDES, forest
from emtscope.outcomes.figures.groups import by_group
from emtscope.outcomes.figures.survival import roc_curves, survival_curves
from emtscope.outcomes.groups import GroupComparison
from emtscope.outcomes.survival import Survival
from emtscope.report.parts import Picture, Section, Table, panel


def groups_section(comparison: GroupComparison, shown: Sequence[str], text: Sequence[str]) -> Section:
    """Show the ``shown`` scores across the groups."""
    by = shorten(comparison.by, 30)
    panels = [panel(by_group, comparison, name) for name in shown]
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
    if curves.ratios is not None:
        caption += " Hazard ratios (HR) are unadjusted, with 95% intervals."
    if curves.max_time is not None and curves.max_time < curves.km["time"].max():
        caption += " The axis is cut short; all follow-up counts in the estimates and tests."
    return Section(
        f"Survival{by}",
        text,
        [Picture("survival_curves", caption, [panel(survival_curves, curves)])],
        [
            Table("Median survival with 95% limits; NA where it is not reached.", curves.medians, "medians.tsv"),
            Table("Log-rank tests.", curves.logrank, "logrank.tsv"),
        ],
    )


def forest_picture(
    terms: pd.DataFrame,
    caption: str,
    xlabel: str = "Hazard ratio",
    label: str = "label",
    *,
    name: str = "forest",
    sides: tuple[str, str] = SIDES,
    further: Sequence[str] = (),
) -> Picture:
    """Size a forest plot to its rows, which the column ``label`` names."""
    drawn = panel(forest, terms, label=label, xlabel=xlabel, sides=sides, further=further)
    return Picture(name, caption, [drawn], (2.4, 0.1 + 0.21 * len(terms)))


def survival_sections(result: Survival) -> list[Section]:
    """Show the curves, the Cox model and the ROC curves, as far as they were asked for."""
    sections = []
    if result.curves is not None:
        sections.append(curves_section(result.curves))
    if (cox := result.cox) is not None:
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
        caption = "Hazard ratios (HR) with 95% intervals" + (
            ", each adjusted for the others." if len(cox.design.positions()) > 1 else "."
        )
        picture = forest_picture(result.hazard_ratios, caption, label="term")
        sections.append(Section("Cox model", pictures=[picture], tables=tables))
    if (roc := result.roc) is not None:
        tables = [
            Table("Areas, and the threshold with the best Youden index.", roc.auc, "roc.tsv"),
            Table("Paired tests.", roc.comparisons, "roc_tests.tsv"),
        ]
        sections.append(
            Section(
                "ROC",
                pictures=[Picture("roc", "ROC curves.", [panel(roc_curves, roc)], (3.2, 3.2))],
                tables=tables,
            )
        )
    return sections
