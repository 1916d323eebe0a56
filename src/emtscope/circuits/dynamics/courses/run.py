"""Time courses of all models, from random starts or from given ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.circuits.dynamics.courses.follow import follow
from emtscope.circuits.dynamics.courses.initial import Initial, check_reachable
from emtscope.circuits.dynamics.experiment import Experiment
from emtscope.circuits.dynamics.rates import Rates, rates_of
from emtscope.circuits.dynamics.tables import Part, Tables, level_table, packed
from emtscope.circuits.plan import Chunk, Plan, Stream, Workers
from emtscope.core.errors import InputError
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance
from emtscope.core.spelling import option
from emtscope.core.wording import listing

USUAL_POINTS = 101
AT_REST = 1.01
"""No level of a course at rest changes by this factor in its last tenth, nor at that pace in a lifetime."""
KEPT_COURSES = 40
_LEVELS_A_JOB = 1_000_000
_MOST_A_JOB = 512
_LOOKS = 21


class Job(NamedTuple):
    """A chunk of models; with given starts, the place in it of each start's model, and those starts."""

    chunk: Chunk
    place: np.ndarray
    given: Initial | None

    def labels(self, numbers: np.ndarray, times: np.ndarray) -> dict[str, np.ndarray]:
        """Give the columns that name the rows of its courses."""
        start = {} if self.given is None or self.given.start is None else {"start": self.given.start}
        of_course = {name: np.repeat(column, len(times)) for name, column in {"model": numbers, **start}.items()}
        return of_course | {"time": np.tile(times, len(numbers))}


@dataclass(frozen=True)
class Courses:
    """What is known of all courses, and the first few in full."""

    time: float
    count: int
    at_rest: int
    failed: int
    given: int | None
    """How many starts the user gave."""
    shares: pd.DataFrame | None
    """``time``, ``phenotype`` and ``share``."""
    first: pd.DataFrame


class _Followed(NamedTuple):
    rows: Part
    first: pd.DataFrame
    counts: np.ndarray
    """The courses, those at rest, and those that failed."""
    phenotypes: np.ndarray


def even_times(end: float, points: int) -> np.ndarray:
    """Give times from 0, without the stray last digits of repeated addition."""
    return np.array([float(f"{time:.12g}") for time in np.linspace(0, end, points)])


def course_jobs(plan: Plan, initial: Initial | None, points: int) -> Iterator[Job]:
    """Cut the courses into jobs of bounded size."""
    size = int(np.clip(_LEVELS_A_JOB // (points * len(plan.network.genes) + len(plan.network.source)), 1, _MOST_A_JOB))
    used = 0
    for chunk in plan.chunks_of(size):
        if initial is None:
            yield Job(chunk, np.arange(chunk.size), None)
            continue
        place, rows = initial.of(chunk.numbers)
        for first in range(0, len(rows), size):
            some = rows[first : first + size]
            start = None if initial.start is None else initial.start[some]
            yield Job(chunk, place[first : first + size], Initial(initial.model[some], start, initial.log2[some]))
        used += len(rows)
    if initial is not None and not used:
        raise InputError(
            f"{option('from_states')} has the models {listing(np.unique(initial.model), 3)}, and none of them is in "
            f"this run. Give the {option('parameters')}, or the {option('models')} and the seed, that made them."
        )


def run_courses(
    experiment: Experiment, time: float, points: int | None, initial: Initial | None, tables: Tables, workers: Workers
) -> Courses:
    """Fill the table ``courses``."""
    times, plan = even_times(time, points or USUAL_POINTS), experiment.plan
    counts, phenotypes, first = np.zeros(3, int), 0, list[pd.DataFrame]()
    jobs = course_jobs(plan, initial, len(times))
    for followed in map_chunks(_follow_job, (experiment, times), jobs, **workers._asdict()):
        tables.add("courses", followed.rows)
        first += [followed.first] if counts[0] < KEPT_COURSES else []
        counts, phenotypes = counts + followed.counts, phenotypes + followed.phenotypes
        advance("Following courses", counts[0], plan.models if initial is None else None)
    shares = None
    if experiment.phenotypes is not None and counts[0] > counts[2]:
        index = pd.MultiIndex.from_product([times[_looks(times)], experiment.phenotype_names])
        shares = pd.DataFrame({"share": np.ravel(phenotypes) / (counts[0] - counts[2])}, index)
        shares = shares.reset_index(names=["time", "phenotype"])
    given = None if initial is None else len(initial.model)
    return Courses(time, *counts.tolist(), given, shares, pd.concat(first).head(KEPT_COURSES * len(times)))  # type: ignore[call-arg]


def _looks(times: np.ndarray) -> np.ndarray:
    return np.unique(np.linspace(0, len(times) - 1, _LOOKS).round().astype(int))


def _follow_job(shared: tuple[Experiment, np.ndarray], job: Job) -> _Followed:
    experiment, times = shared
    numbers, parameters = (part[job.place] for part in experiment.models_of(job.chunk))
    network, rates = experiment.network, rates_of(experiment.network, parameters)
    if job.given is None:
        rng = experiment.plan.rng(Stream.COURSES, job.chunk.first * len(network.genes))
        start = rates.log2_middle + rates.log2_reach * (2 * rng.random(rates.log2_reach.shape) - 1)
    else:
        check_reachable(network, rates, numbers, start := job.given.log2)
    log2 = follow(rates, start, times)
    whole = log2[~np.isnan(log2[:, -1, 0])]
    names = len(experiment.phenotype_names)
    phenotypes = [np.bincount(experiment.phenotype_of(whole[:, look]), minlength=names) for look in _looks(times)]
    table = level_table(job.labels(numbers, times), log2, network.genes)
    return _Followed(
        packed(table, as_text=experiment.as_text),
        table.head(KEPT_COURSES * len(times)).copy(),
        np.array([len(log2), _at_rest(rates, times, log2).sum(), len(log2) - len(whole)]),
        np.array(phenotypes),
    )


def _at_rest(rates: Rates, times: np.ndarray, log2: np.ndarray) -> np.ndarray:
    late, n = min(int(0.9 * (len(times) - 1)), len(times) - 2), log2.shape[2]
    lifetimes = np.minimum((times[-1] - times[late]) * rates.constants[:, n : 2 * n], 1)
    with np.errstate(invalid="ignore"):
        still = np.ptp(log2[:, late:], axis=1) < np.log2(AT_REST) * lifetimes
    # A gene that is knocked down decays for ever.
    return (still | np.isinf(rates.log2_middle)).all(axis=1)
