"""Tell the human rows from the mouse rows of a xenograft's table."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.genes import tables
from emtscope.genes.identifiers import gene_likeness, kind_of, species_of

HUMAN, MOUSE, EITHER, UNCLEAR = 1, -1, 0, 2
"""``UNCLEAR`` marks a name that both species write alike, and that stands twice."""

_TAGGED = (
    re.compile(r"(?P<tag>[A-Za-z][A-Za-z\d.]*)[-_:| ]+(?P<name>.+)"),
    re.compile(r"(?P<name>.+?)[-_:| (]+(?P<tag>[A-Za-z][A-Za-z\d]*)\)?"),
)
_MOUSE_TAG = re.compile(r"(?i)mm\d*|grcm\d+|mouse|murine|mus|mmu|host")
_ENSEMBL_OF = {HUMAN: re.compile(r"ENS[GT]\d{11}"), MOUSE: re.compile(r"ENSMUS[GT]\d{11}")}
_ORF = re.compile(r"C[\dXY]+orf\d+")
_SPELT_ALIKE = re.compile(rf"{_ORF.pattern}|[A-Z]\d*")


def untagged(names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Take off a genome's name, as in 'GRCh38_VIM' and 'Vim_mm10', and give the species that each tag stands for."""
    sample = names[:: 1 + len(names) // 1000]
    for pattern in _TAGGED:
        groups = defaultdict(list)
        for found in filter(None, map(pattern.fullmatch, sample)):
            groups[found["tag"]].append(found["name"])
        tags = {
            tag: MOUSE if _MOUSE_TAG.fullmatch(tag) or species_of(rest, kind_of(rest)) == "mouse" else HUMAN
            for tag, rest in groups.items()
            if len(rest) > max(1, len(sample) / 20)
            and tag.upper() not in tables.approved()
            and kind_of(rest) != "entrez"
            and gene_likeness(rest) > 0.25
        }
        # Other tags, such as 'ADT_' or 'p-', mark another kind of measurement, and must stay.
        whole = sum(len(groups[tag]) for tag in tags) > 0.9 * len(sample)
        if len(set(tags.values())) == len(tags) and (whole or MOUSE in tags.values()):
            hits = [hit if hit and hit["tag"] in tags else None for hit in map(pattern.fullmatch, names)]
            rest = EITHER if whole else HUMAN
            species = np.array([tags[hit["tag"]] if hit else rest for hit in hits], dtype=int)
            return [hit["name"] if hit else name for hit, name in zip(hits, names, strict=True)], species
    return list(names), np.zeros(len(names), dtype=int)


def species_of_rows(names: Sequence[str]) -> np.ndarray:
    """Give each name's species where the list holds both; otherwise perhaps none."""
    text, species = "\n".join(names), np.zeros(len(names), dtype=int)
    if "ENSMUS" in text and _ENSEMBL_OF[HUMAN].search(text):
        for kind, pattern in _ENSEMBL_OF.items():
            species[[pattern.search(name) is not None for name in names]] = kind
        return species
    written = set(names)
    mousy = {name for name in written if not name.isupper() and name != name.lower() and not _ORF.match(name)}
    twice = [name for name in mousy if name.upper() in written and name.upper() in tables.approved()]
    # Careless letter case gives no gene twice, and an old annotation only one or two.
    if len(twice) < max(min(3, len(written) / 10), min(len(mousy), len(written) - len(mousy)) / 10):
        return species
    signs = pd.Series([MOUSE if name in mousy else np.nan if _SPELT_ALIKE.fullmatch(name) else HUMAN for name in names])
    # C3 is spelt alike in both, and is told by its neighbours where the two lists follow one another.
    in_blocks = (signs.dropna().diff().abs() > 0).sum() < len(twice) / 2
    signs = signs.ffill().bfill() if in_blocks else signs
    return np.where(signs.notna(), signs, np.where(pd.Index(names).duplicated(keep=False), UNCLEAR, EITHER)).astype(int)
