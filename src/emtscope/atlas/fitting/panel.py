"""Choose the genes that cohorts share, and the panel among them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.atlas.fitting.gene_lists import PUBLISHED_PANEL, STABLE
from emtscope.atlas.space import FEWEST_STABLE
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import genes_of
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList, gene_names
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.pathways.comparable import gene_blocks

FEWEST_PANEL_GENES = 50
_MEASURED = 0.9
"""The share of each cohort's samples that must have a gene."""
# SD over mean runs wild where the mean of the logarithms nears zero.
_LOWEST_MEAN, _WEAKEST_SHARE = 1.0, 0.25


class Genes(NamedTuple):
    """The genes that all cohorts have, the panel, and the stable genes, which are among both."""

    shared: tuple[str, ...]
    panel: tuple[str, ...]
    stable: tuple[str, ...]


def listed_panel(panel: GeneList | None) -> list[str] | None:
    """Give the genes that ``panel`` names."""
    if isinstance(panel, str | Path) and str(panel).lower() == "published":
        return PUBLISHED_PANEL
    return None if panel is None else gene_names(panel)


def choose_genes(cohorts: Sequence[Cohort], listed: list[str] | None, size: int, notes: list[Note]) -> Genes:
    """Take the ``listed`` genes, or else the ``size`` with the highest mean coefficient of variation."""
    if size < FEWEST_PANEL_GENES:
        raise InputError(f"{option('panel_size')} must be at least {FEWEST_PANEL_GENES}, not {size}.")
    shared = genes_of(cohorts[0])
    for cohort in cohorts:
        shared = shared[shared.isin(_measured(cohort))]
    keep_ids = any(cohort.facts.keep_ids for cohort in cohorts)
    stable = shared.isin(match_genes(STABLE, shared, keep_ids=keep_ids).values())
    if stable.sum() < FEWEST_STABLE:
        poorest = min(cohorts, key=lambda cohort: genes_of(cohort).isin(STABLE).sum())
        raise NotComputableError(
            f"Ranks are scaled by {len(STABLE)} stable genes ({listing(STABLE, 3)}). At least {FEWEST_STABLE} are "
            f"needed, and the cohorts share {stable.sum()}; {poorest.facts.source} has "
            f"{listing(genes_of(poorest), 3)}. Give whole transcriptomes, with {option('platform')} if the "
            "rows are probes."
        )
    if listed is None:
        chosen = _most_variable(cohorts, shared, ~stable, size)
    else:
        found = match_genes(listed, shared, keep_ids=keep_ids)
        chosen = shared.isin(found.values()) & ~stable
        if absent := [name for name in listed if name not in found]:
            told = f"The panel leaves out {count(len(absent), 'gene')} that a cohort lacks: {listing(absent)}."
            notes.append(Note("panel-genes-missing", told))
    if chosen.sum() < FEWEST_PANEL_GENES:
        raise NotComputableError(
            f"Only {count(chosen.sum(), 'gene')} of the {len(shared):,} that the cohorts share can be in the panel, "
            f"and {FEWEST_PANEL_GENES} are needed. Leave out the cohort with the fewest genes, or give another "
            f"{option('panel')}."
        )
    return Genes(tuple(shared), tuple(shared[chosen | stable]), tuple(shared[stable]))


def _measured(cohort: Cohort) -> pd.Index:
    genes = genes_of(cohort)
    held = sum(np.isfinite(values).sum(axis=0) for _, values in gene_blocks(cohort, genes))
    return genes[held >= _MEASURED * len(cohort.values)]


def _most_variable(cohorts: Sequence[Cohort], genes: pd.Index, allowed: np.ndarray, size: int) -> np.ndarray:
    variation = np.zeros(len(genes))
    for cohort in cohorts:
        mean, sd = _log2_moments(cohort, genes)
        allowed = allowed & (mean >= max(_LOWEST_MEAN, np.quantile(mean, _WEAKEST_SHARE)))
        variation += sd / np.maximum(mean, _LOWEST_MEAN)
    candidates = np.flatnonzero(allowed)
    return np.isin(np.arange(len(genes)), candidates[np.argsort(-variation[candidates], kind="stable")[:size]])


def _log2_moments(cohort: Cohort, genes: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    sums = np.zeros((3, len(genes)))
    below_zero = cohort.facts.scale != "linear" and np.nanmin(cohort.values) < 0
    for _, values in gene_blocks(cohort, genes, log2=True):
        values = np.log2(np.exp2(values) + 1) if below_zero else values
        sums += np.isfinite(values).sum(axis=0), np.nansum(values, axis=0), np.nansum(values**2, axis=0)
    n, mean = sums[0], sums[1] / sums[0]
    return mean, np.sqrt(np.maximum(sums[2] - n * mean**2, 0) / (n - 1))
