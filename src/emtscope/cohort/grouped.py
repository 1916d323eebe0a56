"""A cohort of bulk samples with its groups, in which each patient counts once."""

import numpy as np
import pandas as pd

from emtscope.clinical.patients import REPEATED, advice_on_repeats, one_per_patient, patients_of
from emtscope.cohort.bulk import bulk_samples, single_cells
from emtscope.cohort.model import Cohort, Dataset
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten


def loggable_cohort(dataset: Dataset) -> Cohort:
    """Require samples whose values are or can be logged."""
    cohort, facts = bulk_samples(dataset), dataset.facts
    if facts.single_cell:
        raise single_cells(facts)
    if facts.centred and facts.scale == "linear" and np.nanmin(cohort.values) < 0:
        raise InputError(
            f"{facts.source} looks gene-centred on a linear scale, and cannot be logged. Give the values before "
            f"centring, or {option('scale', 'log2')} if they are logarithms."
        )
    return cohort


def reasons_to_leave_out(
    samples: pd.DataFrame, groups: pd.Series, *, patient: str | None, repeats: Repeats
) -> np.ndarray:
    """Give for each sample why it does not count in its group, or '' if it does.

    Normal tissue that only repeats its tumour's label goes, but stays where it is a group of its own.
    """
    reasons = np.where(groups.isna(), f"no value in '{shorten(groups.name)}'", "").astype(object)
    for level in groups.dropna().unique():
        members = (groups == level).to_numpy()
        reasons[members] = one_per_patient(samples, members, patient=patient, repeats="first", used=None)[members]
    if repeats == "stop" and (reasons == REPEATED).any():
        patients = patients_of(samples, patient)
        repeated = patients[reasons == REPEATED].unique()
        raise InputError(
            f"Samples repeat within a group for {count(len(repeated), 'patient')}, and would count as independent; "
            f"{shorten(repeated[0])} has {listing(samples.index[patients == repeated[0]])}. " + advice_on_repeats()
        )
    return reasons


def left_out_notes(reasons: np.ndarray) -> list[Note]:
    """Say how many samples were left out of the groups for each reason."""
    times = pd.Series(reasons[reasons != ""]).value_counts()
    return [Note("left-out", f"The groups leave out {count(n, 'sample')}: {why}.") for why, n in times.items()]
