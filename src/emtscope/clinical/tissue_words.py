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
        return kinds if only_tumours and any(plainly) else {}
    if only_tumours:
        return kinds | dict.fromkeys(bare, NORMAL)
    of_tumours = any(_TUMOUR.search(words[cell]) for cell in others) or all(map(_ABBREVIATION.fullmatch, others))
    subtypes = any(_SUBTYPE.fullmatch(words[cell]) for cell in others)
    if (subtypes and not re.search("tissue|source", _key(name))) or (
        _VAGUE_COLUMN.fullmatch(_key(name)) and not of_tumours
    ):
        return kinds | dict.fromkeys(bare, PRIMARY)
    return kinds


def names_tissue(name: object) -> bool:
    """Tell whether a column is named like one that says what tissue a sample is."""
    return bool(_TISSUE_COLUMN.fullmatch(_key(name)) or _VAGUE_COLUMN.fullmatch(_key(name)))


def _key(name: object) -> str:
    """Drop GEO's 'ch1' and the GDC's 'samples.'."""
    return name_key(name).removesuffix("ch1").replace("samples", "", str(name).startswith("samples."))
