"""Walk a cells-by-features matrix, on disk or in memory, in sparse pieces of bounded size."""

import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from itertools import pairwise
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

import numpy as np

from emtscope.core.errors import InputError
from emtscope.core.progress import advance

DEEPEST_CELL = 80_000
"""Molecules, in the usual cell of a deep run. The shallowest bulk samples have 100,000 reads."""
_VALUES_A_TILE = 4_000_000
_BYTES_IN_MEMORY = 200_000_000


class Tile(NamedTuple):
    """A sparse block, and where it lies in the whole."""

    rows: slice
    columns: slice
    block: Any


@dataclass(frozen=True)
class Tiles:
    """Any array that can be sliced: NumPy, SciPy, h5py or anndata's backed sparse ones. It is cut as it is stored."""

    name: str
    array: Any
    kept: np.ndarray | None = None
    """Marks the features to give, if not all."""

    @property
    def shape(self) -> tuple[int, int]:
        """Cells and features."""
        return int(self.array.shape[0]), int(self.array.shape[1] if self.kept is None else self.kept.sum())

    @property
    def is_sparse(self) -> bool:
        """Whether zeros are left out of the storage."""
        return hasattr(self.array, "format")

    @property
    def by_columns(self) -> bool:
        """Whether each tile holds some features of all cells, and not the reverse."""
        return getattr(self.array, "format", "") == "csc"

    def __iter__(self) -> Iterator[Tile]:
        from scipy import sparse

        cells, features = self.array.shape
        try:
            edges = self._edges()
            for start, stop in pairwise(edges):
                part, everything = slice(start, stop), slice(0, cells if self.by_columns else features)
                block = self._block(part)
                if not sparse.issparse(block):
                    block = sparse.csr_array(np.asarray(block, dtype=float))
                block.check_format()
                rows, columns = (everything, part) if self.by_columns else (part, everything)
                if self.kept is not None:
                    block, first = block[:, np.flatnonzero(self.kept[columns])], int(self.kept[: columns.start].sum())
                    columns = slice(first, first + block.shape[1])
                yield Tile(rows, columns, block)
                advance("Reading cells", stop, edges[-1])
        except (OSError, ValueError, IndexError, KeyError) as error:
            raise InputError(f"{self.name} holds a damaged matrix ({error}). Download or write it again.") from error

    def _block(self, part: slice) -> Any:
        from scipy import sparse

        if not hasattr(self.array, "group"):
            return self.array[:, part] if self.by_columns else self.array[part]
        # anndata's own slicing takes several milliseconds a call.
        starts = self.array.group["indptr"][part.start : part.stop + 1]
        values, places = (self.array.group[name][starts[0] : starts[-1]] for name in ("data", "indices"))
        arrays, (cells, features) = (values, places, starts - starts[0]), self.array.shape
        if self.by_columns:
            return sparse.csc_matrix(arrays, (cells, len(starts) - 1))
        return sparse.csr_matrix(arrays, (len(starts) - 1, features))

    def read_ahead(self) -> Iterator[Tile]:
        """Yield the tiles, while another thread reads the next."""
        tiles, context = iter(self), copy_context()

        def read() -> Tile | None:
            return context.run(lambda: next(tiles, None))

        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(read)
            while (tile := coming.result()) is not None:
                coming = reader.submit(read)
                yield tile

    def whole_rows(self) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
        """Yield bands of cells with all their features: the rows, and the values, columns and starts of a CSR matrix.

        They may be views of the caller's matrix, since a copy takes longer than ranking them. A matrix that is stored
        by features is turned in memory.
        """
        from scipy import sparse

        array = self.array
        if self.by_columns:
            array = sparse.hstack([tile.block for tile in self]).tocsr()
        elif not (sparse.issparse(array) and array.format == "csr" and self.kept is None):
            yield from ((rows, block.data, block.indices, block.indptr) for rows, _, block in self)
            return
        for start, stop in pairwise(Tiles(self.name, array)._edges()):
            starts = array.indptr[start : stop + 1]
            values, columns = array.data[starts[0] : starts[-1]], array.indices[starts[0] : starts[-1]]
            beyond = columns.view(f"u{columns.itemsize}").max(initial=0) >= array.shape[1]
            if beyond or (np.diff(starts) < 0).any() or not len(values) == len(columns) == starts[-1] - starts[0]:
                raise InputError(f"{self.name} holds a damaged matrix. Download or write it again.")
            yield slice(start, stop), values, columns, starts - starts[0]

    def _edges(self) -> list[int]:
        length = self.array.shape[self.by_columns]
        if self.is_sparse:
            filled = np.asarray(self.array.group["indptr"] if hasattr(self.array, "group") else self.array.indptr)
        else:
            filled = np.arange(length + 1) * self.array.shape[1]
        # A tile of some features costs time for every cell, so those are fewer.
        cuts = np.flatnonzero(np.diff(filled[:-1] // (_VALUES_A_TILE * (1 + self.by_columns)))) + 1
        return [0, *cuts.tolist(), length]

    def sum_rows(self, owner: np.ndarray, groups: int, unlog: float | None = None) -> np.ndarray:
        """Add up the cells of each group, dense; an ``owner`` of -1 skips a cell. ``unlog`` undoes log(1 + x) first."""
        from scipy import sparse

        sums, wanted = np.zeros((groups, self.shape[1])), np.flatnonzero(owner >= 0)
        grouping = sparse.csc_array((np.ones(len(wanted)), (owner[wanted], wanted)), shape=(groups, len(owner)))
        for rows, columns, block in self:
            if unlog is not None:
                block = (block.astype(float) * np.log(unlog)).expm1()
            part = (grouping[:, rows].tocsr() @ block).tocoo()
            sums[part.row, part.col + columns.start] += part.data
            if not len(wanted) or (not self.by_columns and rows.stop > wanted[-1]):
                break
        return sums

    def take(self, groups: Sequence[np.ndarray]) -> Iterator[Any]:
        """Yield each group of rising rows, sparse by rows. Those to come wait in a temporary file, if they are many.

        One walk serves all groups, however their cells are shuffled.
        """
        from scipy import sparse

        places: list[list[int]] = [[] for _ in groups]
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as waiting:
            try:
                for rows, _, block in self.read_ahead():
                    by_rows = block.tocsr()
                    for group, own in zip(groups, places, strict=True):
                        if len(inside := group[slice(*group.searchsorted([rows.start, rows.stop]))]):
                            own.append(waiting.tell())
                            pickle.dump(by_rows[inside - rows.start], waiting, pickle.HIGHEST_PROTOCOL)
            except OSError as error:
                raise InputError(
                    f"A temporary file cannot be written ({error.strerror}). Set TMPDIR to a folder with room."
                ) from error
            for own in places:
                parts = []
                for place in own:
                    waiting.seek(place)
                    parts.append(pickle.load(waiting))
                yield (sparse.hstack if self.by_columns else sparse.vstack)(parts, format="csr")

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Give single values; NaN for those that could be had only by walking past the first tile."""
        if isinstance(self.array, np.ndarray) and self.kept is None:
            return np.asarray(self.array[rows, columns], dtype=float).ravel()
        values, first = np.full(len(rows), np.nan), next(iter(self))
        if (inside := (rows < first.rows.stop) & (columns < first.columns.stop)).any():
            values[inside] = np.asarray(first.block[rows[inside], columns[inside]]).ravel()
        return values

    def preview(self, most: int = 64) -> np.ndarray:
        """Give a few cells, dense, from which to tell what the values are."""
        if self.by_columns:
            chosen = np.unique(np.linspace(0, self.shape[0] - 1, most).astype(int))
            owner = np.full(self.shape[0], -1)
            owner[chosen] = np.arange(len(chosen))
            return self.sum_rows(owner, len(chosen))
        _, values, columns, starts = next(self.whole_rows())
        # Raw droplet matrices start with barcodes that caught no cell.
        filled = np.diff(starts)
        held = np.flatnonzero(filled >= filled.max() / 20)
        parts = (
            slice(*starts[row : row + 2]) for row in held[np.unique(np.linspace(0, len(held) - 1, most).astype(int))]
        )
        return np.array([np.bincount(columns[part], values[part], self.shape[1]) for part in parts], dtype=float)
