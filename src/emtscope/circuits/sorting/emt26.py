"""The markers of the phenotypes of the 26-node EMT network of Jia et al. 2019 (Phys Biol 16:025002)."""

from emtscope.circuits.network import Network

EPITHELIAL_MARKERS = ("CDH1", "GRHL2", "OVOL2", "NP63", "CLDN7")
MESENCHYMAL_MARKERS = ("VIM", "ZEB1", "ZEB2", "TGFbeta", "FOXC2")
HYBRID_MARKERS = {"hybrid I": ("GRHL2", "OVOL2", "NP63"), "hybrid II": ("miR101", "GSC")}
PAPER_CLUSTERS = 4


def has_paper_markers(network: Network) -> bool:
    """Tell whether a network is emt26 or a variant of it."""
    markers = [*EPITHELIAL_MARKERS, *MESENCHYMAL_MARKERS, *HYBRID_MARKERS["hybrid II"]]
    return len(network.find(markers)) == len(markers)
