"""A score across groups."""

from typing import Protocol

import numpy as np
from matplotlib.axes import Axes

from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import p_value, shorten
from emtscope.outcomes.groups import GroupComparison
from emtscope.report.style import INK, axes, colours, name_points, styled, thinned


class HasGroups(Protocol):
    """A result such as that of ``run_study``."""

    @property
    def groups(self) -> GroupComparison | None:
        """Its scores by group."""


@styled
def by_group(result: GroupComparison | HasGroups, score: str, *, ax: Axes | None = None) -> Axes:
    """Draw each group's values under a box of its median and quartiles, with the overall test.

    ``result`` is a ``Study`` or its ``groups``, and ``score`` a column that was compared.
    """
    if (comparison := result if isinstance(result, GroupComparison) else result.groups) is None:
        raise InputError(f"The result has no groups to draw. Was the analysis given {option('group')}?")
    ax = axes(ax)
    groups = {str(name): part.dropna() for name, part in comparison.values.groupby("group", observed=True)[score]}
    jitter = np.random.default_rng(0)
    for row, (values, colour) in enumerate(zip(groups.values(), colours(list(groups)), strict=True)):
        shown = values.iloc[thinned(len(values), 500)]
        heights = row + jitter.uniform(-0.22, 0.22, len(shown))
        drawn = ax.scatter(shown, heights, color=colour, s=16 if len(shown) < 30 else 7, alpha=0.6, linewidths=0)
        name_points(drawn, shown.index)
    line = {"color": INK, "linewidth": 0.8}
    ax.boxplot(
        list(groups.values()), positions=range(len(groups)), orientation="horizontal", widths=0.6, showfliers=False,
        showcaps=False, boxprops=line, whiskerprops=line, medianprops=line | {"linewidth": 1.6},
    )  # fmt: skip
    ax.set_yticks(range(len(groups)), [f"{shorten(name, 26)} (n = {len(values):,})" for name, values in groups.items()])
    ax.set(
        xlabel=comparison.labels.get(score, score), ylabel=shorten(comparison.by, 30), ylim=(len(groups) - 0.4, -0.6)
    )
    for test in comparison.tests[comparison.tests["score"] == score].head(1).itertuples():
        ax.set_title(f"{test.test}, {p_value(test.p)}", fontsize=8.5)
    return ax
