"""Figures of a network's simulated states."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from emtscope.circuits.figures import CRISP, draw_network, phenotype_colours
from emtscope.circuits.phenotypes import OTHER
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.screen import Screen
from emtscope.core.errors import NotComputableError
from emtscope.core.wording import shorten
from emtscope.report.style import CLASS_COLOURS, GREY, INK, axes, styled, thinned
from emtscope.scores.mu.plane import class_regions

_MOST_NAMED_GENES = 60
_MOST_RATIO = 7
SHOWN_SETS = 8


@styled
def network(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the genes in a ring, those that vary together side by side; a large network as a matrix."""
    # A finer order would put the hubs next to each other, where their links cannot be told apart.
    order = _gene_order(ensemble)
    return draw_network(axes(ax), ensemble.plan.network, np.concatenate(list(map(np.sort, np.array_split(order, 2)))))


@styled
def states_per_model(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw how many stable states the models have, and in which of them some starts never settle."""
    ax, table = axes(ax), ensemble.multistability
    moving = table["with_unsettled"] / table["models"].sum()
    ax.bar(table["states"], table["share"] - moving, color="#332288", label="all starts settle")
    if moving.any():
        ax.bar(table["states"], moving, bottom=table["share"] - moving, color="#B8A335", label="some never do")
        _legend_above(ax)
    ax.set(xlabel="Stable states", ylabel="Models")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


@styled
def state_axis(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw how the states are spread between E and M, in the colours of their phenotypes."""
    ax, labels = axes(ax), ensemble.first_phenotypes
    if labels is None or "position" not in labels or not labels["position"].count():
        raise NotComputableError("These phenotypes do not lie on an axis from E to M.")
    labels = labels.dropna(subset="position")
    edges, below = np.histogram_bin_edges(labels["position"], 60 if len(labels) > 1000 else 25), 0.0
    for name, colour in phenotype_colours(_in_order(ensemble, labels["phenotype"].to_numpy())).items():
        top = below + np.histogram(labels["position"][labels["phenotype"] == name], edges)[0] / len(labels)
        ax.stairs(top, edges, baseline=below, fill=True, color=colour, linewidth=0, label=name)
        below = top
    ax.set(xlabel="Position (mean z-score of M genes less that of E genes)", ylabel="States")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    _legend_above(ax)
    return ax


@styled
def coexistence(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the share of models for each of the most common sets of phenotypes that one model holds."""
    if ensemble.coexistence is None:
        raise NotComputableError(f"There are no phenotypes: {ensemble.why_no_phenotypes}.")
    ax, table = axes(ax), ensemble.coexistence.head(SHOWN_SETS)
    bars = ax.barh(-np.arange(len(table)), table["share"], color="#332288", height=0.7)
    ax.bar_label(bars, [f"{share:.1%}" for share in table["share"]], padding=3, fontsize=8)
    ax.set_yticks(-np.arange(len(table)), [shorten(name, 44) for name in table["phenotypes"]])
    ax.set(xlabel="Models", xlim=(0, 1.18 * table["share"].max()))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return ax


@styled
def perturbation_shares(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw each phenotype's share of the starts without and with the perturbations."""
    if ensemble.phenotypes is None or not ensemble.perturbations:
        raise NotComputableError("This needs an ensemble with phenotypes and a perturbation.")
    ax, table = axes(ax), ensemble.phenotypes.dropna(subset="shift")
    table = table[
        (table["phenotype"] != OTHER) | (table[["basin_share", "unperturbed_basin_share"]].max(axis=1) > 0.005)
    ]
    at, shades = np.arange(len(table)), list(phenotype_colours(table["phenotype"].tolist()).values())
    before = ax.bar(at - 0.2, table["unperturbed_basin_share"], 0.37, color="white", edgecolor=shades)
    after = ax.bar(at + 0.2, table["basin_share"], 0.37, color=shades, edgecolor=shades)
    for bars in (before, after):
        ax.bar_label(bars, fmt="{:.0%}", padding=2, fontsize=7.5)
    ax.set_xticks(at, [shorten(name, 16) for name in table["phenotype"]])
    ax.set(ylabel="Share of starts")
    ax.margins(y=0.1)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    changed = shorten(", ".join(map(str, ensemble.perturbations)), 40)
    _legend_above(
        ax, [Patch(fc=fill, ec=GREY, label=name) for fill, name in (("white", "unperturbed"), (GREY, changed))]
    )
    return ax


@styled
def dose_series(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw each phenotype's share of the starts against the fold of the perturbation, with the shift's 95% interval."""
    if ensemble.doses is None:
        raise NotComputableError("This needs an ensemble with phenotypes in which a gene is perturbed.")
    ax, table = axes(ax), ensemble.doses
    names = table["phenotype"][(table["phenotype"] != OTHER) | (table["share"] > 0.02)].unique()
    folds = np.append(1, table["fold"].unique())
    for name, colour in phenotype_colours(names).items():
        own = table[table["phenotype"] == name]
        lower, shift, upper = (
            own["unperturbed_share"].iloc[0] + np.append(0, own[c]) for c in ("lower", "shift", "upper")
        )
        ax.fill_between(folds, lower.clip(0, 1), upper.clip(0, 1), color=colour, alpha=0.2, linewidth=0)
        ax.plot(folds, shift, "o-", color=colour, markersize=3.5, label=shorten(name, 24))
    genes = [one for one in ensemble.perturbations if one.kind != "remove-link"]
    changed = ", ".join(f"{one.target} {'up' if one.kind == 'over-express' else 'down'}" for one in genes)
    ax.set(xscale="log", xlabel=f"Fold change of production ({shorten(changed, 40)})", ylabel="Share of starts")
    shown = folds[:: len(folds) // 9 + 1]
    ax.set_xticks(shown, [f"{fold:g}" for fold in shown])
    ax.minorticks_off()
    ax.set_ylim(bottom=0)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _legend_above(ax)
    return ax


@styled
def state_heat_map(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the z-scores of a sample of the states, by phenotype, against the genes."""
    ax, (z, names) = axes(ax), _z_scores(ensemble, 1500)
    order, groups = _gene_order(ensemble), [np.flatnonzero(names == name) for name in _in_order(ensemble, names)]
    rows = np.concatenate([group[_by_likeness(z[group])] for group in groups])
    image = ax.imshow(z[np.ix_(rows, order)].T, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto", **CRISP)
    ends = np.cumsum([0, *map(len, groups)]) - 0.5
    palette = phenotype_colours(_in_order(ensemble, names))
    for (name, colour), start, stop in zip(palette.items(), ends, ends[1:], strict=False):
        ax.axvspan(start, stop, 1.01, 1.04, color=colour, linewidth=0, clip_on=False, label=shorten(name, 24))
    if ensemble.clusters is not None:
        ax.legend(ncols=min(len(palette), 5), loc="lower left", bbox_to_anchor=(0, 1.04), borderpad=0, handlelength=1)
    genes = [shorten(ensemble.plan.network.genes[gene], 14) for gene in order] * (len(order) <= _MOST_NAMED_GENES)
    ax.set_yticks(range(len(genes)), genes, fontsize=7.5)
    ax.set(xticks=[], xlabel=f"{len(rows):,} states")
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 0.3, 0.02, 0.4)), label="z-score", extend="both")
    return ax


@styled
def state_pca(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the states on the first two principal components of their z-scores."""
    ax, (z, names) = axes(ax), _z_scores(ensemble, 4000)
    centred = np.nan_to_num(z - z.mean(axis=0))
    if min(centred.shape) < 2 or not centred.any():
        raise NotComputableError("Principal components need two genes and two different states.")
    left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
    share = sizes**2 / (sizes**2).sum()
    _scatter(ax, ensemble, left[:, :2] * sizes[:2], names)
    ax.set(xlabel=f"PC1 ({share[0]:.0%})", ylabel=f"PC2 ({share[1]:.0%})")
    return ax


@styled
def state_plane(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the states, and each phenotype's mean signature, over the EMT metric's three regions."""
    ax, labels, means = axes(ax), ensemble.first_phenotypes, ensemble.phenotypes
    if labels is None or means is None or "mu" not in labels or not labels["mu"].count():
        raise NotComputableError("The predictor plane needs phenotypes, and levels of CLDN7, VIM and CDH1.")
    labels = labels.dropna(subset="mu")
    labels = labels.iloc[thinned(len(labels))]
    points = np.column_stack([labels["cldn7"], labels["vim"] / labels["cdh1"]])
    x, y = (points[:, 0].min(), points[:, 0].max() + 0.1), (max(points[:, 1].min(), -_MOST_RATIO) - 0.2, _MOST_RATIO)
    class_regions(ax, x, y)
    for name, corner in {"M": (0.03, 0.93), "E": (0.96, 0.2)}.items():
        ax.text(*corner, name, transform=ax.transAxes, color=CLASS_COLOURS[name], fontweight="bold", ha="center")
    palette = _scatter(ax, ensemble, points, labels["phenotype"].to_numpy())
    means = means[means["phenotype"].isin(set(palette) - {OTHER})]
    filled = [palette[name] for name in means["phenotype"]]
    ax.scatter(means["cldn7"], means["vim"] / means["cdh1"], c=filled, marker="D", s=50, edgecolors=INK, zorder=3)
    ax.set(xlim=x, ylim=y, xlabel="CLDN7 (log2, scaled)", ylabel="VIM / CDH1 (quotient of log2 values)")
    return ax


@styled
def screen_shifts(screen: Screen | Ensemble, *, most: int = 25, ax: Axes | None = None) -> Axes:
    """Draw the shifts of the phenotypes' shares, with 95% intervals, under the ``most`` effective perturbations."""
    if (screened := screen.screen if isinstance(screen, Ensemble) else screen) is None:
        raise NotComputableError("This ensemble has no screen. Simulate it with screen=True.")
    ax, table = axes(ax), screened.table[screened.table["phenotype"] != OTHER]
    label = table["label"]
    top = table["shift"].abs().groupby(label, sort=False).sum().nlargest(most).index
    first = table["phenotype"] == table["phenotype"].iloc[0]
    top = table["shift"][first].set_axis(label[first])[top].sort_values().index
    palette = phenotype_colours(table["phenotype"].unique())
    for offset, (name, colour) in zip(np.linspace(0.2, -0.2, len(palette)), palette.items(), strict=True):
        own = table.set_axis(label).query("phenotype == @name").loc[top]
        margin, rows = 100 * (own["upper"] - own["shift"]), np.arange(len(top)) + offset
        ax.errorbar(
            100 * own["shift"], rows, xerr=margin, fmt="o", ms=3.5, lw=0.8, color=colour, label=shorten(name, 24)
        )
    ax.axvline(0, color=GREY, linewidth=0.7)
    ax.set_yticks(range(len(top)), [shorten(name, 36) for name in top], fontsize=8)
    ax.set(xlabel="Shift in the share of starts (points)", ylim=(-0.7, len(top) - 0.3))
    ax.grid(axis="y", color="#eeeeee")
    _legend_above(ax)
    return ax


def _legend_above(ax: Axes, handles: list[Patch] | None = None) -> None:
    ax.legend(handles=handles, ncols=4, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=1)


def _gene_order(ensemble: Ensemble) -> np.ndarray:
    """Put genes that vary together side by side."""
    n = len(ensemble.plan.network.genes)
    return _by_likeness(_z_scores(ensemble, 1500)[0].T) if len(ensemble.first_levels) else np.arange(n)


def _z_scores(ensemble: Ensemble, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Give some states, with their phenotypes; a gene that is knocked down has no z-score."""
    if not len(ensemble.first_levels):
        raise NotComputableError("No model has a stable state.")
    shown = thinned(len(ensemble.first_levels), most)
    levels = ensemble.first_levels.iloc[shown].replace(-np.inf, np.nan)
    if ensemble.clusters is None or ensemble.first_phenotypes is None:
        return ((levels - levels.mean()) / levels.std()).to_numpy(), np.full(len(shown), OTHER)
    return ensemble.clusters.z_scores(levels.to_numpy()), ensemble.first_phenotypes["phenotype"].to_numpy()[shown]


def _by_likeness(rows: np.ndarray) -> np.ndarray:
    """Order rows along their first principal component."""
    centred = np.nan_to_num(rows) - np.nan_to_num(rows).mean(axis=0)
    return np.argsort(np.linalg.svd(centred, full_matrices=False)[0][:, 0], kind="stable")


def _in_order(ensemble: Ensemble, names: np.ndarray) -> list[str]:
    return [name for name in (ensemble.clusters.names if ensemble.clusters else [OTHER]) if name in names]


def _scatter(ax: Axes, ensemble: Ensemble, points: np.ndarray, names: np.ndarray) -> dict[str, str]:
    palette = phenotype_colours(_in_order(ensemble, names))
    look: dict = {"markersize": 4 if len(points) < 300 else 2, "markeredgewidth": 0, "alpha": 0.6, "rasterized": True}
    # The rarest go on top. Markers of one colour draw much faster than a scatter plot.
    for name in pd.Series(names).value_counts().index:
        ax.plot(*points[names == name].T, "o", color=palette[name], **look)
    if ensemble.clusters is not None:
        handles = [Line2D([], [], marker="o", ls="", color=c, label=shorten(name, 24)) for name, c in palette.items()]
        ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.1)
    return palette
