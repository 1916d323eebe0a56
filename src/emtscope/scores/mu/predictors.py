"""Read a model's genes from a cohort."""

from collections.abc import Mapping

import numpy as np

from emtscope.cohort.collapse import Rule, best_columns, collapse_columns
from emtscope.cohort.model import Cohort
from emtscope.core.errors import NotComputableError
from emtscope.genes.reference import PREDICTOR_PROBES


def probe_values(cohort: Cohort, probes: Mapping[str, str], rule: Rule, *, log2: bool) -> np.ndarray:
    """Give a column a gene: its named probe where the cohort has that, else its other rows collapsed by the rule."""
    columns = [best_columns(cohort.features, gene, probe) for gene, probe in probes.items()]
    owner = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    return collapse_columns(cohort, np.concatenate(columns), owner, rule, log2=log2)


def predictor_values(
    cohort: Cohort, rule: Rule, *, log2: bool, probes: Mapping[str, str] = PREDICTOR_PROBES
) -> tuple[np.ndarray, np.ndarray]:
    """Give the genes of ``probes``, and for each sample that lacks one the reason to withhold its score."""
    present = set(cohort.features["gene"])
    if absent := [gene for gene in probes if gene not in present]:
        raise NotComputableError(f"{' and '.join(absent)} {'is' if len(absent) == 1 else 'are'} missing from the data")
    values = probe_values(cohort, probes, rule, log2=log2)
    withheld = np.full(len(values), "", dtype=object)
    for i in np.flatnonzero(np.isnan(values).any(axis=1)):
        withheld[i] = f"the value of {' and '.join(np.array(list(probes))[np.isnan(values[i])])} is missing"
    return values, withheld
