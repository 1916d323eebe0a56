"""Figures of time courses."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from emtscope.circuits.dynamics.courses.run import Courses
from emtscope.circuits.dynamics.signals.signal import READOUTS
from emtscope.circuits.figures import phenotype_colours
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.wording import count, shorten
from emtscope.report.style import axes, colours, styled

_MOST_GENES = 6


@styled
def time_course(
    ensemble: Ensemble, *, model: int | None = None, genes: Sequence[str] = (), ax: Axes | None = None
) -> Axes:
    """Draw a model's first course; by default that of the first model, in the genes that change most."""
    ax, network, first = axes(ax), ensemble.plan.network, _courses(ensemble).first
    model = first["model"].iloc[0] if model is None else model
    table = first if model in first["model"].to_numpy() else ensemble.dynamics["courses"]
    if (rows := table[table["model"] == model].drop_duplicates("time")).empty:
        raise InputError(f"Model {model} has no course.")
    levels = rows[list(network.genes)].replace(-np.inf, np.nan)
    shown = [network.genes[network.gene(gene)] for gene in genes] or list(levels.std().nlargest(_MOST_GENES).index)
    for gene, colour in zip(shown, colours([f" {gene}" for gene in shown]), strict=True):
        ax.plot(rows["time"], levels[gene], color=colour, label=shorten(gene, 14))
    ax.set(xlabel="Time", ylabel="Level (log2)", title=f"Model {model}")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return ax


@styled
def gene_courses(ensemble: Ensemble, *, gene: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw one gene in each of the first courses; by default ZEB1, or else the gene that varies most."""
    ax, network, table = axes(ax), ensemble.plan.network, _courses(ensemble).first
    levels = table[list(network.genes)].replace(-np.inf, np.nan)
    forced = [one.place for one in ensemble.perturbations if one.kind != "remove-link"]
    usual = [*network.find(READOUTS), *np.argsort(-levels.std().fillna(0).to_numpy())]
    name = network.genes[network.gene(gene) if gene else next((g for g in usual if g not in forced), usual[0])]
    times = table["time"].unique()
    courses = levels[name].to_numpy().reshape(-1, len(times))
    ax.plot(times, courses.T, color="#332288", alpha=0.45, linewidth=0.8)
    ax.set(xlabel="Time", ylabel=f"{shorten(name, 24)} (log2)", title=count(len(courses), "course"))
    return ax


@styled
def course_shares(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the share of the courses in each phenotype against time."""
    if (table := _courses(ensemble).shares) is None:
        raise NotComputableError("This ensemble has no phenotypes.")
    ax = axes(ax)
    for name, colour in phenotype_colours(table["phenotype"].unique()).items():
        if (own := table[table["phenotype"] == name])["share"].any():
            ax.plot(own["time"], own["share"], color=colour, label=shorten(name, 24))
    ax.set(xlabel="Time", ylabel="Courses", ylim=(0, None))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return ax


def _courses(ensemble: Ensemble) -> Courses:
    if ensemble.summaries.courses is None:
        raise NotComputableError("This ensemble has no time courses. Simulate it with course=TIME.")
    return ensemble.summaries.courses
