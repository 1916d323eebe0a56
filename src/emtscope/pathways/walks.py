"""Score gene sets from the order of each sample's genes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

from emtscope.pathways.choices import Method
from emtscope.pathways.ranks import Ranks, rank_genes
from emtscope.stats.compiled import kernel


def membership(members: Mapping[str, Sequence[str]], genes: Sequence[str]) -> sparse.csr_array:
    """Give sets by genes, with 1 where a set holds a gene."""
    columns = pd.Index(genes).get_indexer([gene for listed in members.values() for gene in listed])
    starts = np.cumsum([0, *map(len, members.values())])
    return sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(len(members), len(genes)))


def set_sums(sets: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Add up each sample's values over each set, in an order that does not depend on the other samples."""
    return (sets @ values.T).T


@dataclass(frozen=True)
class Scorer:
    """A method with its sets, and the ``fewest`` genes of each that a sample must have."""

    method: Method
    sets: sparse.csr_array
    fewest: np.ndarray

    def score(self, values: np.ndarray) -> np.ndarray:
        """Give samples by sets; NaN where a sample has too few of a set's genes, or no others."""
        ranks = rank_genes(values, ties=self.method != "gsva")
        held, genes = ranks.position > 0, ranks.position.max(axis=1, keepdims=True).astype(int)
        found = np.tile(np.diff(self.sets.indptr), (len(held), 1)) if held.all() else set_sums(self.sets, held)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = getattr(self, f"_{self.method}")(ranks, genes, found.astype(float))
        return np.where((found >= self.fewest) & (found < genes), scores, np.nan)

    def _singscore(self, ranks: Ranks, genes: np.ndarray, found: np.ndarray) -> np.ndarray:
        return (set_sums(self.sets, ranks.lowest) / found - (found + 1) / 2) / (genes - found) - 0.5

    def _ssgsea(self, ranks: Ranks, genes: np.ndarray, found: np.ndarray) -> np.ndarray:
        starts, members = self.sets.indptr.astype(np.int64), self.sets.indices.astype(np.int64)
        # An area grows with the length of the walk, so a sample with missing values is stretched to the whole table's.
        whole = self.sets.shape[1]
        return _areas(*ranks, genes[:, 0], starts, members, _fourth_roots(whole)) * (whole / genes)

    def _gsva(self, ranks: Ranks, genes: np.ndarray, found: np.ndarray) -> np.ndarray:
        by_gene = self.sets.tocsc()
        members = np.repeat(np.arange(by_gene.shape[1], dtype=np.uint32), np.diff(by_gene.indptr))
        owners = by_gene.indices.astype(np.uint32)
        return _excursions(ranks.position, genes[:, 0], np.ascontiguousarray(found), members, owners)


@cache
def _fourth_roots(highest: int) -> np.ndarray:
    return np.arange(highest + 1) ** 0.25


@kernel
def _areas(
    lowest: np.ndarray, highest: np.ndarray, position: np.ndarray, genes: np.ndarray, starts: np.ndarray,
    members: np.ndarray, roots: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """Sum each walk without taking it: a step counts once for every position from its own to the last."""
    scores = np.empty((len(position), len(starts) - 1))
    for i in range(len(position)):
        for s in range(len(starts) - 1):
            up, weights, down, others = 0.0, 0.0, genes[i] * (genes[i] + 1) / 2, genes[i]
            for gene in members[starts[s] : starts[s + 1]]:
                if position[i, gene]:
                    remaining = genes[i] + 1 - position[i, gene]
                    weight = roots[(lowest[i, gene] + highest[i, gene]) // 2]
                    up, weights, down, others = up + weight * remaining, weights + weight, down - remaining, others - 1
            scores[i, s] = up / weights - down / others
    return scores


@kernel
def _excursions(
    position: np.ndarray, genes: np.ndarray, found: np.ndarray, members: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """Walk all sets at once. A walk peaks just after one of its genes, and is lowest just before one.

    The pairs of a member and its owner are first put in the order of the walk, by counting.
    """
    scores, places, sets = np.empty(found.shape), np.empty_like(members), np.empty_like(owners)
    for i in range(len(position)):
        free, state = np.zeros(position.shape[1] + 1, np.uint32), np.zeros((5, found.shape[1]))
        total, climbed, met, top, bottom = state[0], state[1], state[2], state[3], state[4]
        own, middle, taken = position[i], genes[i] / 2 + 1, np.uint32(0)
        for entry in range(len(members)):
            place = np.uint32(own[members[entry]])
            free[place] += 1
            total[owners[entry]] += abs(middle - place) if place else 0.0
        for step in range(len(free)):
            free[step], taken = taken, np.uint32(taken + free[step])
        for entry in range(len(members)):
            place = np.uint32(own[members[entry]])
            places[free[place]], sets[free[place]] = place, owners[entry]
            free[place] += 1
        for entry in range(free[0], len(members)):
            s = sets[entry]
            fallen = (places[entry] - 1.0 - met[s]) / (genes[i] - found[i, s])
            bottom[s] = min(bottom[s], climbed[s] - fallen)
            climbed[s] += abs(middle - places[entry]) / total[s]
            top[s] = max(top[s], climbed[s] - fallen)
            met[s] += 1
        for s in range(len(total)):
            scores[i, s] = top[s] + bottom[s] if total[s] else np.nan
    return scores
