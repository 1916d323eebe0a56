"""ROC curves and DeLong's variance. Higher marker values always predict the outcome: nothing is flipped."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from emtscope.errors import NotComputableError
from emtscope.stats.normal import Z_95
from emtscope.stats.ranks import midranks


@dataclass(frozen=True)
class Roc:
    """The area with its 95% DeLong limits, and the curve; a sample is positive above the threshold."""

    auc: float
    variance: float
    lower: float
    upper: float
    threshold: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray

    @property
    def youden(self) -> int:
        """Index of the lowest threshold with the best sum of sensitivity and specificity."""
        return int(np.argmax(np.round(self.sensitivity + self.specificity, 12)))


def roc(marker: np.ndarray, case: np.ndarray) -> Roc:
    """Judge a marker against the boolean ``case``; ties count half."""
    of_cases, of_controls = _placements(marker, case)
    auc, variance = float(of_cases.mean()), _variance(of_cases, of_controls)
    # Perfect separation has a DeLong variance of zero, which is no interval.
    margin = Z_95 * np.sqrt(variance) if variance > 0 else np.nan
    levels, level = np.unique(marker, return_inverse=True)
    below_cases = np.append(0, np.cumsum(np.bincount(level, weights=case)))
    below_controls = np.append(0, np.cumsum(np.bincount(level, weights=~case)))
    threshold = np.concatenate([[-np.inf], (levels[1:] + levels[:-1]) / 2, [np.inf]])
    lower, upper = np.clip([auc - margin, auc + margin], 0, 1)
    return Roc(auc, variance, lower, upper, threshold, 1 - below_cases / case.sum(), below_controls / (~case).sum())


def compare_auc(first: np.ndarray, second: np.ndarray, case: np.ndarray) -> tuple[float, float]:
    """Give z and the two-sided p of DeLong's test for two markers measured in the same patients."""
    (cases_a, controls_a), (cases_b, controls_b) = _placements(first, case), _placements(second, case)
    variance = _variance(cases_a - cases_b, controls_a - controls_b)
    if variance <= 0:
        return float("nan"), float("nan")
    z = float((cases_a - cases_b).mean() / np.sqrt(variance))
    return z, float(2 * ndtr(-abs(z)))


def _placements(marker: np.ndarray, case: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cases, controls = int(case.sum()), int((~case).sum())
    if min(cases, controls) < 2:
        raise NotComputableError(f"ROC needs two cases and two controls at least, and has {cases} and {controls}")
    pooled = midranks(marker)
    return (pooled[case] - midranks(marker[case])) / controls, 1 - (pooled[~case] - midranks(marker[~case])) / cases


def _variance(of_cases: np.ndarray, of_controls: np.ndarray) -> float:
    return float(of_cases.var(ddof=1) / len(of_cases) + of_controls.var(ddof=1) / len(of_controls))
