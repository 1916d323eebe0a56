"""The right-hand side that courses, cycles, noise and signals share: each gene's production and degradation.

Unlike the stable-state solver's equations, these keep real time, and every lane may hold another model.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from emtscope.circuits.lanes import WIDTH, chosen, higher, load, store
from emtscope.circuits.network import Network
from emtscope.stats.compiled import subroutine

Wiring: TypeAlias = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Each link's source, each gene's first link, and whether each link acts on degradation."""
HILL_BITS = 4


class Rates(NamedTuple):
    """Models, a row each, with every level counted in a unit of its own.

    ``constants`` holds the productions, then the degradation rates, then three numbers a link: the reciprocal of its
    threshold, its factor with much of the regulator, and what the factor gains with none.
    """

    wiring: Wiring
    constants: np.ndarray
    hill: np.ndarray
    log2_unit: np.ndarray
    log2_reach: np.ndarray
    """How far the links can take a steady level above or below the middle of its range."""
    log2_middle: np.ndarray
    fastest: np.ndarray
    """The highest rate at which any gene of a model can be degraded."""

    def of(self, rows: np.ndarray) -> "Rates":
        """Select or repeat models."""
        return Rates(self.wiring, *(part[rows] for part in self[1:]))

    def levels(self, log2: np.ndarray) -> np.ndarray:
        """Turn log2 levels, a row a model, into these units."""
        return np.ascontiguousarray(np.exp2(log2 - self.log2_unit))


def rates_of(network: Network, parameters: np.ndarray, unit: np.ndarray | None = None) -> Rates:
    """Rewrite parameters, a row a model. Without a ``unit`` for each gene, that is the middle of its range."""
    production, degradation, threshold, hill, fold = network.split(parameters)
    slows = network.on_degradation
    off = np.where(network.activates & ~slows, 1 / fold, 1)
    on = np.where(slows, 1 / fold, np.where(network.activates, 1, fold))

    def by_gene(values: np.ndarray) -> np.ndarray:
        total = np.pad(values, ((0, 0), (1, 0))).cumsum(axis=1)
        return np.diff(total[:, network.first_link])

    change = np.log2(fold)
    reach = by_gene(np.abs(change)) / 2
    middle = np.log2(np.where(production > 0, production, degradation) / degradation)
    middle += by_gene(np.where(slows, change, -np.abs(change))) / 2
    log2_unit = middle if unit is None else np.broadcast_to(np.log2(unit), middle.shape)
    scale, decay = np.exp2(log2_unit), degradation * network.speed
    links = np.stack([scale[:, network.source] / threshold, on, off - on], axis=-1).reshape(len(parameters), -1)
    return Rates(
        (network.source, network.first_link, slows),
        np.ascontiguousarray(np.hstack([production * network.speed / scale, decay, links])),
        np.ascontiguousarray(hill, np.intp),
        log2_unit,
        reach,
        np.where(production > 0, middle, -np.inf),
        (decay * np.exp2(by_gene(np.maximum(-change, 0) * slows))).max(axis=1),
    )


@subroutine
def turnover(
    wiring: Wiring,
    constants: np.ndarray,
    hill_bits: np.ndarray,
    least: float,
    levels: np.ndarray,
    production: np.ndarray,
    decay: np.ndarray,
) -> None:
    """Give each gene's production and its rate of degradation, at these levels.

    ``hill_bits`` has a mask of lanes for each binary digit of each link's exponent. Powers are kept above the cube of
    ``least``, where they have no effect, since some processors crawl over subnormal numbers.
    """
    source, first_link, on_decay = wiring
    n = len(levels)
    for i in range(n):
        made, lost = load(constants, i), load(constants, n + i)
        for link in range(np.uintp(first_link[i]), np.uintp(first_link[i + 1])):
            row = 2 * n + 3 * np.intp(link)
            ratio = higher(load(levels, source[link]) * load(constants, row), least)
            bound = chosen(hill_bits[link, 2], ratio, 1)
            if hill_bits[link, 3]:
                bound = higher(bound * chosen(hill_bits[link, 3], ratio * ratio, 1), least)
            bound = higher(bound * bound * chosen(hill_bits[link, 1], ratio, 1), least)
            bound = bound * bound * chosen(hill_bits[link, 0], ratio, 1)
            # In this form a power that overflows is harmless.
            factor = load(constants, row + 1) + load(constants, row + 2) / (bound + 1)
            if on_decay[link]:
                lost = lost * factor
            else:
                made = made * factor
        store(production, i, made)
        store(decay, i, lost)


def hill_masks(hill: np.ndarray) -> np.ndarray:
    """Turn blocks by links by ``WIDTH`` exponents into the masks that ``turnover`` takes."""
    digits = hill[:, :, None, :] >> np.arange(HILL_BITS)[:, None] & 1
    return np.ascontiguousarray(digits @ (1 << np.arange(WIDTH)), np.uint32)
