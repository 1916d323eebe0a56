"""Cluster states into phenotypes, name those, and sort any further state by its nearest branch."""

from collections import Counter
from dataclasses import dataclass
from itertools import combinations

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
_NOTABLE_Z, _NEARLY_ALL = 0.25, 0.8
# A valley has at most this share of the states of its lower peak, and is this many standard errors below it.
_VALLEY, _VALLEY_ERRORS = 0.7, 3
_BESIDE_A_GAP = 6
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

    Without a number, that with the best silhouette is taken, if possible of those with a valley between every two
    clusters. An ``axis`` from E to M names the clusters.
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
    parted = {k for k in {*possible, *range(2, _MOST_CHOSEN + 1)} & {*cuts} if _are_parted(z, cuts[k][branch], k)}
    _, silhouette, k = max((k in parted, _silhouette(z, cuts[k][branch], k), k) for k in possible)
    members = [z[cuts[k][branch] == i] for i in range(k)]
    means, one_cloud = np.array([own.mean(axis=0) for own in members]), not parted if axis is None else axis.one_cloud
    if axis is not None:
        names = _along_axis(network, means, np.bincount(cuts[k][branch])[:k], axis)
    elif one_cloud:
        names = {i: f"slice {rank}" for rank, i in enumerate(sorted(range(k), key=lambda i: -len(members[i])), 1)}
    else:
        names = _by_highest_genes(network, means, np.array([(own > 0).mean(axis=0) for own in members]))
    text = f"The clusters are not distinct (silhouette {silhouette:.2f}); they may be slices of one cloud of states."
    if one_cloud:
        text = "The states form one cloud, so the phenotypes in the tables and figures are only arbitrary slices of it."
    # The paper's hybrids are known by their markers, however near they lie to E and M.
    of_paper = k == PAPER_CLUSTERS and {*HYBRID_MARKERS} < {*names.values()}
    distinct = not one_cloud and (silhouette >= _DISTINCT_SILHOUETTE or of_paper)
    return Tree(
        names=(*names.values(), OTHER),
        mean=mean,
        sd=sd,
        states=len(z),
        one_cloud=one_cloud,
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


def _are_parted(z: np.ndarray, cluster: np.ndarray, k: int) -> bool:
    """Tell whether states thin out between every two clusters. The tail of one cloud can have a good silhouette too."""
    return all(_has_valley(z[cluster == a], z[cluster == b]) for a, b in combinations(range(k), 2))


def _has_valley(a: np.ndarray, b: np.ndarray) -> bool:
    """Count states along the line through the two centres, in windows a quarter as wide as those lie apart."""
    way = b.mean(axis=0) - a.mean(axis=0)
    along = np.einsum("ij,j->i", np.vstack([a, b]) - a.mean(axis=0), way) / max((way**2).sum(), 1e-12)
    counts = np.convolve(np.histogram(along, 24, (-0.25, 1.25))[0], np.ones(4), "valid")
    peak = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    beyond_chance = np.where(counts, peak - counts > _VALLEY_ERRORS * np.sqrt(peak + counts), peak >= _BESIDE_A_GAP)
    return bool((beyond_chance & (counts <= _VALLEY * peak)).any())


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


def _by_highest_genes(network: Network, means: np.ndarray, above: np.ndarray) -> dict[int, str]:
    """Name clusters by what holds for nearly all their states; ``above`` is the share that exceed a gene's mean."""
    names = dict[int, str]()
    for i in np.argsort(means.argmax(axis=1), kind="stable").tolist():
        high = [gene for gene in np.argsort(-means[i]) if means[i, gene] > _NOTABLE_Z and above[i, gene] >= _NEARLY_ALL]
        genes = " ".join(network.genes[gene] for gene in sorted(high[:3]))
        low = means[i].max() < -_NOTABLE_Z and above[i].max() <= 1 - _NEARLY_ALL
        name = f"{genes} high" if high else "all low" if low else "middling"
        names[i] = f"{name} ({len(names) + 1})" if name in names.values() else name
    return names


def named_genes(phenotype: str) -> list[str]:
    """Give the genes that a name such as 'A B high' says are high."""
    genes, high, _ = phenotype.rpartition(" high")
    return genes.split() if high else []
