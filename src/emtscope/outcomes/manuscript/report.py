"""The tables of a manuscript in words, and on the page."""

import numpy as np
import pandas as pd

from emtscope.core.citations import Cited
from emtscope.core.wording import all_of, count, interval, listing, p_value, shorten
from emtscope.outcomes.citations import SCHEMPER_SMITH_1996
from emtscope.outcomes.manuscript.printed import comparison_in, printed_tables, subgroup_forest
from emtscope.outcomes.manuscript.ratios import MULTIVARIABLE
from emtscope.outcomes.manuscript.tables import ManuscriptTables
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel
from emtscope.stats.contingency import SIMULATED_FISHER

_NUMBERS = ("flow", "characteristics", "follow_up", "rates", "ratios", "subgroups")


def manuscript_report(tables: ManuscriptTables) -> Report:
    """Give the tables as numbers and as printed, and findings on the subgroups, the follow-up and Table 1."""
    printed = printed_tables(tables)
    numbers = {name: table for name in _NUMBERS if len(table := getattr(tables, name))}
    findings = [_subgroups(tables), _follow_up(tables), _imbalance(tables)]
    return Report(numbers | printed, list(filter(None, findings)), lambda: _sections(tables, printed), _methods(tables))


def _follow_up(tables: ManuscriptTables) -> Finding:
    everyone, flow = tables.follow_up.iloc[0], tables.flow
    followed = "over half were followed until an event, so the median follow-up is not reached"
    if np.isfinite(everyone["follow_up"]):
        followed = f"the median follow-up is {tables.unit.in_words(everyone['follow_up'])}"
    rates = tables.rates[tables.rates["group"] == everyone["group"]].dropna(subset="survival")
    shares = [f"{row.survival:.0%} at {tables.unit.in_words(row.time)}" for row in rates.itertuples()]
    left_out = "; ".join(f"{row.reason} ({row.left_out:,})" for row in flow[flow["left_out"] > 0].itertuples())
    return Finding(
        f"Of {count(everyone['n'], 'patient')}, {everyone['events']:,} had the event; {followed}.",
        (f"Survival was {all_of(shares)}. " if shares else "")
        + (f"Left out of some or all analyses: {left_out}." if left_out else "Nobody was left out."),
        "Who was analysed, and for how long?",
        "flow",
    )


def _imbalance(tables: ManuscriptTables) -> Finding | None:
    if (tests := tables.characteristics.drop_duplicates("variable").dropna(subset="p")).empty:
        return None
    differing = tests[tests["p"] < SIGNIFICANT].sort_values("p")
    # A simulation cannot give a smaller p than one in the number of its draws.
    bounded = (differing["test"] == SIMULATED_FISHER) & (differing["p"] < 0.001)
    told = differing["p"].map(p_value).mask(bounded, "p < 0.001")
    named = [f"{shorten(variable, 30)} ({p})" for variable, p in zip(differing["variable"], told, strict=True)]
    groups = f"The groups of {shorten(tables.names[tables.by].label, 40)}"
    headline = f"{groups} show no clear difference in {listing(tests['variable'])}."
    return Finding(
        f"{groups} also differ in {listing(named, 4)}." if named else headline,
        f"Table 1 compares {count(len(tests), 'characteristic')}, without correction for their number.",
        "Do the groups differ in other ways?",
    )


def _subgroups(tables: ManuscriptTables) -> Finding | None:
    if tables.subgroups.empty:
        return None
    name = shorten(tables.names[tables.subgroups["variable"].iloc[0]].label, 40)
    question, tests = f"Does the effect of {name} differ between subgroups?", tables.subgroups.dropna(subset="p_holm")
    if tests.empty:
        return Finding(
            "No interaction can be tested: the subgroups are too few or too small.", "", question, "subgroups"
        )
    top, n = tests.loc[tests["p_interaction"].idxmin()], tests["by"].nunique()
    tested = f"{shorten(top['by'], 30)} (interaction {p_value(top['p_interaction'])})"
    if top["p_holm"] < SIGNIFICANT:
        clear = tests[tests["p_holm"] < SIGNIFICANT].sort_values("p_interaction").drop_duplicates("by")
        named = [f"{shorten(r.by, 30)} (interaction {p_value(r.p_interaction)})" for r in clear.itertuples()]
        headline = f"The effect of {name} differs by {listing(named, 3)}."
    elif top["p_interaction"] < SIGNIFICANT:
        headline = f"The effect of {name} may differ by {tested}, but among {n} tests that could be chance."
    else:
        headline = f"The effect of {name} shows no clear difference by {listing(tests['by'].unique(), 4)}"
        headline += f" ({'lowest ' * (n > 1)}interaction {p_value(top['p_interaction'])})."
    ratios = [
        f"{comparison_in(tables, row)}, {interval(row.hr, row.lower, row.upper)} in {shorten(row.subgroup, 24)}"
        for row in tests[tests["by"] == top["by"]].dropna(subset="hr").head(6).itertuples()
    ]
    detail = f"Hazard ratios by {shorten(top['by'], 30)}: {'; '.join(ratios)}. " if ratios else ""
    detail += (
        "Judge by the interaction, not by which subgroup's interval excludes 1; these tests miss modest differences."
    )
    return Finding(headline, detail, question, "subgroups")


def _methods(tables: ManuscriptTables) -> list[str]:
    used: list[str] = [
        Cited(
            f"Median follow-up was estimated by the reverse Kaplan-Meier method ({SCHEMPER_SMITH_1996}).",
            SCHEMPER_SMITH_1996,
        )
    ]
    if tables.characteristics["p"].count():
        used.append(
            "Characteristics were compared by the Mann-Whitney or Kruskal-Wallis test for numbers, and for categories "
            "by Pearson's chi-squared test, or Fisher's test where an expected count was under 5."
        )
    if len(tables.subgroups):
        used.append(
            "The model was fitted again within each subgroup, and interactions were tested by likelihood ratio in all "
            "patients, with Holm's correction for the number of factors."
        )
    return used


def _captions(tables: ManuscriptTables) -> dict[str, str]:
    by = f" by {shorten(tables.names[tables.by].label, 40)}" if len(tables.follow_up) > 1 else ""
    ratios = (
        "Hazard ratios (HR) from Cox regression. Each variable is fitted in the patients who have it, as counted here"
    )
    if (tables.ratios["model"] == MULTIVARIABLE).any():
        size = tables.flow.iloc[-1]
        ratios += (
            f"; the multivariable model has {count(size['remaining'], 'patient')} and {count(size['events'], 'event')}"
        )
    if tables.ratios.dropna(subset="level")["p_variable"].count():
        ratios += ". The p-value beside a reference level tests all of its factor's levels by likelihood ratio"
    if any(naming.product_of for naming in tables.names.values()):
        ratios += ". Beside an interaction, the ratio of each of its sides is where the other is 0 or its reference"
    return {
        "table1": f"Table 1. Characteristics of the patients{by}. Percentages are of those with a value; IQR, "
        "interquartile range.",
        "table_survival": f"Follow-up and survival{by}. NR, not reached; CI, confidence interval.",
        "table_cox": f"{ratios}.",
        "table_subgroups": "Hazard ratios within subgroups, adjusted for the model's other variables.",
    }


def _sections(tables: ManuscriptTables, printed: dict[str, pd.DataFrame]) -> list[Section]:
    from emtscope.outcomes.figures.flow import flow_diagram, flow_height
    from emtscope.outcomes.sections import forest_picture

    captions, pictures = _captions(tables), []
    shown = [Table(captions[name], table, f"{name}.tsv") for name, table in printed.items()]
    if tables.flow["left_out"].any():
        size = (3.8, flow_height(tables.flow))
        pictures.append(Picture("flow", "Who was left out, and why.", [panel(flow_diagram, tables.flow)], size))
    if len(tables.subgroups):
        rows, first = subgroup_forest(tables), next(tables.subgroups.itertuples())
        compared = f"against {shorten(first.reference, 24)}" if tables.subgroups["level"].nunique() > 1 else ""
        name = shorten(tables.names[first.variable].label, 24)
        xlabel = f"Hazard ratio of {name}, {compared or comparison_in(tables, first)}"
        caption = captions["table_subgroups"]
        pictures.append(forest_picture(rows, caption, xlabel, "term", name="subgroups", further=["p for interaction"]))
    text = "Select a table and copy it into a word processor, or open its file in a spreadsheet."
    return [Section("Tables for a manuscript", [text], pictures, shown)]
