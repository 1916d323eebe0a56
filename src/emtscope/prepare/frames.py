"""Cohorts from and to the objects that Python users hold: DataFrames and AnnData."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from emtscope.cohort import Cohort, Facts
from emtscope.errors import InputError
from emtscope.io.delimited import from_frame, tidy
from emtscope.io.matrix import Matrix, named
from emtscope.io.table import make_unique
from emtscope.prepare.columns import typed
from emtscope.prepare.expression import prepare
from emtscope.prepare.features import Identified
from emtscope.prepare.options import InputOptions, check_options

if TYPE_CHECKING:
    from anndata import AnnData

Expression: TypeAlias = "AnnData | pd.DataFrame | Cohort"
_UNS_KEY = "emtscope"
_GENE_COLUMNS = ["gene", "match", "candidates"]


def as_cohort(data: Expression, options: InputOptions) -> Cohort:
    """Understand a DataFrame, in either orientation, or an AnnData. The caller's object is never changed."""
    check_options(options)
    if isinstance(data, Cohort):
        return data
    if isinstance(data, pd.DataFrame):
        return prepare(from_frame(data, options.get("orientation")), options)
    if not hasattr(data, "obs_names"):
        raise InputError(
            f"Expected an AnnData or a DataFrame, not {type(data).__name__}. For a file, use read_expression()."
        )
    values = np.asarray(data.X.toarray() if hasattr(data.X, "toarray") else data.X, dtype=float)
    samples, features = data.obs.rename_axis("sample"), named(data.var_names, "feature")
    matrix = tidy(Matrix("the AnnData", "AnnData", values, samples, features, "samples-in-rows"))
    stored = dict(data.uns.get(_UNS_KEY, {}))
    if not stored or not set(_GENE_COLUMNS) <= set(data.var) or options.keys() & {"platform", "species", "keep_ids"}:
        return prepare(matrix, options)
    features = data.var.astype(dict.fromkeys(_GENE_COLUMNS, object))
    # Conclusions hold for any subset of the samples, but not once the values were transformed or genes dropped.
    if np.isin(_fingerprints(values), stored.pop("fingerprints")).all() and not any(options.values()):
        stored["notes"] = tuple(stored["notes"])
        return Cohort(values, matrix.samples, features, Facts(**stored))
    identified = Identified(features, stored["identifiers"], stored["species"])
    return prepare(replace(matrix, platform=stored["platform"]), options, identified)


def to_anndata(cohort: Cohort) -> "AnnData":
    """Give samples by features, with clinical columns in ``obs``, genes in ``var`` and the conclusions in ``uns``."""
    from anndata import AnnData

    facts: dict[str, Any] = asdict(cohort.facts)
    facts |= {"notes": list(cohort.facts.notes), "fingerprints": _fingerprints(cohort.values)}
    features = cohort.features.set_axis(pd.Index(make_unique(cohort.features.index.tolist()), name="feature"))
    samples = typed(cohort.samples).rename_axis(None)
    return AnnData(cohort.values, obs=samples, var=features, uns={_UNS_KEY: facts})


def _fingerprints(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=1).astype(np.float32)
