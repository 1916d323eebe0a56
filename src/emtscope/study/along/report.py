"""The tables, figures and methods of scores along a course."""

import pandas as pd

from emtscope.core.wording import all_of, shorten
from emtscope.report.parts import Picture, Report, Section, Table, panel
from emtscope.study.along.findings import findings, ranked_sets
from emtscope.study.along.section import Trend

_MOST_SCORES, _MOST_SETS = 3, 6


def of_trend(trend: Trend) -> Report:
    """Present the course."""
    design = trend.units.design
    design = design.drop(columns=[name for name in ("group", "replicate") if (design[name] == "").all()])
    tables = {"trend": trend.table, "trend_tests": trend.tests, "trend_samples": design.join(trend.units.values)}
    tables |= {} if trend.shares is None else {"state_shares": trend.shares}
    if list(trend.series) == [""]:
        tables = {name: table.drop(columns="group", errors="ignore") for name, table in tables.items()}
    record = {"along": {"levels": trend.course.levels.cat.categories.tolist(), "terms": list(trend.terms)}}
    return Report(tables, findings(trend), lambda: [_section(trend, tables)], _methods(trend), record)


def _section(trend: Trend, tables: dict[str, pd.DataFrame]) -> Section:
    from emtscope.study.along import figures

    pictures, tested = [], bool(trend.table["p"].count())
    means = "The line joins the means" + (", with 95% intervals; points are samples." if tested else ".")
    steps = " The levels are drawn equally far apart." * (not figures.to_scale(trend))
    if shown := [*list(trend.main)[: _MOST_SCORES - bool(trend.stroma)], *filter(None, [trend.stroma])]:
        caption = means + " Violins show the spread of the cells." * (trend.of_cells is not None)
        caption += " Stars mark levels that differ from the first (Holm's p: * < 0.05, ** < 0.01, *** < 0.001)." * (
            tested and len(trend.series) == 1
        )
        pictures.append(Picture("trend", caption + steps, [panel(figures.trend, trend, shown[0])], (4.2, 2.7)))
        if len(shown) > 1:
            panels = [panel(figures.trend, trend, name, legend=name == shown[-1]) for name in shown]
            pictures.append(Picture("trend_scores", f"The main scores. {caption}{steps}", panels, (2.3, 2.2)))
    if trend.shares is not None:
        panels = [panel(figures.shares_along, trend, group) for group in trend.series]
        caption = f"The shares of E, hybrid (E/M) and M cells along '{trend.along}', as means over the samples."
        size = (3.6 if len(panels) == 1 else 2.3, 2.2)
        pictures.append(Picture("state_shares", caption, panels, size, share_y=True, rows=-(-len(panels) // 3)))
    if sets := ranked_sets(trend)[:_MOST_SETS]:
        which = f"The {len(sets)} gene sets that change most" if len(sets) < len(trend.sets) else "The gene sets"
        panels = [panel(figures.trend, trend, name, legend=name == sets[-1]) for name in sets]
        caption = f"{which}. {means}{steps}"
        pictures.append(Picture("trend_sets", caption, panels, (2.3, 1.7), rows=-(-len(sets) // 3)))
    captions = {
        "trend": "Each level's mean with its 95% interval, and its difference from the first level.",
        "trend_tests": "Tests over all levels. The trend is the change from one level to the next.",
        "state_shares": "The shares of the states at each level.",
        "trend_samples": "The units of the tests.",
    }
    listed = [
        Table(caption, tables[name].dropna(axis=1, how="all"), f"{name}.tsv")
        for name, caption in captions.items()
        if name in tables
    ]
    return Section(f"Along '{trend.along}'", [], pictures, listed)


def _methods(trend: Trend) -> list[str]:
    sentences = []
    if trend.course.continuous:
        ranges = len(trend.course.positions)
        sentences.append(f"'{trend.along}' was cut at its quantiles into {ranges} ranges, which were its levels.")
    if trend.cells is not None:
        which = {"cells": "Cells called E, E/M or M", "spots": "Spots", "panel": "Cells"}[trend.cells.kind]
        sentences.append(f"{which} were averaged within each sample and level of '{trend.along}'.")
    if not trend.table["p"].count():
        return [*sentences, f"The means at each level of '{trend.along}' are given without a test."]
    terms = all_of([f"'{shorten(term)}'" for term in (trend.along, *trend.terms)])
    within = ", within each group" * (len(trend.series) > 1)
    sentences += [
        f"With samples as the units, each score was fitted by a linear model with {terms} as "
        f"{'factors' if trend.terms else 'a factor'}{within}. Means are least-squares means, with 95% intervals from "
        "the pooled residual variance.",
        "Each level was compared with the first by a t test, with Holm's correction over the levels. The trend was "
        "the linear contrast of the levels in their order, taken as equal steps"
        f"{', without those after removal of the treatment' * bool(trend.course.removed)}; an F test asked for any "
        "difference between them.",
    ]
    sentences += ["Trends of two groups were compared by Welch's t test."] * (len(trend.series) > 1)
    return sentences + ["The q-values of gene sets are Benjamini and Hochberg's."] * bool(trend.sets)
