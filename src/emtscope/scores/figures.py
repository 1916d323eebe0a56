"""Figures of the EMT scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from emtscope.core.errors import InputError
from emtscope.report.style import CLASS_COLOURS, GREY, INK, axes, styled, thinned
from emtscope.scores.cancer.figures import ranked_samples
from emtscope.scores.marks import By
from emtscope.scores.mu.plane import samples_in_plane
from emtscope.scores.points import class_legend, points
from emtscope.scores.score import Scores
from emtscope.scores.stroma import STROMA, STROMA_LABEL
from emtscope.stats.ranks import spearman

_BINS = 20
_NARROW = 0.2


def cancer_cells(scores: Scores, *, colour_by: By = None, label_by: By = None, ax: Axes | None = None) -> Axes:
    """Draw the samples in order of cancer-cell EMT, with their 90% intervals.

    ``colour_by`` and ``label_by`` each take a clinical column, a column of the scores, or a Series by sample.
    """
    return ranked_samples(scores.marked(colour_by, label_by), ax=ax)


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
    low, high = method.limits
    if 0 < np.ptp(values) < _NARROW * (high - low):
        low, high = values.min(), values.max()
        ax.set_xlabel(f"{method.axis_label}, magnified to the samples' range")
    else:
        ax.set_xticks(np.linspace(low, high, 5))
    for border in method.class_borders:
        ax.axvline(border, color=GREY, linewidth=0.6, linestyle=":")
    _distribution(ax, by_call, (low, high))
    class_legend(ax, table["call"])
    return ax


def predictor_plane(scores: Scores, *, colour_by: By = None, label_by: By = None, ax: Axes | None = None) -> Axes:
    """Draw the samples' calibrated predictors over the regions in which each class is the most probable."""
    if scores.model is not None:
        raise InputError("The predictor plane shows the published model. Draw a trained one's scores with spectrum().")
    return samples_in_plane(scores.marked(colour_by, label_by), ax=ax)


@styled
def agreement(
    scores: Scores,
    x: str | pd.Series,
    y: str,
    *,
    colour_by: By = None,
    label_by: By = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw one score against another, or against any values in the order of the samples, with their rank correlation.

    ``colour_by`` and ``label_by`` each take a clinical column, a column of the scores, or a Series by sample.
    """
    ax, table = axes(ax), scores.marked(colour_by, label_by)
    across = table[x] if isinstance(x, str) else x
    known = across.notna().to_numpy() & table[y].notna().to_numpy()
    both = across.to_numpy(float)[known], table[y].to_numpy(float)[known]
    points(ax, *both, table[known], legend=legend)
    rho = spearman(*both)
    ax.set(
        xlabel=_axis_label(scores, str(across.name)),
        ylabel=_axis_label(scores, y),
        title=f"Spearman {rho:.2f}" if np.isfinite(rho) else "",
    )
    return ax


def _axis_label(scores: Scores, column: str) -> str:
    if column in scores.methods:
        return scores.methods[column].axis_label
    return STROMA_LABEL if column == STROMA else column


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
