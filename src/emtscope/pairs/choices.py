"""The values that the options of ``pairs`` take."""

from typing import Literal

Screen = Literal["stage", "outcome"]
Adjustment = Literal["bh", "none"]
