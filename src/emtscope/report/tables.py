"""The TSV files of each kind of result, by name."""

from typing import TYPE_CHECKING

import pandas as pd

from emtscope.genes.resolve import RENAMED

if TYPE_CHECKING:
    from emtscope.cohort.model import Dataset
    from emtscope.emt.scores import Scores
    from emtscope.markers.curves import Curves
    from emtscope.markers.survival import Survival

Tables = dict[str, pd.DataFrame]


def sample_table(cohort: "Dataset") -> pd.DataFrame:
    """Give the samples' names, then their clinical columns."""
    return cohort.samples.drop(columns="sample", errors="ignore").reset_index()


def gene_tables(cohort: "Dataset") -> Tables:
    """List the features that were renamed, are in doubt or were not matched."""
    features = cohort.features
    notable = features["match"].isin([*RENAMED, "ambiguous", "unknown"]) | (features["candidates"] != "")
    table = features.loc[notable, ["gene", "match", "candidates"]]
    return {"genes": table.where(table != "").rename_axis("feature").reset_index()}


def score_tables(scores: "Scores") -> Tables:
    """Give the scores and the genes behind them."""
    return {"scores": scores.table.reset_index(), "coverage": scores.coverage}


def curve_tables(curves: "Curves | None") -> Tables:
    """Give the curves, their medians and their tests."""
    return {} if curves is None else {"km": curves.km, "medians": curves.medians, "logrank": curves.logrank}


def survival_tables(result: "Survival") -> Tables:
    """Give the tables of each analysis that ran."""
    tables = curve_tables(result.curves)
    if (cox := result.cox) is not None:
        tables |= {
            "cox": cox.terms,
            "cox_model": cox.summary.to_frame().T,
            "proportional_hazards": cox.proportional_hazards,
        }
    if (roc := result.roc) is not None:
        tables |= {"roc": roc.auc, "roc_curves": roc.curves, "roc_tests": roc.comparisons}
    return tables
