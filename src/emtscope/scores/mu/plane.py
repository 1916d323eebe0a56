"""The plane of the EMT metric's two predictors."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from emtscope.report.style import CLASS_COLOURS, GREY, axes, styled
from emtscope.scores.mu.model import CLASSES, constants, linear_predictor, per_predictor, probabilities
from emtscope.scores.points import points


def class_regions(ax: Axes, x: tuple[float, float], y: tuple[float, float]) -> None:
    """Tint, within these limits, the region in which each class is the most probable."""
    grid_x, grid_y = np.meshgrid(x, y)
    eta = np.linspace(-5, 15, 20_001)
    borders = eta[np.flatnonzero(np.diff(probabilities(eta).argmax(axis=1)))]
    regions = [CLASS_COLOURS[name] for name in CLASSES[::-1]]
    surface = linear_predictor(grid_x, grid_y)
    ax.contourf(grid_x, grid_y, surface, [-1e12, *borders, 1e12], colors=regions, alpha=0.16)
    if len(crossed := borders[(borders > surface.min()) & (borders < surface.max())]):
        ax.contour(grid_x, grid_y, surface, crossed, colors="white", linewidths=1.5, linestyles="solid")


@styled
def samples_in_plane(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the samples of a table of scores over those regions, with the range of the training lines."""
    ax, table = axes(ax), table[table["mu"].notna()]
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
    points(ax, x, y, table)
    ax.set(xlabel="CLDN7 (log2, training scale)", ylabel="VIM / CDH1 (quotient of log2 values)")
    return ax
