"""The main job: from a cohort with its clinical data to scores, group comparisons and survival."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from emtscope.cells.states import CellStates
from emtscope.clinical.course import read_course
from emtscope.clinical.outcome.analysed import with_outcome
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.patients import normal_tissue, patients_of
from emtscope.clinical.variables import categories, grouping, measured
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.core.choices import Calibration, SampleType
from emtscope.core.errors import EmtscopeError, InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions, SampleOutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import all_of
from emtscope.outcomes.curves import Curves
from emtscope.outcomes.direction import signed_covariates
from emtscope.outcomes.groups import GroupComparison, control_group
from emtscope.outcomes.manuscript.tables import ManuscriptTables, requested
from emtscope.outcomes.times import Time, end_of_axis, stated_time
from emtscope.pairs.signature import Signature
from emtscope.pairs.store import as_signature
from emtscope.report.result import Result, SampleResult
from emtscope.scores.cancer.spread import CANCER_SHARE
from emtscope.scores.catalogue import find_score, score_named
from emtscope.scores.marks import marks_of
from emtscope.scores.mu.store import as_model
from emtscope.scores.mu.trained import TrainedModel
from emtscope.scores.sample_type import type_of_series
from emtscope.scores.score import NoScoreError, Scores, score
from emtscope.scores.stroma import STROMA
from emtscope.study.along.section import Trend
from emtscope.study.catalogue import CELL_SECTIONS, SECTIONS
from emtscope.study.cells import independent_units, sample_columns
from emtscope.study.increment import ScoreIncrements
from emtscope.study.pathways import StudyPathways
from emtscope.study.prognosis import Prognosis
from emtscope.study.section import StudyInputs
from emtscope.study.stromal_content import StromalContent

if TYPE_CHECKING:
    from emtscope.atlas.fitting.fit import AtlasFit
    from emtscope.atlas.model import Atlas
    from emtscope.atlas.placing.place import Placement
    from emtscope.mixtures.result import Mixture
    from emtscope.pairs.fitting.result import PairFit
    from emtscope.pairs.validation.signatures import Signatures

_SKIPPED = "skipped"
# A section that lacks only one of these inputs says which options give it.
_GIVEN_BY = {"groups": ["group"], "outcome": ["time", "event"], "covariates": ["covariates"]}


@dataclass(frozen=True)
class Study(SampleResult, command="study", title="EMT study", presenter="emtscope.study.report:study_report"):
    """The result of ``run_study``. A part that did not run is None, and ``skipped`` says why.

    Attributes
    ----------
    scores
        The ``Scores`` of every sample.
    described
        Marks the samples that the findings describe: the tumours, without normal tissue.
    sections
        The ``Result`` of each section that ran, by its name.
    """

    scores: Scores
    described: np.ndarray
    sections: Mapping[str, Any]
    seed: int

    @property
    def by_sample(self) -> pd.DataFrame:
        """The scores, which ``add_to`` writes."""
        return self.scores.table

    @property
    def main_scores(self) -> list[str]:
        """The available scores that suit the sample type, with the lead first."""
        return self.scores.main

    @property
    def lead(self) -> str | None:
        """The score that the answers are about; ``tables["samples"]`` has its groups as ``lead_group``."""
        return next(iter(self.scores.main), None)

    @property
    def described_scores(self) -> Scores:
        """The scores of the samples that the findings describe."""
        return self.scores.select(self.described)

    @property
    def cells(self) -> CellStates | None:
        """The states of single cells or spots, for ``plot.cell_plane`` and its like."""
        return self.scores.cells

    @property
    def stroma(self) -> pd.DataFrame | None:
        """Each score's Spearman correlation with the stromal score or the purity."""
        return getattr(self.sections.get("stroma"), "table", None)

    @property
    def groups(self) -> GroupComparison | None:
        """The ``summary`` of each score in each group, and the ``tests``."""
        return getattr(self.sections.get("groups"), "comparison", None)

    @property
    def trend(self) -> Trend | None:
        """The scores at each level of ``along``, in ``table``, with the ``tests`` and the ``shares`` of the states."""
        return self.sections.get("trend")

    @property
    def prognosis(self) -> Prognosis | None:
        """Survival ``curves`` and ``cox`` models; ``ratios("mu")`` gives one score's hazard ratios."""
        return self.sections.get("prognosis")

    @property
    def curves(self) -> Curves | None:
        """The survival curves, for ``plot.survival_curves``."""
        return getattr(self.prognosis, "curves", None)

    @property
    def hazard_ratios(self) -> pd.DataFrame | None:
        """The main scores' hazard ratios per standard deviation, for ``plot.forest``."""
        return getattr(self.prognosis, "hazard_ratios", None)

    @property
    def manuscript(self) -> ManuscriptTables | None:
        """The ``flow`` of patients, their ``characteristics``, ``follow_up``, ``rates``, ``ratios``, ``subgroups``."""
        return getattr(self.sections.get("manuscript"), "numbers", None)

    @property
    def increments(self) -> ScoreIncrements | None:
        """What each of the ``scores`` adds to the covariates."""
        return self.sections.get("increments")

    @property
    def mixture(self) -> "Mixture | None":
        """Whether each cell line is hybrid or a mixture."""
        return self.sections.get("mixture")

    @property
    def pathways(self) -> StudyPathways | None:
        """The gene sets' ``scores``, and their hazard ratios in ``cox``."""
        return self.sections.get("pathways")

    @property
    def placement(self) -> "Placement | None":
        """The samples' places in the atlas."""
        return self.sections.get("placement")

    @property
    def signature(self) -> "Signatures | None":
        """The gene-pair signature's calls, and how they go with outcome."""
        return self.sections.get("signature")

    @property
    def skipped(self) -> tuple[Note, ...]:
        """The notes on what was not analysed."""
        return tuple(note for note in self.notes if note.code == _SKIPPED)


@public
def run_study(
    data: Expression,
    clinical: Clinical = None,
    *,
    group: str | None = None,
    control: str | None = None,
    along: str | None = None,
    order: Sequence[str] = (),
    replicate: str | None = None,
    purity: str | None = None,
    covariates: Sequence[str] = (),
    horizon: Time | None = None,
    max_time: Time | None = None,
    describe: Sequence[str] = (),
    rates_at: Time | Sequence[Time] = (),
    subgroups: Sequence[str] = (),
    lead: str | None = None,
    scores: Sequence[str] = (),
    e_genes: Sequence[str] = (),
    m_genes: Sequence[str] = (),
    by: Sequence[str] = (),
    doublets: bool = True,
    sets: GeneSets | None = None,
    atlas: "Atlas | AtlasFit | str | Path | None" = None,
    signature: "Signature | PairFit | pd.DataFrame | str | Path | None" = None,
    sample_type: SampleType | None = None,
    calibration: Calibration = "rank",
    offset_reference: Mapping[str, float] | str | Path | None = None,
    model: TrainedModel | Result | str | Path | None = None,
    colour_by: str | None = None,
    label_by: str | None = None,
    seed: int = 0,
    **options: Unpack[SampleOutcomeOptions],
) -> Study:
    """Ask what a cohort's cancer cells are like, and whether they or the stroma go with groups and survival.

    Parameters
    ----------
    group, control
        A column of groups, and its value that small groups are tested against; by default one named like a control.
    along, order
        A column of times, doses or pseudotimes to follow the scores along, within each ``group``; and its values from
        first to last, if they do not show their order.
    replicate
        A column of replicates or batches, for which the tests of ``along`` allow.
    purity
        A column of tumour purity, to use in place of the stromal score.
    lead
        The score that the answers and the survival curves are about: by default ``"cancer_emt"`` for tumours, and
        ``"mu"`` for cell lines.
    horizon, seed
        The time by which the scores' gain over the covariates is judged, and the seed of its bootstrap.
    atlas, signature
        An atlas to place the samples in, and a gene-pair signature to apply; or their paths.
    sample_type
        ``"tumour"`` or ``"cell-line"``. Tumours lead with their cancer cells, beside stroma; cell lines are tested as
        mixtures. The default is tumours, except for samples that have no outcome and show no stroma.
    e_genes, m_genes
        Your own epithelial and mesenchymal genes, or files of them, which give the score ``own_lists``.
    by, doublets
        For single cells: the columns that name each cell's sample, by default one named like ``sample`` or ``patient``;
        and whether to flag the hybrids that look like doublets of their sample's E and M cells.
    calibration
        How CLDN7, VIM and CDH1 are put on the scale that mu was trained on: ``"rank"``, ``"offset"`` or ``"none"``.
    offset_reference
        For the offset, the normalizer genes' mean log2 values in NCI-60: by gene, or a file of ``gene`` and ``mean``.
    model
        What ``train_model`` gave, or a saved model's path, to give mu in place of the published model.

    Returns
    -------
    Study
        Every analysis that the options and the data allow.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(60)
    >>> study = emtscope.run_study(counts, clinical, time="os_months", event="status", group="subtype")
    >>> ratios = study.prognosis.ratios("cancer_emt")
    """
    _check_request(
        options,
        adjusted=bool(covariates or describe or subgroups),
        horizon=horizon,
        lone_control=control is not None and not group,
    )
    if along is None and (order or replicate):
        raise InputError(f"{option('order' if order else 'replicate')} belongs to {option('along')}. Give both.")
    # Every file and column is read first, so that a misspelt name fails before the work.
    model = None if model is None else as_model(model)
    gene_sets = None if sets is None else load_gene_sets(sets)
    if atlas is not None:
        from emtscope.atlas.store import as_atlas

        atlas = as_atlas(atlas)
    signature = None if signature is None else as_signature(signature)
    named, notes = (
        [group, along, replicate, purity, colour_by, label_by, *covariates, *describe, *subgroups],
        list[Note](),
    )
    scoring: dict[str, Any] = {"calibration": calibration, "offset_reference": offset_reference, "model": model}
    cohort = load_cohort(data, clinical, options, columns=named, scoring=scoring)
    samples, bulk, followed = cohort.samples, not cohort.facts.single_cell, options.get("time") is not None
    if followed and not bulk:
        raise InputError(
            f"Single cells are not patients. Sum each patient's cells with {option('pseudobulk', 'COLUMN')}."
        )
    among = with_outcome(samples, options, named) if bulk else np.ones(len(samples), dtype=bool)
    groups = None if group is None else grouping(samples, group, notes, among=among)
    control = None if groups is None else control_group(groups, control)
    course = None if along is None else read_course(samples, along, order, notes)
    replicates = None if replicate is None else categories(samples, replicate, notes)
    conditions = [group, None if course is None or course.continuous else along, replicate]
    adjusters = signed_covariates(samples, covariates, notes, among)
    shown = requested(
        samples, notes, describe=[*covariates, *describe], subgroups=subgroups, rates_at=rates_at, among=among
    )
    stroma = None if purity is None else StromalContent(measured(samples, purity, notes, among=among), is_purity=True)
    if stroma is not None and stroma.values.nunique() < 2 < len(samples):
        raise InputError(f"The purity does not vary, so it adjusts nothing. Leave out {option('purity')}.")
    outcome = read_outcome(samples, options) if followed else None
    patient = options.get("patient") if outcome is None else outcome.patient

    sample_type = sample_type or ("tumour" if followed or purity else None)
    try:
        asked = [*scores, *([lead] if lead and find_score(lead) else [])]
        scored = score(
            cohort,
            scores=asked,
            e_genes=e_genes,
            m_genes=m_genes,
            by=by if bulk else sample_columns(samples, by, conditions),
            doublets=doublets,
            sample_type=sample_type,
            **scoring,
        )
    except NoScoreError as error:
        if all(other is None for other in (outcome, gene_sets, atlas, signature)):
            raise
        scored = error.scores
        notes.append(caution(_SKIPPED, str(error)))
    if sample_type is None and course is not None and bulk and scored.sample_type == "tumour":
        scored = replace(scored, sample_type=type_of_series(scored.table[CANCER_SHARE].dropna().median(), notes))
    marks = marks_of(scored.table, samples, groups if colour_by is None else colour_by, label_by)
    scored = replace(scored, marks=marks, stated_lead=None if lead is None else _usable_lead(scored, lead))
    described = np.ones(len(samples), dtype=bool)
    if scored.sample_type == "tumour" and bulk:
        tumours = ~normal_tissue(samples)
        described = tumours if tumours.any() else described
        stroma = _stromal_score(scored, notes) if stroma is None and scored.available else stroma
    patients = patients_of(samples, patient) if bulk and (group or along) else None
    patients = patients if bulk else independent_units(samples, patient, scored.cells)
    inputs = StudyInputs(
        cohort=cohort,
        scores=scored,
        described=described,
        stroma=stroma,
        groups=groups,
        control=control,
        patients=patients,
        course=course,
        replicate=replicates,
        outcome=outcome,
        covariates=adjusters,
        horizon=None if outcome is None or horizon is None else stated_time(horizon, outcome, "horizon"),
        max_time=None if outcome is None else end_of_axis(max_time, outcome),
        requested=shown if followed else None,
        sets=gene_sets,
        atlas=atlas,
        signature=signature,
        seed=seed,
    )
    sections = _run_sections(inputs, notes)
    return Study(scored, described, sections, seed, notes=tuple(notes), inputs=scored.inputs)


def _check_request(options: OutcomeOptions, *, adjusted: bool, horizon: Time | None, lone_control: bool) -> None:
    asked = adjusted or horizon is not None or any(options.get(name) for name in ("time", "event", "start"))
    if asked and not (options.get("time") and options.get("event")):
        further = all_of([option(name) for name in ("start", "covariates", "horizon", "describe", "subgroups")])
        raise InputError(f"Survival analysis, with its {further}, needs {option('time')} and {option('event')}.")
    if lone_control:
        raise InputError(f"{option('control')} names a value of {option('group')}. Give both.")


def _usable_lead(scores: Scores, lead: str) -> str:
    name = lead if lead in scores.methods else score_named(lead).name
    if why := scores.unavailable.get(name) or scores.scored[name].unfit_for_tests:
        raise NotComputableError(f"{option('lead', name)} cannot lead this study: {why}.")
    return name


def _stromal_score(scores: Scores, notes: list[Note]) -> StromalContent | None:
    if scores.table[STROMA].count():
        return StromalContent(scores.table[STROMA].rename("stromal score"), is_purity=False)
    told = f"Nothing is adjusted for stroma: too few fibroblast genes have values. Give {option('purity')}."
    notes.append(caution(_SKIPPED, told))
    return None


def _run_sections(inputs: StudyInputs, notes: list[Note]) -> dict[str, Any]:
    """Run each section that has what it needs, and add to ``notes`` theirs and what was skipped."""
    for name, scored in inputs.scores.scored.items():
        if why := scored.unfit_for_tests:
            notes.append(caution(_SKIPPED, f"{inputs.scores.methods[name].label} is not analysed: {why}."))
    results = {}
    for section in CELL_SECTIONS if inputs.cohort.facts.single_cell else SECTIONS:
        needed = {need: getattr(inputs, need) for need in section.needs}
        lacking = [need for need, value in needed.items() if value is None or (isinstance(value, list) and not value)]
        if len(lacking) == 1 and lacking[0] in _GIVEN_BY:
            options = all_of([option(keyword) for keyword in _GIVEN_BY[lacking[0]]])
            notes.append(Note(_SKIPPED, f"{section.if_skipped}: give {options}."))
        elif not lacking:
            try:
                results[section.name] = section.run(inputs, *needed.values())
                notes += results[section.name].notes
            except EmtscopeError as error:
                notes.append(caution(_SKIPPED, f"{section.if_skipped}: {error}"))
    return results
