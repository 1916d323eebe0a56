"""Mix simulated states, and take such mixtures apart as the paper does, in the plane of the EMT metric."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from emtscope.circuits.choices import Components, Mixing, Scaling
from emtscope.circuits.scaling import in_plane, scaled
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.mixing import COMPONENTS, PAPER_CELLS, Mixer
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.parallel import chunk_rng
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.mixtures.result import GREATEST_ERROR, THRESHOLD_QUANTILE, Mixture, mixture_table, verdicts
from emtscope.scores.mu.model import PREDICTORS
from emtscope.tables.cell_text import name_key

USUAL_CELLS = 1_000
_MOST_CELLS = 10**12
_ENDS: dict[str, list[tuple[float, float, float]]] = {
    "E-M": [(1, 0, 0), (0, 0, 1)],
    "E-hybrid": [(1, 0, 0), (0, 1, 0)],
    "hybrid-M": [(0, 1, 0), (0, 0, 1)],
    "equal-E-M": [(0.5, 0, 0.5), (0, 1, 0)],
}
_TRIALS = 200
_FAR = 3
"""A sample this many thresholds from every mixture of the components is something else."""


@public
def mix_states(
    ensemble: Ensemble, shares: Mapping[str, float], *, cells: int = PAPER_CELLS, mixing: Mixing = "log", seed: int = 0
) -> pd.Series:
    """Give each gene's log2 level in an in-silico mixture of states, drawn with replacement.

    Parameters
    ----------
    ensemble
        What ``simulate`` gave.
    shares
        The share of each phenotype, such as ``{"E": 0.3, "M": 0.7}``.
    cells
        How many states to draw.
    mixing
        ``log`` averages log2 levels, as the paper does; ``linear`` averages the levels, as bulk RNA does.

    Returns
    -------
    pandas.Series
        Log2 levels by gene.

    Examples
    --------
    >>> ensemble = emtscope.simulate("emt26", models=500, starts=32)
    >>> sample = emtscope.mix_states(ensemble, {"E": 0.3, "M": 0.7}, mixing="linear")
    """
    check_cells(cells)
    phenotype = labelled_states(ensemble)["phenotype"]
    if unknown := set(shares) - set(phenotype):
        raise InputError(f"No state is {listing(unknown)}. The phenotypes are {listing(phenotype.unique())}.")
    weights = np.array(list(shares.values()), dtype=float)
    if not ((weights >= 0).all() and np.isclose(weights.sum(), 1)):
        raise InputError("The shares must be positive and add up to 1.")
    mixer = Mixer(ensemble.levels.to_numpy(), phenotype.to_numpy(), shares, mixing)
    return pd.Series(mixer.drawn(weights, cells, chunk_rng(seed)), ensemble.levels.columns)


def labelled_states(ensemble: Ensemble) -> pd.DataFrame:
    """Give the states with their phenotype."""
    if ensemble.state_phenotypes is None:
        raise NotComputableError(f"The ensemble has no phenotypes: {ensemble.why_no_phenotypes}.")
    return ensemble.states.assign(phenotype=ensemble.state_phenotypes["phenotype"])


def check_cells(cells: int) -> None:
    """Refuse an impossible size of a mixture."""
    if not 10 <= cells <= _MOST_CELLS:
        raise InputError(f"{option('cells')} must be from 10 to {_MOST_CELLS:g}, not {cells}.")


def _predictors_of(table: pd.DataFrame, what: str) -> np.ndarray:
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
    levels, label = _predictors_of(states, "the states"), states["phenotype"].to_numpy()
    plane = _Plane(_mixer(levels, label, components, mixing), levels.mean(axis=0), levels.std(axis=0), scaling)
    rng = chunk_rng(seed)

    def trials(kind: Components) -> tuple[np.ndarray, np.ndarray]:
        truth = rng.choice(_weights(kind), _TRIALS)
        found, far = plane.nearest(np.array([plane.mixer.drawn(row, cells, rng) for row in truth]), kind)
        return np.abs(found - truth).max(axis=1), far

    threshold, (errors, misfits) = np.nanquantile(trials("E-M")[1], THRESHOLD_QUANTILE), trials(components)
    error, too_far = np.nanmean(errors), _FAR * max(threshold, np.nanquantile(misfits, THRESHOLD_QUANTILE))
    values = _predictors_of(samples, "the samples")
    if (values > levels.max(axis=0) + _FAR * levels.std(axis=0)).any():
        raise InputError(
            f"The samples reach {np.nanmax(values):.3g}, far above any simulated log2 level. If they are linear "
            f"levels, take their log2 or give {option('scale', 'linear')}; they must come from the same network "
            "and ranges."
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
        seed,
    )


def _mixer(levels: np.ndarray, label: np.ndarray, components: Components, mixing: Mixing) -> Mixer:
    needed = ("E", "M") if components == "E-M" else COMPONENTS
    if absent := [name for name in needed if name not in label]:
        without_hybrids = f" or give {option('components', 'E-M')}" if absent[0] == "hybrid II" else ""
        raise NotComputableError(f"No simulated state is {absent[0]}: simulate more models{without_hybrids}.")
    if not np.isfinite(levels).all():
        raise NotComputableError("Mixtures of states need CLDN7, VIM and CDH1, and one of them was knocked down.")
    # Without hybrid states, those of E stand in at a weight of zero.
    return Mixer(levels, label, [name if name in label else "E" for name in COMPONENTS], mixing)


@dataclass(frozen=True)
class _Plane:
    """The plane of CLDN7 and VIM / CDH1. Genes are mixed before that quotient, so a curve is no straight line."""

    mixer: Mixer
    mean: np.ndarray
    sd: np.ndarray
    scaling: Scaling

    def place(self, log2: np.ndarray) -> np.ndarray:
        return in_plane(scaled(log2, self.mean, self.sd, self.scaling))

    def curve(self, kind: Components) -> pd.DataFrame:
        points = self.place(self.mixer.expected(_weights(kind)))
        return pd.DataFrame(points, pd.Index(np.linspace(0, 1, len(points)), name="fraction"), ["x", "y"])

    def nearest(self, log2: np.ndarray, kind: Components) -> tuple[np.ndarray, np.ndarray]:
        weights, points = _weights(kind), self.place(log2)
        grid = self.place(self.mixer.expected(weights))
        if np.isnan(grid).any():
            raise NotComputableError(
                f"Under {option('scaling', self.scaling)} a phenotype's CDH1 is not positive. Choose another."
            )
        distance, at = KDTree(grid).query(np.nan_to_num(points))
        return weights[at], np.where(np.isnan(points[:, 0]), np.nan, distance)


def _weights(kind: Components) -> np.ndarray:
    """Give a fine grid of the shares of E, hybrid and M."""
    if kind != "all":
        return np.linspace(_ENDS[kind][0], _ENDS[kind][1], 2001).round(6)
    first, second = np.triu_indices(501)
    return np.column_stack([first, second - first, 500 - second]) / 500
