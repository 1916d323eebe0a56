"""What a study knows of the stroma in each tumour."""

from typing import NamedTuple

import pandas as pd

from emtscope.core.wording import shorten
from emtscope.scores.stroma import STROMA, STROMA_LABEL


class StromalContent(NamedTuple):
    """The stromal score, or the purity that was given in its place."""

    values: pd.Series
    is_purity: bool

    def is_same(self, column: pd.Series) -> bool:
        """Tell whether a covariate is this very measure."""
        return column.set_axis(self.values.index).equals(self.values)

    @property
    def word(self) -> str:
        """What a sentence calls it."""
        return "purity" if self.is_purity else "stroma"

    @property
    def name(self) -> str:
        """What the tables call it where it is tested like a score."""
        return str(self.values.name) if self.is_purity else STROMA

    @property
    def signed(self) -> pd.Series:
        """Its values with high as much stroma, under their name beside a hazard ratio."""
        return (self.values * self.direction).rename(f"{self.name}_negated" if self.is_purity else STROMA)

    @property
    def direction(self) -> int:
        """1 if high is much stroma, and -1 if little."""
        return -1 if self.is_purity else 1

    @property
    def axis_label(self) -> str:
        """What a figure calls it."""
        return shorten(self.values.name, 26) if self.is_purity else STROMA_LABEL
