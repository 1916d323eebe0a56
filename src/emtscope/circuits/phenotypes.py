"""The phenotypes of a network, into which any of its states can be sorted."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emtscope.core.notes import Note

OTHER = "other"


@dataclass(frozen=True, kw_only=True)
class Phenotypes(ABC):
    """Names, and the mean and deviation of each gene's log2 level in the states that define them."""

    names: tuple[str, ...]
    """The last is always ``OTHER``."""
    mean: np.ndarray
    sd: np.ndarray
    states: int
    """How many states define them."""
    one_cloud: bool = False
    """Whether those form no distinct groups, so that the phenotypes are only slices of them."""
    notes: tuple[Note, ...] = ()

    def z_scores(self, log2: np.ndarray) -> np.ndarray:
        """Scale levels as the defining states were."""
        return (log2 - self.mean) / self.sd

    def of(self, log2: np.ndarray, ignoring: Sequence[int] = ()) -> np.ndarray:
        """Give each state's place in ``names``, by all genes but those to ignore and those that are knocked down."""
        z, place = self.z_scores(log2), np.full(len(log2), len(self.names) - 1)
        usable = np.isfinite(z)
        usable[:, list(ignoring)] = False
        waiting = usable.any(axis=1)
        while waiting.any():
            used = usable[waiting.argmax()]
            alike = (usable == used).all(axis=1)
            place[alike], waiting = self._sort(z[alike][:, used], used), waiting & ~alike
        return place

    @abstractmethod
    def _sort(self, z: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Sort states by the z-scores of the genes that ``used`` marks."""


def scale_of(log2: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each gene's mean and deviation; 1 for the deviation of a gene that does not vary."""
    sd = log2.std(axis=0)
    return log2.mean(axis=0), np.where(sd > 1e-6, sd, 1)
