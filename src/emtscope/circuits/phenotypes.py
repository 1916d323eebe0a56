"""Cluster states into phenotypes, name those by their markers, and sort any further state into them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage

from emtscope.circuits.emt26 import EPITHELIAL_MARKERS, HYBRID_MARKERS, MESENCHYMAL_MARKERS
from emtscope.circuits.network import Network
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.spelling import option

CLUSTERED_STATES = 6_000
FEWEST_STATES = 50
MOST_CLUSTERS = 12
OTHER = "other"
_LEAST_SHARE = 0.02
_BRANCHES = 400
_MOST_CHOSEN = 6
_NOTABLE_Z = 0.25
_EPITHELIAL = (*EPITHELIAL_MARKERS, "Ecadherin", "miR200", "miR200b")
_MESENCHYMAL = (*MESENCHYMAL_MARKERS, "ZEB", "CDH2")


@dataclass(frozen=True)
class Phenotypes:
    """The centres of a cluster tree's fine branches, in z-scores, each with the phenotype that it belongs to."""

    names: tuple[str, ...]
    """The last is always ``OTHER``."""
    mean: np.ndarray
    sd: np.ndarray
    centres: np.ndarray
    phenotype: np.ndarray
    clustered: int
    silhouette: float
    """Near 1 for clusters that lie well apart, and about 0.4 for slices of one cloud."""

    def z_scores(self, log2: np.ndarray) -> np.ndarray:
        """Scale levels as the clustered states were."""
        return (log2 - self.mean) / self.sd

    def of(self, log2: np.ndarray, ignoring: Sequence[int] = ()) -> np.ndarray:
        """Give each state's place in ``names``: that of its nearest branch, by all genes but those to ignore."""
        if not len(used := np.setdiff1d(np.arange(len(self.mean)), ignoring)):
            return np.full(len(log2), len(self.names) - 1)
        z, centres = self.z_scores(log2)[:, used], self.centres[:, used]
        # Not a matrix product: that starts threads of its own, whose number changes its rounding.
        return self.phenotype[((centres**2).sum(axis=1) - 2 * np.einsum("ij,kj->ik", z, centres)).argmin(axis=1)]


def check_clusters(clusters: int | None) -> None:
    """Refuse an impossible number of phenotypes."""
    if clusters is not None and not 2 <= clusters <= MOST_CLUSTERS:
        raise InputError(f"{option('clusters')} must be from 2 to {MOST_CLUSTERS}, not {clusters}.")


def find_phenotypes(network: Network, log2: np.ndarray, clusters: int | None) -> Phenotypes:
    """Cluster by average linkage, and cut where that many clusters first hold 2% of the states each.

    The paper's network has four; for any other the number with the best silhouette is taken.
    """
    log2 = log2[:CLUSTERED_STATES]
    if not np.isfinite(log2).all():
        raise NotComputableError("the given parameters already knock a gene down, so they cannot define any")
    if len(log2) < FEWEST_STATES:
        raise NotComputableError(f"clustering needs {FEWEST_STATES} stable states and there are {len(log2)}")
    mean, sd = log2.mean(axis=0), np.where(log2.std(axis=0) > 1e-6, log2.std(axis=0), 1)
    z = (log2 - mean) / sd
    branch, cuts = _cuts(linkage(z, "average"))
    centres = np.array([z[branch == i].mean(axis=0) for i in range(branch.max() + 1)])
    markers = [*EPITHELIAL_MARKERS, *MESENCHYMAL_MARKERS, *HYBRID_MARKERS["hybrid II"]]
    wanted = clusters or (4 if len(network.find(markers)) == len(markers) else None)
    possible = [k for k in cuts if (k == wanted if wanted else 2 <= k <= _MOST_CHOSEN)]
    if not possible or not z.any():
        raise NotComputableError(f"the states do not form {wanted or 2} clusters of {_LEAST_SHARE:.0%} or more")
    silhouette, k = max((_silhouette(z, cuts[k][branch], k), k) for k in possible)
    names = _names(network, np.array([z[cuts[k][branch] == i].mean(axis=0) for i in range(k)]))
    place = np.append(np.argsort(list(names)), k)
    return Phenotypes((*names.values(), OTHER), mean, sd, centres, place[cuts[k]], len(z), silhouette)


def _cuts(tree: np.ndarray) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Give each state's fine branch, and for each number k of large clusters every branch's cluster; k if small."""
    n = len(tree) + 1
    fine = min(_BRANCHES, n)
    owner = np.arange(2 * n - 1)
    for node in range(2 * n - fine - 1, n - 1, -1):
        owner[tree[node - n, :2].astype(int)] = owner[node]
    cluster, branch = np.unique(owner[:n], return_inverse=True)
    sizes, cuts = np.bincount(branch), {}
    for node in range(2 * n - fine, 2 * n - 1):
        group = np.unique(cluster, return_inverse=True)[1]
        large = np.bincount(group, sizes) >= _LEAST_SHARE * n
        # Coarser cuts come later and replace finer ones.
        cuts[int(large.sum())] = np.where(large, large.cumsum() - 1, large.sum())[group]
        cluster[np.isin(cluster, tree[node - n, :2])] = node
    return branch, cuts


def _silhouette(z: np.ndarray, cluster: np.ndarray, k: int) -> float:
    """Give the mean silhouette by distances to the clusters' centres; states outside all clusters count as zero."""
    inside = cluster < k
    far = np.column_stack([np.linalg.norm(z[inside] - z[cluster == i].mean(axis=0), axis=1) for i in range(k)])
    own = np.arange(k) == cluster[inside, None]
    near, next_nearest = far[own], np.where(own, np.inf, far).min(axis=1)
    return float(((next_nearest - near) / np.maximum(np.maximum(near, next_nearest), 1e-12)).sum() / len(z))


def _names(network: Network, means: np.ndarray) -> dict[int, str]:
    """Name clusters, in the order in which to show them. A name from the paper needs that phenotype's markers."""

    def level(markers: Sequence[str]) -> np.ndarray:
        return means[:, network.find(markers)].mean(axis=1)

    order, names = np.argsort(means.argmax(axis=1), kind="stable"), {}
    if network.find(_EPITHELIAL) and network.find(_MESENCHYMAL):
        epithelial, mesenchymal = level(_EPITHELIAL), level(_MESENCHYMAL)
        order = np.argsort(mesenchymal - epithelial)
        if epithelial[order[0]] > 0 > mesenchymal[order[0]]:
            names[order[0]] = "E"
        if mesenchymal[order[-1]] > 0 > epithelial[order[-1]]:
            names[order[-1]] = "M"
        if len(names) == 2 and all(len(network.find(genes)) == len(genes) for genes in HYBRID_MARKERS.values()):
            first, second = map(level, HYBRID_MARKERS.values())
            for name, own, other in zip(HYBRID_MARKERS, (first, second), (second, first), strict=True):
                if fitting := [i for i in order[1:-1] if own[i] > max(0, other[i])]:
                    names[max(fitting, key=(own - other).__getitem__)] = name
            order = np.array(sorted(order, key=lambda i: {"E": 0, "hybrid I": 1, "M": 3}.get(names.get(i, ""), 2)))
    for i in order:
        if i not in names:
            high = [gene for gene in np.argsort(-means[i]) if means[i, gene] > _NOTABLE_Z]
            genes = " ".join(network.genes[gene] for gene in sorted(high[:3]))
            name = f"{genes} high" if high else "all low" if means[i].max() < -_NOTABLE_Z else "middling"
            names[i] = f"{name} ({len(names) + 1})" if name in names.values() else name
    return {int(i): names[i] for i in order}
