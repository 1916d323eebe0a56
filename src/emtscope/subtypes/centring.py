"""Centre each gene, on a stored reference or on the cohort, and call the tumours for which that can be done."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.subtypes import cms, reference
from emtscope.subtypes.centroids import Centroids

Centring = Literal["reference", "cohort", "input", "none"]
_FEWEST_TO_CENTRE_ON = 3


class Called(NamedTuple):
    """The ``table`` of ``cms.calls``, with why each sample has no call, and why none has if that is so."""

    table: pd.DataFrame
    why_uncalled: np.ndarray
    why_none: str
    genes: int
    centred_on: int
    unlike: int
    notes: list[Note]


def choose_centring(cohort: Cohort, centre: bool | None, centre_where: Sequence[str]) -> Centring:
    """Follow the options; without any, use the stored reference."""
    if centre is False and centre_where:
        raise InputError(
            f"{option('centre_where')} chooses the tumours to centre on. Leave out either it or "
            f"{option('centre', False)}."
        )
    if centre or centre_where:
        return "cohort"
    return "input" if cohort.facts.centred else "reference" if centre is None else "none"


def call_subtypes(
    cohort: Cohort, logged: pd.DataFrame, model: Centroids, centring: Centring, *, chosen: np.ndarray, usual: np.ndarray
) -> Called:
    """Call the ``chosen`` samples. A cohort is centred on its ``usual`` ones, whether they are chosen or not."""
    values, found, why_none, centred_on = logged.to_numpy(), int(logged.notna().any().sum()), "", 0
    enough, unlike = np.isfinite(values).sum(axis=1) >= cms.FEWEST_GENES, np.zeros(len(values), dtype=bool)
    if not enough[chosen].any():
        why_none = f"the data hold {found} of the {len(model.genes)} genes, and {cms.FEWEST_GENES} are needed"
    elif centring == "cohort":
        if (centred_on := int((usual & enough).sum())) < _FEWEST_TO_CENTRE_ON:
            raise InputError(
                f"Centring needs a cohort, not {centred_on} of its tumours. Leave out {option('centre', True)}."
            )
        values = values - pd.DataFrame(values[usual & enough]).mean().to_numpy()
    elif centring == "reference":
        if not (unfit := reference.why_unfit(cohort)):
            values, likeness = reference.centred_on_reference(cohort, model.genes)
            centred_on, unlike = reference.TUMOURS, enough & ~(likeness >= reference.LEAST_LIKENESS)
        if unfit or unlike[chosen & enough].all():
            why_none = (
                f"{unfit or 'no sample is like the stored reference of colon cancers'}. If the data hold an unselected "
                f"series of 20 or more colorectal tumours, centre on those with {option('centre', True)}; a call then "
                "depends on the others"
            )
    values = np.where((enough & ~unlike & (not why_none))[:, None], values, np.nan)
    table = cms.calls(cms.correlations(values[chosen], model.values))
    reasons = {
        "unlike the reference colon cancers": unlike[chosen],
        "no stored reference fits these data": enough[chosen] & bool(why_none),
        "too few of the subtypes' genes have values that vary": table["cms_nearest"].isna(),
        "no subtype is clearly nearest": table["cms"].isna(),
    }
    why_uncalled = np.select(list(reasons.values()), list(reasons), "")
    notes = [] if why_none or centring == "reference" else [_caution(centring, centred_on)]
    return Called(table, why_uncalled, why_none, found, centred_on, int(unlike[chosen].sum()), notes)


def _caution(centring: Centring, tumours: int) -> Note:
    told = {
        "cohort": (
            f"Genes were centred on {tumours:,} tumours, regardless of {option('where')}. These must be an unselected "
            f"series of colorectal tumours; {option('centre_where')} chooses others."
        ),
        "input": (
            "The genes were already centred, so the calls hold only if they were centred on an unselected series of "
            "colorectal tumours."
        ),
        "none": "Each tumour was classified alone, without centring, which misses much of CMS4.",
    }
    return caution(f"centring-{centring}", told[centring])
