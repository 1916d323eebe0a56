"""Each sample's place, verdict and ASIS, which depend on nothing but the sample and the atlas."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.atlas.familiarity import FAMILIAR, FOREIGN, NOT_PLACED, UNFAMILIAR, explained
from emtscope.atlas.model import Atlas, SetModel, asis_scale, stable_columns
from emtscope.atlas.neighbours import FEWEST_NEIGHBOURS, Neighbours, moments
from emtscope.atlas.percentiles import gene_levels
from emtscope.atlas.placing.tissue import MOST_SHIFT, SUSPECT_SHIFT, TissueCheck
from emtscope.atlas.space import (
    FEWEST_STABLE,
    LEAST_COVERAGE,
    allow_for_missing,
    by_pattern,
    map_axes,
    normalise,
    placeable,
)
from emtscope.atlas.voting import VOTERS
from emtscope.cohort.filtering import looks_filtered
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import genes_of
from emtscope.cohort.model import Cohort
from emtscope.core.progress import advance
from emtscope.pathways.comparable import gene_blocks
from emtscope.pathways.coverage import FoundSets
from emtscope.pathways.walks import set_sums

_REASONS = {
    FAMILIAR: "",
    UNFAMILIAR: "it fits no cohort of the atlas, as on another platform, so its labels are of unknown accuracy",
    FOREIGN: "it is unlike the atlas's samples: another tissue, or a very unusual tumour",
    NOT_PLACED: "its gene ranks do not follow the reference profile; it looks gene-centred or failed",
}


class Located(NamedTuple):
    """Some samples. ``votes`` are samples by labels by voters; the last three are samples by sets."""

    status: pd.DataFrame
    components: np.ndarray
    votes: np.ndarray
    gene_levels: np.ndarray
    asis: np.ndarray
    mean: np.ndarray
    sd: np.ndarray


class Locator:
    """Places a cohort's samples, block by block."""

    def __init__(self, cohort: Cohort, atlas: Atlas, radius: float) -> None:
        self._cohort, self._atlas, held = cohort, atlas, genes_of(cohort)
        found = match_genes(atlas.genes, held, keep_ids=cohort.facts.keep_ids)
        self._genes = [found.get(gene, gene) for gene in atlas.genes]
        self._panel = pd.Index(atlas.genes).get_indexer(atlas.panel)
        self._stable = stable_columns(atlas.panel, atlas.stable)
        self._scale = asis_scale(atlas.genes, atlas.stable, atlas.recipe)
        self._neighbours = Neighbours(atlas.reference.points, radius)
        self._tissue = TissueCheck(atlas)
        named = atlas.distributions.genes if atlas.distributions else ()
        own = match_genes(named, cohort)
        self._named = [own.get(gene, gene) for gene in named]
        self._last: tuple[bytes, SetModel] | None = None
        self.measured = list(found)
        """The atlas's genes that the cohort has."""
        lacking = len(self.measured) < len(atlas.genes)
        self.filtered = atlas.corrects_input and lacking and looks_filtered(held)
        """Whether a filter took the others. A platform's own gaps are part of what tells it from the atlas's."""

    def locate(self, sets: FoundSets | None) -> Located:
        """Place the samples, and score ``sets``, which are over the atlas's genes."""
        cohort, parts = self._cohort, []
        for rows, block in gene_blocks(cohort, [*self._named, *self._genes]):
            named, values = np.hsplit(block, [len(self._named)])
            parts.append(self._locate_block(named, np.ascontiguousarray(values), sets))
            advance("Placing samples", rows.stop, len(cohort.samples))
        status, *arrays = zip(*parts, strict=True)
        return Located(pd.concat(status).set_axis(cohort.samples.index), *map(np.vstack, arrays))

    def _locate_block(self, named: np.ndarray, values: np.ndarray, sets: FoundSets | None) -> Located:
        atlas = self._atlas
        panel, profiles = normalise(values[:, self._panel], self._stable), normalise(values, self._scale)
        usual = atlas.familiarity.means.mean(axis=0)
        among_all = profiles if atlas.recipe == "paper" else allow_for_missing(profiles, usual)
        profiles = among_all if self.filtered else profiles
        fitted = atlas.gene_space.regress(profiles)
        of_panel = explained(panel, atlas.panel_space.regress(panel).residuals)
        verdict, cohort, misfit = atlas.familiarity.judge(profiles, fitted.residuals, of_panel)
        held, refused = np.isfinite(values[:, self._panel]), ~placeable(panel, self._stable)
        shift = self._tissue.shift(among_all)
        verdict[(shift <= SUSPECT_SHIFT) & (verdict == FOREIGN)] = UNFAMILIAR
        verdict[(shift > MOST_SHIFT) & (verdict != NOT_PLACED)] = FOREIGN
        verdict[refused] = NOT_PLACED
        flat = ~np.isfinite(profiles).any(axis=1) & np.isfinite(values).any(axis=1)
        placed = verdict != NOT_PLACED
        components = np.where(placed[:, None], atlas.panel_space.components(panel, atlas.recipe), np.nan)
        near = [self._neighbours.of(point) for point in components[:, map_axes(atlas.recipe)]]
        n = np.array([len(found) for found in near])
        described = np.isin(verdict, [FAMILIAR, UNFAMILIAR]) & (n >= FEWEST_NEIGHBOURS)
        votes = self._votes(among_all, components[:, map_axes(atlas.recipe)])
        shown = components, votes, gene_levels(named, values, among_all)
        status = pd.DataFrame({
            "verdict": verdict, "coverage": held.mean(axis=1), "stable_genes": held[:, self._stable].sum(axis=1),
            "most_like": np.where(placed, atlas.reference.labels["cohort"].cat.categories[cohort], None),
            "misfit": np.where(placed, misfit, np.nan), "neighbours": n,
            "tissue_shift": np.where(placed, shift, np.nan),
        })  # fmt: skip
        status["note"] = [
            _note(*row) for row in status[["verdict", "coverage", "stable_genes", "neighbours"]].to_numpy()
        ]
        status.loc[flat, "note"] = "all its values are equal"

        if sets is None:
            return Located(status, *shown, *np.empty((3, len(values), 0)))
        corrected = atlas.gene_space.rebuilt(profiles) if atlas.recipe == "paper" else fitted.corrected
        compared = {row: (near[row], cohort[row]) for row in np.flatnonzero(described & (verdict == FAMILIAR)).tolist()}
        return Located(status, *shown, *self._score(np.where(placed[:, None], corrected, np.nan), sets, compared))

    def _votes(self, profiles: np.ndarray, points: np.ndarray) -> np.ndarray:
        atlas, placed = self._atlas, np.isfinite(points[:, 0])
        votes = np.zeros((len(points), len(atlas.voters), VOTERS), int)
        if atlas.voters and placed.any():
            scores = atlas.gene_space.regress(profiles[placed], atlas.reference.scores.shape[1]).scores
            itself = np.array([self._neighbours.itself(point) for point in points[placed]])
            votes[placed] = np.stack([voters.nearest(scores, itself) for voters in atlas.voters.values()], axis=1)
        return votes

    def _score(self, corrected: np.ndarray, sets: FoundSets, compared: dict[int, tuple[np.ndarray, int]]) -> np.ndarray:
        """Give ASIS, and the neighbours' mean and SD for the rows whose neighbours and likest cohort are given."""
        held, scores = np.isfinite(corrected), np.full((3, len(corrected), len(sets.fewest)), np.nan)
        scores[0] = set_sums(sets.matrix, np.nan_to_num(corrected))
        for rows, genes in by_pattern(held):
            for row in filter(compared.__contains__, rows):
                model, (near, cohort) = self._set_model(sets, genes), compared[row]
                scores[1:, row] = moments(model.scores(near), model.variance[:, cohort])
        found = set_sums(sets.matrix, held)
        # Unscaled, a sum without some of its genes would shrink toward zero.
        scale = 1 if self._atlas.recipe == "paper" else np.diff(sets.matrix.indptr) / np.maximum(found, 1)
        return np.where((found >= sets.fewest) & sets.usable, scores * scale, np.nan)

    def _set_model(self, sets: FoundSets, genes: np.ndarray) -> SetModel:
        """Score the neighbours on the genes that the sample has, since a sum depends on its terms."""
        if self._last is None or self._last[0] != genes.tobytes():
            self._last = genes.tobytes(), self._atlas.set_model(sets.matrix.multiply(genes).tocsr())
        return self._last[1]


def _note(verdict: str, coverage: float, stable: int, neighbours: int) -> str:
    if coverage < LEAST_COVERAGE:
        return f"it has {np.floor(coverage * 100):.0f}% of the panel's genes, and {LEAST_COVERAGE:.0%} are needed"
    if stable < FEWEST_STABLE:
        return f"it has {stable} of the stable genes that scale its ranks, and {FEWEST_STABLE} are needed"
    alone = verdict in (FAMILIAR, UNFAMILIAR) and neighbours < FEWEST_NEIGHBOURS
    return "; ".join(
        filter(None, [_REASONS[verdict], f"under {FEWEST_NEIGHBOURS} neighbours on the map" if alone else ""])
    )
