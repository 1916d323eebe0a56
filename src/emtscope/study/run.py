"""The main job: from a cohort with its clinical data to scores, group comparisons and survival."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.model import Atlas
from emtscope.atlas.store import as_atlas
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.patients import NORMAL, patients_of, tissue_kinds
from emtscope.clinical.variables import covariates_of, grouping, measured
from emtscope.cohort.bulk import Clinical, joined_cohort
from emtscope.cohort.frames import Expression
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.model import Dataset
from emtscope.core.choices import Calibration, Repeats, SampleType
from emtscope.core.errors import InputError
from emtscope.core.options import InputOptions, as_list, check_choice
from emtscope.core.wording import count, shorten
from emtscope.outcomes.groups import GroupComparison, compare_groups, control_group
from emtscope.pairs.signature import Signature
from emtscope.pairs.store import read_signature
from emtscope.scores.mu.store import read_model
from emtscope.scores.mu.trained import TrainedModel
from emtscope.scores.score import Scores, main_scores, score
from emtscope.stats.ranks import spearman
from emtscope.study.further import Further, run_further
from emtscope.study.prognosis import Prognosis, relate_to_survival
from emtscope.study.setting import Setting

STROMAL_SCORE = "stromal score"


@dataclass(frozen=True)
class Study(Further):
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
    clinical: Clinical = None,
    *,
    time: str | Sequence[str] | None = None,
    event: str | None = None,
    start: str | None = None,
    covariates: Sequence[str] = (),
    group: str | None = None,
    control: str | None = None,
    purity: str | None = None,
    horizon: float | None = None,
    sets: GeneSets | None = None,
    atlas: Atlas | AtlasFit | str | Path | None = None,
    signature: Signature | str | Path | None = None,
    sample_type: SampleType = "tumour",
    calibration: Calibration = "rank",
    offset_reference: Mapping[str, float] | None = None,
    model: TrainedModel | str | Path | None = None,
    where: Sequence[str] = (),
    id: str | None = None,
    pseudobulk: Sequence[str] = (),
    patient: str | None = None,
    event_values: Sequence[str] = (),
    time_unit: str | None = None,
    repeats: Repeats = "stop",
    seed: int = 0,
    **options: Unpack[InputOptions],
) -> Study:
    """Score a cohort, compare the scores across ``group``, and relate them to survival.

    Parameters
    ----------
    data
        As for ``score``. The ``obs`` of an AnnData serves as clinical data.
    clinical, id
        Further tables, joined by their index or an identifier column, and that column if it must be named.
    time, event, start, covariates, patient, event_values, time_unit, repeats
        As for ``survival``.
    calibration, offset_reference, model
        As for ``score``.
    where
        Conditions such as ``"stage=II"`` that the samples must meet.
    pseudobulk
        Columns by which single cells are summed into samples first.
    group, control
        A column of groups, and its value that small groups are tested against; by default one named like a control.
    purity
        A column of tumour purity, to use in place of the stromal score.
    horizon, seed
        The time by which the scores' gain over the covariates is judged, and the seed of its bootstrap.
    sets, atlas, signature
        Gene sets to score, an atlas to place the samples in, and a gene-pair signature to apply; or their files.
    sample_type
        Chooses the KS list that the findings use. Cell lines are tested as mixtures, and not for stroma.
    """
    check_choice("sample_type", sample_type, SampleType)
    if (time is None) != (event is None) or (time is None and (covariates or start or horizon is not None)):
        raise InputError("Survival analysis, with its --start, --covariates and --horizon, needs --time and --event.")
    if control is not None and group is None:
        raise InputError("--control names a value of --group. Give both.")
    if horizon is not None and not 0 < horizon < np.inf:
        raise InputError(f"--horizon must be a time above zero, not {horizon:g}.")
    # Read every resource and column first, so that a misspelt name fails before the work.
    model = read_model(model) if isinstance(model, str | Path) else model
    resources = (
        None if sets is None else load_gene_sets(sets),
        None if atlas is None else as_atlas(atlas),
        read_signature(signature) if isinstance(signature, str | Path) else signature,
    )
    cohort = joined_cohort(data, clinical, options, id=id, patient=patient, where=where, pseudobulk=pseudobulk)
    if cohort.facts.single_cell and time is not None:
        raise InputError("Single cells are not patients. Sum each patient's cells with --pseudobulk COLUMN.")
    samples, notes, skipped = cohort.samples, list[str](), list[str]()
    groups = None if group is None else grouping(samples, group, notes)
    control = None if groups is None else control_group(groups, control)
    adjusters = covariates_of(samples, as_list(covariates), notes)
    stroma, outcome = None if purity is None else measured(samples, purity, notes), None
    if time is not None and event is not None:
        outcome = read_outcome(
            samples,
            {
                "time": time,
                "event": event,
                "start": start,
                "event_values": as_list(event_values),
                "time_unit": time_unit,
                "patient": patient,
                "repeats": repeats,
            },
        )
        patient = outcome.patient

    scores = score(cohort, calibration=calibration, offset_reference=offset_reference, model=model)
    bulk_tumours = sample_type == "tumour" and not cohort.facts.single_cell
    described = tissue_kinds(samples) != NORMAL if bulk_tumours else np.ones(len(samples), dtype=bool)
    described |= not described.any()
    names = scores.available
    if scores.calibration.get("withheld_for_units") and "mu" in names:
        names.remove("mu")
        skipped.append("mu is not analysed: it is withheld for a selected part of the samples until --units is given.")
    main = [name for name in main_scores(scores, sample_type) if name in names]
    setting = Setting(cohort, sample_type, scores, main, described, outcome, adjusters, groups, seed)
    if stroma is None and bulk_tumours:
        stroma = scores.table["stroma"].rename(STROMAL_SCORE) if scores.table["stroma"].count() else None
        if stroma is None:
            skipped.append("Nothing is adjusted for stroma: too few fibroblast genes have values. Give --purity.")
    return Study(
        cohort=replace(cohort, facts=scores.facts),
        sample_type=sample_type,
        scores=scores,
        described=described,
        stroma=None if stroma is None else _correlations(scores.table[described], names, stroma[described]),
        groups=_groups(setting, names, patient, control, notes, skipped),
        prognosis=_prognosis(setting, names, stroma, skipped),
        **vars(run_further(setting, horizon, *resources, skipped)),
        skipped=tuple(skipped),
        notes=tuple(dict.fromkeys(notes)),
    )


def _groups(
    setting: Setting, names: list[str], patient: str | None, control: str | None, notes: list[str], skipped: list[str]
) -> GroupComparison | None:
    cohort, groups = setting.cohort, setting.groups
    if groups is None or groups.isna().all() or not names:
        why = "give --group" if groups is None else f"no scored sample has a value in '{shorten(groups.name)}'"
        skipped.append(f"No groups were compared: {why}.")
        return None
    patients = None if cohort.facts.single_cell else patients_of(cohort.samples, patient)
    groups = _without_inherited_labels(groups, setting.described, notes)
    comparison = compare_groups(setting.scores.table[names], groups, patients, control)
    notes += comparison.notes
    return comparison


def _prognosis(setting: Setting, names: list[str], stroma: pd.Series | None, skipped: list[str]) -> Prognosis | None:
    if setting.outcome is None:
        skipped.append("Survival was not analysed: give --time and --event.")
        return None
    ordered = sorted(names, key=lambda name: (name not in setting.main_scores, name == "gs76"))
    table = setting.scores.table if "mu" in names else setting.scores.table.assign(call=None)
    return relate_to_survival(setting.outcome, table, ordered, setting.covariates, stroma)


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
