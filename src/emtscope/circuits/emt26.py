"""The markers of the phenotypes of the 26-node EMT network of Jia et al. 2019 (Phys Biol 16:025002)."""

EPITHELIAL_MARKERS = ("CDH1", "GRHL2", "OVOL2", "NP63", "CLDN7")
MESENCHYMAL_MARKERS = ("VIM", "ZEB1", "ZEB2", "TGFbeta", "FOXC2")
HYBRID_MARKERS = {"hybrid I": ("GRHL2", "OVOL2", "NP63"), "hybrid II": ("miR101", "GSC")}
