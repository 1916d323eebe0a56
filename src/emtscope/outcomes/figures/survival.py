"""Survival curves, hazard ratios and ROC curves."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import estimate, interval, p_value, shorten
from emtscope.outcomes.curves import Curves
from emtscope.outcomes.discrimination import Discrimination
from emtscope.outcomes.survival import Survival
from emtscope.report.style import GREY, INK, axes, colours, styled, thinned

_Part = TypeVar("_Part")
_MOST_BANDS = 4
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))


class HasCurves(Protocol):
    """A result such as that of ``survival``, ``marker_cutpoints`` or ``run_study``."""

    @property
    def curves(self) -> Curves | None:
        """Its Kaplan-Meier curves."""


class HasHazardRatios(Protocol):
    """A result such as that of ``survival`` or ``run_study``."""

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The rows of its forest plot, named by the column ``term``."""


@styled
def survival_curves(result: Curves | HasCurves, *, palette: Sequence[str] = (), ax: Axes | None = None) -> Axes:
    """Draw Kaplan-Meier curves with 95% bands, censoring marks, the log-rank test and the numbers at risk.

    ``result`` is a ``Survival``, a ``Study`` or the like, or its ``curves``. ``palette`` gives each group a colour of
    your own.
    """
    curves, ax = _present(result if isinstance(result, Curves) else result.curves, "survival curves", "time"), axes(ax)
    groups = dict(list(curves.km.groupby("group", sort=False)))
    last = max(curves.km["time"].max(), 1e-9)
    ticks = [tick for tick in MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]).tick_values(0, last) if 0 <= tick <= last]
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
        xlim=(0, last * 1.02),
        ylim=(0, 1.02),
        xticks=ticks,
        xlabel=f"Time ({curves.time_unit})" if curves.time_unit else shorten(curves.time_name),
        ylabel="Probability of no event",
    )
    if curves.by:
        names = [shorten(name, 26) for name in groups]
        ax.legend(lines, names, title=shorten(curves.by, 26), alignment="left", loc="upper left", bbox_to_anchor=(1, 1))
    if len(curves.logrank):
        ax.set_title(f"Log-rank {p_value(curves.logrank['p'].iloc[0])}")
    return ax


@styled
def forest(
    result: pd.DataFrame | HasHazardRatios, *, label: str = "term", xlabel: str = "Hazard ratio", ax: Axes | None = None
) -> Axes:
    """Draw hazard ratios with their 95% limits, and the numbers beside.

    ``result`` is a ``Survival``, a ``Study``, or a table with ``hr lower upper p`` and the column ``label`` of names.
    """
    terms = _present(result if isinstance(result, pd.DataFrame) else result.hazard_ratios, "Cox model", "covariates")
    ax = axes(ax)
    beside: dict[str, Any] = {
        "xycoords": ("axes fraction", "data"),
        "textcoords": "offset points",
        "va": "center",
        "fontsize": 8.5,
        "annotation_clip": False,
    }
    ends = terms[["lower", "upper"]].to_numpy(float)
    ends = np.clip(ends[np.isfinite(ends)], 1e-3, 1e3)
    limits = (ends.min(initial=0.8) / 1.1, ends.max(initial=1.25) * 1.1)
    ax.axvline(1, color=GREY, linewidth=0.8, linestyle="--")
    for row, term in enumerate(terms.itertuples()):
        if np.isfinite(term.hr):
            ax.plot(np.clip([term.lower, term.upper], *limits), [row, row], color=INK, linewidth=1.1)
            ax.plot(np.clip(term.hr, *limits), row, "s", color=INK, markersize=4.5)
        words = estimate(term.hr, term.lower, term.upper, term.p)
        ax.annotate(words, (1, row), (8, 0), **beside)
    ax.annotate("HR (95% CI)", (1, -0.9), (8, 0), fontweight="bold", **beside)
    ax.set(xscale="log", xlim=limits, ylim=(len(terms) - 0.4, -0.6), xlabel=xlabel)
    span = limits[1] / limits[0]
    marks = (1, 1.25, 1.5, 2, 3, 5, 6, 8) if span < 4 else (1, 2, 5) if span < 150 else (1,)
    ax.xaxis.set(
        major_locator=LogLocator(subs=marks),
        major_formatter=FuncFormatter(lambda x, _: f"{x:g}"),
        minor_formatter=NullFormatter(),
    )
    ax.set_yticks(range(len(terms)), [shorten(name, 56) for name in terms[label]])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    return ax


@styled
def roc_curves(result: Survival | Discrimination, *, ax: Axes | None = None) -> Axes:
    """Draw the ROC curves of a ``Survival`` or its ``roc``, with each area and its 95% interval in the legend."""
    roc, ax = _present(result.roc if isinstance(result, Survival) else result, "ROC curves", "roc"), axes(ax)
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


def _present(part: _Part | None, what: str, keyword: str) -> _Part:
    if part is None:
        raise InputError(f"The result has no {what} to draw. Was the analysis given {option(keyword)}?")
    return part
