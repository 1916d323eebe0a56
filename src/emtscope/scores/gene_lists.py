"""Find the members of a gene list in a cohort, and keep account of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from emtscope.core.errors import NotComputableError
from emtscope.genes.resolve import RENAMED, resolve
from emtscope.genes.signatures import Gene

_LEAST_COVERAGE = 0.2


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
    def fewest(self) -> float:
        """How many genes a score needs."""
        return _LEAST_COVERAGE * self.listed

    def require_enough(self) -> None:
        """Refuse to score from a small part of the list."""
        if len(self.found) < self.fewest:
            raise NotComputableError(f"only {len(self.found)} of the {self.listed} {self.name} genes are in the data")


def find_members(name: str, genes: Sequence[Gene], features: pd.DataFrame) -> Members:
    """Look for each gene under today's symbol, then under the names by which it was listed."""
    present = set(features["gene"])
    found, missing = [], []
    for gene, current in zip(genes, _current_symbols(tuple(genes)), strict=True):
        match = next((name for name in (current, *gene) if name and name in present), None)
        if match is None:
            missing.append(current or gene.symbol)
        else:
            found.append(match)
    old = features[features["match"].isin(RENAMED) & features["gene"].isin(found)]
    return Members(name, found, sorted(set(old["gene"])), missing)


def coverage_table(lists: Sequence[Members]) -> pd.DataFrame:
    """Give a row a list."""
    rows = [(m.name, m.listed, len(m.found), " ".join(m.renamed) or None, " ".join(m.missing) or None) for m in lists]
    return pd.DataFrame(rows, columns=["list", "genes", "found", "renamed", "missing"])


@cache
def _current_symbols(genes: tuple[Gene, ...]) -> list[str]:
    return resolve([gene.symbol for gene in genes], "symbol", exclusive=False)["gene"].tolist()
