"""What both kinds of mixture analysis give."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.report.result import SampleResult

MIXTURE, OFF_CURVE = "compatible with a mixture", "off the E-M curve"
PURE_E, PURE_M = "compatible with pure E", "compatible with pure M"
UNLIKE = "unlike both references"
VERDICTS = (PURE_E, MIXTURE, PURE_M, OFF_CURVE, UNLIKE)
GREATEST_ERROR = 0.15
"""Fractions are given only if their mean error on known mixtures is below this."""
THRESHOLD_QUANTILE = 0.95
PURE_WITHIN = 0.05


@dataclass(frozen=True)
class Mixture(
    SampleResult, command="mixture", title="Hybrid or mixture", presenter="emtscope.mixtures.report:mixture_report"
):
    """The result of ``mixture``: each sample's place relative to the curve of E-M mixtures.

    Attributes
    ----------
    table
        By sample: the fractions ``f_e``, ``f_hybrid`` and ``f_m``, the ``distance`` from the curve, the ``verdict``,
        a ``note`` that says why fractions are withheld, and the ``x`` and ``y`` of the figure.
    curves, axes
        The ``x`` and ``y`` of mixtures of two phenotypes, such as ``"E-M"``, by the ``fraction`` of the second; and
        what ``x`` and ``y`` are.
    threshold, error
        The distance within which 95% of known mixtures lie, and the mean error of their fractions.
    references, tested_on
        What the curve was made from, and what those known mixtures were.
    seed
        That of the trial mixtures of simulated states, and None for real samples.
    called_hybrid
        The samples that ``calls`` gave as E/M.
    regressed
        Whether fractions come from ridge regression, and not from the nearest point of the curve.
    """

    table: pd.DataFrame
    curves: Mapping[str, pd.DataFrame]
    axes: tuple[str, str]
    threshold: float
    error: float
    references: str
    tested_on: str
    seed: int | None = None
    called_hybrid: tuple[str, ...] = ()
    regressed: bool = False

    @property
    def simulated(self) -> bool:
        """Whether the samples are means of simulated states."""
        return self.seed is not None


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
