"""Find the hybrids that look like an E and an M cell of their own sample in one droplet."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from emtscope.cells.verdicts import rows_by_sample
from emtscope.cohort.model import Cells
from emtscope.cohort.molecules import LEAST_DEPTH, counts_to_depth, molecules_of

_FEWEST_PARENTS, _SPARE_PARENTS = 5, 50
_GENES, _COMPONENTS = 1000, 10
_NEIGHBOURS, _PAIRS_AMONG_THEM = 10, 7
_HIGHEST_RATE = 0.1
MOST_COMPARED = 1000
"""A larger sample is stood for by so many of its cells, and as many pairs, which keeps the time linear."""
_VALUES_A_BATCH, _MOST_GENES_A_CELL = 8_000_000, 6000


class Doublets(NamedTuple):
    """Marks the doublets, and names the samples in which too many hybrids look like doublets to be any."""

    flagged: np.ndarray
    too_many: list[str]


class _Piece(NamedTuple):
    """Rows to read. A sample's first piece builds its space, from the cells that are ``compared``."""

    rows: np.ndarray
    compared: np.ndarray | None = None


class _Space(NamedTuple):
    """A sample's principal components, with its cells and then its pairs in a tree."""

    genes: np.ndarray
    loadings: np.ndarray
    tree: Any

    def among_pairs(self, counts: Any, depth: np.ndarray, in_tree: np.ndarray) -> np.ndarray:
        """Mark the cells whose neighbours are mostly pairs. One that is ``in_tree`` is not its own neighbour."""
        points = _logged(counts[:, self.genes], depth) @ self.loadings
        is_pair = self.tree.query(points, _NEIGHBOURS + 1)[1] >= self.tree.n // 2
        return np.where(in_tree, is_pair[:, 1:].sum(axis=1), is_pair[:, :-1].sum(axis=1)) >= _PAIRS_AMONG_THEM


def find_doublets(cells: Cells, call: pd.Series, depth: np.ndarray, samples: pd.Series) -> Doublets:
    """Judge the hybrids of every sample that has E and M cells. No sample's result depends on another."""
    from scipy.special import bdtr

    e, hybrid, m = ((call == state).to_numpy() for state in ("E", "E/M", "M"))
    searched = {
        name: rows[depth[rows] >= LEAST_DEPTH]
        for name, rows in rows_by_sample(samples).items()
        if min(e[rows].sum(), m[rows].sum()) >= _FEWEST_PARENTS and hybrid[rows].any()
    }
    # In the file's order, a batch lies in few of its tiles, which is quicker.
    in_order = sorted(searched.values(), key=lambda rows: rows[0])
    pieces = (piece for rows in in_order for piece in _pieces(rows, e, hybrid, m))
    flagged = np.zeros(len(call), dtype=bool)
    for (rows, compared), counts in _with_counts(cells, pieces, depth):
        if compared is not None:
            space = _space(counts, depth[rows], compared, e[rows], m[rows])
        if (asked := hybrid[rows]).any():
            in_tree = np.zeros(len(rows), dtype=bool) if compared is None else compared
            flagged[rows[asked]] = space.among_pairs(counts[asked], depth[rows[asked]], in_tree[asked])
    too_many = [
        name
        for name, rows in searched.items()
        if flagged[rows].any() and bdtr(flagged[rows].sum() - 1, len(rows), _HIGHEST_RATE) >= 0.99
    ]
    for name in too_many:
        flagged[searched[name]] = False
    return Doublets(flagged, too_many)


def _pieces(rows: np.ndarray, e: np.ndarray, hybrid: np.ndarray, m: np.ndarray) -> Iterator[_Piece]:
    drawn = np.random.default_rng(0).permutation(rows)
    compared = drawn[:MOST_COMPARED]
    # A rare state may have no cell among those compared.
    first = np.unique(np.concatenate([compared, *(drawn[state[drawn]][:_SPARE_PARENTS] for state in (e, m))]))
    yield _Piece(first, np.isin(first, compared))
    others = np.setdiff1d(rows[hybrid[rows]], first)
    yield from (_Piece(others[start : start + MOST_COMPARED]) for start in range(0, len(others), MOST_COMPARED))


def _with_counts(cells: Cells, pieces: Iterable[_Piece], depth: np.ndarray) -> Iterator[tuple[_Piece, Any]]:
    """Give each piece its counts; small pieces are read together."""
    batches, held = list[list[_Piece]](), np.inf
    for piece in pieces:
        if (held := held + (size := np.minimum(depth[piece.rows], _MOST_GENES_A_CELL).sum())) > _VALUES_A_BATCH:
            batches.append([])
            held = size
        batches[-1].append(piece)
    if not batches:
        return
    named = cells.features["gene"]
    genes = named[counts_to_depth(named)].unique().tolist()
    groups = [np.sort(np.concatenate([piece.rows for piece in batch])) for batch in batches]
    for batch, rows, (counts, _) in zip(batches, groups, molecules_of(cells, genes, groups), strict=True):
        single = counts.astype(np.float32)
        yield from ((piece, single[np.searchsorted(rows, piece.rows)]) for piece in batch)


def _space(counts: Any, depth: np.ndarray, compared: np.ndarray, e: np.ndarray, m: np.ndarray) -> _Space:
    from scipy.spatial import KDTree

    rng, n = np.random.default_rng(0), compared.sum()
    logged = _logged(counts[compared], depth[compared])
    sums, squares = (np.bincount(logged.indices, logged.data**power, logged.shape[1]) for power in (1, 2))
    genes = np.sort(np.argsort(sums**2 / n - squares, kind="stable")[:_GENES])
    real, counts = logged[:, genes].toarray(), counts[:, genes]
    loadings = _components(real - real.mean(axis=0), rng)
    first, second = (rng.choice(np.flatnonzero(state), n) for state in (e, m))
    pairs = _logged(counts[first] + counts[second], depth[first] + depth[second])
    return _Space(genes, loadings, KDTree(np.vstack([real @ loadings, pairs @ loadings])))


def _logged(counts: Any, depth: np.ndarray) -> Any:
    data = np.log1p(counts.data * np.repeat((1e4 / depth).astype(np.float32), np.diff(counts.indptr)))
    return type(counts)((data, counts.indices, counts.indptr), counts.shape)


def _components(centred: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give the leading principal axes by subspace iteration, in a twentieth of the time of a full decomposition."""
    basis = rng.standard_normal((centred.shape[1], 3 * _COMPONENTS), dtype=np.float32)
    for _ in range(4):
        basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
    return basis @ np.linalg.svd(centred @ basis, full_matrices=False)[2][:_COMPONENTS].T
