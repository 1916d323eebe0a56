"""The response of all models to a signal."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.circuits.dynamics.courses.initial import Initial
from emtscope.circuits.dynamics.courses.run import course_jobs
from emtscope.circuits.dynamics.experiment import Experiment
from emtscope.circuits.dynamics.signals.jobs import NO_STATE, Example, examine, ramp_rows
from emtscope.circuits.dynamics.signals.signal import Ramp, Signal
from emtscope.circuits.dynamics.tables import Tables
from emtscope.circuits.lanes import WIDTH
from emtscope.circuits.plan import Workers
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance


class Drawn(NamedTuple):
    """One model's rows of the tables ``branches`` and ``ramps``."""

    branches: pd.DataFrame
    ramp: pd.DataFrame | None


@dataclass(frozen=True)
class Response:
    """What the signal did to all models together."""

    signal: Signal
    ramp: Ramp | None
    outcomes: Counter[str]
    counts: Counter[str]
    """Models with ``hysteresis``, with ``folds``, with ``hopf_points``, with a ``broken`` curve, and ``reversed``."""
    switched: pd.DataFrame
    """The share of the models that are switched at each ``signal``, on the way ``up`` and on the way ``down``."""
    example: Drawn | None
    last: pd.Series
    """The last row of ``hysteresis``, which tells all when there is one model."""


def run_signal(
    experiment: Experiment, signal: Signal, ramp: Ramp | None, initial: Initial | None, tables: Tables, workers: Workers
) -> Response:
    """Fill the tables ``branches``, ``folds``, ``hysteresis`` and ``ramps``."""
    plan, outcomes, counts = experiment.plan, Counter[str](), Counter[str]()
    switched, examples = np.zeros((2, len(signal.grid))), list[Example]()
    for examined in map_chunks(examine, (experiment, signal), plan.chunks_of(WIDTH), **workers._asdict()):
        for name in ("branches", "folds", "hysteresis"):
            tables.add(name, getattr(examined, name))
        outcomes.update(examined.hysteresis["outcome"])
        counts.update((examined.hysteresis[["hysteresis", "folds", "hopf_points"]] > 0).sum().to_dict())
        counts.update(broken=examined.broken, reversed=examined.reversed)
        switched += examined.switched
        examples = sorted([*examples, *filter(None, [examined.example])], key=lambda one: one.merit, reverse=True)[:1]
        advance("Following the signal", outcomes.total(), plan.models)
    example = Drawn(examples[0].branches, None) if examples else None
    if ramp is not None:
        jobs = course_jobs(plan, initial, len(ramp.times))
        for rows in map_chunks(ramp_rows, (experiment, signal, ramp), jobs, **workers._asdict()):
            tables.add("ramps", rows)
        if example is not None:
            example = example._replace(
                ramp=_ramp_of(experiment, signal, ramp, initial, example.branches["model"].iloc[0])
            )
    up, down = switched / (outcomes.total() - outcomes[NO_STATE] or np.nan)
    shares = pd.DataFrame({"signal": signal.grid, "up": up, "down": down})
    return Response(signal, ramp, outcomes, counts, shares, example, examined.hysteresis.iloc[-1])


def _ramp_of(
    experiment: Experiment, signal: Signal, ramp: Ramp, initial: Initial | None, number: int
) -> pd.DataFrame | None:
    """Follow one model's first ramp again, which is quicker than finding it in a large file."""
    for job in course_jobs(experiment.plan, initial, len(ramp.times)):
        if len(own := np.flatnonzero(job.chunk.numbers[job.place] == number)[:1]):
            given = job.given and Initial(job.given.model[own], None, job.given.log2[own])
            job = job._replace(place=job.place[own], given=given)
            return ramp_rows((replace(experiment, as_text=False), signal, ramp), job)
    return None
