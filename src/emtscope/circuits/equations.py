"""A batch of models, rewritten for the solver.

A gene's level is divided by the geometric middle of the range that its links allow. The level that it tends to starts
at the top of that range and only falls as links multiply it, so even a long product neither overflows nor underflows.
"""

from typing import NamedTuple

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.ranges import WIDEST_DEGRADATION, too_many_regulators
from emtscope.core.errors import InputError

# Columns of ``genes``: the logarithms of the top of the range, and of the levels between which the gene has an effect.
# DECAY is the slowest that the gene can be degraded.
TOP, FLOOR, CEILING, DECAY, LONGEST_STEP = range(5)
# Columns of ``links``: the logarithm of the threshold, the factor without and with the regulator, the exponent.
# ON_DECAY is 1 for a link that acts on degradation, which its factor then divides.
THRESHOLD, OFF, ON, HILL, ON_DECAY = range(5)

_NO_EFFECT = 0.002
_MOST_IN_UNIT = 10
_WEAKEST_IN_SINGLE = 1e-3
_TOP_IN_SINGLE, _TOP_IN_DOUBLE = 28 * np.log(10), 280 * np.log(10)


class Equations(NamedTuple):
    """Models by genes by columns, and models by links by columns."""

    genes: np.ndarray
    links: np.ndarray
    log_unit: np.ndarray
    """What to add to a logarithm to get that of the real level; minus infinity for a gene that is not produced."""

    @property
    def precision(self) -> type[np.floating]:
        """Single precision, which is twice as fast, wherever it holds every level and every link's weakest factor."""
        held = self.genes[..., TOP].max() < _TOP_IN_SINGLE and self.links[..., OFF].min() >= _WEAKEST_IN_SINGLE
        return np.float32 if held else np.float64


def equations_of(network: Network, parameters: np.ndarray) -> Equations:
    """Rewrite parameters, a row a model. Time is counted in lifetimes of a model's least stable gene."""
    production, degradation, threshold, hill, fold = network.split(parameters)
    if (degradation / degradation.max(axis=1, keepdims=True)).min() < 1 / WIDEST_DEGRADATION:
        raise InputError(
            f"Degradation rates within a model differ over {WIDEST_DEGRADATION:,}-fold. Narrow their range."
        )
    absent = production == 0
    off = np.where(network.activates, 1 / fold, 1)
    on = np.where(absent[:, network.source], off, np.where(network.activates, 1, fold))

    def by_gene(combine: np.ufunc, values: np.ndarray, gene: np.ndarray, empty: float) -> np.ndarray:
        order = np.argsort(gene, kind="stable")
        present, starts = np.unique(gene[order], return_index=True)
        combined = np.full(production.shape, empty)
        if len(present):
            combined[:, present] = combine.reduceat(values[:, order], starts, axis=1)
        return combined

    top = by_gene(np.add, -np.log(np.minimum(off, on)), network.target, 0.0) / 2
    if top.max() > _TOP_IN_DOUBLE:
        raise too_many_regulators(network, int(top.max(axis=0).argmax()))
    log_unit = np.log(np.where(absent, 1, production) / degradation) - top
    decay = unit = degradation * network.speed
    if network.on_degradation.any():
        # Dividing by a link's factor is multiplying by that of the reciprocal fold, at a shifted threshold.
        change = np.log(fold) * network.on_degradation
        threshold = threshold * np.exp(change / hill)
        lift, depth = (by_gene(np.add, part, network.target, 0.0) for part in (change.clip(0), np.abs(change)))
        log_unit += lift
        decay = unit * np.exp(-lift)
        unit = unit * np.minimum(np.exp(depth - lift), _MOST_IN_UNIT)
    unit = unit.max(axis=1, keepdims=True)
    log_threshold = np.log(threshold) - log_unit[:, network.source]
    with np.errstate(divide="ignore"):
        reach = np.log(np.abs(on - off) / _NO_EFFECT)
    floor = by_gene(np.minimum, log_threshold - (reach - np.log(off)) / hill, network.source, np.inf)
    ceiling = by_gene(np.maximum, log_threshold + (reach - np.log(on)) / hill, network.source, -np.inf)
    floor = np.clip(floor, -top, top)
    # A gene that inhibits itself would overshoot in long steps.
    loops = np.flatnonzero((network.source == network.target) & ~network.activates)
    longest_step = 1.5 / (1 + by_gene(np.add, hill[:, loops], network.target[loops], 0.0))
    return Equations(
        np.stack([top, floor, np.clip(ceiling, floor, top), decay / unit, longest_step], axis=-1),
        np.stack([log_threshold, off, on, hill, np.broadcast_to(network.on_degradation, hill.shape)], axis=-1),
        np.where(absent, -np.inf, log_unit),
    )
