"""The stromal score of a bulk sample: the mean log2 expression of fibroblast genes."""

import numpy as np

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort, Dataset
from emtscope.genes.signatures import FIBROBLAST
from emtscope.scores.gene_lists import Members, find_members

STROMA = "stroma"
"""Its column."""
_FEWEST_GENES = 4


def fibroblast_genes(cohort: Dataset) -> Members:
    """Find those that the data have."""
    return find_members("fibroblast", FIBROBLAST, cohort)


def stromal_score(cohort: Cohort, fibroblast: Members) -> np.ndarray | None:
    """Give each sample's score, if the data allow one."""
    if len(fibroblast.found) < _FEWEST_GENES or (cohort.facts.centred and cohort.facts.scale == "linear"):
        return None
    return gene_matrix(cohort, fibroblast.found, "mean", log2=True).mean(axis=1)
