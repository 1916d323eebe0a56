"""The score test of proportional hazards, as R's cox.zph has made it since survival 3.0."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from emtscope.core.choices import TimeTransform
from emtscope.stats.cox import CoxFit
from emtscope.stats.kaplan_meier import kaplan_meier
from emtscope.stats.ranks import midranks


def proportional_hazards(
    fit: CoxFit, terms: Mapping[str, np.ndarray], *, transform: TimeTransform = "km"
) -> pd.DataFrame:
    """Test whether each term's effect, given by its columns of the design, changes with time; then all together.

    The statistic is NaN where there are too few event times to tell, and for a model that diverges.
    """
    sets = fit.risk_sets
    if transform == "rank":
        clock = midranks(sets.time)
    else:
        curve = kaplan_meier(sets.time, sets.event)
        clock = 1 - np.append(1, curve.survival)[np.searchsorted(curve.time, sets.time)]
    clock = (clock - clock[sets.event].mean()) / max(np.ptp(clock), 1)
    _, constant = sets.evaluate(fit.beta)
    score, cross = sets.evaluate(fit.beta, clock)
    _, varying = sets.evaluate(fit.beta, clock**2)
    variance = varying - cross @ np.linalg.pinv(constant) @ cross

    position = np.cumsum(~fit.aliased) - 1
    tested = {name: position[columns[~fit.aliased[columns]]] for name, columns in terms.items()}
    rows = []
    for name, columns in [*tested.items(), ("GLOBAL", np.arange(len(score)))]:
        if not len(columns):
            continue
        block = variance[np.ix_(columns, columns)]
        testable = not fit.diverges.any() and np.linalg.eigvalsh(block).min() > 1e-10
        chisq = score[columns] @ np.linalg.solve(block, score[columns]) if testable else np.nan
        rows.append((name, chisq, len(columns), chdtrc(len(columns), chisq)))
    return pd.DataFrame(rows, columns=["term", "chisq", "df", "p"])
