"""Follow-up censored at a horizon, and the weights that allow for those who were censored before it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from emtscope.stats.by_row import by_row
from emtscope.stats.compiled import kernel


def latest_first(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Order patients by falling time, the censored first among equal times. Each risk set then extends the last."""
    return np.lexsort((event, -time))


@dataclass(frozen=True)
class Censored:
    """Follow-up until a horizon, in the order of ``latest_first``."""

    time: np.ndarray
    event: np.ndarray
    control: np.ndarray
    """Who is known to be free of the event at the horizon."""

    @classmethod
    def at(cls, horizon: float, time: np.ndarray, event: np.ndarray) -> Self:
        """Censor ordered follow-up; an event at the horizon counts."""
        control, at_end = time > horizon, (time == horizon) & ~event
        # Follow-up that was already cut off at the horizon has its controls there.
        if at_end.sum() > control.sum():
            control |= at_end
        return cls(np.minimum(time, horizon), event & (time <= horizon), control)

    @cached_property
    def weight(self) -> np.ndarray:
        """For each event, one over the chance of being uncensored just before it; zero for the other patients."""
        return by_row(_event_weights, self.time, self.event)


@kernel
def _event_weights(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    weight, uncensored, at_risk, censored = np.empty(len(time)), 1.0, len(time), 0
    for i in range(len(time) - 1, -1, -1):
        if time[i] != time[at_risk - 1]:
            uncensored, at_risk, censored = uncensored * (1 - censored / at_risk), i + 1, 0
        weight[i], censored = event[i] / uncensored, censored + 1 - event[i]
    return weight
