"""What both kinds of mixture analysis give."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

MIXTURE, OFF_CURVE = "compatible with a mixture", "off the E-M curve"
PURE_E, PURE_M = "compatible with pure E", "compatible with pure M"
UNLIKE = "unlike both references"
VERDICTS = (PURE_E, MIXTURE, PURE_M, OFF_CURVE, UNLIKE)
GREATEST_ERROR = 0.15
"""Fractions are given only if their mean error on known mixtures is below this."""
THRESHOLD_QUANTILE = 0.95
PURE_WITHIN = 0.05


@dataclass(frozen=True)
class Mixture:
    """Each sample's place relative to the curve of E-M mixtures."""

    table: pd.DataFrame
    """By sample: ``f_e``, ``f_hybrid``, ``f_m``, ``distance``, ``verdict``, ``note``, and its ``x`` and ``y``."""
    curves: Mapping[str, pd.DataFrame]
    """The ``x`` and ``y`` of mixtures of two phenotypes, by the ``fraction`` of the second; the first is E-M."""
    axes: tuple[str, str]
    threshold: float
    error: float
    """The mean error of the fractions on known mixtures."""
    references: str
    tested_on: str
    """What those known mixtures were."""
    simulated: bool
    notes: tuple[str, ...] = ()


def verdicts(along: np.ndarray, distance: np.ndarray, threshold: float, straight: np.ndarray | None) -> np.ndarray:
    """Judge samples by their ``distance`` from the E-M curve and their place ``along`` it.

    ``straight`` is their distance from the path of cells that are part of the way; near it, they lie between the
    references. Simulated states have none, and always do.
    """
    off, unlike = distance > threshold, np.zeros(len(distance), dtype=bool)
    if straight is not None:
        off, unlike = off | (2 * straight < distance), off & (straight > threshold)
    return np.select(
        [np.isnan(distance), unlike, off, along < PURE_WITHIN, along > 1 - PURE_WITHIN],
        [np.array(None), UNLIKE, OFF_CURVE, PURE_E, PURE_M],
        MIXTURE,
    )


def mixture_table(
    samples: pd.Index,
    fractions: np.ndarray,
    distance: np.ndarray,
    verdict: np.ndarray,
    points: np.ndarray,
    notes: np.ndarray,
) -> pd.DataFrame:
    """Give the table of a ``Mixture``; a note withholds fractions."""
    table = pd.DataFrame(np.where(notes[:, None] == "", fractions, np.nan), samples, ["f_e", "f_hybrid", "f_m"])
    table = table.assign(distance=distance, verdict=verdict, note=np.where(notes == "", np.array(None), notes))
    return table.assign(x=points[:, 0], y=points[:, 1]).rename_axis("sample")
