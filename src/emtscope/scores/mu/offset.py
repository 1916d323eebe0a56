"""The paper's calibration, one offset for a whole data set; and no calibration at all."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from emtscope.clinical.columns import numbers, text
from emtscope.cohort.baseline import baseline_samples
from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.wording import listing
from emtscope.genes.resolve import resolve
from emtscope.io.clinical import read_clinical_table
from emtscope.scores.mu.model import Predictors, constants, per_predictor
from emtscope.scores.mu.predictors import predictor_values

FEWEST_NORMALIZERS = 6
OUTLIER_FOLD = 5


def uncalibrated(cohort: Cohort) -> Predictors:
    """Take log2 values as being on the training scale."""
    return _checked(*predictor_values(cohort, "highest-mean", log2=True), {})


def by_offset(cohort: Cohort, reference: Mapping[str, float] | None = None) -> Predictors:
    """Subtract how much higher the normalizer genes read than in NCI-60, and withhold the outliers.

    ``reference`` gives mean log2 values by gene. The training set's own are not available, so the default is a
    stand-in measured on HG-U133A.
    """
    values, withheld = predictor_values(cohort, "highest-mean", log2=True)
    shipped = {gene: entry for gene, entry in constants()["normalizers"].items() if entry}
    if reference is None:
        means = {gene: entry["mean"] for gene, entry in shipped.items()}
    else:
        genes = resolve(list(reference), "symbol")["gene"]
        means = {gene or name: mean for gene, (name, mean) in zip(genes, reference.items(), strict=True)}
    probes = {gene: entry["probe"] for gene, entry in shipped.items()}
    gaps = normalizer_gaps(cohort.select(baseline_samples(cohort)), means, probes)
    offset = float(gaps.mean())
    values = values - offset

    low, high, ratios = per_predictor("low")[0], per_predictor("high")[0], constants()["training_ratio"]
    ratio = values[:, 1] / np.where(values[:, 2] > 0, values[:, 2], np.nan)
    far = {
        "CLDN7": (values[:, 0] < low - np.log2(OUTLIER_FOLD)) | (values[:, 0] > high + np.log2(OUTLIER_FOLD)),
        "VIM/CDH1": (ratio < ratios["low"] / OUTLIER_FOLD) | (ratio > ratios["high"] * OUTLIER_FOLD),
    }
    for name, outside in far.items():
        withheld[outside] = f"outlier, with {name} over five-fold outside the NCI-60 range"
    source = "substitute means from NCI-60 on HG-U133A" if reference is None else "the given reference"
    return _checked(values, withheld, {"offset": offset, "normalizers": gaps.index.tolist(), "reference": source})


def read_offset_reference(path: str | Path) -> dict[str, float]:
    """Read a table of the columns ``gene`` and ``mean``."""
    table = read_clinical_table(Path(path))
    try:
        means = numbers(table, "mean").groupby(text(table, "gene")).mean()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return means.dropna().to_dict()


def normalizer_gaps(cohort: Cohort, means: Mapping[str, float], probes: Mapping[str, str]) -> pd.Series:
    """Give how much higher than its mean in training each normalizer reads; the offset is the mean of these."""
    probes = {gene: probes.get(gene, "") for gene in means}
    observed = gene_matrix(cohort, list(means), "highest-mean", log2=True, probes=probes)
    gaps = (pd.DataFrame(observed, columns=list(means)).mean() - pd.Series(means, dtype=float)).dropna()
    if len(gaps) < FEWEST_NORMALIZERS:
        absent = listing((gene for gene in means if gene not in gaps), 3)
        raise NotComputableError(
            f"the offset needs {FEWEST_NORMALIZERS} normalizer genes and the data have {len(gaps)} (missing: {absent})"
        )
    return gaps


def _checked(values: np.ndarray, withheld: np.ndarray, details: dict[str, Any]) -> Predictors:
    withheld[values[:, 2] <= 0] = "CDH1 is at or below 0 on the log2 scale, so VIM/CDH1 has no meaning"
    values = np.where((withheld == "")[:, None], values, np.nan)
    return Predictors(values, withheld, (values < per_predictor("low")) | (values > per_predictor("high")), details)
