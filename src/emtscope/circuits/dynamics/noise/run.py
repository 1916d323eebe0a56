"""Noisy cells of all models: their shares of the states, and their rates of switching."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.circuits.dynamics.experiment import Experiment
from emtscope.circuits.dynamics.noise.counts import Counts, long_table
from emtscope.circuits.dynamics.noise.jobs import Alike, Schedule, Watched, noise_jobs, watch
from emtscope.circuits.dynamics.tables import Tables
from emtscope.circuits.plan import Workers
from emtscope.circuits.steady.batches import solve_plan
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance


@dataclass(frozen=True)
class Noise:
    """What noise did to all models together."""

    schedule: Schedule
    multistable: int
    mixing: pd.DataFrame
    """For each level, how many multistable models had a cell switch, and how many have stationary shares."""
    shares: pd.DataFrame | None
    rates: pd.DataFrame | None
    """By phenotype, with errors across models; for a single model by state, with errors across cells."""
    phenotype_of: dict[str, str]
    """For each name in those two tables."""


def run_noise(experiment: Experiment, schedule: Schedule, tables: Tables, workers: Workers) -> Noise:
    """Fill the tables ``noisy_cells``, ``state_shares`` and ``switching``."""
    plan, names, levels = experiment.plan, experiment.phenotype_names, np.array(schedule.levels)
    pooled, mixing, multistable, done = None, np.zeros((2, len(levels)), int), 0, 0
    phenotype_of = {name: name for name in names}
    with closing(solve_plan(plan, experiment.perturbations, None, workers)) as batches:
        results = map_chunks(
            watch, (experiment, schedule), noise_jobs(experiment, schedule, batches), **workers._asdict()
        )
        for watched in _whole_models(results, tables):
            parts = [_model_tables(experiment, schedule, watched, group) for group in watched.groups]
            for name, rows in zip(("state_shares", "switching"), zip(*parts, strict=True), strict=True):
                tables.add(name, pd.concat([part for part in rows if len(part)] or rows[:1]).sort_index(kind="stable"))
            for group in watched.groups:
                own = group.counts.regrouped(group.phenotype, len(names))
                pooled = own if pooled is None else pooled.plus(own)
                if group.phenotype.shape[1] > 1:
                    switched = group.counts.rate_columns()["switches"].any(axis=(2, 3))
                    mixing += [switched.sum(axis=0), group.counts.stationary(schedule.time / 2).sum(axis=0)]
                    multistable += len(group.place)
            advance("Following noisy cells", done := done + len(watched.numbers), plan.models)
    if plan.models == 1 and watched.has_state[0]:
        pooled, known = Counts(*(part[0] for part in group.counts)), experiment.phenotypes is not None
        phenotype_of = {f"state {i + 1}" + f" ({names[p]})" * known: names[p] for i, p in enumerate(group.phenotype[0])}
    mixed = pd.DataFrame({"noise": levels, "models_switching": mixing[0], "models_stationary": mixing[1]})
    if pooled is None or len(phenotype_of) < 2:
        return Noise(schedule, multistable, mixed, None, None, {})
    shown = np.array(list(phenotype_of), object)
    shares = long_table({"noise": levels[:, None], "phenotype": shown, **pooled.share_columns()})
    rates = long_table({"noise": levels[:, None, None], "from": shown[:, None], "to": shown, **pooled.rate_columns()})
    rates = rates[(rates["from"] != rates["to"]) & (rates["time"] > 0)].reset_index(drop=True)
    shares = shares.merge(mixed.assign(multistable_models=multistable), on="noise")
    return Noise(schedule, multistable, mixed, shares, rates, phenotype_of)


def _whole_models(results: Iterable[Watched], tables: Tables) -> Iterator[Watched]:
    """Save the cells, and add up the jobs among which one model's were shared."""
    begun = None
    for watched in results:
        tables.add("noisy_cells", watched.cells)
        if begun is not None:
            (group,) = watched.groups
            watched.groups[0] = group._replace(counts=begun.plus(group.counts))
        begun = None if watched.ends_models else watched.groups[0].counts
        if watched.ends_models:
            yield watched


def _model_tables(
    experiment: Experiment, schedule: Schedule, watched: Watched, group: Alike
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the rows of each state and of each pair of states, indexed by their model's place in the job."""
    state = np.arange(group.phenotype.shape[1]) + 1
    phenotype = np.array(experiment.phenotype_names, object)[group.phenotype][:, None]
    known, place = experiment.phenotypes is not None, group.place[:, None, None]
    of_model = {"place": place, "model": watched.numbers[place], "noise": np.array(schedule.levels)[:, None]}
    stationary = group.counts.stationary(schedule.time / 2)[..., None] if len(state) > 1 else np.array(None)
    shares = long_table(
        of_model
        | {"state": state}
        | ({"phenotype": phenotype} if known else {})
        | group.counts.share_columns()
        | {"stationary": stationary}
    ).astype({"stationary": "boolean"})
    rates = long_table(
        {name: column[..., None] for name, column in of_model.items()}
        | {"from": state[:, None], "to": state}
        | ({"from_phenotype": phenotype[..., None], "to_phenotype": phenotype[:, :, None]} if known else {})
        | group.counts.rate_columns()
    )
    return (
        shares[watched.has_state[shares["place"]]].set_index("place"),
        rates[rates["from"] != rates["to"]].set_index("place"),
    )
