"""Tell an experiment on cultured cells from a series of tumours, where the user did not say."""

import numpy as np

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.core.choices import SampleType
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.scores.cancer.spread import CANCER_SHARE
from emtscope.scores.mu.rank import percentiles
from emtscope.scores.score import Scores

# A model-labelled choice of markers of macrophages and vessels, which every tissue has and no carcinoma line. Those of
# fibroblasts would not do: EMT raises them.
_OF_TISSUE = ["C1QA", "C1QB", "TYROBP", "AIF1", "CD14", "CD163", "FCER1G", "MS4A6A", "CD53", "VWF", "PECAM1", "CDH5"]
# Their median percentile is 0.22 at most in five public sets of lines, and 0.55 at least in four of tumours.
_LEAST_PERCENTILE = 0.3
_NO_STROMA = 0.95


def type_of_series(cohort: Cohort, scores: Scores, notes: list[Note]) -> SampleType:
    """Take the samples for tumours only if they show the other cells of a tissue."""
    share, percentile = scores.table[CANCER_SHARE].dropna().median(), _tissue_percentile(cohort)
    if np.isnan([share, percentile]).all():
        kind, why = "cell-line", "the data cannot show whether they hold stroma"
    elif share >= _NO_STROMA or percentile < _LEAST_PERCENTILE:
        kind, why = "cell-line", "they show next to no stroma"
    else:
        kind, why = "tumour", "they hold stroma"
    taken, other = ("tumours", "cell-line") if kind == "tumour" else ("cultured cells", "tumour")
    told = f"The samples are taken for {taken}, as {why}; {option('sample_type', other)} says otherwise."
    notes.append(Note("sample-type", told))
    return "tumour" if kind == "tumour" else "cell-line"


def _tissue_percentile(cohort: Cohort) -> float:
    values = gene_matrix(cohort, _OF_TISSUE, "highest")
    withheld = np.full(len(values), "", dtype=object)
    try:
        found = percentiles(cohort, values, withheld)[0]
    except NotComputableError:
        return np.nan
    found = found[np.isfinite(values) & np.isfinite(found)]
    return float(np.median(found)) if len(found) and not cohort.facts.centred else np.nan
