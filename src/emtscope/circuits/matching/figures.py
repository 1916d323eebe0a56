"""Figures of the match between simulated states and real samples."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from emtscope.circuits.figures import CRISP
from emtscope.circuits.matching.match import Match
from emtscope.core.wording import shorten
from emtscope.report.style import INK, axes, colours, styled, thinned

_MOST_NAMED_GENES = 60


@styled
def match_shares(match: Match, *, ax: Axes | None = None) -> Axes:
    """Draw the share of states that resemble each group, with the mean and range of the shuffled networks."""
    ax, table = axes(ax), match.table[:-1]
    rows, mean = -np.arange(len(table)), table["shuffled_mean"]
    ax.barh(rows, table["share"], 0.65, color="#6BB6DD", label="this network")
    reach = np.abs([mean - table["shuffled_lowest"], table["shuffled_highest"] - mean])
    ax.errorbar(mean, rows, xerr=reach, fmt="o", ms=3.5, lw=1, capsize=2, color=INK, label="shuffled networks")
    names = [f"{shorten(row.group, 24)} (n = {row.samples:,})" for row in table[:-1].itertuples()]
    ax.set_yticks(rows, [*names, "any group"])
    ax.set(xlabel="States that resemble the samples", xlim=(0, 1))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(ncols=2, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=1.2)
    return ax


@styled
def matched_samples(match: Match, *, ax: Axes | None = None) -> Axes:
    """Draw the z-scores of the real samples, by group, against the network's genes."""
    ax, shown = axes(ax), match.samples.iloc[thinned(len(match.samples), 1000)]
    groups, z = shown.iloc[:, 0], shown.iloc[:, 1:]
    means = z.groupby(groups.cat.codes.to_numpy()).mean()
    z = z.iloc[np.argsort(groups.cat.codes.to_numpy(), kind="stable"), np.lexsort((-means.max(), means.idxmax()))]
    image = ax.imshow(z.T, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto", **CRISP)
    sizes = groups.value_counts(sort=False)
    ends = np.cumsum([0, *sizes]) - 0.5
    for name, colour, start, stop in zip(sizes.index, colours(list(sizes.index)), ends, ends[1:], strict=False):
        ax.axvspan(start, stop, 1.01, 1.05, color=colour, linewidth=0, clip_on=False, label=shorten(name, 20))
    ax.legend(ncols=min(len(sizes), 4), loc="lower left", bbox_to_anchor=(0, 1.05), borderpad=0, handlelength=1)
    genes = [shorten(gene, 14) for gene in z.columns] * (z.shape[1] <= _MOST_NAMED_GENES)
    ax.set_yticks(range(len(genes)), genes, fontsize=7.5)
    ax.set(xticks=[], xlabel=f"{len(z):,} samples")
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0.3, 0.02, 0.4)), label="z-score", extend="both")
    return ax
