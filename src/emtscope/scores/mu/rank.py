"""Rank calibration: place each predictor among its sample's other genes, and map that onto the training scale.

It is emtscope's extension, not the paper's. Nothing about the other samples enters a sample's values.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.cohort.detect.scale import FEWEST_REFERENCE_GENES
from emtscope.cohort.filtering import kept_for_level
from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import option
from emtscope.genes.reference import typical
from emtscope.scores.mu.model import Predictors, per_predictor
from emtscope.scores.mu.predictors import predictor_values

_MOST_UNDETECTED = 0.7
# Counts over lengths can be exactly equal (10 / 2,000 = 15 / 3,000); rounding must not decide such a tie.
_TIE = 1e-12
# A gene that ranks this low among the kept genes is still above two thirds of those that a filter dropped.
_AT_THE_FILTER = 0.06


class Ranked(NamedTuple):
    """The usual percentile of a gene that reads like each value, and the number of reference genes."""

    percentiles: np.ndarray
    reference_genes: int
    if_unfiltered: np.ndarray | None
    """A rough estimate with the dropped genes put back, if the table looks filtered by expression."""


def by_rank(cohort: Cohort) -> Predictors:
    """Calibrate every sample. Counts and CPM must have been corrected for gene length."""
    predictors, withheld = predictor_values(cohort, "highest", log2=False)
    quantile, reference_genes, unfiltered = percentiles(cohort, predictors, withheld)
    start, end, low, high = map(per_predictor, ("q0", "q1", "low", "high"))

    def levels(quantile: np.ndarray) -> np.ndarray:
        return low + (high - low) * np.clip((quantile - start) / (end - start), 0, 1)

    clipped, details = (quantile <= start) | (quantile >= end), {"reference_genes": reference_genes}
    return Predictors(levels(quantile), withheld, clipped, details, None if unfiltered is None else levels(unfiltered))


def percentiles(
    cohort: Cohort, predictors: np.ndarray, withheld: np.ndarray, own: Mapping[str, float] | None = None
) -> Ranked:
    """Rank each value among its sample's reference genes.

    A sample that cannot be ranked gets its reason in ``withheld``. A model's ``own`` percentiles replace NCI-60's.
    """
    every = (pd.Series(own) if own else typical()["percentile"]).sort_values()
    reference = every[present := every.index.isin(cohort.features["gene"])]
    if len(reference) < FEWEST_REFERENCE_GENES:
        raise NotComputableError(
            f"rank calibration needs {FEWEST_REFERENCE_GENES:,} of its reference genes and the data have "
            f"{len(reference):,} (for values on the training scale, use {option('calibration', 'none')})"
        )
    others, percentile = gene_matrix(cohort, reference.index.tolist(), "highest"), reference.to_numpy()
    quantile, below = np.full((2, *predictors.shape), np.nan)
    for i in np.flatnonzero(withheld == ""):
        held = np.isfinite(others[i])
        sample, usual = (others[i], percentile) if held.all() else (others[i][held], percentile[held])
        if len(sample) < FEWEST_REFERENCE_GENES:
            withheld[i] = f"only {len(sample):,} reference genes have values, of the {FEWEST_REFERENCE_GENES:,} needed"
        elif (undetected := np.count_nonzero(sample == sample.min()) / len(sample)) > _MOST_UNDETECTED:
            withheld[i] = f"{undetected:.0%} of common genes are undetected, too many to rank the predictors"
        else:
            limits = predictors[i] - _TIE * np.abs(predictors[i])
            below[i] = np.array([np.count_nonzero(sample < limit) for limit in limits]) / len(sample)
            position = below[i] * (len(usual) - 1)
            lower, upper = usual[np.floor(position).astype(int)], usual[np.ceil(position).astype(int)]
            quantile[i] = lower + (upper - lower) * (position % 1)
    if not kept_for_level(every, present):
        return Ranked(quantile, len(reference), None)
    of_all = present.mean() * below - (~present).mean() * np.expm1(-below / _AT_THE_FILTER)
    return Ranked(quantile, len(reference), np.maximum(quantile, of_all))
