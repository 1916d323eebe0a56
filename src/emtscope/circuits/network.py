"""A gene network: who activates and who inhibits whom."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.limits import check_size
from emtscope.core.wording import listing, shorten
from emtscope.tables.cell_text import name_key

MOST_GENES = 1_000
ACTIVATES, INHIBITS, STABILISES, DEGRADES, ACTIVATES_FAST, INHIBITS_FAST = range(1, 7)
_FAST = 10.0
_RESERVED = ("model", "state", "basin", "phenotype")


@dataclass(frozen=True, eq=False)
class Network:
    """Genes, and links sorted by their target as RACIPE orders their parameters."""

    name: str
    genes: tuple[str, ...]
    source: np.ndarray
    target: np.ndarray
    kind: np.ndarray
    """Each link's type, from 1 to 6, as sRACIPE numbers them."""
    line: np.ndarray
    """Each link's place in the list that it came from."""

    @classmethod
    def of(cls, name: str, links: Iterable[tuple[str, str, int]], genes: Iterable[str] = ()) -> Self:
        """Build from (source, target, type), False being type 2. Unlisted genes follow by first appearance."""
        links = list(links)
        names = tuple(dict.fromkeys([*genes, *(gene for link in links for gene in link[:2])]))
        check_size(name, len(names), MOST_GENES, "genes")
        if taken := [gene for gene in names if gene in _RESERVED]:
            raise InputError(f"{name} has a gene called '{taken[0]}', the name of a column of the results. Rename it.")
        number = {gene: i for i, gene in enumerate(names)}
        table = np.array([(number[source], number[target], kind or INHIBITS) for source, target, kind in links])
        order = np.argsort(table[:, 1], kind="stable")
        return cls(name, names, table[order, 0], table[order, 1], table[order, 2], order)

    @property
    def links(self) -> pd.DataFrame:
        """The links as ``source``, ``target`` and ``type``."""
        genes = np.array(self.genes, dtype=object)
        return pd.DataFrame({"source": genes[self.source], "target": genes[self.target], "type": self.kind})

    @cached_property
    def activates(self) -> np.ndarray:
        """Whether each link raises its target's level."""
        return self.kind % 2 == 1

    @cached_property
    def on_degradation(self) -> np.ndarray:
        """Whether each link changes its target's degradation, and not its production."""
        return np.isin(self.kind, (STABILISES, DEGRADES))

    @cached_property
    def speed(self) -> np.ndarray:
        """What multiplies each gene's slope: a gene whose inputs are all signalling links is fast."""
        fast, inputs = (np.bincount(self.target, w, len(self.genes)) for w in (self.kind >= ACTIVATES_FAST, None))
        return np.where((fast == inputs) & (inputs > 0), _FAST, 1.0)

    @cached_property
    def first_link(self) -> np.ndarray:
        """Where each gene's incoming links start, and where the last one's end."""
        return np.searchsorted(self.target, np.arange(len(self.genes) + 1))

    @cached_property
    def parameter_names(self) -> list[str]:
        """RACIPE's names of a model's parameters, in its order."""
        own = [f"{kind}_of_{gene}" for kind in ("Prod", "Deg") for gene in self.genes]
        return own + [
            f"{kind}_of_{source}To{target}"
            for source, target, sign in self.links.itertuples(index=False)
            for kind in ("Trd", "Num", "Act" if sign % 2 else "Inh")
        ]

    def split(self, parameters: np.ndarray) -> tuple[np.ndarray, ...]:
        """Give views of production, degradation, threshold, Hill exponent and fold change, along the last axis."""
        n = len(self.genes)
        return parameters[..., :n], parameters[..., n : 2 * n], *(parameters[..., 2 * n + i :: 3] for i in range(3))

    def find(self, names: Iterable[str]) -> list[int]:
        """Give the places of those of these genes that the network has, whatever their case and hyphens."""
        keys = [name_key(gene) for gene in self.genes]
        return [
            self.genes.index(name) if name in self.genes else keys.index(name_key(name))
            for name in names
            if name in self.genes or keys.count(name_key(name)) == 1
        ]

    def gene(self, name: str) -> int:
        """Find a gene by name, or say what there is."""
        if found := self.find([name]):
            return found[0]
        similar = get_close_matches(name, self.genes)
        way_out = f"Did you mean {listing(similar)}?" if similar else f"Its genes are {listing(self.genes, 30)}."
        raise InputError(f"{self.name} has no gene '{shorten(name)}'. {way_out}")
