"""Molecular subtypes of colorectal tumours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.patients import NORMAL, patients_of, tissue_kinds
from emtscope.clinical.variables import grouping
from emtscope.clinical.where import matching_samples
from emtscope.cohort.bulk import Clinical, joined_cohort
from emtscope.cohort.collapse import collapse
from emtscope.cohort.frames import Expression
from emtscope.cohort.grouped import left_out_notes, loggable_cohort, reasons_to_leave_out
from emtscope.cohort.lengths import length_corrected
from emtscope.cohort.model import Cohort
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import InputOptions, as_list
from emtscope.core.wording import listing
from emtscope.subtypes import cms, oncotype, reference
from emtscope.subtypes.centroids import load_centroids

if TYPE_CHECKING:
    from emtscope.subtypes.by_group import SubtypesByGroup

Centring = Literal["reference", "cohort", "input", "none"]
_FEWEST_IF_ASKED = 3
_OWN_CENTRE = (
    "If the data hold an unselected series of 20 or more colorectal tumours, centre on those with --centre; a call "
    "then depends on the others"
)


@dataclass(frozen=True)
class Subtypes:
    """The results of ``subtype``.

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
    """

    table: pd.DataFrame
    centring: Centring
    centred_on: int
    genes: tuple[int, int]
    normal: int
    unlike: int
    unavailable: Mapping[str, str]
    groups: "SubtypesByGroup | None"
    seed: int
    notes: tuple[str, ...]


def subtype(
    data: Expression,
    clinical: Clinical = None,
    *,
    centroids: str | Path | pd.DataFrame | None = None,
    centre: bool | None = None,
    centre_where: Sequence[str] = (),
    group: str | None = None,
    seed: int = 0,
    id: str | None = None,
    patient: str | None = None,
    repeats: Repeats = "stop",
    where: Sequence[str] = (),
    pseudobulk: Sequence[str] = (),
    **options: Unpack[InputOptions],
) -> Subtypes:
    """Give colorectal tumours their consensus molecular subtype (CMS) and an Oncotype DX-like research score.

    Parameters
    ----------
    data, clinical, id, patient, repeats, where, pseudobulk, **options
        As for ``compare``. Counts become FPKM.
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
    """
    of_cells, where = (where, ()) if pseudobulk else ((), where)
    cohort = loggable_cohort(
        joined_cohort(data, clinical, options, id=id, patient=patient, where=of_cells, pseudobulk=pseudobulk)
    )
    cohort, centring = length_corrected(cohort, "fpkm"), _centring(cohort, centre, centre_where)
    notes = list(cohort.facts.notes)
    chosen, usual = _meeting(cohort, where, "--where", notes), _meeting(cohort, centre_where, "--centre-where", notes)
    samples = cohort.samples[chosen]
    groups = None if group is None else grouping(samples, group, notes)
    model = load_centroids(centroids)
    logged, assayed = _logged(cohort, model.genes.tolist()), _logged(oncotype.as_fpkm(cohort), oncotype.GENES)
    normal = tissue_kinds(cohort.samples) == NORMAL
    if normal[chosen].all():
        raise InputError("Every sample is normal tissue, which has no subtype. Give tumours, or check --where.")
    logged[normal] = assayed[normal] = np.nan
    values = logged.reindex(columns=model.genes).to_numpy()
    enough, unlike = np.isfinite(values).sum(axis=1) >= cms.FEWEST_GENES, np.zeros(len(values), dtype=bool)
    found, unavailable, centred_on = int(model.genes.isin(logged.columns).sum()), dict[str, str](), 0
    if not enough[chosen].any():
        unavailable["cms"] = f"the data hold {found} of the {len(model.genes)} genes, and {cms.FEWEST_GENES} are needed"
    elif centring == "cohort":
        if (centred_on := int((usual & enough).sum())) < _FEWEST_IF_ASKED:
            raise InputError(f"Centring needs a cohort, not {centred_on} of its tumours. Leave out --centre.")
        values = values - pd.DataFrame(values[usual & enough]).mean().to_numpy()
    elif centring == "reference":
        if not (why := reference.why_unfit(cohort)):
            values, likeness = reference.centred_on_reference(cohort, model.genes)
            centred_on, unlike = reference.TUMOURS, enough & ~(likeness >= reference.LEAST_LIKENESS)
        if why or unlike[chosen & enough].all():
            unavailable["cms"] = f"{why or 'no sample is like the stored reference of colon cancers'}. {_OWN_CENTRE}"
    values = np.where((enough & ~unlike & ("cms" not in unavailable))[:, None], values, np.nan)
    table = cms.calls(cms.correlations(values[chosen], model.values))

    assayed, normal = assayed[chosen].reset_index(drop=True), normal[chosen]
    scores = oncotype.oncotype_like(assayed)
    for name, needed in oncotype.NEEDS.items():
        if cohort.facts.centred:
            unavailable[name], scores[name] = "the data are gene-centred, and may have been scaled too", np.nan
        elif lacking := [gene for gene in needed if gene not in assayed]:
            unavailable[name] = f"the data lack {listing(lacking)}"
    if {"cms", "oncotype_like"} <= set(unavailable):
        raise NotComputableError(
            f"{cohort.facts.source} cannot be subtyped. For CMS, {unavailable['cms']}. For the Oncotype DX-like score, "
            f"{unavailable['oncotype_like']}. Give genome-wide data, with --platform if the features are probes."
        )
    why_uncalled = {
        "normal tissue": normal,
        "unlike the reference colon cancers": unlike[chosen],
        "no stored reference fits these data": enough[chosen] & ("cms" in unavailable),
        "too few of the subtypes' genes have values that vary": table["cms_nearest"].isna(),
        "no subtype is clearly nearest": table["cms"].isna(),
    }
    scores["note"] = np.select(list(why_uncalled.values()), list(why_uncalled), "").astype(object)
    table = pd.concat([table.iloc[:, :2], scores, table.iloc[:, 2:]], axis=1).set_axis(samples.index)

    compared = None
    if groups is not None:
        from emtscope.subtypes.by_group import by_group

        reasons = reasons_to_leave_out(samples, groups.mask(normal), patient=patient, repeats=repeats)
        reasons[normal] = "normal tissue"
        notes += left_out_notes(reasons)
        compared = by_group(table, groups.where(reasons == ""), patients_of(samples, patient), seed, notes)
    genes, uncalled = (found, len(model.genes)), (int(normal.sum()), int(unlike[chosen].sum()))
    return Subtypes(table, centring, centred_on, genes, *uncalled, unavailable, compared, seed, tuple(notes))


def _centring(cohort: Cohort, centre: bool | None, centre_where: Sequence[str]) -> Centring:
    if centre is False and len(centre_where):
        raise InputError("--centre-where chooses the tumours to centre on. Leave out either it or --no-centre.")
    if centre or len(centre_where):
        return "cohort"
    return "input" if cohort.facts.centred else "reference" if centre is None else "none"


def _meeting(cohort: Cohort, conditions: Sequence[str], option: str, notes: list[str]) -> np.ndarray:
    keep, said = matching_samples(cohort.samples, as_list(conditions), option)
    notes += said if option == "--where" else [f"For centring, {note}" for note in said]
    return keep


def _logged(cohort: Cohort, wanted: Sequence[str]) -> pd.DataFrame:
    """Give log2 values of the wanted genes that have any. Probes are averaged, as in the original."""
    genes = sorted(set(wanted) & set(cohort.features["gene"]))
    values = collapse(cohort, genes, "mean", log2=True) if genes else np.empty((len(cohort.samples), 0))
    # An empty sample would weigh on the means that every other sample is centred on.
    values[np.fmax.reduce(cohort.values, axis=1) == np.fmin.reduce(cohort.values, axis=1)] = np.nan
    return pd.DataFrame(values, columns=genes).dropna(axis=1, how="all")
