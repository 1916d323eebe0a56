"""Find the members of a gene list in a cohort, and keep account of them."""

from collections.abc import Iterable, Mapping, Sequence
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


def find_members(lists: Mapping[str, Sequence[Gene]], cohort: Dataset) -> dict[str, Members]:
    """Look for the genes of all the named lists at once, each under any of its names."""
    wanted, features = {gene for genes in lists.values() for gene in genes}, cohort.features
    held, members = match_genes(wanted, cohort), {}
    today = current_symbols([gene.symbol for gene in wanted - held.keys()])
    renamed = set(features["gene"][features["match"].isin(RENAMED)])
    for name, genes in lists.items():
        found = [held[gene] for gene in genes if gene in held]
        missing = [today[gene.symbol] or gene.symbol for gene in genes if gene not in held]
        members[name] = Members(name, found, sorted(renamed.intersection(found)), missing)
    return members


def coverage_table(lists: Iterable[Members]) -> pd.DataFrame:
    """Give a row a list."""
    rows = [(m.name, m.listed, len(m.found), " ".join(m.renamed) or None, " ".join(m.missing) or None) for m in lists]
    return pd.DataFrame(rows, columns=["list", "genes", "found", "renamed", "missing"])
