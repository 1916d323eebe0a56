"""Predicted risks without and with a marker: their change, calibration, reclassification and use."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter

from emtscope.core.wording import shorten
from emtscope.markers.increment.analysis import BASE, CONTINUOUS, TREAT_ALL, Increment
from emtscope.markers.increment.risk_tables import category_names
from emtscope.report.style import GREY, INK, axes, colours, styled, thinned

MOST_FORMS = 4
_FREE, _EVENT = "#44AA99", "#882255"
_FEW_RISKS = 30
_TURNS = 20
# Nearer to 1, a single false positive outweighs everything else.
_HIGHEST_THRESHOLD = 0.85


@styled
def risks_before_and_after(
    result: Increment, form: str = CONTINUOUS, *, legend: bool = True, ax: Axes | None = None
) -> Axes:
    """Draw each patient's risk with the marker against that without. Patients who share a risk are spread a little."""
    ax, timeline, order = axes(ax), result.patients.timeline, result.patients.rows.argsort()
    shown, top = thinned(len(order), 2000), _top(result.risks.iloc[:, 1:].max(axis=None))
    event, control = timeline.event[order][shown], timeline.control[order][shown]
    before, after = (
        risk.to_numpy()[shown] + (risk.nunique() <= _FEW_RISKS) * 0.018 * top * spread
        for risk, spread in zip(
            (result.risks[BASE], result.risks[form]),
            np.random.default_rng(0).uniform(-1, 1, (2, len(shown))),
            strict=True,
        )
    )
    for cut in result.risk_cuts:
        ax.axhline(cut, color="#dddddd", linewidth=0.6, zorder=0)
        ax.axvline(cut, color="#dddddd", linewidth=0.6, zorder=0)
    groups = {
        "Censored": (~event & ~control, GREY, "+"),
        "No event": (control, _FREE, "o"),
        "Event": (event, _EVENT, "^"),
    }
    # The groups take turns, since one drawn last would hide the others and look larger than it is.
    turn = np.random.default_rng(1).permutation(len(shown)) % _TURNS
    for i in range(_TURNS):
        for name, (group, colour, shape) in groups.items():
            if group.any():
                who, edge, label = group & (turn == i), 0.6 * (shape == "+"), None if i else name
                ax.plot(before[who], after[who], shape, color=colour, markersize=3, mew=edge, alpha=0.7, label=label)
    if legend:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0, markerscale=1.5, reverse=True)
    return _square(ax, top, "Risk, base model", "Risk, with the marker", result.labels[form])


@styled
def risk_calibration(result: Increment, form: str = CONTINUOUS, *, ax: Axes | None = None) -> Axes:
    """Draw Kaplan-Meier against predicted risk in groups of patients, for the base model and one with the marker."""
    ax, table = axes(ax), result.calibration
    for name, label, colour, shape in ((BASE, "Base", GREY, "s"), (form, "With marker", _colours(result)[form], "o")):
        groups = table[table["form"] == name]
        ax.vlines(groups["predicted"], groups["lower"], groups["upper"], color=colour, linewidth=0.8)
        ax.plot(
            groups["predicted"], groups["observed"], shape, color=colour, markersize=3.5, label=label, clip_on=False
        )
    ax.legend(loc="upper left", handletextpad=0, borderaxespad=0, labelspacing=0.2)
    top = _top(table[["predicted", "observed", "upper"]].max().max())
    return _square(ax, top, "Predicted risk", "Observed risk", result.labels[form])


@styled
def reclassification(result: Increment, form: str = CONTINUOUS, *, ax: Axes | None = None) -> Axes:
    """Draw the patients of each base and new risk category, with their Kaplan-Meier risk."""
    ax, names = axes(ax), category_names(np.array(result.risk_cuts))
    cells, size = result.reclassification[result.reclassification["form"] == form], min(8.5, 38 / len(names))
    for cell in cells.itertuples():
        x, y = names.index(cell.base), names.index(cell.new)
        colour, depth = _EVENT if y > x else _FREE if y < x else GREY, 0.1 + 0.4 * np.sqrt(cell.n / cells["n"].max())
        ax.add_patch(Rectangle((x - 0.47, y - 0.47), 0.94, 0.94, color=colour, alpha=depth, linewidth=0))
        ax.text(x, y, f"{cell.n:,}", ha="center", va="bottom", fontsize=size, fontweight="bold")
        ax.text(x, y - 0.06, f"{cell.observed:.0%}", ha="center", va="top", fontsize=size - 1)
    limits, ticks = (-0.5, len(names) - 0.5), [name.replace("-<", "\N{EN DASH}").removesuffix("%") for name in names]
    ax.set(xlim=limits, ylim=limits, xlabel="Risk (%), base model", ylabel="Risk (%), with the marker")
    ax.set_xticks(range(len(names)), ticks, fontsize=size)
    ax.set_yticks(range(len(names)), ticks, fontsize=size)
    ax.set_title(shorten(result.labels[form], 28))
    ax.tick_params(length=0)
    return ax


@styled
def decision_curve(result: Increment, *, ax: Axes | None = None) -> Axes:
    """Draw the net benefit of treating those whose predicted risk reaches each threshold."""
    ax, table = axes(ax), result.net_benefit
    everyone, risk = table[table["form"] == TREAT_ALL], result.patients.timeline.risk
    ax.axhline(0, color=INK, linewidth=0.8, label="Treat none")
    ax.plot(everyone["threshold"], everyone["net_benefit"], ":", color=INK, linewidth=0.9, label="Treat all")
    for curve, style in _curves(result, table):
        ax.plot(curve["threshold"], curve["net_benefit"], **style)
    end = min(_top(result.risks.iloc[:, 1:].quantile(0.97).max()), _HIGHEST_THRESHOLD)
    ax.set(xlim=(0, end), ylim=(-0.12 * risk, 1.05 * risk), xlabel="Threshold probability (%)", ylabel="Net benefit")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0, symbol=""))
    ax.legend(loc="upper right", borderaxespad=0, labelspacing=0.25, reverse=True)
    return ax


@styled
def auc_over_time(result: Increment, *, ax: Axes | None = None) -> Axes:
    """Draw each model's AUC for the events up to each time."""
    ax, outcome = axes(ax), result.patients.outcome
    ax.axhline(0.5, color=INK, linewidth=0.8, linestyle=":")
    for curve, style in _curves(result, result.auc):
        ax.plot(curve["time"], curve["auc"], marker="o", markersize=2, **style)
    clock = f"Time ({outcome.time_unit})" if outcome.time_unit else shorten(outcome.time_name)
    ax.set(xlim=(0, None), ylim=(min(0.45, result.auc["auc"].min() - 0.02), 1), xlabel=clock, ylabel="AUC")
    ax.legend(loc="best", labelspacing=0.25, reverse=True)
    return ax


def _colours(result: Increment) -> dict[str, str]:
    return dict(zip(result.labels, colours(list(result.labels)), strict=True))


def _curves(result: Increment, table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict]]:
    yield (
        table[table["form"] == BASE],
        {"color": INK, "linestyle": "--", "linewidth": 1, "label": "Base model", "zorder": 3},
    )
    for form, colour in reversed(list(_colours(result).items())[:MOST_FORMS]):
        label = f"+ {shorten(result.labels[form], 22)}"
        yield table[table["form"] == form], {"color": colour, "linewidth": 1.3, "label": label}


def _top(risk: float) -> float:
    return min(np.ceil(risk * 10.3) / 10, 1)


def _square(ax: Axes, top: float, xlabel: str, ylabel: str, title: str) -> Axes:
    ax.plot([0, top], [0, top], color=GREY, linewidth=0.7, linestyle="--", zorder=1)
    ax.set(xlim=(0, top), ylim=(0, top), xlabel=f"{xlabel} (%)", ylabel=f"{ylabel} (%)", title=shorten(title, 28))
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_major_locator().set_params(nbins=5, steps=[1, 2, 5, 10])  # type: ignore[call-arg]
        axis.set_major_formatter(PercentFormatter(1, decimals=0, symbol=""))
    return ax
