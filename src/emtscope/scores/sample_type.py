"""Tell cultured cells from tumours, where the user did not say."""

import numpy as np

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.core.choices import SampleType
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.scores.mu.rank import percentiles

# A model-labelled choice of markers of macrophages and vessels, which every tissue has and no carcinoma line. Those of
# fibroblasts would not do: EMT raises them.
_OF_TISSUE = ["C1QA", "C1QB", "TYROBP", "AIF1", "CD14", "CD163", "FCER1G", "MS4A6A", "CD53", "VWF", "PECAM1", "CDH5"]
# Their median percentile is 0.22 at most in five public sets of lines, and 0.55 at least in four of tumours.
_LEAST_PERCENTILE = 0.3
_NO_STROMA = 0.95
_ENOUGH_SAMPLES = 30


def detect_sample_type(cohort: Cohort, notes: list[Note]) -> SampleType:
    """Take the samples for tumours, unless they plainly lack the other cells of a tissue."""
    return (
        _cultured(notes, "they show next to no stroma") if _tissue_percentile(cohort) < _LEAST_PERCENTILE else "tumour"
    )


def type_of_series(cancer_share: float, notes: list[Note]) -> SampleType:
    """Take a time course for tumours only if it shows stroma, from the median share of its cancer cells."""
    if cancer_share < _NO_STROMA:
        return "tumour"
    return _cultured(
        notes, "they show next to no stroma" if cancer_share > 0 else "the data cannot show whether they hold stroma"
    )


def _cultured(notes: list[Note], why: str) -> SampleType:
    told = f"The samples are taken for cultured cells, as {why}; {option('sample_type', 'tumour')} says otherwise."
    notes.append(Note("sample-type", told))
    return "cell-line"


def _tissue_percentile(cohort: Cohort) -> float:
    cohort = cohort.take(slice(None, None, 1 + len(cohort.samples) // _ENOUGH_SAMPLES))
    values = gene_matrix(cohort, _OF_TISSUE, "highest")
    withheld = np.full(len(values), "", dtype=object)
    try:
        found = percentiles(cohort, values, withheld)[0]
    except NotComputableError:
        return np.nan
    found = found[np.isfinite(values) & np.isfinite(found)]
    return float(np.median(found)) if len(found) and not cohort.facts.centred else np.nan
