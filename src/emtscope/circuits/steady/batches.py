"""Solve a plan's chunks on threads or a cluster."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from emtscope.circuits.perturb import Perturbation, perturbed
from emtscope.circuits.plan import Chunk, Plan, Workers
from emtscope.circuits.steady.solver import Solved, solve
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance

CONTROL_MODELS = 10_000
"""So many models of a perturbed run are solved unperturbed too."""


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
    unsettled_parameters: np.ndarray | None = None
    """Those of the models with unsettled starts, which stay for the search for limit cycles."""
    control: Solved | None = None
    """The states of the same models without the perturbations."""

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


def _solve_chunk(shared: tuple[Plan, Sequence[Perturbation], Render | None], chunk: Chunk) -> Batch:
    plan, perturbations, render = shared
    numbers, parameters = plan.models_of(chunk)
    control = None
    if perturbations and chunk.first < CONTROL_MODELS:
        control = solve(plan.network, parameters, plan.starts, plan.starts_of(chunk))
    parameters = perturbed(plan.network, parameters, perturbations)
    solved = solve(plan.network, parameters, plan.starts, plan.starts_of(chunk))
    batch = Batch(numbers, parameters, solved, plan.starts, {}, control=control)
    batch = replace(batch, unsettled_parameters=parameters[batch.unsettled > 0])
    return batch if render is None else replace(batch, parameters=None, files=render(batch))
