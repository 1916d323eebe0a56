"""Priors against posteriors, estimates across models, and observed against predicted counts."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from scipy.ndimage import gaussian_filter1d

from emtscope.core.wording import shorten
from emtscope.markers.accuracy.analysis import Accuracy
from emtscope.report.style import GREY, INK, axes, colours, styled

Parameter = Literal["se", "sp", "prevalence"]
MOST_PATTERNS = 32
_NAMES = {"se": "Sensitivity", "sp": "Specificity", "prevalence": "Prevalence"}
_BINS = 1000
_SHAPES = "osD^v<>PXh"


@styled
def prior_and_posterior(
    result: Accuracy, *, model: str | None = None, cut: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each parameter's prior and posterior density, a row each, on that row's own scale."""
    ax, draws = axes(ax), result.rows(result.draws, model, cut).drop(columns=["model", "cut"])
    k, (colour,), grid = len(result.tests), colours(["posterior"]), (np.arange(_BINS) + 0.5) / _BINS
    order = [0, *(1 + j + k * kind for j in range(k) for kind in range(2))]
    labels = ["Prevalence", *(f"{shorten(test, 26)}, {kind}" for test in result.tests for kind in ("Se", "Sp"))]
    for row, place in enumerate(order):
        values, prior = draws.iloc[:, place], result.priors.all[place]
        smoothing = max(_BINS * values.std() * len(values) ** -0.2, 0.5)
        heights = gaussian_filter1d(np.histogram(values, _BINS, (0, 1), density=True)[0], smoothing)
        posterior, before = heights * (prior.density(grid) > 0), prior.density(grid)
        scale = 0.85 / max(posterior.max(), before[5:-5].max())
        ax.axhline(row, color="#dddddd", linewidth=0.6, zorder=0)
        ax.fill_between(grid, row, row - scale * posterior, color=colour, alpha=0.55, linewidth=0)
        shown = np.where(scale * before > 0.004, np.minimum(scale * before, 0.9), np.nan)
        ax.plot(grid, row - shown, "--", color=INK, linewidth=0.9)
    handles = [Line2D([], [], linestyle="--", color=INK, linewidth=0.9), Patch(color=colour, alpha=0.55, linewidth=0)]
    ax.legend(handles, ["Prior", "Posterior"], loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    ax.set(xlim=(0, 1), ylim=(len(order) - 0.9, -1))
    ax.set_yticks(np.arange(len(order)) - 0.3, labels)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


@styled
def accuracy_across_models(result: Accuracy, parameter: Parameter = "se", *, ax: Axes | None = None) -> Axes:
    """Draw posterior means and 95% intervals, a row a model and cut: of the marker, or else of every test."""
    ax, rows = axes(ax), result.estimates[result.estimates["parameter"] == parameter].fillna({"test": ""})
    tests = [""] if parameter == "prevalence" else result.tests[: 1 if result.marker else None]
    for i, (test, colour) in enumerate(zip(tests, colours(tests) if len(tests) > 1 else [INK], strict=True)):
        own = rows[rows["test"] == test]
        height = np.arange(len(own)) + 0.7 * ((i + 0.5) / len(tests) - 0.5)
        ax.hlines(height, own["lower"], own["upper"], color=colour, linewidth=1.1)
        ax.plot(own["mean"], height, _SHAPES[i], color=colour, markersize=3.5, clip_on=False)
    if len(tests) > 1 and parameter == "sp":
        names = [shorten(test, 22) for test in tests]
        ax.legend(ax.lines, names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(len(tests), 5))
    labels = [shorten(name, 36) for name in result.models["model"]]
    if result.marker is not None and result.models["cut"].nunique() > 1:
        labels = [f"{result.marker.label(cut)}, {name}" for cut, name in zip(result.models["cut"], labels, strict=True)]
    for row in result.models.index[result.models["converged"] == "no"]:
        ax.text(0.5, row, "did not converge", ha="center", va="center", color=GREY)
    ax.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5))
    ax.set_xlabel(_NAMES[parameter] + (f" of {shorten(tests[0], 18)}" if len(tests) == 1 and tests[0] else ""))
    ax.set_yticks(range(len(labels)), labels)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#eeeeee")
    ax.set_axisbelow(True)
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1], ["0", "25", "50", "75", "100%"])
    return ax


@styled
def pattern_counts(
    result: Accuracy, *, model: str | None = None, cut: float | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the commonest patterns' observed counts over the 95% range that the model predicts."""
    ax, rows = axes(ax), result.rows(result.patterns, model, cut)
    rows = rows.loc[rows[["observed", "predicted"]].max(axis=1).nlargest(MOST_PATTERNS).index]
    place, (colour,) = np.arange(len(rows)), colours(["predicted"])
    ax.bar(place, rows["upper"] - rows["lower"], 0.6, rows["lower"], color=colour, alpha=0.25, label="Predicted, 95%")
    ax.hlines(rows["predicted"], place - 0.3, place + 0.3, color=colour, linewidth=1.2)
    ax.plot(place, rows["observed"], "o", color=INK, markersize=3.5, label="Observed", clip_on=False)
    signs = ["\n".join(pattern).replace("P", "+").replace("N", "\N{MINUS SIGN}") for pattern in rows["pattern"]]
    names = "\n".join(shorten(test, 20) for test in result.tests)
    ax.set_xticks([-0.9, *place], [names, *signs])
    ax.get_xticklabels()[0].set(horizontalalignment="right")
    ax.tick_params(axis="x", length=0, pad=6)
    ax.set_yscale("symlog", linthresh=2, linscale=0.5)
    top = 1.2 * max(rows["upper"].max(), rows["observed"].max())
    marks = [0, *(step * 10**power for power in range(10) for step in ((1, 2, 5) if top < 1000 else (1,)))]
    ax.set_yticks(marks, [f"{mark:,}" for mark in marks])
    ax.set(xlim=(-0.9, len(rows) - 0.4), ylim=(0, top), ylabel="Patients")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return ax
