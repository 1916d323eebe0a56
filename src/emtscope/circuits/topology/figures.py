"""Figures of a network's teams and Boolean states."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb
from matplotlib.ticker import MaxNLocator

from emtscope.circuits.figures import CRISP, SIGN_COLOURS, draw_network, name_genes, phenotype_colours
from emtscope.circuits.phenotypes import OTHER
from emtscope.circuits.topology.analysis import Topology
from emtscope.core.errors import NotComputableError
from emtscope.report.style import GREY, INK, axes, styled

SHOWN_STATES = 20
_MOST_POINTS = 2000


@styled
def team_network(topology: Topology, *, ax: Axes | None = None) -> Axes:
    """Draw the genes in a ring, each team together and in its colour; a large network as a matrix."""
    fills = _fills(topology)
    legend = {f"team {name}": colour for name, colour in _team_colours(topology).items()} | {"outside the core": GREY}
    legend = {label: colour for label, colour in legend.items() if colour in fills}
    return draw_network(axes(ax), topology.network, _order(topology), fills, legend)


@styled
def influence_matrix(topology: Topology, *, ax: Axes | None = None) -> Axes:
    """Draw the influence of each gene on each, with the genes of a team side by side."""
    ax, order = axes(ax), _order(topology)
    shades = LinearSegmentedColormap.from_list("influence", [SIGN_COLOURS[False], "white", SIGN_COLOURS[True]])
    values = topology.influence.to_numpy()[np.ix_(order, order)]
    image = ax.imshow(values, cmap=shades, vmin=-1, vmax=1, **CRISP)
    for axis in (ax.xaxis, ax.yaxis):
        name_genes(axis, topology.network, order, _fills(topology))
    ends = np.flatnonzero(np.diff(_groups(topology)[order])) + 0.5
    for rule in (ax.hlines, ax.vlines):
        rule(ends, -0.5, len(order) - 0.5, color=INK, linewidth=0.6)
    ax.set(xlabel="Target", ylabel="Source")
    ax.spines[:].set_visible(True)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.04, 0.25, 0.035, 0.5)), label="Influence", ticks=[-1, 0, 1])
    return ax


@styled
def team_strength(topology: Topology, *, ax: Axes | None = None) -> Axes:
    """Draw the network's team strength beside those of the shuffled networks."""
    if not len(topology.shuffled):
        raise NotComputableError("No shuffled network was compared.")
    ax, own = axes(ax), topology.statistics["team_strength"]
    ax.hist(topology.shuffled, 50, range=(0, 1), color=GREY, histtype="stepfilled")
    ax.axvline(own, color=INK, linewidth=1.2)
    ax.text(own, 1.02, f"this network: {own:.2f}", transform=ax.get_xaxis_transform(), ha="center")
    ax.set(xlim=(0, 1.01), xlabel="Team strength", ylabel="Shuffled networks")
    return ax


@styled
def boolean_states(topology: Topology, *, ax: Axes | None = None) -> Axes:
    """Draw the most frequent steady states, a row each, from the first team's to the second's."""
    ax, order = axes(ax), _order(topology)
    shown = _reached(topology).head(SHOWN_STATES)
    values = shown.iloc[:, -len(order) :].to_numpy()
    about = shown.iloc[:, : -len(order)]
    rows = np.argsort(about["position"].to_numpy(), kind="stable")
    fills = np.array([to_rgb(colour) for colour in _fills(topology)])[order]
    ax.imshow(np.where(values[rows][:, order, None], fills, 0.95), aspect="auto", **CRISP)
    ax.hlines(np.arange(len(rows) - 1) + 0.5, -0.5, len(order) - 0.5, color="white", linewidth=1.2)
    name_genes(ax.xaxis, topology.network, order, _fills(topology))
    labels = about["phenotype"].fillna("") + about["frequency"].map("  {:.1%}".format)
    ax.set_yticks(range(len(rows)), labels.iloc[rows], fontsize=7.5)
    ax.tick_params(length=0)
    ax.set(ylabel="Share of starts")
    ax.spines[:].set_visible(False)
    return ax


@styled
def frustration(topology: Topology, *, ax: Axes | None = None) -> Axes:
    """Draw the frequency of the steady states that most starts reach against their number of frustrated links."""
    ax, shown = axes(ax), _reached(topology).iloc[:_MOST_POINTS, : -len(topology.network.genes)]
    names = [OTHER] if topology.phenotypes is None else list(topology.phenotypes["phenotype"][:3])
    # A state and its mirror image would hide each other.
    for shift, (name, colour) in zip((-0.15, 0, 0.15), phenotype_colours(names).items(), strict=False):
        own = shown[shown["phenotype"].fillna(OTHER) == name]
        ax.scatter(own["frustrated_links"] + shift, own["frequency"], 14, colour, alpha=0.7, linewidths=0, label=name)
    ax.set(yscale="log", xlabel="Frustrated links", ylabel="Share of starts")
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.yaxis.set_minor_formatter("")
    ax.set_ylim(10 ** np.floor(np.log10(shown["frequency"].min())), 1.2)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    if topology.phenotypes is not None:
        ax.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handletextpad=0.1)
    return ax


def _reached(topology: Topology) -> pd.DataFrame:
    if not (reached := topology.states.iloc[:, 1].to_numpy() > 0).any():
        raise NotComputableError("No start reached a steady state.")
    return topology.states[reached]


def _team_colours(topology: Topology) -> dict[str, str]:
    names = topology.team_names
    shades = phenotype_colours(names if names == ("E", "M") else [f"team {name}" for name in names])
    return dict(zip(names, shades.values(), strict=True))


def _fills(topology: Topology) -> list[str]:
    return [_team_colours(topology).get(team, GREY) for team in topology.teams["team"]]


def _groups(topology: Topology) -> np.ndarray:
    return np.select([topology.teams["team"] == name for name in topology.team_names], [0, 1], 2)


def _order(topology: Topology) -> np.ndarray:
    return np.lexsort((np.char.lower(topology.network.genes), _groups(topology)))
