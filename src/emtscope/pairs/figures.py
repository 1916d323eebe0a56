"""Figures of a gene-pair signature."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from emtscope.core.errors import InputError
from emtscope.core.wording import interval, shorten
from emtscope.pairs.fitting.result import PairFit, require_pairs
from emtscope.pairs.predict import Risk
from emtscope.pairs.validation.signatures import Signatures
from emtscope.report.style import GREY, INK, axes, colours, styled

_MOST_BINS = 40
_SHUFFLED = "outcomes shuffled"


@styled
def optimism(fit: PairFit, *, ax: Axes | None = None) -> Axes:
    """Draw the C-index of each cross-validation and of each shuffled outcome, against that of training."""
    ax, rng, by_outcome = axes(ax), np.random.default_rng(0), fit.settings["screen"] == "outcome"
    rows = {
        "Held-out patients": require_pairs(fit).cross_validation["c"],
        "Training patients": fit.performance.set_index("statistic").loc[["training_c"], "estimate"],
        f"{'Held-out' if by_outcome else 'Training'}, {_SHUFFLED}": fit.shuffles["c"],
    }
    rows = {name: c for name, c in rows.items() if len(c)}
    for row, (name, c) in enumerate(rows.items()):
        jitter, shuffled = rng.uniform(-0.22, 0.22, len(c)) * (len(c) > 1), name.endswith(_SHUFFLED)
        ax.scatter(c, row + jitter, s=12 if shuffled else 22, color=GREY if shuffled else INK, alpha=0.7, linewidths=0)
    ax.axvline(0.5, color=GREY, linewidth=0.8, linestyle="--")
    ax.set(
        xlabel=f"Harrell's C of the {'votes' if by_outcome else 'call'} (0.5 = chance)", ylim=(len(rows) - 0.5, -0.5)
    )
    _label_rows(ax, list(rows))
    return ax


@styled
def threshold_sweep(fit: PairFit, *, ax: Axes | None = None) -> Axes:
    """Draw the training C-index of every vote threshold, with the chosen one marked."""
    if (sweep := require_pairs(fit).thresholds).empty:
        raise InputError("Pairs chosen by outcome take the median of the votes, so no other threshold was tried.")
    ax = axes(ax)
    best = sweep.loc[sweep["c"].idxmax()]
    ax.step(sweep["threshold"], sweep["c"], where="mid", color=INK, linewidth=1.2)
    ax.plot(best["threshold"], best["c"], "o", color=INK, markersize=5)
    ax.axhline(0.5, color=GREY, linewidth=0.8, linestyle="--")
    ax.set(xlabel="Votes needed for high risk", ylabel="Harrell's C in training")
    ax.set_title(f"Chosen: {best['threshold']:,.0f} of {len(sweep):,}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return ax


@styled
def votes(risk: Risk | Signatures, *, ax: Axes | None = None) -> Axes:
    """Draw the histogram of the tumours' votes by call, with the threshold; of several signatures, the first's."""
    risk = risk if isinstance(risk, Risk) else next(iter(risk.risks.values()))
    ax, table = axes(ax), risk.table[risk.described].dropna(subset="votes")
    values, pairs = table["votes"].to_numpy(float), int(risk.pairs["found"].sum())
    border = risk.threshold if risk.weighted else np.ceil(risk.threshold) - 0.5
    width = -(-pairs // _MOST_BINS)
    whole = np.arange(np.nan_to_num(border, nan=-0.5) % width - width, pairs + width + 0.5, width)
    edges = np.histogram_bin_edges(values, _MOST_BINS // 2) if risk.weighted else whole
    calls = table["risk"].fillna("no call")
    shades = dict(zip(["low", "high", "no call"], [*colours(["low", "high"]), GREY], strict=True))
    shown = [name for name in shades if (calls == name).any()]
    labels = [f"{name} (n = {(calls == name).sum():,})" for name in shown]
    parts, color = [values[calls == name] for name in shown], [shades[name] for name in shown]
    ax.hist(parts, edges.tolist(), stacked=True, color=color, label=labels, edgecolor="white", linewidth=0.4)
    if np.isfinite(border):
        ax.axvline(border, color=INK, linewidth=0.8, linestyle="--")
    ax.set(xlabel="Weighted votes" if risk.weighted else f"Votes for high risk, of {pairs:,}", ylabel="Samples")
    ax.xaxis.set_major_locator(MaxNLocator(integer=not risk.weighted, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    ax.legend(ncols=3, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0, handlelength=1)
    return ax


@styled
def concordances(performance: Signatures | pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each marker's C-index, from ``evaluate_signature`` or a table ``marker c lower upper``."""
    if isinstance(performance, Signatures):
        if performance.judgement is None:
            raise InputError("The calls were not judged, so there is nothing to draw. Give time= and event=.")
        performance = performance.judgement.performance
    ax = axes(ax)
    ax.axvline(0.5, color=GREY, linewidth=0.8, linestyle="--")
    for row, marker in enumerate(performance.itertuples()):
        ax.plot([marker.lower, marker.upper], [row, row], color=INK, linewidth=1.1)
        ax.plot(marker.c, row, "s", color=INK, markersize=4.5)
        words = interval(marker.c, marker.lower, marker.upper)
        ax.text(1.03, row, words, transform=ax.get_yaxis_transform(), va="center", fontsize=8.5)
    ax.set(xlabel="Harrell's C with 95% CI (0.5 = chance)", ylim=(len(performance) - 0.4, -0.6))
    _label_rows(ax, [shorten(name, 40) for name in performance["marker"]])
    return ax


def _label_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), names)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
