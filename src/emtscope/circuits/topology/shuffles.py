"""Networks with the same links and as many inhibitions, but the signs dealt out at random."""

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.plan import Workers
from emtscope.circuits.topology.teams import strengths
from emtscope.core.parallel import chunk_rng, map_chunks
from emtscope.core.progress import advance

_STREAM = 3
# Few enough matrices to stay in the processor's cache.
_CELLS_A_CHUNK = 100_000


def shuffled_signs(network: Network, n: int, rng: np.random.Generator, swaps: int | None = None) -> np.ndarray:
    """Give ``n`` rows of ``activates``: all shuffled, or exchanged within ``swaps`` random pairs of links."""
    signs, each = np.tile(network.activates, (n, 1)), np.arange(n)
    if swaps is None:
        return rng.permuted(signs, axis=1)
    for _ in range(swaps):
        one = rng.integers(signs.shape[1], size=n)
        other = (one + rng.integers(1, signs.shape[1], size=n)) % signs.shape[1]
        signs[each, one], signs[each, other] = signs[each, other], signs[each, one]
    return signs


def shuffled_strengths(network: Network, shuffles: int, swaps: int | None, seed: int, workers: Workers) -> np.ndarray:
    """Give the team strength of each shuffled network."""
    size, found = max(1, _CELLS_A_CHUNK // len(network.genes) ** 2), [np.empty(0)]
    chunks = ((first, min(size, shuffles - first)) for first in range(0, shuffles, size))
    for part in map_chunks(_strengths, (network, swaps, seed), chunks, **workers._asdict()):
        advance("Shuffling", len(found) * size, shuffles)
        found.append(part)
    return np.concatenate(found)


def _strengths(shared: tuple[Network, int | None, int], chunk: tuple[int, int]) -> np.ndarray:
    (network, swaps, seed), (first, size) = shared, chunk
    return strengths(network, shuffled_signs(network, size, chunk_rng(seed, _STREAM, first), swaps))
