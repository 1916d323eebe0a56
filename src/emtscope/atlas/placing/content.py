"""Tell whether a sample is made of what the atlas's tumours are made of.

Fitting a cohort does not show that. Tumours hold some fat and stroma, so the components explain those, and a sample of
nothing else fits well. Each check is made only where the atlas's own mean profiles pass it: an atlas may be of cell
lines, or of sarcomas.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.atlas.familiarity import FAMILIAR, FOREIGN, NOT_PLACED, UNFAMILIAR
from emtscope.atlas.model import Atlas
from emtscope.atlas.percentiles import SCORED_AT_ONCE, emt_scores
from emtscope.clinical.patients import normal_tissue
from emtscope.cohort.model import Cohort
from emtscope.core.notes import Note, caution
from emtscope.core.wording import listing
from emtscope.scores.cancer.method import MUCH_STROMA
from emtscope.scores.cancer.spread import CANCER_EMT
from emtscope.scores.sample_type import OF_TISSUE, gene_percentiles

NORMAL, FAT, STROMA, NO_STROMA = "normal tissue", "fat", "stroma", "no stroma"
REASONS = {
    NORMAL: "it is normal tissue, by its barcode or the clinical table",
    FAT: "it is rich in fat, as normal tissue or a tumour's margin is",
    STROMA: "it seems to be mostly stroma, with few epithelial cancer cells",
    NO_STROMA: "it lacks the immune cells and vessels of a tumour, as a cell line or xenograft does",
}
# Model-labelled choices of markers.
_MARKERS = {
    "tissue": OF_TISSUE,
    "fat": ["ADIPOQ", "PLIN1", "FABP4", "GPD1", "LIPE", "CIDEC", "ADH1B", "LPL", "CD36"],
    "epithelium": ["KRT7", "KRT8", "KRT18", "KRT19", "EPCAM"],
}
# Of a list's median percentile. In the breast atlas no tumour reaches _MOST_FAT, and 98% have high epithelium.
_HIGH, _MOST_FAT, _LEAST_TISSUE, _USUAL_TISSUE = 0.85, 0.98, 0.25, 0.45
# Arrays saturate, so there fat may show only by how far it is above the epithelium.
_FAT_OVER_EPITHELIUM = 0.1


def with_content(status: pd.DataFrame, cohort: Cohort, atlas: Atlas, notes: list[Note]) -> pd.DataFrame:
    """Make foreign the samples that are no tumours like the atlas's, with the reason in a column ``content``."""
    own, usual = _marker_levels(cohort), _marker_levels(_mean_profiles(atlas, cohort))
    verdict, stromal = status["verdict"].to_numpy(), np.zeros(len(status), bool)
    if (usual["epithelium"] > _HIGH).all():
        stromal = np.isin(emt_scores(cohort, [CANCER_EMT])[1][:, 0], MUCH_STROMA)
    fatty = (own["fat"] > _MOST_FAT) | (own["fat"] > np.maximum(own["epithelium"] + _FAT_OVER_EPITHELIUM, _HIGH))
    signs = {
        NORMAL: normal_tissue(cohort.samples) & (not normal_tissue(atlas.reference.labels).any()),
        FAT: fatty & (not (usual["fat"] > _HIGH).any()),
        STROMA: stromal & (own["epithelium"] < _HIGH),
        NO_STROMA: (own["tissue"] < _LEAST_TISSUE) & (usual["tissue"] > _USUAL_TISSUE).all(),
    }
    content = np.select([rows & (verdict != NOT_PLACED) for rows in signs.values()], list(signs), "")
    for kind in signs:
        if len(names := status.index[content == kind]) and len(status) > 1:
            each = "in each case " * (len(names) > 1)
            told = f"No labels or percentiles are given for {listing(names, 3)}, since {each}{REASONS[kind]}."
            notes.append(Note("not-a-tumour-of-the-atlas", told, "information" if kind == NORMAL else "caution"))
    if len(names := status.index[stromal & (content == "") & np.isin(verdict, [FAMILIAR, UNFAMILIAR])]):
        told = (
            f"{listing(names, 3)} may hold few cancer cells, so cancer-cell EMT is withheld. The labels are less sure "
            "than stated, and the other percentiles and the pathways largely describe stroma."
        )
        notes.append(caution("few-cancer-cells", told))
    unlike = pd.Series(content, status.index).where(content != "")
    return status.drop(columns="note").assign(
        verdict=np.where(content == "", verdict, FOREIGN),
        content=unlike,
        note=[REASONS.get(kind, note) for kind, note in zip(content, status["note"], strict=True)],
    )


def _marker_levels(cohort: Cohort) -> pd.DataFrame:
    """Give each sample's median percentile of each list."""
    genes = pd.Series(_MARKERS).explode()
    found = [
        gene_percentiles(cohort.take(slice(start, start + SCORED_AT_ONCE)), genes.tolist())
        for start in range(0, len(cohort.values), SCORED_AT_ONCE)
    ]
    return pd.DataFrame(np.vstack(found).T, genes.index).groupby(level=0).median().T


def _mean_profiles(atlas: Atlas, like: Cohort) -> Cohort:
    """Give each of the atlas's cohorts as one sample, whose values are good only for ranking."""
    means = atlas.familiarity.means
    features = pd.DataFrame({"gene": atlas.genes}, pd.Index(atlas.genes))
    return replace(like, values=means, samples=pd.DataFrame(index=range(len(means))), features=features)
