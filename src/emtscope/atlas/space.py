"""A space of expression profiles: a background that is taken out, and the components of what is left."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import ndtri

from emtscope.atlas.choices import Recipe
from emtscope.core.errors import NotComputableError
from emtscope.pathways.ranks import rank_genes

FITTED = 10
"""How many components a sample is regressed on."""
LEAST_COVERAGE = 0.5
FEWEST_STABLE = 5
# A difference between cohorts' means counts as theirs once it is this many times what sampling alone would give.
_BEYOND_CHANCE = 3
# With as many loadings as samples, an atlas would hold their profiles in all but name.
_SAMPLES_A_LOADING = 3
_NEGLIGIBLE = 1e-11


def normalise(values: np.ndarray, stable: np.ndarray | None) -> np.ndarray:
    """Give each sample's ranks over the mean rank of its ``stable`` genes or, without those, as normal scores."""
    ranks = rank_genes(values)
    held = ranks.lowest > 0
    with np.errstate(divide="ignore", invalid="ignore"):
        if stable is None:
            scaled = ndtri((ranks.lowest + ranks.highest - 1) / (2 * held.sum(axis=1, keepdims=True)))
        else:
            scaled = ranks.lowest / (ranks.lowest[:, stable].sum(axis=1) / held[:, stable].sum(axis=1))[:, None]
    return np.where(held, scaled, np.nan)


def allow_for_missing(scores: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Turn normal scores among the genes that a sample has into those among all, given the genes' ``usual`` levels.

    A filter takes the weak genes, which would otherwise lower the score of every gene that is left.
    """
    order, adjusted = np.argsort(usual, kind="stable"), scores.copy()
    places = ndtri((np.arange(len(usual)) + 0.5) / len(usual))
    for rows, held in by_pattern(np.isfinite(scores)):
        if 0 < (n := held.sum()) < len(held):
            adjusted[rows] = np.interp(scores[rows], ndtri((np.arange(n) + 0.5) / n), places[held[order]])
    return adjusted


def placeable(normalised: np.ndarray, stable: np.ndarray) -> np.ndarray:
    """Tell which samples have enough of the panel, and of its stable genes."""
    held = np.isfinite(normalised)
    return (held.mean(axis=1) >= LEAST_COVERAGE) & (held[:, stable].sum(axis=1) >= FEWEST_STABLE)


def each_times(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Multiply row by row: one matrix product would round a row differently in different company."""
    return np.matmul(np.ascontiguousarray(rows)[:, None, :], matrix)[:, 0]


def by_pattern(held: np.ndarray) -> Iterator[tuple[list[int], np.ndarray]]:
    """Yield the rows that have the same genes, and which genes those are."""
    groups: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(np.packbits(held, axis=1)):
        groups.setdefault(pattern.tobytes(), []).append(row)
    return ((rows, held[rows[0]]) for rows in groups.values())


class Regression(NamedTuple):
    """Samples regressed on a space over the genes that they have."""

    scores: np.ndarray
    corrected: np.ndarray
    """The samples less their background."""
    residuals: np.ndarray


@dataclass(frozen=True)
class Space:
    """Orthonormal rows over some genes. Under the paper's recipe the ``background`` is PC1 and PC2."""

    background: np.ndarray
    loadings: np.ndarray

    def regress(self, normalised: np.ndarray, components: int = FITTED) -> Regression:
        """Fit each sample by least squares, which missing genes make noisier but do not shrink."""
        design = np.vstack([self.loadings[:components], self.background])
        k = len(design) - len(self.background)
        weights = np.full((len(normalised), len(design)), np.nan)
        for rows, held in by_pattern(np.isfinite(normalised)):
            if held.sum() > len(design):
                known, values = design.compress(held, axis=1), normalised[rows].compress(held, axis=1)
                weights[rows] = each_times(each_times(values, known.T), np.linalg.pinv(known @ known.T, hermitian=True))
        corrected = normalised - each_times(weights[:, k:], self.background)
        return Regression(weights[:, :k], corrected, corrected - each_times(weights[:, :k], design[:k]))

    def components(self, normalised: np.ndarray, recipe: Recipe) -> np.ndarray:
        """Give the samples' principal components. The paper counts a missing gene as zero."""
        if recipe == "paper":
            return each_times(np.nan_to_num(normalised), np.vstack([self.background, self.loadings])[:FITTED].T)
        return self.regress(normalised).scores

    def rebuilt(self, normalised: np.ndarray) -> np.ndarray:
        """Give the paper's corrected profiles: the samples rebuilt from every component after the second."""
        profiles = each_times(each_times(np.nan_to_num(normalised), self.loadings.T), self.loadings)
        return np.where(np.isnan(normalised), np.nan, profiles)


def map_axes(recipe: Recipe) -> slice:
    """Say which components are x and y."""
    return slice(2, 4) if recipe == "paper" else slice(0, 2)


def coordinate_table(components: np.ndarray, cohort: pd.Series, recipe: Recipe) -> pd.DataFrame:
    """Give ``cohort x y`` and each component, indexed as ``cohort`` is."""
    x, y = components[:, map_axes(recipe)].T
    numbered = {f"PC{number}": column for number, column in enumerate(components.T, 1)}
    return pd.DataFrame({"cohort": cohort.array, "x": x, "y": y, **numbered}, cohort.index)


@dataclass(frozen=True)
class TrainingSet:
    """Normalised samples without gaps and their ``cohort``, with the ``means`` and ``sizes`` of the whole cohorts."""

    values: np.ndarray
    cohort: np.ndarray
    means: np.ndarray
    sizes: np.ndarray

    def subset(self, rows: np.ndarray) -> "TrainingSet":
        """Keep some samples of every cohort, and forget the others."""
        values, cohort = self.values[rows], self.cohort[rows]
        means = np.array([values[cohort == code].mean(axis=0) for code in range(len(self.means))])
        return TrainingSet(values, cohort, means, np.bincount(cohort))

    def fit(self, recipe: Recipe, most: int | None) -> tuple[Space, np.ndarray]:
        """Give the space with up to ``most`` components, or all, and their singular values."""
        most = most and min(most, max(4, len(self.values) // _SAMPLES_A_LOADING))
        if recipe == "paper":
            loadings, singular = principal_components(self.values, most, fewest=4)
            return Space(loadings[:2], loadings[2:]), singular
        background = self._mean_profiles()
        loadings, singular = principal_components(self.values - self.values @ background.T @ background, most)
        return Space(background, loadings), singular

    def within_cohorts(self) -> np.ndarray:
        """Give each sample less its cohort's mean."""
        return self.values - self.means[self.cohort]

    def _mean_profiles(self) -> np.ndarray:
        """Span the cohorts' means, but for differences that chance explains: those lie along the biology."""
        overall = self.sizes @ self.means / self.sizes.sum()
        _, spread, contrasts = np.linalg.svd(np.sqrt(self.sizes)[:, None] * (self.means - overall), full_matrices=False)
        by_chance = np.linalg.norm(self.within_cohorts()) ** 2 / len(self.values)
        return linalg.orth(np.vstack([overall, contrasts[spread**2 > _BEYOND_CHANCE * by_chance]]).T).T.copy()


def principal_components(values: np.ndarray, most: int | None, *, fewest: int = 2) -> tuple[np.ndarray, np.ndarray]:
    """Give uncentred loadings, each with its largest entry positive, and their singular values."""
    wide = len(values) <= values.shape[1]
    gram = values @ values.T if wide else values.T @ values
    leading = None if most is None else [max(0, len(gram) - most), len(gram) - 1]
    squares, vectors = linalg.eigh(gram, subset_by_index=leading, overwrite_a=True)
    kept = np.flatnonzero(squares > _NEGLIGIBLE * max(squares[-1], 1))[::-1]
    if len(kept) < fewest:
        raise NotComputableError("The samples hardly differ, so there is nothing to map. Give cohorts of real samples.")
    singular = np.sqrt(squares[kept])
    loadings = vectors[:, kept].T @ values / singular[:, None] if wide else vectors[:, kept].T
    largest = np.take_along_axis(loadings, np.abs(loadings).argmax(axis=1, keepdims=True), axis=1)
    return np.ascontiguousarray(loadings * np.sign(largest)), singular
