"""Tell what kind of identifier a column holds, and of which species."""

import re
from collections.abc import Sequence
from typing import Literal

from emtscope.core.choices import Species
from emtscope.genes import tables

Kind = Literal["symbol", "ensembl", "entrez", "probe", "transcript"]

ENSEMBL = re.compile(r"ENS[A-Z]{0,4}G\d{11}", re.IGNORECASE)
_TRANSCRIPT = re.compile(r"ENS[A-Z]{0,4}T\d{11}|[NX][MR]_\d+|uc\d{3}[a-z]{3}", re.IGNORECASE)
_PROBE = re.compile(r".+_(at|st)$|ILMN_\d+|A_\d\d_P\d+|TC\w+\.(hg|mm)\.\d", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d{1,12})(\.0)?")
# 'TP53|7157' from the TCGA legacy pipeline and 'TP53 (7157)' from DepMap.
_SYMBOL_WITH_NUMBER = re.compile(r"(.+?)(?:\|\d+| \(\d+\))")
# What stands beside the symbol in StringTie's 'MSTRG.2|VIM', and in other names of two parts.
_ACCESSION = re.compile(r"\d+|[A-Za-z]+[._]\d[\d.]*|ENS[A-Z]+\d{11}[\d.]*|gene[-:].+")
_SAMPLE_SIZE = 2000
_HUMAN_ONLY = re.compile(r"^(?:ENSG0|ZNF\d|C[\dXY]+ORF\d|TP53|HLA-)", re.MULTILINE)
_MOUSE_ONLY = re.compile(r"^(?:ENSMUSG0|ZFP\d{3}|\d{7}[A-Z]\d\dRIK|GM\d{4}|TRP53|H2-)", re.MULTILINE)


def bare(name: str, kind: Kind) -> str:
    """Reduce an identifier to its look-up key: no Ensembl version, no appended number, upper case."""
    if kind == "symbol" and name.isalnum():
        return name.upper()
    if kind == "ensembl" and (found := ENSEMBL.search(name)):
        return found[0].upper()
    if kind == "entrez" and (found := _WHOLE_NUMBER.fullmatch(name.removeprefix("X"))):
        return found[1]
    if kind == "symbol" and (found := _SYMBOL_WITH_NUMBER.fullmatch(name)):
        return found[1].upper()
    if "|" in name and len(parts := [part for part in name.split("|") if not _ACCESSION.fullmatch(part)]) == 1:
        return parts[0].upper()
    return name.upper()


def kind_of(names: Sequence[str]) -> Kind:
    """Decide the kind from the whole column."""
    sample = _spread(names)
    half = len(sample) / 2
    if sum(_TRANSCRIPT.match(name) is not None for name in sample) > half:
        return "transcript"
    if sum(_PROBE.match(name) is not None for name in sample) > half:
        return "probe"
    if sum(ENSEMBL.search(name) is not None for name in sample) > half:
        return "ensembl"
    keys = [bare(name, "entrez") for name in sample]
    if sum(_WHOLE_NUMBER.fullmatch(key) is not None for key in keys) > half:
        return "entrez" if _are_entrez([key for key in keys if key.isdecimal()]) and not _counts_up(names) else "probe"
    return "symbol"


def gene_likeness(names: Sequence[str]) -> float:
    """Give, from 0 to 1, how much a list looks like genes or probes and not like samples."""
    sample = _spread(names)
    if not sample:
        return 0.0
    if kind_of(names) == "entrez":
        # Patients are numbered too, so numbers are weaker evidence than names.
        return 0.6
    known = sum(
        bare(name, "symbol") in tables.approved()
        or bool(ENSEMBL.search(name) or _PROBE.match(name) or _TRANSCRIPT.match(name))
        for name in sample
    )
    return known / len(sample)


def species_of(names: Sequence[str], kind: Kind) -> Species:
    """Tell mouse from human by the families of names that only one of them has, else by letter case."""
    if kind not in ("symbol", "ensembl"):
        return "human"
    keys = "\n".join(names).upper()
    human, mouse = len(_HUMAN_ONLY.findall(keys)), len(_MOUSE_ONLY.findall(keys))
    if mouse != human:
        return "mouse" if mouse > human else "human"
    title_case = [name.upper() for name in names if name[:1].isupper() and not name.isupper()]
    mousy = 2 * len(title_case) > len(names) and not tables.orthologs("mouse_symbol").keys().isdisjoint(title_case)
    return "mouse" if mousy else "human"


def _spread(names: Sequence[str]) -> Sequence[str]:
    return names[:: max(1, len(names) // _SAMPLE_SIZE)]


def _are_entrez(numbers: list[str]) -> bool:
    """Many small numbers are some gene's, so a long list must also hit genes more often than nearby numbers do."""
    genes = tables.by_accession("entrez_id")
    known, by_chance = (sum(str(int(number) + shift) in genes for number in numbers) for shift in (0, 1009))
    return known > 0.4 * len(numbers) and (len(numbers) < 200 or known - by_chance > 0.2 * (len(numbers) - by_chance))


def _counts_up(names: Sequence[str]) -> bool:
    """Tell row or probe numbers, which leave few gaps, from Entrez identifiers, which leave many."""
    numbers = {int(found[1]) for name in names if (found := _WHOLE_NUMBER.fullmatch(name))}
    return len(numbers) > 1 and len(numbers) > 0.9 * (max(numbers) - min(numbers) + 1)
