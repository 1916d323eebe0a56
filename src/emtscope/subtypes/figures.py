"""Colorectal subtypes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from emtscope.core.wording import shorten
from emtscope.outcomes.figures.groups import by_group
from emtscope.outcomes.groups import GroupComparison
from emtscope.report.style import INK, axes, colours, styled
from emtscope.subtypes.by_group import UNCALLED
from emtscope.subtypes.centroids import SUBTYPES
from emtscope.subtypes.classify import Subtypes


@styled
def subtype_shares(result: Subtypes, *, column: str = "cms", ax: Axes | None = None) -> Axes:
    """Draw the share and number of each subtype, by group if there are groups. ``column`` may be ``cms_nearest``."""
    ax = axes(ax)
    if result.groups is None:
        values = result.table.dropna(subset="cms_nearest").assign(group="All")
    else:
        values = result.groups.values
        ax.set_ylabel(shorten(result.groups.by, 30))
    grouped = values.groupby("group", observed=True)[column]
    sizes, start = grouped.size(), 0.0
    for subtype, colour in zip([*SUBTYPES, UNCALLED], [*colours(SUBTYPES), "#dddddd"], strict=True):
        n = np.array([(calls.isna() if subtype == UNCALLED else calls == subtype).sum() for _, calls in grouped])
        if n.any():
            share = n / sizes.to_numpy()
            bars = ax.barh(range(len(n)), share, 0.7, start, color=colour, edgecolor="white", label=subtype)
            numbers = [
                f"{size:,}" if part > 0.015 * len(str(size)) + 0.01 else "" for size, part in zip(n, share, strict=True)
            ]
            ax.bar_label(
                bars, numbers, label_type="center", fontsize=8, color="white" if subtype in ("CMS1", "CMS4") else INK
            )
            start += share
    ax.set_yticks(range(len(sizes)), [f"{shorten(name, 26)} (n = {size:,})" for name, size in sizes.items()])
    ax.set(xlim=(0, 1), ylim=(len(sizes) - 0.5, -0.5), xlabel="Share of tumours")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, handlelength=1, columnspacing=1.2, borderpad=0)
    return ax


@styled
def oncotype_scores(result: Subtypes, *, ax: Axes | None = None) -> Axes:
    """Draw the Oncotype DX-like score by group, or by nearest subtype if there are no groups."""
    if result.groups is None:
        nearest = result.table["cms_nearest"]
        by, values = "Nearest subtype", result.table.assign(group=nearest if nearest.count() else "All")
        tests = pd.DataFrame(columns=["score"])
    else:
        by, values, tests = (
            result.groups.by,
            result.groups.values,
            result.groups.tests.rename(columns={"column": "score"}),
        )
    ax = by_group(GroupComparison(by, values, pd.DataFrame(), tests, ()), "oncotype_like", ax=ax)
    ax.set_xlabel("Oncotype DX-like research score (unscaled)")
    return ax
