"""One value a gene, where a cohort may have several rows for it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from emtscope.cohort.detect.scale import FEWEST_REFERENCE_GENES
from emtscope.cohort.model import LOG_BASE, RAW_COUNTS, Cohort, pseudocounts, to_linear
from emtscope.genes.reference import PREDICTOR_PROBES

Rule = Literal["mean", "highest", "highest-mean"]
"""How probes become a gene: their mean, each sample's highest, or the one probe with the highest mean."""


def collapse(cohort: Cohort, genes: Sequence[str], rule: Rule, *, log2: bool = False) -> np.ndarray:
    """Give samples by ``genes``, which must all be present. Sequencing rows are summed whatever the rule.

    With ``log2`` the values are put on the log2 scale, counts by way of CPM; otherwise they keep the input's scale.
    """
    position = pd.Index(genes).get_indexer(cohort.features["gene"])
    columns = np.flatnonzero(position >= 0)
    columns = columns[np.argsort(position[columns], kind="stable")]
    return collapse_columns(cohort, columns, position[columns], rule, log2=log2)


def collapse_columns(cohort: Cohort, columns: np.ndarray, owner: np.ndarray, rule: Rule, *, log2: bool) -> np.ndarray:
    """Collapse the given features, which are sorted by the gene that is their ``owner``."""
    block = cohort.values.take(columns, axis=1)
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    if len(starts) < len(columns) and cohort.facts.units not in ("array", "unknown"):
        block = _summed(cohort, block, starts)
    block = _as_log2(cohort, block) if log2 else block
    if block.shape[1] == len(starts):
        return block
    if rule == "highest":
        return np.fmax.reduceat(block, starts, axis=1)
    if rule == "highest-mean":
        return block[:, np.lexsort((-pd.DataFrame(block).mean().to_numpy(), owner))[starts]]
    with np.errstate(invalid="ignore"):
        return np.add.reduceat(np.nan_to_num(block), starts, axis=1) / np.add.reduceat(
            np.isfinite(block), starts, axis=1, dtype=int
        )


def best_columns(features: pd.DataFrame, gene: str, probe: str) -> np.ndarray:
    """Find the named probe if present, else the gene's probes, without the unspecific ones if possible."""
    columns = np.flatnonzero(features["gene"].to_numpy() == gene)
    names = features.index[columns].str.lower()
    for preferred in (names == probe, ~names.str.endswith("_x_at")):
        if preferred.any():
            return columns[preferred]
    return columns


def gene_table(cohort: Cohort) -> pd.DataFrame:
    """Give a row a gene and a column a sample, in the input's scale; rows of unknown genes keep their names.

    Among probes the highest-mean one stands for its gene, but the EMT metric's own probes for its three genes.
    With ``keep_ids`` every row stays as it was written.
    """
    ids = cohort.features.index.to_numpy()
    if cohort.facts.keep_ids:
        return pd.DataFrame(cohort.values.T, index=pd.Index(ids, name="gene"), columns=cohort.samples.index)
    genes = cohort.features["gene"].to_numpy()
    owner, names = pd.factorize(np.where(genes != "", genes, ids))
    for gene, probe in PREDICTOR_PROBES.items():
        owner[np.setdiff1d(np.flatnonzero(genes == gene), best_columns(cohort.features, gene, probe))] = -1
    columns = np.argsort(owner, kind="stable")[(owner < 0).sum() :]
    values = collapse_columns(cohort, columns, owner[columns], "highest-mean", log2=False)
    return pd.DataFrame(values.T, index=pd.Index(names, name="gene"), columns=cohort.samples.index)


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
        return np.log2(to_linear(block, facts.scale, added) / depth[:, None] * 1e6 + 1)
    if facts.scale != "linear":
        return block * np.log2(LOG_BASE[facts.scale])
    return np.log2(np.maximum(block, 1) if facts.units == "array" else np.maximum(block, 0) + 1)
