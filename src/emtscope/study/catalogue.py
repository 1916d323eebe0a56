"""The sections of a study, in the order of its report. A new one is a module with a ``SECTION``, and a line here."""

from emtscope.study import atlas, groups, increment, mixture, pathways, prognosis, scores, signature, stroma

SECTIONS = [
    scores.SECTION,
    stroma.SECTION,
    groups.SECTION,
    prognosis.SECTION,
    mixture.SECTION,
    increment.SECTION,
    pathways.SECTION,
    atlas.SECTION,
    signature.SECTION,
]
