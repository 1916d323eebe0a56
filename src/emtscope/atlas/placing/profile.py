"""One sample on one page: its place, its labels, its percentiles, and the pathways that set it apart."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from emtscope.atlas.familiarity import FAMILIAR
from emtscope.atlas.figures import PALE, draw_reference
from emtscope.atlas.percentiles import single_sample_scores
from emtscope.atlas.placing.describe import against_chance, described
from emtscope.atlas.placing.place import Placement
from emtscope.atlas.voting import VOTERS
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import capital, listing, number, shorten
from emtscope.report.style import GREY, INK, colours, name_points, set_label, styled

_WIDTH, _HEAD, _MAP, _FOOT = 7, 0.9, 2.6, 0.75
_ROW, _ABOVE_ROWS = 0.17, 0.85
"""The page's parts, in inches."""
_MOST_LABELS, _MOST_IN_LEGEND, _MOST_MEASURES, _MOST_SETS = 5, 13, 15, 15
_SMALL: dict[str, Any] = {"fontsize": 7.5, "color": "#555555"}
_RESEARCH_ONLY = "For research only. It has not been validated for diagnosis or for decisions about treatment."
_CALL_COLOURS = {"below": "#2166AC", "within": INK, "above": "#B2182B"}


@styled
def sample_profile(placement: Placement, sample: str, *, ax: Axes | None = None) -> Axes:
    """Draw a sample's profile, in panels that fill ``ax`` or a new page."""
    if sample not in placement.status.index:
        raise InputError(f"No sample is named '{shorten(sample)}'. The samples are {listing(placement.status.index)}.")
    if ax is None:
        import matplotlib.pyplot as plt

        width, height = page_inches(placement, sample)
        ax = plt.figure(figsize=(width / 0.9, height + 1.3)).add_axes(
            (0.04, 1 / (height + 1.3), 0.9, height / (height + 1.3))
        )
    ax.set_axis_off()
    status, place = placement.status.loc[[sample]], placement.coordinates.loc[[sample]].iloc[0]
    inch, measures, called = (
        1 / page_inches(placement, sample)[1],
        _ranked(placement, sample),
        _called(placement, sample),
    )

    def part(left: float, top: float, width: float, height: float) -> Axes:
        return ax.inset_axes((left, 1 - (top + height) * inch, width, height * inch))

    ax.text(0, 1, shorten(sample), fontsize=13, fontweight="bold", va="top", transform=ax.transAxes)
    ax.text(
        0, 1 - 0.29 * inch, textwrap.fill(_status(placement, status.iloc[0]), 115), va="top", transform=ax.transAxes
    )
    ax.text(0, 0, _RESEARCH_ONLY, fontweight="bold", fontsize=8.5, va="bottom", transform=ax.transAxes)
    if np.isnan(place["x"]):
        return ax
    _map(part(0.06, _HEAD, 0.36, _MAP), placement, place)
    if described(status)[0] and len(placement.atlas.label_accuracy):
        _labels(part(0.6, _HEAD, 0.4, _MAP), placement, sample)
    top = _HEAD + _MAP
    if len(measures):
        _percentiles(part(0.2, top + _ABOVE_ROWS, 0.38, _ROW * len(measures)), measures)
        top += _block(len(measures))
    if len(called):
        shown = called.loc[called["z"].abs().nlargest(_MOST_SETS).index].sort_values("z", ascending=False)
        _pathways(part(0.32, top + _ABOVE_ROWS, 0.43, _ROW * len(shown)), shown, called["call"])
    elif described(status)[0]:
        ax.text(0, 0.22 * inch, _no_pathways(placement, status.iloc[0]), transform=ax.transAxes, **_SMALL)
    return ax


def page_inches(placement: Placement, sample: str) -> tuple[float, float]:
    """Give the size of a sample's profile, which grows with its percentiles and pathways."""
    rows = len(_ranked(placement, sample)), min(len(_called(placement, sample)), _MOST_SETS)
    return _WIDTH, _HEAD + _MAP + sum(map(_block, filter(None, rows))) + _FOOT + 0.2


def _block(rows: int) -> float:
    return _ABOVE_ROWS + _ROW * rows


def _status(placement: Placement, status: pd.Series) -> str:
    like = f", most like {shorten(status['most_like'], 30)}" * (status["verdict"] == FAMILIAR)
    facts = (
        f"{capital(status['verdict'])} in {placement.atlas.name or 'the atlas'}{like}; "
        f"{status['coverage']:.0%} of the panel's genes"
    )
    return "; ".join(filter(None, [facts, status["note"]])) + "."


def _no_pathways(placement: Placement, status: pd.Series) -> str:
    if placement.pathways is None:
        return f"Pathways: give gene sets with {option('sets')}."
    reason = "it has too few neighbours" if status["verdict"] == FAMILIAR else "this platform is not calibrated"
    return f"Pathways: not compared, since {reason}."


def _ranked(placement: Placement, sample: str) -> pd.DataFrame:
    table = placement.percentiles[placement.percentiles["sample"] == sample]
    return table.groupby("kind", sort=False).head(_MOST_MEASURES)


def _called(placement: Placement, sample: str) -> pd.DataFrame:
    if placement.pathways is None:
        return pd.DataFrame()
    table = placement.pathways.neighbourhood
    return table[(table["sample"] == sample) & table["call"].notna()]


def main_label(placement: Placement) -> str:
    """Choose the predicted label with the most values, which is the subtype if there is one."""
    labels = placement.atlas.reference.labels
    among = labels[list(placement.atlas.voters)] if placement.atlas.voters else labels.iloc[:, 1:]
    return str(among.nunique().idxmax()) if among.shape[1] else str(labels.columns[0])


def _map(ax: Axes, placement: Placement, place: pd.Series) -> None:
    title, entries = draw_reference(ax, placement.atlas, main_label(placement), faint=True)
    ax.add_patch(Circle((place["x"], place["y"]), placement.radius, fill=False, color=INK, linewidth=0.8))
    star = ax.scatter(
        place["x"], place["y"], marker="*", s=150, color=INK, edgecolors="white", linewidths=0.7, zorder=3
    )
    name_points(star, [place.name])
    ax.set_title(f"Its place in the atlas, by {shorten(title, 24)}")
    marks, values, _ = zip(*entries[:_MOST_IN_LEGEND], strict=True)
    names = [shorten(value, 16) for value in values]
    ax.legend(marks, names, loc="upper left", bbox_to_anchor=(0.97, 1), fontsize=7.5, handletextpad=0, borderpad=0)


def _labels(ax: Axes, placement: Placement, sample: str) -> None:
    """Give each label a line, a dot for each voter, and its accuracy; or the reason why it is not given."""
    votes, calls = (table[table["sample"] == sample] for table in (placement.labels, placement.calls))
    won = {call.label: call for call in calls.itertuples()}
    withheld = dict.fromkeys(placement.atlas.voters, "its vote is won by a value that is too often wrong")
    withheld |= placement.atlas.unpredicted
    names = list(dict.fromkeys([*won, *withheld]))[:_MOST_LABELS]
    for row, label in enumerate(names):
        if (call := won.get(label)) is None:
            words, small = "not predicted", textwrap.fill(capital(withheld[label]), 56)
        else:
            words = f"{shorten(call.value, 18)}, {call.votes} of {VOTERS}"
            small = f"Balanced accuracy {call.balanced_accuracy:.0%}"
            small += " in the atlas; unknown here" * (placement.status["verdict"].loc[[sample]].iloc[0] != FAMILIAR)
            small += "" if np.isnan(call.accuracy) else f"; {call.accuracy:.0%} right with {call.votes} votes"
            own = votes[votes["label"] == label]
            own = own.assign(colour=colours(own["value"].tolist())).sort_values("neighbours", ascending=False)
            dots = own.loc[own.index.repeat(own["neighbours"])]
            marks = ax.scatter(0.78 + 0.05 * np.arange(VOTERS), [row] * VOTERS, c=dots["colour"], s=40, linewidths=0)
            name_points(marks, dots["value"])
        ax.text(0, row, f"{shorten(label, 12)}: {words}", va="center", fontweight="normal" if call is None else "bold")
        ax.text(0, row + 0.2, small, va="top", **_SMALL)
    ax.set(xlim=(0, 1.01), ylim=(max(len(names), 4) - 0.3, -0.4), title="Labels, by its neighbours' vote")
    ax.set_axis_off()


def _percentiles(ax: Axes, rows: pd.DataFrame) -> None:
    methods, heights = single_sample_scores(), np.arange(len(rows))
    ax.hlines(heights[rows["percentile"].notna()], 0, 100, color=PALE, linewidth=4)
    faces = [INK if calibrated else "white" for calibrated in rows["calibrated"]]
    ax.scatter(rows["percentile"], heights, c=faces, edgecolors=INK, s=28, zorder=3, clip_on=False)
    # In points, as the text is: a panel of another width must not push the columns into each other.
    beside: dict[str, Any] = {"textcoords": "offset points", "va": "center", "annotation_clip": False}
    second = 28 if rows["calibrated"][rows["percentile"].notna()].all() else 54
    for height, row in enumerate(rows.itertuples()):
        if np.isnan(row.percentile):
            ax.text(1, height, textwrap.shorten(f"None: {row.note}", 105, placeholder="…"), va="center", **_SMALL)
            continue
        among = f"{row.n:,} of {shorten(row.among, 20)}" if row.calibrated else f"{row.n:,} on other platforms"
        score = f"; score {number(row.score)}" * (row.kind == "score")
        percentile = f"{'about ' * (not row.calibrated)}{row.percentile:.0f}"
        ax.annotate(percentile, (100, height), (8, 0), fontsize=8, **beside)
        ax.annotate(f"among {among}{score}", (100, height), (second, 0), **beside, **_SMALL)
    names = [methods[name].label if name in methods else shorten(name, 20) for name in rows["name"]]
    ax.set_yticks(heights, names, fontsize=8)
    ax.set(xlim=(0, 100), ylim=(len(rows) - 0.4, -0.6), xticks=range(0, 101, 25), title="Genes and EMT scores")
    ax.set_xlabel("Percentile in the atlas" + "; a high score is mesenchymal" * ("score" in set(rows["kind"])))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def _pathways(ax: Axes, rows: pd.DataFrame, calls: pd.Series) -> None:
    heights, of = np.arange(len(rows)), len(calls)
    for ends, colour, name in (("predictive_", PALE, "a neighbour"), ("", GREY, "the local mean")):
        low, high = ((rows[ends + end] - rows["mean"]) / rows["sd"] for end in ("lower", "upper"))
        ax.barh(heights, high - low, 0.6, low, color=colour, label=name)
    ax.scatter(rows["z"], heights, c=[_CALL_COLOURS[call] for call in rows["call"]], s=22, zorder=3, linewidths=0)
    ax.set_yticks(heights, map(set_label, rows["set"]), fontsize=7.5)
    reach = max(3, 1.1 * rows["z"].abs().max(), 1.1 * ((rows["predictive_upper"] - rows["mean"]) / rows["sd"]).max())
    title = "Pathways" if len(rows) == of else f"The {len(rows)} of {of:,} pathways that differ most"
    ax.set(xlim=(-reach, reach), ylim=(len(rows) - 0.4, -0.6), title=title)
    ax.set_xlabel("Score (ASIS) less the neighbours' mean, in SD")
    key: dict[str, Any] = {"title": "95% interval of", "alignment": "left", "fontsize": 8, "title_fontsize": 8}
    ax.legend(loc="upper left", bbox_to_anchor=(1.05, 1), borderpad=0, **key)
    below: dict[str, Any] = {"xycoords": ax.xaxis.label, "textcoords": "offset points", "ha": "center", "va": "top"}
    ax.annotate(against_chance(calls), (0.5, 0), (0, -2), **below, **_SMALL)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
