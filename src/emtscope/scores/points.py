"""Draw samples as points, in the colours of their calls or of any column, with their names."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from emtscope.core.wording import number, shorten
from emtscope.report.style import CLASS_COLOURS, INK, colours, name_points, thinned
from emtscope.scores.marks import COLOUR, LABEL, mark

_MOST_LABELS = 15
# As shares of the width and the height.
_ROOM_OF_A_LABEL = (0.4, 0.06)
_NO_VALUE = "#c8c8c8"


def points(
    ax: Axes, x: np.ndarray, y: np.ndarray, table: pd.DataFrame, *, by_call: bool = True, legend: bool = True
) -> None:
    """Draw the rows of a table of scores, which may carry marks. Without those they take their call's colour."""
    shown, by, labels = thinned(len(x)), mark(table, COLOUR), mark(table, LABEL)
    if by is None and by_call and table["call"].count():
        by = table["call"].astype(pd.CategoricalDtype(list(CLASS_COLOURS)))
    look = {"s": 22 if len(x) < 100 else 10 if len(x) < 1000 else 4, "alpha": 0.8, "linewidths": 0, "zorder": 3}
    if by is not None and by.dtype.kind in "fiu":
        drawn = ax.scatter(x[shown], y[shown], c=by.iloc[shown], plotnonfinite=True, **look)  # type: ignore[arg-type]
        drawn.set_cmap(drawn.get_cmap().with_extremes(bad=_NO_VALUE))
        if legend:
            ax.figure.colorbar(drawn, cax=ax.inset_axes((1.05, 0.1, 0.04, 0.8)), label=shorten(by.name, 26))
    else:
        hues = {} if by is None else _hues(by)
        colour = [INK] if by is None else [hues.get(level, _NO_VALUE) for level in by.iloc[shown]]
        drawn = ax.scatter(x[shown], y[shown], c=colour, **look)  # type: ignore[arg-type]
        if legend and by is not None:
            _legend(ax, by, hues)
    known = [column.iloc[shown] for column in (by, labels) if column is not None]
    name_points(
        drawn, (", ".join(dict.fromkeys(map(_told, row))) for row in zip(table.index[shown], *known, strict=True))
    )
    if labels is not None:
        _label(ax, x, y, labels)


def _told(value: object) -> str:
    return number(value) if isinstance(value, float) else str(value)


def _hues(by: pd.Series) -> dict[object, str]:
    levels = list(by.astype("category").cat.categories)
    return dict(zip(levels, colours(levels), strict=True))


def _legend(ax: Axes, by: pd.Series, hues: dict[object, str]) -> None:
    sizes = by.value_counts()
    handles = [
        (Patch(color=hue), f"{shorten(name, 22)} ({sizes[name]:,})") for name, hue in hues.items() if sizes[name]
    ]
    if gaps := by.isna().sum():
        handles.append((Patch(color=_NO_VALUE), f"no value ({gaps:,})"))
    place: dict[str, Any] = {"alignment": "left", "loc": "upper left", "bbox_to_anchor": (1, 1), "handlelength": 0.8}
    ax.legend(*zip(*handles, strict=True), title=shorten(by.name, 26), **place)


def _label(ax: Axes, x: np.ndarray, y: np.ndarray, labels: pd.Series) -> None:
    """Write the labels; of many, those furthest out that have room. The others show on hover."""
    distance = sum(np.square((axis - np.median(axis)) / (axis.std() or 1)) for axis in (x, y))
    rows = np.flatnonzero(labels.notna())
    spots, written = np.column_stack([(axis - axis.min()) / (np.ptp(axis) or 1) for axis in (x, y)]), list[int]()
    for row in rows[np.argsort(-distance[rows], kind="stable")[: 10 * _MOST_LABELS]]:  # type: ignore[index]
        if len(written) == _MOST_LABELS or (np.abs(spots[written] - spots[row]) < _ROOM_OF_A_LABEL).all(axis=1).any():
            continue
        written.append(row)
        side = -1 if x[row] > (x.min() + x.max()) / 2 else 1
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
        ax.annotate(
            shorten(_told(labels.iloc[row]), 20), (x[row], y[row]), (4 * side, 0), fontsize=7, color=INK, **place
        )


def class_legend(ax: Axes, calls: pd.Series) -> None:
    """Name each class with its size, above the axes."""
    handles = [Patch(color=hue, label=f"{name} (n = {(calls == name).sum():,})") for name, hue in CLASS_COLOURS.items()]
    ax.legend(handles=handles, ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=1)
