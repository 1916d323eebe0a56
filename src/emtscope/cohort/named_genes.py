"""The genes from which a model is learnt: those that the user lists, or the built-in EMT genes."""

from collections.abc import Iterable
from pathlib import Path

from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.model import Cohort
from emtscope.genes import signatures
from emtscope.io.gene_list import read_gene_list

GeneList = str | Path | Iterable[str]
"""A file of names, or the names."""

_BUILT_IN = (
    *signatures.GS76,
    *signatures.TUMOUR_EPITHELIAL,
    *signatures.TUMOUR_MESENCHYMAL,
    *signatures.CELL_LINE_EPITHELIAL,
    *signatures.CELL_LINE_MESENCHYMAL,
)


def gene_names(genes: GeneList) -> list[str]:
    """Give the names as written, once each."""
    if isinstance(genes, str | Path):
        return read_gene_list(Path(genes))
    return list(dict.fromkeys(str(gene).strip() for gene in genes))


def emt_genes(cohort: Cohort) -> list[str]:
    """Give the genes of the 76GS and KS lists that a cohort has."""
    return sorted(set(match_genes(_BUILT_IN, cohort).values()))
