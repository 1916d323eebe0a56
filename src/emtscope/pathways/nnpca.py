"""nnPCA: each set's centred log values, projected on the non-negative direction in which they vary most."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import sparse

from emtscope.core import limits

_MOST_STEPS, _SETTLED = 20_000, 1e-11
_MOST_COVARIANCES = 300_000_000


def nnpca(blocks: Callable[[], Iterable[np.ndarray]], members: Sequence[np.ndarray], genes: int) -> np.ndarray:
    """Score sets of columns; ``blocks`` gives the rows in dense parts, and is called twice. A row with NaN gets NaN."""
    limits.check_size(
        "The gene sets' table", sum(len(own) ** 2 for own in members), _MOST_COVARIANCES, "pairs of genes"
    )
    products, total, n, origin = [np.zeros((len(own), len(own))) for own in members], np.zeros(genes), 0, None
    for block in blocks():
        if len(block := block[~np.isnan(block).any(axis=1)]):
            # Measured from a row of the data, a gene that does not vary has exactly no variance.
            origin = block[0] if origin is None else origin
            by_gene = np.ascontiguousarray((block - origin).T)
            total, n = total + by_gene.sum(axis=1), n + len(block)
            for product, own in zip(products, members, strict=True):
                values = by_gene[own]
                product += values @ values.T
    shift = total / max(n, 1)
    loadings = [
        _loadings(product - n * np.outer(shift[own], shift[own]))
        for product, own in zip(products, members, strict=True)
    ]
    starts = np.cumsum([0, *map(len, members)])
    weights = sparse.csr_array((np.concatenate(loadings), np.concatenate(members), starts), (len(members), genes))
    mean = shift + (np.nan if origin is None else origin)
    return np.vstack([(weights @ (block - mean).T).T for block in blocks()])


def _loadings(covariance: np.ndarray) -> np.ndarray:
    """Repeat the power method's step from equal weights, keeping only the positive ones; NaN if nothing varies."""
    weights = np.ones(len(covariance))
    for _ in range(_MOST_STEPS):
        stepped = np.maximum(covariance @ weights, 0)
        if not stepped.any():
            return np.full(len(weights), np.nan)
        earlier, weights = weights, stepped / np.linalg.norm(stepped)
        if np.abs(weights - earlier).max() < _SETTLED:
            break
    return weights
