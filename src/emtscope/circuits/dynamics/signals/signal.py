"""A signal on one gene: its range, what it does to a model, and the gene by which a switch is read."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from emtscope.circuits.choices import RampScale
from emtscope.circuits.dynamics.courses.run import even_times
from emtscope.circuits.dynamics.experiment import Experiment
from emtscope.circuits.dynamics.request import Request, signal_range
from emtscope.circuits.network import Network
from emtscope.circuits.perturb import perturbed
from emtscope.circuits.steady.solver import solve
from emtscope.core.errors import InputError
from emtscope.core.spelling import option

GRID = 41
"""The signals at which states are sought and the sweep stops."""
MOST_GENES = 200
_USUAL, _LIMITS = (0.01, 100), (1e-6, 1e6)
_HOLD = 200
_PILOT, _PILOT_STARTS = 100, 16
_RAMP_POINTS = 201
_WIDEST_LINEAR_RAMP = 100
READOUTS = ("ZEB1", "ZEB", "VIM", "SNAI1", "SNAIL")


@dataclass(frozen=True)
class Signal:
    """It multiplies the production of ``gene``; or, if that is ``held``, sets its level to a multiple of its median."""

    gene: int
    low: float
    high: float
    held: bool
    readout: int
    raises: bool
    """Whether the signal raises the readout, in most of the models that answer to it."""
    hold: float
    """The time that the sweep spends at each signal."""

    @classmethod
    def of(cls, request: Request, experiment: Experiment) -> Self:
        """Read and check what was asked for."""
        network, (name, low, high) = experiment.network, signal_range(str(request.signal), _USUAL, _LIMITS)
        gene = network.gene(name)
        if len(network.genes) > MOST_GENES:
            raise InputError(
                f"{option('signal')} takes networks of up to {MOST_GENES} genes, not {len(network.genes):,}."
            )
        for one in experiment.perturbations:
            if one.kind != "remove-link" and one.place == gene and (request.held or one.kind == "knock-down"):
                raise InputError(f"{one.target} cannot both carry the signal and be under {one.kind}. Choose one.")
        effects = _effects(network, gene)
        if request.held:
            del effects[gene]
        if request.readout is None:
            silenced = [one.place for one in experiment.perturbations if one.kind == "knock-down"]
            readout = next(
                (
                    g
                    for g in (*network.find(READOUTS), *(g for g in effects if g != gene))
                    if g in effects and g not in silenced
                ),
                gene,
            )
        elif (readout := network.gene(request.readout)) not in effects:
            raise InputError(
                f"{option('readout')} must be a gene that answers to {network.genes[gene]}, and no path of links leads "
                f"to {network.genes[readout]}."
            )
        signal = cls(gene, low, high, request.held, readout, effects.get(readout, True), _HOLD * experiment.pace)
        return replace(signal, raises=signal._raises_in(experiment))

    def _raises_in(self, experiment: Experiment) -> bool:
        """Try the range's ends on the first models, since longer paths can outweigh the shortest."""
        network, ends = experiment.network, []
        models = self.prepared(
            experiment, perturbed(network, experiment.plan.first_models(_PILOT), experiment.perturbations)
        )
        for signal in (self.low, self.high):
            driven = models.copy()
            driven[:, self.gene] *= signal
            states = solve(network, driven, _PILOT_STARTS, np.random.default_rng(0))
            ends.append(pd.Series(states.log2[:, self.readout]).groupby(states.model).mean())
        change = ends[1] - ends[0]
        up, down = (change > 1).sum(), (change < -1).sum()
        return self.raises if up == down else bool(up > down)

    @property
    def grid(self) -> np.ndarray:
        """Signals from the lowest to the highest, evenly spaced in their logarithm."""
        return np.array([float(f"{signal:.12g}") for signal in np.geomspace(self.low, self.high, GRID)])

    def prepared(self, experiment: Experiment, parameters: np.ndarray) -> np.ndarray:
        """Give the models at a signal of 1. A gene that is held loses its inputs."""
        changed = parameters.copy()
        if self.held:
            production, degradation, *_, fold = experiment.network.split(changed)
            fold[:, experiment.network.target == self.gene] = 1
            production[:, self.gene] = experiment.medians[self.gene] * degradation[:, self.gene]
        return changed


@dataclass(frozen=True)
class Ramp:
    """A signal that rises through its range and falls again, linearly between the ``times``."""

    times: np.ndarray
    signals: np.ndarray
    scale: RampScale

    @classmethod
    def of(cls, time: float, low: float, high: float, scale: RampScale | None, points: int | None) -> Self:
        """Lay out a ramp. A linear one over a wide range would rush through all but its top."""
        scale = scale or ("linear" if high / low <= _WIDEST_LINEAR_RAMP * (1 + 1e-9) else "log")
        # The top must be one of the points.
        half = (points or _RAMP_POINTS) // 2 + 1
        up = [
            float(f"{signal:.12g}") for signal in (np.linspace if scale == "linear" else np.geomspace)(low, high, half)
        ]
        return cls(even_times(time, 2 * half - 1), np.array(up + up[-2::-1]), scale)


def _effects(network: Network, gene: int) -> dict[int, bool]:
    """Give the genes that links lead to, nearest first, and whether most of the shortest paths to each raise it."""
    n = len(network.genes)
    signs = np.zeros((n, n))
    signs[network.source, network.target] = np.where(network.activates, 1, -1)
    effects, front, paths = {gene: True}, [gene], np.ones(1)
    while new := [int(g) for g in np.flatnonzero(signs[front].any(axis=0)) if g not in effects]:
        front, paths = new, paths @ signs[np.ix_(front, new)]
        effects |= dict(zip(new, (paths >= 0).tolist(), strict=True))
    return effects
