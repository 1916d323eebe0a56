"""Keep one species of a matrix that holds both human and mouse genes."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from emtscope.cohort.model import RAW_COUNTS, Cells, Cohort, rescaled, to_linear
from emtscope.core.choices import Species
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.genes.species import EITHER, HUMAN, MOUSE, species_of_rows, untagged
from emtscope.io.expression.matrix import Matrix

# A few human genes in a mouse table are transgenes.
_FEWEST_HUMAN = 0.05
# The share of reads that fall on the other species' genes by mistake lies below this.
_LEAST_SHARE = 0.01

_Data = TypeVar("_Data", Cohort, Cells)


@dataclass(frozen=True)
class SpeciesSplit:
    """The species that was kept, and the matrix as it was, with a mark on that species' features."""

    species: Species
    whole: Matrix
    kept: np.ndarray


def one_species(
    matrix: Matrix, species: Species | None, platform: pd.Series | None
) -> tuple[Matrix, SpeciesSplit | None]:
    """Take genomes' names off the identifiers; of two species keep the one asked for, or else the human genes."""
    features = matrix.features.copy()
    ids, tagged = untagged(features.index.tolist())
    features.index, signs = pd.Index(ids, name="feature", dtype=object), [tagged, species_of_rows(ids)]
    if "symbol" in features:
        features["symbol"], tagged = untagged(features["symbol"].tolist())
        signs += [tagged, species_of_rows(features["symbol"].tolist())]
    if platform is not None and matrix.units:
        signs.append(species_of_rows(platform.reindex(features.index.str.upper()).fillna("").tolist()))
    matrix = replace(matrix, features=features)
    rows = next((sign for sign in signs if (sign == HUMAN).sum() > _FEWEST_HUMAN * (sign == MOUSE).sum() > 0), None)
    if rows is None:
        return matrix, None
    species, other = ("mouse", "human") if species == "mouse" else ("human", "mouse")
    kept = np.isin(rows, (EITHER, MOUSE if species == "mouse" else HUMAN))
    said = (
        f"The data hold human and mouse genes, as a xenograft's do. The {count(kept.sum(), f'{species} feature')} were "
        f"read, and {(~kept).sum():,} others left out; {option('species', other)} reads the {other} ones."
    )
    tiles = None if matrix.tiles is None else replace(matrix.tiles, kept=kept)
    values = matrix.values.compress(kept, axis=1) if tiles is None else tiles.preview()
    one = replace(matrix, values=values, features=features[kept], tiles=tiles).noting(Note("two-species", said))
    return one, SpeciesSplit(species, matrix, kept)


def without_other_species(data: _Data, split: SpeciesSplit) -> _Data:
    """Leave out the cells of the other species, and blank the samples that hold next to nothing else."""
    facts, whole, species = data.facts, split.whole, split.species
    if facts.centred or facts.units == "array":
        return data
    sides = np.column_stack([split.kept, np.ones(len(split.kept))])
    sums = np.zeros((len(data.samples), 2))
    if whole.tiles is None:
        sums = np.nan_to_num(to_linear(whole.values, facts.scale), neginf=0) @ sides
    else:
        for rows, columns, block in whole.tiles:
            sums[rows] += block @ sides[columns]
    share = sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)
    foreign = share < (0.5 if isinstance(data, Cells) else _LEAST_SHARE)
    if foreign.all():
        raise InputError(
            f"{facts.source} has no {species} {facts.observation}s. Name the other species with {option('species')}."
        )
    if isinstance(data, Cells):
        note = Note(
            "other-species", f"Left out {count(foreign.sum(), 'cell')} whose molecules are mostly not {species}."
        )
        return replace(data, facts=facts.noting(note)).select(~foreign) if foreign.any() else data
    values, notes = np.where(foreign[:, None], np.nan, data.values), []
    if foreign.any():
        said = f"These samples are under 1% {species}, and were set to missing: {listing(data.samples.index[foreign])}."
        notes.append(caution("other-species", said))
    if facts.units not in RAW_COUNTS and np.allclose(sums[:, 1], 1e6, rtol=0.02):
        # Otherwise every gene would read lower in the samples with more of the other species.
        values = rescaled(values, facts.scale, 1 / np.maximum(share, _LEAST_SHARE))
        said = f"Both species together summed to a million, so the {species} genes were scaled to do so alone."
        notes.append(Note("species-rescaled", said))
    return replace(data, values=values, facts=facts.noting(*notes))
