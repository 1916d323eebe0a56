"""Decide what a run's phenotypes are, so that any state of its network can be given one."""

from collections.abc import Sequence

from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import USUAL_MODELS, Plan, Workers
from emtscope.circuits.steady.batches import phenotypes_of, unperturbed_batches


def phenotypes_for(
    plan: Plan,
    workers: Workers,
    *,
    clusters: int | None = None,
    e_genes: Sequence[str] = (),
    m_genes: Sequence[str] = (),
) -> tuple[Phenotypes | None, str]:
    """Give the phenotypes of the unperturbed network, or say why it has none."""
    return phenotypes_of(plan.network, unperturbed_batches(plan.drawing(USUAL_MODELS), workers), clusters)
