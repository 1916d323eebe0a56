"""ROC curves with their variance. Higher marker values always predict the outcome: nothing is flipped.

For a binary outcome the variance is DeLong's. For the event by some time, cases are weighted for censoring (Uno et al.
2007), and the variance also allows for estimating those weights (Blanche et al. 2013).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from emtscope.core.errors import NotComputableError
from emtscope.stats.censoring import Censored
from emtscope.stats.normal import Z_95


@dataclass(frozen=True)
class Roc:
    """The area with its 95% limits, and the curve; a sample is positive above the threshold."""

    auc: float
    lower: float
    upper: float
    influence: np.ndarray
    """Each patient's part in the area's error."""
    threshold: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray

    @property
    def variance(self) -> float:
        """The area's variance."""
        return float(self.influence @ self.influence)

    @property
    def youden(self) -> int:
        """Index of the lowest threshold with the best sum of sensitivity and specificity."""
        return int(np.argmax(np.round(self.sensitivity + self.specificity, 12)))


def roc(marker: np.ndarray, case: np.ndarray, censoring: Censored | None = None) -> Roc:
    """Judge a marker against the boolean ``case``; ties count half."""
    control, weight = (~case, 1.0 * case) if censoring is None else (censoring.control, censoring.weight)
    cases, controls = int(case.sum()), int(control.sum())
    if min(cases, controls) < 2:
        raise NotComputableError(f"ROC needs two cases and two controls at least, and has {cases} and {controls}")
    levels = np.unique(marker[case | control])
    level = levels.searchsorted(marker).clip(max=len(levels) - 1)
    below = (np.append(0, np.bincount(level, side, len(levels)).cumsum()) for side in (weight, control))
    missed, specificity = (total / total[-1] for total in below)
    # The share of the other class that each patient is rightly ordered against.
    placed = np.where(case, specificity[level] + specificity[level + 1], 2 - missed[level] - missed[level + 1]) / 2
    auc = float(np.average(placed, weights=weight))
    of_cases, of_controls = weight * (placed - auc) / weight.sum(), control * (placed - auc) / controls
    influence = of_cases * np.sqrt(cases / (cases - 1)) + of_controls * np.sqrt(controls / (controls - 1))
    if censoring is not None:
        influence += _through_weights(censoring.time, ~case & ~control, of_cases)
    # Perfect separation has a variance of zero, which is no interval.
    margin = Z_95 * np.linalg.norm(influence) or np.nan
    lower, upper = np.clip([auc - margin, auc + margin], 0, 1)
    threshold = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])
    return Roc(auc, lower, upper, influence, threshold, 1 - missed, specificity)


def compare_auc(first: Roc, second: Roc) -> tuple[float, float]:
    """Give z and the two-sided p of the difference between two markers measured in the same patients."""
    z = float((first.auc - second.auc) / (np.linalg.norm(first.influence - second.influence) or np.nan))
    return z, float(2 * ndtr(-abs(z)))


def _through_weights(time: np.ndarray, censored: np.ndarray, of_cases: np.ndarray) -> np.ndarray:
    """Give each patient's influence through the curve of censoring: one who is censored stands for later cases."""
    level, leaving = np.unique(time, return_inverse=True, return_counts=True)[1:]
    at_risk = leaving[::-1].cumsum()[::-1]
    later = (of_cases.sum() - np.bincount(level, of_cases).cumsum()) / at_risk
    return censored * later[level] - (later * np.bincount(level, censored) / at_risk).cumsum()[level]
