"""Tell whether a sample is of the atlas's tissue, on whatever platform it was measured.

A platform shifts genes with no regard to their biology, so its shifts cancel over a list of genes. Another tissue
lowers the genes of the atlas's own cancer type and raises those of some other. Both are read from what the atlas's
components leave unexplained, so that a rare subtype of the right tissue does not count as another.
"""

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from emtscope.atlas.model import Atlas
from emtscope.atlas.space import Space, each_times, normalise

MOST_SHIFT, SUSPECT_SHIFT = 0.4, 0.25
"""In normal scores. Past the first a sample is foreign, and past the second if its variable genes fit badly too."""
_FEWEST_GENES = 50
"""Of the median type's list."""
# Shrinks the mean of a list of which a sample has few genes.
_PRIOR_GENES = 10
_TREND_RANGE = 2.5


@cache
def tissue_genes() -> pd.DataFrame:
    """Give, by gene, its ``typical`` level and the cancer types in which it is ``high`` and ``low``."""
    with (files("emtscope.atlas") / "data" / "tissue_genes.tsv").open("rb") as table:
        return pd.read_csv(table, sep="\t", comment="#", index_col="gene", keep_default_na=False)


class TissueCheck:
    """Compares samples with each cancer type's genes, as far as the atlas has them."""

    def __init__(self, atlas: Atlas) -> None:
        listed = tissue_genes().reindex(atlas.genes)
        self._known = listed["typical"].notna().to_numpy() & (atlas.recipe != "paper")
        self._possible = False
        if self._known.sum() < _FEWEST_GENES:
            return
        listed, usual = listed[self._known], atlas.familiarity.means.mean(axis=0)
        high, low = (listed[side].str.get_dummies(" ") for side in ("high", "low"))
        signs = high.sub(low, fill_value=0).drop(columns="", errors="ignore")
        self._signs = signs.to_numpy(float)
        self._possible = bool(np.median(np.abs(self._signs).sum(axis=0)) >= _FEWEST_GENES)
        of_atlas, typical = normalise(np.vstack([usual[self._known], listed["typical"]]), None)
        self._own = int(self._of_types((of_atlas - typical)[None]).argmax())
        # Arrays squeeze the weak genes together, and other tissues' genes are weak, so any trend with level must go.
        trend = np.clip(usual, -_TREND_RANGE, _TREND_RANGE) ** np.array([[0], [2], [3]])
        space = atlas.gene_space
        self._space = Space(np.vstack([space.background, trend]), space.loadings)
        self._components = atlas.reference.scores.shape[1]

    def shift(self, profiles: np.ndarray) -> np.ndarray:
        """Give how much more each sample has gained of another cancer type's genes than of the atlas's own.

        It is NaN without normal scores, which the paper's recipe lacks, or enough genes under their human symbols.
        """
        if not self._possible:
            return np.full(len(profiles), np.nan)
        gained = self._of_types(self._space.regress(profiles, self._components).residuals[:, self._known])
        return gained.max(axis=1) - gained[:, self._own]

    def _of_types(self, changes: np.ndarray) -> np.ndarray:
        held = each_times(np.isfinite(changes).astype(float), np.abs(self._signs))
        return each_times(np.nan_to_num(changes), self._signs) / (held + _PRIOR_GENES)
