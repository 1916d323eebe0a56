"""Simulate an ensemble of random models of a network (RACIPE)."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.circuits.choices import Scaling
from emtscope.circuits.perturb import Folds, Perturbation, forced_genes, named
from emtscope.circuits.phenotypes import Phenotypes, check_clusters, find_phenotypes
from emtscope.circuits.plan import ModelOptions, NetworkLike, Plan, plan_of
from emtscope.circuits.steady.batches import Batch, Render, first_batches, levels_of, solve_plan, unperturbed_batches
from emtscope.circuits.steady.tally import Tally, model_columns, state_table
from emtscope.core.errors import NotComputableError
from emtscope.core.options import check_choice

USUAL_MODELS = 10_000


@dataclass(frozen=True)
class Ensemble:
    """The stable states of a network's models, and their phenotypes."""

    plan: Plan
    perturbations: tuple[Perturbation, ...]
    scaling: Scaling
    states: pd.DataFrame
    """``model``, ``state``, ``basin`` (the share of starts that end there), then each gene's log2 level."""
    parameters: pd.DataFrame | None
    """``model``, ``states``, ``unsettled`` (the share of starts that end nowhere), then each parameter."""
    multistability: pd.DataFrame
    state_phenotypes: pd.DataFrame | None
    """A row for each row of ``states``; None, like the next two, if ``why_no_phenotypes`` gives a reason."""
    phenotypes: pd.DataFrame | None
    clusters: Phenotypes | None
    why_no_phenotypes: str

    @property
    def levels(self) -> pd.DataFrame:
        """The log2 levels of ``states``."""
        return self.states.iloc[:, 3:]


def simulate(
    network: NetworkLike,
    *,
    models: int | None = None,
    knock_down: Sequence[str] = (),
    over_express: Folds = (),
    down_express: Folds = (),
    remove_link: Sequence[str] = (),
    clusters: int | None = None,
    scaling: Scaling = "nci60-balanced",
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[ModelOptions],
) -> Ensemble:
    """Draw random models of a gene network, find their stable states, and cluster those into phenotypes.

    Parameters
    ----------
    network
        ``"emt26"``, a ``.topo`` file, or a table of source, target and type (1 activates, 2 inhibits).
    models
        10,000 by default, or all those of ``parameters``.
    knock_down, over_express, down_express
        Genes; the last two also as ``{gene: fold}``, the default fold being 10.
    remove_link
        Links, as ``"SOURCE:TARGET"``.
    clusters
        How many phenotypes to look for.
    scaling
        How levels are put on the scale of the EMT metric.
    threads, scheduler
        How many threads to use, or the address of a Dask scheduler.
    **options
        ``starts`` (200), ``seed``; the ranges ``production``, ``degradation``, ``hill`` and ``fold``, and ``shrink``;
        or instead a ``.prs`` file of ``ranges``, or a file of ``parameters`` to replay.
    """
    plan = plan_of(network, models, USUAL_MODELS, **options)
    perturbations = named(plan.network, knock_down, over_express, down_express, remove_link)
    states, parameters, labels = [], [], []

    def keep(batch: Batch, labelled: pd.DataFrame | None) -> None:
        states.append(batch.state_rows())
        parameters.append(batch.model_rows())
        labels.append(labelled)

    summary = run_ensemble(plan, perturbations, clusters, scaling, threads, scheduler, None, keep)
    whole = {
        "states": state_table(plan.network, states),
        "parameters": pd.DataFrame(np.concatenate(parameters), columns=model_columns(plan.network)).astype(
            {"model": int, "states": int}
        ),
        "state_phenotypes": None if summary.clusters is None else pd.concat(labels, ignore_index=True),
    }
    return Ensemble(**(vars(summary) | whole))


def run_ensemble(
    plan: Plan,
    perturbations: Sequence[Perturbation],
    clusters: int | None,
    scaling: Scaling,
    threads: int | None,
    scheduler: str | None,
    render: Render | None,
    receive: Callable[[Batch, pd.DataFrame | None], None],
) -> Ensemble:
    """Hand each batch and its states' phenotypes to ``receive``; the result keeps only the first states.

    Phenotypes are always those of the unperturbed network, so that a perturbation changes their shares and not what
    their names mean.
    """
    check_clusters(clusters)
    check_choice("scaling", scaling, Scaling)
    with closing(solve_plan(plan, perturbations, render, threads, scheduler)) as batches:
        head = [] if perturbations else first_batches(batches)
        usual = head or unperturbed_batches(plan, threads, scheduler)
        try:
            found, why_not = find_phenotypes(plan.network, levels_of(usual), clusters), ""
        except NotComputableError as error:
            found, why_not = None, str(error)
        forced = forced_genes(perturbations)
        tally = Tally(plan.network, found, forced, scaling)
        for batch in chain(head, batches):
            receive(batch, tally.add(batch))
    (states, labels), signatures = tally.sample(), tally.signatures()
    if found is not None and signatures is not None and perturbations:
        places = found.of(levels_of(usual), forced)
        basins = np.concatenate([found.basin_shares(b.solved, len(b.numbers), b.starts, forced) for b in usual])
        signatures.insert(3, "unperturbed_share", pd.Series(np.bincount(places, None, len(found.names)) / len(places)))
        signatures.insert(5, "unperturbed_basin_share", pd.Series(basins.mean(axis=0)))
    return Ensemble(
        plan, tuple(perturbations), scaling, states, None, tally.multistability(), labels, signatures, found, why_not
    )
