"""Judge the calls and votes of signatures, and other scores, against an outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.parallel import chunk_rng
from emtscope.core.progress import advance
from emtscope.core.wording import count, listing, number, shorten
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.discrimination import discrimination
from emtscope.outcomes.regression import cox_model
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
    notes: tuple[str, ...]


def judge(
    outcome: Outcome,
    markers: pd.DataFrame,
    calls: Sequence[str],
    covariates: Sequence[pd.Series],
    *,
    horizon: float | None = None,
    seed: int = 0,
) -> Judgement:
    """Judge each column, higher meaning riskier; those named in ``calls`` are 0 or 1. All have a row a sample."""
    if horizon is not None and not horizon > 0:
        raise InputError("--horizon is a positive time, by which the cases of the AUC have had their event.")
    markers, covariates = markers[outcome.used], [column[outcome.used] for column in covariates]
    notes = [f"'{name}' is missing for every patient with an outcome." for name in markers if not markers[name].count()]
    markers = markers.dropna(axis=1, how="all")
    complete = markers.notna().all(axis=1).to_numpy()
    if markers.empty or not outcome.event[complete].any():
        raise NotComputableError("No patient with an event has votes and every score. Check --compare and --event.")
    if not complete.all():
        gaps = listing(f"{name} ({n:,})" for name, n in markers.isna().sum().items() if n)
        notes.append(f"C and AUC leave out {count((~complete).sum(), 'patient')} with missing values: {gaps}.")
    curves = None
    if markers.columns[0] in calls:
        groups = markers.iloc[:, 0].map({0: "low", 1: "high"}).astype(pd.CategoricalDtype(["low", "high"]))
        curves = compare_curves(outcome, groups.rename("risk"))
    cox = _hazard_ratios(outcome, markers, calls, covariates, notes)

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
        notes.append(f"No AUC: {error}")
    else:
        performance[["auc", "auc_lower", "auc_upper"]] = areas.auc[["auc", "lower", "upper"]].to_numpy()
    differences = _differences(time, event, values, performance["c"].to_numpy(), seed)
    names = tuple(str(column.name) for column in covariates)
    return Judgement(curves, cox, performance, differences, horizon, when, names, tuple(dict.fromkeys(notes)))


def _hazard_ratios(
    outcome: Outcome, markers: pd.DataFrame, calls: Sequence[str], covariates: list[pd.Series], notes: list[str]
) -> pd.DataFrame:
    tables = []
    for name, marker in markers.items():
        if marker.nunique() < 2:
            notes.append(f"No hazard ratio for '{name}': it is the same in all patients.")
            continue
        others = [column for column in covariates if column.name != name]
        for model, terms in {"alone": others[:0], **({"adjusted": others} if others else {})}.items():
            try:
                fit = cox_model(outcome, [marker if name in calls else marker / marker.std(), *terms])
            except NotComputableError as error:
                notes.append(f"No Cox model of '{name}' ({model}): {error}.")
                continue
            tables.append(fit.terms.assign(marker=name, model=model, **fit.summary[["n", "events"]].astype(int)))
            notes += fit.notes
    return pd.concat(tables, ignore_index=True)[_COX_COLUMNS] if tables else pd.DataFrame(columns=_COX_COLUMNS)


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
