"""Put the samples of several files into one matrix."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.file_names import file_name
from emtscope.core.notes import Note
from emtscope.core.wording import count, listing
from emtscope.genes.identifiers import bare, kind_of
from emtscope.io.expression.matrix import Matrix, named
from emtscope.io.expression.per_sample.one_sample import name_from_file
from emtscope.io.expression.single_cell.tenx import run_of
from emtscope.io.expression.single_cell.tiles import Tiles
from emtscope.tables.table import make_unique

FILE_COLUMN = "expression_file"
"""Says which table a sample is from, where several tables were read."""
_FEWEST_TO_MATCH = 50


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
                f"The files have different {what} ({listing(sorted(map(str, kinds)))}). Analyse them separately."
            )
    if any(part.tiles is not None for part in parts):
        return _stacked_cells(parts)
    parts = _with_origins(parts)
    merged = _together(parts)
    if all(part.features.index.equals(first.features.index) for part in parts):
        features = first.features
        if all("length" in part.features for part in parts):
            features = features.assign(length=np.mean([part.features["length"] for part in parts], axis=0))
        return replace(merged, values=np.vstack([part.values for part in parts]), features=features)
    return _lined_up(merged, parts)


def _with_origins(parts: list[Matrix]) -> list[Matrix]:
    """Name single samples after their files where nothing else tells them apart, and mark the samples of tables."""
    if sum(len(part.samples) > 1 for part in parts) > 1:
        said = f"The {len(parts):,} files are analysed as one cohort; the column '{FILE_COLUMN}' tells them apart."
        parts = [part.noting(Note("files-merged", said)) for part in parts]
        return [replace(part, samples=part.samples.assign(**{FILE_COLUMN: file_name(part.source)})) for part in parts]
    if not all(part.samples.index.tolist() == parts[0].samples.index[:1].tolist() for part in parts):
        return parts
    names = [name_from_file(part.source) for part in parts]
    names = names if len(set(names)) > 1 else _own_parts([Path(part.source).absolute().parent for part in parts])
    return [
        replace(part, samples=part.samples.set_axis(named([name], "sample").index))
        for part, name in zip(parts, names, strict=True)
    ]


def _own_parts(paths: list[Path]) -> list[str]:
    """Name each path by its last part, passing over the parts in which they all end."""
    for back in range(1, min(len(path.parts) for path in paths) + 1):
        if len(set(names := [path.parts[-back] for path in paths])) > 1:
            return make_unique(names)
    return make_unique([path.name for path in paths])


def _together(parts: list[Matrix]) -> Matrix:
    """Give what the parts have in common, with all their samples and the first one's values."""
    first = parts[0]
    return replace(
        first,
        source=f"{first.source} and {count(len(parts) - 1, 'more file')}",
        samples=pd.concat([part.samples for part in parts]),
        units=first.units if all(part.units for part in parts) else None,
        scale=first.scale if all(part.scale for part in parts) else None,
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        files=tuple(path for part in parts for path in part.files),
    )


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
        if not own.isin(keyed[0]).sum() > 0.1 * min(len(own), len(keyed[0])):
            raise InputError(
                f"{part.source} has different identifiers ({listing(own, 3)}) from {parts[0].source} "
                f"({listing(keyed[0], 3)}). Convert each to gene symbols first, or analyse them separately."
            )
        values[row : row + len(part.samples), union.get_indexer(own)] = part.values
        row += len(part.samples)
    features = pd.concat([part.features for part in parts])[~keys.duplicated()]
    features = features.fillna({column: "" for column in features if column != "length"})
    if lacking := len(union) - (keys.value_counts() == len(parts)).sum():
        said = f"Some files lack {count(lacking, 'feature')}, which are missing for their samples."
        merged = merged.noting(Note("features-lacking", said))
    return replace(merged, values=values, features=features)


def _stacked_cells(parts: list[Matrix]) -> Matrix:
    from scipy import sparse

    if not all(part.format.startswith("10x") and part.features.index.equals(parts[0].features.index) for part in parts):
        raise InputError(
            "Only 10x runs with the same features can be read together. Combine others into one .h5ad first."
        )
    by_run: dict[Path, Matrix] = {}
    for part in parts:
        if (kept := by_run.setdefault(run_of(part.files[0]), part)) is not part:
            read, left = ("/".join(each.files[0].parts[-3:]) for each in (kept, part))
            said = f"{left} counts the cells of {read} again, and was left out. To read it, name it alone."
            by_run[run_of(part.files[0])] = kept.noting(Note("same-run", said))
    if len(parts := list(by_run.values())) == 1:
        return parts[0]
    _refuse_same_cells(parts)
    merged, run = _together(parts), np.repeat(_own_parts(list(by_run)), [len(part.samples) for part in parts])
    samples = merged.samples.assign(run=run).set_axis(pd.Index(run + ":" + merged.samples.index, name="sample"))
    counts = sparse.vstack([part.tiles.array for part in parts if part.tiles is not None], format="csr")
    shared = [name for name in merged.embeddings if all(name in part.embeddings for part in parts)]
    embeddings = {name: np.vstack([part.embeddings[name] for part in parts]) for name in shared}
    return replace(merged, samples=samples, tiles=Tiles(merged.source, counts), embeddings=embeddings)


def _refuse_same_cells(parts: list[Matrix]) -> None:
    """Runs share barcodes by chance, but a shared barcode then has unrelated numbers of molecules."""
    depths = {}
    for part in parts:
        assert part.tiles is not None
        depth = pd.Series(np.asarray(part.tiles.array.sum(axis=1)).ravel(), part.samples.index)
        depths[part.source] = depth[(depth > depth.max() / 100) & ~depth.index.duplicated()]
    for (first, a), (second, b) in combinations(depths.items(), 2):
        shared = a.index.intersection(b.index)
        if len(shared) < max(_FEWEST_TO_MATCH, min(len(a), len(b)) / 2):
            continue
        if min(a[shared].std(), b[shared].std()) > 0 and a[shared].corr(b[shared]) > 0.9:
            raise InputError(
                f"{first} and {second} hold the same cells: {len(shared):,} barcodes are in both, with similar "
                "numbers of molecules. Name only one of them."
            )
