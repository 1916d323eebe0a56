"""Figures of a trained EMT model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from emtscope.core.wording import shorten
from emtscope.report.style import CLASS_COLOURS, GREY, INK, axes, styled, thinned
from emtscope.scores.mu.model import CLASSES, probabilities
from emtscope.training.train import Training

_TITLES = {"nested": "Search repeated in each fold", "fixed": "Predictors fixed"}


@styled
def deviances(training: Training, *, ax: Axes | None = None) -> Axes:
    """Draw the histogram of every model's deviance, with the best one marked."""
    ax, found = axes(ax), training.search
    edges = np.linspace(0, found.null_deviance, len(found.histogram) + 1)
    ax.bar(edges[:-1], found.histogram, edges[1], align="edge", color=GREY, edgecolor="white", linewidth=0.3, log=True)
    ax.axvline(found.deviance[0], color=INK, linewidth=1.2, linestyle="--")
    shown = np.append(edges[:-1][found.histogram > 0], found.deviance[0])
    ax.set(
        xlabel="Deviance (low is better)", ylabel="Models", xlim=(shown.min() - edges[1], shown.max() + 1.5 * edges[1])
    )
    ax.set(ylim=(0.5, max(10, 1.5 * found.histogram.max())), title=f"Best: {shorten(training.model.name, 50)}")
    ax.yaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    return ax


@styled
def class_probabilities(training: Training, *, ax: Axes | None = None) -> Axes:
    """Draw the probability of each class along the linear predictor, above the training samples of that label."""
    ax, samples = axes(ax), training.samples.iloc[thinned(len(training.samples))]
    margin = 0.05 * np.ptp(samples["eta"])
    eta = np.linspace(samples["eta"].min() - margin, samples["eta"].max() + margin, 500)
    for k, (name, p) in enumerate(zip(CLASSES, probabilities(eta, training.model.intercepts).T, strict=True)):
        own = samples.loc[samples["label"] == name, "eta"]
        ax.plot(eta, p, color=CLASS_COLOURS[name], label=f"{name} (n = {training.model.class_sizes[k]:,})")
        ax.plot(own, np.full(len(own), -0.07 * (k + 1)), "|", color=CLASS_COLOURS[name], markersize=8)
    ax.set(ylabel="Probability", yticks=np.linspace(0, 1, 5), ylim=(-0.27, 1.02))
    ax.set(xlabel="Linear predictor, from E to M", xlim=(eta[-1], eta[0]))
    ax.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=1, columnspacing=1)
    return ax


@styled
def confusion(training: Training, *, validation: str = "nested", ax: Axes | None = None) -> Axes:
    """Draw the labels against the calls of held-out samples, under the ``nested`` or the ``fixed`` validation."""
    ax, samples = axes(ax), training.samples
    tally = pd.crosstab(samples["label"], samples[f"{validation}_call"])
    counts = tally.reindex(index=list(CLASSES), columns=list(CLASSES), fill_value=0).to_numpy()
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax.imshow(shares, cmap="Greys", vmin=0, vmax=1.2)
    for (row, column), n in np.ndenumerate(counts):
        ax.text(column, row, f"{n:,}", ha="center", va="center", color="white" if shares[row, column] > 0.6 else INK)
    ax.set(xticks=range(3), xticklabels=CLASSES, yticks=range(3), yticklabels=CLASSES, xlabel="Call", ylabel="Label")
    ax.set_title(f"{_TITLES[validation]}: {np.trace(counts) / counts.sum():.0%}")
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=GREY)
    return ax
