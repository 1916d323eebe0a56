"""Tests of independence in a table of counts of any size."""

import numpy as np
import scipy  # It loads scipy.stats, which is slow, on first use.
from scipy.special import chdtrc, gammaln

CHI_SQUARED, FISHER, SIMULATED_FISHER = "chi-squared", "Fisher exact", "Fisher, simulated"
SIMULATED_TABLES = 50_000
_AT_ONCE = 2_500
_MOST_CELLS = 6_000_000
_FEWEST_EXPECTED = 5
# Tables whose probabilities differ by rounding alone count as equally likely.
_AS_LIKELY = 1e-7


def independence(counts: np.ndarray) -> tuple[str, float]:
    """Give Pearson's test, uncorrected, or Fisher's if any expected count is under 5: its name and its p-value."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return "", np.nan
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if expected.min() >= _FEWEST_EXPECTED:
        freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
        return CHI_SQUARED, float(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()))
    rows, columns = sorted((np.sort(counts.sum(axis=0)), np.sort(counts.sum(axis=1))), key=len)
    log_factorial = gammaln(np.arange(counts.sum() + 1) + 1)
    observed = -log_factorial[counts].sum() + _AS_LIKELY
    if (every := _log_weights(rows, columns, log_factorial)) is not None:
        weights = np.exp(every - every.max())
        return FISHER, float(weights[every <= observed].sum() / weights.sum())
    tables = scipy.stats.random_table(rows, columns, seed=0)
    drawn = (tables.rvs(_AT_ONCE).astype(int) for _ in range(SIMULATED_TABLES // _AT_ONCE))
    as_rare = sum(int((-log_factorial[some].sum(axis=(1, 2)) <= observed).sum()) for some in drawn)
    return SIMULATED_FISHER, (as_rare + 1) / (SIMULATED_TABLES + 1)


def _log_weights(rows: np.ndarray, columns: np.ndarray, log_factorial: np.ndarray) -> np.ndarray | None:
    """Fill in every table with these margins, a cell at a time; None if there are too many."""
    left, weights = rows[None], np.zeros(1)
    for total in columns[:-1]:
        needed = np.full(len(left), total)
        for row in range(len(rows)):
            least = np.maximum(0, needed - left[:, row + 1 :].sum(axis=1))
            choices = np.minimum(left[:, row], needed) - least + 1
            if choices.sum() * len(rows) > _MOST_CELLS:
                return None
            parent = np.repeat(np.arange(len(left)), choices)
            cell = np.arange(len(parent)) + (least + choices - np.cumsum(choices))[parent]
            left, needed, weights = left[parent], needed[parent] - cell, weights[parent] - log_factorial[cell]
            left[:, row] -= cell
    return weights - log_factorial[left].sum(axis=1)
