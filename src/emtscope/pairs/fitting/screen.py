"""Test every pair of an EMT gene and a reference gene for an order that differs between late and early stages.

The sizes of the groups are fixed, so a pair's test depends on two counts alone: its cell in one table of p-values. A
first pass tallies the cells, which settles the adjustment; a second keeps the pairs that pass. No more than a tile of
the pairs is ever held.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance
from emtscope.core.spelling import option
from emtscope.pairs.choices import Adjustment
from emtscope.stats.compiled import kernel
from emtscope.stats.fisher import fisher_lookup

MOST_SAMPLES = 10_000
MOST_SCREENED = 1_000_000
_PAIRS_IN_TILE = 500_000
# Reference genes in a tile: enough to fill the vector units, few enough to stay in the cache.
_WIDTH = (64, 512)

_Result = TypeVar("_Result")
_Tile = tuple[np.ndarray, slice]
"""Some EMT genes, and a run of reference genes."""


@dataclass(frozen=True)
class RankedCohort:
    """A cohort's genes, as ranks within each sample, the ``late`` samples first."""

    emt: np.ndarray
    reference: np.ndarray
    late: int

    @property
    def early(self) -> int:
        """The number of the other samples."""
        return len(self.emt) - self.late


@dataclass(frozen=True)
class ScreenedPairs:
    """The pairs that pass in every cohort in one direction, and how many reached each step."""

    pairs: pd.DataFrame
    """``emt`` and ``reference`` (positions), ``direction``, and ``late_above early_above p q`` of each cohort."""
    unadjusted: list[int]
    significant: list[int]
    overlap: int


def as_ranks(emt: np.ndarray, reference: np.ndarray, late: np.ndarray) -> RankedCohort:
    """Rank complete samples by genes. Short integers compare many times faster, and ties stay ties."""
    genes = emt.shape[1] + reference.shape[1]
    ranks = np.empty((len(emt), genes), dtype=np.uint16 if genes < 2**16 else np.uint32)
    for row, sample in enumerate(np.argsort(~late, kind="stable")):
        ranks[row] = np.unique(np.append(emt[sample], reference[sample]), return_inverse=True)[1]
    return RankedCohort(ranks[:, : emt.shape[1]].copy(), ranks[:, emt.shape[1] :].copy(), int(late.sum()))


def screen(
    cohorts: Sequence[RankedCohort],
    level: float,
    adjust: Adjustment,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
) -> ScreenedPairs:
    """Keep the pairs whose two-sided Fisher p, adjusted over all pairs of a cohort, is under ``level``."""
    emt, reference = cohorts[0].emt.shape[1], cohorts[0].reference.shape[1]
    width = int(np.clip(_PAIRS_IN_TILE // max(emt, 1), *_WIDTH))
    tiles = [(np.arange(emt), slice(first, first + width)) for first in range(0, reference, width)]

    def over(
        tiles: list[_Tile], task: str, work: Callable[..., _Result], tables: list[np.ndarray]
    ) -> Iterator[_Result]:
        shared = list(zip(cohorts, tables, strict=True))
        for done, result in enumerate(map_chunks(work, shared, tiles, threads=threads, scheduler=scheduler), 1):
            advance(task, done, len(tiles))
            yield result

    p = [fisher_lookup(cohort.late, cohort.early).ravel() for cohort in cohorts]
    for table in p:
        table[table >= level] = 1
    tallies, least = [np.zeros(len(table), dtype=int) for table in p], []
    for found in over(tiles, "Testing pairs", _tally, p):
        least.append([own for *_, own in found])
        for tally, (cells, times, _) in zip(tallies, found, strict=True):
            tally[cells] += times
    q = [_adjusted(table, tally, emt * reference) for table, tally in zip(p, tallies, strict=True)]
    verdicts = [
        _verdicts(cohort, adjusted.index[(adjusted < level) | (adjust == "none")].to_numpy())
        for cohort, adjusted in zip(cohorts, q, strict=True)
    ]
    significant = [int(tally[verdict != 0].sum()) for tally, verdict in zip(tallies, verdicts, strict=True)]

    # Most EMT genes have no pair in a tile that could pass, and need not be counted again.
    highest = [[table[verdict != 0].max(initial=-1)] for table, verdict in zip(p, verdicts, strict=True)]
    hopeful = [np.flatnonzero((np.array(own) <= highest).all(axis=0)) for own in least]
    tiles = [(genes, columns) for genes, (_, columns) in zip(hopeful, tiles, strict=True) if len(genes)]
    overlap, total, kept = 0, 0, [np.empty((0, 3 + len(cohorts)), dtype=int)]
    for in_all, rows in over(tiles, "Collecting pairs", _collect, verdicts):
        overlap, total = overlap + in_all, total + len(rows)
        if total > MOST_SCREENED:
            raise InputError(
                f"Over {MOST_SCREENED:,} pairs pass the screen. Lower {option('screen_p')}, or list fewer "
                f"{option('genes')}."
            )
        kept.append(rows)
    rows = np.concatenate(kept)
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    pairs = pd.DataFrame(rows[:, :3], columns=["emt", "reference", "direction"])
    for number, (cohort, cells) in enumerate(zip(cohorts, rows[:, 3:].T, strict=True)):
        ending = f"_{number + 1}" if len(cohorts) > 1 else ""
        pairs[f"late_above{ending}"], pairs[f"early_above{ending}"] = np.divmod(cells, cohort.early + 1)
        pairs[f"p{ending}"] = p[number][cells]
        pairs[f"q{ending}"] = q[number].where(q[number] < level).reindex(cells).to_numpy()
    return ScreenedPairs(pairs, [int(tally.sum()) for tally in tallies], significant, overlap)


def _adjusted(p: np.ndarray, tally: np.ndarray, tests: int) -> pd.Series:
    """Give Benjamini and Hochberg's q by cell. The pairs that were not tallied cannot change a q under the level."""
    cells = np.flatnonzero(tally)
    cells = cells[np.argsort(p[cells])]
    return pd.Series(np.minimum.accumulate((p[cells] * tests / tally[cells].cumsum())[::-1])[::-1], cells)


def _verdicts(cohort: RankedCohort, passing: np.ndarray) -> np.ndarray:
    """Give for each cell 1 if the EMT gene is above more often in late stages, -1 if less often, 0 if it fails."""
    late, early = np.divmod(passing, cohort.early + 1)
    verdicts = np.zeros((cohort.late + 1) * (cohort.early + 1), dtype=np.int8)
    verdicts[passing] = np.sign(late * cohort.early - early * cohort.late)
    return verdicts


def _tally(shared: list[tuple[RankedCohort, np.ndarray]], tile: _Tile) -> list[tuple[np.ndarray, ...]]:
    """Give for each cohort the cells under the level, how many pairs are in each, and each EMT gene's least p."""
    found: list[tuple[np.ndarray, ...]] = []
    for cohort, table in shared:
        p = table.take(cells := _cells(cohort, tile))
        found.append((*np.unique(cells[p < 1], return_counts=True), p.min(axis=1)))
    return found


def _collect(shared: list[tuple[RankedCohort, np.ndarray]], tile: _Tile) -> tuple[int, np.ndarray]:
    cells = [_cells(cohort, tile) for cohort, _ in shared]
    verdicts = np.array([table.take(own) for own, (_, table) in zip(cells, shared, strict=True)])
    row, column = np.nonzero(verdicts.all(axis=0))
    directions = verdicts[:, row, column]
    rows = np.column_stack([tile[0][row], tile[1].start + column, directions[0], *(own[row, column] for own in cells)])
    return len(rows), rows[(directions == directions[0]).all(axis=0)]


def _cells(cohort: RankedCohort, tile: _Tile) -> np.ndarray:
    emt, reference, late = cohort.emt.take(tile[0], axis=1), cohort.reference[:, tile[1]].copy(), cohort.late
    cells = _count_above(emt[:late], reference[:late]).astype(np.intp)
    cells *= cohort.early + 1
    cells += _count_above(emt[late:], reference[late:])
    return cells


@kernel
def _count_above(emt: np.ndarray, reference: np.ndarray) -> np.ndarray:
    counts = np.zeros((emt.shape[1], reference.shape[1]), dtype=np.uint16)
    for gene in range(emt.shape[1]):
        for sample in range(len(emt)):
            rank = emt[sample, gene]
            for other in range(reference.shape[1]):
                counts[gene, other] += rank > reference[sample, other]
    return counts
