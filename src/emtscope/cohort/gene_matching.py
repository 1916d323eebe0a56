"""Find the genes of a list in some data, under whatever names either has for them."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import TypeVar

from emtscope.cohort.model import Dataset
from emtscope.genes.identifiers import bare, species_of
from emtscope.genes.resolve import resolve
from emtscope.genes.signatures import Gene

_Listed = TypeVar("_Listed", bound=str | Gene)


def match_genes(
    listed: Iterable[_Listed], among: Dataset | Iterable[str], *, keep_ids: bool = False
) -> dict[_Listed, str]:
    """Map each listed gene that the data hold to their name for it, in the list's order.

    ``among`` is a cohort, which knows its own ``keep_ids``, or just some genes. A name is tried as written, as a gene
    and as a cohort's feature. Unless ``keep_ids``, it is then tried as today's human symbol, whether it is an older
    one, an Ensembl or Entrez identifier, or a mouse gene. A ``Gene`` is always tried under all its names, newest first.
    """
    listed, of_feature = list(listed), {}
    names = [entry if isinstance(entry, str) else entry.symbol for entry in listed]
    if isinstance(among, Dataset):
        genes, keep_ids = among.features["gene"], among.facts.keep_ids
        of_feature = genes[genes.index.isin(names) & (genes != "")].to_dict()
    held = {gene: gene for gene in (genes.tolist() if isinstance(among, Dataset) else among)}
    current = cache(lambda: current_symbols(names))
    any_case = cache(lambda: {bare(gene, "symbol"): gene for gene in held} | held)

    def find(entry: str | Gene) -> str | None:
        if isinstance(entry, Gene):
            return next(filter(held.get, (current()[entry.symbol], *entry)), None)
        if (gene := held.get(entry) or of_feature.get(entry)) or keep_ids:
            return gene
        return any_case().get(current()[entry] or bare(entry, "symbol"))

    return {entry: gene for entry in listed if (gene := find(entry))}


def current_symbols(names: Sequence[str]) -> dict[str, str]:
    """Map every name to today's human symbol, or to '' if there is none."""
    numbers = [name for name in names if name.isdecimal()]
    words = sorted({name for name in names if not name.isdecimal()})
    keys = [bare(name, "ensembl") if name.upper().startswith("ENS") else name for name in words]
    symbols = [
        *resolve(numbers, "entrez")["gene"],
        *resolve(keys, "symbol", species_of(words, "symbol"), exclusive=False)["gene"],
    ]
    return dict(zip([*numbers, *words], symbols, strict=True))
