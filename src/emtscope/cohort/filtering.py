"""Tell a table that a filter has cut down from one of a platform that lacks genes.

A platform lacks genes more or less at random, which only adds noise. A filter by expression or by variability takes
the weak or the steady genes of a list, and so moves every sample's score.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from emtscope.genes.reference import typical
from emtscope.genes.signatures import TUMOUR_EPITHELIAL, TUMOUR_MESENCHYMAL

# By how much the usual percentile of present genes exceeds that of absent ones: over 0.25 after a filter by expression.
_KEPT_FOR_LEVEL = 0.2
# EMT genes vary, so a filter by variability keeps a far larger share of them than of all genes.
_KEPT_FOR_VARIABILITY = 1.5
_LARGEST_PANEL, _NEARLY_ALL = 1000, 0.9


def looks_filtered(genes: Collection[str]) -> bool:
    """Tell whether these genes were chosen for their expression or their variability."""
    percentile = typical()["percentile"]
    present = percentile.index.isin(genes)
    variable = pd.Index([gene.symbol for gene in (*TUMOUR_EPITHELIAL, *TUMOUR_MESENCHYMAL)]).isin(genes)
    return kept_for_level(percentile, present) or (
        _cut_down(present) and variable.mean() > _KEPT_FOR_VARIABILITY * present.mean()
    )


def kept_for_level(percentile: pd.Series, present: np.ndarray) -> bool:
    """Tell whether the genes that are not ``present`` are those of a low usual ``percentile``."""
    return _cut_down(present) and percentile[present].mean() - percentile[~present].mean() > _KEPT_FOR_LEVEL


def _cut_down(present: np.ndarray) -> bool:
    return bool(_LARGEST_PANEL < present.sum() < _NEARLY_ALL * len(present))
