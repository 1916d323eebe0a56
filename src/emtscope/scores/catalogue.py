"""The list of scores. A new score is a module that declares its ``ScoreMethod``, and a line here."""

from emtscope.scores import gs76, ks
from emtscope.scores.mu.method import mu_method

SCORES = [
    mu_method(),
    gs76.GS76,
    ks.KS_TUMOUR,
    ks.KS_CELL_LINE,
]
