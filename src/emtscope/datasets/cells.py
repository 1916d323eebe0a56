"""Simulated single cells of known states, for the demonstration and for tests."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from emtscope.cells import panel
from emtscope.cells.calls import DOUBLET, STATES
from emtscope.core.errors import InputError
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.datasets.simulate import marker_genes
from emtscope.genes.reference import typical

if TYPE_CHECKING:
    from anndata import AnnData

_SAMPLES = {"epithelial": (1, 0, 0), "mixed": (0.5, 0, 0.5), "partial": (0.3, 0.6, 0.1), "mesenchymal": (0, 0, 1)}
_COURSE = {
    "0h": (0.96, 0.04, 0),
    "8h": (0.85, 0.15, 0),
    "1d": (0.5, 0.45, 0.05),
    "3d": (0.15, 0.55, 0.3),
    "7d": (0.03, 0.25, 0.72),
}
_COMMON_GENES, _HYBRID_GENES = 2500, 80
_MEAN_EMT, _SPREAD_OF_EMT = np.array([0.02, 0.5, 0.98]), np.array([0.02, 0.06, 0.02])


@public
def simulate_cells(
    cells: int = 150,
    *,
    shares: Mapping[str, Sequence[float]] | None = None,
    time_course: bool = False,
    replicates: int = 1,
    depth: int = 4000,
    doublets: float = 0.04,
    seed: int = 0,
) -> "AnnData":
    """Simulate UMI counts of epithelial, hybrid and mesenchymal cells, in samples that differ in depth.

    Parameters
    ----------
    cells
        How many cells each sample has.
    shares
        For each condition, its shares of E, hybrid and M cells. By default there are an epithelial, a mixed, a partial
        and a mesenchymal one.
    time_course
        Make the conditions the times of an induced EMT, from ``0h`` to ``7d``, in the column ``time``.
    replicates
        How many samples each condition has. With more than one, their shares vary a little.
    depth, doublets
        The usual number of molecules in a cell, and the share of droplets that hold a second cell.

    Returns
    -------
    AnnData
        Counts of about 3,000 genes, with a made-up UMAP. ``obs`` has ``sample``, ``condition`` or ``time``,
        ``replicate``, and what was simulated: ``true_state`` (a doublet only if of E and M) and ``true_emt``.

    Examples
    --------
    >>> cells = emtscope.simulate_cells(40, shares={"control": (1, 0, 0), "treated": (0.2, 0.5, 0.3)})
    >>> calls = emtscope.score(cells).table["call"]
    """
    from anndata import AnnData
    from scipy import sparse

    conditions = {
        name: np.array(own, float) for name, own in (shares or (_COURSE if time_course else _SAMPLES)).items()
    }
    if not all(own.shape == (3,) and own.min() >= 0 and own.sum() > 0 for own in conditions.values()):
        raise InputError(f"{option('shares')} takes three shares for each condition: of E, hybrid and M cells.")
    if min(cells, replicates, depth) < 1:
        raise InputError(f"{option('cells')}, {option('replicates')} and {option('depth')} must be 1 or more.")
    rng, profiles = np.random.default_rng(seed), _profiles()
    tables, blocks = [], []
    for name, own in conditions.items():
        for replicate in range(1, replicates + 1):
            weights = own * rng.lognormal(0, 0.15 * (replicates > 1), 3)
            truth, counts = _sample(cells, weights / weights.sum(), depth, doublets, profiles.to_numpy(), rng)
            sample = f"{name}_{replicate}" if replicates > 1 else name
            labels = {"sample": sample, "time" if time_course else "condition": name, "replicate": f"r{replicate}"}
            tables.append(truth.assign(**labels)[[*labels, *truth]].set_axis(_barcodes(sample, cells)))
            blocks.append(sparse.csr_matrix(counts, dtype=np.float32))
    obs = pd.concat(tables)
    obs = obs.astype({name: pd.CategoricalDtype(obs[name].unique()) for name in obs.columns.drop("true_emt")})
    arc = np.column_stack([10 * obs["true_emt"], 4.0 * (obs["true_state"] == "E/M")])
    umap = arc + rng.normal(0, 0.8, arc.shape)
    return AnnData(sparse.vstack(blocks, format="csr"), obs, profiles[[]], obsm={"X_umap": umap})


def _barcodes(sample: str, cells: int) -> list[str]:
    letters = str.maketrans("0123", "ACGT")
    return [f"{sample}:{np.base_repr(number, 4).zfill(12).translate(letters)}" for number in range(cells)]


def _profiles() -> pd.DataFrame:
    """Give each gene's share of an E and of an M cell's molecules, and what a hybrid adds of its own."""
    rng, markers = np.random.default_rng(0), marker_genes()
    e, m = ([gene.symbol for gene in genes] for genes in (panel.EPITHELIAL, panel.MESENCHYMAL))
    others = [gene.symbol for gene in (*panel.LEUKOCYTE, *panel.ENDOTHELIAL)]
    following = pd.Index([*markers["epithelial"], *markers["mesenchymal"], *e, *m, *others]).unique()
    common = typical()["percentile"].nlargest(_COMMON_GENES).index.difference(following, sort=False)
    level = pd.Series(1 / (np.arange(len(common)) + 20), common)
    table = pd.DataFrame({"e": level, "m": level, "hybrid": 0.0}).mul(0.9 / level.sum())
    table = table.reindex(common.union(following), fill_value=0.0)
    for own, other, listed, axis in (("e", "m", markers["epithelial"], e), ("m", "e", markers["mesenchymal"], m)):
        for genes, total in ((listed, 0.02), (axis, 0.008)):
            drawn = rng.lognormal(0, 0.7, len(genes))
            table.loc[genes, own] = total * drawn / drawn.sum()
            table.loc[genes, other] = 0.02 * table.loc[genes, own]
    table.loc[others] = 0.0
    table.loc[rng.choice(common, _HYBRID_GENES, replace=False), "hybrid"] = 0.06 / _HYBRID_GENES
    return table.rename_axis(None)


def _sample(
    cells: int, shares: np.ndarray, depth: int, doublets: float, profiles: np.ndarray, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray]:
    # The second row is of the cells that may share a droplet with those of the first.
    state = rng.choice(3, (2, cells), p=shares)
    emt = np.clip(rng.normal(_MEAN_EMT[state], _SPREAD_OF_EMT[state]), 0, 1)
    molecules = depth * rng.lognormal(0, 0.3) * rng.lognormal(0, 0.4, (2, cells))
    molecules[1] *= (double := rng.random(cells) < doublets)
    weights = (molecules * np.array([1 - emt, emt, state == 1])).sum(axis=1)
    true_state = np.where(double & (np.abs(state[0] - state[1]) == 2), DOUBLET, np.array(STATES)[state[0]])
    truth = pd.DataFrame({"true_state": true_state, "true_emt": (weights[1] / molecules.sum(axis=0)).round(3)})
    return truth, rng.poisson(weights.T @ profiles.T)
