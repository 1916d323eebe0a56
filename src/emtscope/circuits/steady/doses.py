"""Repeat a perturbation of genes at several strengths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.circuits.perturb import Perturbation, checked_fold, forced_genes
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import Plan, Workers
from emtscope.circuits.steady.shifts import PAIRED_MODELS, run_pairs
from emtscope.core.errors import InputError
from emtscope.core.spelling import option

USUAL_DOSES = (2.0, 4.0, 10.0, 30.0, 100.0)
_MOST_DOSES = 50


def doses_for(applied: Sequence[Perturbation], doses: Sequence[float] | None) -> list[float]:
    """Give the folds of the series, in order; none unless a gene is perturbed."""
    folds = sorted(set(map(checked_fold, np.ravel(USUAL_DOSES if doses is None else doses))))
    if len(folds) > _MOST_DOSES:
        raise InputError(f"{option('doses')} takes at most {_MOST_DOSES} folds, not {len(folds):,}.")
    if doses is not None and folds and not forced_genes(applied):
        raise InputError(f"{option('doses')} needs a gene to perturb, as by {option('over_express', 'GENE')}.")
    return folds if forced_genes(applied) else []


def run_doses(
    plan: Plan, applied: Sequence[Perturbation], folds: Sequence[float], phenotypes: Phenotypes | None, workers: Workers
) -> pd.DataFrame | None:
    """Change every perturbed gene's production by each fold; a knock-down becomes a reduction."""
    if not folds or phenotypes is None:
        return None
    plan = replace(plan, models=min(plan.models, PAIRED_MODELS))
    table = run_pairs(plan, [[_at(one, fold) for one in applied] for fold in folds], phenotypes, workers, "Doses")
    table.insert(0, "fold", np.repeat(folds, len(phenotypes.names)))
    return table


def _at(one: Perturbation, fold: float) -> Perturbation:
    if one.kind == "remove-link":
        return one
    return one._replace(kind="over-express" if one.kind == "over-express" else "down-express", fold=fold)
