"""One model's bifurcation diagram: its curves of steady states, where they are stable, and where that changes."""

from typing import NamedTuple

import numpy as np

from emtscope.circuits.dynamics.signals.continuation import DOUBTFUL, Curves, Model, curves_through, judge, settle

_JACOBIAN_CELLS = 1_000_000
# A spiral that dies more slowly than this, for its frequency, may grow somewhere before the next point.
_WEAKLY_DAMPED = -0.03
_LOOKS_BETWEEN = 7
_SAME_FOLD = 1e-3


class Diagram(NamedTuple):
    """Points in order along their curves: the logarithms of the levels, in the model's units, and of the signal."""

    points: np.ndarray
    curve: np.ndarray
    kind: np.ndarray
    """``fold``, ``hopf``, or empty for any other point."""
    stable: np.ndarray
    """At a fold or a Hopf point, whether a stable state ends there."""
    broken: bool

    def stable_states(self, log_signals: np.ndarray) -> np.ndarray:
        """Count the stable states at each of these signals."""
        signal = self.points[:, -1]
        joined = (np.diff(self.curve) == 0) & stable_steps(self.stable, self.kind)
        ends = np.sort(np.stack([signal[:-1], signal[1:]])[:, joined], axis=0)
        # Just inside the range, and off the seeds, where two steps meet.
        at = (log_signals + 1e-7 * np.where(log_signals < log_signals.max(), 1, -1))[:, None]
        return ((ends[0] <= at) & (at < ends[1])).sum(axis=1)


def stable_steps(stable: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """Tell whether the curve is stable from each point to the next. Between two points where it ends, it is not."""
    return stable[1:] & stable[:-1] & ((kind[1:] == "") | (kind[:-1] == ""))


def diagram_of(model: Model, seeds: np.ndarray, low: float, high: float) -> Diagram:
    """Follow the curves through seeds, which are at or near steady states."""
    seeds = seeds[np.isfinite(seeds).all(axis=1)]
    signals = seeds[:, -1].copy()
    settle(model, seeds, np.eye(seeds.shape[1])[-1])
    seeds[:, -1] = signals
    curves = curves_through(model, seeds[np.isfinite(seeds[:, 0])], low, high)
    leading = _leading(model, curves.points, curves.is_fold)
    kind = np.where(curves.is_fold & ~_repeated(curves), "fold", "")
    places, hopf = _hopf_points(model, curves, leading)
    columns = [curves.points, curves.curve, kind.astype(object), leading.real < 0]
    if len(places):
        values = [hopf, curves.curve[places], "hopf", True]
        columns = [np.insert(column, places, new, axis=0) for column, new in zip(columns, values, strict=True)]
    points, curve, kind, stable = columns
    return Diagram(points, curve, kind, stable, curves.broken)


def _leading(model: Model, points: np.ndarray, is_fold: np.ndarray | None = None) -> np.ndarray:
    """Give the eigenvalue with the largest real part, apart from a fold's zero; -1 or 1 where its sign is plain."""
    n = points.shape[1] - 1
    leading, size = np.empty(len(points), complex), max(1, _JACOBIAN_CELLS // n**2)
    for first in range(0, len(points), size):
        some = points[first : first + size]
        verdict, jacobians = np.empty(len(some), np.intp), np.empty((len(some), n, n))
        folds = np.zeros(len(some), bool) if is_fold is None else is_fold[first : first + size]
        judge(model, some, folds, verdict, jacobians)
        asked = np.flatnonzero(verdict == DOUBTFUL)
        values, at_fold = np.linalg.eigvals(jacobians[asked]).astype(complex), np.flatnonzero(folds[asked])
        values[at_fold, np.abs(values[at_fold]).argmin(axis=1)] = -np.inf
        leading[first : first + size] = verdict
        leading[first + asked] = values[np.arange(len(asked)), values.real.argmax(axis=1)]
    return leading


def _repeated(curves: Curves) -> np.ndarray:
    """Mark folds that were found before, as happens where a lost curve is taken up again."""
    folds, repeated = np.flatnonzero(curves.is_fold), np.zeros(len(curves.points), bool)
    for i, fold in enumerate(folds):
        repeated[fold] = (np.abs(curves.points[folds[:i]] - curves.points[fold]).max(axis=1) < _SAME_FOLD).any()
    return repeated


def _hopf_points(model: Model, curves: Curves, leading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find where a stable state begins to spiral outward. Give the places before which to insert, and the points."""
    stable, spiral = leading.real < 0, leading.imag != 0
    weak = spiral & (leading.real > _WEAKLY_DAMPED * np.abs(leading.imag)) & stable
    # Only the least damped of a run of such points has a peak beside it.
    growth = np.pad(leading.real, 1, constant_values=-np.inf)
    weak &= (growth[1:-1] >= growth[:-2]) & (growth[1:-1] >= growth[2:])
    changes = (stable[1:] != stable[:-1]) & ((spiral & ~stable)[1:] | (spiral & ~stable)[:-1])
    places, found = [], []
    for first in np.flatnonzero((np.diff(curves.curve) == 0) & (changes | weak[1:] | weak[:-1])):
        a, b = curves.points[first : first + 2]
        for point in _crossings(model, a, b, 0 if changes[first] else _LOOKS_BETWEEN):
            places.append(first + 1)
            found.append(point)
    return np.array(places, int), np.reshape(found, (len(found), curves.points.shape[1]))


def _crossings(model: Model, a: np.ndarray, b: np.ndarray, looks: int) -> list[np.ndarray]:
    from scipy.optimize import brentq

    def at(parts: np.ndarray) -> np.ndarray:
        points = a + parts[:, None] * (b - a)
        settle(model, points, b - a)
        return np.where(np.isnan(points[:, :1]), a, points)

    def growth(part: float) -> float:
        return _leading(model, at(np.array([part])))[0].real

    # An end may be a fold, whose own zero would mislead.
    parts = np.linspace(0, 1, looks + 2).clip(1e-4, 1 - 1e-4)
    changes = np.flatnonzero(np.diff(_leading(model, at(parts)).real < 0))
    roots = at(np.array([brentq(growth, parts[i], parts[i + 1], xtol=1e-8) for i in changes]))
    return list(roots[_leading(model, roots).imag != 0])
