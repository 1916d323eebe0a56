"""Whether the cancer cells of some tumours differ by more than the uncertainty of ``cancer_emt``."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.core.notes import Note, caution

CANCER_EMT, CANCER_EMT_SD, CANCER_SHARE = "cancer_emt", "cancer_emt_sd", "cancer_share"
"""The columns of the estimate, of its uncertainty, and of the cancer cells' share of the RNA."""
INTERVAL_90 = NormalDist().inv_cdf(0.95)
"""How many standard deviations a 90% interval reaches either way."""


class Spread(NamedTuple):
    """How much some tumours differ in ``cancer_emt``, beside how uncertain it is."""

    tumours: int
    """How many have the score."""
    sd: float
    """Their standard deviation; NaN for fewer than two."""
    uncertainty: float
    """The root mean square of their ``cancer_emt_sd``."""
    standing_out: list[str]
    """Those further from the median than the uncertainty explains, at 5% for all tumours together; furthest first."""

    @property
    def measurable(self) -> bool:
        """Whether the tumours differ by more than the uncertainty. If not, their order means little."""
        return self.sd > self.uncertainty


def cancer_spread(table: pd.DataFrame) -> Spread:
    """Compare the tumours that are the rows of a table of scores. They should be of one tissue and platform."""
    scored = table[table[CANCER_EMT].notna()]
    state, sd = scored[CANCER_EMT], scored[CANCER_EMT_SD]
    distance = ((state - state.median()) / sd).abs().sort_values(ascending=False, kind="stable")
    far = distance > NormalDist().inv_cdf(1 - 0.025 / max(len(scored), 1))
    return Spread(len(scored), state.std(), np.sqrt((sd**2).mean()), list(distance.index[far]))


def within_uncertainty(table: pd.DataFrame) -> list[Note]:
    """Give the caution for an analysis that uses the score of these tumours, if they hardly differ in it."""
    if (spread := cancer_spread(table)).tumours < 2 or spread.measurable:
        return []
    told = (
        f"These tumours differ less in {CANCER_EMT} (standard deviation {spread.sd:.2f}) than it is uncertain "
        f"({spread.uncertainty:.2f}), so what goes with it cannot be read as an effect of EMT."
    )
    return [caution("score-within-uncertainty", told)]
