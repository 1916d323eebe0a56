"""The tables as a journal prints them: rounded text under plain headings, to paste into a manuscript."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from emtscope.core.wording import interval, number, p_cell, shorten
from emtscope.outcomes.manuscript.ratios import MULTIVARIABLE, UNIVARIABLE
from emtscope.outcomes.manuscript.tables import EVERYONE, ManuscriptTables

# An empty cell would be written as NA.
_BLANK = " "


def printed_tables(tables: ManuscriptTables) -> dict[str, pd.DataFrame]:
    """Give those that have rows, by the name of their file."""
    makers = {
        "table1": (tables.characteristics, _table_one),
        "table_survival": (tables.follow_up, _survival),
        "table_cox": (tables.ratios, _ratios),
        "table_subgroups": (tables.subgroups, _subgroups),
    }
    return {name: make(tables) for name, (numbers, make) in makers.items() if len(numbers)}


def _printed(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> pd.DataFrame:
    filled = ([cell or _BLANK for cell in row] + [_BLANK] * (len(headings) - len(row)) for row in rows)
    return pd.DataFrame(filled, columns=headings)


def _group(tables: ManuscriptTables, group: str) -> str:
    return EVERYONE.capitalize() if group == EVERYONE else tables.names[tables.by].level(group)


def _table_one(tables: ManuscriptTables) -> pd.DataFrame:
    def cell(row: Any) -> str:
        if pd.notna(row.percent):
            return f"{row.n:,} ({row.percent:.1f}%)"
        if pd.isna(row.median):
            return ""
        # A spreadsheet takes a leading hyphen for a formula.
        return f"{number(row.median)} ({number(row.q1)} to {number(row.q3)})".replace("-", "\N{MINUS SIGN}")

    def rows() -> Iterator[list[str]]:
        for variable, own in tables.characteristics.groupby("variable", sort=False):
            naming, first = tables.names[variable], own.iloc[0]
            for i, (level, part) in enumerate(own.groupby("level", sort=False, dropna=False)):
                name = naming.level(level) if isinstance(level, str) else "median (IQR)"
                test = [p_cell(first["p"]), first["test"]] if compared and not i else []
                yield ["" if i else naming.label, name, *map(cell, part.itertuples()), *test]
            if first["missing"]:
                yield ["", "missing", *(f"{n:,}" for n in own["missing"][: len(groups)])]

    groups = [f"{_group(tables, row.group)}, n = {row.n:,}" for row in tables.follow_up.itertuples()]
    compared = len(groups) > 1
    return _printed(["Characteristic", "Level", *groups, *["p", "Test"] * compared], rows())


def _duration(time: float) -> str:
    return "NR" if np.isnan(time) else f"{time:.1f}" if 1 <= time < 100 else number(time)


def _survival(tables: ManuscriptTables) -> pd.DataFrame:
    def time(*values: float) -> str:
        shown = [_duration(value / tables.unit.length) for value in values]
        return "{} ({} to {})".format(*shown) if np.isfinite(values).any() else "NR"

    def rate(row: Any) -> str:
        if np.isnan(row.survival):
            return "not followed"
        limits = f" ({100 * row.lower:.1f} to {100 * row.upper:.1f})" if 0 < row.survival < 1 else ""
        return f"{100 * row.survival:.1f}{limits}"

    unit = f", {tables.unit.name}" if tables.unit.name else ""
    headings = [tables.names[tables.by].label if tables.by else "Group", "Patients", "Events"]
    headings += [f"Median follow-up{unit} (95% CI)", f"Median survival{unit} (95% CI)"]
    headings += [f"Survival at {tables.unit.in_words(at)}, % (95% CI)" for at in tables.rates["time"].unique()]
    rows = (
        [
            _group(tables, row.group),
            f"{row.n:,}",
            f"{row.events:,}",
            time(row.follow_up, row.follow_up_lower, row.follow_up_upper),
            time(row.median, row.lower, row.upper),
            *map(rate, tables.rates[tables.rates["group"] == row.group].itertuples()),
        ]
        for row in tables.follow_up.itertuples()
    )
    return _printed(headings, rows)


def _is_reference(row: Any) -> bool:
    return isinstance(row.level, str) and row.level == row.reference


def _ratio(row: Any) -> str:
    if _is_reference(row):
        return "reference"
    return interval(row.hr, row.lower, row.upper) if pd.notna(row.hr) else "not estimable"


def _ratios(tables: ManuscriptTables) -> pd.DataFrame:
    models = [model for model in (UNIVARIABLE, MULTIVARIABLE) if (tables.ratios["model"] == model).any()]

    def rows() -> Iterator[list[str]]:
        for variable, own in tables.ratios.groupby("variable", sort=False):
            naming = tables.names[variable]
            for i, (level, part) in enumerate(own.groupby("level", sort=False, dropna=False)):
                fitted, first = {row.model: row for row in part.itertuples()}, part.iloc[0]
                cells = ["" if i else naming.label, naming.level(level), f"{first['n']:,}", f"{first['events']:,}"]
                for model in models:
                    row = fitted.get(model)
                    cells += [_ratio(row), p_cell(row.p_variable if _is_reference(row) else row.p)] if row else ["", ""]
                yield cells

    estimates = [f"{model.capitalize()} {what}" for model in models for what in ("HR (95% CI)", "p")]
    return _printed(["Variable", "Level", "Patients", "Events", *estimates], rows())


def comparison_in(tables: ManuscriptTables, row: Any) -> str:
    """Say what a row's ratio compares: 'high against low', or 'per SD'."""
    if not isinstance(row.level, str):
        return tables.names[row.variable].per
    return f"{shorten(row.level, 24)} against {shorten(row.reference, 24)}"


def _subgroups(tables: ManuscriptTables) -> pd.DataFrame:
    def rows() -> Iterator[list[str]]:
        for by, own in tables.subgroups.groupby("by", sort=False, dropna=False):
            naming = tables.names.get(by)
            for i, row in enumerate(own.itertuples()):
                names = [naming.label, naming.level(row.subgroup)] if naming else [EVERYONE.capitalize(), ""]
                numbers = [comparison_in(tables, row), f"{row.n:,}", f"{row.events:,}", _ratio(row)]
                yield ["" if i else names[0], names[1], *numbers, "" if i else p_cell(row.p_interaction)]

    headings = ["Variable", "Subgroup", "Comparison", "Patients", "Events", "HR (95% CI)", "p for interaction"]
    return _printed(headings, rows())


def model_forest(tables: ManuscriptTables) -> pd.DataFrame:
    """Give the rows of the fullest model's forest plot: a heading for each factor, then its levels."""
    ratios, rows = tables.ratios[tables.ratios["model"] == tables.ratios["model"].iloc[-1]], list[dict[str, Any]]()
    for variable, own in ratios.groupby("variable", sort=False):
        naming, is_number = tables.names[variable], own["level"].isna().all()
        rows += [] if is_number else [{"term": naming.label, "kind": "heading"}]
        for row in own.itertuples(index=False):
            term = f"{shorten(naming.label, 36)}, {naming.per}" if is_number else naming.level(row.level)
            rows.append(row._asdict() | {"term": term, "kind": "reference" * _is_reference(row), "bold": is_number})
    return pd.DataFrame(rows)


def subgroup_forest(tables: ManuscriptTables) -> pd.DataFrame:
    """Give the rows of the subgroups' forest plot: all patients, then each factor with its test of interaction."""
    several, rows = tables.subgroups["level"].nunique() > 1, list[dict[str, Any]]()
    for by, own in tables.subgroups.groupby("by", sort=False, dropna=False):
        if naming := tables.names.get(by):
            rows.append({"term": naming.label, "kind": "heading", "p for interaction": own["p_interaction"].iloc[0]})
        for row in own.itertuples(index=False):
            term = shorten(naming.level(row.subgroup), 24) if naming else EVERYONE.capitalize()
            term += f": {shorten(row.level, 24)}" * several
            rows.append(row._asdict() | {"term": term, "kind": "" if naming else "pooled"})
    # A subgroup's own p-value invites the wrong comparison.
    return pd.DataFrame(rows).drop(columns="p")
