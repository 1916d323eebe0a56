"""One level a gene, in the forms that gene sets are scored on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.collapse import Rule, collapse_columns
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import with_own_names
from emtscope.core.errors import NotComputableError


def require_comparable_genes(cohort: Cohort, way_out: str = "") -> None:
    """Refuse values whose genes cannot be ranked against each other."""
    facts = cohort.facts
    if facts.centred:
        raise NotComputableError(
            f"{facts.source} looks gene-centred: {facts.centred}. Genes cannot be ranked within such a sample. Give "
            f"uncentred values{way_out}."
        )
    if facts.lengths_given and facts.units == "unknown":
        raise NotComputableError(
            f"Gene lengths correct only counts and CPM, and the units of {facts.source} are not clear. Give --units."
        )


class Levels:
    """A cohort's genes in the order of its rows. Unknown genes keep their names; probes without a gene are left out."""

    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        names = with_own_names(cohort).features["gene"].to_numpy()
        self._owner, genes = pd.factorize(np.where(names != "", names, np.array(None)))
        self.genes = pd.Index(genes, dtype=object)
        self._by_gene = np.argsort(self._owner, kind="stable")[(self._owner < 0).sum() :]

    def values(self, genes: Sequence[str], rule: Rule, *, log2: bool, rows: slice = slice(None)) -> np.ndarray:
        """Give samples by ``genes``, as ``collapse`` does."""
        return self._collapsed(self._part(rows), genes, rule, log2)

    def to_rank(self, genes: Sequence[str], rows: slice | np.ndarray) -> np.ndarray:
        """Give samples by ``genes``, NaN for absent ones, so that nothing depends on the other samples.

        A gene's highest row stands for it, whatever the units were taken to be; only transcripts are summed.
        """
        part = self._part(rows)
        if part.facts.identifiers != "transcript":
            part = replace(part, facts=replace(part.facts, units="unknown"))
        return self._collapsed(part, genes, "highest", False)

    def _part(self, rows: slice | np.ndarray) -> Cohort:
        return replace(self.cohort, values=self.cohort.values[rows])

    def _collapsed(self, part: Cohort, genes: Sequence[str], rule: Rule, log2: bool) -> np.ndarray:
        wanted = np.arange(len(genes)) if genes is self.genes else self.genes.get_indexer(genes)
        needed = np.bincount(wanted[wanted >= 0], minlength=len(self.genes)) > 0
        if not needed.any():
            return np.full((len(part.values), len(genes)), np.nan)
        columns = self._by_gene[needed[self._owner[self._by_gene]]]
        block = collapse_columns(part, columns, self._owner[columns], rule, log2=log2)
        if genes is self.genes:
            return block
        return np.where(wanted >= 0, block.take((np.cumsum(needed) - 1)[wanted], axis=1), np.nan)
