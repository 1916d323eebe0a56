"""Samples of two groups that lie close together, and the pathways in which they differ nonetheless."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import stdtr, stdtrit

from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.stats.multiple import benjamini_hochberg

FEWEST_PAIRS = 5
_CANDIDATES = 100


@dataclass(frozen=True)
class ClosePairs:
    """Pairs of a sample of the ``first`` group and one of the ``second``; no sample is in two.

    Attributes
    ----------
    pairs
        ``first second distance``, and the ``x`` and ``y`` of both.
    pathways
        For each set, the mean ``difference`` in ASIS (second less first) with its 95% limits, ``p`` of the paired t
        test, ``q``, the ``effect`` (mean over SD), and how many pairs are ``called``, the second higher or lower.
    """

    by: str
    first: str
    second: str
    within: float
    pairs: pd.DataFrame
    pathways: pd.DataFrame


def check_two_groups(groups: pd.Series) -> None:
    """Refuse a column that has not exactly two values."""
    if len(found := groups.cat.categories) != 2:
        raise InputError(
            f"{option('group')} needs two groups, and '{shorten(groups.name)}' has {count(len(found), 'value')} "
            f"({listing(found)}). Keep two with {option('where')}."
        )


def compare_close_pairs(
    points: np.ndarray, groups: pd.Series, scores: pd.DataFrame, calls: np.ndarray, within: float
) -> ClosePairs:
    """Pair samples ``within`` a distance, the closest first. ``calls`` rise from 0 for below, and are -1 if missing."""
    sides = [np.flatnonzero((groups.cat.codes == code).to_numpy() & np.isfinite(points[:, 0])) for code in (0, 1)]
    first, second, distance = _match(points, sides[0], sides[1], within)
    pairs = pd.DataFrame({"first": scores.index[first], "second": scores.index[second], "distance": distance})
    pairs[["first_x", "first_y", "second_x", "second_y"]] = np.hstack([points[first], points[second]])
    differences = pd.DataFrame(scores.to_numpy()[second] - scores.to_numpy()[first])
    n, sd = differences.count().to_numpy(), differences.std().to_numpy(float)
    enough = np.where((n >= FEWEST_PAIRS) & (sd > 0), n, np.nan)
    mean, error = np.where(np.isnan(enough), np.nan, differences.mean().to_numpy(float)), sd / np.sqrt(enough)
    margin, p = stdtrit(enough - 1, 0.975) * error, 2 * stdtr(enough - 1, -np.abs(mean / error))
    called = (calls[first] >= 0) & (calls[second] >= 0)
    shift = np.where(called, calls[second] - calls[first], 0)
    pathways = pd.DataFrame({
        "set": scores.columns, "pairs": n, "difference": mean, "lower": mean - margin, "upper": mean + margin,
        "effect": mean / sd, "p": p, "q": benjamini_hochberg(p), "called": called.sum(axis=0),
        "called_higher": (shift > 0).sum(axis=0), "called_lower": (shift < 0).sum(axis=0),
    })  # fmt: skip
    one, other = map(str, groups.cat.categories)
    return ClosePairs(str(groups.name), one, other, within, pairs, pathways.sort_values("p", ignore_index=True))


def _match(points: np.ndarray, first: np.ndarray, second: np.ndarray, within: float) -> tuple[np.ndarray, ...]:
    # Pairs that share a sample are not independent, and would overstate every test.
    distance, nearest = KDTree(points[second]).query(points[first], _CANDIDATES, distance_upper_bound=within)
    taken, pairs = np.zeros(len(points), bool), []
    for candidate in np.argsort(distance, axis=None, kind="stable")[: np.isfinite(distance).sum()]:
        pair = [first[candidate // _CANDIDATES], second[nearest.flat[candidate]]]
        if not taken[pair].any():
            taken[pair] = True
            pairs.append((*pair, candidate))
    ones, others, candidates = np.array(pairs, int).reshape(-1, 3).T
    return ones, others, distance.flat[candidates]
