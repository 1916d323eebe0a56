"""Expression values together with what was concluded about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from emtscope.core.choices import Scale, Units
from emtscope.core.notes import Note
from emtscope.io.expression.single_cell.tiles import Tiles

LOG_BASE: dict[str, float] = {"log2": 2.0, "log10": 10.0, "ln": float(np.e)}
# Units in which a long gene reads higher than a short one that is expressed as much.
LENGTH_BIASED = ("counts", "cpm")
# Units that grow with a sample's sequencing depth.
RAW_COUNTS = ("counts", "umi")
_ZERO_LEVEL_SHARE = 0.01


@dataclass(frozen=True)
class Facts:
    """What was concluded about an expression input, and on what evidence."""

    source: str
    format: str
    orientation: str
    identifiers: str
    species: str
    platform: str
    units: Units = "unknown"
    units_evidence: str = "no values"
    scale: Scale = "linear"
    scale_evidence: str = "no values"
    centred: str = ""
    """Why the values look gene-centred; empty when they do not."""
    single_cell: bool = False
    keep_ids: bool = False
    lengths_given: bool = False
    files: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    stated: dict[str, str | bool] = field(default_factory=dict)
    """The options that the user gave, apart from all that was detected."""
    batches: str = ""
    """Why the samples look like several batches; empty when they do not."""
    spots: bool = False
    """Whether what is read as single cells are the spots of a tissue section, each of several cells."""

    def noting(self, *notes: Note) -> Self:
        """Give these facts with further notes."""
        return replace(self, notes=(*self.notes, *notes))

    def with_units(self, units: Units, evidence: str) -> Self:
        """Give these facts with other units."""
        return replace(self, units=units, units_evidence=evidence)

    def with_scale(self, scale: Scale, evidence: str) -> Self:
        """Give these facts with another scale."""
        return replace(self, scale=scale, scale_evidence=evidence)

    @property
    def observation(self) -> str:
        """What one row of the cohort is."""
        return "spot" if self.spots else "cell" if self.single_cell else "sample"


@dataclass(frozen=True)
class Cohort:
    """Samples by features, in the input's own scale; NaN is missing.

    ``features`` is indexed by the identifiers as written. Its column ``gene`` holds the human symbol that each stands
    for (empty when unknown), ``match`` how it was found, and ``length`` the gene's length where the input gave one.
    """

    values: np.ndarray
    samples: pd.DataFrame
    features: pd.DataFrame
    facts: Facts

    def select(self, keep: np.ndarray) -> Self:
        """Keep the samples where the boolean ``keep`` is true."""
        return self if keep.all() else self.take(keep)

    def take(self, rows: slice | np.ndarray) -> Self:
        """Give the samples at some positions."""
        return replace(self, values=self.values[rows], samples=self.samples.iloc[rows])


@dataclass(frozen=True)
class Cells:
    """Single cells, described as a ``Cohort`` is. Their values are only ever walked in sparse tiles."""

    tiles: Tiles
    rows: np.ndarray
    """The rows of ``tiles`` that ``samples`` describes."""
    samples: pd.DataFrame
    features: pd.DataFrame
    facts: Facts
    embeddings: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Two coordinates for each row of ``samples``, by a name such as ``umap`` or ``spatial``."""

    def select(self, keep: np.ndarray) -> Self:
        """Keep the cells where the boolean ``keep`` is true."""
        if keep.all():
            return self
        embeddings = {name: points[keep] for name, points in self.embeddings.items()}
        return replace(self, rows=self.rows[keep], samples=self.samples[keep], embeddings=embeddings)


Dataset = Cohort | Cells


def pseudocounts(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Give what was added to each sample before its logarithm was taken.

    Genes that read zero all sit at the logarithm of that constant, so a crowded lowest level gives it away.
    """
    if scale == "linear":
        return np.zeros(len(values))
    lowest = np.fmin.reduce(values, axis=1)
    crowded = (values == lowest[:, None]).sum(axis=1) > max(1, _ZERO_LEVEL_SHARE * values.shape[1])
    return np.where(crowded, np.power(LOG_BASE[scale], lowest), np.where(lowest >= 0, 1.0, 0.0))


def to_linear(values: np.ndarray, scale: Scale, added: np.ndarray | None = None) -> np.ndarray:
    """Undo the logarithm of whole samples, or of some of their features given the samples' ``pseudocounts``."""
    if scale == "linear":
        return values
    linear = np.power(LOG_BASE[scale], values)
    linear -= (pseudocounts(values, scale) if added is None else added)[:, None]
    return np.maximum(linear, 0, out=linear)


def rescaled(values: np.ndarray, scale: Scale, factors: np.ndarray) -> np.ndarray:
    """Multiply each sample's expression by its factor, and keep the scale."""
    added = pseudocounts(values, scale)
    linear = to_linear(values, scale, added) * factors[:, None]
    with np.errstate(divide="ignore"):
        return linear if scale == "linear" else np.log(linear + added[:, None]) / np.log(LOG_BASE[scale])
