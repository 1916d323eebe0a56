"""Tell whether a sample is of a kind that the atlas has seen, from the sample alone.

Another platform shifts genes of every sort, even those that never vary within a cohort. Another tissue moves fewer
genes further, above all those that vary between tumours. So residuals are measured in two ways: as their mean square in
units of each gene's own variance, and as the root of their mean fourth power.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from emtscope.atlas.choices import Recipe
from emtscope.atlas.space import FITTED, LEAST_COVERAGE, TrainingSet, by_pattern, each_times

FAMILIAR, UNFAMILIAR, FOREIGN, NOT_PLACED = "familiar", "unfamiliar", "foreign", "not placed"
_FOLDS = 5
_SHARES_WITHIN_LIMITS = (0.999, 0.98)
_SD_OF_MAD = 1.4826
_LEAST_LIMIT = 1.5
"""Times the cohort's median, however alike its samples are."""
_VARIANCE_FLOOR = 0.1
_VARIABLE_SHARE = 0.15
_FOREIGN_EXCESS = 2.5
"""The variable genes' excess residual over that of the others, which a platform alone leaves near 1."""
# A smaller excess is enough where the panel also fits badly.
_SUSPECT_EXCESS, _FOREIGN_AFFINITY = 1.2, 2 / 3
# Samples of any tissue and platform correlate at about 0.6 or more; centred and failed ones at about 0.
_LEAST_CORRELATION = 0.3


class Verdicts(NamedTuple):
    """Each sample's verdict, the cohort most like it, and its misfit, of which that cohort allows up to 1."""

    verdict: np.ndarray
    cohort: np.ndarray
    misfit: np.ndarray


@dataclass(frozen=True)
class Familiarity:
    """Each cohort's mean profile, the variances of its residuals and its limits for the two measures."""

    means: np.ndarray
    variances: np.ndarray
    limits: np.ndarray
    variable: np.ndarray
    """Marks the genes that vary most within cohorts."""
    affinity: float
    """In the median sample, the share of the panel that the atlas explains, over that share of all genes."""

    def judge(self, normalised: np.ndarray, residuals: np.ndarray, of_panel: np.ndarray) -> Verdicts:
        """Judge samples from their profiles and residuals over all genes, and the share explained of their panel."""
        held, correlation = np.isfinite(residuals), np.zeros((len(normalised), len(self.means)))
        for rows, genes in by_pattern(held):
            if genes.any():
                own, means = (_standardised(part.compress(genes, axis=1)) for part in (normalised[rows], self.means))
                correlation[rows] = each_times(own, means.T)
        cohort, squares = correlation.argmax(axis=1), np.square(residuals)
        misfit = (_measures(squares, self.variances[cohort]) / self.limits[cohort]).max(axis=1)
        excess = squares - self.variances[cohort]
        of_variable, of_others = (_mean(excess.compress(genes, axis=1)) for genes in (self.variable, ~self.variable))
        estranged = of_panel < _FOREIGN_AFFINITY * self.affinity * explained(normalised, residuals)
        foreign = of_variable > np.where(estranged, _SUSPECT_EXCESS, _FOREIGN_EXCESS) * of_others
        verdicts = {
            NOT_PLACED: correlation.max(axis=1) < _LEAST_CORRELATION,
            FAMILIAR: (misfit <= 1) & (held.mean(axis=1) >= LEAST_COVERAGE),
            FOREIGN: (misfit > 1) & foreign,
        }
        verdict = np.select(list(verdicts.values()), list(verdicts), UNFAMILIAR).astype(object)
        return Verdicts(verdict, cohort, misfit)


def explained(normalised: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Give the share of each sample's variance across genes that a regression explains."""
    return 1 - _mean(residuals**2) / np.maximum(_mean(np.square(normalised - _mean(normalised)[:, None])), 1e-300)


def learn_familiarity(training: TrainingSet, panel: TrainingSet, recipe: Recipe) -> Familiarity:
    """Set the limits from samples that were held out, since a space fits its own samples too well."""
    residuals, variances, limits = _held_out_residuals(training, recipe), [], []
    for code in range(len(training.means)):
        squares = np.square(residuals[training.cohort == code])
        n, total = len(squares), squares.sum(axis=0)
        floor = max(_VARIANCE_FLOOR * np.median(total) / n, 1e-12)
        logs = np.log(np.maximum(_measures(squares, (total - squares) / (n - 1) + floor), 1e-12))
        middle = np.median(logs, axis=0)
        spread = _SD_OF_MAD * np.median(np.abs(logs - middle), axis=0) * np.sqrt(1 + 1 / n)
        margin = np.maximum(stdtrit(n - 1, _SHARES_WITHIN_LIMITS) * spread, np.log(_LEAST_LIMIT))
        variances.append(total / n + floor)
        limits.append(np.exp(middle + margin))
    variation = training.within_cohorts().var(axis=0)
    variable = variation > np.quantile(variation, 1 - _VARIABLE_SHARE)
    affinity = explained(panel.values, _held_out_residuals(panel, recipe)) / explained(training.values, residuals)
    return Familiarity(training.means, np.array(variances), np.array(limits), variable, float(np.median(affinity)))


def _measures(squares: np.ndarray, variances: np.ndarray) -> np.ndarray:
    return np.column_stack([_mean(squares / variances), np.sqrt(_mean(squares**2))])


def _mean(rows: np.ndarray) -> np.ndarray:
    return np.nansum(rows, axis=1) / np.maximum(np.isfinite(rows).sum(axis=1), 1)


def _held_out_residuals(training: TrainingSet, recipe: Recipe) -> np.ndarray:
    # The samples stand cohort by cohort, so every fold holds some of each.
    fold, residuals = np.arange(len(training.values)) % _FOLDS, np.empty(training.values.shape)
    for held_out in range(_FOLDS):
        space, _ = training.subset(fold != held_out).fit(recipe, FITTED + 2)
        residuals[fold == held_out] = space.regress(training.values[fold == held_out]).residuals
    return residuals


def _standardised(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300)
