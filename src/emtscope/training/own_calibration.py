"""Learn from the training samples how to put other data on a trained model's scale."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort
from emtscope.core.errors import NotComputableError
from emtscope.genes.reference import typical
from emtscope.scores.mu.model import probabilities
from emtscope.scores.mu.offset import FEWEST_NORMALIZERS
from emtscope.scores.mu.predictors import predictor_values
from emtscope.scores.mu.rank import percentiles
from emtscope.scores.mu.trained import TrainedModel, calibrate
from emtscope.training.search import search

_NORMALIZERS = 20
# A gene is saturated outside these quantiles of the genes' means, or with over this share of samples at an extreme.
_UNSATURATED, _MOST_AT_EXTREME = (0.25, 0.95), 0.1
# The median of chi-squared: a normalizer gains less deviance than half of all unrelated genes do.
_UNRELATED = 0.455
_MOST_KNOTS = 50
_FEWEST_CALLS_KEPT = 0.85


def choose_normalizers(genes: pd.DataFrame, label: np.ndarray) -> pd.DataFrame:
    """Give ``gene deviance mean sd`` of the unsaturated genes that tell the classes apart worst; none if too few do."""
    genes = genes.dropna(axis=1)
    mean, at_extreme = genes.mean(), np.maximum(genes.eq(genes.min()).sum(), genes.eq(genes.max()).sum())
    unsaturated = mean.between(*mean.quantile(_UNSATURATED)) & (at_extreme <= max(1, _MOST_AT_EXTREME * len(genes)))
    genes, deviance = genes.loc[:, unsaturated], pd.Series(dtype=float)
    if genes.shape[1]:
        found = search(genes.to_numpy(), label, 1, keep=genes.shape[1], threads=1)
        deviance = pd.Series(found.deviance, genes.columns[found.models[:, 0]])
        deviance = deviance[deviance > found.null_deviance - _UNRELATED].nlargest(_NORMALIZERS)
    chosen = genes[deviance.index if len(deviance) >= FEWEST_NORMALIZERS else []]
    table = pd.DataFrame({"deviance": deviance[chosen.columns], "mean": chosen.mean(), "sd": chosen.std()})
    return table.rename_axis("gene").reset_index()


def with_rank_calibration(model: TrainedModel, cohort: Cohort, values: np.ndarray) -> tuple[TrainedModel, float]:
    """Match the quantiles of each gene's rank within a sample to those of its log2 ``values``.

    Also give the share of the training samples' calls that this keeps. If it is low, the model is returned as it was.
    """
    probes = {gene.name: gene.probe for gene in model.genes}
    reference = _usual_percentiles(cohort)
    try:
        places = percentiles(cohort, *predictor_values(cohort, "highest", log2=False, probes=probes), reference)[0]
    except NotComputableError:
        return model, np.nan
    ranked = np.isfinite(places).all(axis=1)
    if not ranked.any():
        return model, np.nan
    steps, genes = np.linspace(0, 1, min(ranked.sum(), _MOST_KNOTS)), []
    for gene, place, level in zip(model.genes, places[ranked].T, values[ranked].T, strict=True):
        knots = pd.Series(np.quantile(level, steps)).groupby(np.quantile(place, steps)).mean()
        genes.append(replace(gene, percentiles=tuple(knots.index.tolist()), levels=tuple(knots.tolist())))
    calibrated = replace(model, genes=tuple(genes), reference=reference)
    before, after = (
        probabilities(model.eta(x), model.intercepts).argmax(axis=1)
        for x in (values, calibrate(calibrated, cohort, "rank").values)
    )
    kept = float(np.mean(ranked & (before == after)))
    return calibrated if kept >= _FEWEST_CALLS_KEPT else model, kept


def _usual_percentiles(cohort: Cohort) -> dict[str, float]:
    """Rank the reference genes in this tissue. NCI-60's ranks misjudge which of them a filter has taken from it."""
    genes = typical().index.intersection(cohort.features["gene"].unique()).tolist()
    ranks = pd.DataFrame(gene_matrix(cohort, genes, "highest"), columns=genes).rank(axis=1, pct=True)
    return ranks.mean().dropna().rank(pct=True).round(5).to_dict()
