"""How well markers tell patients with an event from those without."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from emtscope.clinical.design import complete_rows
from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count
from emtscope.stats.censoring import Censored, latest_first
from emtscope.stats.roc import compare_auc, roc


@dataclass(frozen=True)
class Discrimination:
    """Areas under the ROC curve with Youden's thresholds, the curves, and a test for each pair of markers."""

    auc: pd.DataFrame
    curves: pd.DataFrame
    comparisons: pd.DataFrame
    notes: tuple[Note, ...]
    horizon: float | None
    """The time by which cases had the event; None for a binary outcome."""


def discrimination(outcome: Outcome, markers: Sequence[pd.Series], *, horizon: float | None = None) -> Discrimination:
    """Judge markers, higher meaning riskier, on the patients who have them all.

    With a ``horizon``, cases have their event by then and are weighted for censoring.
    """
    notes, censoring = [], None
    rows = complete_rows(markers)[0]
    rows = rows[latest_first(outcome.time[rows], outcome.event[rows])]
    case = outcome.event[rows] > 0
    if horizon is not None:
        censoring = Censored.at(horizon, outcome.time[rows], case)
        case, censored = censoring.event, (~censoring.event & ~censoring.control).sum()
        weighted = f", and are weighted to allow for the {count(censored, 'patient')} censored by then" * bool(censored)
        notes.append(Note("roc-cases", f"ROC cases had the event by {outcome.in_words(horizon)}{weighted}."))
    if lacking := len(outcome.time) - len(rows):
        notes.append(Note("roc-missing-values", f"ROC leaves out {count(lacking, 'patient')} with a missing marker."))
    try:
        fits = {str(marker.name): roc(marker.to_numpy(float)[rows], case, censoring) for marker in markers}
    except NotComputableError as error:
        raise NotComputableError(f"{error}. Check the status column and {option('horizon')}.") from None
    cases, controls = case.sum(), (~case if censoring is None else censoring.control).sum()
    auc = pd.DataFrame(
        {
            "marker": name, "auc": fit.auc, "lower": fit.lower, "upper": fit.upper, "variance": fit.variance,
            "cases": cases, "controls": controls, "threshold": fit.threshold[fit.youden],
            "sensitivity": fit.sensitivity[fit.youden], "specificity": fit.specificity[fit.youden],
        }
        for name, fit in fits.items()
    )  # fmt: skip
    curves = pd.concat(
        pd.DataFrame(
            {"marker": name, "threshold": f.threshold, "sensitivity": f.sensitivity, "specificity": f.specificity}
        )
        for name, f in fits.items()
    )
    pairs = [(f"{a} vs {b}", *compare_auc(fits[a], fits[b])) for a, b in combinations(fits, 2)]
    comparisons = pd.DataFrame(pairs, columns=["comparison", "z", "p"])
    return Discrimination(auc, curves.reset_index(drop=True), comparisons, tuple(notes), horizon)
