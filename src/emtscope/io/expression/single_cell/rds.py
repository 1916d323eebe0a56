"""Seurat, SingleCellExperiment and SummarizedExperiment objects, and plain matrices, as R saves them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.io.expression.matrix import Matrix, Request
from emtscope.io.expression.single_cell.embeddings import embeddings_of
from emtscope.io.expression.single_cell.h5ad import from_slots
from emtscope.io.expression.table.delimited import from_frame

if TYPE_CHECKING:
    from emtscope.io.r_objects import RValue

# The start of a file shows nothing of what bzip2 or xz packed.
SIGN = re.compile(rb"(RDX\d\n)?X\n\x00\x00\x00[\x02\x03]|BZh\d|\xfd7zXZ")
_MEASURED_ASSAYS = ("RNA", "originalexp", "Spatial", "Xenium", "Nanostring", "Vizgen")
_PREFERRED = ("counts", "unstranded", "data", "logcounts", "normcounts")
_PART_OF_LAYER = re.compile(r"(counts|data|scale\.data)(\..+)?")


class _Layer(NamedTuple):
    """Cells by genes, with the names of both."""

    values: Any
    cells: list[str]
    genes: list[str]


class _Content(NamedTuple):
    """What an object holds. Its ``layers`` are unpacked only when called, and the first is the one to read."""

    kind: str
    layers: Mapping[str, Callable[[], _Layer]]
    cells: pd.DataFrame
    genes: pd.DataFrame
    maps: Mapping[str, pd.DataFrame]


def read_rds(path: Path, request: Request) -> Matrix:
    """Read the counts, or the layer that is named, with the cells' metadata and embeddings."""
    from emtscope.io.r_objects import damaged, read_r_objects

    objects = read_r_objects(path)
    try:
        held = _the_one(path, objects)
        if "data.frame" in held.classes:
            matrix = replace(from_frame(held.frame, request.orientation, request.units), format="R data frame")
        else:
            content = _seurat(held) if _is_seurat(held) else _experiment(held) if held @ "assays" else _plain(held)
            matrix = _as_matrix(str(path), content, request)
    except InputError:
        raise
    except _UnreadMatrixError as error:
        raise InputError(
            f"{path} holds its values as a {shorten(error)}, which is not read; such a matrix may be stored in other "
            "files. In R, convert it with as(x, 'dgCMatrix'), and save the object again."
        ) from None
    except (ValueError, IndexError, KeyError, TypeError, AttributeError) as error:
        raise damaged(path) from error
    return replace(matrix, source=str(path), files=(path,))


class _UnreadMatrixError(Exception):
    """Its argument is the matrix's class."""


def _the_one(path: Path, objects: Mapping[str, "RValue"]) -> "RValue":
    """Choose the only object that can hold expression; beside a Seurat object or an experiment, tables do not count."""
    found = {name: held for name, held in objects.items() if held @ "assays"} or {
        name: held for name, held in objects.items() if held @ "Dim" or held.array.ndim == 2 or held @ "row.names"
    }
    if len(found) == 1:
        return next(iter(found.values()))
    if found:
        raise InputError(f"{path} holds several objects ({listing(found)}). Save the one that you mean with saveRDS().")
    kinds = [(held.classes or ["list" if held.members else "vector"])[0] for held in objects.values()]
    if "seurat" in kinds:
        raise InputError(f"{path} was made by Seurat 2. In R, run UpdateSeuratObject() on it, and save it again.")
    raise InputError(
        f"{path} holds an R {listing(kinds, 3) or 'workspace without objects'}, where a Seurat object, a "
        "SingleCellExperiment, a SummarizedExperiment or a matrix is needed. Save one of those with saveRDS()."
    )


def _as_matrix(name: str, content: _Content, request: Request) -> Matrix:
    layers = content.layers
    if not layers:
        raise InputError(f"{name} is a {content.kind} without expression values. Save it again with its counts.")
    if (key := request.layer or next(iter(layers))) not in layers:
        raise InputError(f"{name} has no layer '{shorten(key)}'. It has {listing(layers, 12)}.")
    values, cells, genes = layers[key]()
    if request.orientation == "samples-in-rows" and content.kind == "R matrix":
        values, cells, genes = values.T, genes, cells
    if not genes:
        raise InputError(f"{name} does not name its genes. In R, set its rownames(), and save it again.")
    cells = cells or [str(number) for number in range(1, values.shape[0] + 1)]
    obs, var = _rows(content.cells, cells), _rows(content.genes, genes)
    matrix = from_slots(name, content.kind, {key: (values, var)}, obs, request._replace(layer=key))
    said = f"The values are those of '{key}', among {listing(layers, 8)}; {option('layer')} chooses another."
    maps = embeddings_of({label: _rows(points, cells) for label, points in content.maps.items()}, len(cells))
    notes = (Note("layer", said),) if len(layers) > 1 else ()
    orientation = request.orientation if request.orientation and content.kind == "R matrix" else "genes-in-rows"
    return replace(matrix, embeddings=maps, notes=notes, orientation=orientation)


def _rows(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Give the rows of these names; a table without names of its own is in their order."""
    if table.index.tolist() == names or (isinstance(table.index, pd.RangeIndex) and len(table) == len(names)):
        return table.set_axis(names)
    return table[~table.index.duplicated()].reindex(names)


def _layer(matrix: "RValue", cells: list[str] | None = None, genes: list[str] | None = None) -> _Layer:
    """Turn R's genes by cells, which costs nothing since R stores a matrix by columns."""
    from scipy import sparse

    own = [names.texts for names in (matrix @ "Dimnames" or matrix @ "dimnames").members.values()] or [[], []]
    shape, kind = tuple((matrix @ "Dim").array.astype(int)[::-1]), "".join(matrix.classes[:1])
    x, i, j, p = ((matrix @ slot).array for slot in "xijp")
    if kind in ("dgCMatrix", "dgRMatrix"):
        values = sparse.csr_array((x, i, p), shape) if kind == "dgCMatrix" else sparse.csc_array((x, j, p), shape)
        values.check_format()
    elif kind == "dgTMatrix":
        values = sparse.csr_array((x, (j, i)), shape)
    elif kind == "dgeMatrix":
        values = x.reshape(shape)
    elif (values := matrix.array.T).ndim != 2 or values.dtype.kind not in "fi":
        raise _UnreadMatrixError(kind or "matrix of text")
    return _Layer(values, cells or own[1], genes or own[0])


def _is_filled(matrix: "RValue") -> bool:
    return bool(matrix) and 0 not in (matrix @ "Dim" or matrix @ "dim").array


def _best_first(layers: Mapping[str, Callable[[], _Layer]]) -> dict[str, Callable[[], _Layer]]:
    return {name: layers[name] for name in (*_PREFERRED, *layers) if name in layers}


def _plain(matrix: "RValue") -> _Content:
    return _Content("R matrix", {"matrix": partial(_layer, matrix)}, pd.DataFrame(), pd.DataFrame(), {})


def _is_seurat(held: "RValue") -> bool:
    return bool(held @ "active.assay")


def _seurat(held: "RValue") -> _Content:
    """Prefer the assay that was measured to the active one, which may be integrated or corrected."""
    assays, layers = (held @ "assays").members, dict[str, Callable[[], _Layer]]()
    order = [
        name for name in dict.fromkeys([*_MEASURED_ASSAYS, *(held @ "active.assay").texts, *assays]) if name in assays
    ]
    for assay in order:
        own = _best_first(_seurat_layers(assays[assay]))
        layers |= {f"{assay}/{name}" if layers else name: unpack for name, unpack in own.items()}
    cells, identity = (held @ "meta.data").frame, held @ "active.ident"
    if "ident" not in cells and len(levels := (identity @ "levels").texts) > 1:
        codes = pd.Series(np.nan_to_num(identity.array).astype(int) - 1, (identity @ "names").texts or cells.index)
        cells["ident"] = pd.Categorical.from_codes(codes.reindex(cells.index, fill_value=-1), levels)
    maps = {name: _points(reduction @ "cell.embeddings") for name, reduction in (held @ "reductions").members.items()}
    if sections := [points for image in (held @ "images").members.values() if len(points := _places(image))]:
        maps["spatial"] = pd.concat(sections)
    genes = (assays[order[0]] @ "meta.features" or assays[order[0]] @ "meta.data").frame if order else pd.DataFrame()
    return _Content("Seurat object", layers, cells, genes, maps)


def _seurat_layers(assay: "RValue") -> dict[str, Callable[[], _Layer]]:
    if not assay @ "layers":
        slots = {name: assay @ name for name in ("counts", "data", "scale.data")}
        return {name: partial(_layer, matrix) for name, matrix in slots.items() if _is_filled(matrix)}
    # Seurat 5 keeps the samples of a merged object apart, as counts.1, counts.2 and so on.
    parts: dict[str, list[str]] = {}
    for name in (assay @ "layers").members:
        parts.setdefault(found[1] if (found := _PART_OF_LAYER.fullmatch(name)) else name, []).append(name)
    return {name: partial(_joined, assay, [name] if name in own else own) for name, own in parts.items()}


def _joined(assay: "RValue", names: list[str]) -> _Layer:
    """Stack layers as JoinLayers does, in the assay's order: a gene that a sample's layer lacks was not seen in it."""
    from scipy import sparse

    cells, genes = (pd.DataFrame(marks.array, *(labels.texts for labels in (marks @ "dimnames").members.values()))
                    for marks in (assay @ "cells", assay @ "features"))  # fmt: skip
    parts = [
        _layer((assay @ "layers")[name], cells.index[cells[name]].tolist(), genes.index[genes[name]].tolist())
        for name in names
    ]
    if len(parts) == 1:
        return parts[0]
    held, blocks = genes.index[genes[names].any(axis=1)], []
    for values, own_cells, own_genes in parts:
        block = sparse.csr_array(values)
        columns = held.get_indexer(own_genes).astype(block.indices.dtype)[block.indices]
        blocks.append(sparse.csr_array((block.data, columns, block.indptr), (len(own_cells), len(held))))
    stacked = pd.Index([cell for part in parts for cell in part.cells])
    # A cell that is in two layers is read from the first.
    order = np.unique(cells.index.get_indexer(stacked), return_index=True)[1]
    return _Layer(sparse.vstack(blocks, format="csr")[order], stacked[order].tolist(), held.tolist())


def _points(matrix: "RValue", names: list[str] | None = None) -> pd.DataFrame:
    if matrix @ "row.names":
        return matrix.frame
    own = next((labels.texts for labels in (matrix @ "dimnames").members.values()), None)
    return pd.DataFrame(matrix.array if matrix.array.ndim == 2 else None, names or own or None)


def _places(image: "RValue") -> pd.DataFrame:
    """Give where the spots or cells lie in one of a Seurat object's images."""
    if centroids := (image @ "boundaries")["centroids"]:
        return _points(centroids @ "coords", (centroids @ "cells").texts)
    table = (image @ "coordinates").frame
    table = table[["imagecol", "imagerow"] if "imagecol" in table else table.columns.intersection(["x", "y"])]
    return table.astype(float).set_axis(range(table.shape[1]), axis=1)


def _experiment(held: "RValue") -> _Content:
    """Read Bioconductor's classes, whose assays need not repeat the names of the genes and cells."""
    ranges, internal, cells = held @ "rowRanges", held @ "int_colData", (held @ "colData").frame
    genes = (held @ "NAMES" or ranges @ "partitioning" @ "NAMES" or ranges @ "ranges" @ "NAMES").texts
    names, assays = (held @ "colData" @ "rownames").texts, held @ "assays"
    matrices = (assays @ "data" or assays[".->data"] or assays["data"]).members
    layers = {name: partial(_layer, matrix, names, genes) for name, matrix in matrices.items() if _is_filled(matrix)}
    stored = (internal["reducedDims"] or held @ "reducedDims").members | {"spatial": internal["spatialCoords"]}
    maps = {name: _points(points).reset_index(drop=True) for name, points in stored.items() if points}
    described = (ranges @ "elementMetadata" or held @ "elementMetadata").frame
    return _Content("".join(held.classes[:1]), _best_first(layers), cells, described, maps)
