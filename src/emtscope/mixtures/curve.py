"""The curve of E-M mixtures of real cells, over a panel of marker genes, and where samples lie beside it.

RNA mixes linearly, so the curve is made from linear levels and only then logged. Every sample is first put on one
scale by its ranks, as for mu, so that it need not share a platform with the references.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort, to_linear
from emtscope.genes.reference import PREDICTOR_PROBES, typical
from emtscope.scores.mu.rank import percentiles

FRACTIONS = np.arange(101) / 100
TRIAL_FRACTIONS = np.array([0.1, 0.3, 0.5, 0.7, 0.9])


@cache
def constants() -> dict[str, Any]:
    """Give what ``scripts/refit_mixture.py`` fitted: the common scale, the panel with its means, and their errors."""
    return json.loads((files(__package__) / "constants.json").read_text(encoding="utf-8"))


def on_common_scale(
    cohort: Cohort, genes: Sequence[str], scale: dict[str, list[float]]
) -> tuple[pd.DataFrame, np.ndarray]:
    """Give log2(TPM + 1) of a typical cell line's gene of the same rank, and why a sample has none."""
    values, withheld = gene_matrix(cohort, genes, "highest"), np.full(len(cohort.samples), "", dtype=object)
    levels = np.interp(percentiles(cohort, values, withheld)[0], scale["percentile"], scale["log2"])
    return pd.DataFrame(np.where(np.isnan(values), np.nan, levels), cohort.samples.index, genes), withheld


def curve_between(epithelial: np.ndarray, mesenchymal: np.ndarray) -> np.ndarray:
    """Give each gene's level at each of ``FRACTIONS`` of mesenchymal RNA."""
    return np.log2(np.outer(1 - FRACTIONS, np.exp2(epithelial)) + np.outer(FRACTIONS, np.exp2(mesenchymal)))


def straight_between(epithelial: np.ndarray, mesenchymal: np.ndarray) -> np.ndarray:
    """Give the levels of cells in which every gene has gone each of ``FRACTIONS`` of the way, on the log scale."""
    return np.outer(1 - FRACTIONS, epithelial) + np.outer(FRACTIONS, mesenchymal)


def nearest_on(curve: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the nearest fraction, and the mean absolute difference there, which a few odd genes do not dominate."""
    best = np.argmin([np.nansum(np.abs(levels - point), axis=1) for point in curve], axis=0)
    return FRACTIONS[best], pd.DataFrame(np.abs(levels - curve[best])).mean(axis=1).to_numpy()


def per_million(cohort: Cohort) -> Cohort:
    """Give linear shares of a million, one for each gene that ranks a sample or may be a marker."""
    linear = np.maximum(to_linear(cohort.values, cohort.facts.scale), 0)
    total = np.nansum(linear, axis=1, keepdims=True)
    shares = replace(cohort, values=1e6 * linear / np.where(total > 0, total, np.nan))
    shares = replace(shares, facts=replace(cohort.facts, scale="linear"))
    genes = typical().index.union(list(PREDICTOR_PROBES)).intersection(cohort.features["gene"].unique())
    features = pd.DataFrame({"gene": genes}, genes)
    return replace(shares, values=gene_matrix(shares, genes, "highest"), features=features)


def mixed(shares: Cohort, ends: Sequence[Sequence[np.ndarray]], fractions: np.ndarray = TRIAL_FRACTIONS) -> Cohort:
    """Mix each pair of profiles that are like the rows of ``per_million``, before any calibration."""
    values = np.concatenate([np.outer(1 - fractions, e) + np.outer(fractions, m) for e, m in ends])
    return replace(shares, values=values, samples=pd.DataFrame(index=range(len(values))))
