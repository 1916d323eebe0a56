"""One value a gene, where a cohort may have several features for it, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, TypeVar

import numpy as np
import pandas as pd

from emtscope.cohort.detect.scale import FEWEST_REFERENCE_GENES
from emtscope.cohort.model import LOG_BASE, RAW_COUNTS, Cells, Cohort, Dataset, pseudocounts, to_linear

_Data = TypeVar("_Data", Cohort, Cells)
Rule = Literal["mean", "highest", "highest-mean"]
"""How probes become a gene: their mean, each sample's highest, or the one probe with the highest mean."""


def gene_matrix(
    cohort: Cohort,
    genes: Sequence[str] | pd.Index,
    rule: Rule,
    *,
    log2: bool = False,
    probes: Mapping[str, str] | None = None,
    sum_reads: bool = True,
) -> np.ndarray:
    """Give samples by ``genes``, named as in ``features['gene']``; one that the cohort lacks is NaN.

    A gene's rows of sequencing are summed whatever the rule, unless ``sum_reads`` is false. With ``log2`` the values
    are put on that scale, counts by way of CPM; otherwise they keep the input's. A gene in ``probes`` is read only
    from its ``preferred_features``.
    """
    place, distinct = pd.factorize(pd.Index(genes, dtype=object))
    owner = distinct.get_indexer(cohort.features["gene"])
    if probes:
        owner[~preferred_features(cohort.features, probes)] = -1
    columns = np.argsort(owner, kind="stable")[(owner < 0).sum() :]
    if not len(columns):
        return np.full((len(cohort.values), len(place)), np.nan)
    present, starts = np.unique(owner[columns], return_index=True)
    block = cohort.values.take(columns, axis=1)
    if len(starts) < len(columns) and sum_reads and cohort.facts.units not in ("array", "unknown"):
        block = _summed(cohort, block, starts)
    block = _as_log2(cohort, block) if log2 else block
    if block.shape[1] > len(starts):
        block = _by_rule(block, owner[columns], starts, rule)
    if len(present) == len(place):
        return block
    found = pd.Index(present).get_indexer(place)
    block = block.take(found, axis=1).astype(np.result_type(block, np.nan), copy=False)
    block[:, found < 0] = np.nan
    return block


def genes_of(cohort: Dataset) -> pd.Index:
    """Give the cohort's genes, once each, in the order of its features."""
    return pd.Index(cohort.features["gene"].unique(), dtype=object).drop("", errors="ignore")


def with_own_names(cohort: _Data, *, every_feature: bool = False) -> _Data:
    """Let a feature of no known gene stand under its own name.

    Unless ``every_feature`` is to be named, that leaves out the probes of an annotated array, and another gene's name.
    """
    genes, ids = cohort.features["gene"], cohort.features.index
    unknown = (genes == "").to_numpy()
    if not every_feature:
        annotated_array = cohort.facts.identifiers == "probe" and (~unknown).mean() > 0.1
        unknown = unknown & ~ids.isin(genes) & (not annotated_array)
    return replace(cohort, features=cohort.features.assign(gene=genes.mask(unknown, ids.to_numpy())))


def preferred_features(features: pd.DataFrame, probes: Mapping[str, str]) -> np.ndarray:
    """Mark, of each gene in ``probes``, the probe named there, else its specific probes, else all; and other genes."""
    preferred = ~features["gene"].isin(probes).to_numpy()
    genes, names = features["gene"].to_numpy()[~preferred], features.index[~preferred].str.lower()
    merit = pd.Series(np.where(names == [probes[gene] for gene in genes], 2, ~names.str.endswith("_x_at")))
    preferred[~preferred] = merit == merit.groupby(genes).transform("max")
    return preferred


def _by_rule(block: np.ndarray, owner: np.ndarray, starts: np.ndarray, rule: Rule) -> np.ndarray:
    if rule == "highest":
        return np.fmax.reduceat(block, starts, axis=1)
    if rule == "highest-mean":
        return block[:, np.lexsort((-pd.DataFrame(block).mean().to_numpy(), owner))[starts]]
    measured = np.add.reduceat(np.isfinite(block), starts, axis=1, dtype=int)
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.nan_to_num(block), starts, axis=1) / measured


def _summed(cohort: Cohort, block: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Add up each gene's rows. One without any value is a placeholder; any other gap leaves the sum unknown."""
    scale, genes = cohort.facts.scale, block[:, starts]
    added, stops = pseudocounts(cohort.values, scale), np.append(starts[1:], block.shape[1])
    for gene in np.flatnonzero(stops - starts > 1):
        rows = block[:, starts[gene] : stops[gene]]
        if (rows := rows[:, ~np.isnan(rows).all(axis=0)]).size:
            total = to_linear(rows, scale, added).sum(axis=1)
            genes[:, gene] = total if scale == "linear" else np.log(total + added) / np.log(LOG_BASE[scale])
    return genes


def _as_log2(cohort: Cohort, block: np.ndarray) -> np.ndarray:
    facts = cohort.facts
    # Scaling to a million does no harm to whatever else linear values of all genes may be.
    undecided = facts.units == "unknown" and facts.scale == "linear" and len(cohort.features) >= FEWEST_REFERENCE_GENES
    if facts.units in RAW_COUNTS or (undecided and not facts.centred):
        added = pseudocounts(cohort.values, facts.scale)
        depth = np.nansum(to_linear(cohort.values, facts.scale, added), axis=1)
        depth[depth <= 0] = np.nan
        return np.log2(np.maximum(to_linear(block, facts.scale, added), 0) / depth[:, None] * 1e6 + 1)
    if facts.scale != "linear":
        return block if facts.scale == "log2" else block * np.log2(LOG_BASE[facts.scale])
    return np.log2(np.maximum(block, 1) if facts.units == "array" else np.maximum(block, 0) + 1)
