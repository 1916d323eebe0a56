"""Place samples in an atlas."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.atlas.familiarity import FAMILIAR, FOREIGN, NOT_PLACED
from emtscope.atlas.fitting.cohorts import cohort_names, to_be_ranked
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.labels import COHORT
from emtscope.atlas.model import Atlas, SetModel
from emtscope.atlas.neighbours import FEWEST_NEIGHBOURS, against_neighbours, check_radius
from emtscope.atlas.placing.close_pairs import ClosePairs, check_two_groups, compare_close_pairs
from emtscope.atlas.placing.locate import Locator
from emtscope.atlas.space import coordinate_table
from emtscope.atlas.store import as_atlas
from emtscope.clinical.variables import grouping
from emtscope.cohort.frames import Expression
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets, match_gene_sets
from emtscope.cohort.model import Facts
from emtscope.cohort.named_genes import named_cohort
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.limits import check_size
from emtscope.core.options import InputOptions
from emtscope.core.progress import advance
from emtscope.core.wording import listing
from emtscope.pathways.choices import LEAST_COVERAGE_IF_FILTERED, LEAST_SET_COVERAGE
from emtscope.pathways.coverage import FoundSets, find_sets
from emtscope.pathways.levels import Levels, require_comparable_genes
from emtscope.pathways.ranks import blocks
from emtscope.pathways.walks import membership

_MOST_SCORES = 20_000_000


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
class Placement:
    """Samples in an atlas.

    Attributes
    ----------
    coordinates
        ``cohort x y``, then each component, indexed by sample.
    status
        The ``verdict`` (familiar, unfamiliar, foreign or not placed), the figures behind it, and a ``note``.
    labels
        ``sample label value neighbours share``, among the neighbours that have the label.
    pathways, close_pairs
        None without ``sets``, or without ``group``.
    """

    atlas: Atlas
    radius: float
    coordinates: pd.DataFrame
    status: pd.DataFrame
    labels: pd.DataFrame
    pathways: PlacedPathways | None
    close_pairs: ClosePairs | None
    notes: tuple[str, ...]
    facts: Facts


def place_in_atlas(
    data: Expression,
    atlas: Atlas | AtlasFit | str | Path,
    *,
    sets: GeneSets | None = None,
    clinical: pd.DataFrame | None = None,
    group: str | None = None,
    radius: float | None = None,
    **options: Unpack[InputOptions],
) -> Placement:
    """Place each sample in an atlas, describe its neighbours, and score gene sets by ASIS (Ronchi et al. 2024).

    A sample gets exactly the same alone as in any batch.

    Parameters
    ----------
    data
        An AnnData, or a DataFrame with genes in either rows or columns.
    atlas
        The result of ``fit_atlas`` or ``read_atlas``, or an atlas's folder.
    sets
        As for ``score_pathways``.
    clinical, group
        A table to join besides ``obs``, and a column of two groups whose close pairs are compared.
    radius
        Of neighbourhoods, in place of the atlas's own. Close pairs lie within half of it.
    **options
        ``units``, ``scale``, ``platform`` and the other options of ``read_expression``.

    Raises
    ------
    NotComputableError
        If no sample can be placed.
    """
    check_radius(radius)
    if group is not None and sets is None:
        raise InputError("--group compares the pathways of close pairs. Give --sets too.")
    atlas, notes = as_atlas(atlas), list[str]()
    radius, cohort = radius or atlas.radius, named_cohort(data, options | {"pool": True}, clinical)
    require_comparable_genes(cohort)
    groups = None if group is None else grouping(cohort.samples, group, notes)
    if groups is not None:
        check_two_groups(groups)
    levels = Levels(to_be_ranked(cohort, atlas.corrects_input, notes))
    locator = Locator(levels, atlas, radius)
    index = pd.Index(data.obs_names if hasattr(data, "obs_names") else cohort.samples.index, object, name="sample")
    found = None if sets is None else _sets(sets, atlas, locator, cohort.facts, len(index))
    parts = []
    for rows in blocks(*cohort.values.shape):
        parts.append(locator.locate(rows, found))
        advance("Placing samples", rows.stop, len(index))
    status = pd.concat([part.status for part in parts]).set_axis(index)
    if (status["verdict"] == NOT_PLACED).all():
        raise NotComputableError(
            f"No sample of {cohort.facts.source} can be placed. Of the first, {listing(index[:1])}: "
            f"{status['note'].iloc[0]}. Its rows are {listing(levels.genes, 3)}. Give the whole transcriptome "
            "uncentred, with --platform if the rows are probes, or fit an atlas with a cohort of this platform."
        )
    components, counts, asis, mean, sd = (
        np.vstack([getattr(part, name) for part in parts]) for name in ("components", "labels", "asis", "mean", "sd")
    )
    source = pd.Series(cohort_names([Path(cohort.facts.source)])[0], index)
    coordinates = coordinate_table(components, source, atlas.recipe)
    pathways = close_pairs = None
    if found is not None:
        scores = pd.DataFrame(asis, index, found.coverage["set"].tolist())
        calibrated = scores.mul(np.where(status["verdict"] == FAMILIAR, 1, np.nan), axis=0)
        compared = against_neighbours(calibrated, status["neighbours"].to_numpy(), mean, sd)
        model = atlas.set_model(found.matrix)
        pathways = PlacedPathways(calibrated, scores, compared, found.coverage, _gradients(atlas, found, model), model)
        notes += found.notes
        if groups is not None:
            points = coordinates[["x", "y"]].to_numpy(copy=True)
            points[status["verdict"] == FOREIGN] = np.nan
            calls = compared["call"].cat.codes.to_numpy().reshape(asis.shape)
            close_pairs = compare_close_pairs(points, groups, scores, calls, radius / 2)
    if atlas.recipe == "paper" and (most := 1 - status["coverage"][coordinates["x"].notna()].min()):
        notes.append(
            f"Up to {most:.1%} of the panel is missing. The paper's recipe shrinks such samples to the centre."
        )
    shares = _shares(atlas, counts, index)
    return Placement(atlas, radius, coordinates, status, shares, pathways, close_pairs, tuple(notes), cohort.facts)


def _sets(sets: GeneSets, atlas: Atlas, locator: Locator, facts: Facts, samples: int) -> FoundSets:
    listed = load_gene_sets(sets)
    check_size("The placement", samples * len(listed), _MOST_SCORES, "scores (samples times sets)")
    keep_ids = facts.keep_ids or atlas.keep_ids
    found = find_sets(
        listed,
        locator.measured,
        source=f"both {facts.source} and the atlas",
        keep_ids=keep_ids,
        least=LEAST_COVERAGE_IF_FILTERED if locator.filtered else LEAST_SET_COVERAGE,
    )
    members = match_gene_sets(listed, atlas.genes, keep_ids=keep_ids).members
    return replace(found, matrix=membership(members, atlas.genes))


def _shares(atlas: Atlas, counts: np.ndarray, index: pd.Index) -> pd.DataFrame:
    levels = [(name, value) for name, column in atlas.reference.labels.items() for value in column.cat.categories]
    table = pd.DataFrame(levels * len(index), columns=["label", "value"]).assign(neighbours=counts.ravel())
    table.insert(0, "sample", index.repeat(len(levels)))
    labelled = table.groupby([table.index // len(levels), "label"])["neighbours"].transform("sum")
    enough = (labelled >= FEWEST_NEIGHBOURS) & (table["label"] != COHORT)
    return table.assign(share=table["neighbours"] / labelled)[enough].reset_index(drop=True)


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
