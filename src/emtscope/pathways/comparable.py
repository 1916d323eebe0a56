"""Values whose genes can be ranked against each other within a sample, block by block."""

from collections.abc import Iterator, Sequence

import numpy as np

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.model import Cohort, Dataset
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import option
from emtscope.pathways.ranks import blocks

# Finding the genes' rows costs as much as ranking a block, so it is done for many blocks at once.
_BLOCKS_AT_ONCE = 16


def require_comparable_genes(cohort: Dataset, way_out: str = "") -> None:
    """Refuse values whose genes cannot be ranked against each other."""
    facts = cohort.facts
    if facts.centred:
        raise NotComputableError(
            f"{facts.source} looks gene-centred: {facts.centred}. Genes cannot be ranked within such a "
            f"{facts.observation}. Give uncentred values{way_out}."
        )
    if facts.lengths_given and facts.units == "unknown":
        raise NotComputableError(
            f"Gene lengths correct only counts and CPM, and the units of {facts.source} are not clear. Give "
            f"{option('units')}."
        )


def gene_blocks(cohort: Cohort, genes: Sequence[str], *, log2: bool = False) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield some samples' rows, and those samples by ``genes``. Nothing depends on the other samples.

    A gene's highest feature stands for it, whatever the units were taken to be, and only transcripts are summed. The
    ``log2`` values are not for ranking, and sum all rows of sequencing.
    """
    every, sum_reads = list(blocks(*cohort.values.shape)), log2 or cohort.facts.identifiers == "transcript"
    for start in range(0, len(every), _BLOCKS_AT_ONCE):
        some = every[start : start + _BLOCKS_AT_ONCE]
        part = cohort.take(slice(first := some[0].start, some[-1].stop))
        values = gene_matrix(part, genes, "highest", log2=log2, sum_reads=sum_reads)
        yield from ((rows, values[rows.start - first : rows.stop - first]) for rows in some)
