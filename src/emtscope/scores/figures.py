"""Figures of the EMT scores."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from emtscope.core.errors import InputError
from emtscope.report.style import CLASS_COLOURS, GREY, INK, axes, styled, thinned
from emtscope.scores.call_marks import class_legend, points
from emtscope.scores.cancer.figures import ranked_samples
from emtscope.scores.mu.plane import samples_in_plane
from emtscope.scores.score import Scores
from emtscope.scores.stroma import STROMA
from emtscope.stats.ranks import spearman

_BINS = 20
_NARROW = 0.2


def cancer_cells(scores: Scores, *, ax: Axes | None = None) -> Axes:
    """Draw the samples in order of cancer-cell EMT, with their 90% intervals."""
    return ranked_samples(scores.table, ax=ax)


@styled
def spectrum(scores: Scores, *, score: str = "mu", ax: Axes | None = None) -> Axes:
    """Draw the histogram and density of a score; mu is coloured by call, and magnified where it hardly varies."""
    ax, table, method = axes(ax), scores.table[scores.table[score].notna()], scores.methods.get(score)
    values = table[score].to_numpy()
    ax.set(xlabel=_axis_label(scores, score), ylabel=f"{scores.facts.observation.title()}s")
    if method is None or not method.class_borders:
        _distribution(ax, {GREY: values}, (values.min(), values.max()))
        return ax
    by_call = {colour: values[table["call"] == name] for name, colour in CLASS_COLOURS.items()}
    _distribution(ax, by_call, method.limits)
    for border in method.class_borders:
        ax.axvline(border, color=GREY, linewidth=0.6, linestyle=":")
    ax.set_xticks(np.linspace(*method.limits, 5))
    class_legend(ax, table["call"])
    if len(values) >= 10 and 0 < np.ptp(values) < _NARROW * np.ptp(method.limits):
        inset = ax.inset_axes((0.33, 0.36, 0.39, 0.52))
        _distribution(inset, by_call, (values.min(), values.max()))
        inset.set_title("The same, magnified", fontsize=8)
        inset.tick_params(labelsize=7.5)
    return ax


def predictor_plane(scores: Scores, *, ax: Axes | None = None) -> Axes:
    """Draw the samples' calibrated predictors over the regions in which each class is the most probable."""
    if scores.model is not None:
        raise InputError("The predictor plane shows the published model. Draw a trained one's scores with spectrum().")
    return samples_in_plane(scores.table, ax=ax)


@styled
def agreement(scores: Scores, x: str, y: str, *, ax: Axes | None = None) -> Axes:
    """Draw one score against another, with their rank correlation."""
    ax, table = axes(ax), scores.table.dropna(subset=[x, y])
    points(ax, table[x].to_numpy(), table[y].to_numpy(), table["call"])
    if called := [name for name in CLASS_COLOURS if (table["call"] == name).any()]:
        handles = [Patch(color=CLASS_COLOURS[name], label=name) for name in called]
        tight = {"borderpad": 0, "handlelength": 0.7, "handletextpad": 0.3, "columnspacing": 0.6, "borderaxespad": 0.4}
        ax.legend(handles=handles, ncols=3, loc="lower right", bbox_to_anchor=(1.04, 1), fontsize=7.5, **tight)
    rho = spearman(table[x].to_numpy(), table[y].to_numpy())
    ax.set(
        xlabel=_axis_label(scores, x),
        ylabel=_axis_label(scores, y),
        title=f"Spearman {rho:.2f}" if np.isfinite(rho) else "",
    )
    return ax


def _axis_label(scores: Scores, column: str) -> str:
    if column in scores.methods:
        return scores.methods[column].axis_label
    return "Stromal score (mean log2)" if column == STROMA else column


def _distribution(ax: Axes, parts: Mapping[str, np.ndarray], span: tuple[float, float]) -> None:
    """Stack the values of each colour under their common density."""
    values = np.concatenate(list(parts.values()))
    edges = np.histogram_bin_edges(values, _BINS, span)
    ax.hist(list(parts.values()), edges.tolist(), stacked=True, color=list(parts), edgecolor="white", linewidth=0.5)
    width = edges[1] - edges[0]
    # A curve over one or two bars would only show its own smoothing.
    if len(values) >= 5 and np.ptp(values) > 2 * width:
        grid = np.linspace(edges[0], edges[-1], 400)
        # The kernel is mirrored at both ends, beyond which no score can lie.
        shown = values[thinned(len(values))]
        mirrored = np.concatenate([shown, 2 * edges[0] - shown, 2 * edges[-1] - shown])
        bandwidth = max(0.6 * width, 0.5 * values.std() * len(values) ** -0.2)
        density = np.exp(-0.5 * ((grid[:, None] - mirrored) / bandwidth) ** 2).sum(axis=1) / len(shown)
        ax.plot(grid, density / (bandwidth * np.sqrt(2 * np.pi)) * len(values) * width, color=INK, linewidth=1.1)
    ax.set_xlim(edges[0], edges[-1])
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
