"""Survival curves and ROC curves."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from emtscope.clinical.columns import name_words
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import interval, p_value, shorten
from emtscope.outcomes.curves import Curves
from emtscope.outcomes.discrimination import Discrimination
from emtscope.outcomes.survival import Survival
from emtscope.outcomes.times import shown_unit
from emtscope.report.style import GREY, axes, colours, styled, thinned

_Part = TypeVar("_Part")
_MOST_BANDS = 4
_ENDPOINTS = {
    "os": "Overall survival", "overall": "Overall survival", "dss": "Disease-specific survival",
    "dfs": "Disease-free survival", "pfs": "Progression-free survival", "rfs": "Relapse-free survival",
    "dmfs": "Distant metastasis-free survival", "efs": "Event-free survival",
}  # fmt: skip
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


class HasCurves(Protocol):
    """A result such as that of ``survival``, ``marker_cutpoints`` or ``run_study``."""

    @property
    def curves(self) -> Curves | None:
        """Its Kaplan-Meier curves."""


@styled
def survival_curves(
    result: Curves | HasCurves, *, max_time: float | None = None, palette: Sequence[str] = (), ax: Axes | None = None
) -> Axes:
    """Draw Kaplan-Meier curves with 95% bands, censoring marks, hazard ratios, the log-rank test and numbers at risk.

    ``result`` is a ``Survival``, a ``Study`` or the like, or its ``curves``. Days and weeks are drawn as years or
    months. ``max_time``, in the unit of the data, ends the axis in place of the result's own; ``palette`` gives each
    group a colour of your own.
    """
    curves, ax = present(result if isinstance(result, Curves) else result.curves, "survival curves", "time"), axes(ax)
    last = max_time or curves.max_time or max(curves.km["time"].max(), 1e-9)
    unit = shown_unit(curves.time_unit, last)
    groups = dict(list(curves.km.assign(time=curves.km["time"] / unit.length).groupby("group", sort=False)))
    last /= unit.length
    ticks = _ticks(last, unit.name)
    below: dict[str, Any] = {
        "xycoords": ("data", "axes fraction"),
        "textcoords": "offset points",
        "fontsize": 8.5,
        "annotation_clip": False,
    }
    ax.annotate("Number at risk", (0, 0), (-18, -48), ha="right", fontweight="bold", **below)
    lines = []
    for row, ((name, km), colour) in enumerate(zip(groups.items(), palette or colours(list(groups)), strict=True)):
        time = np.append(0, km["time"])
        survival, lower, upper = (np.append(1, km[column]) for column in ("survival", "lower", "upper"))
        steps = np.unique(np.append(thinned(len(time)), [0, len(time) - 1]))
        lines += ax.step(
            time[steps], survival[steps], where="post", color=colour, linewidth=1.4, linestyle=_DASHES[row // 8]
        )
        if len(groups) <= _MOST_BANDS:
            ax.fill_between(time[steps], lower[steps], upper[steps], step="post", color=colour, alpha=0.12, linewidth=0)
        marks = km[km["censored"] > 0]
        marks = marks.iloc[thinned(len(marks), 300)]
        ax.plot(marks["time"], marks["survival"], "|", color=colour, markersize=4, markeredgewidth=0.7)
        height = -61 - 12 * row
        ax.annotate(shorten(name, 22), (0, 0), (-18, height), ha="right", color=colour, **below)
        for tick, at_risk in zip(ticks, np.append(km["at_risk"], 0)[np.searchsorted(km["time"], ticks)], strict=True):
            ax.annotate(f"{at_risk:,}", (tick, 0), (0, height), ha="center", **below)
    ax.set(
        xlim=(0, last * 1.01),
        ylim=(0, 1.02),
        xticks=ticks,
        xlabel=f"Time ({unit.name})" if unit.name else shorten(curves.time_name),
        ylabel=_endpoint(curves.time_name),
    )
    if curves.by:
        names = [_legend_entry(curves, name) for name in groups]
        ax.legend(lines, names, title=shorten(curves.by, 40), alignment="left", **_free_corner(groups.values(), last))
    if len(curves.logrank):
        ax.set_title(f"Log-rank {p_value(curves.logrank['p'].iloc[0])}")
    return ax


def _ticks(last: float, unit: str) -> list[float]:
    """Give round times up to the last; months come in fractions and multiples of a year."""
    if unit == "months" and last >= 12:
        step = next((step for step in (3, 6, 12, 24, 36, 60) if last / step < 7), 120 * (1 + last // 840))
        return np.arange(0, last * 1.005, step).tolist()
    return [tick for tick in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, last) if 0 <= tick <= last * 1.005]


def _endpoint(time_name: str) -> str:
    named = (_ENDPOINTS[word] for word in name_words(time_name) if word in _ENDPOINTS)
    return next(named, "Probability of no event")


def _legend_entry(curves: Curves, group: str) -> str:
    name = shorten(curves.labels.get(group, group), 34)
    if curves.ratios is None:
        return name
    if (own := curves.ratios[curves.ratios["group"] == group]).empty:
        return f"{name}: reference"
    hr, lower, upper = own[["hr", "lower", "upper"]].iloc[0]
    return f"{name}: HR {interval(hr, lower, upper) if np.isfinite(hr) else 'not estimable'}"


def _free_corner(curves: Collection[pd.DataFrame], last: float) -> dict[str, Any]:
    """Put the legend below the curves or above them, or else beside the axes."""
    height = 0.07 * (len(curves) + 1.5)
    if all(km["survival"][km["time"] <= 0.75 * last].to_numpy().min(initial=1) > height for km in curves):
        return {"loc": "lower left"}
    if all(km["survival"][km["time"] <= 0.25 * last].to_numpy().min(initial=1) < 1 - height for km in curves):
        return {"loc": "upper right"}
    return {"loc": "upper left", "bbox_to_anchor": (1, 1)}


@styled
def roc_curves(result: Survival | Discrimination, *, ax: Axes | None = None) -> Axes:
    """Draw the ROC curves of a ``Survival`` or its ``roc``, with each area and its 95% interval in the legend."""
    roc, ax = present(result.roc if isinstance(result, Survival) else result, "ROC curves", "roc"), axes(ax)
    ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle="--")
    lines = []
    for (_, curve), colour in zip(
        roc.curves.groupby("marker", sort=False), colours(roc.auc["marker"].tolist()), strict=True
    ):
        lines += ax.plot(1 - curve["specificity"], curve["sensitivity"], color=colour, linewidth=1.4)
    names = [f"{shorten(row.marker, 20)}: {interval(row.auc, row.lower, row.upper)}" for row in roc.auc.itertuples()]
    ax.legend(lines, names, title="AUC (95% CI)", alignment="left", loc="upper left", bbox_to_anchor=(1, 1))
    ax.set(xlabel="1 - specificity", ylabel="Sensitivity", xlim=(-0.01, 1.01), ylim=(-0.01, 1.01), aspect="equal")
    return ax


def present(part: _Part | None, what: str, keyword: str) -> _Part:
    """Give the part of a result that is to be drawn, or name the option that would have made it."""
    if part is None:
        raise InputError(f"The result has no {what} to draw. Was the analysis given {option(keyword)}?")
    return part
