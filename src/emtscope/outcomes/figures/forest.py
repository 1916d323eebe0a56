"""Forest plots: hazard ratios with their limits, and a table of the numbers beside them."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from emtscope.core.wording import interval, p_cell, shorten
from emtscope.outcomes.figures.survival import present
from emtscope.report.style import GREY, INK, axes, styled

SIDES = ("Lower risk", "Higher risk")
_FURTHEST = 100
_POINTS_A_LETTER, _GAP = 5.3, 11
_TEXT: dict[str, Any] = {"textcoords": "offset points", "va": "center", "fontsize": 8.5, "annotation_clip": False}


class HasHazardRatios(Protocol):
    """A result such as that of ``survival`` or ``run_study``."""

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The rows of its forest plot, named by the column ``term``."""


@styled
def forest(
    result: pd.DataFrame | HasHazardRatios,
    *,
    label: str = "term",
    xlabel: str = "Hazard ratio",
    sides: tuple[str, str] = SIDES,
    further: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draw hazard ratios with their 95% limits, and beside them the numbers of patients and events.

    ``result`` is a ``Survival``, a ``Study``, or a table with ``hr lower upper p`` and the column ``label`` of names.
    The table may also have ``n``, ``events``, a ``weight`` that sizes the squares, a ``remark`` in place of a missing
    ratio, ``bold`` for names, and a ``kind`` of row: ``"heading"``, ``"reference"``, ``"pooled"`` (a diamond) or
    ``"range"`` (a bare line). ``sides`` says what ratios below and above 1 mean, and ``further`` names other columns of
    p-values to print.
    """
    terms = present(result if isinstance(result, pd.DataFrame) else result.hazard_ratios, "Cox model", "covariates")
    ax, kinds = axes(ax), _column(terms, "kind").fillna("").tolist()
    ends = terms[["lower", "upper"]].to_numpy(float)
    ends = np.clip(ends[np.isfinite(ends)], 1 / _FURTHEST, _FURTHEST)
    limits = (ends.min(initial=0.8) / 1.1, ends.max(initial=1.25) * 1.1)
    weights = _column(terms, "weight").astype(float).where([not kind for kind in kinds])
    sizes = (2.5 + 5 * np.sqrt(weights / weights.max())).fillna(4.5)
    ax.axvline(1, color=GREY, linewidth=0.8, linestyle="--")
    for row, (term, kind, size) in enumerate(zip(terms.itertuples(), kinds, sizes, strict=True)):
        if kind == "reference":
            ax.plot(1, row, "s", color=INK, markerfacecolor="white", markersize=size)
        elif np.isfinite(term.lower):
            _draw_ratio(ax, row, np.array([term.lower, term.hr, term.upper]), limits, kind, size)
    ax.set(xscale="log", xlim=limits, ylim=(len(terms) - 0.4, -0.6))
    span = limits[1] / limits[0]
    marks = (1, 1.25, 1.5, 2, 3, 5, 6, 8) if span < 4 else (1, 2, 5) if span < 150 else (1,)
    ax.xaxis.set(
        major_locator=LogLocator(subs=marks),
        major_formatter=FuncFormatter(lambda x, _: f"{x:g}"),
        minor_formatter=NullFormatter(),
    )
    ax.set_yticks(range(len(terms)), [shorten(name, 56) for name in terms[label]])
    for name, kind, bold in zip(ax.get_yticklabels(), kinds, _column(terms, "bold").eq(True), strict=True):
        name.set_fontweight("bold" if bold or kind in ("heading", "pooled") else "normal")
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel(xlabel, labelpad=17)
    below: dict[str, Any] = _TEXT | {"xycoords": ("data", "axes fraction"), "color": "#555555"}
    ax.annotate(f"← {sides[0]}", (1, 0), (-4, -24), ha="right", **below)
    ax.annotate(f"{sides[1]} →", (1, 0), (4, -24), ha="left", **below)
    _print_beside(ax, _numbers(terms, kinds, further))
    return ax


def _column(terms: pd.DataFrame, name: str) -> pd.Series:
    return terms[name] if name in terms else pd.Series(np.nan, terms.index)


def _draw_ratio(ax: Axes, row: int, ratio: np.ndarray, limits: tuple[float, float], kind: str, size: float) -> None:
    lower, hr, upper = np.clip(ratio, *limits)
    if kind == "pooled":
        ax.fill([lower, hr, upper, hr], [row, row - 0.3, row, row + 0.3], color=INK, linewidth=0)
    else:
        ax.plot([lower, upper], [row, row], color=GREY if kind == "range" else INK, linewidth=1.1)
    if not kind:
        ax.plot(hr, row, "s", color=INK, markersize=size)
    for end, is_cut, arrow in ((lower, lower > ratio[0], "<"), (upper, upper < ratio[2], ">")):
        if is_cut:
            ax.plot(end, row, arrow, color=INK, markersize=4, clip_on=False)


def _numbers(terms: pd.DataFrame, kinds: Sequence[str], further: Sequence[str]) -> dict[str, list[str]]:
    def cells(name: str, written: Callable[[float], str]) -> list[str]:
        return [written(value) if pd.notna(value) else "" for value in _column(terms, name)]

    def ratio(term: Any, kind: str, remark: object) -> str:
        if kind == "range" and np.isfinite(term.lower):
            return f"{term.lower:.2f} to {term.upper:.2f}"
        if kind != "reference" and np.isfinite(term.hr):
            return interval(term.hr, term.lower, term.upper)
        if isinstance(remark, str) and remark:
            return shorten(remark, 32)
        return {"heading": "", "reference": "reference"}.get(kind, "not estimable")

    total = _column(terms, "weight")[[not kind for kind in kinds]].sum()
    columns = {
        "Patients": cells("n", "{:,.0f}".format),
        "Events": cells("events", "{:,.0f}".format),
        "HR (95% CI)": list(map(ratio, terms.itertuples(), kinds, _column(terms, "remark"))),
        "p": cells("p", p_cell),
        "Weight": cells("weight", lambda weight: f"{weight / total:.0%}"),
        **{name.replace("_", " "): cells(name, p_cell) for name in further},
    }
    return {heading: column for heading, column in columns.items() if any(column)}


def _print_beside(ax: Axes, columns: dict[str, list[str]]) -> None:
    edge = 0.0
    for heading, cells in columns.items():
        edge += _GAP + _POINTS_A_LETTER * max(len(heading), *(0.9 * len(cell) for cell in cells))
        ax.annotate(heading, (1, 1), (edge, 6), xycoords="axes fraction", ha="right", fontweight="bold", **_TEXT)
        for row, cell in enumerate(cells):
            if cell:
                ax.annotate(cell, (1, row), (edge, 0), xycoords=("axes fraction", "data"), ha="right", **_TEXT)
