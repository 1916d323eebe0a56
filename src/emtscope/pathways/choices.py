"""The values that the options of ``pathways`` take."""

from typing import Literal

Method = Literal["auto", "gsva", "ssgsea", "singscore", "ucell", "aucell", "nnpca", "seen"]
FOR_CELLS = ("ucell", "aucell", "nnpca", "seen")
Kernel = Literal["auto", "gaussian", "poisson"]
LEAST_SET_COVERAGE = 0.1
"""A set is scored if the data hold this share of its genes."""
LEAST_AUCELL_COVERAGE = 0.2
LEAST_COVERAGE_IF_FILTERED = 0.7
"""What a filter leaves of a set is not a fair sample of it."""
