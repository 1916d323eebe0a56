"""Mutations and copy number in two groups."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from emtscope.contrast.compare import Comparison
from emtscope.contrast.dna.alterations import Alterations, alteration_names
from emtscope.contrast.figures import part_of
from emtscope.core.wording import shorten
from emtscope.outcomes.figures.groups import by_group
from emtscope.outcomes.groups import GroupComparison
from emtscope.report.parts import SIGNIFICANT
from emtscope.report.style import INK, axes, colours, styled

MOST_ROWS, _FEWEST_REGIONS = 50, 10
# From Paul Tol's palettes.
_COLOURS = {
    "missense": "#228833", "in-frame": "#CCBB44", "start or stop lost": "#AA3377", "splice site": "#66CCEE",
    "frameshift": "#4477AA", "nonsense": "#EE6677", "several": "#000000",
    "gain": "#F4A582", "high gain": "#B2182B", "loss": "#92C5DE", "deep loss": "#2166AC", "altered": "#555555",
}  # fmt: skip
_UNKNOWN, _UNALTERED = "#ffffff", "#e9e9e9"


def oncoprint_rows(found: Alterations) -> np.ndarray:
    """Choose the rows of the table to draw: the regions with p < 0.05, or the genes most often mutated.

    Among thousands of genes, those with the lowest p look different even between random groups. So a gene is shown
    for its test only if that survives correction.
    """
    table = found.table
    if "gene" not in table:
        return np.arange(min(len(table), np.clip((table["p"] < SIGNIFICANT).sum(), _FEWEST_REGIONS, MOST_ROWS)))
    frequency = np.where(table["q"] < SIGNIFICANT, np.inf, table["case"] + table["baseline"])
    return np.argsort(-frequency, kind="stable")[:MOST_ROWS]


@styled
def oncoprint(found: Comparison | Alterations, *, rows: Sequence[int] | None = None, ax: Axes | None = None) -> Axes:
    """Draw patients by alterations, baseline on the left, with each patient's burden and each row's frequencies.

    ``rows`` are positions in ``found.table``; ``range(50)`` gives those with the lowest p. Of a comparison, the
    mutations are drawn if it has any; give its ``copy_number`` to draw that.
    """
    found = part_of(found, "mutations", "copy_number")
    ax, shown = axes(ax), oncoprint_rows(found) if rows is None else np.asarray(rows)
    table, side = found.table.iloc[shown], found.patients["group"].cat.codes.to_numpy()
    order = np.lexsort((*(found.calls[shown] <= 0)[::-1], side))
    calls, n_rows, n = found.calls[np.ix_(shown, order)], len(shown), len(side)

    ax.set_axis_off()
    line = 1 / (n_rows + 8)
    grid = ax.inset_axes((0, 2 * line, 0.86, n_rows * line))
    palette = ListedColormap([_UNKNOWN, _UNALTERED, *(_COLOURS[kind] for kind in found.kinds)])
    grid.pcolormesh(calls, cmap=palette, vmin=-1.5, vmax=len(found.kinds) + 0.5, rasterized=n > 400)
    grid.hlines(range(n_rows + 1), 0, n, color="white", linewidth=1.2)
    if n <= 200:
        grid.vlines(range(n + 1), 0, n_rows, color="white", linewidth=min(1.2, 40 / n))
    marks = np.select([table["q"] < SIGNIFICANT, table["p"] < SIGNIFICANT], ["** ", "* "], "")
    names = [mark + shorten(name, 24) for mark, name in zip(marks, alteration_names(table), strict=True)]
    grid.set_yticks(np.arange(n_rows) + 0.5, names, fontsize=7, style="italic" if "gene" in table else "normal")
    grid.set(xticks=[], ylim=(n_rows, 0))
    grid.tick_params(length=0)
    grid.spines[:].set_visible(False)

    grid.axvline((side == 0).sum(), color=INK, linewidth=1, linestyle=":")
    _margins(ax, line, found.patients.iloc[order], table)
    keys = [
        Patch(color=_COLOURS[kind], label=kind) for code, kind in enumerate(found.kinds, 1) if (calls == code).any()
    ]
    if (calls < 0).any():
        keys.append(Patch(facecolor=_UNKNOWN, edgecolor=INK, linewidth=0.5, label="no value"))
    grid.legend(handles=keys, loc="upper left", bbox_to_anchor=(0, 0), ncols=7, fontsize=7.5, handlelength=0.9,
                columnspacing=1, handletextpad=0.4, borderpad=0)  # fmt: skip
    return ax


@styled
def burden(found: Comparison | Alterations, *, ax: Axes | None = None) -> Axes:
    """Draw each group's numbers of non-silent mutations, or of changes in copy number."""
    found = part_of(found, "mutations", "copy_number")
    values = found.patients[["group", "burden"]]
    tests = pd.DataFrame({"score": ["burden"], "test": "Mann-Whitney", "p": found.burden_p})
    ax = by_group(GroupComparison("", values, pd.DataFrame(), tests, ()), "burden", ax=ax)
    ax.set_xlabel(f"{'Non-silent mutations' if 'gene' in found.table else 'Changes in copy number'} per patient")
    if _spans_decades(values["burden"].to_numpy()):
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.set_xlim(0.7 * values["burden"].min() - 0.3, 1.4 * values["burden"].max())
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return ax


def _margins(ax: Axes, line: float, patients: pd.DataFrame, table: pd.DataFrame) -> None:
    """Draw each patient's burden above an oncoprint, and each row's frequencies beside it."""
    n_rows, n, groups = len(table), len(patients), list(patients["group"].cat.categories)
    above = ax.inset_axes((0, 1 - 5.4 * line, 0.86, 4.4 * line))
    beside = ax.inset_axes((0.885, 2 * line, 0.115, n_rows * line))
    burden, divide = patients["burden"].to_numpy(), (patients["group"] == groups[0]).sum()
    parts = zip(groups, colours(groups), ("baseline", "case"), ((0, divide), (divide, n)), (0.3, 0.7), strict=True)
    for group, colour, column, (start, stop), offset in parts:
        above.stairs(burden[start:stop], range(start, stop + 1), fill=True, color=colour)
        above.annotate(
            f"{shorten(group, 20)} (n = {stop - start:,})", (float(start > 0), 1.04), xycoords="axes fraction",
            ha="right" if start else "left", color=colour, weight="bold",
        )  # fmt: skip
        beside.barh(np.arange(n_rows) + offset, table[column] / table[f"{column}_assayed"], 0.4, color=colour)
    above.axvline(divide, color=INK, linewidth=1, linestyle=":")
    above.set(xlim=(0, n), xticks=[])
    above.set_ylabel("Mutations" if "gene" in table else "Changes", fontsize=7.5)
    if _spans_decades(burden):
        above.set_yscale("symlog", linthresh=1, linscale=0.3)
        above.set_yticks(10.0 ** np.arange(1, np.log10(burden.max())))
        above.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    beside.set(ylim=(n_rows, 0), yticks=[], xlim=(0, 1), xticks=[0, 0.5, 1])
    beside.xaxis.set_major_formatter(PercentFormatter(1))
    for panel in (above, beside):
        panel.tick_params(labelsize=7)


def _spans_decades(burden: np.ndarray) -> bool:
    # A few hypermutated tumours would flatten all the others.
    return bool(burden.max() > max(100, 10 * np.median(burden)))
