"""Scores and states along a time, a dose or a pseudotime."""

from textwrap import fill
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from emtscope.cells.calls import STATES
from emtscope.cells.verdicts import SHARES
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import capital, listing, p_value, shorten
from emtscope.report.style import CLASS_COLOURS, GREY, INK, axes, colours, name_points, set_label, styled, thinned
from emtscope.study.along.section import Trend
from emtscope.study.along.trends import TREND

_LEAST_GAP = 0.1
"""Of the axis, between two levels that are drawn to scale."""
_STARS = (0.05, 0.01, 0.001)
_CHARACTERS_PER_INCH = 13
_IN_A_VIOLIN = 1000


class HasTrend(Protocol):
    """The result of ``run_study``."""

    @property
    def trend(self) -> Trend | None:
        """Its scores along the course."""


@styled
def trend(result: HasTrend | Trend, score: str | None = None, *, legend: bool = True, ax: Axes | None = None) -> Axes:
    """Draw the means of a score or gene set at each level of ``along``, with their intervals; by default the lead's."""
    found, ax = _trend(result), axes(ax)
    held = found.table["score"].unique().tolist()
    if (score := score or next(iter(found.main), held[0])) not in held:
        raise InputError(f"'{shorten(score)}' was not followed. The course has {listing(held, 8)}.")
    places, groups = _places(found), list(found.series)
    room = max(np.diff(places).min(), np.ptp(places) / 25 * found.course.continuous) / len(groups)
    for number, (group, colour) in enumerate(zip(groups, colours(groups), strict=True)):
        x = places + (number - (len(groups) - 1) / 2) * room * (0.8 if found.of_cells is not None else 0.3)
        _course(ax, found, score, group, x, colour, room)
    _level_axis(ax, found, places, ranges_as_numbers=True)
    if len(groups) == 1:
        _tests(ax, found, score, groups[0], places)
    elif legend:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)
    ax.set_ylabel(fill(set_label(score, 48), 26) if score in found.sets else found.labels[score])
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
    return ax


@styled
def shares_along(result: HasTrend | Trend, group: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the shares of E, hybrid and M cells at each level of ``along``, for one group if there are several."""
    found, ax = _trend(result), axes(ax)
    if found.shares is None:
        raise InputError("The course has no shares of states, which need single cells with calls.")
    if (group := group or next(iter(found.series))) not in found.series:
        raise InputError(f"There is no group '{shorten(group)}'. There are {listing(found.series)}.")
    shares, places = found.shares[found.shares["group"] == group].set_index("level")[SHARES], _steps(found)
    for state, share, end in zip(STATES, shares.to_numpy().T, shares.cumsum(axis=1).to_numpy().T, strict=True):
        ax.bar(places[shares.index], share, 0.8, end - share, color=CLASS_COLOURS[state])
    _level_axis(ax, found, places, ranges_as_numbers=False)
    ax.set(ylim=(0, 1), ylabel="Share of cells")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if len(found.series) > 1:
        ax.set_title(shorten(group, 30))
    if len(found.series) == 1 or group == list(found.series)[-1]:
        handles = [Patch(color=CLASS_COLOURS[state], label=state) for state in reversed(STATES)]
        ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), handlelength=0.8)
    return ax


def to_scale(found: Trend) -> bool:
    """Tell whether the levels can stand at their times or doses without crowding."""
    if not found.course.positions or found.course.removed:
        return False
    positions = np.array(list(found.course.positions.values()))
    return found.course.continuous or np.diff(positions).min() >= _LEAST_GAP * np.ptp(positions)


def _trend(result: HasTrend | Trend) -> Trend:
    if (found := result if isinstance(result, Trend) else getattr(result, "trend", None)) is None:
        raise InputError(f"The result has no course to draw. Was the study given {option('along')}?")
    return found


def _steps(found: Trend) -> pd.Series:
    levels = found.course.levels.cat.categories
    return pd.Series(np.arange(len(levels)) + 0.3 * levels.isin(found.course.removed), levels)


def _places(found: Trend) -> pd.Series:
    return pd.Series(found.course.positions) if to_scale(found) else _steps(found)


def _course(ax: Axes, found: Trend, score: str, group: str, x: pd.Series, colour: str, room: float) -> None:
    levels, rows = found.levels_of(score, group), found.series[group]
    design = found.units.design.iloc[rows]
    if found.of_cells is not None and score in found.of_cells:
        _violins(ax, found, found.of_cells[score].to_numpy(), design, x, colour, 0.8 * room)
    if design["level"].duplicated().any():
        shown = thinned(len(rows), 1500)
        beside = x[design["level"].astype(object)].to_numpy() + 0.2 * room * _spread(design["level"])
        dots: Any = {"s": 9, "color": colour, "alpha": 0.5, "linewidths": 0, "zorder": 3}
        points = ax.scatter(beside[shown], found.units.values[score].to_numpy()[rows][shown], **dots)
        name_points(points, design["sample"].iloc[shown])
    treated = levels[~levels.index.isin(found.course.removed)]
    line: Any = {"color": colour, "linewidth": 1.3, "marker": "o", "markersize": 4, "zorder": 4}
    if len(treated) < len(levels):
        after = levels.iloc[len(treated) - 1 :]
        ax.plot(x[after.index], after["mean"], linestyle="--", markerfacecolor="white", **line)
    ax.plot(x[treated.index], treated["mean"], label=shorten(group, 24), **line)
    ax.vlines(x[levels.index], levels["lower"], levels["upper"], color=colour, linewidth=1.1, zorder=3.5)


def _spread(level: pd.Series) -> np.ndarray:
    """Give the samples of each level places from -1 to 1."""
    grouped = level.groupby(level, observed=True)
    return ((2 * grouped.cumcount() + 1) / grouped.transform("size") - 1).to_numpy(float)


def _violins(
    ax: Axes, found: Trend, values: np.ndarray, design: pd.DataFrame, x: pd.Series, colour: str, width: float
) -> None:
    for level, units in design.groupby("level", observed=True).groups.items():
        own = values[np.isin(found.units.of_row, units) & np.isfinite(values)]
        own = own[thinned(len(own), _IN_A_VIOLIN)]
        # A few far cells would leave the means no room.
        own = own[(own >= np.quantile(own, 0.005)) & (own <= np.quantile(own, 0.995))] if len(own) else own
        if len(own) > 1 and np.ptp(own) > 0:
            drawn: Any = ax.violinplot([own], [x[level]], widths=width, showextrema=False, points=50)
            drawn["bodies"][0].set(facecolor=colour, alpha=0.16, linewidth=0)


def _tests(ax: Axes, found: Trend, score: str, group: str, places: pd.Series) -> None:
    if np.isnan(p := found.tests_of(score, group).loc[TREND, "p"]):
        _cell_counts(ax, found, group, places)
        return
    ax.set_title(f"Trend, {p_value(p)}", fontsize=8.5)
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.06 * (high - low))
    for level, adjusted in found.levels_of(score, group)["p_holm"].items():
        if stars := "*" * sum(adjusted < limit for limit in _STARS):
            ax.text(places[level], 0.99, stars, ha="center", va="top", size=7.5, transform=ax.get_xaxis_transform())


def _cell_counts(ax: Axes, found: Trend, group: str, places: pd.Series) -> None:
    """Without intervals, only the number of cells shows how firm a mean is."""
    if found.of_cells is None or found.course.continuous or _inches(ax) < 0.45 * len(places):
        return
    low, high = ax.get_ylim()
    ax.set_ylim(low - 0.04 * (high - low), high)
    for level, n in found.units.design.iloc[found.series[group]].groupby("level", observed=True)["n"].sum().items():
        ax.text(places[level], 0.015, f"n = {n:,}", ha="center", size=6.5, transform=ax.get_xaxis_transform())


def _inches(ax: Axes) -> float:
    return ax.bbox.width / ax.figure.dpi


def _level_axis(ax: Axes, found: Trend, places: pd.Series, *, ranges_as_numbers: bool) -> None:
    ax.set_xlabel(capital(found.along) if found.along.islower() else found.along)
    if found.course.continuous and ranges_as_numbers:
        return
    labels = [shorten(level, 18) for level in places.index]
    gap, inches = np.diff(places).min(), _inches(ax)
    ax.set_xlim(places.iloc[0] - 0.6 * gap, places.iloc[-1] + 0.6 * gap)
    fits = max(map(len, labels)) <= _CHARACTERS_PER_INCH * inches * gap / (np.ptp(places) + 1.2 * gap) + 0.2
    slanted: Any = {} if fits else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(places.to_numpy(), labels, fontsize=8.5, **slanted)
    if removed := len(found.course.removed):
        border = places.iloc[-removed - 1 :].iloc[:2].mean()
        ax.axvline(border, color=GREY, linewidth=0.6, linestyle=":")
        ax.text(border, 1, " after removal", size=8, color=INK, va="bottom", transform=ax.get_xaxis_transform())
