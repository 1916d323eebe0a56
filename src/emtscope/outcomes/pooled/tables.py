"""From each cohort's log hazard ratios to the pooled ones, their heterogeneity, and each cohort left out in turn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from emtscope.cohort.compendium.table import POOLED
from emtscope.stats.cox import hazard_ratios
from emtscope.stats.multiple import benjamini_hochberg
from emtscope.stats.random_effects import RandomEffects, random_effects

ESTIMATE_COLUMNS = ["marker", "model", "cohort", "n", "events", "coef", "se", "per", "note"]
_COLUMNS = [*ESTIMATE_COLUMNS[:7], "hr", "lower", "upper", "p", "weight", "q", "per", "note"]
_ANALYSIS = ["marker", "model"]


@dataclass(frozen=True)
class Pooled:
    """The tables ``meta.tsv``, ``heterogeneity.tsv`` and ``leave_one_out.tsv``."""

    meta: pd.DataFrame
    heterogeneity: pd.DataFrame
    leave_one_out: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By the names of their files."""
        return dict(vars(self))

    @property
    def summary(self) -> pd.DataFrame:
        """Each marker and model that could be pooled, with its ratio and heterogeneity."""
        pooled = self.meta[self.meta["cohort"] == POOLED].dropna(subset="hr")
        return pooled.merge(self.heterogeneity, on=_ANALYSIS)

    def of(self, marker: str, model: str) -> "OneAnalysis":
        """Give one marker's rows under one model."""
        meta, between, without = (t[(t["marker"] == marker) & (t["model"] == model)] for t in self.tables.values())
        own = meta["cohort"] != POOLED
        return OneAnalysis(meta[own], meta[~own].iloc[0], between.iloc[0], without)


@dataclass(frozen=True)
class OneAnalysis:
    """One marker under one model."""

    cohorts: pd.DataFrame
    pooled: Any
    between: Any
    without: pd.DataFrame


def pool_cohorts(estimates: pd.DataFrame) -> Pooled:
    """Pool a table with the ``ESTIMATE_COLUMNS``, in which ``note`` says why a cohort has no ``coef``."""
    analysis = estimates.groupby(_ANALYSIS, sort=False).ngroup().to_numpy()
    cohort, names = pd.factorize(estimates["cohort"])
    keys = estimates.iloc[np.unique(analysis, return_index=True)[1]][[*_ANALYSIS, "per"]].reset_index(drop=True)
    grid = np.full((4, len(keys), len(names)), np.nan)
    grid[:, analysis, cohort] = values = estimates[["coef", "se", "n", "events"]].to_numpy(float).T
    grid[:, np.isnan(grid[1])] = np.nan
    fit = random_effects(grid[0], grid[1])
    several = fit.cohorts > 1

    ratios = dict(zip(("hr", "lower", "upper"), hazard_ratios(values[0], values[1]), strict=True))
    weight = np.where(several[analysis], fit.weight[analysis, cohort], np.nan)
    own = estimates.assign(**ratios, p=2 * ndtr(-np.abs(values[0] / values[1])), weight=weight)
    numbers = _ratios(fit) | {"n": np.nansum(grid[2], axis=1), "events": np.nansum(grid[3], axis=1), "weight": 100}
    pooled = keys.assign(
        **{name: np.where(several, column, np.nan) for name, column in numbers.items()},
        cohort=POOLED,
        note=np.where(several, "", "fewer than two cohorts have an estimate"),
    )
    pooled["q"] = pooled.groupby("model")["p"].transform(lambda p: benjamini_hochberg(p.to_numpy()))
    order = np.argsort(np.append(analysis, np.arange(len(keys))), kind="stable")
    meta = pd.concat([own, pooled]).iloc[order][_COLUMNS].astype({"n": "Int64", "events": "Int64"})

    between = {"cohorts": fit.cohorts, "tau2": fit.tau2, "i2": fit.i2, "Q": fit.q, "Q_p": fit.q_p}
    with np.errstate(over="ignore"):
        new = {"prediction_lower": np.exp(fit.prediction_lower), "prediction_upper": np.exp(fit.prediction_upper)}
    heterogeneity = keys[_ANALYSIS].assign(**between, **new)
    return Pooled(meta.reset_index(drop=True), heterogeneity, _without_each(keys[_ANALYSIS], names, grid, several))


def _ratios(fit: RandomEffects) -> dict[str, Any]:
    with np.errstate(over="ignore"):
        hr, lower, upper = np.exp([fit.coef, fit.lower, fit.upper])
    return {"coef": fit.coef, "se": fit.se, "hr": hr, "lower": lower, "upper": upper, "p": fit.p}


def _without_each(keys: pd.DataFrame, names: pd.Index, grid: np.ndarray, several: np.ndarray) -> pd.DataFrame:
    analysis, left_out = np.nonzero(np.isfinite(grid[0]) & several[:, None])
    coef = grid[0][analysis]
    coef[np.arange(len(coef)), left_out] = np.nan
    fit = random_effects(coef, grid[1][analysis])
    table = keys.iloc[analysis].reset_index(drop=True)
    return table.assign(without=names[left_out], cohorts=fit.cohorts, **_ratios(fit), tau2=fit.tau2, i2=fit.i2)
