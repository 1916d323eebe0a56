"""Figures of samples beside the curve of E-M mixtures."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from emtscope.core.wording import shorten
from emtscope.mixtures.result import MIXTURE, OFF_CURVE, PURE_E, PURE_M, UNLIKE, Mixture
from emtscope.report.style import CLASS_COLOURS, GREY, INK, axes, styled, thinned
from emtscope.scores.mu.plane import class_regions

_COLOURS = {
    PURE_E: CLASS_COLOURS["E"],
    MIXTURE: "#44AA99",
    PURE_M: CLASS_COLOURS["M"],
    OFF_CURVE: CLASS_COLOURS["E/M"],
    UNLIKE: GREY,
}
MOST_NAMED = 30


@styled
def mixture_curve(mixture: Mixture, *, ax: Axes | None = None) -> Axes:
    """Draw the samples beside the curve of E-M mixtures, which has a mark at every tenth."""
    ax, table = axes(ax), mixture.table.dropna(subset="verdict")
    for name, curve in mixture.curves.items():
        ax.plot(
            curve["x"], curve["y"], color=INK if name == "E-M" else GREY, lw=1.2 if name == "E-M" else 0.7, zorder=2
        )
    main = mixture.curves["E-M"]
    ax.plot(*main.iloc[:: len(main) // 10].to_numpy().T, "o", color=INK, ms=2.5)
    ends = {"E": main.iloc[0], "M": main.iloc[-1]}
    if "E-hybrid" in mixture.curves:
        ends["hybrid II"] = mixture.curves["E-hybrid"].iloc[-1]
    for name, end in ends.items():
        ax.annotate(name, tuple(end), (4, 5), textcoords="offset points", fontweight="bold", zorder=5)
    shown = table.iloc[thinned(len(table))]
    for verdict, colour in _COLOURS.items():
        if total := (table["verdict"] == verdict).sum():
            own = shown[shown["verdict"] == verdict]
            size, label = 24 if len(table) < 100 else 8, f"{verdict} ({total:,})"
            ax.scatter(own["x"], own["y"], s=size, color=colour, alpha=0.85, linewidths=0, label=label, zorder=3)
    if mixture.simulated:
        ax.margins(0.1)
        class_regions(ax, ax.get_xlim(), ax.get_ylim())
    ax.set(xlabel=mixture.axes[0], ylabel=mixture.axes[1])
    if len(table):
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.1)
    return ax


@styled
def mixture_distances(mixture: Mixture, *, ax: Axes | None = None) -> Axes:
    """Draw each sample's distance from the curve against the threshold; for many samples, their histogram."""
    ax, table = axes(ax), mixture.table.dropna(subset="verdict").sort_values("distance")
    if len(table) <= MOST_NAMED:
        ax.barh(np.arange(len(table)), table["distance"], 0.7, color=table["verdict"].map(_COLOURS))
        ax.set_yticks(range(len(table)), [shorten(name, 30) for name in table.index], fontsize=8)
        ax.margins(y=0.02)
    else:
        parts = [table["distance"][table["verdict"] == verdict] for verdict in _COLOURS]
        ax.hist(parts, 24, stacked=True, color=list(_COLOURS.values()), edgecolor="white", linewidth=0.5)
        ax.set_ylabel("Samples")
    line = ax.axvline(mixture.threshold, color=INK, linestyle="--", linewidth=0.9, label="threshold")
    handles = [Patch(color=colour, label=name) for name, colour in _COLOURS.items() if (table["verdict"] == name).any()]
    ax.legend(handles=[*handles, line], loc="upper left", bbox_to_anchor=(1, 1))
    ax.set_xlabel("Distance from the E-M curve")
    return ax
