"""Notice tumours of two tissues in one cohort, between which the level of cancer-cell EMT does not carry."""

import numpy as np

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.scores.cancer.model import background

_ENOUGH_SAMPLES, _FEWEST_A_SIDE, _VARIABLE_GENES = 80, 4, 1000
# Basal and other breast cancers differ sixteenfold in about 40 genes, two kinds of lung cancer in about 100, and colon
# and breast cancers in over 200.
_LOG2_APART, _MOST_APART = 4, 90


def several_tissues(cohort: Cohort, tumours: np.ndarray) -> Note | None:
    """Split the tumours along their first principal component, and count the genes that set the two sides far apart."""
    rows = np.flatnonzero(tumours)
    if len(rows := rows[:: 1 + len(rows) // _ENOUGH_SAMPLES]) < 2 * _FEWEST_A_SIDE:
        return None
    typical = background().table["typical"]
    values = gene_matrix(cohort.take(rows), typical.index, "highest")
    if (typical := typical[complete := ~np.isnan(values).any(axis=0)]).size < _VARIABLE_GENES:
        return None
    levels = np.empty((len(rows), len(typical)), dtype=np.float32)
    np.put_along_axis(levels, values[:, complete].astype(np.float32).argsort(axis=1), typical.to_numpy(), axis=1)
    variable = np.argsort(-levels.var(axis=0))[:_VARIABLE_GENES]
    levels = levels[:, variable] - levels[:, variable].mean(axis=0)
    side = _upper_side(np.linalg.eigh(levels @ levels.T)[1][:, -1])
    apart = np.abs(np.median(levels[side], axis=0) - np.median(levels[~side], axis=0))
    if min(side.sum(), (~side).sum()) < _FEWEST_A_SIDE or (apart > _LOG2_APART).sum() <= _MOST_APART:
        return None
    first, second = (listing(cohort.samples.index[rows[part]][:2]) for part in (side, ~side))
    return caution(
        "several-tissues",
        f"Some tumours (such as {first}) differ from others (such as {second}) as two tissues do, most of all in "
        f"{listing(typical.index[variable[np.argsort(-apart)[:3]]])}. Cancer-cell EMT cannot be compared between "
        f"tissues, so study each by itself with {option('where')}.",
    )


def _upper_side(values: np.ndarray) -> np.ndarray:
    """Cut centred values where the two sides' means explain most of their variance."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    return values > ordered[np.argmax(ordered.cumsum()[:-1] ** 2 / (below * below[::-1]))]
