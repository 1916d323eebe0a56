"""How many scores agree, in one figure."""

import numpy as np
from matplotlib.axes import Axes

from emtscope.report.style import INK, axes, styled
from emtscope.scores.library.agreement import correlations
from emtscope.scores.score import Scores

_MOST_WRITTEN = 10


@styled
def score_correlations(scores: Scores, *, ax: Axes | None = None) -> Axes:
    """Draw the rank correlations of all scores, the most typical first; epithelial scores are reversed."""
    ax, rho = axes(ax), correlations(scores)
    order = rho.median().sort_values(ascending=False).index
    rho, methods = rho.loc[order, order], [scores.methods[name] for name in order]
    labels = [method.label + " (-)" * (method.direction < 0 and not method.programme) for method in methods]
    image = ax.imshow(rho, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    ax.set_yticks(range(len(rho)), labels, fontsize=7.5)
    ax.set_xticks(range(len(rho)), labels, fontsize=7.5, rotation=50, ha="right", rotation_mode="anchor")
    if len(rho) <= _MOST_WRITTEN:
        for (row, column), value in np.ndenumerate(rho.to_numpy()):
            colour = "white" if abs(value) > 0.6 else INK
            text = f"{value:.2f}" if row != column and np.isfinite(value) else ""
            ax.text(column, row, text, ha="center", va="center", fontsize=7, color=colour)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    height = min(1, 10 / len(rho))
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 1 - height, 0.035, height)), label="Spearman correlation")
    return ax
