"""The sections of a study, in the order of its report. A new one is a module with a ``SECTION``, and a line here."""

from emtscope.study import (
    atlas,
    cells,
    groups,
    increment,
    manuscript,
    mixture,
    pathways,
    prognosis,
    scores,
    signature,
    stroma,
)
from emtscope.study.along import section as along

SECTIONS = [
    scores.SECTION,
    along.SECTION,
    stroma.SECTION,
    groups.SECTION,
    prognosis.SECTION,
    manuscript.SECTION,
    mixture.SECTION,
    increment.SECTION,
    pathways.SECTION,
    atlas.SECTION,
    signature.SECTION,
]
CELL_SECTIONS = [
    scores.SECTION,
    along.SECTION,
    cells.SECTION,
    pathways.SECTION,
    atlas.SECTION,
    signature.SECTION,
]
