"""Reading files from Python."""

from typing import TYPE_CHECKING, Unpack

import pandas as pd

from emtscope.clinical.columns import typed
from emtscope.clinical.tables import Tables, patient_rows
from emtscope.cohort.anndata_facts import to_anndata
from emtscope.cohort.gene_matching import current_symbols
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.core.notes import Note, warn_of
from emtscope.core.options import RowOptions, SampleOptions
from emtscope.core.public import public

if TYPE_CHECKING:
    from anndata import AnnData


@public
def read_expression(source: Expression, *, clinical: Clinical = None, **options: Unpack[SampleOptions]) -> "AnnData":
    """Read expression data as the commands do.

    Parameters
    ----------
    source
        Files, a folder, a GEO accession, an AnnData, or a DataFrame either way up.

    Returns
    -------
    AnnData
        Samples by features in the input's scale, with each feature's gene in ``var["gene"]``, clinical columns in
        ``obs``, and what was concluded about the values, with the notes, in ``uns["emtscope"]``.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(20)
    >>> adata = emtscope.read_expression(counts, clinical=clinical, where="age>50")
    >>> units = adata.uns["emtscope"]["units"]
    """
    cohort = load_cohort(source, clinical, options, any_batches=True)
    warn_of(cohort.facts.notes, stacklevel=2)
    return to_anndata(cohort)


@public
def read_clinical(source: Tables, **options: Unpack[RowOptions]) -> pd.DataFrame:
    """Read one clinical table, or several joined by identifier, as the commands do.

    Parameters
    ----------
    source
        A path, a GEO accession or a DataFrame; or a list of tables to join, of which the first gives the rows.

    Returns
    -------
    DataFrame
        A row for each sample or patient. A column of a file is numeric if all its cells plainly are.

    Examples
    --------
    >>> _, clinical = emtscope.simulate_cohort(20)
    >>> older = emtscope.read_clinical(clinical, where="age>50")
    """
    notes = list[Note]()
    table = patient_rows(source if isinstance(source, list | tuple | dict) else [source], options, notes)
    warn_of(notes, stacklevel=2)
    return typed(table).reset_index(drop=True)


@public
def read_gene_sets(source: GeneSets) -> dict[str, list[str]]:
    """Read gene sets as the option ``sets`` does.

    Parameters
    ----------
    source
        A GMT file, ``"hallmark"``, a built-in collection (``"set-erpr"``, ``"emt"``), a dict of gene lists, or a list
        of these.

    Returns
    -------
    dict
        Each set's genes under today's human symbols, or as written if none matches.

    Examples
    --------
    >>> mesenchymal = emtscope.read_gene_sets("emt")["TUMOUR_MESENCHYMAL"]
    """
    sets = load_gene_sets(source)
    current = current_symbols([gene for genes in sets.values() for gene in genes])
    return {name: list(dict.fromkeys(current[gene] or gene for gene in genes)) for name, genes in sets.items()}
