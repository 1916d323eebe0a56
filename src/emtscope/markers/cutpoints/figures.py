"""What each cut of a marker gains and loses."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from emtscope.core.wording import shorten
from emtscope.markers.cutpoints.analysis import Cutpoints
from emtscope.report.style import GREY, INK, axes, colours, styled

_FEW_CUTS = 30
_WIDEST_RATIO = 50


def strips(result: Cutpoints) -> dict[str, dict[str, str]]:
    """Give the label of each strip that the result allows, and the column and name of each of its lines."""
    every = {
        "Hazard ratio": {"hr": ""},
        "Log-rank |z|": {"z": ""},
        "Gain": {"c_gain": "C-index", "idi": "IDI"},
        "NRI": {"nri_event": "Event", "nri_nonevent": "Non-event"},
        "Accuracy": {"se": "Sensitivity", "sp": "Specificity"},
    }
    held = {label: {c: name for c, name in lines.items() if c in result.cuts} for label, lines in every.items()}
    return {label: lines for label, lines in held.items() if lines}


@styled
def cut_tradeoffs(result: Cutpoints, *, ax: Axes | None = None) -> Axes:
    """Stack the hazard ratio, test, increment and accuracy over the cuts. The strips are the ``child_axes``."""
    ax, shown, best = axes(ax), strips(result), result.best
    table = result.cuts.assign(z=result.cuts["z"].abs())
    ax.set_axis_off()
    for i, (label, lines) in enumerate(shown.items()):
        strip = ax.inset_axes(
            (0, 1 - (i + 1) / len(shown), 1, 0.86 / len(shown)), sharex=next(iter(ax.child_axes), None)
        )
        strip.axvline(best["cut"], color=GREY, linewidth=0.8)
        for (column, name), colour in zip(lines.items(), colours(list(lines)), strict=True):
            _line(strip, table, column, name, colour)
        if "hr" in lines:
            _ratio_axis(strip, table)
            strip.set_title(f"Best cut: {result.marker.label(best['rounded_cut'])}")
        elif "z" in lines:
            strip.axhline(best["z_critical"], color=INK, linewidth=0.8, linestyle="--", label="p = 0.05, corrected")
            strip.axhline(1.96, color=INK, linewidth=0.8, linestyle=":", label="p = 0.05, one cut")
            strip.set_ylim(0, 1.12 * np.nanmax([table["z"].max(), best["z_critical"], 2]))
        elif "se" in lines:
            strip.set_ylim(0, 1)
        else:
            strip.axhline(0, color=INK, linewidth=0.6)
        if "hr" not in lines:
            strip.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        strip.set_ylabel(label)
        strip.yaxis.set_label_coords(-0.11, 0.5)
        strip.tick_params(labelbottom=i == len(shown) - 1)
    side = "below" if result.marker.positive == "low" else "at or above"
    strip.set_xlabel(f"Cut of {shorten(result.marker.name, 30)} (positive {side} it)")
    return ax


def _line(strip: Axes, table: pd.DataFrame, column: str, name: str, colour: str) -> None:
    rows = table.dropna(subset=column) if column in ("se", "sp") else table
    dots = "o" if len(rows) <= _FEW_CUTS else ""
    strip.plot(rows["cut"], rows[column], marker=dots, markersize=2.5, color=colour, linewidth=1.2, label=name)
    limits = ["lower", "upper"] if column == "hr" else [f"{column}_lower", f"{column}_upper"]
    if limits[0] in rows:
        strip.fill_between(rows["cut"], *rows[limits].to_numpy().T, color=colour, alpha=0.15, linewidth=0)


def _ratio_axis(strip: Axes, table: pd.DataFrame) -> None:
    low = np.nanmin([table["lower"].min(), 0.9]).clip(1 / _WIDEST_RATIO)
    high = np.nanmax([table["upper"].max(), 1.1]).clip(max=_WIDEST_RATIO)
    strip.axhline(1, color=INK, linewidth=0.6)
    strip.set(yscale="log", ylim=(low / 1.1, high * 1.1))
    marks = (1, 1.5, 2, 3, 5, 7) if high / low < 6 else (1, 2, 5) if high / low < 100 else (1,)
    strip.yaxis.set(major_locator=LogLocator(subs=marks), major_formatter="{x:g}", minor_formatter=NullFormatter())
