"""Reading files from Python."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from emtscope.clinical.columns import typed
from emtscope.cohort.frames import to_anndata
from emtscope.cohort.gene_matching import current_symbols
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.load import combine_tables, load_expression, load_tables, with_clinical
from emtscope.core.options import InputOptions, as_list

if TYPE_CHECKING:
    from anndata import AnnData

Paths = str | Path | Sequence[str | Path]


def read_expression(
    source: Paths,
    *,
    clinical: Paths = (),
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
    pseudobulk: Sequence[str] = (),
    **options: Unpack[InputOptions],
) -> "AnnData":
    """Read expression data as the commands do.

    Parameters
    ----------
    source
        What the commands take as ``EXPR``.
    clinical, id, patient
        Tables to join by identifier, the column that holds it, and the column that links a patient's samples.
    where
        Conditions that samples must meet, such as ``"stage=II,III"``.
    pseudobulk
        Columns by which single cells are summed into samples.
    **options
        ``units``, ``scale``, ``species`` and ``orientation`` override what is detected. ``platform`` is a table of
        probes and genes. ``keep_ids`` matches names as written. ``gene_lengths``, ``layer``, ``single_cell``,
        ``cdf``, ``quantile`` and ``pool`` are the commands' options of those names.

    Returns
    -------
    Samples by features in the input's scale, with each feature's gene in ``var['gene']``, clinical columns in
    ``obs``, and what was concluded about the values in ``uns['emtscope']``.
    """
    cohort = load_expression(_paths(source), options, prefer_counts=bool(pseudobulk))
    tables = load_tables(_paths(clinical))
    return to_anndata(
        with_clinical(cohort, tables, id=id, patient=patient, where=as_list(where), pseudobulk=as_list(pseudobulk))
    )


def read_clinical(
    source: Paths, *, id: str | None = None, patient: str | None = None, where: Sequence[str] = ()
) -> pd.DataFrame:
    """Read one clinical table, or several joined by identifier; the options are those of ``read_expression``."""
    table, _ = combine_tables(load_tables(_paths(source)), id=id, patient=patient, where=as_list(where))
    return typed(table).reset_index(drop=True)


def read_gene_sets(source: GeneSets) -> dict[str, list[str]]:
    """Read gene sets as ``--sets`` does: each set's genes under today's human symbols, or as written if none matches.

    ``source`` is a GMT file, ``"hallmark"``, a built-in collection (``"set-erpr"``, ``"emt"``), or a list of these.
    """
    sets = load_gene_sets(source)
    current = current_symbols([gene for genes in sets.values() for gene in genes])
    return {name: list(dict.fromkeys(current[gene] or gene for gene in genes)) for name, genes in sets.items()}


def _paths(source: Paths) -> list[Path]:
    return [Path(source)] if isinstance(source, str | Path) else [Path(path) for path in source]
