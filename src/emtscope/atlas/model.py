"""What an atlas holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from emtscope.atlas.choices import Recipe
from emtscope.atlas.familiarity import Familiarity
from emtscope.atlas.percentiles import Distributions
from emtscope.atlas.space import Space
from emtscope.atlas.voting import Voters, label_accuracy


@dataclass(frozen=True)
class Reference:
    """The atlas's own samples, as far as neighbourhoods need them.

    Any gene set must be scored in them without their profiles. So each sample keeps only its ``scores`` on the first
    few loadings, and of the rest the atlas keeps the variance within each cohort, since platforms differ in noise.
    """

    points: np.ndarray
    """``x`` and ``y``."""
    labels: pd.DataFrame
    """Categories, with ``cohort`` first; indexed by the samples' names only if those were kept."""
    scores: np.ndarray
    component_variance: np.ndarray
    """Cohorts by later loadings."""
    gene_variance: np.ndarray
    """Cohorts by genes: what no loading accounts for."""
    profiles: np.ndarray | None
    """Corrected samples by genes, only if they were kept."""


@dataclass(frozen=True)
class SetModel:
    """The ASIS of an atlas's samples: ``values`` times ``weights``, and by set and cohort the ``variance`` left out."""

    values: np.ndarray
    weights: np.ndarray | sparse.csr_array
    variance: np.ndarray

    def scores(self, rows: np.ndarray | slice = slice(None), sets: slice = slice(None)) -> np.ndarray:
        """Give samples by sets."""
        return (self.weights[sets] @ self.values[rows].T).T


@dataclass(frozen=True, repr=False)
class Atlas:
    """All that placing a sample needs, from ``fit_atlas`` or ``read_atlas``.

    Attributes
    ----------
    recipe, seed, radius
        How the atlas was fitted, and the radius of its neighbourhoods.
    panel, genes, stable
        The genes of the map, those that ASIS can use, and the stable genes that scale the ranks.
    reference
        The atlas's own samples, with their ``points`` on the map and their ``labels``.
    distributions
        The quantiles of its named genes and EMT scores; None in format 1.
    name, credit, default_sets
        Of a built-in atlas: what it is called, whose data it was fitted to, and the gene sets that it scores unasked.
    """

    recipe: Recipe
    keep_ids: bool
    seed: int
    radius: float
    panel: tuple[str, ...]
    genes: tuple[str, ...]
    stable: tuple[str, ...]
    panel_space: Space
    gene_space: Space
    familiarity: Familiarity
    reference: Reference
    corrects_input: bool
    """Whether it uses the built-in gene lengths and allows for filters; not in format 1 or the paper's recipe."""
    distributions: Distributions | None
    name: str = ""
    credit: str = ""
    default_sets: tuple[str, ...] = ()

    @cached_property
    def label_accuracy(self) -> pd.DataFrame:
        """For each label and value, the accuracy of the neighbours' vote in cross-validation."""
        labels = self.reference.labels
        return label_accuracy(self.reference.scores, (labels[name] for name in labels.columns[1:]))

    @cached_property
    def voters(self) -> dict[str, Voters]:
        """The samples that vote on each label that can be predicted."""
        accuracy, reference = self.label_accuracy, self.reference
        return {
            name: Voters(reference.scores, reference.labels[name].cat.codes.to_numpy(int))
            for name in accuracy["label"][accuracy["predicted"]].unique()
        }

    @property
    def unpredicted(self) -> dict[str, str]:
        """The reason for each label that cannot be predicted."""
        return self.label_accuracy.groupby("label", sort=False)["reason"].first().drop(list(self.voters)).to_dict()

    def __repr__(self) -> str:
        return f"<Atlas of {len(self.reference.points):,} samples and {len(self.panel):,} panel genes: {self.recipe}>"

    def set_model(self, sets: sparse.csr_array) -> SetModel:
        """Score sets, given as sets by genes, in the atlas's own samples."""
        reference = self.reference
        if reference.profiles is not None:
            return SetModel(reference.profiles, sets, np.zeros((sets.shape[0], len(reference.gene_variance))))
        weights, kept = sets @ self.gene_space.loadings.T, reference.scores.shape[1]
        variance = np.square(weights[:, kept:]) @ reference.component_variance.T + sets @ reference.gene_variance.T
        return SetModel(reference.scores, weights[:, :kept], variance)


def stable_columns(genes: tuple[str, ...], stable: tuple[str, ...]) -> np.ndarray:
    """Mark the stable genes."""
    return pd.Index(genes).isin(stable)


def asis_scale(genes: tuple[str, ...], stable: tuple[str, ...], recipe: Recipe) -> np.ndarray | None:
    """Give what ``normalise`` needs for ASIS: the paper divides ranks by the stable genes', we take normal scores."""
    return stable_columns(genes, stable) if recipe == "paper" else None
