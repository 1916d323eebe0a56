"""Figures of the response to a signal."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from emtscope.circuits.dynamics.signals.diagram import stable_steps
from emtscope.circuits.dynamics.signals.lu2013 import GENES, Circuit
from emtscope.circuits.dynamics.signals.run import Drawn, Response
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.wording import listing, shorten
from emtscope.report.style import GREY, INK, axes, styled

_WAYS = {"up": "#B8A335", "down": "#44AA99"}
_POINTS = {"fold": ("o", "fold"), "hopf": ("s", "Hopf point")}


@styled
def bifurcation(
    result: Ensemble | Circuit, *, model: int | None = None, gene: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a gene's steady levels against the signal, with the folds and any ramp; by default in a clear example."""
    ax = axes(ax)
    if isinstance(result, Circuit):
        if (name := gene or "ZEB_mRNA") not in GENES:
            raise InputError(f"The circuit has {listing(GENES)}, not '{shorten(name)}'.")
        thousands = [
            None if t is None else t.assign(signal=t["signal"] / 1000, **{name: np.exp2(t[name])})
            for t in (result.branches, result.ramps)
        ]
        _draw(ax, Drawn(*thousands), name)
        for phenotype, rows in thousands[0].groupby("phenotype"):  # type: ignore[union-attr]
            middle = rows.iloc[(rows["signal"] - rows["signal"].agg(["min", "max"]).mean()).abs().argmin()]
            ax.annotate(
                phenotype, middle[["signal", name]], (0, 6), textcoords="offset points", ha="right", weight="bold"
            )
        ax.set(xlabel="SNAIL (thousands of molecules)", ylabel=f"{name.replace('_', ' ')} (molecules)")
        return ax
    response, network = _response(result), result.plan.network
    drawn, name = (
        _drawn(result, response, model),
        network.genes[network.gene(gene) if gene else response.signal.readout],
    )
    if result.summaries.medians is not None and name == network.genes[response.signal.readout]:
        ax.axhline(np.log2(result.summaries.medians[name]), color=GREY, linewidth=0.8, linestyle=":", label="median")
    _draw(ax, drawn, name)
    _signal_axis(ax, result)
    ax.set(ylabel=f"{shorten(name, 24)} (log2)", title=f"Model {drawn.branches['model'].iloc[0]}")
    return ax


@styled
def sweep(ensemble: Ensemble, *, ax: Axes | None = None) -> Axes:
    """Draw the share of the models that are switched as the signal rises, and as it falls again."""
    ax, response = axes(ax), _response(ensemble)
    table, readout = response.switched, shorten(ensemble.plan.network.genes[response.signal.readout], 20)
    ax.fill_between(table["signal"], table["up"], table["down"], color="#eeeeee", linewidth=0)
    for way, colour in _WAYS.items():
        ax.plot(table["signal"], table[way], color=colour, label=f"signal going {way}")
    _signal_axis(ax, ensemble)
    side = "above" if response.signal.raises else "below"
    ax.set(
        ylabel=f"Models with {readout} {side} its median",
        ylim=(0, max(1.08 * np.nan_to_num(table["down"].max()), 0.05)),
    )
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.3g}%"))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.4)
    return ax


def _draw(ax: Axes, drawn: Drawn, gene: str) -> None:
    branches = drawn.branches
    stable = stable_steps(branches["stable"].to_numpy(), branches["kind"].fillna("").to_numpy())
    joined, points = np.diff(branches["curve"]) == 0, branches[["signal", gene]].to_numpy()
    for steps, label, colour, width in ((joined & stable, "stable", INK, 1.8), (joined & ~stable, "unstable", GREY, 1)):
        # One line with gaps keeps its dashes even.
        runs = np.flatnonzero(np.diff(steps, prepend=False, append=False)).reshape(-1, 2)
        if len(runs):
            x, y = np.vstack([row for a, b in runs for row in (points[a : b + 1], [np.nan] * 2)]).T
            ax.plot(x, y, "-" if label == "stable" else "--", color=colour, linewidth=width, label=label)
    for kind, (marker, label) in _POINTS.items():
        if (ends := ((branches["kind"] == kind) & branches["stable"]).to_numpy(bool)).any():
            ax.plot(*points[ends].T, marker, color="#882255", markersize=4.5, label=label, zorder=4)
    if drawn.ramp is not None:
        top = drawn.ramp["signal"].argmax()
        for (way, colour), rows in zip(_WAYS.items(), (drawn.ramp.iloc[: top + 1], drawn.ramp.iloc[top:]), strict=True):
            ax.plot(rows["signal"], rows[gene], color=colour, linewidth=1.2, label=f"ramp {way}", zorder=1.5)
            _arrow(ax, rows[["signal", gene]], colour)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.4)


def _arrow(ax: Axes, rows: pd.DataFrame, colour: str) -> None:
    """Show the direction where the level changes fastest."""
    points = rows.to_numpy()
    if np.isfinite(points).all():
        i = np.abs(np.diff(points[:, 1])).argmax()
        look = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 11}
        ax.annotate("", points[i + 1], points[i], arrowprops=look)


def _signal_axis(ax: Axes, ensemble: Ensemble) -> None:
    signal = _response(ensemble).signal
    gene = shorten(ensemble.plan.network.genes[signal.gene], 24)
    ax.set_xlabel(f"{gene} (times its median level)" if signal.held else f"Production of {gene} (fold)")
    if signal.high >= 20 * signal.low:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())


def _response(ensemble: Ensemble) -> Response:
    if ensemble.summaries.response is None:
        raise NotComputableError("This ensemble has no signal. Simulate it with signal=GENE.")
    return ensemble.summaries.response


def _drawn(ensemble: Ensemble, response: Response, model: int | None) -> Drawn:
    if model is None and response.example is not None:
        return response.example
    branches = ensemble.dynamics["branches"].query("model == @model")
    if branches.empty:
        raise NotComputableError(
            f"There is no curve of steady states for {f'model {model}' if model else 'any model'}."
        )
    ramp = ensemble.dynamics["ramps"].query("model == @model").drop_duplicates("time") if response.ramp else []
    return Drawn(branches, ramp if len(ramp) else None)
