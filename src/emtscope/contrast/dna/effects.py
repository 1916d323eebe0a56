"""What a mutation does to its protein, in the words of MAF, the Sequence Ontology or ANNOVAR."""

import re

from emtscope.tables.cell_text import name_key

KINDS = ("missense", "in-frame", "start or stop lost", "splice site", "frameshift", "nonsense")
"""The non-silent effects; of several in one mutation, the last counts."""
SILENT, UNKNOWN = 0, -1

_NON_SILENT = (
    r"missense.*|nonsynonymous.*|proteinaltering.*|nonsilent|rareaminoacid.*",
    r"(conservative|disruptive)?inframe.*|nonframeshift.*",
    r"(start|stop)(los[st]|codon(del|ins|snp|dnp|onp)).*|nonstop.*|translationstartsite|initiatorcodon.*|"
    r"denovostart.*",
    r"splic(e|ing)(site(?!region).*|mutation|(donor|acceptor)(variant|site)?)?|essentialsplice.*",
    r"frameshift.*|transcriptablation|exonloss.*",
    r"nonsense.*|stopgain.*|truncating.*",
)
_SILENT = (
    r".*(silent|synonymous|utr|intron|flank|stream|intergenic|intragenic|noncoding|regulatory|retained).*|igr|"
    r"(nc|linc|(mature)?mi)?rna(variant|exonic|splicing)?|"
    r"splice.*(region|base|tract).*|nmd.*|coding(sequence|transcript).*|incompleteterminal.*|targetedregion|tf(bs|bind).*"
)


def effect_code(effect: str) -> int:
    """Give the position in ``KINDS`` from 1, or SILENT, or UNKNOWN."""
    return max(_code(name_key(term)) for term in re.split(r"[;,&+|]", effect))


def _code(key: str) -> int:
    for code, pattern in enumerate(_NON_SILENT, 1):
        if re.fullmatch(pattern, key):
            return code
    return SILENT if re.fullmatch(_SILENT, key) else UNKNOWN
