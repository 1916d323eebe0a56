"""Solve a plan's chunks on threads or a cluster."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.perturb import Perturbation, perturbed
from emtscope.circuits.phenotypes import CLUSTERED_STATES, Phenotypes, find_phenotypes
from emtscope.circuits.plan import Chunk, Plan, Workers
from emtscope.circuits.steady.solver import Solved, solve
from emtscope.core.errors import NotComputableError
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance

# Enough to end the search for states in a network that has hardly any.
_MOST_PILOT_MODELS = 30_000


@dataclass(frozen=True)
class Batch:
    """Some models and their stable states."""

    numbers: np.ndarray
    parameters: np.ndarray | None
    """None once they are in ``files``."""
    solved: Solved
    starts: int
    files: dict[str, bytes]
    """What to append to each file of the results."""

    @property
    def states(self) -> np.ndarray:
        """How many states each model has."""
        return np.bincount(self.solved.model, minlength=len(self.numbers))

    @property
    def unsettled(self) -> np.ndarray:
        """The share of each model's starts that reached no stable state."""
        return (self.starts - np.bincount(self.solved.model, self.solved.reached, len(self.numbers))) / self.starts

    def state_rows(self) -> np.ndarray:
        """Give model, state, basin and the log2 levels."""
        model = self.solved.model
        state = np.arange(len(model)) - np.searchsorted(model, model) + 1
        return np.column_stack([self.numbers[model], state, self.solved.reached / self.starts, self.solved.log2])

    def model_rows(self) -> np.ndarray:
        """Give model, states, unsettled and the parameters."""
        assert self.parameters is not None
        return np.column_stack([self.numbers, self.states, self.unsettled, self.parameters])


Render = Callable[[Batch], dict[str, bytes]]


def solve_plan(
    plan: Plan, perturbations: Sequence[Perturbation], render: Render | None, workers: Workers
) -> Generator[Batch, None, None]:
    """Yield the models in order. ``render`` runs on the workers, since text takes a tenth as long as solving."""
    done, shared = 0, (plan, perturbations, render)
    for batch in map_chunks(_solve_chunk, shared, plan.chunks(), **workers._asdict()):
        done += len(batch.numbers)
        advance("Simulating", done, plan.models)
        yield batch


def first_batches(batches: Iterator[Batch]) -> list[Batch]:
    """Take as many batches as clustering needs. Models are independent, so the first are a random sample."""
    taken, states, models = [], 0, 0
    for batch in batches:
        taken.append(batch)
        states, models = states + len(batch.solved.model), models + len(batch.numbers)
        if states >= CLUSTERED_STATES or models >= _MOST_PILOT_MODELS:
            break
    return taken


def unperturbed_batches(plan: Plan, workers: Workers) -> list[Batch]:
    """Give the models that define the phenotypes of a perturbed run."""
    with closing(solve_plan(plan, (), None, workers)) as batches:
        return first_batches(batches)


def levels_of(batches: Sequence[Batch]) -> np.ndarray:
    """Give the log2 levels of all their states."""
    return np.concatenate([batch.solved.log2 for batch in batches])


def phenotypes_of(network: Network, batches: Sequence[Batch], clusters: int | None) -> tuple[Phenotypes | None, str]:
    """Cluster their states, or say why that cannot be done."""
    try:
        return find_phenotypes(network, levels_of(batches), clusters), ""
    except NotComputableError as error:
        return None, str(error)


def basin_shares(
    phenotypes: Phenotypes, solved: Solved, models: int, starts: int, ignoring: Sequence[int]
) -> np.ndarray:
    """Give each model's share of starts that end in each phenotype. Those that end nowhere are ``OTHER``."""
    reached = np.zeros((models, len(phenotypes.names)))
    np.add.at(reached, (solved.model, phenotypes.of(solved.log2, ignoring)), solved.reached)
    reached[:, -1] = starts - reached[:, :-1].sum(axis=1)
    return reached / starts


def _solve_chunk(shared: tuple[Plan, Sequence[Perturbation], Render | None], chunk: Chunk) -> Batch:
    plan, perturbations, render = shared
    numbers, parameters = plan.models_of(chunk)
    parameters = perturbed(plan.network, parameters, perturbations)
    batch = Batch(
        numbers, parameters, solve(plan.network, parameters, plan.starts, plan.starts_of(chunk)), plan.starts, {}
    )
    return batch if render is None else replace(batch, parameters=None, files=render(batch))
