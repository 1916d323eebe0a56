"""Measures of predicted risk under censoring.

Patients come as in ``stats.censoring.Censored``, so that Kaplan-Meier's product needs no grouping of ties.
"""

import math

import numpy as np

from emtscope.stats.compiled import kernel
from emtscope.stats.concordance import count_passed


@kernel
def log_cumulative_hazard(time: np.ndarray, event: np.ndarray, eta: np.ndarray, efron: bool) -> np.ndarray:
    """Give the log of the baseline hazard up to each patient's time; in logs, a diverging fit stays finite."""
    n = len(time)
    hazard, top, total, first = np.empty(n), -np.inf, 0.0, 0
    while first < n:
        stop, deaths, dying, rise = first, 0, 0.0, 0.0
        while stop < n and time[stop] == time[first]:
            if eta[stop] > top:
                shrink, top = math.exp(top - eta[stop]), eta[stop]
                total, dying = total * shrink, dying * shrink
            risk = math.exp(eta[stop] - top)
            hazard[stop] = -np.inf
            total, dying, deaths, stop = total + risk, dying + risk * event[stop], deaths + event[stop], stop + 1
        for death in range(deaths):
            rise += 1 / (total - efron * dying * death / deaths)
        if deaths:
            hazard[stop - 1] = math.log(rise) - top
        first = stop
    for i in range(n - 2, -1, -1):
        hazard[i] = hazard[i + 1] if hazard[i] == -np.inf else np.logaddexp(hazard[i], hazard[i + 1])
    return hazard


@kernel
def group_risks(event: np.ndarray, group: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Give each group's size and Kaplan-Meier risk at the horizon; an empty group has no risk."""
    size, risk = np.zeros(groups), np.zeros(groups)
    for i in range(len(event)):
        size[group[i]] += 1
        if event[i]:
            risk[group[i]] += (1 - risk[group[i]]) / size[group[i]]
    return size, risk


@kernel
def ranking(
    step: np.ndarray, event: np.ndarray, weight: np.ndarray, control: np.ndarray, eta: np.ndarray, order: np.ndarray
) -> tuple[float, float, float]:
    """Give Harrell's C, the weighted AUC of events against controls, and C's share of tied pairs. Ties count half.

    ``step`` is equal for patients of one time and status, and ``order`` sorts ``eta``.
    """
    n = len(eta)
    rank, level = np.empty(n, dtype=np.int64), 0
    wins, cases, controls, tied_cases, tied_controls = 0.0, 0.0, 0.0, 0.0, 0.0
    for place in range(n):
        i = order[place]
        rank[i], tied_cases, tied_controls = level, tied_cases + weight[i], tied_controls + control[i]
        if place == n - 1 or eta[order[place + 1]] != eta[i]:
            wins += tied_cases * (controls + tied_controls / 2)
            cases, controls = cases + tied_cases, controls + tied_controls
            level, tied_cases, tied_controls = level + 1, 0.0, 0.0
    later = count_passed(step, np.zeros(n, dtype=np.int64), rank, np.ones(n, dtype=np.bool_))
    concordant, tied, pairs = 0.0, 0.0, 0.0
    for i in range(n):
        if event[i]:
            concordant, tied = concordant + later[i, 0], tied + later[i, 1]
            pairs += later[i, 0] + later[i, 1] + later[i, 2]
    return (concordant + tied / 2) / pairs, wins / (cases * controls), tied / pairs


@kernel
def net_moves(event: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
    """Give the net numbers of events that move up and of others that move down (Pencina et al. 2011)."""
    direction = np.empty(len(event), dtype=np.int64)
    for i in range(len(event)):
        direction[i] = (after[i] > before[i]) + 2 * (after[i] < before[i])
    # A literal would compile a second copy.
    size, risk = group_risks(event, direction, np.int64(3))  # type: ignore[arg-type]
    events = size[1] * risk[1] - size[2] * risk[2]
    return events, size[2] - size[1] + events


@kernel
def separation(weight: np.ndarray, control: np.ndarray, risk: np.ndarray) -> tuple[float, float]:
    """Give the mean risk of events less that of controls, as observed and as the model expects; IDI is their gain."""
    cases, controls, of_cases, of_controls, mean, square = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(len(risk)):
        cases, of_cases = cases + weight[i], of_cases + weight[i] * risk[i]
        controls, of_controls = controls + control[i], of_controls + control[i] * risk[i]
        mean, square = mean + risk[i], square + risk[i] ** 2
    mean, square = mean / len(risk), square / len(risk)
    return of_cases / cases - of_controls / controls, (square - mean**2) / (mean * (1 - mean))
