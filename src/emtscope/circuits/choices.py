"""The values that the options of ``simulate`` and ``mixture`` take."""

from typing import Literal

Scaling = Literal["nci60-balanced", "nci60", "raw"]
Format = Literal["tsv", "racipe"]
Kind = Literal["knock-down", "over-express", "down-express", "remove-link"]
Mixing = Literal["log", "linear"]
Components = Literal["all", "E-M", "E-hybrid", "hybrid-M", "equal-E-M"]
RampScale = Literal["linear", "log"]
LU2013 = "lu2013"
