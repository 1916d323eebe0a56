"""The main job: from a cohort with its clinical data to scores, group comparisons and survival."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.choices import Calibration, Repeats, SampleType
from emtscope.cohort import Dataset
from emtscope.emt.scores import Scores, main_scores, score
from emtscope.errors import InputError
from emtscope.markers.groups import GroupComparison, compare_groups
from emtscope.prepare.columns import numbers
from emtscope.prepare.frames import Expression, as_cohort
from emtscope.prepare.load import with_clinical
from emtscope.prepare.options import InputOptions, as_list, check_choice
from emtscope.prepare.outcome import read_outcome
from emtscope.prepare.patients import NORMAL, patients_of, tissue_kinds
from emtscope.prepare.variables import covariates_of, grouping
from emtscope.stats.ranks import spearman
from emtscope.study.prognosis import Prognosis, relate_to_survival
from emtscope.wording import count, shorten

STROMAL_SCORE = "stromal score"


@dataclass(frozen=True)
class Study:
    """The results of ``run_study``; a part that could not run is None, and ``skipped`` says why."""

    cohort: Dataset
    sample_type: SampleType
    scores: Scores
    described: np.ndarray
    """Which samples the findings describe: the tumours, without normal tissue."""
    stroma: pd.DataFrame | None
    """Each score's Spearman correlation with the stromal score or the purity."""
    groups: GroupComparison | None
    prognosis: Prognosis | None
    skipped: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def main_scores(self) -> list[str]:
        """The available scores that suit the sample type."""
        return main_scores(self.scores, self.sample_type)

    @property
    def described_scores(self) -> Scores:
        """The scores of the samples that the findings describe."""
        return replace(self.scores, table=self.scores.table[self.described])


def run_study(
    data: Expression,
    clinical: pd.DataFrame | None = None,
    *,
    time: str | None = None,
    event: str | None = None,
    covariates: Sequence[str] = (),
    group: str | None = None,
    purity: str | None = None,
    sample_type: SampleType = "tumour",
    calibration: Calibration = "rank",
    offset_reference: Mapping[str, float] | None = None,
    id: str | None = None,
    pseudobulk: Sequence[str] = (),
    patient: str | None = None,
    event_values: Sequence[str] = (),
    time_unit: str | None = None,
    repeats: Repeats = "stop",
    **options: Unpack[InputOptions],
) -> Study:
    """Score a cohort, compare the scores across ``group``, and relate them to survival.

    Parameters
    ----------
    data
        As for ``score``. The ``obs`` of an AnnData serves as clinical data.
    clinical, id
        A further table, joined by its index or an identifier column, and that column if it must be named.
    time, event, covariates, patient, event_values, time_unit, repeats
        As for ``survival``.
    pseudobulk
        Columns by which single cells are summed into samples first.
    purity
        A column of tumour purity, to use in place of the stromal score.
    sample_type
        Chooses the KS list that the findings use. Cell lines have no stroma or normal tissue to allow for.
    """
    check_choice("sample_type", sample_type, SampleType)
    if (time is None) != (event is None) or (covariates and time is None):
        raise InputError("Survival analysis needs both --time and --event, and --covariates is used only by it.")
    cohort, tables = as_cohort(data, options, prefer_counts=bool(pseudobulk)), {}
    if clinical is not None:
        indexed = (
            clinical
            if isinstance(clinical.index, pd.RangeIndex)
            else clinical.reset_index(names=clinical.index.name or "row_name", allow_duplicates=True)
        )
        tables["the clinical table"] = indexed
    cohort = with_clinical(cohort, tables, id=id, patient=patient, where=(), pseudobulk=as_list(pseudobulk))
    if cohort.facts.single_cell and time is not None:
        raise InputError("Single cells are not patients. Sum each patient's cells with --pseudobulk COLUMN.")
    samples, notes, skipped = cohort.samples, list[str](), list[str]()
    # Read every column first, so that a misspelt name fails before the work.
    groups = None if group is None else grouping(samples, group, notes)
    adjusters = covariates_of(samples, as_list(covariates), notes)
    given_purity = None if purity is None else numbers(samples, purity)
    outcome = None
    if time is not None and event is not None:
        outcome = read_outcome(
            samples,
            time=time,
            event=event,
            event_values=as_list(event_values),
            time_unit=time_unit,
            patient=patient,
            repeats=repeats,
        )

    scores = score(cohort, calibration=calibration, offset_reference=offset_reference)
    cohort = replace(cohort, facts=scores.facts)
    bulk_tumours = sample_type == "tumour" and not cohort.facts.single_cell
    described = tissue_kinds(samples) != NORMAL if bulk_tumours else np.ones(len(samples), dtype=bool)
    described |= not described.any()
    names = scores.available
    if scores.calibration.get("withheld_for_units") and "mu" in names:
        names.remove("mu")
        skipped.append("mu is not analysed: it is withheld for a selected part of the samples until --units is given.")

    stroma = given_purity
    if stroma is None and bulk_tumours:
        stroma = scores.table["stroma"].rename(STROMAL_SCORE) if scores.table["stroma"].count() else None
        if stroma is None:
            skipped.append("Nothing is adjusted for stroma: too few fibroblast genes have values. Give --purity.")
    comparison = prognosis = None
    if groups is None:
        skipped.append("No groups were compared: give --group.")
    elif groups.notna().any() and names:
        patients = None if cohort.facts.single_cell else patients_of(samples, patient)
        comparison = compare_groups(scores.table[names], _without_inherited_labels(groups, described, notes), patients)
        notes += comparison.notes
    else:
        skipped.append(f"No groups were compared: no scored sample has a value in '{shorten(groups.name)}'.")
    if outcome is None:
        skipped.append("Survival was not analysed: give --time and --event.")
    else:
        main = [name for name in main_scores(scores, sample_type) if name in names]
        ordered = sorted(names, key=lambda name: (name not in main, name == "gs76"))
        table = scores.table if "mu" in names else scores.table.assign(call=None)
        prognosis = relate_to_survival(outcome, table, ordered, adjusters, stroma)
    correlations = None if stroma is None else _correlations(scores.table[described], names, stroma[described])
    return Study(
        cohort,
        sample_type,
        scores,
        described,
        correlations,
        comparison,
        prognosis,
        tuple(skipped),
        tuple(dict.fromkeys(notes)),
    )


def _without_inherited_labels(groups: pd.Series, tumours: np.ndarray, notes: list[str]) -> pd.Series:
    """Take normal tissue out of groups that describe tumours; it stays where it is a group of its own."""
    inherited = ~tumours & groups.isin(groups[tumours].dropna().unique()).to_numpy()
    if inherited.any():
        notes.append(f"The groups leave out {count(inherited.sum(), 'normal-tissue sample')} labelled like tumours.")
    if unlabelled := groups[tumours].isna().sum():
        notes.append(f"The groups leave out {count(unlabelled, 'sample')} without a value in '{shorten(groups.name)}'.")
    return groups.mask(inherited)


def _correlations(table: pd.DataFrame, names: Sequence[str], stroma: pd.Series) -> pd.DataFrame:
    rows = [
        (
            name,
            stroma.name,
            spearman(table[name].to_numpy(), stroma.to_numpy()),
            (table[name].notna() & stroma.notna()).sum(),
        )
        for name in names
    ]
    return pd.DataFrame(rows, columns=["score", "against", "spearman", "n"])
