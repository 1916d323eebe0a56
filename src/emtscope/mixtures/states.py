"""Mixtures of simulated states, and the paper's way to take them apart in the plane of the EMT metric."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from emtscope.circuits.choices import Components, Mixing, Scaling
from emtscope.circuits.scaling import in_plane, scaled
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import check_choice
from emtscope.core.parallel import chunk_rng
from emtscope.core.wording import listing
from emtscope.mixtures.result import GREATEST_ERROR, THRESHOLD_QUANTILE, Mixture, mixture_table, verdicts
from emtscope.scores.mu.model import PREDICTORS
from emtscope.tables.cell_text import name_key

COMPONENTS = ("E", "hybrid II", "M")
USUAL_CELLS = 1_000
PAPER_CELLS = 20_000
_MOST_CELLS = 10**12
_PAPER_PAIRS = [(0.5, 0.5), (0.2, 0.8), (0.8, 0.2), (0.4, 0.6), (0.6, 0.4)]
PAPER_MIXTURES: dict[Components, list[tuple[float, float, float]]] = {
    "E-M": [(a, 0, b) for a, b in _PAPER_PAIRS],
    "E-hybrid": [(a, b, 0) for a, b in _PAPER_PAIRS],
    "hybrid-M": [(0, a, b) for a, b in _PAPER_PAIRS],
    "equal-E-M": [(0.25, 0.5, 0.25), (0.3, 0.4, 0.3), (0.2, 0.6, 0.2), (0.1, 0.8, 0.1), (0.4, 0.2, 0.4)],
}
_ENDS: dict[str, list[tuple[float, float, float]]] = {
    "E-M": [(1, 0, 0), (0, 0, 1)],
    "E-hybrid": [(1, 0, 0), (0, 1, 0)],
    "hybrid-M": [(0, 1, 0), (0, 0, 1)],
    "equal-E-M": [(0.5, 0, 0.5), (0, 1, 0)],
}
_TRIALS = 200
_FAR = 3
"""A sample this many thresholds from every mixture of the components is something else."""


def mix_states(
    ensemble: Ensemble, shares: Mapping[str, float], *, cells: int = PAPER_CELLS, mixing: Mixing = "log", seed: int = 0
) -> pd.Series:
    """Give each gene's log2 level in an in-silico mixture of states, drawn with replacement.

    Parameters
    ----------
    shares
        The share of each phenotype, such as ``{"E": 0.3, "M": 0.7}``.
    mixing
        ``log`` averages log2 levels, as the paper does; ``linear`` averages the levels, as bulk RNA does.
    """
    check_choice("mixing", mixing, Mixing)
    check_cells(cells)
    states = labelled_states(ensemble)
    if unknown := set(shares) - set(states["phenotype"]):
        raise InputError(f"No state is {listing(unknown)}. The phenotypes are {listing(states['phenotype'].unique())}.")
    weights = np.array(list(shares.values()), dtype=float)
    if not ((weights >= 0).all() and np.isclose(weights.sum(), 1)):
        raise InputError("The shares must be positive and add up to 1.")
    pools = [_for_mixing(ensemble.levels[states["phenotype"] == name].to_numpy(), mixing) for name in shares]
    return pd.Series(_mixed(pools, weights, cells, mixing, chunk_rng(seed)), ensemble.levels.columns)


def paper_mixtures(ensemble: Ensemble) -> pd.DataFrame:
    """Give the paper's twenty mixtures of E, hybrid II and M, a column each, named by their percentages."""
    designs = [design for designs in PAPER_MIXTURES.values() for design in designs]
    return pd.DataFrame({
        "E{:.0f}_H{:.0f}_M{:.0f}".format(*np.multiply(design, 100)):
            mix_states(ensemble, dict(zip(COMPONENTS, design, strict=True)), seed=i)
        for i, design in enumerate(designs)
    }).rename_axis("gene")  # fmt: skip


def labelled_states(ensemble: Ensemble) -> pd.DataFrame:
    """Give the states with their phenotype."""
    if ensemble.state_phenotypes is None:
        raise NotComputableError(f"The ensemble has no phenotypes: {ensemble.why_no_phenotypes}.")
    return ensemble.states.assign(phenotype=ensemble.state_phenotypes["phenotype"])


def check_cells(cells: int) -> None:
    """Refuse an impossible size of a mixture."""
    if not 10 <= cells <= _MOST_CELLS:
        raise InputError(f"--cells must be from 10 to {_MOST_CELLS:g}, not {cells}.")


def predictors_of(table: pd.DataFrame, what: str) -> np.ndarray:
    """Give the columns CLDN7, VIM and CDH1."""
    keys = [name_key(name) for name in table.columns]
    if absent := [gene for gene in PREDICTORS if keys.count(name_key(gene)) != 1]:
        raise NotComputableError(
            f"Mixtures of states need one value each of CLDN7, VIM and CDH1; {what} lack {absent[0]}."
        )
    return table.iloc[:, [keys.index(name_key(gene)) for gene in PREDICTORS]].to_numpy(dtype=float)


def against_states(
    samples: pd.DataFrame,
    states: pd.DataFrame,
    components: Components,
    mixing: Mixing,
    scaling: Scaling,
    cells: int,
    seed: int,
) -> Mixture:
    """Project samples of simulated log2 levels, a row each, on mixtures of the phenotypes of ``states``."""
    levels, label = predictors_of(states, "the states"), states["phenotype"].to_numpy()
    needed = ("E", "M") if components == "E-M" else COMPONENTS
    if absent := [name for name in needed if name not in label]:
        way_out = (
            "simulate more models" if absent[0] != "hybrid II" else "simulate more models or give --components E-M"
        )
        raise NotComputableError(f"No simulated state is {absent[0]}: {way_out}.")
    if not np.isfinite(levels).all():
        raise NotComputableError("Mixtures of states need CLDN7, VIM and CDH1, and one of them was knocked down.")
    # Without hybrid states, those of E stand in at a weight of zero.
    pools = [_for_mixing(levels[label == (name if name in label else "E")], mixing) for name in COMPONENTS]
    plane, rng = _Plane(pools, levels.mean(axis=0), levels.std(axis=0), mixing, scaling), chunk_rng(seed)

    def trials(kind: Components) -> tuple[np.ndarray, np.ndarray]:
        truth = rng.choice(_weights(kind), _TRIALS)
        found, far = plane.nearest(np.array([_mixed(pools, row, cells, mixing, rng) for row in truth]), kind)
        return np.abs(found - truth).max(axis=1), far

    threshold, (errors, misfits) = np.nanquantile(trials("E-M")[1], THRESHOLD_QUANTILE), trials(components)
    error, too_far = np.nanmean(errors), _FAR * max(threshold, np.nanquantile(misfits, THRESHOLD_QUANTILE))
    values = predictors_of(samples, "the samples")
    if (values > levels.max(axis=0) + _FAR * levels.std(axis=0)).any():
        raise InputError(
            f"The samples reach {np.nanmax(values):.3g}, far above any simulated log2 level. If they are linear "
            "levels, give --scale linear; they must come from the same network and ranges."
        )
    (fractions, misfit), (on_curve, distance) = plane.nearest(values, components), plane.nearest(values, "E-M")
    notes = np.select(
        [np.isnan(distance), misfit > too_far, np.full(len(values), error >= GREATEST_ERROR)],
        [
            "a predictor is missing, or CDH1 is not positive after scaling",
            "no mixture of these components comes close",
            f"fractions would be {100 * error:.0f} points off on average",
        ],
        "",
    )
    shown: list[Components] = ["E-M", "E-hybrid", "hybrid-M", "equal-E-M"] if "hybrid II" in label else ["E-M"]
    verdict = verdicts(on_curve[:, 2], distance, threshold, None)
    return Mixture(
        mixture_table(samples.index, fractions, distance, verdict, plane.place(values), notes),
        {kind: plane.curve(kind) for kind in shown},
        ("CLDN7 (log2, scaled)", "VIM / CDH1 (quotient of log2 values)"),
        float(threshold),
        float(error),
        f"simulated states, mixed on the {mixing} scale and under the scaling {scaling}",
        f"{_TRIALS} mixtures of {cells:,} of those same states",
        simulated=True,
    )


@dataclass(frozen=True)
class _Plane:
    pools: list[np.ndarray]
    mean: np.ndarray
    sd: np.ndarray
    mixing: Mixing
    scaling: Scaling

    def place(self, log2: np.ndarray) -> np.ndarray:
        return in_plane(scaled(log2, self.mean, self.sd, self.scaling))

    def of_weights(self, weights: np.ndarray) -> np.ndarray:
        """Mix each gene's means first and take the quotient after, which is why a curve is no straight line."""
        return self.place(_as_log2(weights @ np.array([pool.mean(axis=0) for pool in self.pools]), self.mixing))

    def curve(self, kind: Components) -> pd.DataFrame:
        points = self.of_weights(_weights(kind))
        return pd.DataFrame(points, pd.Index(np.linspace(0, 1, len(points)), name="fraction"), ["x", "y"])

    def nearest(self, log2: np.ndarray, kind: Components) -> tuple[np.ndarray, np.ndarray]:
        weights, points = _weights(kind), self.place(log2)
        grid = self.of_weights(weights)
        if np.isnan(grid).any():
            raise NotComputableError(
                f"Under --scaling {self.scaling} a phenotype's CDH1 is not positive. Choose another."
            )
        distance, at = KDTree(grid).query(np.nan_to_num(points))
        return weights[at], np.where(np.isnan(points[:, 0]), np.nan, distance)


def _weights(kind: Components) -> np.ndarray:
    """Give a fine grid of the shares of E, hybrid and M."""
    if kind != "all":
        return np.linspace(_ENDS[kind][0], _ENDS[kind][1], 2001).round(6)
    first, second = np.triu_indices(501)
    return np.column_stack([first, second - first, 500 - second]) / 500


def _for_mixing(log2: np.ndarray, mixing: Mixing) -> np.ndarray:
    return log2 if mixing == "log" else np.exp2(log2)


def _as_log2(mixed: np.ndarray, mixing: Mixing) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return mixed if mixing == "log" else np.log2(mixed)


def _mixed(
    pools: list[np.ndarray], shares: np.ndarray, cells: int, mixing: Mixing, rng: np.random.Generator
) -> np.ndarray:
    total = np.zeros(pools[0].shape[1])
    for pool, share in zip(pools, shares, strict=True):
        if drawn := round(share * cells):
            if drawn < len(pool):
                total += share * pool[rng.integers(len(pool), size=drawn)].mean(axis=0)
            else:
                times = rng.multinomial(drawn, np.full(len(pool), 1 / len(pool)))
                total += share * np.average(pool[times > 0], axis=0, weights=times[times > 0])
    return _as_log2(total, mixing)
