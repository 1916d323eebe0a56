"""The figure of ``cancer_emt``."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from emtscope.core.errors import NotComputableError
from emtscope.core.wording import shorten
from emtscope.report.style import GREY, axes, styled, thinned
from emtscope.scores.cancer.spread import CANCER_EMT, CANCER_EMT_SD, INTERVAL_90
from emtscope.scores.points import points

_MOST_LABELS = 25


@styled
def ranked_samples(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the rows of a table of scores in order of cancer-cell EMT, with their 90% intervals."""
    table = table.dropna(subset=CANCER_EMT).sort_values(CANCER_EMT, kind="stable")
    if table.empty:
        raise NotComputableError("No sample has a cancer-cell EMT score; the column 'note' says why.")
    ax, shown = axes(ax), thinned(len(table))
    rank, state, reach = shown + 1, table[CANCER_EMT].iloc[shown], INTERVAL_90 * table[CANCER_EMT_SD].iloc[shown]
    ax.vlines(rank, state - reach, state + reach, color="#b9c4cc", linewidth=np.clip(200 / len(rank), 0.3, 2))
    points(ax, rank, state.to_numpy(), table.iloc[shown], by_call=False)
    ax.axhline(table[CANCER_EMT].median(), color=GREY, linewidth=0.8, linestyle="--")
    ax.set(xlabel="Samples, from the most epithelial to the most mesenchymal", ylabel="Cancer-cell EMT, high = M")
    if len(table) <= _MOST_LABELS:
        ax.set_xticks(rank, [shorten(name, 18) for name in table.index], rotation=60, ha="right", fontsize=7.5)
        ax.set_xlim(0.4, len(table) + 0.6)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax
