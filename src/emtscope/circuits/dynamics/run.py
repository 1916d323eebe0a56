"""Run what was asked of a network's dynamics, after its stable states."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import pandas as pd

from emtscope.circuits.dynamics.courses.initial import Initial, read_initial
from emtscope.circuits.dynamics.courses.run import USUAL_POINTS, Courses, course_jobs, run_courses
from emtscope.circuits.dynamics.cycles.run import Cycles
from emtscope.circuits.dynamics.experiment import Experiment
from emtscope.circuits.dynamics.noise.jobs import Schedule
from emtscope.circuits.dynamics.noise.run import Noise, run_noise
from emtscope.circuits.dynamics.request import Request
from emtscope.circuits.dynamics.signals.run import Response, run_signal
from emtscope.circuits.dynamics.signals.signal import Ramp, Signal
from emtscope.circuits.dynamics.tables import Tables
from emtscope.circuits.perturb import Perturbation
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import Plan, Workers
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing


class Summaries(NamedTuple):
    """What the report tells of a run's dynamics; None for what was not asked."""

    cycles: Cycles
    courses: Courses | None = None
    noise: Noise | None = None
    response: Response | None = None
    medians: pd.Series | None = None


@dataclass(frozen=True)
class Programme:
    """A request that has been checked against the network and its models."""

    request: Request
    experiment: Experiment
    initial: Initial | None
    schedule: Schedule | None
    signal: Signal | None
    ramp: Ramp | None

    @classmethod
    def of(cls, request: Request, plan: Plan, perturbations: Sequence[Perturbation]) -> Self:
        """Refuse now whatever would stop the run later."""
        experiment = Experiment.of(plan, perturbations)
        initial = schedule = signal = ramp = None
        for name, time in (("course", request.course), ("ramp", request.ramp)):
            if time is not None:
                experiment.check_time(name, time)
                experiment.check_columns("start", "time")
        if request.from_states is not None:
            initial = read_initial(plan.network, request.from_states)
            next(course_jobs(plan, initial, USUAL_POINTS))
        if request.noisy:
            experiment.check_columns("cell", "noise")
            schedule = Schedule.of(request, experiment)
        if request.signal is not None:
            experiment.check_columns("curve", "signal", "stable", "kind", "ends_stable_state")
            signal = Signal.of(request, experiment)
            if request.ramp is not None:
                ramp = Ramp.of(request.ramp, signal.low, signal.high, request.ramp_scale, request.points)
        return cls(request, experiment, initial, schedule, signal, ramp)

    def run(self, cycles: Cycles, phenotypes: Phenotypes | None, tables: Tables, workers: Workers) -> Summaries:
        """Fill the tables."""
        experiment, asked = replace(self.experiment, phenotypes=phenotypes, as_text=tables.on_disk), self.request
        courses = noise = response = None
        if asked.course is not None:
            courses = run_courses(experiment, asked.course, asked.points, self.initial, tables, workers)
        if self.schedule is not None:
            noise = run_noise(experiment, self.schedule, tables, workers)
        if self.signal is not None:
            response = run_signal(experiment, self.signal, self.ramp, self.initial, tables, workers)
        medians = pd.Series(experiment.medians, pd.Index(experiment.network.genes, name="gene"), name="median")
        return Summaries(cycles, courses, noise, response, medians)


def dynamics_notes(summaries: Summaries) -> Iterator[Note]:
    """Say what the dynamics do not show."""
    _, courses, noise, response, _ = summaries
    if courses is not None and courses.failed:
        yield caution("courses-failed", f"{count(courses.failed, 'course')} needed too many steps, and end in NA.")
    if courses is not None and courses.given is not None and courses.given > courses.count:
        yield Note(
            "starts-unused",
            f"{courses.given - courses.count:,} of the {courses.given:,} given starts belong to models that are not in "
            f"this run. Raise {option('models')} to follow them too.",
        )
    if noise is not None and noise.schedule.anneal:
        yield Note(
            "annealing-is-biased",
            "Additive noise lifts silent genes and so favours some states. Annealing ends where this noise leads, "
            "which need not be the most stable state.",
        )
    elif noise is not None:
        yield from _constant_noise_notes(noise)
    if response is not None:
        lost = f" In {count(response.counts['broken'], 'model')} a curve was lost before it ended."
        yield Note(
            "diagram-may-be-incomplete",
            "The diagrams hold the curves that were found from many starts; others may exist, and more "
            f"{option('starts')} find more.{lost * bool(response.counts['broken'])}",
        )


def _constant_noise_notes(noise: Noise) -> Iterator[Note]:
    limit, mixing = noise.schedule.drowned_above, noise.schedule.informative(noise.mixing)
    if drowning := [f"{level:g}" for level in noise.schedule.levels if level > limit]:
        yield caution(
            "noise-drowns-states",
            f"At noise {listing(drowning)} a typical gene fluctuates by more than its median level, so the cells are "
            f"in no state, and their shares and rates there describe only the noise. Keep {option('noise')} under "
            f"{limit:g}.",
        )
    if len(slow := mixing[mixing["models_stationary"] < noise.multistable]):
        told = [
            f"at noise {row.noise:g}"
            + f" in {noise.multistable - row.models_stationary:,} of {noise.multistable:,} multistable models"
            * (noise.multistable > 1)
            for row in slow.iloc[[0, -1]].drop_duplicates().itertuples()
        ]
        yield caution(
            "not-stationary",
            f"The shares are not stationary {', nor '.join(told)}: cells start in equal numbers in each stable state, "
            f"and switch too seldom to forget that. A longer {option('noise_time')} may help.",
        )
