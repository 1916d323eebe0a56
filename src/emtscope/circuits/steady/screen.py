"""Try every single perturbation on the same models, and measure how the phenotypes' shares of the starts shift.

Shares of distinct states would mislead: a perturbation that drains a state's basin leaves the state there.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.circuits.notes import notes_on
from emtscope.circuits.perturb import USUAL_FOLD, Perturbation, every_single, forced_genes, perturbed
from emtscope.circuits.phenotypes import Phenotypes, check_clusters
from emtscope.circuits.plan import USUAL_MODELS, Chunk, ModelOptions, NetworkLike, Plan, Workers, plan_of
from emtscope.circuits.steady.batches import basin_shares, phenotypes_of, unperturbed_batches
from emtscope.circuits.steady.solver import Solved, solve
from emtscope.core.errors import NotComputableError
from emtscope.core.parallel import map_chunks, stop_if_abandoned
from emtscope.core.progress import advance
from emtscope.core.public import public
from emtscope.report.result import Result
from emtscope.stats.normal import Z_95

USUAL_SCREEN_MODELS = 1_000
# A few models a chunk would spend more time preparing than solving.
_MOST_RUNS_A_CHUNK = 12


@dataclass(frozen=True)
class Screen(
    Result, command="screen", title="Screen of perturbations", presenter="emtscope.circuits.steady.report:screen_report"
):
    """The result of ``screen_perturbations``.

    Attributes
    ----------
    table
        By ``kind``, ``target`` and ``phenotype``: the ``share`` of the starts that end there, the
        ``unperturbed_share``, and the ``shift`` with its 95% interval from ``lower`` to ``upper``.
    plan, clusters
        The models that every perturbation was tried on, and the phenotypes of the unperturbed network.
    """

    plan: Plan
    clusters: Phenotypes
    table: pd.DataFrame


@public
def screen_perturbations(
    network: NetworkLike,
    *,
    models: int | None = None,
    screen_kinds: Sequence[str] = (),
    screen_fold: float = USUAL_FOLD,
    clusters: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ModelOptions],
) -> Screen:
    """Knock down, over-express and down-express each gene, and remove each link, one at a time.

    This gives the screen of ``simulate(screen=True)`` without the unperturbed states.

    Parameters
    ----------
    network
        ``"emt26"``, a ``.topo`` file, or a table of source, target and type (1 activates, 2 inhibits).
    models, starts
        How many models for each perturbation, and initial conditions of each; by default 1,000 and 200.
    production, degradation, hill, fold, shrink
        The lowest and highest value of each kind of parameter, and the share of that width to keep.
    ranges, parameters
        Instead, each parameter's range, or models to replay, as files or as tables of an ensemble.
    screen_kinds
        Only these of ``knock-down``, ``over-express``, ``down-express`` and ``remove-link``.
    screen_fold
        By how much over- and down-expression change a gene's production.
    clusters
        How many phenotypes to look for.

    Returns
    -------
    Screen
        How far each perturbation shifts each phenotype's share of the starts.

    Examples
    --------
    >>> screen = emtscope.screen_perturbations("emt26", models=200, starts=16, screen_kinds="knock-down")
    >>> largest = screen.table.nlargest(5, "shift")
    """
    check_clusters(clusters)
    plan, workers = plan_of(network, models, USUAL_SCREEN_MODELS, options), Workers(threads, scheduler)
    perturbations = every_single(plan.network, screen_kinds, screen_fold)
    unperturbed = unperturbed_batches(plan.drawing(USUAL_MODELS) if models is None else plan, workers)
    return run_screen(plan, perturbations, *phenotypes_of(plan.network, unperturbed, clusters), workers)


def run_screen(
    plan: Plan, perturbations: Sequence[Perturbation], phenotypes: Phenotypes | None, why_none: str, workers: Workers
) -> Screen:
    """Screen with the phenotypes that were found."""
    if phenotypes is None:
        raise NotComputableError(f"A screen compares phenotypes, and {plan.network.name} has none: {why_none}.")
    sums = np.zeros((len(perturbations), 5, len(phenotypes.names)))
    shared, chunks = (plan, perturbations, phenotypes), plan.chunks(min(len(perturbations), _MOST_RUNS_A_CHUNK))
    for part in map_chunks(_sums, shared, chunks, **workers._asdict()):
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
    table["label"] = [one.label for one in perturbations for _ in phenotypes.names]
    return Screen(plan, phenotypes, table, notes=tuple(notes_on(plan, phenotypes, screened=perturbations)))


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
        after, before = (basin_shares(phenotypes, own, chunk.size, plan.starts, forced) for own in (changed, usual))
        totals = after.sum(axis=0), before.sum(axis=0), ((after - before) ** 2).sum(axis=0)
        sums.append(np.broadcast_arrays(*totals, len(changed.model), chunk.size - changed.reached.sum() / plan.starts))
    return np.array(sums)
