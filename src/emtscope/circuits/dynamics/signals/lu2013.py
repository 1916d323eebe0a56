"""The miR-200/ZEB circuit of Lu et al. 2013, whose microRNA binds up to six sites of the ZEB mRNA.

Levels are in molecules and time is in hours. For each level of ZEB protein the circuit has at most one steady state, so
its diagram is a single curve.
"""

from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from emtscope.circuits.choices import RampScale
from emtscope.circuits.dynamics.request import check_within, signal_range
from emtscope.circuits.dynamics.signals.signal import Ramp
from emtscope.circuits.dynamics.tables import level_table
from emtscope.core.errors import InputError
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.report.result import Result
from emtscope.tables.cell_text import name_key

GENES = ("miR200", "ZEB_mRNA", "ZEB")
USUAL_SNAIL = (160_000, 240_000)
_PRODUCTION, _DECAY = (2100, 11, 100), (0.05, 0.5, 0.1)
_SITE_THRESHOLD, _SNAIL_THRESHOLD = 10_000, 180_000
# The fold changes of miR-200's and the mRNA's production by SNAIL.
_SNAIL_REPRESSES, _SNAIL_ACTIVATES = 0.1, 10
# By the number of bound sites: the rates at which miR-200 and the mRNA are lost, and how well the mRNA is translated.
_BY_SITES = np.array(
    [
        np.arange(7) * [0, 0.005, 0.05, 0.5, 0.5, 0.5, 0.5],
        [0, 0.04, 0.2, 1, 1, 1, 1],
        [1, 0.6, 0.3, 0.1, 0.05, 0.05, 0.05],
    ]
)
_WAYS = np.array([comb(6, bound) for bound in range(7)])
_ZEB_LEVELS = np.geomspace(100, 2e6, 1500)
_LONGEST_RAMP = 1e6


@dataclass(frozen=True)
class Circuit(
    Result,
    command="simulate",
    title="The miR-200/ZEB circuit",
    presenter="emtscope.circuits.dynamics.signals.report:circuit_report",
):
    """The result of ``simulate_lu2013``. Signals are molecules of SNAIL, and levels are log2 of molecules.

    Attributes
    ----------
    branches
        The steady states along the curve: ``signal``, whether each is ``stable``, its ``phenotype``, and the levels.
    folds
        Where a stable state ends.
    ramps
        The levels through time as SNAIL rises and falls; None without a ramp.
    """

    branches: pd.DataFrame
    folds: pd.DataFrame
    ramps: pd.DataFrame | None


@public
def simulate_lu2013(
    *, signal: str = "SNAIL", ramp: float | None = None, ramp_scale: RampScale | None = None, points: int | None = None
) -> Circuit:
    """Follow the miR-200/ZEB circuit of Lu et al. 2013 through its epithelial, hybrid and mesenchymal states.

    Parameters
    ----------
    signal
        ``"SNAIL"``, or ``"SNAIL=LO-HI"`` in molecules; by default 160,000 to 240,000.
    ramp, ramp_scale, points
        Also raise SNAIL through that range and lower it again, in this many hours in all; as for ``simulate``.

    Returns
    -------
    Circuit
        The bifurcation diagram and its folds.

    Examples
    --------
    >>> circuit = emtscope.simulate_lu2013()
    >>> folds = circuit.folds[["signal", "phenotype"]]
    """
    name, low, high = signal_range(signal, USUAL_SNAIL, (1_000, 1e7))
    if name_key(name) not in ("snail", "snai1", "snail1"):
        raise InputError(f"The only {option('signal')} of lu2013 is SNAIL.")
    if ramp is not None:
        check_within("ramp", ramp, 1, _LONGEST_RAMP)
    check_within("points", points or 3, 3, 10_001)
    curve = _curve(low, high)
    inside = curve["signal"].between(low * (1 - 1e-9), high * (1 + 1e-9))
    branches = curve.assign(curve=(inside & ~inside.shift(fill_value=False)).cumsum())[inside].reset_index(drop=True)
    folds = branches[branches["kind"].notna()].rename(columns={"stable": "ends_stable_state"}).sort_values("signal")
    folds = folds[["model", "kind", "signal", "ends_stable_state", "phenotype", *GENES]].reset_index(drop=True)
    ramps = None
    if ramp is not None:
        start = np.exp2(branches[list(GENES)].to_numpy(float)[0])
        ramps = _ramped(Ramp.of(ramp, low, high, ramp_scale, points and int(points)), start)
    return Circuit(branches, folds, ramps)


def slopes(levels: np.ndarray, snail: float) -> np.ndarray:
    """Give the rates of change of miR-200, ZEB mRNA and ZEB protein."""
    mir, mrna, zeb = levels
    free, (mir_loss, mrna_loss, translated) = 1 / (1 + (snail / _SNAIL_THRESHOLD) ** 2), _binding(mir)
    made = (
        _mir_production(zeb) * _shifted(free, _SNAIL_REPRESSES) - mrna * mir_loss,
        _mrna_production(zeb) * _shifted(free, _SNAIL_ACTIVATES) - mrna * mrna_loss,
        _PRODUCTION[2] * mrna * translated,
    )
    return made - np.multiply(_DECAY, levels)


def _shifted(free: np.ndarray | float, fold: float) -> np.ndarray | float:
    return fold + (1 - fold) * free


def _mir_production(zeb: np.ndarray) -> np.ndarray | float:
    return _PRODUCTION[0] * _shifted(1 / (1 + (zeb / 220_000) ** 3), 0.1)


def _mrna_production(zeb: np.ndarray) -> np.ndarray | float:
    return _PRODUCTION[1] * _shifted(1 / (1 + (zeb / 25_000) ** 2), 7.5)


def _binding(mir: np.ndarray) -> np.ndarray:
    odds = np.asarray(mir)[..., None] / _SITE_THRESHOLD
    return _BY_SITES @ (_WAYS * odds ** np.arange(7) / (1 + odds) ** 6).T


def _steady(zeb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the share of promoters free of SNAIL, and the levels. More miR-200 only lowers its own slope, so bisect."""
    low, high = np.zeros_like(zeb), np.full_like(zeb, _PRODUCTION[0] / _DECAY[0] * 1.2)
    for _ in range(56):
        mir = (low + high) / 2
        mir_loss, mrna_loss, translated = _binding(mir)
        mrna = _DECAY[2] * zeb / (_PRODUCTION[2] * translated)
        free = (mrna * (mrna_loss + _DECAY[1]) / _mrna_production(zeb) - _SNAIL_ACTIVATES) / (1 - _SNAIL_ACTIVATES)
        rises = _mir_production(zeb) * _shifted(free, _SNAIL_REPRESSES) > mrna * mir_loss + _DECAY[0] * mir
        low, high = np.where(rises, mir, low), np.where(rises, high, mir)
    return free, np.column_stack([mir, mrna, zeb])


def _curve(*ends: float) -> pd.DataFrame:
    """Give the whole curve by rising ZEB, with its folds and the points where it meets the ends of the range."""
    from scipy.optimize import minimize_scalar

    def lowest(cost: np.ufunc, target: float, i: np.intp) -> float:
        found = minimize_scalar(
            lambda zeb: cost(_steady(np.array([zeb]))[0][0] - target),
            bounds=_ZEB_LEVELS[i : i + 3][[0, -1]],
            options={"xatol": 1e-4},
        )
        return found.x

    free = _steady(_ZEB_LEVELS)[0]
    rising = np.diff(free) > 0
    turns = np.flatnonzero((rising[1:] != rising[:-1]) & (free[1:-1] > 0) & (free[1:-1] < 1))
    folds = [lowest(np.negative if rising[i] else np.positive, 0, i) for i in turns]
    targets = {1 / (1 + (snail / _SNAIL_THRESHOLD) ** 2): snail for snail in ends}
    met = {lowest(np.square, t, i): snail for t, snail in targets.items() for i in np.flatnonzero(np.diff(free > t))}
    zeb = np.sort([*_ZEB_LEVELS[(free > 0) & (free < 1)], *folds, *met])
    free, levels = _steady(zeb)
    snail = [met.get(z, s) for z, s in zip(zeb, _SNAIL_THRESHOLD * np.sqrt(np.abs(1 / free - 1)), strict=True)]
    is_fold = np.isin(zeb, folds)
    stable = is_fold | [_growth(*point) < 0 for point in zip(levels, snail, strict=True)]
    phenotype = np.array(["E", "hybrid", "M"], object)[np.searchsorted(folds[1::2], zeb, "right")]
    labels = {
        "model": 1,
        "curve": 1,
        "signal": snail,
        "stable": stable,
        "kind": np.where(is_fold, np.array("fold", object), np.array(None)),
        "phenotype": np.where(stable, phenotype, np.array(None)),
    }
    return level_table(labels, np.log2(levels), GENES)


def _growth(levels: np.ndarray, snail: float) -> float:
    nudged = levels + 1e-20j * np.eye(3)
    return np.linalg.eigvals([slopes(row, snail).imag * 1e20 for row in nudged]).real.max()


def _ramped(ramp: Ramp, start: np.ndarray) -> pd.DataFrame:
    from scipy.integrate import solve_ivp

    course = solve_ivp(
        lambda time, levels: slopes(levels, np.interp(time, ramp.times, ramp.signals)),
        ramp.times[[0, -1]],
        start,
        "LSODA",
        ramp.times,
        rtol=1e-8,
        max_step=ramp.times[-1] / 200,
    )
    return level_table({"model": 1, "time": ramp.times, "signal": ramp.signals}, np.log2(course.y.T), GENES)
