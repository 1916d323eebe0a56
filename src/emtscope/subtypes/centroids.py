"""Centroids of the consensus molecular subtypes, by gene."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, numbers
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.genes.identifiers import gene_likeness, kind_of
from emtscope.genes.resolve import resolve
from emtscope.subtypes.centroid_files import published_centroids, read_centroids
from emtscope.tables.cell_text import name_key

SUBTYPES = ("CMS1", "CMS2", "CMS3", "CMS4")


@dataclass(frozen=True)
class Centroids:
    """``values`` are ``genes`` by platforms by the four subtypes, and NaN where a platform lacks a gene."""

    genes: pd.Index
    values: np.ndarray


def load_centroids(source: str | Path | pd.DataFrame | None) -> Centroids:
    """Read a file or a DataFrame whose columns end in CMS1 to CMS4; None stands for the published centroids."""
    if isinstance(source, pd.DataFrame):
        name, table = "the table of centroids", source.rename(columns=str).reset_index(names="row_name")
    else:
        path = published_centroids() if source is None else Path(source)
        name, table = str(path), read_centroids(path)
    platforms: dict[str, dict[str, str]] = {}
    for column in table:
        if found := re.fullmatch(r"(.*)(cms[1-4])", name_key(column)):
            platforms.setdefault(found[1], {})[found[2].upper()] = column
    columns = [held.get(subtype) for held in platforms.values() for subtype in SUBTYPES]
    # Entrez identifiers, which the original matches by, come before symbols.
    others = sorted((column for column in table if column not in columns), key=lambda c: "entrez" not in name_key(c))
    ids = next((ids for c in others if gene_likeness(ids := cells_of(table[c]).fillna("").tolist()) > 0.3), None)
    if not columns or None in columns or ids is None:
        raise InputError(
            f"{name} holds no CMS centroids: it needs a column of genes and, for each platform, four named "
            f"CMS1 to CMS4. Its columns are {listing(table.columns, 8)}. Leave out {option('centroids')} for the "
            "published ones."
        )
    try:
        values = np.column_stack([numbers(table, str(column)) for column in columns])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    genes = resolve(ids, kind_of(ids))["gene"].to_numpy()
    by_gene = pd.DataFrame(values, genes)[genes != ""].groupby(level=0).mean()
    return Centroids(by_gene.index, by_gene.to_numpy().reshape(len(by_gene), len(platforms), len(SUBTYPES)))
