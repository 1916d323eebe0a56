"""Each sample's place, verdict and ASIS, which depend on nothing but the sample and the atlas."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.atlas.familiarity import FAMILIAR, FOREIGN, NOT_PLACED, UNFAMILIAR, explained
from emtscope.atlas.model import Atlas, SetModel, asis_scale, stable_columns
from emtscope.atlas.neighbours import FEWEST_NEIGHBOURS, Neighbours, moments
from emtscope.atlas.space import (
    FEWEST_STABLE,
    LEAST_COVERAGE,
    allow_for_missing,
    by_pattern,
    map_axes,
    normalise,
    placeable,
)
from emtscope.cohort.filtering import looks_filtered
from emtscope.cohort.gene_sets import find_genes
from emtscope.pathways.coverage import FoundSets
from emtscope.pathways.levels import Levels
from emtscope.pathways.walks import set_sums

_REASONS = {
    FAMILIAR: "",
    UNFAMILIAR: "it fits no cohort of the atlas: another platform, or perhaps tissue; ASIS is not calibrated for it",
    FOREIGN: "it fits no cohort of the atlas, least in the variable genes: another tissue, or a very unusual tumour",
    NOT_PLACED: "its gene ranks do not follow the reference profile; it looks gene-centred or failed",
}


@dataclass(frozen=True)
class Located:
    """Some samples. ``labels`` counts their neighbours by label and value; the last three are samples by sets."""

    components: np.ndarray
    status: pd.DataFrame
    labels: np.ndarray
    asis: np.ndarray
    mean: np.ndarray
    sd: np.ndarray


class Locator:
    """Places blocks of a cohort's samples."""

    def __init__(self, levels: Levels, atlas: Atlas, radius: float) -> None:
        self._levels, self._atlas = levels, atlas
        found = find_genes(atlas.genes, levels.genes, keep_ids=levels.cohort.facts.keep_ids)
        self._genes = pd.Index(list(found.values()))
        self._panel = pd.Index(atlas.genes).get_indexer(atlas.panel)
        self._stable = stable_columns(atlas.panel, atlas.stable)
        self._scale = asis_scale(atlas.genes, atlas.stable, atlas.recipe)
        self._neighbours = Neighbours(atlas.reference.points, radius)
        self._labels = pd.get_dummies(atlas.reference.labels).to_numpy(np.int32)
        self._last: tuple[bytes, SetModel] | None = None
        self.measured = pd.Index(atlas.genes)[self._genes != ""]
        """The atlas's genes that the cohort has."""
        lacking = len(self.measured) < len(atlas.genes)
        self.filtered = atlas.corrects_input and lacking and looks_filtered(levels.genes)
        """Whether a filter took the others. A platform's own gaps are part of what tells it from the atlas's."""

    def locate(self, rows: slice, sets: FoundSets | None) -> Located:
        """Place the samples, and score ``sets``, which are over the atlas's genes."""
        atlas, values = self._atlas, self._levels.to_rank(self._genes, rows)
        panel, profiles = normalise(values[:, self._panel], self._stable), normalise(values, self._scale)
        if self.filtered:
            profiles = allow_for_missing(profiles, atlas.familiarity.means.mean(axis=0))
        fitted = atlas.gene_space.regress(profiles)
        of_panel = explained(panel, atlas.panel_space.regress(panel).residuals)
        verdict, cohort, misfit = atlas.familiarity.judge(profiles, fitted.residuals, of_panel)
        held, refused = np.isfinite(values[:, self._panel]), ~placeable(panel, self._stable)
        verdict[refused] = NOT_PLACED
        flat = ~np.isfinite(profiles).any(axis=1) & np.isfinite(values).any(axis=1)
        placed = verdict != NOT_PLACED
        components = np.where(placed[:, None], atlas.panel_space.components(panel, atlas.recipe), np.nan)
        near = [self._neighbours.of(point) for point in components[:, map_axes(atlas.recipe)]]
        n = np.array([len(found) for found in near])
        described = np.isin(verdict, [FAMILIAR, UNFAMILIAR]) & (n >= FEWEST_NEIGHBOURS)
        labels = np.array([self._labels[found].sum(axis=0) for found in near]) * described[:, None]
        status = pd.DataFrame({
            "verdict": verdict, "coverage": held.mean(axis=1), "stable_genes": held[:, self._stable].sum(axis=1),
            "most_like": np.where(placed, atlas.reference.labels["cohort"].cat.categories[cohort], None),
            "misfit": np.where(placed, misfit, np.nan), "neighbours": n,
        })  # fmt: skip
        status["note"] = [
            _note(*row) for row in status[["verdict", "coverage", "stable_genes", "neighbours"]].to_numpy()
        ]
        status.loc[flat, "note"] = "all its values are equal"

        if sets is None:
            return Located(components, status, labels, *np.empty((3, len(values), 0)))
        corrected = atlas.gene_space.rebuilt(profiles) if atlas.recipe == "paper" else fitted.corrected
        compared = {row: (near[row], cohort[row]) for row in np.flatnonzero(described & (verdict == FAMILIAR)).tolist()}
        return Located(
            components, status, labels, *self._score(np.where(placed[:, None], corrected, np.nan), sets, compared)
        )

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
    return "; ".join(filter(None, [_REASONS[verdict], f"under {FEWEST_NEIGHBOURS} neighbours" if alone else ""]))
