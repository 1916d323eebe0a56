"""In-silico mixtures of simulated states, as Jia et al. 2019 made them."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from emtscope.circuits.choices import Components, Mixing
from emtscope.core.parallel import chunk_rng

COMPONENTS = ("E", "hybrid II", "M")
PAPER_CELLS = 20_000
_PAPER_PAIRS = [(0.5, 0.5), (0.2, 0.8), (0.8, 0.2), (0.4, 0.6), (0.6, 0.4)]
PAPER_MIXTURES: dict[Components, list[tuple[float, float, float]]] = {
    "E-M": [(a, 0, b) for a, b in _PAPER_PAIRS],
    "E-hybrid": [(a, b, 0) for a, b in _PAPER_PAIRS],
    "hybrid-M": [(0, a, b) for a, b in _PAPER_PAIRS],
    "equal-E-M": [(0.25, 0.5, 0.25), (0.3, 0.4, 0.3), (0.2, 0.6, 0.2), (0.1, 0.8, 0.1), (0.4, 0.2, 0.4)],
}


class Mixer:
    """Averages the states of the phenotypes ``names``, on the scale of ``mixing``, and gives log2 levels."""

    def __init__(self, log2: np.ndarray, phenotype: np.ndarray, names: Iterable[str], mixing: Mixing) -> None:
        self._linear = mixing == "linear"
        levels = np.exp2(log2) if self._linear else log2
        self._pools = [levels[phenotype == name] for name in names]

    def drawn(self, shares: Iterable[float], cells: int, rng: np.random.Generator) -> np.ndarray:
        """Mix so many states, drawn with replacement."""
        total = np.zeros(self._pools[0].shape[1])
        for pool, share in zip(self._pools, shares, strict=True):
            if (size := round(share * cells)) >= len(pool):
                times = rng.multinomial(size, np.full(len(pool), 1 / len(pool)))
                total += share * np.average(pool[times > 0], axis=0, weights=times[times > 0])
            elif size:
                total += share * pool[rng.integers(len(pool), size=size)].mean(axis=0)
        return self._as_log2(total)

    def expected(self, shares: np.ndarray) -> np.ndarray:
        """Mix the phenotypes' means, by each row of ``shares``."""
        return self._as_log2(shares @ np.array([pool.mean(axis=0) for pool in self._pools]))

    def _as_log2(self, mixed: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log2(mixed) if self._linear else mixed


def paper_mixtures(levels: pd.DataFrame, phenotype: pd.Series) -> pd.DataFrame:
    """Give the paper's twenty mixtures of E, hybrid II and M, a column each, named by their percentages."""
    mixer = Mixer(levels.to_numpy(), phenotype.to_numpy(), COMPONENTS, "log")
    designs = [design for designs in PAPER_MIXTURES.values() for design in designs]
    names = ["E{:.0f}_H{:.0f}_M{:.0f}".format(*np.multiply(design, 100)) for design in designs]
    mixtures = [mixer.drawn(design, PAPER_CELLS, chunk_rng(seed)) for seed, design in enumerate(designs)]
    return pd.DataFrame(np.transpose(mixtures), levels.columns.rename("gene"), names)
