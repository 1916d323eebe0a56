"""Place samples in an atlas."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.atlas.familiarity import FAMILIAR, FOREIGN, NOT_PLACED, UNFAMILIAR
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.labels import COHORT
from emtscope.atlas.model import Atlas, SetModel
from emtscope.atlas.neighbours import against_neighbours, check_radius
from emtscope.atlas.placing.close_pairs import ClosePairs, check_two_groups, compare_close_pairs
from emtscope.atlas.placing.content import NORMAL, with_content
from emtscope.atlas.placing.describe import percentile_table, voted_labels
from emtscope.atlas.placing.locate import Located, Locator
from emtscope.atlas.samples import corrected_for_length
from emtscope.atlas.space import coordinate_table
from emtscope.atlas.store import DESCRIPTION, as_atlas
from emtscope.clinical.variables import grouping
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.detect.batches import one_batch
from emtscope.cohort.gene_matrix import genes_of, with_own_names
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets, match_gene_sets
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import Facts
from emtscope.cohort.several import cohort_names
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.limits import check_size
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.pathways.choices import LEAST_COVERAGE_IF_FILTERED, LEAST_SET_COVERAGE
from emtscope.pathways.comparable import require_comparable_genes
from emtscope.pathways.coverage import FoundSets, find_sets
from emtscope.pathways.ranks import blocks
from emtscope.pathways.walks import membership
from emtscope.report.inputs import InputSummary
from emtscope.report.result import SampleResult

_MOST_SCORES = 20_000_000
_MOST_PROFILES, _PROFILES_BY_DEFAULT = 50, 3
_MUCH_MISSING = 0.1


@dataclass(frozen=True)
class PlacedPathways:
    """Gene sets in placed samples.

    Attributes
    ----------
    asis, uncalibrated
        Samples by sets. ``asis`` is NaN unless the sample is familiar. ``uncalibrated`` has every placed sample, and
        compares only samples of one platform.
    neighbourhood
        For each sample and set, the neighbours' ``mean`` with its limits, the predictive limits, and the ``call``.
    gradients
        For each set, its slopes along ``x`` and ``y`` among the atlas's samples, and the ``r2`` of that plane.
    """

    asis: pd.DataFrame
    uncalibrated: pd.DataFrame
    neighbourhood: pd.DataFrame
    coverage: pd.DataFrame
    gradients: pd.DataFrame
    model: SetModel

    def in_atlas(self, name: str) -> np.ndarray:
        """Give one set's ASIS in the atlas's own samples, as far as the atlas holds it."""
        if name not in self.asis:
            raise InputError(f"No set is named '{name}'. The sets are {listing(self.asis.columns)}.")
        column = self.asis.columns.get_loc(name)
        return self.model.scores(sets=slice(column, column + 1))[:, 0]


@dataclass(frozen=True)
class Placement(
    SampleResult,
    command="atlas-place",
    title="Samples in an atlas",
    presenter="emtscope.atlas.placing.report:placement_report",
):
    """The result of ``place_in_atlas``.

    Attributes
    ----------
    atlas, radius
        The atlas, and the radius of the neighbourhoods.
    coordinates
        ``cohort x y``, then each component, indexed by sample.
    status
        The ``verdict`` (familiar, unfamiliar, foreign or not placed), the figures behind it, and a ``note``. Normal
        tissue, fat, stroma and cell lines are foreign to an atlas of tumours, and ``content`` says which it is.
    calls
        For each sample and each label that the atlas can predict, the ``value`` with the most ``votes`` of the
        ``voters``; in cross-validation, the ``accuracy`` of the label's calls with as many votes, and its
        ``balanced_accuracy``. Both are of the atlas's own cohorts, and an unfamiliar sample has no ``accuracy``.
    labels
        The same votes for every value: ``sample label value neighbours share``.
    percentiles
        Of the atlas's named genes and of the EMT scores, ``among`` the atlas's samples.
    pathways, close_pairs
        None without ``sets``, or without ``group``.
    profiled
        The samples that get a page each in the report.
    """

    atlas: Atlas
    radius: float
    coordinates: pd.DataFrame
    status: pd.DataFrame
    calls: pd.DataFrame
    labels: pd.DataFrame
    percentiles: pd.DataFrame
    pathways: PlacedPathways | None
    close_pairs: ClosePairs | None
    profiled: tuple[str, ...]

    @property
    def by_sample(self) -> pd.DataFrame:
        """The samples' ``x``, ``y`` and ``atlas_verdict``, each predicted label, and each set's ASIS."""
        table = self.coordinates[["x", "y"]].assign(atlas_verdict=self.status["verdict"])
        for label, calls in self.calls.groupby("label", sort=False):
            table[f"atlas_{label}"] = table.index.map(dict(zip(calls["sample"], calls["value"], strict=True)))
        return table if self.pathways is None else table.join(self.pathways.asis.add_prefix("asis_"))

    def write(self, folder: str | Path, *, report: bool = True) -> Path:
        """Write what ``atlas place`` writes. The tables name samples, so they never go into an atlas's folder."""
        if Path(folder, DESCRIPTION).exists():
            raise InputError(f"{folder} holds an atlas, which may get shared. Write the results to another folder.")
        return super().write(folder, report=report)


@public
def place_in_atlas(
    data: Expression,
    atlas: Atlas | AtlasFit | str | Path,
    *,
    sets: GeneSets | None = None,
    clinical: Clinical = None,
    group: str | None = None,
    profile: Sequence[str] = (),
    radius: float | None = None,
    **options: Unpack[SampleOptions],
) -> Placement:
    """Place each sample in an atlas, let its neighbours vote on its labels, and rank its genes and EMT scores.

    Gene sets are scored by ASIS (Ronchi et al. 2024). A sample gets exactly the same alone as in any batch. The labels
    are for research only.

    Parameters
    ----------
    atlas
        The result of ``fit_atlas`` or ``read_atlas``, an atlas's folder, or ``"breast"`` for the built-in one.
    group
        A column of two groups. Their samples that lie close together are paired, and compared in the ``sets``.
    profile
        The samples that get a page each in the report; by default the first three that are placed.
    radius
        Of the neighbourhoods that pathways are compared with, in place of the atlas's own. Close pairs lie within half
        of it.

    Returns
    -------
    Placement
        Each sample's place and verdict, its labels and percentiles, and its pathways against its neighbours'.

    Raises
    ------
    NotComputableError
        If no sample can be placed.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(41, 0)
    >>> fit = emtscope.fit_atlas(counts.iloc[:, :40], clinical=clinical)
    >>> placement = emtscope.place_in_atlas(counts.iloc[:, 40:], fit, sets="emt")
    >>> calls = placement.pathways.neighbourhood[["set", "score", "call"]]
    """
    check_radius(radius)
    if group is not None and sets is None:
        raise InputError(f"{option('group')} compares the pathways of close pairs. Give {option('sets')} too.")
    atlas, listed, notes = as_atlas(atlas), None if sets is None else load_gene_sets(sets), list[Note]()
    read = one_batch(load_cohort(data, clinical, options, any_batches=True, columns=[group]), pool=True)
    cohort, radius, index = with_own_names(bulk_samples(read)), radius or atlas.radius, read.samples.index
    require_comparable_genes(cohort)
    _check_profiles(profile, index)
    groups = None if group is None else grouping(cohort.samples, group, notes)
    if groups is not None:
        check_two_groups(groups)
    ranked = corrected_for_length(cohort, atlas.corrects_input, notes)
    locator = Locator(ranked, atlas, radius)
    found = None if listed is None else _sets(listed, atlas, locator, cohort.facts, len(index))
    if listed is None and atlas.default_sets:
        with suppress(NotComputableError):
            found = _sets(load_gene_sets(atlas.default_sets), atlas, locator, cohort.facts, len(index))
    located = locator.locate(found)
    status = with_content(located.status, ranked, atlas, notes)
    located = located._replace(status=status)
    if (status["verdict"] == NOT_PLACED).all():
        raise NotComputableError(
            f"No sample of {cohort.facts.source} can be placed. Of the first, {listing(index[:1])}: "
            f"{status['note'].iloc[0]}. Its rows are {listing(genes_of(cohort), 3)}. Give the whole transcriptome "
            f"uncentred, with {option('platform')} if the rows are probes, or fit an atlas with a cohort of this "
            "platform."
        )
    source = pd.Series(cohort_names([Path(cohort.facts.source)])[0], index)
    coordinates = coordinate_table(located.components, source, atlas.recipe)
    placed = coordinates["x"].notna()
    pathways = close_pairs = None
    if found is not None:
        pathways = _pathways(atlas, located, found)
        notes += found.notes if listed is not None else []
        if groups is not None:
            # Normal tissue may be one of the two groups.
            paired = (status["verdict"] != FOREIGN) | (status["content"] == NORMAL)
            points = coordinates[["x", "y"]].where(paired, axis=0).to_numpy()
            calls = pathways.neighbourhood["call"].cat.codes.to_numpy().reshape(located.asis.shape)
            close_pairs = compare_close_pairs(points, groups, pathways.uncalibrated, calls, radius / 2)
    if atlas.recipe == "paper" and (most := 1 - status["coverage"][placed].min()):
        told = f"Up to {most:.1%} of the panel is missing. The paper's recipe shrinks such samples to the centre."
        notes.append(Note("shrunk-to-centre", told, "caution" if most > _MUCH_MISSING else "information"))
    calls, labels = voted_labels(atlas, located)
    if len(unfamiliar := index[(status["verdict"] == UNFAMILIAR) & index.isin(calls["sample"])]):
        told = (
            f"No cohort of the atlas fits {listing(unfamiliar, 3)}, as on another platform. The labels' accuracy was "
            "measured in the atlas's own cohorts; here it is unknown, and likely lower."
        )
        notes.append(caution("accuracy-unknown", told))
    return Placement(
        atlas,
        radius,
        coordinates,
        status,
        calls,
        labels,
        percentile_table(atlas, located, cohort),
        pathways,
        close_pairs,
        tuple(dict.fromkeys(profile) or index[placed][:_PROFILES_BY_DEFAULT]),
        notes=tuple(notes),
        inputs=(InputSummary.of(read),),
    )


def _check_profiles(asked: Sequence[str], samples: pd.Index) -> None:
    if unknown := [name for name in asked if name not in samples]:
        raise InputError(f"{option('profile')} names '{shorten(unknown[0])}', but the samples are {listing(samples)}.")
    if (n := len(set(asked))) > _MOST_PROFILES:
        raise InputError(f"{option('profile')} takes up to {_MOST_PROFILES} samples, not {n:,}. Split them over runs.")


def _pathways(atlas: Atlas, located: Located, found: FoundSets) -> PlacedPathways:
    status, model = located.status, atlas.set_model(found.matrix)
    scores = pd.DataFrame(located.asis, status.index, found.coverage["set"].tolist())
    calibrated = scores.where(status["verdict"] == FAMILIAR, axis=0)
    compared = against_neighbours(calibrated, status["neighbours"].to_numpy(), located.mean, located.sd)
    return PlacedPathways(calibrated, scores, compared, found.coverage, _gradients(atlas, found, model), model)


def _sets(listed: dict[str, list[str]], atlas: Atlas, locator: Locator, facts: Facts, samples: int) -> FoundSets:
    check_size("The placement", samples * len(listed), _MOST_SCORES, "scores (samples times sets)")
    keep_ids = facts.keep_ids or atlas.keep_ids
    members, least = match_gene_sets(listed, atlas.genes, keep_ids=keep_ids).members, LEAST_SET_COVERAGE
    if locator.filtered:
        # The genes that the atlas itself lacks were not taken by this filter.
        enough = {name: genes for name, genes in members.items() if len(genes) >= least * len(listed[name])}
        listed, least = listed | enough, LEAST_COVERAGE_IF_FILTERED
    source = f"both {facts.source} and the atlas"
    found = find_sets(listed, locator.measured, source=source, keep_ids=keep_ids, least=least)
    return replace(found, matrix=membership(members, atlas.genes))


def _gradients(atlas: Atlas, found: FoundSets, model: SetModel) -> pd.DataFrame:
    points, parts = atlas.reference.points - atlas.reference.points.mean(axis=0), []
    shares = atlas.reference.labels[COHORT].value_counts(normalize=True, sort=False).to_numpy()
    for sets in blocks(len(found.fewest), len(points)):
        scores = model.scores(sets=sets)
        slopes = np.linalg.pinv(points) @ scores
        total = np.maximum(scores.var(axis=0) + model.variance[sets] @ shares, 1e-300)
        parts.append(np.column_stack([*slopes, (points @ slopes).var(axis=0) / total]))
    table = pd.DataFrame(np.vstack(parts), columns=["x", "y", "r2"])
    table.insert(0, "set", found.coverage["set"])
    return table[found.usable].reset_index(drop=True)
