"""Figures of noisy cells."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import NullLocator, PercentFormatter

from emtscope.circuits.dynamics.noise.run import Noise
from emtscope.circuits.figures import phenotype_colours
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.wording import listing, shorten
from emtscope.report.style import INK, axes, colours, styled

_MOST_SHOWN = 8
_MOST_LABELLED_ARROWS = 12
_BEND = 0.2


@styled
def noise_shares(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw each phenotype's share of the noisy cells against the noise; for a single model, each state's."""
    ax, (noise, table, _) = axes(ax), _noise(ensemble)
    levels = np.array(noise.schedule.levels)
    # Annealing runs from left to right, and ends without noise.
    x = np.arange(len(levels)) if noise.schedule.anneal else levels
    firm = noise.schedule.anneal | (noise.mixing["models_stationary"] == noise.multistable)
    for name, colour in _palette(noise, table).items():
        own = table[table["phenotype"] == name]
        ax.errorbar(x, own["share"], 1.96 * own["se"], color=colour, elinewidth=0.7, label=shorten(name, 24))
        size = 8 if len(x) > 12 else 22
        ax.scatter(x, own["share"], size, np.where(firm, colour, "white"), edgecolors=colour, zorder=3)
    if not noise.schedule.anneal and levels[0] > 0 and levels[-1] >= 10 * levels[0]:
        ax.set_xscale("log")
        ax.xaxis.set_minor_locator(NullLocator())
    ticks = np.unique(np.linspace(0, len(x) - 1, min(len(x), 7)).round().astype(int))
    ax.set_xticks(
        x[ticks], [f"{float(f'{level:.2g}' if noise.schedule.anneal else level):g}" for level in levels[ticks]]
    )
    unit = "" if noise.schedule.unscaled else " (median levels)"
    ax.set(
        xlabel=f"Noise{unit}{', as it is lowered' * noise.schedule.anneal}", ylabel="Share of the cells", ylim=(0, None)
    )
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return ax


@styled
def switching_graph(ensemble: Ensemble, *, noise: float | None = None, ax: Axes | None = None) -> Axes:
    """Draw the rates of switching between phenotypes, or a single model's states; by default at the highest noise."""
    ax, (found, shares, rates) = axes(ax), _noise(ensemble)
    level = max(found.schedule.levels) if noise is None else noise
    if level not in found.schedule.levels:
        raise InputError(f"The noise levels are {listing(found.schedule.levels)}, not {level}.")
    palette, share = _palette(found, shares), shares[shares["noise"] == level].set_index("phenotype")["share"]
    angle = np.pi - 2 * np.pi * (np.arange(len(palette)) - (len(palette) == 3) / 4) / len(palette)
    spot = dict(zip(palette, np.column_stack([np.cos(angle), np.sin(angle)]), strict=True))
    radius = 7 + 16 * np.sqrt(share)
    rates = rates[(rates["noise"] == level) & rates["from"].isin(spot) & rates["to"].isin(spot)].dropna(subset="rate")
    for source, target, rate in rates[["from", "to", "rate"]].itertuples(index=False):
        a, b, width = spot[source], spot[target], 0.6 + 2.6 * np.sqrt(rate / rates["rate"].max())
        ends: dict[str, Any] = {
            "shrinkA": radius[source] + 2,
            "shrinkB": radius[target] + 3,
            "connectionstyle": f"arc3,rad={_BEND}",
        }
        ax.add_patch(
            FancyArrowPatch(a, b, arrowstyle="-|>", mutation_scale=11, lw=width, color=palette[source], **ends)
        )
        if len(rates) <= _MOST_LABELLED_ARROWS:
            # Before the middle, so that the labels of crossing arrows stay apart.
            x, y = a + 0.42 * (b - a) + 2 * 0.42 * 0.58 * _BEND * np.array([b[1] - a[1], a[0] - b[0]])
            ax.text(x, y, f"{rate:.2g}", ha="center", va="center", fontsize=8, bbox={"color": "white", "pad": 1})
    for name, colour in palette.items():
        ax.scatter(spot[name][0], spot[name][1], (2 * radius[name]) ** 2, colour, zorder=3)
        side = 1 if spot[name][1] > -1e-9 else -1
        place: dict[str, Any] = {
            "xytext": (0, side * (radius[name] + 3)),
            "va": "bottom" if side > 0 else "top",
            "ha": "center",
        }
        ax.annotate(
            f"{shorten(name, 24)}, {share[name]:.0%}", spot[name], textcoords="offset points", color=INK, **place
        )
    heights = np.sin(angle)
    ax.set(xlim=(-1.5, 1.5), ylim=(heights.min() - 0.5, heights.max() + 0.5), aspect="equal", title=f"Noise {level:g}")
    ax.set_axis_off()
    return ax


def _noise(ensemble: Ensemble) -> tuple[Noise, pd.DataFrame, pd.DataFrame]:
    noise = ensemble.summaries.noise
    if noise is None or noise.shares is None or noise.rates is None:
        raise NotComputableError("This needs noise=, and phenotypes or a single model with several stable states.")
    return noise, noise.shares, noise.rates


def _palette(noise: Noise, shares: pd.DataFrame) -> dict[str, str]:
    """Colour what the cells visit most. States take their phenotype's colour unless two share one."""
    highest = shares.groupby("phenotype", sort=False)["share"].max()
    visited = set(highest.nlargest(_MOST_SHOWN)[lambda share: share > 0.001].index)
    if noise.rates is not None and len(highest) <= _MOST_SHOWN:
        visited |= set(noise.rates["from"][noise.rates["switches"] > 0])
    names = [name for name in highest.index if name in visited]
    phenotypes = [noise.phenotype_of[name] for name in names]
    distinct = len(set(phenotypes)) == len(names)
    return dict(zip(names, phenotype_colours(phenotypes).values() if distinct else colours(names), strict=True))
