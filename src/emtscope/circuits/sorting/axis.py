"""Place states on the axis from E to M, and call those hybrid that lie between its two peaks."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.node_names import marker_sides
from emtscope.circuits.phenotypes import OTHER, Phenotypes, scale_of
from emtscope.circuits.topology.teams import find_teams
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, listing

PEAK_WIDTHS = 2.5
"""A peak ends this many standard deviations from its top, so that under 1% of a normal peak is taken for hybrid."""
_NARROWEST_HYBRID = 0.2
_OUTER_SHARE, _SMOOTHING, _GRID = 0.05, 0.15, 1024
_MEDIAN_DEVIATION = 0.6745
_OPPOSED = 0.3
"""A marker runs against the axis if it correlates this strongly with the wrong end."""


class Cuts(NamedTuple):
    """The positions between which a state is hybrid."""

    lower: float
    upper: float
    peaks: int
    """2, or 1 if the states form one cloud, which is then cut in thirds."""
    overlap: bool
    """Whether the two peaks leave no room between them, so that the cuts only mark their valley."""


@dataclass(frozen=True, kw_only=True)
class Axis(Phenotypes):
    """A state's position is the mean z-score of the genes whose ``side`` is 1, less that of those with -1."""

    side: np.ndarray
    reference: np.ndarray
    """The z-scores of the defining states."""
    _cuts: dict[bytes, Cuts] = field(default_factory=dict)

    def side_without(self, ignoring: list[int]) -> np.ndarray:
        """Give the sides with some genes left out."""
        return np.where(np.isin(np.arange(len(self.side)), ignoring), 0, self.side)

    def cuts(self, side: np.ndarray) -> Cuts:
        """Cut the axis of these genes. Leaving a gene out moves the peaks, so the cuts follow."""
        if (key := side.tobytes()) not in self._cuts:
            self._cuts[key] = _cuts_of(positions(self.reference, side))
        return self._cuts[key]

    def _sort(self, z: np.ndarray, used: np.ndarray) -> np.ndarray:
        if not (side := self.side * used).any():
            return np.full(len(z), len(self.names) - 1)
        cuts = self.cuts(side)[:2]
        return np.digitize(positions(z, side[used]), cuts if "hybrid" in self.names else [np.mean(cuts)])


def axis_genes(network: Network) -> np.ndarray | None:
    """Give the sides of an EMT network's genes: its two teams, or its markers if it has no teams. None if neither."""
    markers = marker_sides(network)
    if not markers.min() < 0 < markers.max():
        return None
    teams = find_teams(network)
    # Where feedback is elsewhere than among the markers, the teams are not E and M.
    return (
        teams.side if teams.of_emt and all((teams.lean * markers)[markers == s].sum() > 0 for s in (-1, 1)) else markers
    )


def find_axis(log2: np.ndarray, side: np.ndarray, *, hybrid: bool = True) -> Axis:
    """Scale and cut the axis by these states."""
    mean, sd = scale_of(log2)
    z = ((log2 - mean) / sd).astype(np.float32)
    notes = []
    if one_cloud := _cuts_of(positions(z, side)).peaks < 2:
        text = "The states form no separate E and M peaks, so the phenotypes are only slices of one cloud of states."
        notes.append(caution("indistinct-clusters", text))
    names = ("E", *["hybrid"] * hybrid, "M", OTHER)
    return Axis(
        names=names, mean=mean, sd=sd, states=len(z), one_cloud=one_cloud, notes=tuple(notes), side=side, reference=z
    )


def reversals(network: Network, axis: Axis) -> Iterator[Note]:
    """Caution if the genes that the user chose for the ends contradict well-known markers, by name or by levels."""
    markers, genes = marker_sides(network), np.array(network.genes)
    if not (wrong := markers * axis.side < 0).any():
        position = positions(axis.reference, axis.side)
        wrong = markers * (position @ axis.reference) < -_OPPOSED * len(position) * position.std()
        # One marker that goes its own way is the network's doing, and no slip of the user's.
        wrong &= 2 * wrong.sum() > np.count_nonzero(markers)
    ends = [
        f"{listing(own)} ({kind}) on the {end} side"
        for side, kind, end in ((1, "mesenchymal", "E"), (-1, "epithelial", "M"))
        if len(own := genes[wrong & (markers == side)])
    ]
    if ends:
        yield caution(
            "reversed-markers",
            f"E and M may be the wrong way round: against well-known markers, the axis puts {all_of(ends)}. Check "
            f"{option('e_genes')} and {option('m_genes')}.",
        )


def positions(z: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Give each state's position. If only one side has genes, it stands for both."""
    ends = [end * z[:, side == end].mean(axis=1, dtype=float) for end in (-1, 1) if end in side]
    return 2 * np.mean(ends, axis=0) if ends else np.full(len(z), np.nan)


def _cuts_of(position: np.ndarray) -> Cuts:
    (low, low_width), (high, high_width) = _first_peak(position), _first_peak(-position)
    if (apart := -high - low) <= position.std():
        first, second = np.quantile(position, [1 / 3, 2 / 3])
        return Cuts(first, second, 1, overlap=True)
    lower, upper = low + PEAK_WIDTHS * low_width, -high - PEAK_WIDTHS * high_width
    if upper - lower >= _NARROWEST_HYBRID * apart:
        return Cuts(lower, upper, 2, overlap=False)
    valley = low + apart * np.clip(low_width / (low_width + high_width), _NARROWEST_HYBRID, 1 - _NARROWEST_HYBRID)
    return Cuts(valley - _NARROWEST_HYBRID * apart / 2, valley + _NARROWEST_HYBRID * apart / 2, 2, overlap=True)


def _first_peak(position: np.ndarray) -> tuple[float, float]:
    """Climb from the low end to the nearest peak. Its deviation is that of its outer flank, where no hybrids lie."""
    counts, edges = np.histogram(position, _GRID)
    grid, top = (edges[1:] + edges[:-1]) / 2, float(np.quantile(position, _OUTER_SHARE))
    smoothing = max(_SMOOTHING * position.std(), edges[1] - edges[0])
    for _ in range(200):
        weights = counts * np.exp(-0.5 * ((grid - top) / smoothing) ** 2)
        top = float((weights * grid).sum() / weights.sum())
    flank = top - position[position <= top]
    return top, max(float(np.median(flank)) / _MEDIAN_DEVIATION if len(flank) else 0, 1e-9)
