"""Decide what a run's phenotypes are, so that any state of its network can be given one.

They are defined on a reference ensemble that depends only on the network and its ranges. So a name means the same
under any seed, any number of models or starts, any perturbation, and for any chosen models that are replayed.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.circuits.given import given_models, given_ranges
from emtscope.circuits.node_names import stated_sides
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import USUAL_STARTS, Chunk, Plan, Workers
from emtscope.circuits.ranges import Spans, half_functional_ranges
from emtscope.circuits.sorting.axis import axis_genes, find_axis, reversals
from emtscope.circuits.sorting.emt26 import PAPER_CLUSTERS, has_paper_markers
from emtscope.circuits.sorting.shipped import shipped_tree
from emtscope.circuits.sorting.tree import check_clusters, find_tree
from emtscope.circuits.steady.solver import solve
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import caution
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance

FEWEST_STATES, _ENOUGH_STATES = 50, 1_000
_STARTS = 64
# The most models, and the most models times links and genes. Only a large network's own run can raise the latter.
_FOR_AXIS, _FOR_TREE, _FOR_LARGE = (10_000, 400_000), (1_500, 100_000), 1_000
_CHECKED_MODELS, _LEEWAY = 200, 2
# RACIPE samples its thresholds' ranges, so those that it saves are the usual ones only to within this.
_RACIPES_NOISE = 0.15


def phenotypes_for(
    plan: Plan,
    workers: Workers,
    *,
    clusters: int | None = None,
    e_genes: Sequence[str] = (),
    m_genes: Sequence[str] = (),
) -> tuple[Phenotypes | None, str]:
    """Give the phenotypes of the unperturbed network, or say why it has none."""
    check_clusters(clusters)
    network, stated = plan.network, stated_sides(plan.network, e_genes, m_genes)
    ranges = plan.ranges if plan.ranges is not None else _ranges_of_replay(plan)
    if stated is None and has_paper_markers(network) and clusters in (None, PAPER_CLUSTERS):
        clusters, tree = PAPER_CLUSTERS, shipped_tree(network)
        usual = half_functional_ranges(network, Spans())
        if tree is not None and ranges is not None and np.allclose(ranges, usual, rtol=_RACIPES_NOISE, atol=0):
            return tree, ""
    try:
        return _fitted(plan, ranges, stated, clusters, workers), ""
    except NotComputableError as error:
        return None, str(error)


def _fitted(
    plan: Plan, ranges: pd.DataFrame | None, stated: np.ndarray | None, clusters: int | None, workers: Workers
) -> Phenotypes:
    """Cut the axis from E to M in two or three; or, without one or for more, cluster the states."""
    network = plan.network
    side, paper = axis_genes(network) if stated is None else stated, has_paper_markers(network)
    on_axis = side is not None and (clusters or 3) <= 3
    most, work = _FOR_AXIS if on_axis or paper else _FOR_TREE
    models = min(most, max(work // (len(network.genes) + len(network.source)), min(plan.models, _FOR_LARGE)))
    if ranges is None:
        reference = replace(plan, models=min(plan.models, models), seed=0)
    else:
        # The paper's small clusters are of states that few starts reach.
        reference = Plan(network, models, USUAL_STARTS if paper else _STARTS, 0, ranges, None)
    log2 = levels_of(reference, workers)
    if not np.isfinite(log2).all():
        raise NotComputableError("the given parameters already knock a gene down, so they cannot define any")
    if len(log2) < FEWEST_STATES:
        raise NotComputableError(f"they need {FEWEST_STATES} stable states and there are {len(log2)}")
    axis = None if side is None else find_axis(log2, side, hybrid=clusters != 2)
    found = axis if axis is not None and on_axis else find_tree(network, log2, clusters, axis)
    notes = [*(() if axis is None or stated is None else reversals(network, axis)), *found.notes]
    if ranges is None:
        text = (
            "The replayed parameters lie outside the usual ranges, so the phenotypes are defined on these models "
            "alone. If they are a selection, put their run's .prs file or ranges.tsv beside them."
        )
        notes.append(caution("own-reference", text))
    if found.states < _ENOUGH_STATES:
        notes.append(caution("few-states", f"The phenotypes rest on only {found.states:,} states."))
    return replace(found, notes=tuple(notes))


def levels_of(plan: Plan, workers: Workers) -> np.ndarray:
    """Give the log2 levels of all the stable states of a plan."""
    parts = []
    for done, part in map_chunks(_levels_of_chunk, plan, plan.chunks(), **workers._asdict()):
        advance("Defining the phenotypes", done, plan.models)
        parts.append(part)
    return np.concatenate(parts)


def _levels_of_chunk(plan: Plan, chunk: Chunk) -> tuple[int, np.ndarray]:
    return chunk.first + chunk.size, solve(
        plan.network, plan.models_of(chunk)[1], plan.starts, plan.starts_of(chunk)
    ).log2


def _ranges_of_replay(plan: Plan) -> pd.DataFrame | None:
    """Give the ranges that replayed models can have come from: those saved beside them, or else the usual ones."""
    assert plan.replayed is not None
    network, candidates = plan.network, [half_functional_ranges(plan.network, Spans())]
    if not isinstance(plan.replayed, pd.DataFrame):
        path = Path(plan.replayed)
        run, racipe, _ = path.name.rpartition("_parameters.dat")
        with suppress(InputError):
            candidates.insert(0, given_ranges(network, path.with_name(f"{run}.prs" if racipe else "ranges.tsv")))
    first = min(plan.models, _CHECKED_MODELS)
    # Perturbations change production and folds, but never degradation or thresholds.
    values = np.hstack(network.split(next(given_models(network, plan.replayed, first, first))[1])[1:3])
    for ranges in candidates:
        low, high = np.hstack(network.split(ranges.to_numpy().T)[1:3])
        if ((values >= low / _LEEWAY) & (values <= high * _LEEWAY)).all():
            return ranges
    return None
