"""Cluster states into phenotypes, name those, and sort any further state by its nearest branch."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.phenotypes import OTHER, Phenotypes, scale_of
from emtscope.circuits.sorting.axis import Axis, positions
from emtscope.circuits.sorting.emt26 import HYBRID_MARKERS, PAPER_CLUSTERS, has_paper_markers
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import caution
from emtscope.core.spelling import option

MOST_CLUSTERS = 12
_CLUSTERED_STATES = 6_000
_LEAST_SHARE = 0.02
_BRANCHES = 400
_MOST_CHOSEN = 6
_NOTABLE_Z = 0.25
# It is near 1 for clusters that lie well apart, and about 0.4 for slices of one cloud.
_DISTINCT_SILHOUETTE = 0.45


@dataclass(frozen=True, kw_only=True)
class Tree(Phenotypes):
    """The centres of a cluster tree's fine branches, in z-scores, each with the phenotype that it belongs to."""

    centres: np.ndarray
    phenotype: np.ndarray

    def _sort(self, z: np.ndarray, used: np.ndarray) -> np.ndarray:
        centres = self.centres[:, used]
        # Not a matrix product: that starts threads of its own, whose number changes its rounding.
        return self.phenotype[((centres**2).sum(axis=1) - 2 * np.einsum("ij,kj->ik", z, centres)).argmin(axis=1)]


def check_clusters(clusters: int | None) -> None:
    """Refuse an impossible number of phenotypes."""
    if clusters is not None and not 2 <= clusters <= MOST_CLUSTERS:
        raise InputError(f"{option('clusters')} must be from 2 to {MOST_CLUSTERS}, not {clusters}.")


def find_tree(network: Network, log2: np.ndarray, clusters: int | None, axis: Axis | None) -> Tree:
    """Cluster by average linkage, and cut where that many clusters first hold 2% of the states each.

    Without a number, that with the best silhouette is taken. An ``axis`` from E to M names the clusters.
    """
    from scipy.cluster.hierarchy import linkage

    log2 = log2[:_CLUSTERED_STATES]
    mean, sd = scale_of(log2)
    z = (log2 - mean) / sd
    branch, cuts = _cuts(linkage(z, "average"))
    centres = np.array([z[branch == i].mean(axis=0) for i in range(branch.max() + 1)])
    possible = [k for k in cuts if (k == clusters if clusters else 2 <= k <= _MOST_CHOSEN)]
    if not possible or not z.any():
        raise NotComputableError(f"the states do not form {clusters or 2} clusters of {_LEAST_SHARE:.0%} or more")
    silhouette, k = max((_silhouette(z, cuts[k][branch], k), k) for k in possible)
    means = np.array([z[cuts[k][branch] == i].mean(axis=0) for i in range(k)])
    if axis is None:
        names = _by_highest_genes(network, means)
    else:
        names = _along_axis(network, means, np.bincount(cuts[k][branch])[:k], axis)
    text = f"The clusters are not distinct (silhouette {silhouette:.2f}); they may be slices of one cloud of states."
    # The paper's hybrids are known by their markers, however near they lie to E and M.
    distinct = silhouette >= _DISTINCT_SILHOUETTE or (k == PAPER_CLUSTERS and {*HYBRID_MARKERS} < {*names.values()})
    return Tree(
        names=(*names.values(), OTHER),
        mean=mean,
        sd=sd,
        states=len(z),
        notes=() if distinct else (caution("indistinct-clusters", text),),
        centres=centres,
        phenotype=np.append(np.argsort(list(names)), k)[cuts[k]],
    )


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


def _along_axis(network: Network, means: np.ndarray, sizes: np.ndarray, axis: Axis) -> dict[int, str]:
    """Name clusters E, hybrid or M, in that order, and number all but the largest of a kind."""
    position, names, seen = positions(means, axis.side), {}, Counter[str]()
    order = np.argsort(position).tolist()
    if has_paper_markers(network):
        first, second = (means[:, network.find(markers)].mean(axis=1) for markers in HYBRID_MARKERS.values())
        for name, own, other in zip(HYBRID_MARKERS, (first, second), (second, first), strict=True):
            if fitting := [i for i in order[1:-1] if own[i] > max(0, other[i])]:
                names[max(fitting, key=(own - other).__getitem__)] = name
        if len(order) == PAPER_CLUSTERS and len(names) == len(HYBRID_MARKERS):
            return {order[0]: "E", **names, order[-1]: "M"}
    kinds = np.array(axis.names)[np.digitize(position, axis.cuts(axis.side)[:2])].tolist()
    for i in sorted(set(order) - set(names), key=lambda i: -sizes[i]):
        seen[kinds[i]] += 1
        names[i] = kinds[i] + f" ({seen[kinds[i]]})" * (seen[kinds[i]] > 1)
    return {i: names[i] for i in order}


def _by_highest_genes(network: Network, means: np.ndarray) -> dict[int, str]:
    names = dict[int, str]()
    for i in np.argsort(means.argmax(axis=1), kind="stable").tolist():
        high = [gene for gene in np.argsort(-means[i]) if means[i, gene] > _NOTABLE_Z]
        genes = " ".join(network.genes[gene] for gene in sorted(high[:3]))
        name = f"{genes} high" if high else "all low" if means[i].max() < -_NOTABLE_Z else "middling"
        names[i] = f"{name} ({len(names) + 1})" if name in names.values() else name
    return names
