"""How long the patients were followed, and what share had no event at stated times."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.clinical.outcome.time_units import DAYS_IN, unit_spelt
from emtscope.core.choices import Interval
from emtscope.stats.kaplan_meier import kaplan_meier

_USUAL_YEARS = np.array([1, 3, 5, 10])
_FEWEST_AT_RISK = 10


def follow_up(outcome: Outcome, groups: Mapping[str, np.ndarray], interval: Interval) -> pd.DataFrame:
    """Give the median follow-up, from the curve of censoring (reverse Kaplan-Meier), and the median survival."""
    rows = []
    for name, members in groups.items():
        time, event = outcome.time[members], outcome.event[members]
        medians = (kaplan_meier(time, ended, interval=interval).median() for ended in (1 - event, event))
        rows.append((name, len(time), int(event.sum()), *np.concatenate(list(medians))))
    limits = ["follow_up", "follow_up_lower", "follow_up_upper", "median", "lower", "upper"]
    return pd.DataFrame(rows, columns=["group", "n", "events", *limits])


def rates(
    outcome: Outcome, groups: Mapping[str, np.ndarray], times: Sequence[float], interval: Interval
) -> pd.DataFrame:
    """Read each group's curve at the ``times``. Past its longest follow-up it is unknown, unless it has reached 0."""
    rows = []
    for name, members in groups.items():
        curve = kaplan_meier(outcome.time[members], outcome.event[members], interval=interval)
        steps = np.vstack([[1, 1, 1], np.column_stack([curve.survival, curve.lower, curve.upper])])
        for time in times:
            at_risk, step = int((outcome.time[members] >= time).sum()), np.searchsorted(curve.time, time, side="right")
            known = at_risk or not steps[step, 0]
            rows.append(
                (name, time, at_risk, int(curve.events[:step].sum()), *(steps[step] if known else [np.nan] * 3))
            )
    return pd.DataFrame(rows, columns=["group", "time", "at_risk", "events", "survival", "lower", "upper"])


def usual_times(outcome: Outcome) -> list[float]:
    """Choose 1, 3, 5 and 10 years, as far as ten patients are still followed; or else one round time."""
    reach = np.sort(outcome.time)[-min(_FEWEST_AT_RISK, (len(outcome.time) + 1) // 2)]
    if days := DAYS_IN.get(unit_spelt(outcome.time_unit)):
        usual = _USUAL_YEARS * DAYS_IN["years"] / days
        if usual[0] <= reach:
            return usual[usual <= reach].tolist()
    if reach <= 0:
        return []
    magnitude = 10 ** np.floor(np.log10(reach))
    return [float(reach // magnitude * magnitude)]
