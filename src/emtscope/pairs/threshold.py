"""Choose how many votes mean high risk: by Harrell's C of the call, or to keep a share of patients at high risk.

For a call of 0 or 1, concordant less discordant pairs of patients is the sum of the high-risk patients' leads. Every
threshold is therefore judged by one cumulative sum.
"""

import numpy as np


def leads(time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Give for each patient those known to have outlasted them, less those whom they are known to have outlasted."""
    step = 2 * np.unique(time, return_inverse=True)[1] + ~event
    later = (len(step) - np.searchsorted(np.sort(step), step, side="right")) * event
    return later - np.searchsorted(np.sort(step[event]), step)


def best_threshold(votes: np.ndarray, lead: np.ndarray, pairs: int) -> int:
    """Give the lowest of the best thresholds; without pairs, one that nobody reaches."""
    net_concordance = np.bincount(votes, weights=lead, minlength=pairs + 1)[:0:-1].cumsum()[::-1]
    return int(net_concordance.argmax()) + 1 if pairs else 1


def threshold_for_share(votes: np.ndarray, high_risk: int, pairs: int) -> int:
    """Give the lowest of the thresholds that the number of patients nearest to ``high_risk`` reach."""
    reaching = np.bincount(votes, minlength=pairs + 1)[:0:-1].cumsum()[::-1]
    return int(np.abs(reaching - high_risk).argmin()) + 1
