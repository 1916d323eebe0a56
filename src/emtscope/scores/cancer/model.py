"""The fitted model behind ``cancer_emt``, and how it reads a sample. ``scripts/refit_cancer_emt.py`` fits it."""

from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import pandas as pd

EPITHELIAL, MESENCHYMAL, FIBROBLAST = "epithelial", "mesenchymal", "fibroblast"


@dataclass(frozen=True)
class Background:
    """The genes among which a sample is ranked, from the weakest to the strongest.

    ``table`` gives by gene its ``typical`` log2(TPM + 1) in a tumour; the ``list`` of EMT genes that it is in, if any;
    and the kind of stromal cell of which it is a ``marker``, if any. Those with either make the panel.
    """

    table: pd.DataFrame

    @cached_property
    def in_panel(self) -> np.ndarray:
        """The positions of the genes that the network reads."""
        return np.flatnonzero((self.table["list"] != "") | (self.table["marker"] != ""))

    @cached_property
    def panel(self) -> pd.DataFrame:
        """Their rows of the table."""
        return self.table.iloc[self.in_panel]

    def normalised(self, values: np.ndarray) -> np.ndarray:
        """Give each panel gene the typical value at its rank, from samples by all these genes. NaN stays NaN."""
        typical, inputs = self.table["typical"].to_numpy(), np.full((len(values), len(self.in_panel)), np.nan)
        for precise, row in zip(values, inputs, strict=True):
            # Single precision sorts faster, and keeps ties such as 10 / 2,000 = 15 / 3,000 that rounding would break.
            sample = precise.astype(np.float32)
            held, own = ~np.isnan(sample), sample[self.in_panel]
            ordered, usual = (np.sort(sample), typical) if held.all() else (np.sort(sample[held]), typical[held])
            found = np.argsort(own)[: np.count_nonzero(held[self.in_panel])]
            # Tied genes get their mean rank, which may lie halfway between two.
            twice = ordered.searchsorted(own[found]) + ordered.searchsorted(own[found], "right") - 1
            row[found] = (usual[twice // 2] + usual[(twice + 1) // 2]) / 2
        return inputs

    def pure_state(self, inputs: np.ndarray) -> np.ndarray:
        """Give what ``cancer_emt`` estimates, from the normalised values of cancer cells alone."""
        mesenchymal, epithelial = (inputs[:, self.panel["list"] == name] for name in (MESENCHYMAL, EPITHELIAL))
        return np.nanmean(mesenchymal, axis=1) - np.nanmean(epithelial, axis=1)


class Network(NamedTuple):
    """One hidden layer of rectified units, from the normalised panel to the state and the root of the stromal share."""

    centre: np.ndarray
    """The panel's mean in the training mixtures."""
    axes: np.ndarray
    """Their leading principal axes as columns, each times its standard deviation."""
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray
    log_variance: np.ndarray
    """Of the state's error: the coefficients of ``error_terms``."""

    def filled(self, inputs: np.ndarray) -> np.ndarray:
        """Replace each sample's missing genes by what its other genes lead one to expect."""
        centred = inputs - self.centre
        for row in centred:
            if (missing := np.isnan(row)).any():
                seen = self.axes[~missing]
                along = np.linalg.solve(seen.T @ seen + np.eye(seen.shape[1]), row[~missing] @ seen)
                row[missing] = self.axes[missing] @ along
        return centred + self.centre

    def predict(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the cancer cells' state and their share of the RNA, from complete inputs."""
        units = np.maximum((inputs - self.centre) @ self.hidden + self.hidden_bias, 0)
        state, root = (units @ self.output + self.output_bias).T
        return state, 1 - np.clip(root, 0, 1) ** 2

    def uncertainty(self, state: np.ndarray, share: np.ndarray) -> np.ndarray:
        """Give the standard deviation of a state's error, against other tumours of its tissue and platform."""
        return np.exp(error_terms(state, share) @ self.log_variance / 2)


def error_terms(state: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Give what the error's log variance is linear in: it grows with stroma, and toward mesenchymal."""
    return np.column_stack([np.ones(len(state)), np.sqrt(1 - share), np.clip(state, -4, 2)])


@cache
def background() -> Background:
    """Load the shipped genes."""
    with (files(__package__) / "genes.tsv").open("rb") as table:
        return Background(pd.read_csv(table, sep="\t", comment="#", index_col="gene", keep_default_na=False))


@cache
def network() -> Network:
    """Load the shipped weights."""
    with (files(__package__) / "network.npz").open("rb") as file, np.load(file) as saved:
        return Network(*(saved[name].astype(float) for name in Network._fields))
