"""The values that the options of ``atlas`` take."""

from typing import Literal

Recipe = Literal["projected", "paper"]
PANEL_SIZE = 1000
TRAINING_SAMPLES = 1000
GENES = ("CDH1", "VIM", "MKI67")
"""Those whose percentiles an atlas gives, unless others are named."""
BUILT_IN = ("breast",)
"""The atlases that come with the package."""
