"""Gene sets: from what the option ``sets`` names to the genes of a cohort."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from emtscope.cohort.gene_matching import match_genes
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import shorten
from emtscope.genes import signatures
from emtscope.genes.published import PUBLISHED
from emtscope.io.download import fetch_from_github
from emtscope.io.gmt import read_gmt
from emtscope.tables.cell_text import name_key

_Source = str | Path | Mapping[str, Iterable[str]]
GeneSets = _Source | Sequence[_Source]
"""A GMT file, ``hallmark``, a built-in collection or a mapping of names to genes; or several, listed or with commas."""

_HALLMARK = "broadinstitute/ssGSEA2.0/d2a9c1e7c0ad26f74a1dc5b3d515390d1111eb2e/db/msigdb/h.all.v7.0.symbols.gmt"
_HALLMARK_SHA256 = "4803c09aae50bbd96d53fc681bd5545a4c89278993c15145dd7b7c994f893516"
# The informative genes of the index of sensitivity to endocrine therapy: Sinn et al. 2019, npj Breast Cancer 5:16.
_SET_ERPR = "ABAT ADCY1 AZGP1 CA12 CD2 CD3D DNAJC12 ESR1 KCNE4 MAPT MRPS30 NAT1 NPY1R PDZK1 QDPR SCUBE2 SLC39A6 STC2"
_BUILT_IN = {
    "seterpr": {"SET_ERPR": _SET_ERPR.split()},
    "emt": {
        name: [gene.symbol for gene in getattr(signatures, name)]
        for name in ("TUMOUR_EPITHELIAL", "TUMOUR_MESENCHYMAL", "CELL_LINE_EPITHELIAL", "CELL_LINE_MESENCHYMAL")
    },
    "published": {name: genes for entry in PUBLISHED for name, genes in entry.sets.items()},
    **{name_key(entry.name): entry.sets for entry in PUBLISHED},
}
_NAMES = "hallmark, set-erpr, emt, published, or a published score's name"


@dataclass(frozen=True)
class MatchedSets:
    """Gene sets as far as some data hold them.

    Attributes
    ----------
    members
        Every set, with its genes as the data name them, once each; empty if the data hold none.
    coverage
        ``set genes found coverage missing``: the set's size, how many of its genes the data hold, their share, and
        the others as the set wrote them.
    """

    members: dict[str, list[str]]
    coverage: pd.DataFrame


def load_gene_sets(source: GeneSets) -> dict[str, list[str]]:
    """Give each set's genes as written. A file is preferred to a collection of the same name."""
    sets: dict[str, list[str]] = {}
    for part in _parts(source):
        for name, genes in _load(part).items():
            if sets.setdefault(name, genes) != genes:
                raise InputError(
                    f"{option('sets')} gives two different sets named '{shorten(name)}'. Rename or leave out one."
                )
    if not sets:
        raise InputError(f"No gene sets were given. Give a GMT file, {_NAMES}.")
    return sets


def match_gene_sets(sets: Mapping[str, Sequence[str]], genes: Iterable[str], *, keep_ids: bool = False) -> MatchedSets:
    """Find each set among ``genes``, by the rules of ``match_genes``. Pass the cohort's ``facts.keep_ids``."""
    found = match_genes((gene for listed in sets.values() for gene in listed), genes, keep_ids=keep_ids)
    members, rows = {}, []
    for name, listed in sets.items():
        members[name] = list(dict.fromkeys(filter(None, map(found.get, listed))))
        missing = [gene for gene in dict.fromkeys(listed) if gene not in found]
        size = len(members[name]) + len(missing)
        rows.append((name, size, len(members[name]), len(members[name]) / max(size, 1), ",".join(missing)))
    return MatchedSets(members, pd.DataFrame(rows, columns=["set", "genes", "found", "coverage", "missing"]))


def _parts(source: GeneSets) -> list[_Source]:
    if isinstance(source, str | Path):
        listed = [] if _is_file(source) else [part.strip() for part in str(source).split(",") if part.strip()]
        return [*listed] if len(listed) > 1 else [source]
    if isinstance(source, Mapping):
        return [source]
    if not isinstance(source, Sequence):
        raise InputError(
            f"Gene sets must be a file, a name or a mapping of names to genes, not {type(source).__name__}."
        )
    return [part for entry in source for part in _parts(entry)]


def _load(source: _Source) -> dict[str, list[str]]:
    if isinstance(source, Mapping):
        return {
            str(name): list(dict.fromkeys(map(str, [genes] if isinstance(genes, str) else genes)))
            for name, genes in source.items()
        }
    key = name_key(str(source))
    if not _is_file(source) and key == "hallmark":
        return read_gmt(fetch_from_github(_HALLMARK, _HALLMARK_SHA256, by_hand=f"give it with {option('sets')}"))
    if not _is_file(source) and key in _BUILT_IN:
        return _load(_BUILT_IN[key])
    if not os.path.lexists(source):
        raise InputError(f"{option('sets')} names '{shorten(source)}', which is not a file. Give a GMT file, {_NAMES}.")
    return read_gmt(Path(source))


def _is_file(source: str | Path) -> bool:
    # Unlike Path.is_file, this takes a name that is too long for a file.
    return os.path.isfile(source)  # noqa: PTH113
