"""The samples near a point of the map, and how a score compares with theirs."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import stdtrit

from emtscope.core.errors import InputError
from emtscope.core.spelling import option

FEWEST_NEIGHBOURS = 5
LARGEST_RADIUS = 1e6
"""Maps are tens of units wide."""
_SAME_PLACE = 1e-9
_NEIGHBOURS_A_SAMPLE = 1 / 15
_FEWEST_AIMED_AT, _MOST_AIMED_AT = 20, 200


def check_radius(radius: float | None) -> None:
    """Refuse a radius that is no distance."""
    if radius is not None and not 0 < radius <= LARGEST_RADIUS:
        raise InputError(f"{option('radius')} must be above 0 and at most {LARGEST_RADIUS:,.0f}, not {radius:g}.")


def usual_radius(points: np.ndarray) -> float:
    """Give the radius within which the median sample has a fifteenth of the others, but 20 to 200 of them."""
    aim = min(int(np.clip(len(points) * _NEIGHBOURS_A_SAMPLE, _FEWEST_AIMED_AT, _MOST_AIMED_AT)), len(points) // 2)
    return max(float(np.median(KDTree(points).query(points, [aim, aim + 1])[0].mean(axis=1))), _SAME_PLACE)


class Neighbours:
    """Finds the ``points`` closer than ``radius``. One in the very same place is the sample itself, and is left out."""

    def __init__(self, points: np.ndarray, radius: float) -> None:
        self._x, self._y = np.ascontiguousarray(points.T)
        self._radius = radius

    def of(self, point: np.ndarray) -> np.ndarray:
        """Give their rows, in order."""
        squares = self._squares(point)
        return np.flatnonzero((squares < self._radius**2) & (squares > _SAME_PLACE**2))

    def itself(self, point: np.ndarray) -> np.ndarray:
        """Mark the points that are the sample itself."""
        return self._squares(point) <= _SAME_PLACE**2

    def _squares(self, point: np.ndarray) -> np.ndarray:
        return np.square(self._x - point[0]) + np.square(self._y - point[1])


def moments(scores: np.ndarray, further_variance: np.ndarray | float = 0) -> tuple[np.ndarray, np.ndarray]:
    """Give the mean and standard deviation of each column."""
    return scores.mean(axis=0), np.sqrt(scores.var(axis=0, ddof=1) + further_variance)


def against_neighbours(scores: pd.DataFrame, n: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> pd.DataFrame:
    """Give a row for each sample and set, from samples by sets and each sample's number of neighbours.

    Under a flat prior both the local mean and a further sample's score follow Student's t. ``lower`` and ``upper``
    hold the mean with 95% probability; the call is by the 95% predictive interval.
    """
    enough = np.where(n >= FEWEST_NEIGHBOURS, n, np.nan)[:, None]
    mean, sd = (np.where(np.isnan(enough), np.nan, part) for part in (mean, sd))
    reach, own = stdtrit(enough - 1, 0.975) * sd, scores.to_numpy()
    of_mean, of_sample = reach / np.sqrt(enough), reach * np.sqrt(1 + 1 / enough)
    with np.errstate(divide="ignore", invalid="ignore"):
        z = (own - mean) / sd
    columns = {
        "score": own, "mean": mean, "sd": sd, "lower": mean - of_mean, "upper": mean + of_mean,
        "predictive_lower": mean - of_sample, "predictive_upper": mean + of_sample, "z": z,
    }  # fmt: skip
    call = np.where(np.isfinite(z), 1 + (own > mean + of_sample) * 1 - (own < mean - of_sample), -1)
    width = scores.shape[1]
    return pd.DataFrame({
        "sample": scores.index.repeat(width), "set": np.tile(scores.columns.to_numpy(), len(scores)),
        "neighbours": n.repeat(width), **{name: column.ravel() for name, column in columns.items()},
        "call": pd.Categorical.from_codes(call.ravel(), ["below", "within", "above"]),
    })  # fmt: skip


def neighbourhoods(points: pd.DataFrame, scores: pd.DataFrame, *, radius: float) -> pd.DataFrame:
    """Compare each sample's scores, of any method, with those of the others near it.

    Parameters
    ----------
    points
        Samples with columns ``x`` and ``y``, such as the ``coordinates`` of ``fit_atlas``.
    scores
        The same samples in the same order, by gene sets; the paper uses each cohort's GSVA scores.
    radius
        How near, such as the atlas's ``radius``.

    Returns
    -------
    DataFrame
        The columns of ``neighbourhood.tsv``.
    """
    check_radius(radius)
    if not points.index.equals(scores.index):
        raise InputError("The points and the scores must list the same samples, in the same order.")
    places, values = points[["x", "y"]].to_numpy(), scores.to_numpy(float)
    neighbours, n = Neighbours(places, radius), np.zeros(len(places), int)
    mean, sd = np.full((2, *values.shape), np.nan)
    for row, place in enumerate(places):
        n[row] = len(near := neighbours.of(place))
        if len(near) >= FEWEST_NEIGHBOURS:
            mean[row], sd[row] = moments(values[near])
    return against_neighbours(scores, n, mean, sd)
