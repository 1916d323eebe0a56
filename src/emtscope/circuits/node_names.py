"""What the names of a network's nodes stand for: which gene, and whether it marks epithelial or mesenchymal cells."""

import re
from collections.abc import Sequence

import numpy as np

from emtscope.circuits.network import Network
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.tables.cell_text import name_key

# Modellers name a node for its protein or its family, which here stands for its best-known gene.
_SYMBOLS = {
    "CDH1": "ecadherin ecad",
    "CDH2": "ncadherin ncad",
    "VIM": "vimentin",
    "ZEB1": "zeb",
    "SNAI1": "snail snail1",
    "SNAI2": "slug snail2",
    "TWIST1": "twist",
    "GSC": "goosecoid",
    "OVOL2": "ovol",
    "TGFB1": "tgfb tgfbeta tgfβ tgf",
    "TP63": "np63 dnp63 δnp63 p63 trp63",
    "POU5F1": "oct4",
    "NFE2L2": "nrf2",
    "ESR1": "era era66",
    "MET": "cmet",
    "FOS": "cfos",
    "HIF1A": "hif1",
    "GSK3B": "gsk3",
}
_SYMBOL_OF = {name: symbol for symbol, names in _SYMBOLS.items() for name in names.split()}
_EPITHELIAL = re.compile(r"CDH1|EPCAM|CLDN[347]|GRHL2|OVOL[12]|ESRP[12]|MIR(200|141|429|34|205)[ABC]?")
_MESENCHYMAL = re.compile(r"VIM|CDH2|FN1|ZEB[12]|SNAI[12]|TWIST[12]|FOXC2|PRRX1")


def symbol(node: str) -> str:
    """Give the gene symbol that a node most likely stands for; its own name unless that is a known nickname."""
    return _SYMBOL_OF.get(name_key(node), node)


def is_micro_rna(node: str) -> bool:
    """Tell by the name."""
    return re.match(r"(hsa|mmu)?(mir|let)\d", name_key(node)) is not None


def marker_sides(network: Network) -> np.ndarray:
    """Give -1 for each well-known epithelial gene, 1 for each mesenchymal one, and 0 for the others."""
    keys = [name_key(symbol(gene)).upper().removeprefix("HSA").removeprefix("MMU") for gene in network.genes]
    return np.array([bool(_MESENCHYMAL.fullmatch(key)) - bool(_EPITHELIAL.fullmatch(key)) for key in keys])


def stated_sides(network: Network, e_genes: Sequence[str], m_genes: Sequence[str]) -> np.ndarray | None:
    """Give the same for the genes that the user named; None if there are none."""
    if not e_genes and not m_genes:
        return None
    if not e_genes or not m_genes:
        raise InputError(f"An axis has two ends: give both {option('e_genes')} and {option('m_genes')}.")
    epithelial, mesenchymal = ([network.gene(name) for name in names] for names in (e_genes, m_genes))
    if both := set(epithelial) & set(mesenchymal):
        raise InputError(f"{network.genes[min(both)]} is in both {option('e_genes')} and {option('m_genes')}.")
    sides = np.zeros(len(network.genes), int)
    sides[epithelial], sides[mesenchymal] = -1, 1
    return sides
