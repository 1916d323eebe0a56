"""The models under study, with the scales of level and time by which noise and signals are measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from emtscope.circuits.dynamics.rates import rates_of
from emtscope.circuits.network import Network
from emtscope.circuits.perturb import Perturbation, forced_genes, perturbed
from emtscope.circuits.phenotypes import OTHER, Phenotypes
from emtscope.circuits.plan import Chunk, Plan
from emtscope.circuits.ranges import Spans, half_functional_ranges, median_levels
from emtscope.core.errors import InputError
from emtscope.core.spelling import option

MOST_LIFETIMES = 1_000_000
"""Of the fastest gene, in any one stretch of time."""
_PILOT_NUMBERS, _MOST_PILOT_MODELS = 400_000, 1_000
_USUAL_SLOWEST = Spans().degradation[0]
_SLACK = 1.25


@dataclass(frozen=True)
class Experiment:
    """What every worker needs to know."""

    plan: Plan
    perturbations: tuple[Perturbation, ...]
    medians: np.ndarray
    pace: float
    """The power of ten by which default times are stretched; 1 for the default degradation rates."""
    fastest: float
    """The highest degradation rate of the first models."""
    typical_decay: float
    """The median degradation rate."""
    phenotypes: Phenotypes | None = None
    as_text: bool = False

    @classmethod
    def of(cls, plan: Plan, perturbations: Sequence[Perturbation]) -> Self:
        """Take the scales from the ranges, or from the first models of a replay, however many of them are run."""
        network, size = plan.network, _PILOT_NUMBERS // len(plan.network.parameter_names)
        pilot = plan.first_models(min(max(size, 1), _MOST_PILOT_MODELS))
        typical = pilot if plan.ranges is None else plan.ranges.to_numpy().T
        medians = _medians(network, plan.spans, typical)
        decay = network.split(typical)[1]
        pace = 10 ** np.ceil(np.log10(_USUAL_SLOWEST / decay.min()) - 1e-9)
        fastest = rates_of(network, pilot).fastest.max()
        return cls(plan, tuple(perturbations), medians, float(pace), fastest, float(np.median(decay * network.speed)))

    @property
    def network(self) -> Network:
        """The network."""
        return self.plan.network

    @property
    def phenotype_names(self) -> tuple[str, ...]:
        """The last is always ``OTHER``."""
        return (OTHER,) if self.phenotypes is None else self.phenotypes.names

    def phenotype_of(self, log2: np.ndarray) -> np.ndarray:
        """Give each row's place in ``phenotype_names``."""
        if self.phenotypes is None or not len(log2):
            return np.zeros(len(log2), int)
        return self.phenotypes.of(log2, forced_genes(self.perturbations))

    def models_of(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """Give the numbers and the perturbed parameters of a chunk's models."""
        numbers, parameters = self.plan.models_of(chunk)
        return numbers, perturbed(self.network, parameters, self.perturbations)

    def check_time(self, name: str, time: float) -> None:
        """Refuse a time that would take hours for a single model."""
        if time * self.fastest > MOST_LIFETIMES:
            raise InputError(
                f"{option(name, f'{time:g}')} is over {MOST_LIFETIMES:,} lifetimes of the fastest gene, which is "
                f"degraded at a rate of {self.fastest:.3g}. Give at most {MOST_LIFETIMES / self.fastest:.2g}."
            )

    def check_columns(self, *columns: str) -> None:
        """Refuse a gene that has the name of one of a table's other columns."""
        if taken := [gene for gene in self.network.genes if gene in columns]:
            raise InputError(
                f"{self.network.name} has a gene called '{taken[0]}', the name of a column of the results. Rename it."
            )


def _medians(network: Network, spans: Spans, typical: np.ndarray) -> np.ndarray:
    """Give the medians of the spans if the thresholds were drawn about them, and else the middle of the thresholds."""
    usual, ends = median_levels(network, spans), half_functional_ranges(network, spans).to_numpy().T
    production, degradation, threshold, *_ = network.split(typical)
    least, most = network.split(ends)[2]
    if ((least / _SLACK <= threshold) & (threshold <= most * _SLACK)).all():
        return usual
    targets = np.bincount(network.source, minlength=len(usual))
    about = np.bincount(network.source, threshold.mean(axis=0), len(usual)) / np.maximum(targets, 1)
    # A gene that regulates none has no thresholds.
    made, lost = (part.mean(axis=0) for part in network.split(ends)[:2])
    scale = production.mean(axis=0) / made * lost / degradation.mean(axis=0)
    return np.where(targets > 0, about, usual * np.where(scale > 0, scale, 1))
