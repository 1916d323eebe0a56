"""AnnData, as an ``.h5ad`` file or an object. The matrix stays where it is until it is walked."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.single_cell.embeddings import embeddings_of
from emtscope.io.expression.single_cell.tiles import DEEPEST_CELL, Tiles
from emtscope.io.expression.table.delimited import described_features

_COUNT_LAYER = re.compile(r"(raw_?|umi_?)?counts?", re.IGNORECASE)
_FEWEST_CELLS = 50


def read_h5ad(name: str, file: Any, request: Request) -> Matrix:
    """Read an open HDF5 file."""
    import h5py
    from anndata.io import read_elem, sparse_dataset

    def array(node: Any) -> Any:
        return node if isinstance(node, h5py.Dataset) else sparse_dataset(node)

    with warnings.catch_warnings():
        # Of old encodings, which it reads all the same.
        warnings.simplefilter("ignore")
        arrays = {"X": array(file["X"])} if "X" in file else {}
        arrays |= {key: array(node) for key, node in file.get("layers", {}).items()}
        for values in arrays.values():
            limits.check_size(name, values.shape[0], limits.ROWS, "cells")
            limits.check_size(name, values.shape[1], limits.FEATURES, "features")
        var, obs = read_elem(file["var"]), read_elem(file["obs"])
        slots = {key: (values, var) for key, values in arrays.items()}
        if "raw/X" in file:
            slots["raw"] = (array(file["raw/X"]), _as_frame(read_elem(file["raw/var"])))
        stored = file["obsm"].items() if isinstance(file.get("obsm"), h5py.Group) else ()
        obsm = {key: read_elem(node) if "column-order" in node.attrs else node for key, node in stored}
    if not isinstance(obs, pd.DataFrame):
        raise InputError(f"{name} was written by anndata 0.6 or older. Read it with anndata and write it again.")
    return replace(from_slots(name, ".h5ad", slots, obs, request), embeddings=embeddings_of(obsm, len(obs)))


def _is_smooth(cells: np.ndarray) -> bool:
    """Counts, however they were scaled, have many genes at a cell's least value; imputed values have not."""
    least = np.where(cells > 0, cells, np.inf).min(axis=1, keepdims=True)
    return bool(np.median((cells == least).sum(axis=1)) < 2)


def _as_frame(table: Any) -> pd.DataFrame:
    """SeuratDisk does not mark the genes of 'raw' as a table, so they are read as a dict of columns."""
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(table).set_index("_index")


def from_anndata(data: Any, request: Request) -> Matrix:
    """Read an AnnData, in memory or backed, without changing it."""
    slots = {} if data.X is None else {"X": (data.X, data.var)}
    slots |= {key: (values, data.var) for key, values in data.layers.items() if key is not None}
    if data.raw is not None:
        slots["raw"] = (data.raw.X, data.raw.var)
    matrix = from_slots("the AnnData", "AnnData", slots, data.obs, request)
    return replace(matrix, embeddings=embeddings_of(data.obsm, data.n_obs))


def from_slots(
    name: str, format_name: str, slots: Mapping[str, tuple[Any, pd.DataFrame]], obs: pd.DataFrame, request: Request
) -> Matrix:
    """Take the named slot; else, of X, a layer of counts and raw, the one with the most genes that is not scaled."""
    if (layer := request.layer) is not None and layer not in slots:
        raise InputError(f"{name} has no layer '{layer}'. It has {listing(slots, 12)}.")
    usual = [key for key in slots if key in ("X", "raw") or _COUNT_LAYER.fullmatch(key)]
    if not (candidates := [key for key in ([layer] if layer else usual) if 0 not in slots[key][0].shape]):
        raise InputError(f"{name} holds no expression values in X. Name one of its layers with {option('layer')}.")
    candidates.sort(key=lambda key: (-len(slots[key][1]), not (request.prefer_counts and _COUNT_LAYER.fullmatch(key))))
    previews: dict[str, np.ndarray] = {}
    for key in candidates:
        if slots[key][0].shape != (len(obs), len(slots[key][1])):
            raise InputError(f"{name} is damaged: the shape of '{key}' is not that of its cells and genes.")
        previews[key] = Tiles(name, slots[key][0]).preview()
        if not (previews[key] < 0).any():
            break
    else:
        key = candidates[0]
    counts = next((name for name in candidates if _COUNT_LAYER.fullmatch(name)), key)
    if (
        counts != key
        and len(obs) >= _FEWEST_CELLS
        and len(slots[counts][1]) >= len(slots[key][1])
        and _is_smooth(previews[key])
    ):
        previews[counts] = Tiles(name, slots[counts][0]).preview()
        key = counts if np.median(previews[counts].sum(axis=1)) < DEEPEST_CELL else key
    values, var = slots[key]
    said = f"The values are those of '{key}', among {listing(slots, 8)}; {option('layer')} chooses another."
    notes = (Note("layer", said),) if len(slots) > 1 else ()
    if key == "raw" and layer is None and "X" in candidates:
        genes = len(slots["X"][1])
        why = f"has only {genes:,} of its {len(var):,} genes" if genes < len(var) else "is scaled, with negative values"
        said = (
            f"The values are those of 'raw', since X {why}. What was done to X alone, such as a correction for batch, "
            f"is not in them. Give {option('layer', 'raw')} if that is what you want, or name another of "
            f"{listing(slots, 8)}."
        )
        notes = (caution("raw-chosen", said),)
    samples = obs.set_axis(named(obs.index.astype(str), "sample").index)
    features = described_features(var.index.astype(str), var.astype(object).where(var.notna(), "").astype(str))
    return Matrix(
        name, format_name, previews[key], samples, features, "samples-in-rows", notes=notes, tiles=Tiles(name, values)
    )
