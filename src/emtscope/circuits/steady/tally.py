"""Sum up batches of models as they pass, in memory that does not grow with their number."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.circuits.choices import Scaling
from emtscope.circuits.network import Network
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.scaling import scaled, scores_of
from emtscope.circuits.sorting.axis import Axis, positions
from emtscope.circuits.sorting.emt26 import EPITHELIAL_MARKERS, MESENCHYMAL_MARKERS
from emtscope.circuits.steady.batches import Batch
from emtscope.circuits.steady.shifts import paired_sums, shifts_of
from emtscope.scores.mu.model import PREDICTORS

NO_STATE = "no stable state"
_KEPT_LEVELS = 800_000
_FEWEST_KEPT = 4_000


class Tally:
    """Counts of models by their states and phenotypes, sums by phenotype, and the first states themselves."""

    def __init__(
        self, network: Network, phenotypes: Phenotypes | None, forced: Sequence[int], scaling: Scaling
    ) -> None:
        self._network, self._phenotypes, self._forced, self._scaling = network, phenotypes, list(forced), scaling
        self._models, self._unsettled, self._together = Counter[int](), Counter[int](), Counter[int]()
        self._kept: list[tuple[np.ndarray, pd.DataFrame | None]] = []
        self._room = max(_FEWEST_KEPT, _KEPT_LEVELS // len(network.genes))
        self._sums: dict[str, np.ndarray] = {}
        n = len(phenotypes.names) if phenotypes else 0
        self._paired, self._control_states, self._controls = np.zeros((5, n)), np.zeros(n), 0
        self._predictors = network.find(PREDICTORS)
        self._purest = {
            name: places
            for name, markers in (("E", EPITHELIAL_MARKERS), ("M", MESENCHYMAL_MARKERS))
            if phenotypes and name in phenotypes.names and len(places := network.find(markers)) == len(markers)
        }

    def add(self, batch: Batch) -> pd.DataFrame | None:
        """Count a batch, and give the phenotype and the scores of each of its states."""
        self._models.update(batch.states.tolist())
        self._unsettled.update(batch.states[batch.unsettled > 0].tolist())
        rows, labels, models = batch.state_rows(), None, len(batch.numbers)
        if (phenotypes := self._phenotypes) is not None:
            place, together = phenotypes.of(batch.solved.log2, self._forced), np.zeros(models, int)
            np.bitwise_or.at(together, batch.solved.model, 1 << place)
            self._together.update(together.tolist())
            labels = self._labels(phenotypes, rows, place)
            if (control := batch.control) is not None:
                self._paired += paired_sums(phenotypes, batch.solved, control, models, batch.starts, self._forced)
                np.add.at(self._control_states, phenotypes.of(control.log2, self._forced), 1)
                self._controls += models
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

    def coexistence(self) -> pd.DataFrame | None:
        """Give the models by the phenotypes that their states have, the most common first."""
        if self._phenotypes is None:
            return None
        rows = [
            (" + ".join(name for i, name in enumerate(self._phenotypes.names) if bits >> i & 1), bits.bit_count(), n)
            for bits, n in sorted(self._together.items(), key=lambda entry: (-entry[1], entry[0]))
        ]
        table = pd.DataFrame(rows, columns=["phenotypes", "n_phenotypes", "models"]).replace({"": NO_STATE})
        return table.assign(share=table["models"] / self._models.total())

    def first_states(self) -> tuple[pd.DataFrame, pd.DataFrame | None]:
        """Give the log2 levels of the first states, and their phenotypes."""
        levels, labels = zip(*self._kept, strict=True)
        table = pd.DataFrame(np.concatenate(levels), columns=self._network.genes)
        return table, None if self._phenotypes is None else pd.concat(labels, ignore_index=True)

    def phenotypes(self) -> pd.DataFrame | None:
        """Give each phenotype's shares, also in any unperturbed control; and its mean signature with its scores."""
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
        if self._controls:
            table.insert(3, "unperturbed_share", pd.Series(self._control_states) / self._control_states.sum())
            shifts = shifts_of(self._paired[None], self._controls, self._phenotypes)
            table["unperturbed_basin_share"] = shifts["unperturbed_share"]
            table = table.join(shifts[["shift", "lower", "upper"]])
        levels = pd.DataFrame(means, columns=[f"mean_{gene}" for gene in self._network.genes])
        return pd.concat([table.assign(**self._scores(self._phenotypes, means)), levels], axis=1)

    def _labels(self, phenotypes: Phenotypes, rows: np.ndarray, place: np.ndarray) -> pd.DataFrame:
        log2, members = rows[:, 3:], {name: place == i for i, name in enumerate(phenotypes.names)}
        table = {"model": rows[:, 0].astype(int), "state": rows[:, 1].astype(int)}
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
        return pd.DataFrame(table | self._scores(phenotypes, log2))

    def _scores(self, phenotypes: Phenotypes, log2: np.ndarray) -> dict[str, np.ndarray]:
        scores, genes = {}, self._predictors
        if isinstance(phenotypes, Axis):
            side = phenotypes.side_without([*self._forced, *np.flatnonzero(np.isneginf(log2).any(axis=0))])
            scores["position"] = positions(phenotypes.z_scores(log2), side)
        if len(genes) == len(PREDICTORS):
            scores |= scores_of(scaled(log2[:, genes], phenotypes.mean[genes], phenotypes.sd[genes], self._scaling))
        return scores
