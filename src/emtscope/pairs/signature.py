"""A gene-pair signature, as it is saved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from emtscope.core.wording import count

Kind = Literal["counts", "fpkm", "array", "centred", "unknown"]
"""What decides the order of genes: ``counts`` includes CPM, and ``fpkm`` all sequencing free of gene length."""


@dataclass(frozen=True)
class Pair:
    """Votes for high risk, with its weight if it has one, where gene ``high`` exceeds gene ``low``."""

    high: str
    low: str
    weight: float | None = None


@dataclass(frozen=True, order=True)
class Tumour:
    """What is kept of a tumour that a signature was made from. Both follow from its expression alone."""

    votes: str
    """A 0 or 1 for each pair."""
    checksum: str = ""
    """Of its values."""


@dataclass(frozen=True)
class GeneOrder:
    """How the tumours of a cohort order some genes."""

    genes: dict[str, tuple[float, float]]
    """Each gene's mean rank, from 0 to 1, and its mean distance from that."""
    limit: float
    """How many times as far as the cohort's own tumours a sample may lie."""

    @property
    def is_sound(self) -> bool:
        """Whether its numbers are in range."""
        in_range = all(0 <= rank <= 1 and 0 < spread <= 2 for rank, spread in self.genes.values())
        return bool(self.genes) and in_range and 1 <= self.limit < math.inf


@dataclass(frozen=True)
class Platform:
    """A cohort on which a threshold was set, and so the samples that it is known to suit."""

    name: str
    orders: tuple[GeneOrder, ...]
    """Of the signature's high genes, of its low ones, and then of steady ones."""
    outliers: tuple[str, ...] = ()
    """Checksums of those orders in the few of its own tumours that lie past the limits, and are of it all the same."""
    share: float | None = None
    """Of high risk, where the threshold was set by calibration; None for a cohort of the training."""
    votes: tuple[str, ...] = ()
    """Of the tumours that it was calibrated on: a 0 or 1 for each pair, or '-' for a pair that the cohort lacks."""


@dataclass(frozen=True, repr=False)
class Signature:
    """A gene-pair risk signature, from ``fit_pairs`` or ``read_signature``. A published table has pairs alone.

    Attributes
    ----------
    pairs
        Each pair's genes ``high`` and ``low``, and its ``weight`` if it has one.
    threshold
        A sample is at high risk with this many votes or more.
    kind, lengths
        The kind of values that it was fitted on, and the genes' lengths where counts were divided by them.
    patients, screened
        The votes of the tumours on which the pairs were filtered, and of those whose stage helped to choose them.
    platforms
        The cohorts on which it was trained or calibrated. A sample that is like none of them gets votes, but no call.
    """

    pairs: tuple[Pair, ...]
    threshold: int | float | None = None
    kind: Kind = "unknown"
    lengths: dict[str, float] = field(default_factory=dict)
    patients: tuple[Tumour, ...] = ()
    screened: tuple[Tumour, ...] = ()
    corrects_input: bool = True
    """Whether counts are divided by the built-in gene lengths where there are no others; format 1 had none."""
    leads: tuple[int, ...] = ()
    """Only from format 1, and never saved: the ``leads`` of the ``patients``, by which it refits its threshold."""
    platforms: tuple[Platform, ...] = ()

    def __repr__(self) -> str:
        threshold = "no threshold" if self.threshold is None else f"threshold {self.threshold:g}"
        return f"<Signature of {count(len(self.pairs), 'pair')} with {threshold}>"

    @property
    def genes(self) -> list[str]:
        """Each gene once."""
        return list(dict.fromkeys(gene for pair in self.pairs for gene in (pair.high, pair.low)))

    @property
    def all_genes(self) -> list[str]:
        """Its genes, then those by which its platforms are told."""
        telling = (gene for platform in self.platforms for order in platform.orders for gene in order.genes)
        return list(dict.fromkeys([*self.genes, *telling]))

    @property
    def weights(self) -> np.ndarray:
        """Each pair's, or 1."""
        return np.array([1 if pair.weight is None else pair.weight for pair in self.pairs])

    @property
    def high_risk_share(self) -> float | None:
        """That of the training patients, if it knows them."""
        if not self.patients or self.threshold is None:
            return None
        return float(np.mean(vote_matrix(self.patients, len(self.pairs)).sum(axis=1) >= self.threshold))

    @property
    def weighted(self) -> bool:
        """Whether the pairs have weights."""
        return self.pairs[0].weight is not None

    def admits(self, threshold: float, pairs: int) -> bool:
        """Tell whether a threshold makes sense for so many of the pairs."""
        return math.isfinite(threshold) if self.weighted else 0 < threshold <= pairs


def vote_digits(votes: np.ndarray) -> list[str]:
    """Write each row of tumours by pairs as it is saved."""
    return [row.tobytes().decode() for row in votes.astype(np.uint8, order="C") + ord("0")]


def vote_matrix(tumours: Sequence[Tumour], pairs: int) -> np.ndarray:
    """Give the tumours by the pairs."""
    digits = np.frombuffer("".join(one.votes for one in tumours).encode(), dtype=np.uint8)
    return digits.reshape(len(tumours), pairs) == ord("1")
