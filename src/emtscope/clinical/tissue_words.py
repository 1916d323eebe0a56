"""Tumour, metastasis or normal tissue, from the words of a column."""

import re
from collections.abc import Collection

from emtscope.clinical.columns import name_words
from emtscope.tables.cell_text import name_key

PRIMARY, SECONDARY, NORMAL = 0, 1, 2

_TISSUE_COLUMN = re.compile(
    r"(tissue|sample|specimen)(type|status|class)|tissue|tumou?rdescriptor|tumou?rnormal|source(name)?|"
    r"(diagnoses)?classificationoftumor"
)
_VAGUE_COLUMN = re.compile(r"type|condition")
_NORMAL = re.compile(
    r"\b((adj(acent)?|matched|paired|solid|tissue|tumou?r)*(normal(?!like|i[sz])|healthy|adjacent)\w*|nat|uninvolved|"
    r"(non|para|peri) ?(tumou?r|cancer|malignant|neoplastic|carcinoma)\w*)\b(?! like)"
)
_BENIGN = re.compile(r"benign(?!.*(tumou?r|oma\b|neoplas|lesion|polyp|cyst))")
# What can only describe a sample, in a column of any name.
_NORMAL_SAMPLE = re.compile(
    r"(tumou?r |cancer )?adjacent( (normal|non ?\w+|benign|tissue|mucosa))+( \w+)?|(tumou?r |cancer )?adjacent|"
    r"(para|peri) ?(tumou?r|cancer|carcinoma)\w*( \w+){0,2}|healthy( \w+){0,2}|solid tissue normal|"
    r"((matched|paired|distant) )?(normal|benign|uninvolved|non ?(tumou?r|cancer|malignant|neoplastic)\w*)"
    r"( \w+)? (mucosa|tissues?|epithelium|adjacent|controls?)|(matched|paired) normal( \w+)?"
)
_OF_THE_SAMPLE = re.compile(
    r"group|class|diagnos|histo|patholog|disease|phenotype|categor|label|descri|^status$|sample"
)
_OF_ANOTHER_FINDING = re.compile(r"cause|death|node|margin|cytolog|history|prior|previous|family|second|imaging")
_SECONDARY = re.compile(r"(?<!non )(?<!non)(?<!no )(metasta|recurren|relapse|(prior|subsequent|synchronous) primary)")
_TUMOUR = re.compile(r"tumou?r|cancer|oma\b|emia\b|malignan|neoplas|primary|metasta|\b(t|case|diseased?|lesion)\b")
_ONLY_TUMOUR = re.compile(r"t|((primary|recurrent|solid|tumou?r(al)?|cancer|carcinoma|metasta\w+|tissue|sample) ?)+")
_ABBREVIATION = re.compile(r"[A-Za-z]{0,2}[A-Z]{2,5}")
_SUBTYPE = re.compile(r"lum(inal)? ?[ab]?|basal( like)?|her ?2( enriched| e)?|claudin low")


def kinds_in_words(name: object, cells: Collection[str]) -> dict[str, int]:
    """Give the kind of each distinct cell of a column; nothing where its name and values show no column of tissues.

    'Normal' is also a breast cancer subtype and a laboratory result, so the other values must speak of tumours.
    """
    # 'Tumour with matched normal' and 'primary, with metastasis' are what comes before the 'with'.
    words = {cell: re.split(r"\bwith(?:out)?\b", " ".join(name_words(cell)))[0].strip() for cell in cells}
    kinds = {
        cell: NORMAL if _NORMAL.search(said) else SECONDARY if _SECONDARY.search(said) else PRIMARY
        for cell, said in words.items()
    }
    bare = [cell for cell, said in words.items() if said in ("normal", "healthy", "n", "control")]
    others = [cell for cell in cells if kinds[cell] != NORMAL and cell not in bare]
    only_tumours = bool(others) and all(_ONLY_TUMOUR.fullmatch(words[cell]) for cell in others)
    if not names_tissue(name):
        plainly = (re.search("normal|adjacent", said) for cell, said in words.items() if cell not in others)
        return kinds if only_tumours and any(plainly) else _kinds_under_any_name(_key(name), words, kinds)
    benign = [cell for cell in others if _BENIGN.match(words[cell])]
    if not _VAGUE_COLUMN.fullmatch(_key(name)) or all(map(_names_tumour, set(others) - set(benign))):
        kinds |= dict.fromkeys(benign, NORMAL)
    if only_tumours:
        return kinds | dict.fromkeys(bare, NORMAL)
    of_tumours = any(_TUMOUR.search(words[cell]) for cell in others) or all(map(_ABBREVIATION.fullmatch, others))
    subtypes = any(_SUBTYPE.fullmatch(words[cell]) for cell in others)
    if (subtypes and not re.search("tissue|source", _key(name))) or (
        _VAGUE_COLUMN.fullmatch(_key(name)) and not of_tumours
    ):
        return kinds | dict.fromkeys(bare, PRIMARY)
    return kinds


def _kinds_under_any_name(key: str, words: dict[str, str], kinds: dict[str, int]) -> dict[str, int]:
    """Accept a column as one of tissues if some labels can only be normal samples, and the rest name tumours."""
    normal = [cell for cell, said in words.items() if _NORMAL_SAMPLE.fullmatch(said)]
    rest = [cell for cell in words if cell not in normal]
    if _OF_THE_SAMPLE.search(key):
        # Here 'benign', 'non-tumour' and 'normal colon' speak of the sample too.
        vague = [cell for cell in rest if _BENIGN.match(words[cell]) or _NORMAL.match(words[cell])]
        rest = [cell for cell in rest if cell not in vague]
        if any(_TUMOUR.search(words[cell]) for cell in rest) and all(map(_names_tumour, rest)):
            normal += vague
    if not normal or _OF_ANOTHER_FINDING.search(key) or not any(map(_names_tumour, rest)):
        return {}
    return {cell: NORMAL if cell in normal else PRIMARY if kind == NORMAL else kind for cell, kind in kinds.items()}


def _names_tumour(cell: str) -> bool:
    return bool(_TUMOUR.search(" ".join(name_words(cell))) or _ABBREVIATION.fullmatch(cell))


def names_tissue(name: object) -> bool:
    """Tell whether a column is named like one that says what tissue a sample is."""
    return bool(_TISSUE_COLUMN.fullmatch(_key(name)) or _VAGUE_COLUMN.fullmatch(_key(name)))


def _key(name: object) -> str:
    """Drop GEO's 'ch1' and the GDC's 'samples.'."""
    return name_key(name).removesuffix("ch1").replace("samples", "", str(name).startswith("samples."))
