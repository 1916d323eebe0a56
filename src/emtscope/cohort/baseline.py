"""The samples that a cohort-relative score is measured against."""

import numpy as np

from emtscope.clinical.patients import normal_tissue
from emtscope.cohort.model import Cohort

_FEWEST_TUMOURS = 10


def baseline_samples(cohort: Cohort) -> np.ndarray:
    """Mark the tumours, so that normal tissue cannot move their scores; or all samples, if tumours are too few."""
    tumours = ~normal_tissue(cohort.samples)
    return tumours if tumours.sum() >= _FEWEST_TUMOURS else np.ones(len(tumours), dtype=bool)
