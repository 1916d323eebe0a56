"""The influence matrix of a network, and the two teams into which it splits the genes (Hari et al. 2022).

Signs come as networks by sources by targets, so that many shuffled networks are measured at once.
"""

from typing import NamedTuple

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.node_names import is_micro_rna, marker_sides

LONGEST_PATH = 10
# Paths that cancel leave a rounding error, which must not count as a sign.
_NO_INFLUENCE = 1e-12


class Teams(NamedTuple):
    """A network's influence matrix, sources as rows, and its teams."""

    influence: np.ndarray
    side: np.ndarray
    """-1 for the genes of the first team, 1 for those of the second, and 0 outside the core."""
    lean: np.ndarray
    """The same, with each outer gene on the side of the team that it follows or drives."""
    strength: float
    of_emt: bool
    """Whether the first team is known to be epithelial and the second mesenchymal."""

    @property
    def names(self) -> tuple[str, str]:
        """What the two teams are called."""
        return ("E", "M") if self.of_emt else ("1", "2")


def find_teams(network: Network, stated: np.ndarray | None = None) -> Teams:
    """Split the core in two. Well-known markers of EMT, or the ``stated`` ones, tell which team is which."""
    influence, core = influence_of(network, network.activates[None]), core_of(network)
    side, strength = np.zeros(len(network.genes), int), np.nan
    if len(core) > 1:
        inner = influence[:, core][:, :, core]
        second = _second_team(inner)
        side[core], strength = 2 * second[0] - 1, _strength(inner, second)[0]
    pull = (influence[0] + influence[0].T) @ side
    lean = np.where(side != 0, side, np.sign(pull) * (np.abs(pull) > _NO_INFLUENCE)).astype(int)
    markers, vote = marker_sides(network) if stated is None else stated, 0
    if markers.min() < 0 < markers.max():
        vote = int(markers @ lean or -side @ [is_micro_rna(gene) for gene in network.genes])
    turn = np.sign(vote) or -side[np.argmax(side != 0)]
    return Teams(influence[0], turn * side, turn * lean, float(strength), bool(vote))


def strengths(network: Network, activates: np.ndarray) -> np.ndarray:
    """Give the team strength of the network under each row of signs."""
    core = core_of(network)
    inner = influence_of(network, activates)[:, core[:, None], core]
    return _strength(inner, _second_team(inner))


def influence_of(network: Network, activates: np.ndarray) -> np.ndarray:
    """Average, over the lengths of paths, the activating less the inhibiting paths as a share of all."""
    signs = np.zeros((len(activates), len(network.genes), len(network.genes)))
    signs[:, network.source, network.target] = 2 * activates - 1
    links = np.abs(signs[0])
    net, paths, total = signs, links, signs.copy()
    for _ in range(LONGEST_PATH - 1):
        net, paths = net @ signs, paths @ links
        total += net / np.maximum(paths, 1)
    return total / LONGEST_PATH


def core_of(network: Network) -> np.ndarray:
    """Give the genes with an input from a regulated gene and an output to a regulating one.

    They come in reverse alphabetical order, which breaks the clustering's ties as its authors' code does.
    """
    fed = network.target[np.isin(network.source, network.target)]
    feeding = network.source[np.isin(network.target, network.source)]
    core = sorted(np.intersect1d(fed, feeding), key=lambda gene: network.genes[gene].casefold(), reverse=True)
    return np.array(core, int)


def _second_team(influence: np.ndarray) -> np.ndarray:
    """Cluster genes by the signs of their rows and columns, by complete linkage; mark one of the last two clusters."""
    each, n = np.arange(len(influence)), influence.shape[1]
    positive = np.where(influence > _NO_INFLUENCE, np.float32(1), np.float32(-1))
    profile = np.concatenate([positive, positive.transpose(0, 2, 1)], axis=2)
    # This orders pairs as their Euclidean distance does.
    apart, merged = (-profile @ profile.transpose(0, 2, 1)).astype(np.int16), np.iinfo(np.int16).max
    apart[:, np.arange(n), np.arange(n)] = merged
    cluster = np.tile(np.arange(n), (len(each), 1))
    for _ in range(n - 2):
        kept, gone = np.divmod(apart.reshape(len(each), -1).argmin(axis=1), n)
        apart[each, kept] = apart[each, :, kept] = np.maximum(apart[each, kept], apart[each, gone])
        apart[each, gone] = apart[each, :, gone] = merged
        cluster = np.where(cluster == gone[:, None], kept[:, None], cluster)
    return cluster != 0


def _strength(influence: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give the mean of the absolute mean influence within each team and from each to the other."""
    member = np.stack([~second, second], axis=1)
    weights = member / member.sum(axis=2, keepdims=True)
    blocks = np.einsum("nai,nib->nab", weights, np.einsum("nij,nbj->nib", influence, weights))
    return np.abs(blocks).mean(axis=(1, 2))
