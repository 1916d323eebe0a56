"""A new ``.h5ad`` file that holds the data with their scores. The user's own file is only ever read."""

import shutil
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from emtscope.cohort.anndata_facts import to_anndata
from emtscope.cohort.model import Dataset
from emtscope.core.options import SampleOptions
from emtscope.tables.table import make_unique

if TYPE_CHECKING:
    from anndata import AnnData

SCORED_COPY = "scored.h5ad"


def what_to_copy(data: object, cohort: Dataset, options: SampleOptions) -> Path | Dataset:
    """Give the ``.h5ad`` file whose rows were scored, or else the data as they were read."""
    first, *more = data if isinstance(data, list | tuple) else [data]
    if isinstance(first, str | Path) and not more and cohort.facts.format == ".h5ad" and not options.get("pseudobulk"):
        return Path(first).resolve()
    return cohort


def write_scored_copy(original: Path | Dataset, add_scores: "Callable[[AnnData], None]", path: Path) -> None:
    """Write the copy. That of a file keeps all else as it is, and its matrices never enter memory."""
    import h5py
    from anndata import AnnData
    from anndata.io import read_elem, write_elem

    # Of repeated names and old encodings, which are the file's own.
    with warnings.catch_warnings(action="ignore"):
        if not isinstance(original, Path):
            add_scores(data := to_anndata(original))
            data.obs = _storable(data.obs)
            data.write_h5ad(path)
            return
        shutil.copyfile(original, path)
        with h5py.File(path, "r+") as file:
            obs = file["obs"]
            add_scores(data := AnnData(obs=pd.DataFrame(index=read_elem(obs).index.astype(str))))
            added = _storable(data.obs)
            for name, column in added.items():
                write_elem(obs, name, column.array if column.dtype == "category" else column.to_numpy())
            obs.attrs["column-order"] = list(dict.fromkeys([*obs.attrs["column-order"], *added]))


def _storable(table: pd.DataFrame) -> pd.DataFrame:
    """HDF5 takes a slash for a folder, and has no gaps in text."""
    table = table.set_axis(make_unique([str(name).replace("/", "_") for name in table]), axis=1)
    texts = [name for name in table if table[name].dtype == object]
    return table.assign(**{name: table[name].map(str, na_action="ignore").astype("category") for name in texts})
