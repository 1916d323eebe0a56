"""Find the members of a gene list in a cohort, and keep account of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from emtscope.cohort.gene_matching import current_symbols, match_genes
from emtscope.cohort.model import Dataset
from emtscope.genes.resolve import RENAMED
from emtscope.genes.signatures import Gene


@dataclass(frozen=True)
class Members:
    """The genes of a list that a cohort has, under the cohort's names; which of them it spelt otherwise; the rest."""

    name: str
    found: list[str]
    renamed: list[str]
    missing: list[str]

    @property
    def listed(self) -> int:
        """The size of the whole list."""
        return len(self.found) + len(self.missing)

    @property
    def share(self) -> str:
        """Such as '74 of 76'."""
        return f"{len(self.found)} of {self.listed}"


def find_members(name: str, genes: Sequence[Gene], cohort: Dataset) -> Members:
    """Look for each gene under any of its names."""
    found, features = match_genes(genes, cohort), cohort.features
    renamed = features["gene"][features["match"].isin(RENAMED) & features["gene"].isin(found.values())]
    missing = [
        today or name for name, today in current_symbols([gene.symbol for gene in genes if gene not in found]).items()
    ]
    return Members(name, list(found.values()), sorted(set(renamed)), missing)


def coverage_table(lists: Sequence[Members]) -> pd.DataFrame:
    """Give a row a list."""
    rows = [(m.name, m.listed, len(m.found), " ".join(m.renamed) or None, " ".join(m.missing) or None) for m in lists]
    return pd.DataFrame(rows, columns=["list", "genes", "found", "renamed", "missing"])
