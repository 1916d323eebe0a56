"""What every part of a study starts from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.cohort.model import Dataset
from emtscope.core.choices import SampleType
from emtscope.scores.score import Scores


@dataclass(frozen=True)
class Setting:
    """A scored cohort with its clinical columns read. Every series has a row for each sample."""

    cohort: Dataset
    sample_type: SampleType
    scores: Scores
    main_scores: Sequence[str]
    """The columns of ``scores.table`` that suit the sample type and may be analysed."""
    described: np.ndarray
    """Which samples the findings describe: the tumours, without normal tissue."""
    outcome: Outcome | None
    covariates: Sequence[pd.Series]
    groups: pd.Series | None
    seed: int
