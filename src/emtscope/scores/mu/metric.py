"""The EMT metric of a cohort, under a named calibration."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from emtscope.cohort.lengths import length_corrected
from emtscope.cohort.model import Cohort
from emtscope.core.choices import Calibration
from emtscope.scores.mu.model import PREDICTORS, Predictors, predict
from emtscope.scores.mu.offset import by_offset, uncalibrated
from emtscope.scores.mu.rank import by_rank
from emtscope.scores.mu.trained import TrainedModel, calibrate

# As close as the rank calibration's own summary of the reference is to the full table.
_SAME_MU = 0.05


def mu_scores(
    cohort: Cohort, calibration: Calibration, reference: Mapping[str, float] | None
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Give the metric's columns with ``note``, and the details of the calibration."""
    if calibration == "rank":
        predictors = by_rank(cohort)
    else:
        predictors = by_offset(cohort, reference) if calibration == "offset" else uncalibrated(cohort)
    table, details = _published_table(predictors), predictors.details
    if calibration == "rank" and cohort.facts.units == "unknown":
        as_counts = predict(by_rank(length_corrected(replace(cohort, facts=replace(cohort.facts, units="cpm")))).values)
        open_call = table["call"].notna() & (table["call"] != as_counts["call"])
        open_mu = open_call | ((table["mu"] - as_counts["mu"]).abs() > _SAME_MU)
        table.loc[open_mu, table.columns.difference(["call", "note"])] = np.nan
        table.loc[open_call, "call"] = None
        for rows, what in ((open_mu, "the value"), (open_call, "the call")):
            table.loc[rows, "note"] = f"mu: {what} depends on whether these are counts or CPM; state it with --units"
        details = details | {"withheld_for_units": int(open_mu.sum())}
    return table, details


def trained_scores(
    cohort: Cohort, model: TrainedModel, calibration: Calibration
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Give the same for a model that ``train`` made."""
    predictors = calibrate(model, cohort, calibration)
    table = predict(predictors.values, model.eta, model.intercepts)
    table[model.columns] = predictors.values
    return _annotated(table, predictors, np.array(model.gene_names)), predictors.details


def _published_table(predictors: Predictors) -> pd.DataFrame:
    table = predict(predictors.values)
    table[[gene.lower() for gene in PREDICTORS]] = predictors.values
    return _annotated(table, predictors, np.array(PREDICTORS))


def _annotated(table: pd.DataFrame, predictors: Predictors, names: np.ndarray) -> pd.DataFrame:
    table["clipped"] = [
        None if reason else ",".join(names[row]) or "none"
        for row, reason in zip(predictors.clipped, predictors.withheld, strict=True)
    ]
    table["note"] = [reason and f"mu: {reason}" for reason in predictors.withheld]
    return table
