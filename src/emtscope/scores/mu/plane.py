"""The plane of the EMT metric's two predictors."""

import numpy as np
from matplotlib.axes import Axes

from emtscope.report.style import CLASS_COLOURS
from emtscope.scores.mu.model import CLASSES, linear_predictor, probabilities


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
