"""How closely states resemble groups of samples in the ranks of their genes, as sRACIPE measures it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

PERMUTATIONS, LEVEL = 10_000, 0.05
_PAIRS_AT_ONCE = 1_000_000


class Assigned(NamedTuple):
    """States by groups: the highest Spearman's r with a member, and its p. Then each state's group, or -1."""

    r: np.ndarray
    p: np.ndarray
    group: np.ndarray


class Matcher:
    """Holds samples in numbered groups, and how well random rankings of the genes fit each group."""

    def __init__(self, z: np.ndarray, group: np.ndarray, rng: np.random.Generator) -> None:
        order, n = np.argsort(group, kind="stable"), z.shape[1]
        self._ranks, self._starts = _ranks(z[order]), np.unique(group[order], return_index=True)[1]
        random = rng.permuted(np.tile(2.0 * np.arange(n) - (n - 1), (PERMUTATIONS, 1)), axis=1)
        self._by_chance = np.sort(self._best(random), axis=0)

    def assign(self, z: np.ndarray) -> Assigned:
        """Give each state the group that it fits most improbably well, if that p is at most ``LEVEL``."""
        r = self._best(_ranks(z))
        below = [np.searchsorted(chance, own - 1e-9) for chance, own in zip(self._by_chance.T, r.T, strict=True)]
        p = (PERMUTATIONS - np.transpose(below)) / PERMUTATIONS
        best = np.lexsort((-r, p))[:, 0]
        return Assigned(r, p, np.where(p.min(axis=1) <= LEVEL, best, -1))

    def _best(self, ranks: np.ndarray) -> np.ndarray:
        blocks = np.array_split(ranks, len(ranks) * len(self._ranks) // _PAIRS_AT_ONCE + 1)
        return np.vstack([np.maximum.reduceat(_correlations(own, self._ranks), self._starts, axis=1) for own in blocks])


def ward_clusters(z: np.ndarray, clusters: int) -> np.ndarray:
    """Cluster samples by Ward's method on (1 - Spearman's r) / 2; clusters are numbered as they first appear."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    ranks = _ranks(z)
    distances = squareform(np.maximum(1 - _correlations(ranks, ranks), 0) / 2, checks=False)
    return pd.factorize(fcluster(linkage(distances, "ward"), clusters, "maxclust"))[0]


def _ranks(z: np.ndarray) -> np.ndarray:
    """Give each row's centred ranks, doubled. Products of whole numbers are exact in whatever order they are added."""
    return 2 * pd.DataFrame(z).rank(axis=1).to_numpy() - (z.shape[1] + 1)


def _correlations(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    length_a, length_b = (np.sqrt(np.maximum((ranks**2).sum(axis=1), 1)) for ranks in (a, b))
    return a @ b.T / length_a[:, None] / length_b
