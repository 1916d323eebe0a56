"""mu as a score: by the published model or a trained one, under a named calibration."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.model import LENGTH_BIASED, Cohort
from emtscope.core.choices import Calibration
from emtscope.core.spelling import option
from emtscope.genes.signatures import Gene
from emtscope.scores.citations import GEORGE_2017
from emtscope.scores.gene_lists import Members
from emtscope.scores.method import BulkSamples, Needs, Scored, ScoreMethod
from emtscope.scores.mu import report
from emtscope.scores.mu.model import PREDICTORS, Predictors, predict
from emtscope.scores.mu.offset import by_offset, uncalibrated
from emtscope.scores.mu.rank import by_rank
from emtscope.scores.mu.trained import TrainedModel, calibrate

_PREDICTOR_COLUMNS = [gene.lower() for gene in PREDICTORS]
# As close as the rank calibration's own summary of the reference is to the full table.
_SAME_MU = 0.05
# Less than this changes a call only at its border, as noise does.
_MOVED_BY_FILTER = 0.1


def mu_method(
    calibration: Calibration = "rank", reference: Mapping[str, float] | None = None, model: TrainedModel | None = None
) -> ScoreMethod:
    """Declare mu under these options; ``reference`` has the normalizers' means for the offset."""
    genes, columns = (PREDICTORS, _PREDICTOR_COLUMNS) if model is None else (model.gene_names, model.columns)
    return ScoreMethod(
        name="mu",
        label="mu",
        direction=1,
        limits=(0, 2),
        gene_lists={"mu predictor": [Gene(gene, gene) for gene in genes]},
        needs=Needs(uncentred=model is None or not model.centred, share_of_each_list=0),
        of_samples=partial(_trained, calibration, model) if model else partial(_published, calibration, reference),
        methods_text=partial(report.methods_text, model),
        citations=[GEORGE_2017],
        columns=["p_e", "p_hybrid", "p_m", "call"],
        detail_columns=["eta", "firmness", "shift_to_flip", *columns, "clipped"],
        class_borders=(0.5, 1.5),
        findings=partial(report.findings, model),
        section=partial(report.section, model),
    )


def _published(
    calibration: Calibration, reference: Mapping[str, float] | None, samples: BulkSamples, _: Members
) -> Scored:
    cohort = samples.cohort
    if calibration == "rank":
        predictors = by_rank(cohort)
    else:
        predictors = by_offset(cohort, reference) if calibration == "offset" else uncalibrated(cohort)
    table = _called(predictors, predict)
    table[_PREDICTOR_COLUMNS] = predictors.values
    table["clipped"] = _clipped(predictors, np.array(PREDICTORS))
    unfit = ""
    if calibration == "rank" and cohort.facts.units == "unknown" and _withhold_for_units(table, predictors, cohort):
        unfit = f"it is withheld for a selected part of the samples until {option('units')} is given"
    return Scored(
        table.pop("mu").to_numpy(), predictors.withheld, table, {"name": calibration} | predictors.details, unfit
    )


def _trained(calibration: Calibration, model: TrainedModel, samples: BulkSamples, _: Members) -> Scored:
    predictors = calibrate(model, samples.as_read, calibration)
    table = _called(predictors, lambda values: predict(values, model.eta, model.intercepts))
    table[model.columns] = predictors.values
    table["clipped"] = _clipped(predictors, np.array(model.gene_names))
    details = predictors.details
    if details["units"] in LENGTH_BIASED and samples.cohort.facts.units not in LENGTH_BIASED:
        details = details | {"unconverted": True}
    return Scored(table.pop("mu").to_numpy(), predictors.withheld, table, details)


def _called(predictors: Predictors, predicted: Callable[[np.ndarray], pd.DataFrame]) -> pd.DataFrame:
    """Predict, but withhold the samples whose call a filter of weak genes may have decided."""
    table = predicted(predictors.values)
    if predictors.if_unfiltered is None:
        return table
    other = predicted(predictors.if_unfiltered)
    in_doubt = ((table["call"] != other["call"]) & ((table["mu"] - other["mu"]).abs() > _MOVED_BY_FILTER)).to_numpy()
    predictors.values[in_doubt] = np.nan
    predictors.withheld[in_doubt] = "the call depends on weak genes that were filtered out; give the unfiltered table"
    return predicted(predictors.values)


def _clipped(predictors: Predictors, genes: np.ndarray) -> list[str | None]:
    return [
        None if reason else ",".join(genes[row]) or "none"
        for row, reason in zip(predictors.clipped, predictors.withheld, strict=True)
    ]


def _withhold_for_units(table: pd.DataFrame, predictors: Predictors, cohort: Cohort) -> bool:
    """Blank what would differ if values of unknown units were counts or CPM, and tell whether anything does."""
    corrected, _ = correct_for_length(replace(cohort, facts=replace(cohort.facts, units="cpm")))
    as_counts = predict(by_rank(corrected).values)
    open_call = table["call"].notna() & (table["call"] != as_counts["call"])
    open_mu = open_call | ((table["mu"] - as_counts["mu"]).abs() > _SAME_MU)
    table.loc[open_mu, table.columns.drop("call")] = np.nan
    table.loc[open_call, "call"] = None
    advice = f"depends on whether these are counts or CPM; state it with {option('units')}"
    predictors.withheld[open_mu], predictors.withheld[open_call] = f"the value {advice}", f"the call {advice}"
    return bool(open_mu.any())
