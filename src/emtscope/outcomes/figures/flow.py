"""The diagram of the flow of patients."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from emtscope.core.wording import count, shorten
from emtscope.report.style import INK, axes, styled

_INCHES_A_LINE = 0.16
_BOX_LINES, _SPACE_LINES = 3, 2.2
_MIDDLE, _ASIDE = 0.27, 0.46
_BOX: dict[str, Any] = {"va": "center", "bbox": {"boxstyle": "square,pad=0.5", "fc": "white", "ec": INK, "lw": 0.8}}
_ARROW = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 4}


def flow_height(flow: pd.DataFrame) -> float:
    """Give the height in inches that the diagram needs."""
    steps = flow["step"].nunique()
    return _INCHES_A_LINE * (steps * _BOX_LINES + (steps - 1) * _SPACE_LINES + len(flow) - 1)


@styled
def flow_diagram(flow: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how many remain at each step, and beside the arrows who was left out; of a result's table ``flow``."""
    ax, line = axes(ax), 0.0
    for step, rows in flow.groupby("step", sort=False):
        if line:
            reasons = [f"{row.left_out:,}: {shorten(row.reason, 64)}" for row in rows.itertuples()]
            top, line = line, line + len(reasons) + _SPACE_LINES
            ax.annotate("", (_MIDDLE, line + 0.45), (_MIDDLE, top - _BOX_LINES / 2), arrowprops=_ARROW, zorder=1)
            ax.annotate("", (_ASIDE, (top + line) / 2), (_MIDDLE, (top + line) / 2), arrowprops=_ARROW)
            ax.text(_ASIDE, (top + line) / 2, "\n".join(["Left out", *reasons]), fontsize=8, **_BOX)
        remaining, events = rows["remaining"].iloc[-1], rows["events"].iloc[-1]
        if pd.isna(events):
            words = f"{count(remaining, 'sample')}\n{step}"
        else:
            words = f"{count(remaining, 'patient')} {step}\n{count(events, 'event')}"
        ax.text(_MIDDLE, line + _BOX_LINES / 2, words, ha="center", **_BOX)
        line += _BOX_LINES
    ax.set(xlim=(0, 1), ylim=(line, 0))
    ax.set_axis_off()
    return ax
