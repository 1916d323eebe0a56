"""The three ways in which a sample can have failed. Each function marks such samples."""

from dataclasses import replace

import numpy as np

from emtscope.cohort.detect.scale import unlike_expression
from emtscope.cohort.model import Cohort


def flat_samples(cohort: Cohort) -> np.ndarray:
    """Mark the samples that are empty, or all one value."""
    return ~(np.fmax.reduce(cohort.values, axis=1) > np.fmin.reduce(cohort.values, axis=1))


def incomplete_samples(cohort: Cohort) -> np.ndarray:
    """Mark the samples that have at most half as many values as the fullest."""
    held = np.isfinite(cohort.values).sum(axis=1)
    return 2 * held <= held.max()


def odd_samples(cohort: Cohort) -> np.ndarray:
    """Mark the samples whose gene ranks do not follow the reference profile, unless the whole cohort is centred."""
    if cohort.facts.centred:
        return np.zeros(len(cohort.values), dtype=bool)
    return unlike_expression(cohort.values, cohort.features["gene"].to_numpy())


def without_odd_samples(cohort: Cohort) -> tuple[Cohort, np.ndarray]:
    """Blank the ``odd_samples``, and say which they are."""
    odd = odd_samples(cohort)
    return replace(cohort, values=np.where(odd[:, None], np.nan, cohort.values)) if odd.any() else cohort, odd
