"""Sample identifiers as programs mangle them, and the parts of a TCGA barcode."""

import re
import unicodedata
from typing import NamedTuple

from emtscope.tables.table import unnumbered

_TCGA = re.compile(r"(tcga-\w\w-\w{4})(?:-(\d\d)([a-z])?)?(?:-.*)?")
_FILE = re.compile(
    r"(?:.*?(?P<folder>[^/\\]*)[/\\])??(?P<stem>[^/\\]+?)(?:[._-]?(?:aligned|sorted|sortedbycoord|out))*"
    r"\.(?:bam|sam|cram|cel|txt)(?:\.gz)?"
)
_GEO_SAMPLE = re.compile(r"(gsm\d+)(?:-.*)?")
_CODE = re.compile(r"(?=.*\d)\S{4,}")


class Barcode(NamedTuple):
    """A TCGA barcode in upper case; the parts that it is too short to hold are empty."""

    patient: str
    sample_type: str
    vial: str


def loose(name: str) -> str:
    """Undo what programs do to a name: a path around it, dots for dashes, an X before a digit, case, '12.0'."""
    key = unicodedata.normalize("NFKC", unnumbered(name)).casefold()
    if len(key) < 500 and (file := _FILE.fullmatch(key)) is not None:
        key = file["folder"] if file["folder"] and file["stem"] in ("aligned", "accepted_hits") else file["stem"]
    key = re.sub(r"^x(?=\d)|(?<=\d)\.0$", "", key)
    key = re.sub(r"[^\w+]|_", "-", key)
    if (geo := _GEO_SAMPLE.fullmatch(key)) is not None:
        return geo[1]
    return key.lstrip("0") or key if key.isdigit() else key


def pooled(name: str) -> bool:
    """Tell a list of codes, such as 'C3L-01-02, C3L-01-03', from one name with a comma."""
    return ", " in name and all(_CODE.fullmatch(part) for part in name.split(", "))


def tcga(name: str) -> Barcode | None:
    """Split a TCGA barcode; None for any other name."""
    found = _TCGA.fullmatch(loose(name)) if name[:4].upper() == "TCGA" else None
    return None if found is None else Barcode(*((part or "").upper() for part in found.groups()))
