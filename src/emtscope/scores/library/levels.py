"""How high a gene list stands in each sample or cell. One pass over the data serves all lists."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.cohort.filtering import looks_filtered
from emtscope.cohort.gene_matrix import gene_matrix, genes_of
from emtscope.cohort.model import Cells, Cohort
from emtscope.cohort.molecules import is_targeted, seen
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import either
from emtscope.genes.tables import protein_coding
from emtscope.scores.gene_lists import Members
from emtscope.scores.method import BulkSamples

LEAST_SHARE = 0.5
"""Of a list's genes. What is left of fewer is no longer that list."""
_SAMPLES_AT_ONCE = 200
_FEWEST_CODING, _SMALLEST_BACKGROUND = 0.2, 1000


class Levels(NamedTuple):
    """A column a list: its mean percentile in a sample, or its genes seen per 1,000 molecules of a cell."""

    table: pd.DataFrame
    of_cells: bool
    targeted: bool
    """Whether the genes are too few to show a cell's depth, or to rank a list against."""
    filtered: bool = False
    failure: str = ""


def levels_of(data: BulkSamples | Cells, lists: Sequence[Members]) -> Levels:
    """Give each list's level, which depends on no other sample, cell or list."""
    names = [members.name for members in lists]
    if isinstance(data, BulkSamples):
        genes = genes_of(data.measured)
        coding = genes.str.upper().isin(protein_coding())
        # Identifiers that were kept as written do not say which genes code for proteins.
        background = coding if coding.mean() >= _FEWEST_CODING else np.ones(len(genes), dtype=bool)
        table = pd.DataFrame(_mean_percentiles(data.measured, genes, background, lists), columns=names)
        return Levels(table, False, background.sum() < _SMALLEST_BACKGROUND, looks_filtered(genes))
    try:
        values = seen(data, [members.found for members in lists]).values
    except NotComputableError as error:
        ranks = either("emtscope pathways --method ucell", "emtscope.score_pathways(method='ucell')")
        return Levels(pd.DataFrame(), True, False, failure=f"{error}; '{ranks}' needs no counts")
    return Levels(pd.DataFrame(values, columns=names), True, is_targeted(data))


def _mean_percentiles(cohort: Cohort, genes: pd.Index, background: np.ndarray, lists: Sequence[Members]) -> np.ndarray:
    """Rank listed genes among the ``background`` genes that a sample has; a tie counts half."""
    wanted = np.flatnonzero(genes.isin([gene for members in lists for gene in members.found]))
    shares = np.full((len(cohort.values), len(wanted)), np.nan)
    for start in range(0, len(shares), _SAMPLES_AT_ONCE):
        part = cohort.take(slice(start, start + _SAMPLES_AT_ONCE))
        values = gene_matrix(part, genes, "highest", sum_reads=cohort.facts.identifiers == "transcript")
        for own, row in zip(shares[start:], values, strict=False):
            ordered, listed = np.sort(row[background & ~np.isnan(row)]), row[wanted]
            if len(ordered) and ordered[0] < ordered[-1]:
                below = ordered.searchsorted(listed) + ordered.searchsorted(listed, "right")
                own[:] = np.where(np.isnan(listed), np.nan, below / (2 * len(ordered)))
    table, means = pd.DataFrame(shares, columns=genes[wanted]), np.empty((len(shares), len(lists)))
    for column, members in enumerate(lists):
        held = table[list(dict.fromkeys(members.found))]
        means[:, column] = held.mean(axis=1).where(held.count(axis=1) >= LEAST_SHARE * members.listed)
    return means
