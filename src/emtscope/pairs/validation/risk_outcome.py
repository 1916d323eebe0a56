"""Judge the calls and votes of signatures, and other scores, against an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note
from emtscope.core.parallel import chunk_rng
from emtscope.core.progress import advance
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, number, shorten
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.discrimination import discrimination
from emtscope.outcomes.per_column import cox_per_column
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
    horizon: float | None = None,
    seed: int = 0,
) -> Judgement:
    """Judge each column, higher meaning riskier; those named in ``calls`` are 0 or 1. All have a row a sample."""
    if horizon is not None and not horizon > 0:
        raise InputError(f"{option('horizon')} is a positive time, by which the cases of the AUC have had their event.")
    markers, covariates = markers[outcome.used], [column[outcome.used] for column in covariates]
    for name in markers.columns[markers.isna().all()]:
        notes.append(Note("marker-missing", f"'{name}' is missing for every patient with an outcome."))
    markers = markers.dropna(axis=1, how="all")
    complete = markers.notna().all(axis=1).to_numpy()
    if markers.empty or not outcome.event[complete].any():
        raise NotComputableError(
            f"No patient with an event has votes and every score. Check {option('compare')} and {option('event')}."
        )
    if not complete.all():
        gaps = listing(f"{name} ({n:,})" for name, n in markers.isna().sum().items() if n)
        told = f"C and AUC leave out {count((~complete).sum(), 'patient')} with missing values: {gaps}."
        notes.append(Note("incomplete-patients", told))
    curves = None
    if markers.columns[0] in calls:
        groups = markers.iloc[:, 0].map({0: "low", 1: "high"}).astype(pd.CategoricalDtype(["low", "high"]))
        curves = compare_curves(outcome, groups.rename("risk"))
    models = {"alone": [], "adjusted": covariates} if covariates else {"alone": covariates}
    cox = cox_per_column(outcome, markers, models, notes, per_unit=calls).rename(columns={"column": "marker"})

    time, event, values = outcome.time[complete], outcome.event[complete], markers[complete]
    found = [concordance(time, event, values[name].to_numpy()) for name in values]
    performance = pd.DataFrame(
        [
            (name, len(time), int(event.sum()), *limits(c.c, c.se), without_ties(c))
            for name, c in zip(values, found, strict=True)
        ],
        columns=["marker", "n", "events", "c", "lower", "upper", "c_ties_dropped"],
    )
    horizon = float(np.median(time)) if horizon is None else horizon
    when = f"{number(horizon)} {outcome.time_unit or f'(in the units of {shorten(outcome.time_name)})'}"
    performance[["auc", "auc_lower", "auc_upper"]] = np.nan
    try:
        areas = discrimination(
            replace(outcome, time=time, event=event), [values[name] for name in values], horizon=horizon
        )
    except NotComputableError as error:
        notes.append(Note("no-auc", f"No AUC: {error}"))
    else:
        performance[["auc", "auc_lower", "auc_upper"]] = areas.auc[["auc", "lower", "upper"]].to_numpy()
    differences = _differences(time, event, values, performance["c"].to_numpy(), seed)
    names = tuple(str(column.name) for column in covariates)
    return Judgement(curves, cox[_COX_COLUMNS], performance, differences, horizon, when, names)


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
