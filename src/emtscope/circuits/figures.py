"""What the figures of networks share: the drawing of one, and the colours of phenotypes."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D

from emtscope.circuits.network import Network
from emtscope.circuits.phenotypes import OTHER
from emtscope.core.wording import shorten
from emtscope.report.style import CLASS_COLOURS, INK, colours

SIGN_COLOURS = {True: "#44AA99", False: "#882255"}
CRISP: dict = {"interpolation": "nearest", "interpolation_stage": "data"}
"""How to show a matrix. Colouring it after it is enlarged is several times as fast as before."""
_PHENOTYPE_COLOURS = {
    "E": CLASS_COLOURS["E"],
    "hybrid": CLASS_COLOURS["E/M"],
    "hybrid I": "#009E73",
    "hybrid II": CLASS_COLOURS["E/M"],
    "M": CLASS_COLOURS["M"],
    "team 1": "#332288",
    "mixed": "#6BB6DD",
    "team 2": "#B8A335",
    OTHER: "#bbbbbb",
}
_MOST_NAMED_GENES, _MOST_LINKS_IN_RING = 80, 150
_ALONG = np.linspace(0, 1, 16)


def phenotype_colours(names: Sequence[str]) -> dict[str, str]:
    """Give the usual phenotypes their own colours, and others the next free one."""
    others = [name for name in names if name not in _PHENOTYPE_COLOURS]
    palette = _PHENOTYPE_COLOURS | dict(zip(others, colours(others), strict=True))
    return {name: palette[name] for name in names}


def side_for(network: Network) -> float:
    """Give the inches that the drawing of a network needs."""
    return 2.8 if len(network.genes) <= 8 else 4.8 if len(network.genes) <= 40 else 6.4


def draw_network(
    ax: Axes, network: Network, order: np.ndarray, fills: Sequence[str] = (), legend: Mapping[str, str] | None = None
) -> Axes:
    """Draw the genes in a ring, in this order and these colours; a large network as a matrix."""
    small = len(order) <= _MOST_NAMED_GENES and len(network.source) <= _MOST_LINKS_IN_RING
    (_ring if small else _matrix)(ax, network, order, fills or [INK] * len(order))
    handles = [Line2D([], [], color=c, label="activates" if sign else "inhibits") for sign, c in SIGN_COLOURS.items()]
    handles += [Line2D([], [], color=c, marker="o", ls="", label=label) for label, c in (legend or {}).items()]
    columns = 3 if legend else 2
    ax.legend(handles=handles, ncols=columns, loc="lower center", bbox_to_anchor=(0.5, 1), columnspacing=1)
    return ax


def name_genes(axis: Axis, network: Network, order: np.ndarray, fills: Sequence[str]) -> None:
    """Write the genes along a side of a matrix, each in its colour, unless they are too many to read."""
    shown = order if len(order) <= _MOST_NAMED_GENES else order[:0]
    look: dict = {"rotation": 90 * (axis is axis.axes.xaxis), "fontsize": 7.5 if len(order) <= 40 else 5.5}
    axis.set_ticks(range(len(shown)), [shorten(network.genes[gene], 14) for gene in shown], **look)
    axis.set_tick_params(length=0)
    for label, gene in zip(axis.get_ticklabels(), shown, strict=True):
        label.set_color(fills[gene])


def _ring(ax: Axes, network: Network, order: np.ndarray, fills: Sequence[str]) -> None:
    """Points are complex numbers here. Two collections draw many times faster than an arrow for each link."""
    n, few = len(order), len(order) <= 8
    spot = np.exp(1j * (np.pi / 2 + 2 * np.pi * (np.argsort(order) + 0.5) / n))
    head, gap = (0.1, 0.11) if few else (0.045, 0.045)
    paths = _paths(spot[network.source], spot[network.target], gap, 0.16 if few else min(0.1, 0.03 + 1.2 / n))
    tip, heading = paths[:, -1:], np.exp(1j * np.angle(paths[:, -1:] - paths[:, -2:-1]))
    arrow, bar = (
        np.array([0.1, -0.9 + 0.35j, -0.9 - 0.35j, 0.1]),
        np.array([0.45j, -0.15 + 0.45j, -0.15 - 0.45j, -0.45j]),
    )
    heads = tip + head * heading * np.where(network.activates[:, None], arrow, bar)
    shades = [SIGN_COLOURS[sign] for sign in network.activates.tolist()]
    ax.add_collection(LineCollection(_points(paths), colors=shades, linewidths=1.2 if few else 0.7, alpha=0.8))
    ax.add_collection(PolyCollection(_points(heads), facecolors=shades, linewidths=0))
    ax.scatter(spot.real, spot.imag, s=70 if few else 40 if n <= 40 else 22, color=fills, zorder=3)
    for gene, place, fill in zip(network.genes, spot * (1 + 1.4 * gap), fills, strict=True):
        left = bool(place.real < -1e-9)
        look = {"ha": "right" if left else "left", "rotation": np.angle(place, deg=True) + 180 * left, "color": fill}
        ax.text(place.real, place.imag, shorten(gene, 14), va="center", rotation_mode="anchor", fontsize=8, **look)
    reach = 1.65 if few else 1.4
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.set_axis_off()


def _paths(start: np.ndarray, end: np.ndarray, gap: float, radius: float) -> np.ndarray:
    """Give each link as a slight curve that stops short of its genes, or as a loop beside a gene."""
    start, end = start[:, None], end[:, None]
    cut = np.minimum(gap / np.maximum(np.abs(end - start), gap), 0.3)
    along = cut + (1 - 2 * cut) * _ALONG
    curve = start + (end - start) * (along + 0.24j * along * (1 - along))
    turn = gap / radius + (2 * np.pi - 2 * gap / radius) * _ALONG
    return np.where(start == end, start * (1 + radius * np.exp(2.1j) * (1 - np.exp(1j * turn))), curve)


def _points(numbers: np.ndarray) -> list[np.ndarray]:
    return list(np.stack([numbers.real, numbers.imag], axis=-1))


def _matrix(ax: Axes, network: Network, order: np.ndarray, fills: Sequence[str]) -> None:
    signs = np.full((len(order), len(order)), np.nan)
    signs[network.source, network.target] = network.activates
    shades = ListedColormap([SIGN_COLOURS[False], SIGN_COLOURS[True]])
    ax.imshow(signs[np.ix_(order, order)], cmap=shades, vmin=0, vmax=1, **CRISP)
    ax.set(xlabel="Target", ylabel="Source")
    for axis in (ax.xaxis, ax.yaxis):
        name_genes(axis, network, order, fills)
    if len(set(fills)) > 1:
        shown = [fills[gene] for gene in order]
        ax.scatter(range(len(order)), np.full(len(order), -0.5 - len(order) / 60), 6, shown, marker="s", clip_on=False)
