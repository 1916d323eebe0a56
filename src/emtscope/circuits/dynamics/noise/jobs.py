"""Take the cells of some models through every level of noise."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from emtscope.circuits.dynamics.experiment import Experiment
from emtscope.circuits.dynamics.noise.cells import Cells
from emtscope.circuits.dynamics.noise.counts import Counts
from emtscope.circuits.dynamics.noise.normals import STATE_WORDS
from emtscope.circuits.dynamics.rates import rates_of
from emtscope.circuits.dynamics.request import HIGHEST_NOISE, Request, check_within
from emtscope.circuits.dynamics.tables import Part, level_table, packed
from emtscope.circuits.lanes import WIDTH
from emtscope.circuits.plan import Stream
from emtscope.circuits.steady.batches import Batch
from emtscope.core.errors import InputError
from emtscope.core.parallel import chunk_rng
from emtscope.core.spelling import option

STEP = 0.05
"""At most, in lifetimes of the fastest gene."""
COOLING, COOLING_LEVELS = 0.85, 30
DROWNING = 1.5
"""The standard deviation, in medians, at which a gene crosses its thresholds whatever its regulators do."""
_USUAL_TIME, _USUAL_ANNEALING_TIME = 1_000, 50
_USUAL_CELLS_IN_ALL, _FEWEST_USUAL_CELLS = 4_096, 12
# Cells times steps times genes and links: about a second.
_WORK_A_JOB = 6e9
_NUMBERS_A_JOB, _MOST_CELLS_A_JOB = 2_000_000, 8_192


@dataclass(frozen=True)
class Schedule:
    """The noise ``levels``, and the ``time`` that each of a model's ``cells`` spends at each."""

    levels: tuple[float, ...]
    time: float
    cells: int
    anneal: bool
    unscaled: bool
    clip: bool
    look_every: float | None
    drowned_above: float
    """The level past which noise, and not the network, decides where a cell is."""

    @classmethod
    def of(cls, request: Request, experiment: Experiment) -> Self:
        """Fill in the defaults. Annealing cools from a single level, and always ends without noise."""
        levels = list(request.noise or [1.0])
        if request.unscaled_noise and max(levels) > HIGHEST_NOISE * (most := experiment.medians.max()):
            raise InputError(
                f"{option('noise', f'{max(levels):g}')} is over {HIGHEST_NOISE} times every gene's median level (at "
                f"most {most:.3g}), and would leave nothing of the network."
            )
        unit = np.median(experiment.medians) if request.unscaled_noise else 1
        drowned_above = float(f"{DROWNING * unit * np.sqrt(2 * experiment.typical_decay):.2g}")
        if request.anneal:
            cooled = [float(f"{levels[0] * COOLING**i:.6g}") for i in range(COOLING_LEVELS)]
            levels = [*filter(None, levels if len(levels) > 1 else cooled), 0.0]
        time = request.noise_time or (_USUAL_ANNEALING_TIME if request.anneal else _USUAL_TIME) * experiment.pace
        experiment.check_time("noise_time", time)
        if request.look_every is not None:
            check_within("look_every", request.look_every, 0, time / 2)
        cells = request.cells or max(_USUAL_CELLS_IN_ALL // experiment.plan.models, _FEWEST_USUAL_CELLS)
        kind = request.anneal, request.unscaled_noise, request.clip_noise
        return cls(tuple(levels), time, cells, *kind, request.look_every, drowned_above)

    def informative(self, table: pd.DataFrame) -> pd.DataFrame:
        """Keep the rows whose ``noise`` does not drown the states."""
        return table[table["noise"] <= self.drowned_above]


class Model(NamedTuple):
    """A model with its stable states, which may be none."""

    number: int
    parameters: np.ndarray
    states: np.ndarray
    reached: np.ndarray


class Job(NamedTuple):
    """All cells of several models, or some cells of one."""

    models: list[Model]
    cells: range


class Alike(NamedTuple):
    """The models of a job that have equally many states, and what their cells did."""

    place: np.ndarray
    """In the job."""
    phenotype: np.ndarray
    counts: Counts


class Watched(NamedTuple):
    """The result of a job."""

    numbers: np.ndarray
    has_state: np.ndarray
    groups: list[Alike]
    cells: Part
    ends_models: bool


def noise_jobs(experiment: Experiment, schedule: Schedule, batches: Iterable[Batch]) -> Iterator[Job]:
    """Cut solved models into jobs of bounded time and memory."""
    size, levels = len(experiment.network.parameter_names), len(schedule.levels)
    steps = max(levels * schedule.time * max(experiment.fastest, 1 / experiment.pace) / STEP, 1)
    for batch in batches:
        assert batch.parameters is not None
        cuts = np.cumsum(batch.states)[:-1]
        states, reached = np.split(batch.solved.log2, cuts), np.split(batch.solved.reached, cuts)
        models = list(map(Model, batch.numbers.tolist(), batch.parameters, states, reached))
        most = batch.states.max()
        held = size + most * len(experiment.network.genes) + levels * most**2
        room = min(_WORK_A_JOB / (steps * (size / 3 + 8)), _NUMBERS_A_JOB / held, _MOST_CELLS_A_JOB)
        room = max(int(room) // WIDTH, 1) * WIDTH
        together = max(room // schedule.cells, 1)
        for first in range(0, len(models), together):
            for cell in range(0, schedule.cells, room):
                yield Job(models[first : first + together], range(cell, min(cell + room, schedule.cells)))


def watch(shared: tuple[Experiment, Schedule], job: Job) -> Watched:
    """Do a job."""
    experiment, schedule = shared
    rates = rates_of(experiment.network, np.array([model.parameters for model in job.models]), experiment.medians)
    # Powers of two let most models share a step.
    speed = 2 ** np.ceil(np.log2(np.maximum(rates.fastest * experiment.pace, 1))) / experiment.pace
    half_steps = np.ceil(schedule.time / 2 * speed / STEP - 1e-9).clip(1).astype(int)
    kinds = pd.DataFrame({"states": [max(len(model.states), 1) for model in job.models], "steps": half_steps})
    groups, tables = [], []
    for (_, steps), place in kinds.groupby(["states", "steps"]).indices.items():
        models = [job.models[i] for i in place]
        states = np.array([m.states if len(m.states) else [np.log2(experiment.medians)] for m in models])
        phenotype = experiment.phenotype_of(states.reshape(-1, states.shape[2])).reshape(states.shape[:2])
        phenotype[[not len(model.states) for model in models]] = len(experiment.phenotype_names) - 1
        labels, seeds = zip(*(_starts(experiment, schedule, model, job.cells) for model in models), strict=True)
        owner = np.repeat(np.arange(len(models)), len(job.cells))
        start = (rates.of(place), states, owner, np.concatenate(labels), np.concatenate(seeds))
        counts, ends = [], []
        for level, (cells, terms) in zip(
            schedule.levels, _levels(experiment, schedule, start, int(steps)), strict=True
        ):
            counts.append([part.reshape(len(models), -1, *part.shape[1:]).sum(axis=1) for part in terms])
            if not schedule.anneal or level == 0:
                ends.append((level, cells.label, cells.log2))
        groups.append(Alike(place, phenotype, Counts(*(np.stack(part, axis=1) for part in zip(*counts, strict=True)))))
        tables.append(_cell_table(experiment, job, groups[-1], *map(np.array, zip(*ends, strict=True))))
    return Watched(
        np.array([model.number for model in job.models]),
        np.array([len(model.states) > 0 for model in job.models]),
        groups,
        packed(pd.concat(tables).sort_index(kind="stable"), as_text=experiment.as_text),
        job.cells.stop == schedule.cells,
    )


def _starts(experiment: Experiment, schedule: Schedule, model: Model, cells: range) -> tuple[np.ndarray, np.ndarray]:
    """Give each cell's first state and its seed, which depend on no other model."""
    rng = chunk_rng(experiment.plan.seed, Stream.NOISE, abs(model.number))
    offset, states, cell = rng.random(), max(len(model.states), 1), np.array(cells)
    rng.bit_generator.advance(cells.start * STATE_WORDS)  # type: ignore[attr-defined]
    seeds = rng.bit_generator.random_raw((len(cells), STATE_WORDS)) >> np.uint64(32)
    if schedule.anneal and states > 1:
        return np.searchsorted(model.reached.cumsum() / model.reached.sum(), (cell + offset) / schedule.cells), seeds
    return (cell + int(offset * states)) % states, seeds


def _levels(
    experiment: Experiment, schedule: Schedule, start: tuple, half_steps: int
) -> Iterator[tuple[Cells, Counts]]:
    """Yield the cells after each level. Constant noise starts each level afresh, with the same random numbers."""
    rates, cells, step = start[0], None, schedule.time / 2 / half_steps
    every = max(round((schedule.look_every or 0) / step), 1)
    scale = 1 / experiment.medians if schedule.unscaled else np.ones(len(experiment.medians))
    # Noise must not bring back a gene that is knocked down.
    scale = scale * np.isfinite(rates.log2_middle).any(axis=0)
    for level in schedule.levels:
        cells = cells if schedule.anneal and cells else Cells(*start)
        (early, switches), (late, later_switches) = (
            cells.run(level * scale, step, half_steps, clip=schedule.clip, every=every) for _ in range(2)
        )
        yield cells, Counts.of(late, early + late, switches + later_switches)


def _cell_table(
    experiment: Experiment, job: Job, group: Alike, levels: np.ndarray, label: np.ndarray, log2: np.ndarray
) -> pd.DataFrame:
    """Give the cells by model, cell and level, indexed by their model's place in the job."""
    owner = np.repeat(np.arange(len(group.place)), len(job.cells) * len(levels))
    models, label = [job.models[i] for i in group.place], label.T.ravel()
    has_state = np.array([len(model.states) > 0 for model in models])[owner]
    labels = {
        "model": np.array([model.number for model in models])[owner],
        "cell": np.tile(np.repeat(np.array(job.cells) + 1, len(levels)), len(models)),
        "noise": np.resize(levels, len(owner)),
        "state": pd.arrays.IntegerArray(label + 1, ~has_state),
    }
    if experiment.phenotypes is not None:
        labels["phenotype"] = np.array(experiment.phenotype_names, object)[group.phenotype[owner, label]]
    return level_table(labels, log2.swapaxes(0, 1), experiment.network.genes).set_axis(group.place[owner])
