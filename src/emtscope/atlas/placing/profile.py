"""One sample on one page: where it lies, who its neighbours are, and which pathways set it apart."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from emtscope.atlas.figures import PALE, draw_reference
from emtscope.atlas.placing.place import Placement
from emtscope.core.errors import InputError
from emtscope.core.wording import listing, shorten
from emtscope.report.style import GREY, INK, colours, set_label, styled

_UPPER_INCHES = 4.5
_MOST_LABELS, _MOST_IN_LEGEND, _MOST_SETS = 5, 13, 30
_CALL_COLOURS = {"below": "#2166AC", "within": INK, "above": "#B2182B"}


@styled
def sample_profile(placement: Placement, sample: str, *, ax: Axes | None = None) -> Axes:
    """Draw a sample's profile, in three panels that fill ``ax`` or a new page."""
    if sample not in placement.status.index:
        raise InputError(f"No sample is named '{shorten(sample)}'. The samples are {listing(placement.status.index)}.")
    if ax is None:
        import matplotlib.pyplot as plt

        width, height = page_inches(placement, sample)
        ax = plt.figure(figsize=(width / 0.9, height + 1.3)).add_axes(
            (0.04, 1 / (height + 1.3), 0.9, height / (height + 1.3))
        )
    ax.set_axis_off()
    status, place = placement.status.loc[[sample]].iloc[0], placement.coordinates.loc[[sample]].iloc[0]
    facts = (
        f"{status['verdict'].capitalize()}; {status['coverage']:.0%} of the panel; {status['neighbours']:,} neighbours"
    )
    words = "; ".join(filter(None, [facts, status["note"]])) + "."
    ax.text(0, 1, shorten(sample), fontsize=13, fontweight="bold", va="top", transform=ax.transAxes)
    inch = 1 / page_inches(placement, sample)[1]
    ax.text(0, 1 - 0.29 * inch, textwrap.fill(words, 110), va="top", transform=ax.transAxes)
    if np.isnan(place["x"]):
        return ax
    _map(ax.inset_axes((0.06, 1 - 3.6 * inch, 0.36, 2.7 * inch)), placement, place)
    if len(labels := placement.labels[placement.labels["sample"] == sample]):
        _labels(ax.inset_axes((0.65, 1 - 3.6 * inch, 0.35, 2.7 * inch)), labels)
    if len(called := _called(placement, sample)):
        shown = called.loc[called["z"].abs().nlargest(_MOST_SETS).index].sort_values("z", ascending=False)
        _pathways(ax.inset_axes((0.36, 0, 0.64, 1 - _UPPER_INCHES * inch)), shown, len(called))
    return ax


def page_inches(placement: Placement, sample: str) -> tuple[float, float]:
    """Give the size of a sample's profile, which grows with its pathways."""
    sets = min(len(_called(placement, sample)), _MOST_SETS)
    return 7, _UPPER_INCHES + 0.135 * max(sets, 6) if sets else 3.6


def _called(placement: Placement, sample: str) -> pd.DataFrame:
    if placement.pathways is None:
        return pd.DataFrame()
    table = placement.pathways.neighbourhood
    return table[(table["sample"] == sample) & table["call"].notna()]


def main_label(placement: Placement) -> str:
    """Choose the label with the most values, which is the subtype if there is one."""
    labels = placement.atlas.reference.labels
    return str(labels.iloc[:, 1:].nunique().idxmax()) if labels.shape[1] > 1 else str(labels.columns[0])


def _map(ax: Axes, placement: Placement, place: pd.Series) -> None:
    title, entries = draw_reference(ax, placement.atlas, main_label(placement), faint=True)
    ax.add_patch(Circle((place["x"], place["y"]), placement.radius, fill=False, color=INK, linewidth=0.8))
    ax.scatter(place["x"], place["y"], marker="*", s=150, color=INK, edgecolors="white", linewidths=0.7, zorder=3)
    ax.set_title(f"The atlas by {shorten(title, 24)}")
    marks, values, _ = zip(*entries[:_MOST_IN_LEGEND], strict=True)
    names = [shorten(value, 16) for value in values]
    ax.legend(marks, names, loc="upper left", bbox_to_anchor=(0.97, 1), fontsize=7.5, handletextpad=0, borderpad=0)


def _labels(ax: Axes, labels: pd.DataFrame) -> None:
    groups = list(labels.groupby("label", sort=False))[:_MOST_LABELS]
    for row, (name, part) in enumerate(groups):
        part = part.assign(colour=colours(part["value"].tolist())).sort_values("share", ascending=False)
        shares = part["share"].to_numpy()
        ax.barh(row, shares, 0.32, np.cumsum(shares) - shares, color=part["colour"], edgecolor="white")
        largest = part[part["share"] > 0].head(3)
        words = ", ".join(f"{shorten(top.value, 16)} {top.share:.0%}" for top in largest.itertuples())
        ax.text(0, row - 0.2, f"{shorten(name, 12)}: {words}", fontsize=8, va="bottom")
    ax.set(xlim=(0, 1), ylim=(max(len(groups), 3) - 0.5, -0.7), xticks=[], yticks=[], title="Its neighbours")
    ax.spines[:].set_visible(False)


def _pathways(ax: Axes, rows: pd.DataFrame, of: int) -> None:
    heights = np.arange(len(rows))
    for ends, colour, name in (("predictive_", PALE, "a neighbour"), ("", GREY, "the local mean")):
        low, high = ((rows[ends + end] - rows["mean"]) / rows["sd"] for end in ("lower", "upper"))
        ax.barh(heights, high - low, 0.6, low, color=colour, label=f"95% interval of {name}")
    ax.scatter(rows["z"], heights, c=[_CALL_COLOURS[call] for call in rows["call"]], s=22, zorder=3, linewidths=0)
    ax.set_yticks(heights, map(set_label, rows["set"]), fontsize=7.5)
    reach = max(3, 1.1 * rows["z"].abs().max(), 1.1 * ((rows["predictive_upper"] - rows["mean"]) / rows["sd"]).max())
    title = "Pathways" if len(rows) == of else f"The {len(rows)} of {of:,} pathways that differ most"
    ax.set(xlim=(-reach, reach), ylim=(len(rows) - 0.4, -0.6), title=title)
    ax.set_xlabel("ASIS less the neighbours' mean (SD)")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.6, ncols=2, fontsize=8)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
