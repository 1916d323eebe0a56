"""One value a gene, where a cohort may have several rows for it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matrix import _as_log2, _summed, gene_matrix
from emtscope.cohort.model import Cohort

Rule = Literal["mean", "highest", "highest-mean"]
"""How probes become a gene: their mean, each sample's highest, or the one probe with the highest mean."""


def collapse(cohort: Cohort, genes: Sequence[str], rule: Rule, *, log2: bool = False) -> np.ndarray:
    """Give samples by ``genes``, which must all be present. Sequencing rows are summed whatever the rule.

    With ``log2`` the values are put on the log2 scale, counts by way of CPM; otherwise they keep the input's scale.
    """
    return gene_matrix(cohort, genes, rule, log2=log2)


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
