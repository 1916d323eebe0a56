"""The curve between an epithelial and a mesenchymal reference, with its measured error; and the built-in ones."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.cohort.model import Cohort
from emtscope.mixtures.curve import TRIAL_FRACTIONS, constants, curve_between
from emtscope.mixtures.result import THRESHOLD_QUANTILE
from emtscope.mixtures.ridge import Ridge

OF_EACH_KIND = 25


@dataclass(frozen=True)
class References:
    """The markers' levels at each of ``FRACTIONS``, and how well that ``curve`` did on known mixtures."""

    curve: pd.DataFrame
    threshold: float
    error: float
    name: str
    tested_on: str
    ridge: Ridge | None = None
    """Gives the fractions where it does better than the curve."""
    ridge_error: float = np.nan


def marker_means() -> pd.DataFrame:
    """Give the built-in marker genes' mean levels ``E`` and ``M``."""
    return pd.DataFrame.from_dict(constants()["panel"], orient="index", columns=["E", "M"])


def built_in(samples: Cohort) -> References:
    """Give the means of public cell lines."""
    means, measured = marker_means(), constants()["held_out"]["built-in"][platform_of(samples)]
    curve = pd.DataFrame(curve_between(means["E"].to_numpy(), means["M"].to_numpy()), columns=means.index)
    name = "the means of {} epithelial and {} mesenchymal cell lines".format(*constants()["lines"])
    tested_on = f"mixtures of held-out cell lines on {platform_of(samples)}"
    references = References(curve, measured["threshold"], measured["error"], name, tested_on)
    if measured["ridge_error"] >= measured["error"]:
        return references
    return replace(references, ridge=Ridge.stored(constants()["ridge"]), ridge_error=measured["ridge_error"])


def separation(epithelial: pd.DataFrame, mesenchymal: pd.DataFrame) -> pd.Series:
    """Tell how much higher each gene's log2 level is in the first profiles, and how steadily."""
    spread = np.sqrt(epithelial.var().fillna(0) + mesenchymal.var().fillna(0))
    return (epithelial.mean() - mesenchymal.mean()) / (spread + 1)


def markers_between(epithelial: pd.DataFrame, mesenchymal: pd.DataFrame) -> list[str]:
    """Choose the genes that best separate two kinds of profile."""
    higher = separation(epithelial, mesenchymal).dropna()
    return [*higher[higher > 0].nlargest(OF_EACH_KIND).index, *higher[higher < 0].nsmallest(OF_EACH_KIND).index]


def error_and_threshold(found: np.ndarray, distances: np.ndarray) -> dict[str, float]:
    """Give the error and the threshold of mixtures at ``TRIAL_FRACTIONS``, a row a pair."""
    return {
        "error": float(np.abs(found - TRIAL_FRACTIONS).mean()),
        "threshold": float(np.nanquantile(distances, THRESHOLD_QUANTILE)),
    }


def platform_of(cohort: Cohort) -> str:
    """Give 'arrays' or 'RNA-seq'."""
    return "arrays" if cohort.facts.units == "array" else "RNA-seq"
