"""Pathway scores, and their hazard ratios."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.cluster import hierarchy

from emtscope.core.wording import shorten
from emtscope.outcomes.figures.forest import forest
from emtscope.pathways.scores import PathwayScores
from emtscope.report.style import axes, set_label, styled, thinned

MOST_SETS_DRAWN = 60
DIVERGING = "RdBu_r"
_MOST_SAMPLES_DRAWN, _MOST_SAMPLES_NAMED = 1000, 30
_STRONGEST_COLOUR = 2.5


@styled
def pathway_heatmap(scores: PathwayScores, *, ax: Axes | None = None) -> Axes:
    """Draw the most variable sets by samples, each set standardised, both in the order of Ward's clustering."""
    ax, table = axes(ax), scores.table.dropna(how="all")
    among = f", drawn at random from {len(table):,}" if len(table) > _MOST_SAMPLES_DRAWN else ""
    table = table.iloc[thinned(len(table), _MOST_SAMPLES_DRAWN)]
    table = table[table.std(ddof=0).dropna().nlargest(MOST_SETS_DRAWN).index]
    z = ((table - table.mean()) / table.std(ddof=0).replace(0, 1)).T
    z = z.iloc[_clustered(z), _clustered(z.T)]
    image = ax.imshow(
        z, aspect="auto", interpolation="none", cmap=DIVERGING, vmin=-_STRONGEST_COLOUR, vmax=_STRONGEST_COLOUR
    )
    ax.set_yticks(range(len(z)), map(set_label, z.index), fontsize=7)
    named = z.columns if z.shape[1] <= _MOST_SAMPLES_NAMED else []
    ax.set_xticks(range(len(named)), [shorten(name, 24) for name in named], rotation=90, fontsize=7)
    ax.set(xlabel=f"{scores.inputs[0].facts.observation.title()}s (n = {z.shape[1]:,}{among})", facecolor="#bbbbbb")
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    height = min(1, 12 / len(z))
    ax.figure.colorbar(image, cax=ax.inset_axes((1.02, 1 - height, 0.02, height)), label="Score (SD)")
    return ax


def _clustered(rows: pd.DataFrame) -> np.ndarray:
    return hierarchy.leaves_list(hierarchy.ward(rows.fillna(0))) if len(rows) > 1 else np.arange(len(rows))


@styled
def pathway_forest(ratios: pd.DataFrame | Any, *, xlabel: str = "Hazard ratio per SD", ax: Axes | None = None) -> Axes:
    """Draw the hazard ratios of a study's ``pathways``, or of a table ``set hr lower upper p q``."""
    ratios = ratios if isinstance(ratios, pd.DataFrame) else ratios.cox
    return forest(ratios.assign(term=ratios["set"].map(set_label)), xlabel=xlabel, further=["q"], ax=ax)
