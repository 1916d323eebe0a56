"""Maps of an atlas: by label, by pathway score, and with close pairs."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm
from matplotlib.patheffects import withStroke

from emtscope.atlas.familiarity import FOREIGN
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.model import Atlas
from emtscope.atlas.placing.place import Placement
from emtscope.clinical.columns import find_column
from emtscope.core.errors import InputError
from emtscope.core.wording import shorten
from emtscope.pathways.figures import DIVERGING
from emtscope.report.style import GREY, INK, axes, colours, name_points, set_label, styled, thinned

PALE = "#cfcfcf"
MOST_VALUES = 30
_MOST_NAMED, _MOST_MARKED = 6, 600
_HALO: list[Any] = [withStroke(linewidth=2.5, foreground="white")]
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left", "handletextpad": 0.1}


@styled
def atlas_map(result: Atlas | AtlasFit | Placement, by: str = "cohort", *, ax: Axes | None = None) -> Axes:
    """Draw the atlas's samples coloured ``by`` one of its labels, and mark the samples of a placement."""
    ax = axes(ax)
    atlas = result if isinstance(result, Atlas) else result.atlas
    # An atlas keeps its samples in the order of x.
    names = result.coordinates["x"].sort_values(kind="stable").index if isinstance(result, AtlasFit) else None
    title, entries = draw_reference(ax, atlas, by, faint=isinstance(result, Placement), names=names)
    if isinstance(result, Placement):
        placed = result.coordinates.assign(foreign=result.status["verdict"].to_numpy() == FOREIGN).dropna(subset="x")
        few = len(placed) <= _MOST_NAMED
        for foreign, part in placed.groupby("foreign"):
            shown = part.iloc[thinned(len(part), _MOST_MARKED)]
            look: dict[str, Any] = (
                {"marker": "x", "color": INK} if foreign else {"color": "none" if few else INK, "edgecolors": INK}
            )
            marks = ax.scatter(
                shown["x"], shown["y"], s=50 if few else 11 if foreign else 3, linewidths=1.4 if few else 0.5, **look
            )
            name_points(marks, shown.index)
            entries.append((marks, "foreign" if foreign else "placed", len(part)))
        for sample in placed.itertuples() if few else ():
            name, place = shorten(sample.Index, 20), (sample.x, sample.y)
            ax.annotate(name, place, (5, 5), textcoords="offset points", fontsize=8, path_effects=_HALO)
    legend = [(mark, f"{shorten(value, 24)} ({n:,})") for mark, value, n in entries]
    ax.legend(*zip(*legend, strict=True), title=shorten(title, 24), **_BESIDE)
    return ax


def draw_reference(
    ax: Axes, atlas: Atlas, by: str, *, faint: bool, names: pd.Index | None = None
) -> tuple[str, list[tuple[Any, str, int]]]:
    """Draw the atlas's own samples in a random order, and give their legend's title, marks, values and counts."""
    labels, points = atlas.reference.labels, atlas.reference.points
    label = labels[find_column(labels, by)]
    palette = np.array([*colours(list(label.cat.categories)), PALE])
    shown = np.random.default_rng(0).permutation(thinned(len(points)))
    codes, size = label.cat.codes.to_numpy(), float(np.clip(9000 / len(shown), 4, 20))
    shown = shown[np.argsort(codes[shown] >= 0, kind="stable")]
    x, y = points[shown].T
    dots = ax.scatter(x, y, c=palette[codes[shown]], s=size, alpha=0.55 if faint else 0.8, linewidths=0)
    if (names := labels.index if names is None else names).name:
        name_points(dots, names[shown])
    name_axes(ax, atlas)
    sizes = label.value_counts(sort=False)
    named = [*sizes.items(), ("no label", label.isna().sum())]
    entries = [
        (ax.scatter([], [], color=colour, s=20, linewidths=0), value, n)
        for (value, n), colour in zip(named, palette, strict=True)
        if n
    ]
    return str(label.name), entries


def name_axes(ax: Axes, atlas: Atlas) -> None:
    """Give both axes one scale, so that neighbourhoods are round."""
    x, y = ("x (PC3)", "y (PC4)") if atlas.recipe == "paper" else ("x", "y")
    ax.set(xlabel=x, ylabel=y)
    ax.set_aspect("equal", adjustable="datalim")


@styled
def hexagon_map(points: AtlasFit | Placement | pd.DataFrame, scores: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Colour hexagons of the map by their samples' mean score, under its gradient.

    ``points`` is a result, or a table with ``x`` and ``y``; ``scores`` has the same samples in the same order.
    """
    points = points if isinstance(points, pd.DataFrame) else points.coordinates
    ax, places, values = axes(ax), points[["x", "y"]].to_numpy(float), scores.to_numpy(float)
    known = np.isfinite(values) & np.isfinite(places).all(axis=1)
    if known.sum() < 3:
        raise InputError(f"Under three samples have both a place and a score for '{shorten(scores.name)}'.")
    places, values = places[known], values[known]
    middle, span = places.mean(axis=0), np.ptp(places, axis=0).max() * 1.08
    low = (places.min(axis=0) + places.max(axis=0) - span) / 2
    norm = CenteredNorm(values.mean(), 2 * values.std() or 1)
    across = int(np.clip(np.sqrt(len(values)) * 0.7, 6, 30))
    cells = ax.hexbin(
        places[:, 0], places[:, 1], values, gridsize=across, cmap=DIVERGING, norm=norm, linewidths=0.2,
        edgecolors=PALE, extent=(low[0], low[0] + span, low[1], low[1] + span),
    )  # fmt: skip
    slopes = np.linalg.pinv(places - middle) @ values
    # The arrow is as long as the score's correlation with the plane.
    r = ((places - middle) @ slopes).std() / (values.std() or 1)
    reach = slopes / (np.hypot(*slopes) or 1) * r * span / 4
    arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 1.4, "path_effects": _HALO, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", middle + reach, middle - reach, arrowprops=arrow)
    ax.set(xlabel="x", aspect="equal")
    ax.set_ylabel("y", labelpad=0)
    ax.locator_params(nbins=4, steps=[1, 2, 5, 10])
    ax.set_title(set_label(scores.name, 30), fontsize=8.5)
    ax.figure.colorbar(cells, cax=ax.inset_axes((1.02, 0.55, 0.035, 0.45))).ax.tick_params(labelsize=7, length=2)
    return ax


@styled
def pathway_map(placement: Placement, name: str, *, ax: Axes | None = None) -> Axes:
    """Draw the hexagon map of one set's ASIS in the atlas's own samples."""
    if placement.pathways is None:
        raise InputError("This placement has no pathway scores. Place the samples with sets=.")
    points = pd.DataFrame(placement.atlas.reference.points, columns=["x", "y"])
    return hexagon_map(points, pd.Series(placement.pathways.in_atlas(name), name=name), ax=ax)


@styled
def close_pairs_map(placement: Placement, *, ax: Axes | None = None) -> Axes:
    """Join each close pair on the map."""
    if (found := placement.close_pairs) is None:
        raise InputError("This placement has no close pairs. Place the samples with group=.")
    ax, points = axes(ax), placement.atlas.reference.points
    x, y = points[thinned(len(points))].T
    ax.scatter(x, y, color=PALE, s=6, linewidths=0)
    ends = [found.pairs[[f"{side}_x", f"{side}_y"]].to_numpy(float) for side in ("first", "second")]
    ax.add_collection(LineCollection(list(np.stack(ends, axis=1)), colors=INK, linewidths=0.7))
    names = [found.first, found.second]
    marks = [
        ax.scatter(end[:, 0], end[:, 1], color=colour, s=14, linewidths=0)
        for end, colour in zip(ends, colours(names), strict=True)
    ]
    for mark, side in zip(marks, ("first", "second"), strict=True):
        name_points(mark, found.pairs[side])
    ax.legend(marks, [shorten(name, 24) for name in names], title=shorten(found.by, 24), **_BESIDE)
    name_axes(ax, placement.atlas)
    return ax


@styled
def label_accuracy(result: Atlas | AtlasFit | Placement, *, ax: Axes | None = None) -> Axes:
    """Draw, for each value of each label, the share of its samples that the vote finds in cross-validation."""
    table = (result if isinstance(result, Atlas) else result.atlas).label_accuracy.dropna(subset="sensitivity")
    if table.empty:
        raise InputError("This atlas has no label with enough samples to cross-validate. Fit it with labels=.")
    ax, table = axes(ax), table.head(MOST_VALUES)
    heights = np.arange(len(table)) + 0.6 * pd.factorize(table["label"])[0]
    for predicted, colour, name in ((True, INK, "predicted"), (False, PALE, "not predicted")):
        if (rows := (table["predicted"] == predicted).to_numpy()).any():
            bars = ax.barh(heights[rows], 100 * table["sensitivity"][rows], 0.7, color=colour, label=name)
            found = [f"{row.sensitivity * row.samples:,.0f} of {row.samples:,}" for row in table[rows].itertuples()]
            ax.bar_label(bars, found, padding=3, fontsize=8)
    ax.set_yticks(heights, [f"{shorten(row.label, 16)}: {shorten(row.value, 20)}" for row in table.itertuples()])
    ax.set(xlim=(0, 122), xticks=range(0, 101, 25), ylim=(heights.max() + 0.7, -0.7))
    ax.set_xlabel("Sensitivity in cross-validation (%)")
    ax.spines["bottom"].set_bounds(0, 100)
    ax.tick_params(axis="y", length=0)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    return ax


@styled
def cohort_effects(fit: AtlasFit, *, ax: Axes | None = None) -> Axes:
    """Draw the share of each component's variance that lies between cohorts, under both recipes."""
    ax, names = axes(ax), {"projected": "Mean profiles removed", "paper": "Uncentred PCA (paper)"}
    for (recipe, rows), shift, colour in zip(fit.components.groupby("recipe"), (-0.2, 0.2), (GREY, INK), strict=True):
        places = np.arange(1, len(rows) + 1) + shift
        bars = ax.bar(places, rows["cohort_r2"], 0.38, color=colour, label=names[recipe])
        ax.bar_label(bars, rows["axis"].tolist(), color=colour, fontweight="bold")
    ax.set(xlabel="Component", ylabel="Cohort R²", ylim=(0, 1.05), xticks=np.arange(1, len(rows) + 1))
    ax.legend(loc="upper right")
    return ax
