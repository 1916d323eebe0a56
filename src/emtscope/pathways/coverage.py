"""Which gene sets some data hold well enough to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from emtscope.cohort.gene_sets import match_gene_sets
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.genes.identifiers import kind_of
from emtscope.pathways.walks import membership

_THIN = 0.5


@dataclass(frozen=True)
class FoundSets:
    """Sets by genes, the ``fewest`` genes of each set that give a score, and which sets are ``usable``."""

    matrix: sparse.csr_array
    fewest: np.ndarray
    usable: np.ndarray
    coverage: pd.DataFrame
    notes: tuple[Note, ...]


def find_sets(
    sets: Mapping[str, Sequence[str]],
    genes: Sequence[str],
    *,
    source: str,
    keep_ids: bool,
    least: float,
    most: float = np.inf,
) -> FoundSets:
    """Match the sets to ``genes``, and stop if none has the ``least`` share of its genes, and at ``most`` so many."""
    if not 0 <= least <= 1:
        raise InputError(f"{option('min_coverage')} is a share from 0 to 1, not {least:g}.")
    if "sample" in sets:
        raise InputError("A gene set is named 'sample', like the first column of the results. Rename it.")
    matched = match_gene_sets(sets, genes, keep_ids=keep_ids)
    coverage = matched.coverage
    fewest = np.maximum(np.ceil(least * coverage["genes"].to_numpy() - 1e-9), 1)
    reasons = {
        "the data hold no usable gene of it": coverage["found"] == 0,
        f"the data hold under {least:.0%} of its genes": coverage["found"] < fewest,
        "it leaves no other genes to compare with": coverage["found"] == len(genes),
        f"it has more genes than the {most:,.0f} that are ranked": coverage["genes"] > most,
    }
    reason = np.select(list(reasons.values()), list(range(len(reasons))), -1)
    coverage, usable = coverage.assign(note=np.array([*reasons, ""])[reason]), reason < 0
    if not usable.any():
        name, why = coverage.iloc[0][["set", "note"]]
        way_out = "unfiltered data that hold the sets' genes"
        if kind_of(list(genes)) in ("probe", "transcript"):
            way_out = f"the rows' genes with {option('platform')}"
        raise NotComputableError(
            f"No gene set can be scored in {source}. The first, {listing([name])}, lists "
            f"{listing(sets[name], 3) or 'nothing'}, and {why}; the data have {listing(genes, 3)}. Give {way_out}."
        )
    notes = [
        Note("sets-not-scored", f"No scores for {listing(names)}: {why}.")
        for number, why in enumerate(reasons)
        if len(names := coverage["set"][reason == number])
    ]
    if len(thin := coverage["set"][usable & (coverage["coverage"] < _THIN)]):
        told = f"{count(len(thin), 'set')} had under half of their genes in {source}: {listing(thin, 3)}."
        notes.append(caution("sets-half-missing", told))
    return FoundSets(membership(matched.members, genes), fewest, usable, coverage, tuple(notes))
