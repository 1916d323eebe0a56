"""HDF5 files: AnnData's and Cell Ranger's are read, and the others named."""

import re
from dataclasses import replace
from pathlib import Path

from emtscope.core.errors import InputError
from emtscope.io.expression.matrix import Matrix, Request
from emtscope.io.expression.single_cell.h5ad import read_h5ad
from emtscope.io.expression.single_cell.tenx import is_tenx_h5, read_tenx_h5

SIGN = re.compile(rb"\x89HDF")
_OTHER_HDF5 = {
    "mod": "a MuData (.h5mu) file. Save its RNA part as .h5ad: mdata['rna'].write('rna.h5ad')",
    "row_attrs": "a loom file. Read it with anndata, and save it as .h5ad",
    "assays": "an h5Seurat file. Convert it to .h5ad with SeuratDisk",
    "est_counts": "kallisto's HDF5 file. Give the abundance.tsv beside it",
}


def read_hdf5(path: Path, request: Request) -> Matrix:
    """Tell the kind of file by its groups, and read it."""
    import h5py

    with path.open("rb") as plain:
        if plain.read(2) == b"\x1f\x8b":
            raise InputError(f"{path} is a gzipped HDF5 file, which cannot be read in parts. Unpack it first.")
    try:
        # An .h5ad stays open for as long as its matrix is in use.
        file = h5py.File(path, "r")
        if "obs" in file and "var" in file and "mod" not in file:
            return replace(read_h5ad(str(path), file, request), files=(path,))
        with file:
            if is_tenx_h5(file):
                return read_tenx_h5(path, file)
            kind = next((kind for group, kind in _OTHER_HDF5.items() if group in file), None)
    except InputError:
        raise
    except Exception as error:
        # h5py and anndata raise nearly every built-in kind of error on a damaged file.
        raise InputError(
            f"{path} is a truncated or damaged HDF5 file ({error}). Download or write it again."
        ) from error
    kind = kind or "an HDF5 file, but neither AnnData (.h5ad) nor Cell Ranger's. Save it as .h5ad"
    raise InputError(f"{path} is {kind}.")
