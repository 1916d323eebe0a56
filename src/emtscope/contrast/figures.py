"""Genes and gene sets that differ between two groups."""

from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from emtscope.contrast.compare import Comparison
from emtscope.contrast.enrichment import LOWEST_P, Enrichment
from emtscope.contrast.expression.coexpression import Coexpression
from emtscope.core.errors import NotComputableError
from emtscope.core.wording import shorten
from emtscope.report.parts import SIGNIFICANT
from emtscope.report.style import GREY, INK, axes, colours, set_label, styled

_Part = TypeVar("_Part")
_PALE = "#c8c8c8"
_SIDES = ("negative", "positive")
# Of the axes: the room that a letter and a line of a gene's name take.
_LETTER, _LINE = 0.0145, 0.04


def part_of(given: Comparison | _Part, *names: str) -> _Part:
    """Give the first of these parts that a comparison has. Anything else is such a part already."""
    if not isinstance(given, Comparison):
        return given
    for name in names:
        if (part := getattr(given, name)) is not None:
            return part
    raise NotComputableError(f"This comparison has no {' or '.join(names)} to draw.")


@styled
def volcano(result: Comparison, *, labels: int = 14, ax: Axes | None = None) -> Axes:
    """Draw each gene's p-value against its fold change, and name up to ``labels`` of those with q < 0.05.

    Genes that get there through outlying samples are crosses, and are not named.
    """
    ax, design = axes(ax), result.design
    genes = result.genes.dropna(subset="p").assign(height=lambda table: -np.log10(table["p"].clip(lower=1e-300)))
    found, groups = genes[genes["q"] < SIGNIFICANT], [design.baseline, design.case]
    dots: dict[str, Any] = {"s": 5 if len(genes) > 500 else 14, "linewidths": 0, "rasterized": True}
    ax.scatter("log2fc", "height", data=genes.drop(found.index), color=_PALE, label="_", **dots)
    found, carried = found[found["outlier"] == ""], found[found["outlier"] != ""]
    if len(carried):
        label = f"Through outliers ({len(carried):,})"
        crosses: dict[str, Any] = dots | {"marker": "x", "linewidths": 0.4}
        ax.scatter("log2fc", "height", data=carried, color=GREY, label=label, **crosses)
    sides = found[found["log2fc"] < 0], found[found["log2fc"] > 0]
    for side, group, colour in zip(sides, groups, colours(groups), strict=True):
        label = f"Higher in {shorten(group, 20)} ({len(side):,})"
        ax.scatter("log2fc", "height", data=side, color=colour, alpha=0.6, label=label, **dots)
    width, top = 1.22 * max(genes["log2fc"].abs().max(), 0.1), 1.06 * max(genes["height"].max(), 2)
    ax.set(xlim=(-width, width), ylim=(0, top), ylabel="\N{MINUS SIGN}log10 p")
    ax.set_xlabel(f"log2 fold change, {shorten(design.case, 20)} against {shorten(design.baseline, 20)}")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, markerscale=2.5, handletextpad=0, columnspacing=0.6)
    points = np.column_stack([genes["log2fc"] / (2 * width), genes["height"] / top])
    for side, sign in zip(sides, (-1, 1), strict=True):
        _name_genes(ax, side, sign, labels // 2, points, (2 * width, top))
    return ax


@styled
def enriched_sets(
    found: Comparison | Enrichment, *, sides: tuple[str, str] | None = None, most: int = 24, ax: Axes | None = None
) -> Axes:
    """Draw the ``most`` extreme sets, supported ones before others. ``sides`` names the low and the high end."""
    ax, table = axes(ax), part_of(found, "gsea").table
    sides = sides or _sides(found)
    solid = table.get("supported", table["q"] < SIGNIFICANT)
    table = table.loc[(table["es"].abs() + solid).nlargest(most).index].sort_values("es")
    solid = solid[table.index]
    low, high = colours(sides)
    edges = np.where(table["es"] > 0, high, low)
    ax.barh(range(len(table)), table["es"], 0.7, color=np.where(solid, edges, "white"), edgecolor=edges, linewidth=0.8)
    ax.set_yticks(range(len(table)), map(set_label, table["set"]), fontsize=7.5)
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set(xlabel="Enrichment score", ylim=(-0.7, max(len(table), 1) - 0.3))
    keys = [Patch(color=low), Patch(color=high), Patch(facecolor="white", edgecolor=GREY)]
    names = [*(f"Towards {shorten(side, 14)}" for side in sides), "Not supported"]
    ax.legend(keys, names, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, handlelength=1, columnspacing=1)
    return ax


@styled
def enrichment(
    found: Comparison | Enrichment, name: str, *, sides: tuple[str, str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw one set's running score down the ranking, over a tick for each of its genes."""
    sides, found = sides or _sides(found), part_of(found, "gsea")
    ax, row = axes(ax), found.table.set_index("set").loc[name]
    walk, hits = found.running_score(name)
    ax.plot(np.arange(1, len(walk) + 1), walk, color=colours(sides)[int(row["es"] > 0)], linewidth=1.4)
    ax.axhline(0, color=GREY, linewidth=0.6)
    ax.vlines(hits + 1, 0.01, 0.11, transform=ax.get_xaxis_transform(), color=INK, linewidth=0.35)
    ax.set(xlim=(0, len(walk) + 1), ylim=(walk.min() - 0.19 * np.ptp(walk), walk.max() + 0.05 * np.ptp(walk)))
    ax.set(xlabel=f"← {shorten(sides[1], 12)}    Gene rank    {shorten(sides[0], 12)} →", ylabel="Running score")
    ax.locator_params(axis="x", nbins=4)
    q = f"q {'≤' if np.isnan(row['nes']) or row['p'] <= LOWEST_P else '='} {row['q']:.2g}"
    verdict = q if row.get("supported", True) else "not supported"
    ax.set_title(f"{set_label(name, 34)}\nES {row['es']:.2f}, {verdict}", fontsize=8)
    return ax


@styled
def coexpressed_genes(result: Comparison | Coexpression, *, most: int = 24, ax: Axes | None = None) -> Axes:
    """Draw the genes that correlate most with the chosen one, in either direction."""
    result = part_of(result, "coexpression")
    ax, table = axes(ax), result.table.dropna(subset="r_within")
    against = table[table["r_within"] < 0].tail(most // 3)
    table = pd.concat([table[table["r_within"] >= 0].head(most - len(against)), against])
    low, high = colours(_SIDES)
    ax.barh(range(len(table)), table["r_within"], 0.7, color=np.where(table["r_within"] > 0, high, low))
    ax.scatter(table["r"], range(len(table)), s=10, color=INK, zorder=3, label="Over all samples")
    ax.set_yticks(range(len(table)), [shorten(gene, 20) for gene in table["gene"]], fontsize=7.5, style="italic")
    ax.axvline(0, color=INK, linewidth=0.8)
    ax.set(xlim=(-1.03, 1.03), xticks=[-1, -0.5, 0, 0.5, 1], ylim=(len(table) - 0.3, -0.7))
    ax.set_xlabel(f"Correlation with {shorten(result.gene, 20)} within the groups")
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), handletextpad=0)
    return ax


def _sides(found: Comparison | Enrichment) -> tuple[str, str]:
    return (found.design.baseline, found.design.case) if isinstance(found, Comparison) else _SIDES


def _name_genes(
    ax: Axes, genes: pd.DataFrame, sign: int, most: int, points: np.ndarray, span: tuple[float, float]
) -> None:
    """Write names on the outer side of their dots, passing over those that would cover a dot or another name."""
    taken: list[tuple[float, float, float]] = []
    for gene in genes.head(20 * most).itertuples():
        name, x, y = shorten(gene.gene, 14), sign * gene.log2fc / span[0], gene.height / span[1]
        end = x + 0.01 + _LETTER * len(name)
        covered = (
            (sign * points[:, 0] > x + 0.004) & (sign * points[:, 0] < end) & (abs(points[:, 1] - y) < _LINE / 2.5)
        )
        crowded = any(abs(y - other) < _LINE and x < stop and start < end for start, stop, other in taken)
        if len(taken) < most and not (crowded or covered.any()):
            taken.append((x, end, y))
            ax.annotate(
                name, (gene.log2fc, gene.height), (3 * sign, 0), textcoords="offset points", va="center",
                ha="left" if sign > 0 else "right", fontsize=7, style="italic",
            )  # fmt: skip
