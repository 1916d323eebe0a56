"""Judge the calls and votes of signatures, and other scores, against an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from emtscope.clinical.design import complete_rows
from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.parallel import chunk_rng
from emtscope.core.progress import advance
from emtscope.core.spelling import option
from emtscope.core.wording import count, number, shorten
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.discrimination import discrimination
from emtscope.outcomes.per_column import cox_per_column
from emtscope.outcomes.times import Time, stated_time
from emtscope.pairs.fitting.performance import limits, without_ties
from emtscope.stats.concordance import concordance

RESAMPLES = 1000
_COX_COLUMNS = ["marker", "model", "term", "coef", "se", "hr", "lower", "upper", "p", "n", "events"]


@dataclass(frozen=True)
class Judgement:
    """Markers against an outcome. A call is 1 for high risk; the hazard ratio of any other marker is per SD."""

    curves: Curves | None
    """By the first marker, if that is a call."""
    cox: pd.DataFrame
    """The terms of each ``marker``'s models, ``alone`` and ``adjusted``."""
    performance: pd.DataFrame
    """``marker n events c lower upper c_ties_dropped auc auc_lower auc_upper``, on the patients with every marker."""
    differences: pd.DataFrame
    """``first second difference lower upper`` of the C-indices, from a paired bootstrap."""
    horizon: float
    when: str
    """The horizon in words, with its unit."""
    covariates: tuple[str, ...]


def judge(
    outcome: Outcome,
    markers: pd.DataFrame,
    calls: Sequence[str],
    covariates: Sequence[pd.Series],
    notes: list[Note],
    *,
    horizon: Time | None = None,
    seed: int = 0,
) -> Judgement:
    """Judge each column, higher meaning riskier; those named in ``calls`` are 0 or 1. All have a row a sample."""
    horizon = float(np.median(outcome.time)) if horizon is None else stated_time(horizon, outcome, "horizon")
    markers, covariates = markers[outcome.used], [column[outcome.used] for column in covariates]
    for name in markers.columns[markers.isna().all()]:
        notes.append(Note("marker-missing", f"'{name}' is missing for every patient with an outcome."))
    markers = markers.dropna(axis=1, how="all")
    complete, gaps = (np.arange(0), "") if markers.empty else complete_rows([markers[name] for name in markers])
    if not outcome.event[complete].any():
        raise NotComputableError(
            f"No patient with an event has votes and every score. Check {option('compare')} and {option('event')}."
        )
    if gaps:
        told = f"C and AUC leave out {count(len(markers) - len(complete), 'patient')} with missing values: {gaps}."
        notes.append(Note("incomplete-patients", told))
    curves = None
    if markers.columns[0] in calls:
        groups = markers.iloc[:, 0].map({0: "low", 1: "high"}).astype(pd.CategoricalDtype(["low", "high"]))
        curves = compare_curves(outcome, groups.rename("risk"))
    models = {"alone": [], "adjusted": covariates} if covariates else {"alone": covariates}
    cox = cox_per_column(outcome, markers, models, notes, per_unit=calls).rename(columns={"column": "marker"})

    outcome = replace(outcome, time=outcome.time[complete], event=outcome.event[complete])
    markers = markers.iloc[complete]
    when = f"{number(horizon)} {outcome.time_unit or f'(in the units of {shorten(outcome.time_name)})'}"
    performance = _performance(outcome, markers, horizon, notes)
    differences = _differences(outcome.time, outcome.event, markers, performance["c"].to_numpy(), seed)
    names = tuple(str(column.name) for column in covariates)
    return Judgement(curves, cox[_COX_COLUMNS], performance, differences, horizon, when, names)


def _performance(outcome: Outcome, markers: pd.DataFrame, horizon: float, notes: list[Note]) -> pd.DataFrame:
    rows, areas = [], np.nan
    for name, marker in markers.items():
        c = concordance(outcome.time, outcome.event, marker.to_numpy())
        rows.append((name, len(marker), int(outcome.event.sum()), *limits(c.c, c.se), without_ties(c)))
    try:
        found = discrimination(outcome, [markers[name] for name in markers], horizon=horizon)
        areas = found.auc[["auc", "lower", "upper"]].to_numpy()
    except NotComputableError as error:
        notes.append(Note("no-auc", f"No AUC: {error}"))
    table = pd.DataFrame(rows, columns=["marker", "n", "events", "c", "lower", "upper", "c_ties_dropped"])
    table[["auc", "auc_lower", "auc_upper"]] = areas
    return table


def _differences(time: np.ndarray, event: np.ndarray, markers: pd.DataFrame, c: np.ndarray, seed: int) -> pd.DataFrame:
    rng, values, resampled = chunk_rng(seed), markers.to_numpy().T, np.empty((RESAMPLES, len(c)))
    for done in range(RESAMPLES if len(c) > 1 else 0):
        drawn = rng.integers(len(time), size=len(time))
        resampled[done] = [concordance(time[drawn], event[drawn], marker[drawn]).c for marker in values]
        advance("Comparing", done + 1, RESAMPLES)
    rows = [
        (*markers.columns[[a, b]], c[a] - c[b], *pd.Series(resampled[:, a] - resampled[:, b]).quantile([0.025, 0.975]))
        for a, b in combinations(range(len(c)), 2)
    ]
    return pd.DataFrame(rows, columns=["first", "second", "difference", "lower", "upper"])
