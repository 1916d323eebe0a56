"""From whatever a user gives as expression and clinical data to a cohort."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from emtscope.clinical.join import join_tables
from emtscope.clinical.tables import Tables, named_tables
from emtscope.clinical.where import is_plain, matching_samples, subject_of
from emtscope.cohort import cells
from emtscope.cohort.anndata_facts import cohort_of_anndata
from emtscope.cohort.computed_columns import with_computed_columns
from emtscope.cohort.detect.batches import one_batch
from emtscope.cohort.detect.prepare import prepare
from emtscope.cohort.detect.sources import read_sources
from emtscope.cohort.model import Dataset
from emtscope.core.errors import InputError
from emtscope.core.options import SampleOptions
from emtscope.core.origin import note_input
from emtscope.io.expression.matrix import Request
from emtscope.io.expression.table.delimited import from_frame

if TYPE_CHECKING:
    from anndata import AnnData

Expression: TypeAlias = "str | Path | Sequence[str | Path] | AnnData | pd.DataFrame | pd.Series | Dataset"
Clinical: TypeAlias = "Tables | None"


def load_cohort(
    data: Expression,
    clinical: Clinical,
    options: SampleOptions,
    *,
    any_batches: bool = False,
    columns: Iterable[str | None] = (),
    scoring: Mapping[str, Any] | None = None,
) -> Dataset:
    """Read the expression data, join the clinical tables, choose samples and sum cells.

    The samples must be of one batch, unless the analysis takes each by itself and says so with ``any_batches``. They
    gain the genes and scores that the ``columns`` and the conditions name; ``scoring`` holds options of ``score``.
    """
    tables = named_tables(clinical)
    cohort = join_and_select(read_values(data, options), tables, options, scoring)
    cohort = cohort if any_batches else one_batch(cohort, pool=bool(options.get("pool")))
    return with_computed_columns(cohort, columns, scoring)


def read_values(data: Expression, options: SampleOptions) -> Dataset:
    """Read and understand the expression data alone. The caller's object is never changed."""
    summed = bool(options.get("pseudobulk"))
    request = Request(options.get("orientation"), options.get("units"), options.get("layer"), prefer_counts=summed)
    if isinstance(data, Dataset):
        return data
    if isinstance(data, pd.Series):
        data = data.to_frame("sample" if data.name is None else data.name)
    if isinstance(data, pd.DataFrame):
        return prepare(from_frame(data, request.orientation, request.units), options)
    if hasattr(data, "obs_names"):
        return cohort_of_anndata(data, options, request)
    paths: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(path, str | Path) for path in paths):
        raise InputError(f"Expression data must be paths, a DataFrame or an AnnData, not {type(data).__name__}.")
    cohort = prepare(*read_sources(list(map(Path, paths)), options, request))
    for file in cohort.facts.files:
        note_input(Path(file))
    return cohort


def join_and_select(
    cohort: Dataset,
    tables: Mapping[str, pd.DataFrame],
    options: SampleOptions,
    scoring: Mapping[str, Any] | None = None,
) -> Dataset:
    """Join clinical tables to the samples, keep those that meet the conditions, and sum cells into samples."""
    pseudobulk = options.get("pseudobulk", ())
    patient = options.get("patient") or next(iter(pseudobulk), None)
    samples, joined = join_tables(cohort.samples, tables, id=options.get("id"), patient=patient)
    cohort = replace(cohort, samples=samples, facts=cohort.facts.noting(*joined))
    # A score may depend on the other samples, so it is computed for those that the plain conditions leave.
    conditions = options.get("where", ())
    plain = [one for one in conditions if is_plain(samples, one)]
    later = [one for one in conditions if one not in plain]
    cohort = with_computed_columns(_selected(cohort, plain, patient), map(subject_of, later), scoring)
    cohort = _selected(cohort, later, patient)
    return cells.pseudobulk(with_computed_columns(cohort, pseudobulk, scoring), pseudobulk) if pseudobulk else cohort


def _selected(cohort: Dataset, conditions: Sequence[str], patient: str | None) -> Dataset:
    if not conditions:
        return cohort
    among = np.ones(len(cohort.samples), dtype=bool) if cohort.facts.single_cell else patient
    keep, kept = matching_samples(cohort.samples, conditions, among=among)
    return replace(cohort, facts=cohort.facts.noting(*kept)).select(keep)
