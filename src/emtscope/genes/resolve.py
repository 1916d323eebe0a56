"""Turn gene identifiers of any age into approved human symbols."""

import re
from collections.abc import Sequence

import pandas as pd

from emtscope.core.choices import Species
from emtscope.genes import tables
from emtscope.genes.identifiers import ENSEMBL, Kind, bare

# Symbols that Excel reads as a month and a day.
_MONTH_STEMS = {"MAR": ("MARCH", "MARC"), "SEP": ("SEPT", "SEP"), "OCT": ("OCT",), "DEC": ("DEC",)}
_MONTH_NUMBERS = {3: "MAR", 9: "SEP", 10: "OCT", 12: "DEC"}
_DAY_MONTH = re.compile(r"X?(?P<day>\d\d?)[-. /]+(?P<month>MAR|SEP|OCT|DEC)[A-Z]*(?:[-. /]+\d{2,4})?")
_MONTH_DAY = re.compile(r"(?P<month>MAR|SEP|OCT|DEC)[-. /](?P<day>\d\d?)")
_ISO_DATE = re.compile(r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)(?:[ T]00:00:00)?")
# Between two rows that claim one gene, the surer claim wins.
_SURENESS = {"approved": 0, "previous symbol": 1, "alias": 2}

RENAMED = ("previous symbol", "alias", "date")
"""The kinds of ``match`` in which a gene was written under another name."""

Match = tuple[str, str, str]


def resolve(names: Sequence[str], kind: Kind, species: Species = "human", *, exclusive: bool = True) -> pd.DataFrame:
    """Give ``gene`` (empty when unknown), ``match`` (how it was found) and ``candidates`` (if ambiguous) for each name.

    Symbols are tried as approved, then as a unique previous symbol, then as a unique alias. With ``exclusive``, an
    old name is not given a gene that another row holds by a surer claim: the two rows are then different genes.
    """
    current = tables.approved() if (kind, species) == ("symbol", "human") else {}
    # Most names are approved symbols as they stand, and need no search.
    others = {name: _match(bare(name, kind), kind, species) for name in set(names) if name not in current}
    if exclusive and others:
        surest = dict.fromkeys((current[name] for name in names if name in current), 0)
        for gene, how, _ in others.values():
            surest[gene] = min(surest.get(gene, 2), _SURENESS.get(how, 1))
        for name, (gene, how, _) in others.items():
            if gene and _SURENESS.get(how, 0) > surest[gene]:
                others[name] = ("", "ambiguous", gene)
    matches = [others.get(name) or (current[name], "approved", "") for name in names]
    return pd.DataFrame(matches, columns=["gene", "match", "candidates"], dtype=object)


def _match(key: str, kind: Kind, species: Species) -> Match:
    if species == "mouse":
        column = "mouse_ensembl_gene_id" if ENSEMBL.match(key) else "mouse_symbol"
        return _found(tables.orthologs(column).get(key, ""), "ortholog")
    if kind == "entrez":
        return _found(tables.by_accession("entrez_id").get(key, ""), "Entrez")
    if key in tables.approved():
        return tables.approved()[key], "approved", ""
    if ENSEMBL.match(key):
        return _found(tables.by_accession("ensembl_gene_id").get(bare(key, "ensembl"), ""), "Ensembl")
    if (date := _as_date(key)) is not None:
        return date
    # R turns the hyphens of column names into dots.
    if (hyphenated := key.replace(".", "-")) in tables.approved():
        return tables.approved()[hyphenated], "approved", ""
    previous = tables.other_names("previous_symbols").get(key, [])
    aliases = tables.other_names("aliases").get(key, [])
    bearers = sorted({*previous, *aliases})
    candidates = "|".join(bearers) if len(bearers) > 1 else ""
    if len(previous) == 1:
        return previous[0], "previous symbol", candidates
    if len(bearers) == 1:
        return bearers[0], "alias", ""
    return "", "ambiguous" if bearers else "unknown", candidates


def _found(gene: str, how: str) -> Match:
    return gene, how if gene else "unknown", ""


def _as_date(key: str) -> Match | None:
    found = _DAY_MONTH.fullmatch(key) or _MONTH_DAY.fullmatch(key) or _ISO_DATE.fullmatch(key)
    if found is None:
        return None
    month = _MONTH_NUMBERS.get(int(found["month"]), "") if found["month"].isdigit() else found["month"]
    spellings = [f"{stem}{int(found['day'])}" for stem in _MONTH_STEMS.get(month, ())]
    for column in ("previous_symbols", "aliases"):
        genes = sorted({gene for name in spellings for gene in tables.other_names(column).get(name, [])})
        if genes:
            return (genes[0], "date", "") if len(genes) == 1 else ("", "ambiguous", "|".join(genes))
    return "", "unknown", ""
