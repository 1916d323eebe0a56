"""Points and legends in the colours of the samples' calls."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from emtscope.report.style import CLASS_COLOURS, GREY, thinned


def points(ax: Axes, x: np.ndarray, y: np.ndarray, calls: pd.Series) -> None:
    """Draw the samples, grey where they have no call."""
    shown = thinned(len(x))
    colour = [CLASS_COLOURS.get(call, GREY) for call in calls.iloc[shown]]
    size = 22 if len(x) < 100 else 10 if len(x) < 1000 else 4
    ax.scatter(x[shown], y[shown], c=colour, s=size, alpha=0.75, linewidths=0, rasterized=len(x) > 1000)


def class_legend(ax: Axes, calls: pd.Series) -> None:
    """Name each class with its size, above the axes."""
    handles = [Patch(color=hue, label=f"{name} (n = {(calls == name).sum():,})") for name, hue in CLASS_COLOURS.items()]
    ax.legend(handles=handles, ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=1)
