"""Try every single perturbation on the same models, and measure how the phenotypes' shares of the starts shift.

Shares of distinct states would mislead: a perturbation that drains a state's basin leaves the state there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.circuits.choices import Kind
from emtscope.circuits.perturb import USUAL_FOLD, Perturbation, every_single, forced_genes, perturbed
from emtscope.circuits.phenotypes import Phenotypes, check_clusters, find_phenotypes
from emtscope.circuits.plan import Chunk, ModelOptions, NetworkLike, Plan, plan_of
from emtscope.circuits.steady.batches import levels_of, unperturbed_batches
from emtscope.circuits.steady.ensemble import USUAL_MODELS
from emtscope.circuits.steady.solver import Solved, solve
from emtscope.core.errors import NotComputableError
from emtscope.core.parallel import map_chunks, stop_if_abandoned
from emtscope.core.progress import advance
from emtscope.stats.normal import Z_95

USUAL_SCREEN_MODELS = 1_000
# A few models a chunk would spend more time preparing than solving.
_MOST_RUNS_A_CHUNK = 12


@dataclass(frozen=True)
class Screen:
    """Each phenotype's share of the starts under each perturbation, and its shift with a 95% interval."""

    plan: Plan
    table: pd.DataFrame


def screen_perturbations(
    network: NetworkLike,
    *,
    models: int | None = None,
    screen_kinds: Sequence[Kind] = (),
    screen_fold: float = USUAL_FOLD,
    clusters: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ModelOptions],
) -> Screen:
    """Knock down, over-express and down-express each gene, and remove each link, one at a time.

    Parameters
    ----------
    network, clusters, threads, scheduler, **options
        As for ``simulate``.
    models
        Models for each perturbation; 1,000 by default.
    screen_kinds
        Only these of ``knock-down``, ``over-express``, ``down-express`` and ``remove-link``.
    screen_fold
        By how much over- and down-expression change a gene's production.
    """
    check_clusters(clusters)
    plan = plan_of(network, models, USUAL_SCREEN_MODELS, **options)
    perturbations = every_single(plan.network, screen_kinds, screen_fold)
    usual = unperturbed_batches(plan.drawing(USUAL_MODELS) if models is None else plan, threads, scheduler)
    try:
        phenotypes = find_phenotypes(plan.network, levels_of(usual), clusters)
    except NotComputableError as error:
        raise nothing_to_screen(plan, str(error)) from None
    return run_screen(plan, perturbations, phenotypes, threads, scheduler)


def nothing_to_screen(plan: Plan, why: str) -> NotComputableError:
    """Refuse a screen of a network without phenotypes."""
    return NotComputableError(f"A screen compares phenotypes, and {plan.network.name} has none: {why}.")


def run_screen(
    plan: Plan,
    perturbations: Sequence[Perturbation],
    phenotypes: Phenotypes,
    threads: int | None,
    scheduler: str | None,
) -> Screen:
    """Screen with phenotypes that are already known."""
    sums = np.zeros((len(perturbations), 5, len(phenotypes.names)))
    shared, chunks = (plan, perturbations, phenotypes), plan.chunks(min(len(perturbations), _MOST_RUNS_A_CHUNK))
    for part in map_chunks(_sums, shared, chunks, threads=threads, scheduler=scheduler):
        sums += part
        advance("Screening", round(sums[0, 0].sum()), plan.models)
    share, before, square, states, unsettled = sums.swapaxes(0, 1) / plan.models
    # Models are independent, while a model's starts are not.
    margin = Z_95 * np.sqrt(np.maximum(square - (share - before) ** 2, 0) / (plan.models - 1 or np.nan))
    index = pd.MultiIndex.from_tuples(
        [(one.kind, one.target, name) for one in perturbations for name in phenotypes.names],
        names=["kind", "target", "phenotype"],
    )
    columns = {
        "share": share,
        "unperturbed_share": before,
        "shift": share - before,
        "lower": share - before - margin,
        "upper": share - before + margin,
        "states_per_model": states,
        "unsettled": unsettled,
    }
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
    return Screen(plan, table.assign(label=[one.label for one in perturbations for _ in phenotypes.names]))


def _sums(shared: tuple[Plan, Sequence[Perturbation], Phenotypes], chunk: Chunk) -> np.ndarray:
    """Sum over models: a phenotype's share, that before, and the squared shift; the states; the unsettled share."""
    plan, perturbations, phenotypes = shared
    parameters = plan.models_of(chunk)[1]

    def solved(changes: Sequence[Perturbation]) -> Solved:
        return solve(plan.network, perturbed(plan.network, parameters, changes), plan.starts, plan.starts_of(chunk))

    usual, sums = solved([]), []
    for one in perturbations:
        stop_if_abandoned()
        changed, forced = solved([one]), forced_genes([one])
        after, before = (phenotypes.basin_shares(own, chunk.size, plan.starts, forced) for own in (changed, usual))
        totals = after.sum(axis=0), before.sum(axis=0), ((after - before) ** 2).sum(axis=0)
        sums.append(np.broadcast_arrays(*totals, len(changed.model), chunk.size - changed.reached.sum() / plan.starts))
    return np.array(sums)
