"""Try every single perturbation on the same models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd

from emtscope.circuits.notes import notes_on
from emtscope.circuits.perturb import USUAL_FOLD, Perturbation, every_single
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import ModelOptions, NetworkLike, Plan, Workers, plan_of
from emtscope.circuits.steady.naming import phenotypes_for
from emtscope.circuits.steady.shifts import PAIRED_MODELS, run_pairs
from emtscope.core.errors import NotComputableError
from emtscope.core.public import public
from emtscope.report.result import Result

USUAL_SCREEN_MODELS = PAIRED_MODELS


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
    e_genes: Sequence[str] = (),
    m_genes: Sequence[str] = (),
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ModelOptions],
) -> Screen:
    """Knock down, over-express and down-express each gene, and remove each link, one at a time.

    This gives the screen of ``simulate(screen=True)`` without the unperturbed states.

    Parameters
    ----------
    network
        A name from ``list_networks``, a ``.topo`` file, or a table of source, target and type.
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
    clusters, e_genes, m_genes
        How many phenotypes to look for, and the genes at the two ends of the axis that names them.

    Returns
    -------
    Screen
        How far each perturbation shifts each phenotype's share of the starts.

    Examples
    --------
    >>> screen = emtscope.screen_perturbations("emt26", models=200, starts=16, screen_kinds="knock-down")
    >>> largest = screen.table.nlargest(5, "shift")
    """
    plan, workers = plan_of(network, models, USUAL_SCREEN_MODELS, options), Workers(threads, scheduler)
    perturbations = every_single(plan.network, screen_kinds, screen_fold)
    found = phenotypes_for(plan, workers, clusters=clusters, e_genes=e_genes, m_genes=m_genes)
    return run_screen(plan, perturbations, *found, workers)


def run_screen(
    plan: Plan, perturbations: Sequence[Perturbation], phenotypes: Phenotypes | None, why_none: str, workers: Workers
) -> Screen:
    """Screen with the phenotypes that were found."""
    if phenotypes is None:
        raise NotComputableError(f"A screen compares phenotypes, and {plan.network.name} has none: {why_none}.")
    table = run_pairs(plan, [[one] for one in perturbations], phenotypes, workers, "Screening")
    rows = [one for one in perturbations for _ in phenotypes.names]
    table.insert(0, "kind", [one.kind for one in rows])
    table.insert(1, "target", [one.target for one in rows])
    table["label"] = [one.label for one in rows]
    return Screen(plan, phenotypes, table, notes=tuple(notes_on(plan, phenotypes, screened=perturbations)))
