"""One look for every figure, in colours that colour-blind readers can tell apart."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from itertools import cycle
from typing import Any, ParamSpec
from weakref import WeakKeyDictionary

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection

from emtscope.core.wording import shorten

# From Okabe and Ito's palette; no other group is ever drawn in these.
CLASS_COLOURS = {"E": "#0072B2", "E/M": "#CC79A7", "M": "#D55E00"}
INK, GREY = "#222222", "#8a8a8a"
# From Paul Tol's muted palette.
_GROUP_COLOURS = ("#332288", "#44AA99", "#B8A335", "#882255", "#117733", "#6BB6DD", "#777777", "#000000")
_RISK_COLOURS = {"low": _GROUP_COLOURS[0], "high": "#C1272D"}
_RISK = re.compile(r"(?:risk[ _-]?)?(low|high)(?:[ _-]?risk)?")
_MOST_POINTS = 4000
MOST_NAMED_POINTS = 2000
"""Past this, a set of shapes is one image on the page."""
point_names = WeakKeyDictionary[Collection, list[str]]()
SETTINGS: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    # Users' labels are text, not formulas.
    "text.parse_math": False,
    "pdf.fonttype": 42,
}

_Arguments = ParamSpec("_Arguments")


def styled(draw: Callable[_Arguments, Axes]) -> Callable[_Arguments, Axes]:
    """Draw under our settings without changing the caller's."""

    @wraps(draw)
    def under_settings(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> Axes:
        with mpl.rc_context(SETTINGS):
            return draw(*args, **kwargs)

    return under_settings


def axes(ax: Axes | None) -> Axes:
    """Give ``ax``, or the axes of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=(5, 3.6), layout="constrained")[1]
    return ax


def colours(groups: Sequence[str]) -> list[str]:
    """Give EMT classes, and low and high risk, their own colours, and other groups the next free one."""
    if set(groups) <= set(CLASS_COLOURS):
        return [CLASS_COLOURS[group] for group in groups]
    levels = [match[1] if (match := _RISK.fullmatch(str(group).lower())) else "" for group in groups]
    fixed = {level: colour for level, colour in _RISK_COLOURS.items() if levels.count(level) == 1}
    free = cycle(_GROUP_COLOURS["low" in fixed :])
    return [fixed.get(level) or next(free) for level in levels]


def set_label(name: object, length: int = 40) -> str:
    """Make a gene set's name short enough for an axis."""
    return shorten(str(name).removeprefix("HALLMARK_").replace("_", " "), length)


def name_points(points: Collection, names: Iterable[object]) -> None:
    """Have the page show a name, such as a sample's, when the pointer rests on a point of a scatter plot."""
    point_names[points] = [shorten(name, 120) for name in names]


def thinned(n: int, most: int = _MOST_POINTS) -> np.ndarray:
    """Choose which of ``n`` points to draw, so that figures stay light at any size."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))
