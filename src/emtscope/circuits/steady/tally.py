"""Sum up batches of models as they pass, in memory that does not grow with their number."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.circuits.choices import Scaling
from emtscope.circuits.emt26 import EPITHELIAL_MARKERS, MESENCHYMAL_MARKERS
from emtscope.circuits.network import Network
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.scaling import scaled, scores_of
from emtscope.circuits.steady.batches import Batch, basin_shares, levels_of
from emtscope.scores.mu.model import PREDICTORS

_KEPT_LEVELS = 800_000
_FEWEST_KEPT = 4_000


class Tally:
    """Counts of models by their number of states, sums by phenotype, and the first states themselves."""

    def __init__(
        self, network: Network, phenotypes: Phenotypes | None, forced: Sequence[int], scaling: Scaling
    ) -> None:
        self._network, self._phenotypes, self._forced, self._scaling = network, phenotypes, forced, scaling
        self._models, self._unsettled = Counter[int](), Counter[int]()
        self._kept: list[tuple[np.ndarray, pd.DataFrame | None]] = []
        self._room = max(_FEWEST_KEPT, _KEPT_LEVELS // len(network.genes))
        self._sums: dict[str, np.ndarray] = {}
        self._purest = {
            name: places
            for name, markers in (("E", EPITHELIAL_MARKERS), ("M", MESENCHYMAL_MARKERS))
            if phenotypes and name in phenotypes.names and len(places := network.find(markers)) == len(markers)
        }

    def add(self, batch: Batch) -> pd.DataFrame | None:
        """Count a batch, and give the phenotype and the scores of each of its states."""
        self._models.update(batch.states.tolist())
        self._unsettled.update(batch.states[batch.unsettled > 0].tolist())
        rows = batch.state_rows()
        labels = None if self._phenotypes is None else self._labels(self._phenotypes, rows)
        if self._room > 0:
            self._kept.append((rows[: self._room, 3:], None if labels is None else labels[: self._room]))
            self._room -= len(rows)
        return labels

    def multistability(self) -> pd.DataFrame:
        """Give the models by their number of stable states."""
        states = sorted(self._models)
        table = pd.DataFrame({"states": states, "models": [self._models[k] for k in states]})
        return table.assign(
            share=table["models"] / table["models"].sum(), with_unsettled=[self._unsettled[k] for k in states]
        )

    def first_states(self) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Give the log2 levels of the first states, and their phenotypes."""
        levels, labels = zip(*self._kept, strict=True)
        table = pd.DataFrame(np.concatenate(levels), columns=self._network.genes)
        return table, None if self._phenotypes is None else pd.concat(labels, ignore_index=True)

    def phenotypes(self, unperturbed: Sequence[Batch]) -> pd.DataFrame | None:
        """Give each phenotype's shares, also in any ``unperturbed`` batches; and its mean signature with its scores."""
        if self._phenotypes is None:
            return None
        names = [*self._phenotypes.names, *(f"purified {name}" for name in self._purest)]
        sums = np.array([self._sums[name] for name in names])
        states, basins, other = sums[:, 0], sums[:, 1] / self._models.total(), len(self._phenotypes.names) - 1
        # It includes the starts that end nowhere.
        basins[other] = max(1 - basins[:other].sum(), 0)
        with np.errstate(invalid="ignore"):
            means, shares = sums[:, 2:] / sums[:, :1], states / states[: other + 1].sum()
        table = pd.DataFrame({"phenotype": names, "states": states.astype(int), "share": shares, "basin_share": basins})
        if unperturbed:
            share, basin_share = self._shares_in(self._phenotypes, unperturbed)
            table.insert(3, "unperturbed_share", pd.Series(share))
            table["unperturbed_basin_share"] = pd.Series(basin_share)
        levels = pd.DataFrame(means, columns=[f"mean_{gene}" for gene in self._network.genes])
        return pd.concat([table, self._scores(self._phenotypes, means), levels], axis=1)

    def _shares_in(self, phenotypes: Phenotypes, batches: Sequence[Batch]) -> tuple[np.ndarray, np.ndarray]:
        places = phenotypes.of(levels_of(batches), self._forced)
        basins = [basin_shares(phenotypes, b.solved, len(b.numbers), b.starts, self._forced) for b in batches]
        return np.bincount(places, minlength=len(phenotypes.names)) / len(places), np.concatenate(basins).mean(axis=0)

    def _labels(self, phenotypes: Phenotypes, rows: np.ndarray) -> pd.DataFrame:
        log2, place = rows[:, 3:], phenotypes.of(rows[:, 3:], self._forced)
        members = {name: place == i for i, name in enumerate(phenotypes.names)}
        table = pd.DataFrame(rows[:, :2].astype(int), columns=["model", "state"])
        table["phenotype"] = np.array(phenotypes.names, dtype=object)[place]
        if self._purest:
            high = log2 > phenotypes.mean
            pure = {
                f"purified {name}": members[name] & high[:, genes].all(axis=1) for name, genes in self._purest.items()
            }
            table["purified"] = np.any(list(pure.values()), axis=0)
            members |= pure
        for name, member in members.items():
            self._sums[name] = self._sums.get(name, 0) + np.append(member.sum(), rows[member, 2:].sum(axis=0))
        return pd.concat([table, self._scores(phenotypes, log2)], axis=1)

    def _scores(self, phenotypes: Phenotypes, log2: np.ndarray) -> pd.DataFrame | None:
        if len(genes := self._network.find(PREDICTORS)) < len(PREDICTORS):
            return None
        return scores_of(scaled(log2[:, genes], phenotypes.mean[genes], phenotypes.sd[genes], self._scaling))
