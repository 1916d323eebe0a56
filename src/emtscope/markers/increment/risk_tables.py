"""Tables that describe predicted risks: their spread, reclassification, calibration and net benefit."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from emtscope.markers.increment.complete_cases import CompleteCases
from emtscope.markers.increment.risk_measures import group_risks
from emtscope.markers.increment.risk_models import Prediction, RiskModel, Timeline
from emtscope.stats.kaplan_meier import kaplan_meier

SMALLEST_CELL = 20
_PERCENTILES = {"min": 0, "p10": 10, "p25": 25, "median": 50, "p75": 75, "p90": 90, "max": 100}
_THRESHOLDS = np.arange(1, 100) / 100
_MOST_GROUPS, _GROUP_SIZE = 10, 35
_TIMES, _FEWEST_EVENTS = 20, 5


def stacked(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Set the tables one below the other, led by the column ``form``."""
    filled = {form: table for form, table in tables.items() if len(table)} or tables
    return pd.concat(filled, names=["form"]).reset_index(level=0).reset_index(drop=True)


def spread(risk: np.ndarray) -> pd.DataFrame:
    """Give one row of percentiles, mean and standard deviation."""
    found = dict(zip(_PERCENTILES, np.percentile(risk, list(_PERCENTILES.values())), strict=True))
    return pd.DataFrame([found | {"mean": risk.mean(), "sd": risk.std(ddof=1)}])


def category_names(risk_cuts: np.ndarray) -> list[str]:
    """Give '<20%', '20-<40%' and '≥40%'."""
    edges = [f"{100 * cut:.6g}" for cut in risk_cuts]
    return [f"<{edges[0]}%", *(f"{a}-<{b}%" for a, b in pairwise(edges)), f"≥{edges[-1]}%"]


def reclassification(timeline: Timeline, base: Prediction, new: Prediction, risk_cuts: np.ndarray) -> pd.DataFrame:
    """Give each occupied cell of the table of base against new category."""
    names = np.array(category_names(risk_cuts))
    cells, cell = np.unique((base.category * len(names) + new.category).astype(int), return_inverse=True)
    size, risk = group_risks(timeline.event, cell, len(cells))
    return pd.DataFrame({
        "base": names[cells // len(names)], "new": names[cells % len(names)], "n": size.astype(int),
        "events": np.bincount(cell, timeline.event).astype(int), "observed": risk,
        "mean_base": np.bincount(cell, base.risk) / size, "mean_new": np.bincount(cell, new.risk) / size,
    })  # fmt: skip


def calibration_test(cells: pd.DataFrame, timeline: Timeline, smallest: int = SMALLEST_CELL) -> dict[str, float]:
    """Give Cook's reclassification calibration statistic of both models, over the cells of this size or more.

    It takes each cell's risk for a share of all its patients, but censoring leaves fewer. So it is tested after
    dividing by the ``inflation``: how many times the variance of the Kaplan-Meier risk exceeds that of a share.
    """
    used, risk = cells[cells["n"] >= smallest], timeline.risk
    inflation = kaplan_meier(timeline.time, timeline.event).se[-1] ** 2 * len(timeline.time) / (risk * (1 - risk))
    df = max(len(used) - 2, 0)
    found: dict[str, float] = {"cells": len(used), "df": df, "inflation": inflation}
    for model in ("base", "new"):
        mean = used[f"mean_{model}"]
        chisq = (used["n"] * (used["observed"] - mean) ** 2 / (mean * (1 - mean))).sum(min_count=1)
        found |= {f"chisq_{model}": chisq, f"p_{model}": chdtrc(df, chisq / inflation) if df else np.nan}
    return found


def calibration_tests(cells: pd.DataFrame, timeline: Timeline) -> pd.DataFrame:
    """Test over the cells that are large enough, and over all."""
    return pd.DataFrame({"smallest_cell": n, **calibration_test(cells, timeline, n)} for n in (SMALLEST_CELL, 1))


def calibration_groups(timeline: Timeline, risk: np.ndarray) -> pd.DataFrame:
    """Give predicted and Kaplan-Meier risk in groups of rising risk; NaN where follow-up ends before the horizon."""
    groups = np.clip(len(risk) // _GROUP_SIZE, 2, _MOST_GROUPS)
    edges = np.unique(risk)
    if len(edges) > groups:
        edges = np.quantile(risk, np.arange(1, groups + 1) / groups, method="inverted_cdf")
    group, rows = edges.searchsorted(risk), []
    for members in (group == level for level in np.unique(group)):
        curve = kaplan_meier(timeline.time[members], timeline.event[members], interval="log-log")
        known = curve.time[-1] == timeline.time[0] or curve.survival[-1] == 0
        observed = 1 - np.array([curve.survival[-1], curve.upper[-1], curve.lower[-1]]) if known else [np.nan] * 3
        limits = observed[1:] if 0 < observed[0] < 1 else [np.nan] * 2
        rows.append((members.sum(), risk[members].mean(), observed[0], *limits))
    return pd.DataFrame(rows, columns=["n", "predicted", "observed", "lower", "upper"])


def net_benefit(timeline: Timeline, risk: np.ndarray) -> pd.DataFrame:
    """Give the decision curve of treating those at or above each threshold (Vickers and Elkin 2006)."""
    treated = [group_risks(timeline.event, (risk >= threshold).astype(int), 2) for threshold in _THRESHOLDS]
    size, observed = np.array(treated)[:, :, 1].T
    benefit = size / len(risk) * (observed - (1 - observed) * _THRESHOLDS / (1 - _THRESHOLDS))
    return pd.DataFrame({"threshold": _THRESHOLDS, "treated": size.astype(int), "net_benefit": benefit})


def auc_over_time(patients: CompleteCases, model: RiskModel, x: np.ndarray) -> pd.DataFrame:
    """Give the AUC of the events by each of some times, up to the horizon, against those still free of one."""
    time, event, rows = patients.outcome.time, patients.outcome.event > 0, []
    for moment in np.linspace(0, patients.horizon, _TIMES + 1)[1:]:
        timeline = Timeline.at(moment, time, event)
        if timeline.event.sum() >= _FEWEST_EVENTS or moment == patients.horizon:
            rows.append((moment, timeline.predict(model, x, np.empty(0)).auc))
    return pd.DataFrame(rows, columns=["time", "auc"])
