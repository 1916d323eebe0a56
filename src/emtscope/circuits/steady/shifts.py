"""How far perturbations shift the phenotypes' shares of the starts, in the same models with and without them.

Shares of distinct states would mislead: a perturbation that drains a state's basin leaves the state there.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.circuits.perturb import Perturbation, forced_genes, perturbed
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import Chunk, Plan, Workers
from emtscope.circuits.steady.solver import Solved, solve
from emtscope.core.parallel import map_chunks, stop_if_abandoned
from emtscope.core.progress import advance
from emtscope.stats.normal import Z_95

PAIRED_MODELS = 1_000
Runs = Sequence[Sequence[Perturbation]]
# A few models a chunk would spend more time preparing than solving.
_MOST_RUNS_A_CHUNK = 12


def run_pairs(plan: Plan, runs: Runs, phenotypes: Phenotypes, workers: Workers, task: str) -> pd.DataFrame:
    """Give a row for each run and phenotype, in that order."""
    sums, chunks = np.zeros((len(runs), 5, len(phenotypes.names))), plan.chunks(min(len(runs), _MOST_RUNS_A_CHUNK))
    for part in map_chunks(_sums, (plan, runs, phenotypes), chunks, **workers._asdict()):
        sums += part
        advance(task, round(sums[0, 0].sum()), plan.models)
    return shifts_of(sums, plan.models, phenotypes)


def paired_sums(
    phenotypes: Phenotypes, changed: Solved, usual: Solved, models: int, starts: int, forced: Sequence[int]
) -> np.ndarray:
    """Sum over models: a phenotype's share, that before, and the squared shift; the states; the unsettled share."""
    after, before = (_basin_shares(phenotypes, own, models, starts, forced) for own in (changed, usual))
    totals = after.sum(axis=0), before.sum(axis=0), ((after - before) ** 2).sum(axis=0)
    return np.array(np.broadcast_arrays(*totals, len(changed.model), models - changed.reached.sum() / starts))


def shifts_of(sums: np.ndarray, models: int, phenotypes: Phenotypes) -> pd.DataFrame:
    """Turn each run's ``paired_sums`` into shares, and shifts with 95% intervals."""
    share, before, square, states, unsettled = sums.swapaxes(0, 1) / models
    # Models are independent, while a model's starts are not.
    margin = Z_95 * np.sqrt(np.maximum(square - (share - before) ** 2, 0) / (models - 1 or np.nan))
    columns = {
        "phenotype": np.tile(phenotypes.names, len(sums)),
        "share": share,
        "unperturbed_share": before,
        "shift": share - before,
        "lower": share - before - margin,
        "upper": share - before + margin,
        "states_per_model": states,
        "unsettled": unsettled,
    }
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def _basin_shares(
    phenotypes: Phenotypes, solved: Solved, models: int, starts: int, ignoring: Sequence[int]
) -> np.ndarray:
    """Give each model's share of starts that end in each phenotype. Those that end nowhere are ``OTHER``."""
    reached = np.zeros((models, len(phenotypes.names)))
    np.add.at(reached, (solved.model, phenotypes.of(solved.log2, ignoring)), solved.reached)
    reached[:, -1] = starts - reached[:, :-1].sum(axis=1)
    return reached / starts


def _sums(shared: tuple[Plan, Runs, Phenotypes], chunk: Chunk) -> np.ndarray:
    plan, runs, phenotypes = shared
    parameters = plan.models_of(chunk)[1]

    def solved(changes: Sequence[Perturbation]) -> Solved:
        stop_if_abandoned()
        return solve(plan.network, perturbed(plan.network, parameters, changes), plan.starts, plan.starts_of(chunk))

    usual = solved([])
    return np.array(
        [paired_sums(phenotypes, solved(run), usual, chunk.size, plan.starts, forced_genes(run)) for run in runs]
    )
