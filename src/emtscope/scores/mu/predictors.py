"""Read a model's genes from a cohort."""

from collections.abc import Mapping

import numpy as np

from emtscope.cohort.gene_matrix import Rule, gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.core.errors import NotComputableError
from emtscope.genes.reference import PREDICTOR_PROBES


def predictor_values(
    cohort: Cohort, rule: Rule, *, log2: bool, probes: Mapping[str, str] = PREDICTOR_PROBES
) -> tuple[np.ndarray, np.ndarray]:
    """Give the genes of ``probes``, and for each sample that lacks one the reason to withhold its score."""
    present = set(cohort.features["gene"])
    if absent := [gene for gene in probes if gene not in present]:
        raise NotComputableError(f"{' and '.join(absent)} {'is' if len(absent) == 1 else 'are'} missing from the data")
    values = gene_matrix(cohort, list(probes), rule, log2=log2, probes=probes)
    withheld = np.full(len(values), "", dtype=object)
    for i in np.flatnonzero(np.isnan(values).any(axis=1)):
        withheld[i] = f"the value of {' and '.join(np.array(list(probes))[np.isnan(values[i])])} is missing"
    return values, withheld
