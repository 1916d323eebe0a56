"""Molecular subtypes of colorectal tumours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.patients import normal_tissue
from emtscope.clinical.variables import grouping
from emtscope.clinical.where import matching_samples, subject_of
from emtscope.cohort.failed_samples import flat_samples
from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.grouped import loggable_cohort
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import Cohort
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.report.inputs import InputSummary
from emtscope.report.result import SampleResult
from emtscope.subtypes import oncotype
from emtscope.subtypes.by_group import SubtypesByGroup, by_group
from emtscope.subtypes.centring import Centring, call_subtypes, choose_centring
from emtscope.subtypes.centroids import load_centroids


@dataclass(frozen=True)
class Subtypes(
    SampleResult, command="subtype", title="Colorectal subtypes", presenter="emtscope.subtypes.report:subtypes_report"
):
    """The result of ``subtype``.

    Attributes
    ----------
    table
        By sample: ``cms cms_nearest oncotype_like oncotype_like_b note``, then each subtype's lowest, median and
        highest correlation over the platforms. ``cms`` is missing where the predictor abstains.
    centring, centred_on
        Whether genes were centred on the stored ``reference``, on this ``cohort``, already in the ``input``, or
        ``none`` of these; and in the first two cases on how many tumours, else 0.
    genes
        How many of the centroids' genes the data hold, and of how many.
    normal, unlike
        How many samples have no call for being normal tissue, or too unlike the stored reference.
    unavailable
        Why a column could not be computed at all.
    groups, seed
        The ``counts`` and ``tests`` across groups, if there are any; and the seed of those tests.
    """

    table: pd.DataFrame
    centring: Centring
    centred_on: int
    genes: tuple[int, int]
    normal: int
    unlike: int
    unavailable: Mapping[str, str]
    groups: SubtypesByGroup | None
    seed: int


@public
def subtype(
    data: Expression,
    clinical: Clinical = None,
    *,
    centroids: str | Path | pd.DataFrame | None = None,
    centre: bool | None = None,
    centre_where: Sequence[str] = (),
    group: str | None = None,
    seed: int = 0,
    repeats: Repeats = "stop",
    **options: Unpack[SampleOptions],
) -> Subtypes:
    """Give colorectal tumours their consensus molecular subtype (CMS) and an Oncotype DX-like research score.

    Parameters
    ----------
    centroids
        CMSclassifier's ``centroids.RData``, or a table of it. By default that file is downloaded, once.
    centre
        By default each tumour is centred on a stored reference, so that no other sample affects its call; where that
        does not fit, as for arrays, the call is withheld. True centres on these tumours, which must then be the usual
        mix of colorectal ones. False gives the original single-sample predictor.
    centre_where
        Conditions for the tumours to centre on; they imply ``centre=True``. ``where`` does not narrow them, so a
        selected tumour keeps its call; with ``pseudobulk``, though, it chooses the cells.
    group, seed
        A column of groups to compare the subtypes across, and the seed of that test.
    repeats
        ``"first"`` keeps one tumour where a patient has several in a group.

    Returns
    -------
    Subtypes
        Each tumour's call and scores.

    Examples
    --------
    Made-up centroids stand in here for the published ones, which would be downloaded.

    >>> counts, _ = emtscope.simulate_cohort(20, 0)
    >>> made_up = counts.iloc[:500, :4].rank().set_axis(["CMS1", "CMS2", "CMS3", "CMS4"], axis=1)
    >>> calls = emtscope.subtype(counts, centroids=made_up, centre=True).table["cms"]
    """
    # Samples are chosen only after centring, but cells before they are summed.
    where = () if options.get("pseudobulk") else options.pop("where", ())
    named = [group, *map(subject_of, where), *(subject_of(one, "centre_where") for one in centre_where)]
    read = loggable_cohort(load_cohort(data, clinical, options, columns=named))
    cohort, corrected = correct_for_length(read, "fpkm")
    centring = choose_centring(cohort, centre, centre_where)
    chosen, of_chosen = matching_samples(cohort.samples, where)
    usual, of_usual = matching_samples(cohort.samples, centre_where, "centre_where")
    notes = [*corrected, *of_chosen, *(note.about("For centring") for note in of_usual)]
    samples, normal = cohort.samples[chosen], normal_tissue(cohort.samples)
    groups = None if group is None else grouping(samples, group, notes, among=options.get("patient"))
    model = load_centroids(centroids)
    if normal[chosen].all():
        raise InputError(
            f"Every sample is normal tissue, which has no subtype. Give tumours, or check {option('where')}."
        )

    logged = _logged(cohort, model.genes, normal)
    called = call_subtypes(cohort, logged, model, centring, chosen=chosen, usual=usual)
    assayed = _logged(oncotype.as_fpkm(cohort), oncotype.GENES, normal)
    scores, no_scores = oncotype.oncotype_like(assayed, centred=bool(cohort.facts.centred))
    unavailable = ({"cms": called.why_none} if called.why_none else {}) | no_scores
    if {"cms", "oncotype_like"} <= set(unavailable):
        raise NotComputableError(
            f"{cohort.facts.source} cannot be subtyped. For CMS, {unavailable['cms']}. For the Oncotype DX-like score, "
            f"{unavailable['oncotype_like']}. Give genome-wide data, with {option('platform')} if the features are "
            "probes."
        )
    table = called.table.set_axis(samples.index)
    table.insert(2, "note", np.where(normal[chosen], "normal tissue", called.why_uncalled).astype(object))
    table = pd.concat([table.iloc[:, :2], scores[chosen].set_axis(samples.index), table.iloc[:, 2:]], axis=1)
    compared = None
    if groups is not None:
        compared = by_group(table, samples, groups, seed, notes, patient=options.get("patient"), repeats=repeats)
    return Subtypes(
        table,
        centring,
        called.centred_on,
        (called.genes, len(model.genes)),
        int(normal[chosen].sum()),
        called.unlike,
        unavailable,
        compared,
        seed,
        notes=(*notes, *called.notes),
        inputs=(InputSummary.of(read),),
    )


def _logged(cohort: Cohort, genes: Sequence[str], normal: np.ndarray) -> pd.DataFrame:
    """Give the tumours' log2 values. Probes are averaged, as in the original."""
    values = gene_matrix(cohort, genes, "mean", log2=True)
    # An empty sample would weigh on the means that every other sample is centred on.
    values[normal | flat_samples(cohort)] = np.nan
    return pd.DataFrame(values, columns=genes)
