"""The share of mesenchymal RNA by ridge regression, which weighs each marker by how steady it is between lines."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from emtscope.mixtures.result import PURE_WITHIN

OF_EACH_KIND = 10
_FEWEST_OF_EACH = 5
_PENALTY = 0.01


@dataclass(frozen=True)
class Ridge:
    """The moments of known mixtures, from which a regression is solved on whichever markers a sample has."""

    genes: list[str]
    """The epithelial markers, then as many mesenchymal ones."""
    top: np.ndarray
    """Each gene's mean log2 level in the kind of line that expresses it."""
    mean: np.ndarray
    covariance: np.ndarray
    """Of the genes' shares of their top level and, last, the fraction; as is ``mean``."""

    @classmethod
    def fitted(cls, top: pd.Series, levels: np.ndarray, fractions: np.ndarray) -> Self:
        """Take the moments of mixtures with these ``fractions`` of mesenchymal RNA."""
        table = np.column_stack([_saturating(levels, top.to_numpy()), fractions])
        return cls(top.index.tolist(), top.to_numpy(), table.mean(axis=0), np.cov(table, rowvar=False))

    @classmethod
    def stored(cls, entry: dict[str, Any]) -> Self:
        """Read what ``scripts/refit_mixture.py`` wrote."""
        return cls(entry["genes"], *(np.array(entry[name]) for name in ("top", "mean", "covariance")))

    def fractions(self, levels: np.ndarray, on_curve: np.ndarray) -> np.ndarray:
        """Estimate each row's fraction; NaN if it lacks too many markers.

        Regression draws pure samples toward the middle, so the place ``on_curve`` still decides which are pure.
        """
        shares, found = _saturating(levels, self.top), np.full(len(levels), np.nan)
        patterns, pattern = np.unique(np.isfinite(shares), axis=0, return_inverse=True)
        for number, held in enumerate(patterns):
            if held.reshape(2, -1).sum(axis=1).min() >= _FEWEST_OF_EACH:
                rows, genes = pattern.ravel() == number, np.flatnonzero(held)
                found[rows] = self.mean[-1] + (shares[rows][:, genes] - self.mean[genes]) @ self._weights(genes)
        pure = (np.minimum(on_curve, 1 - on_curve) < PURE_WITHIN) & np.isfinite(found)
        return np.where(pure, on_curve, found.clip(PURE_WITHIN, 1 - PURE_WITHIN))

    def _weights(self, genes: np.ndarray) -> np.ndarray:
        among, with_fraction = self.covariance[np.ix_(genes, genes)], self.covariance[genes, -1]
        weights = np.linalg.solve(among + _PENALTY * np.trace(among) * np.eye(len(genes)), with_fraction)
        # A straight line through the fitted values undoes their shrinkage.
        return weights * (weights @ with_fraction) / (weights @ among @ weights)


def _saturating(levels: np.ndarray, top: np.ndarray) -> np.ndarray:
    """Give values that are nearly linear in a gene's RNA, but that one very high line cannot dominate."""
    return 1 / (1 + np.exp2(top - levels))
