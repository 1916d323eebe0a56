"""Figures of single cells and spots. Each draws a random subset of very many cells, as an image."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from emtscope.cells.calls import BORDERS, CALLS, STATES
from emtscope.cells.states import TAN_SHARE, CellStates
from emtscope.cells.verdicts import SHARES, rows_by_sample
from emtscope.core.errors import InputError
from emtscope.core.wording import listing, shorten
from emtscope.report.style import CLASS_COLOURS, GREY, INK, MOST_NAMED_POINTS, axes, styled, thinned

MOST_NAMED = 40
_MOST_PLANES, _MOST_ON_A_MAP, _MOST_IN_A_PLANE = 24, 40_000, 8000
_COLOURS = dict(zip(CALLS, (*CLASS_COLOURS.values(), INK, "#44AA99", "#9a9a9a", "#d5d5d5"), strict=True))
_SCALES = {
    "e_axis": ("E axis", "Blues"),
    "m_axis": ("M axis", "Oranges"),
    "leukocyte_axis": ("Leukocyte axis", "Greens"),
    "position": ("Position (0 = E, 1 = M)", "viridis"),
    TAN_SHARE: ("M share of Tan's genes", "viridis"),
}
_ABOVE: Any = {"loc": "lower left", "borderpad": 0, "borderaxespad": 0.3, "handletextpad": 0.3, "columnspacing": 0.8}


class OfCells(Protocol):
    """The result of ``score``, ``mixture`` or ``run_study`` for single cells."""

    @property
    def cells(self) -> CellStates | None:
        """The states of its cells."""


@styled
def cell_plane(result: OfCells | CellStates, *, by: pd.Series | None = None, ax: Axes | None = None) -> Axes:
    """Draw each cell's M axis against its E axis, coloured by call; with ``by``, a label a cell, in a panel a group."""
    states, ax = _states(result), axes(ax)
    table = states.table
    if not table["e_axis"].count():
        raise InputError("These cells have no axes, and so no E-M plane.")
    top = 1.05 * max(*table[["e_axis", "m_axis"]].quantile(0.999), 1)
    if by is None:
        _plane(ax, table, top, _MOST_IN_A_PLANE)
        ax.set(xlabel="E axis", ylabel="M axis")
    else:
        if len(by) != len(table):
            raise InputError(f"by= needs a label for each of the {len(table):,} cells, but has {len(by):,}.")
        groups = list(rows_by_sample(pd.Series(by).astype("category")).items())[:_MOST_PLANES]
        rows, columns = grid(len(groups))
        ax.set_axis_off()
        for number, (name, members) in enumerate(groups):
            row, column = divmod(number, columns)
            inset = ax.inset_axes((column / columns, (rows - 1 - row) / rows, 0.84 / columns, 0.8 / rows))
            _plane(inset, table.iloc[members], top, _MOST_IN_A_PLANE // 4)
            lowest = number + columns >= len(groups)
            inset.set(xlabel="E axis" * lowest, ylabel="M axis" * (column == 0))
            inset.set_title(shorten(name, 30 - 3 * columns), fontsize=8.5, pad=2)
            inset.tick_params(labelleft=column == 0, labelbottom=lowest, labelsize=8)
    _call_legend(ax, table["call"])
    return ax


@styled
def cell_map(
    result: OfCells | CellStates,
    colour: str = "call",
    *,
    embedding: str | None = None,
    sample: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw ``call``, ``position``, ``tan2014_tumour`` or an axis on the input's tissue section or embedding."""
    states = _states(result)
    if (name := embedding or usual_embedding(states) or "") not in states.embeddings:
        raise InputError(f"The cells have no such embedding. They have: {listing(states.embeddings) or 'none'}.")
    if colour not in (held := [column for column in ("call", *_SCALES) if states.table[column].count()]):
        raise InputError(f"These cells can be coloured by {listing(held, 6)}, not by '{shorten(colour)}'.")
    rows = np.arange(len(states.table)) if sample is None else np.flatnonzero(states.samples == sample)
    if not len(rows):
        raise InputError(f"There is no sample '{shorten(sample)}'. There are {listing(states.samples.cat.categories)}.")
    ax, rows = axes(ax), _shuffled(rows, _MOST_ON_A_MAP)
    (x, y), values = states.embeddings[name][rows].T, states.table[colour].iloc[rows]
    area = np.clip((14_000 if name == "spatial" else 8000) / len(rows), 0.5, 40 if name == "spatial" else 12)
    many = len(rows) > MOST_NAMED_POINTS
    if colour == "call":
        ax.scatter(x, y, area, _call_colours(values), linewidths=0, rasterized=many)
        _call_legend(ax, values)
    else:
        (title, scale), everyone = _SCALES[colour], states.table[colour]
        low, high = (0, 1) if colour == "position" else everyone.quantile([0.01, 0.99])
        # Stray molecules of absent genes must not fill the scale.
        high = high if colour == TAN_SHARE else max(high, low + 1)
        # Pale spots would vanish on white.
        edge = {"edgecolors": "#c8c8c8", "linewidths": 0.2 * (area > 2 and colour.endswith("axis"))}
        points = ax.scatter(x, y, area, values, cmap=scale, vmin=low, vmax=high, rasterized=many, **edge)  # type: ignore[arg-type]
        ax.figure.colorbar(points, cax=ax.inset_axes((1.03, 0.2, 0.035, 0.6))).outline.set_linewidth(0.4)
        ax.set_title(title)
    ax.set(xticks=[], yticks=[])
    if name == "spatial":
        # The rows of an image run downward.
        ax.set_aspect("equal")
        ax.invert_yaxis()
        ax.set_axis_off()
    else:
        label = {"tsne": "t-SNE", "pca": "PC"}.get(name, shorten(name, 20).upper())
        ax.set(xlabel=f"{label} 1", ylabel=f"{label} 2")
    return ax


@styled
def shares_by_sample(result: OfCells | CellStates, *, ax: Axes | None = None) -> Axes:
    """Draw each sample's shares of E, hybrid and M cells, with its verdict; many samples go from E to M, unnamed."""
    table = _states(result).verdicts.dropna(subset="verdict")
    if table.empty:
        raise InputError("No sample has a verdict, so there are no shares to draw.")
    ax, named = axes(ax), len(table) <= MOST_NAMED
    table = table if named else table.iloc[np.argsort((table["f_m"] - table["f_e"]).to_numpy())]
    ends, places = table[SHARES].cumsum(axis=1).to_numpy(), np.arange(len(table))
    for state, share, end in zip(STATES, table[SHARES].to_numpy().T, ends.T, strict=True):
        if named:
            ax.barh(places, share, 0.8, end - share, color=CLASS_COLOURS[state])
        else:
            edges, sides = np.r_[places, len(table)].repeat(2)[1:-1] - 0.5, (end - share, end)
            ax.fill_betweenx(edges, sides[0].repeat(2), sides[1].repeat(2), color=CLASS_COLOURS[state], linewidth=0)
    ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5), xlabel="Share of cells", yticks=[])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    if named:
        ax.set_yticks(places, [shorten(name, 28) for name in table.index], fontsize=8.5)
        ax.tick_params(axis="y", length=0)
        for place, (verdict, n) in enumerate(zip(table["verdict"], table["judged"], strict=True)):
            ax.text(1.02, place, f"{verdict} (n = {n:,})", va="center", fontsize=8)
    else:
        ax.set_ylabel(f"{len(table):,} samples")
    ax.spines["left"].set_visible(False)
    handles = [Patch(color=CLASS_COLOURS[state], label=state) for state in STATES]
    ax.legend(handles=handles, ncols=3, bbox_to_anchor=(0, 1), handlelength=0.8, **_ABOVE)
    return ax


def usual_embedding(states: CellStates) -> str | None:
    """Choose the tissue section, else a UMAP, a t-SNE or any other embedding."""
    found = (name for word in ("spatial", "umap", "tsne", "") for name in states.embeddings if word in name)
    return next(found, None)


def grid(panels: int) -> tuple[int, int]:
    """Give the rows and columns for so many planes."""
    panels = min(panels, _MOST_PLANES)
    columns = panels if panels <= 5 else 3 if panels in (6, 9) else 4 if panels <= 16 and panels % 5 else 5
    return -(-panels // columns), columns


def _states(result: OfCells | CellStates) -> CellStates:
    if (states := result if isinstance(result, CellStates) else getattr(result, "cells", None)) is None:
        raise InputError("This figure is of single cells or spots, and the result holds none.")
    return states


def _plane(ax: Axes, table: pd.DataFrame, top: float, most: int) -> None:
    shown = table.iloc[_shuffled(np.arange(len(table)), most)]
    # A few cells beyond the limit sit at the edge.
    e, m = shown[["e_axis", "m_axis"]].clip(upper=top).to_numpy().T
    area = np.clip(3000 / len(shown), 2, 10)
    ax.scatter(e, m, area, _call_colours(shown["call"]), linewidths=0, alpha=0.8, rasterized=True)
    for border in BORDERS if table["call"].count() else ():
        ax.axline((0, 0), (1 - border, border), color=GREY, linewidth=0.6, linestyle=":")
    ax.set(xlim=(-0.04 * top, 1.02 * top), ylim=(-0.04 * top, 1.02 * top))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(4, integer=True))


def _shuffled(rows: np.ndarray, most: int) -> np.ndarray:
    """Thin the cells, in an order in which no sample covers the others."""
    return np.random.default_rng(0).permutation(rows[thinned(len(rows), most)])


def _call_colours(calls: pd.Series) -> np.ndarray:
    return to_rgba_array([*_COLOURS.values(), GREY])[calls.cat.codes.to_numpy()]


def _call_legend(ax: Axes, calls: pd.Series) -> None:
    held = calls.value_counts()
    dots = [Line2D([], [], ls="", marker="o", ms=5, color=_COLOURS[call], label=call) for call in CALLS if held[call]]
    if dots:
        ax.legend(handles=dots, ncols=5, bbox_to_anchor=(0, 1), handlelength=0.7, **_ABOVE)
