"""Put the samples of several files into one matrix."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.errors import InputError
from emtscope.genes.identifiers import bare, kind_of
from emtscope.io import limits
from emtscope.io.matrix import Matrix, named
from emtscope.io.one_sample import name_from_file
from emtscope.io.table import make_unique
from emtscope.io.tiles import Tiles
from emtscope.wording import count, listing


def merge(matrices: Iterable[Matrix]) -> Matrix:
    """Line features up by identifier. One that a file lacks is missing for its samples, never zero."""
    parts: list[Matrix] = []
    dense_samples = 0
    for matrix in matrices:
        if parts and matrix.features.index.equals(parts[0].features.index):
            # Hundreds of files list the same genes; one copy of their names is enough.
            lengths = {"length": matrix.features["length"].to_numpy()} if "length" in matrix.features else {}
            matrix = replace(matrix, features=parts[0].features.assign(**lengths) if lengths else parts[0].features)
        parts.append(matrix)
        dense_samples += len(matrix.samples) if matrix.tiles is None else 0
        limits.check_size("This set of files", dense_samples * len(parts[0].features), limits.DENSE_VALUES, "values")
    first = parts[0]
    if len(parts) == 1:
        return first
    for what, kinds in (("units", {p.units for p in parts}), ("platforms", {p.platform for p in parts})):
        if len(kinds - {None, ""}) > 1:
            raise InputError(
                f"The files have different {what} ({listing(sorted(map(str, kinds)))}). Analyse them apart."
            )
    if all(part.samples.index.tolist() == first.samples.index[:1].tolist() for part in parts):
        # Every file heads its one column alike, with a word such as 'count'.
        parts = [
            replace(part, samples=part.samples.set_axis(named([name_from_file(part.source)], "sample").index))
            for part in parts
        ]
    merged = replace(
        first,
        source=f"{first.source} and {count(len(parts) - 1, 'more file')}",
        samples=pd.concat([part.samples for part in parts]),
        units=first.units if all(part.units for part in parts) else None,
        scale=first.scale if all(part.scale for part in parts) else None,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        files=tuple(path for part in parts for path in part.files),
    )
    aligned = all(part.features.index.equals(first.features.index) for part in parts)
    if any(part.tiles is not None for part in parts):
        return _stacked_cells(merged, parts, aligned)
    if aligned:
        features = first.features
        if all("length" in part.features for part in parts):
            features = features.assign(length=np.mean([part.features["length"] for part in parts], axis=0))
        return replace(merged, values=np.vstack([part.values for part in parts]), features=features)
    return _lined_up(merged, parts)


def _lined_up(merged: Matrix, parts: list[Matrix]) -> Matrix:
    keyed = []
    for part in parts:
        ids = part.features.index.tolist()
        kind = kind_of(ids)
        keyed.append(pd.Index(make_unique([bare(name, kind) for name in ids])))
    keys = keyed[0].append(keyed[1:])
    union = keys.unique()
    values, row = np.full((len(merged.samples), len(union)), np.nan), 0
    for part, own in zip(parts, keyed, strict=True):
        if not own.isin(keyed[0]).mean() > 0.1:
            raise InputError(
                f"{part.source} has other features ({listing(own, 3)}) than {parts[0].source} "
                f"({listing(keyed[0], 3)}). Convert each to gene symbols first, or analyse them apart."
            )
        values[row : row + len(part.samples), union.get_indexer(own)] = part.values
        row += len(part.samples)
    features = pd.concat([part.features for part in parts])[~keys.duplicated()]
    features = features.fillna({column: "" for column in features if column != "length"})
    lacking = len(union) - (keys.value_counts() == len(parts)).sum()
    notes = (f"Some files lack {count(lacking, 'feature')}, which are missing for their samples.",) if lacking else ()
    return replace(merged, values=values, features=features, notes=merged.notes + notes)


def _stacked_cells(merged: Matrix, parts: list[Matrix], aligned: bool) -> Matrix:
    from scipy import sparse

    if not aligned or not all(part.format.startswith("10x") for part in parts):
        raise InputError(
            "Only 10x runs with the same features can be read together. Combine others into one .h5ad first."
        )
    runs = make_unique([_run_name(part) for part in parts])
    run = np.repeat(runs, [len(part.samples) for part in parts])
    samples = merged.samples.assign(run=run).set_axis(pd.Index(run + ":" + merged.samples.index, name="sample"))
    counts = sparse.vstack([part.tiles.array for part in parts if part.tiles is not None], format="csr")
    return replace(merged, samples=samples, tiles=Tiles(merged.source, counts))


def _run_name(part: Matrix) -> str:
    """Take the last part of the path that Cell Ranger did not name."""
    names = (
        re.sub(
            r"(?i)[._-]?((filtered|raw)_(feature|gene)_bc_matri\w+|matrix\.mtx|^outs$)?(\.h5)?$",
            "",
            name_from_file(name),
        )
        for name in reversed(part.files[0].absolute().parts)
    )
    return next(filter(None, names), "run")
