"""Make a cohort's samples ready to be ranked, for fitting an atlas or for placing them in one."""

import numpy as np

from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.failed_samples import flat_samples, incomplete_samples, odd_samples
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.lengths import correct_for_length, has_lengths, to_units
from emtscope.cohort.model import Cohort, Dataset
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import either
from emtscope.core.wording import count, listing
from emtscope.pathways.comparable import require_comparable_genes

FEWEST_IN_COHORT = 10


def usable_samples(dataset: Dataset, corrects_input: bool, notes: list[Note]) -> Cohort:
    """Refuse a cohort that cannot be ranked, and leave out its empty and failed samples."""
    cohort = with_own_names(bulk_samples(dataset))
    require_comparable_genes(cohort)
    sound = ~(flat_samples(cohort) | incomplete_samples(cohort) | odd_samples(cohort))
    return keep_samples(corrected_for_length(cohort, corrects_input, notes), sound, notes)


def corrected_for_length(cohort: Cohort, corrects_input: bool, notes: list[Note]) -> Cohort:
    """Correct counts for gene length; unless the atlas ``corrects_input``, only by lengths that came with them."""
    if corrects_input:
        cohort, said = correct_for_length(cohort)
        notes += said
    elif has_lengths(cohort):
        try:
            cohort = to_units(cohort, "fpkm")
            notes.append(Note("length-corrected", "Counts were divided by gene length before ranking."))
        except InputError:
            # Some count tables list each gene's span, introns and all.
            if cohort.facts.lengths_given:
                raise
    return cohort


def keep_samples(cohort: Cohort, keep: np.ndarray, notes: list[Note]) -> Cohort:
    """Keep some samples, if enough are left."""
    if not keep.all():
        told = (
            f"Left out {count((~keep).sum(), 'sample')} with too few genes, or whose gene ranks do not correlate with "
            f"the reference profile: {listing(cohort.samples.index[~keep], 3)}."
        )
        notes.append(Note("samples-left-out", told))
    if keep.sum() < FEWEST_IN_COHORT:
        raise NotComputableError(
            f"{cohort.facts.source} has {count(keep.sum(), 'usable sample')}, and a cohort of an atlas needs "
            f"{FEWEST_IN_COHORT}. Give one table or folder for each cohort, and use "
            f"{either('atlas place', 'place_in_atlas')!r} for a few samples."
        )
    return cohort.select(keep)
