"""Scores by the names of their columns, for options that name one which the clinical data lack."""

from collections.abc import Mapping, Sequence
from typing import Any

from emtscope.cells.states import COLUMNS
from emtscope.clinical.patients import normal_tissue
from emtscope.cohort.model import Dataset
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.scores.cancer.spread import CANCER_EMT, within_uncertainty
from emtscope.scores.catalogue import find_score, known_scores
from emtscope.scores.method import ScoreMethod
from emtscope.scores.score import score
from emtscope.scores.stroma import STROMA
from emtscope.tables.cell_text import name_key


def score_behind(name: str) -> tuple[str, ScoreMethod | None] | None:
    """Give the column of ``scores.tsv`` that a name means, such as mu, call or stroma, and the score that gives it."""
    if (method := find_score(name)) is not None:
        return method.name, method
    further = [(STROMA, None), *((column, method) for method in known_scores().values() for column in method.columns)]
    return next((found for found in further if name_key(found[0]) == name_key(name)), None)


def score_columns(
    cohort: Dataset, names: Sequence[str], scoring: Mapping[str, Any], notes: list[Note]
) -> dict[str, Any]:
    """Compute those of the ``names`` that are scores, as ``score`` does with the options in ``scoring``."""
    of_cells = {key: name for name in COLUMNS if (key := name_key(name)) in map(name_key, names)}
    if cohort.facts.single_cell and of_cells:
        table = score(cohort, doublets="call" in of_cells).table
        if empty := [column for column in of_cells.values() if not table[column].count()]:
            raise NotComputableError(f"'{empty[0]}' cannot be computed from {cohort.facts.source}; 'score' says why.")
        notes += [
            Note("score-column", f"'{name}' was computed from the expression data.") for name in of_cells.values()
        ]
        others = score_columns(cohort, [name for name in names if name_key(name) not in of_cells], scoring, notes)
        return others | {column: table[column].array for column in of_cells.values()}
    if not (wanted := dict(filter(None, map(score_behind, names)))):
        return {}
    # Whether batches may be pooled is for the analysis that asks to say.
    scores = score(cohort, scores=[method.name for method in wanted.values() if method], pool=True, **scoring)
    for column, method in wanted.items():
        why = "too few fibroblast genes have values, or the data are single cells"
        if method is not None:
            why = scores.unavailable.get(method.name) or scores.scored[method.name].unfit_for_tests
        if column not in scores.table or not scores.table[column].count() or (method and method.name == column and why):
            raise NotComputableError(f"'{column}' cannot be computed from {cohort.facts.source}: {why or 'no value'}.")
        told = f"'{column}' was computed from the expression data"
        if method is not None and method.name == column:
            told += f"; high values are {'mesenchymal' if method.direction > 0 else 'epithelial'}"
        notes.append(Note("score-column", f"{told}."))
    if CANCER_EMT in wanted:
        notes += within_uncertainty(scores.table[~normal_tissue(cohort.samples)])
    return {column: scores.table[column].array for column in wanted}
