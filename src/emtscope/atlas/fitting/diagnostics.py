"""How far a map can be trusted: whether cohorts mix, and whether it holds with other samples or fewer genes."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from emtscope.atlas.choices import Recipe
from emtscope.atlas.neighbours import Neighbours
from emtscope.atlas.space import FITTED, Space, TrainingSet, map_axes, normalise, principal_components
from emtscope.core.parallel import chunk_rng

PERPLEXITY = 30
_BISECTIONS = 50
_SUBSETS, _SUBSET_SHARE, _FEWEST_OF_EACH = 10, 0.8, 8
_PROBED = 500
_DRAWS = 5
_REMOVED = (0.1, 0.3, 0.5)
_TOP_REMOVED = 0.3


def lisi(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Give the local inverse Simpson index: how many of the numbered ``groups`` each point effectively has near it."""
    perplexity = min(PERPLEXITY, len(points) // 3)
    distance, nearest = KDTree(points).query(points, range(2, 3 * perplexity + 1))
    distance = (distance - distance[:, :1]) / np.maximum(np.ptp(distance, axis=1, keepdims=True), 1e-300)
    low, high = np.full((len(points), 1), -10.0), np.full((len(points), 1), 20.0)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        weights = np.exp(-np.exp(middle) * distance)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + np.exp(middle) * (weights * distance).sum(axis=1, keepdims=True) / total
        low, high = np.where(entropy > np.log(perplexity), (middle, high), (low, middle))
    weights /= total
    return 1 / np.square([(weights * (groups[nearest] == group)).sum(axis=1) for group in np.unique(groups)]).sum(
        axis=0
    )


def cohort_r2(components: np.ndarray, cohort: np.ndarray) -> np.ndarray:
    """Give the share of each component's variance that lies between cohorts."""
    table = pd.DataFrame(components)
    return (table.groupby(cohort).transform("mean").var() / table.var()).to_numpy()


def biology_removed(training: TrainingSet, space: Space) -> float:
    """Give the largest share that the background takes of the two main axes along which a cohort's samples differ."""
    axes, _ = principal_components(training.within_cohorts(), 2)
    return float(np.square(axes @ space.background.T).sum(axis=1).max())


def draw_samples(cohort: np.ndarray, size: int, fewest: int, rng: np.random.Generator) -> np.ndarray:
    """Draw ``size`` rows at random, and more where that is needed to have the ``fewest`` of each cohort."""
    lots = pd.Series(rng.permutation(len(cohort)))
    return np.flatnonzero((lots < size) | (lots.groupby(cohort).rank() <= fewest))


def stability(
    everyone: TrainingSet, points: np.ndarray, recipe: Recipe, radius: float, *, size: int, seed: int
) -> pd.DataFrame:
    """Refit on other subsets, and compare neighbourhoods by their Jaccard index; turning the map changes none."""
    size, rows = min(size, round(_SUBSET_SHARE * len(points))), []
    probed = chunk_rng(seed, 1).permutation(len(points))[:_PROBED]
    original = Neighbours(points, radius)
    before = [original.of(point) for point in points[probed]]
    for subset in range(_SUBSETS):
        drawn = draw_samples(everyone.cohort, size, _FEWEST_OF_EACH, chunk_rng(seed, 2, subset))
        space, _ = everyone.subset(drawn).fit(recipe, map_axes(recipe).stop)
        moved = everyone.values @ space.loadings[:2].T
        refitted, jaccard = Neighbours(moved, radius), []
        for old, new in zip(before, map(refitted.of, moved[probed]), strict=True):
            if either := len(np.union1d(old, new)):
                jaccard.append((len(old) + len(new) - either) / either)
        rows.append((subset + 1, len(drawn), *pd.Series(jaccard, dtype=float).agg(["mean", "std"])))
    return pd.DataFrame(rows, columns=["subset", "samples", "jaccard", "jaccard_sd"])


def missing_genes(normalised: np.ndarray, stable: np.ndarray, space: Space, recipe: Recipe, seed: int) -> pd.DataFrame:
    """Place samples again without some genes. A slope under 1 is shrinkage, which the correlation would hide."""
    rng, width = chunk_rng(seed, 3), normalised.shape[1]
    normalised = normalised[rng.permutation(len(normalised))[:_PROBED]]
    whole = space.components(normalised, recipe)[:, map_axes(recipe)]
    # The stable genes go last, as no sample is placed without some.
    heaviest = np.argsort(-np.square(space.loadings[:2]).sum(axis=0) * ~stable)
    spared = np.flatnonzero(stable)[:1]
    trials = [
        ("at random", share, rng.permutation(np.setdiff1d(np.arange(width), spared)))
        for share in _REMOVED
        for _ in range(_DRAWS)
    ]
    rows = []
    for which, share, order in [*trials, ("heaviest in the map", _TOP_REMOVED, heaviest)]:
        left = normalised.copy()
        left[:, order[: round(share * width)]] = np.nan
        placed = space.components(normalise(left, stable), recipe)[:, map_axes(recipe)]
        for axis, before, after in zip("xy", whole.T, placed.T, strict=True):
            spread = pd.DataFrame({"before": before, "after": after}).cov().to_numpy()
            slope, r = spread[0, 1] / spread[0, 0], spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])
            rows.append((which, share, axis, slope, r))
    return pd.DataFrame(rows, columns=["removed", "share", "axis", "slope", "r"])


def component_table(fits: dict[Recipe, tuple[Space, np.ndarray]], everyone: TrainingSet) -> pd.DataFrame:
    """Describe the components of each recipe, so that the two can be compared."""
    tables = []
    for recipe, (space, singular) in fits.items():
        rows = np.vstack([space.background, space.loadings]) if recipe == "paper" else space.loadings
        components = everyone.values @ rows[:FITTED].T
        axis = np.full(components.shape[1], "", dtype=object)
        axis[map_axes(recipe)] = "x", "y"
        tables.append(pd.DataFrame({
            "recipe": recipe, "component": [f"PC{k + 1}" for k in range(len(axis))], "axis": axis,
            "singular_value": singular[: len(axis)], "cohort_r2": cohort_r2(components, everyone.cohort),
        }))  # fmt: skip
    return pd.concat(tables, ignore_index=True)
