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
OF_TISSUE = ["C1QA", "C1QB", "TYROBP", "AIF1", "CD14", "CD163", "FCER1G", "MS4A6A", "CD53", "VWF", "PECAM1", "CDH5"]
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
    found = gene_percentiles(cohort.take(slice(None, None, 1 + len(cohort.samples) // _ENOUGH_SAMPLES)), OF_TISSUE)
    return float(np.nanmedian(found)) if np.isfinite(found).any() else np.nan


def gene_percentiles(cohort: Cohort, genes: list[str]) -> np.ndarray:
    """Give, as samples by genes, the usual percentile of a gene that reads as high, from 0 to 1; NaN if unknown."""
    values = gene_matrix(cohort, genes, "highest")
    try:
        found = percentiles(cohort, values, np.full(len(values), "", dtype=object))[0]
    except NotComputableError:
        return np.full(values.shape, np.nan)
    return np.where(np.isfinite(values) & (not cohort.facts.centred), found, np.nan)
