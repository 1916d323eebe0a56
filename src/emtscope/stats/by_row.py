"""Apply a kernel to one set of patients, or to each row of a stack of resamples."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np


def by_row(measure: Callable[..., Any], *arguments: Any) -> np.ndarray:
    """Stack what ``measure`` gives for each row of the two-dimensional arguments; the others serve every row."""
    stacked = [getattr(argument, "ndim", 0) == 2 for argument in arguments]
    if not any(stacked):
        return np.asarray(measure(*arguments))
    return np.array(list(map(measure, *(a if rows else repeat(a) for a, rows in zip(arguments, stacked, strict=True)))))
