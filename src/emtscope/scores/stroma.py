"""The stromal score of a bulk sample: the mean log2 expression of fibroblast genes."""

import numpy as np

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.scores.gene_lists import Members

STROMA = "stroma"
"""Its column."""
STROMA_LABEL = "Stromal score"
FIBROBLAST_LIST = "fibroblast"
"""Its row in ``coverage.tsv``."""
_FEWEST_GENES = 4


def stromal_score(cohort: Cohort, fibroblast: Members) -> np.ndarray | float:
    """Give each sample's score, or NaN if the data allow none."""
    if len(fibroblast.found) < _FEWEST_GENES or (cohort.facts.centred and cohort.facts.scale == "linear"):
        return np.nan
    return gene_matrix(cohort, fibroblast.found, "mean", log2=True).mean(axis=1)
