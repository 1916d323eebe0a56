"""Figures of the EMT scores."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from emtscope.core.errors import InputError
from emtscope.report.style import AXIS_LABELS, CLASS_COLOURS, GREY, INK, axes, styled, thinned
from emtscope.scores.mu.model import CLASSES, constants, per_predictor
from emtscope.scores.mu.plane import class_regions
from emtscope.scores.score import Scores
from emtscope.stats.ranks import spearman

_BINS = 20
_NARROW = 0.4


@styled
def spectrum(scores: Scores, *, score: str = "mu", ax: Axes | None = None) -> Axes:
    """Draw the histogram and density of a score; mu is coloured by call, and magnified where it hardly varies."""
    ax, table = axes(ax), scores.table[scores.table[score].notna()]
    values = table[score].to_numpy()
    _distribution(ax, table, score, (0, 2) if score == "mu" else (values.min(), values.max()))
    ax.set(xlabel=AXIS_LABELS[score], ylabel=f"{scores.facts.observation.title()}s")
    if score == "mu":
        for border in (0.5, 1.5):
            ax.axvline(border, color=GREY, linewidth=0.6, linestyle=":")
        ax.set_xticks([0, 0.5, 1, 1.5, 2])
        _class_legend(ax, table["call"])
        if len(values) >= 10 and 0 < np.ptp(values) < _NARROW:
            inset = ax.inset_axes((0.33, 0.36, 0.39, 0.52))
            _distribution(inset, table, score, (values.min(), values.max()))
            inset.set_title("The same, magnified", fontsize=8)
            inset.tick_params(labelsize=7.5)
    return ax


@styled
def predictor_plane(scores: Scores, *, ax: Axes | None = None) -> Axes:
    """Draw the samples' calibrated predictors over the regions in which each class is the most probable."""
    if scores.model is not None:
        raise InputError("The predictor plane shows the published model. Draw a trained one's scores with spectrum().")
    ax, table = axes(ax), scores.table[scores.table["mu"].notna()]
    x, y = table["cldn7"].to_numpy(), (table["vim"] / table["cdh1"]).to_numpy()
    left, right = per_predictor("low")[0], per_predictor("high")[0]
    bottom, top = constants()["training_ratio"]["low"], constants()["training_ratio"]["high"]
    class_regions(
        ax,
        (min(left, x.min()) - 0.4, max(right, x.max()) + 0.4),
        (min(bottom, y.min()) - 0.3, max(top, y.max()) + 0.3),
    )
    for name, spot in {"E": (7.7, 0.55), "E/M": (7.7, 3.4), "M": (4.3, 5.2)}.items():
        ax.text(*spot, name, color=CLASS_COLOURS[name], fontsize=12, fontweight="bold", ha="center", va="center")
    box = Rectangle(
        (left, bottom), right - left, top - bottom, fill=False, edgecolor=GREY, linestyle="--", linewidth=0.7
    )
    ax.add_patch(box)
    _points(ax, x, y, table["call"])
    ax.set(xlabel="CLDN7 (log2, training scale)", ylabel="VIM / CDH1 (quotient of log2 values)")
    _class_legend(ax, table["call"])
    return ax


@styled
def agreement(scores: Scores, x: str, y: str, *, ax: Axes | None = None) -> Axes:
    """Draw one score against another, with their rank correlation."""
    ax, table = axes(ax), scores.table.dropna(subset=[x, y])
    _points(ax, table[x].to_numpy(), table[y].to_numpy(), table["call"])
    if called := [name for name in CLASSES if (table["call"] == name).any()]:
        handles = [Patch(color=CLASS_COLOURS[name], label=name) for name in called]
        tight = {"borderpad": 0, "handlelength": 0.7, "handletextpad": 0.3, "columnspacing": 0.6, "borderaxespad": 0.4}
        ax.legend(handles=handles, ncols=3, loc="lower right", bbox_to_anchor=(1.04, 1), fontsize=7.5, **tight)
    rho = spearman(table[x].to_numpy(), table[y].to_numpy())
    ax.set(xlabel=AXIS_LABELS[x], ylabel=AXIS_LABELS[y], title=f"Spearman {rho:.2f}" if np.isfinite(rho) else "")
    return ax


def _points(ax: Axes, x: np.ndarray, y: np.ndarray, calls: pd.Series) -> None:
    shown = thinned(len(x))
    colour = [CLASS_COLOURS.get(call, GREY) for call in calls.iloc[shown]]
    size = 22 if len(x) < 100 else 10 if len(x) < 1000 else 4
    ax.scatter(x[shown], y[shown], c=colour, s=size, alpha=0.75, linewidths=0, rasterized=len(x) > 1000)


def _class_legend(ax: Axes, calls: pd.Series) -> None:
    handles = [Patch(color=CLASS_COLOURS[name], label=f"{name} (n = {(calls == name).sum():,})") for name in CLASSES]
    ax.legend(handles=handles, ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=1)


def _distribution(ax: Axes, table: pd.DataFrame, score: str, span: tuple[float, float]) -> None:
    values = table[score].to_numpy()
    edges = np.histogram_bin_edges(values, _BINS, span)
    parts = (
        {CLASS_COLOURS[name]: values[table["call"] == name] for name in CLASSES} if score == "mu" else {GREY: values}
    )
    ax.hist(list(parts.values()), edges.tolist(), stacked=True, color=list(parts), edgecolor="white", linewidth=0.5)
    width = edges[1] - edges[0]
    # A curve over one or two bars would only show its own smoothing.
    if len(values) >= 5 and np.ptp(values) > 2 * width:
        grid = np.linspace(edges[0], edges[-1], 400)
        # The kernel is mirrored at both ends, beyond which no score can lie.
        shown = values[thinned(len(values))]
        mirrored = np.concatenate([shown, 2 * edges[0] - shown, 2 * edges[-1] - shown])
        bandwidth = max(0.6 * width, 0.5 * values.std() * len(values) ** -0.2)
        density = np.exp(-0.5 * ((grid[:, None] - mirrored) / bandwidth) ** 2).sum(axis=1) / len(shown)
        ax.plot(grid, density / (bandwidth * np.sqrt(2 * np.pi)) * len(values) * width, color=INK, linewidth=1.1)
    ax.set_xlim(edges[0], edges[-1])
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
