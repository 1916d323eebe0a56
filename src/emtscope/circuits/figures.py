"""The figure of a gene network."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from emtscope.circuits.network import Network
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.figures import gene_order
from emtscope.core.wording import shorten
from emtscope.report.style import INK, axes, styled

_COLOURS = {True: "#44AA99", False: "#882255"}
_MOST_IN_RING = {"genes": 60, "links": 150}


@styled
def network(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the genes in a ring, those that vary together side by side; a large network as a matrix."""
    ax, drawn, order = axes(ax), ensemble.plan.network, gene_order(ensemble)
    small = len(drawn.genes) <= _MOST_IN_RING["genes"] and len(drawn.source) <= _MOST_IN_RING["links"]
    (_ring if small else _matrix)(ax, drawn, order)
    handles = [
        Line2D([], [], color=colour, label="activates" if sign else "inhibits") for sign, colour in _COLOURS.items()
    ]
    ax.legend(handles=handles, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def _ring(ax: Axes, drawn: Network, order: np.ndarray) -> None:
    angle = np.pi - 2 * np.pi * np.argsort(order) / len(order)
    spot = np.column_stack([np.cos(angle), np.sin(angle)])
    for source, target, sign in zip(drawn.source, drawn.target, drawn.activates.tolist(), strict=True):
        look: dict[str, Any] = {"arrowstyle": "-|>" if sign else "|-|,widthA=0,widthB=0.3", "color": _COLOURS[sign]}
        if source == target:
            look["path"] = _loop(spot[source], angle[source], min(0.17, 0.05 + 0.6 / len(order)))
        else:
            ends = {"posA": tuple(spot[source]), "posB": tuple(spot[target])}
            look |= ends | {"connectionstyle": "arc3,rad=0.12", "shrinkA": 4, "shrinkB": 7}
        ax.add_patch(FancyArrowPatch(mutation_scale=8, linewidth=0.8 if len(order) > 8 else 1.3, alpha=0.85, **look))
    ax.scatter(spot[:, 0], spot[:, 1], s=30, color=INK, zorder=3)
    for gene, (x, y), turn in zip(drawn.genes, spot, np.degrees(angle), strict=True):
        side = {"ha": "left", "rotation": turn} if x > -1e-9 else {"ha": "right", "rotation": turn + 180}
        ax.text(1.06 * x, 1.06 * y, shorten(gene, 14), va="center", rotation_mode="anchor", fontsize=8, **side)
    ax.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal")
    ax.set_axis_off()


def _loop(spot: np.ndarray, angle: float, radius: float) -> Path:
    """Give most of a circle that passes through a gene and lies beside it, clear of its label and of most links."""
    aside = angle + np.pi / 2
    arc = Path.arc(np.degrees(aside) + 205, np.degrees(aside) + 500)
    return arc.transformed(
        Affine2D().scale(radius).translate(*spot + radius * np.array([np.cos(aside), np.sin(aside)]))
    )


def _matrix(ax: Axes, drawn: Network, order: np.ndarray) -> None:
    signs = np.full((len(order), len(order)), np.nan)
    signs[drawn.source, drawn.target] = drawn.activates
    colours = ListedColormap([_COLOURS[False], _COLOURS[True]])
    ax.imshow(signs[np.ix_(order, order)], cmap=colours, vmin=0, vmax=1, interpolation="nearest")
    ax.set(xlabel="Target", ylabel="Source", xticks=[], yticks=[])
    if len(order) <= _MOST_IN_RING["genes"]:
        names = [shorten(drawn.genes[gene], 14) for gene in order]
        ax.set_xticks(range(len(order)), names, rotation=90, fontsize=5)
        ax.set_yticks(range(len(order)), names, fontsize=5)
