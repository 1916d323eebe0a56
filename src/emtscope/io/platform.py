"""Tables that say which gene a probe or a transcript belongs to: GEO's GPL annotation, or any such table."""

import re
from pathlib import Path

import pandas as pd

from emtscope.core.errors import InputError, TruncatedError
from emtscope.core.wording import listing
from emtscope.genes.identifiers import gene_likeness, kind_of
from emtscope.tables.cell_text import name_key
from emtscope.tables.source import Text, read_text
from emtscope.tables.table import read_annotation, value

_BEGIN = re.compile(rb"(?im)^!platform_table_begin.*\n")
_END = re.compile(rb"(?i)\n!platform_table_end")
# In order of preference; GEO's submitters name the column in many ways.
_GENE_COLUMNS = (
    r"(gene|hgnc|hugo|mgi)?symbols?|ilmngene|geneassignment",
    r"entrez(gene)?(id)?|ensembl(gene)?(id)?|gene(id|name)?|orf",
)


def read_platform(path: Path) -> pd.Series:
    """Give each probe's gene as written, indexed by the probe in upper case; empty for none or for several genes."""
    return platform_genes(read_text(path))


def platform_genes(text: Text) -> pd.Series:
    """Parse what ``read_platform`` reads."""
    table = (
        _soft_table(text) if re.search(rb"(?im)^[!^](platform|annotation)", text.data[:8192]) else read_annotation(text)
    )
    keys = {name_key(column): column for column in table}
    filled = {column: table[column].dropna().tolist() for column in table}
    probes = next((column for column in table if filled[column] and _holds_probes(column, filled[column])), None)
    candidates = [column for pattern in _GENE_COLUMNS for key, column in keys.items() if re.fullmatch(pattern, key)]
    candidates += [column for column in table if gene_likeness(filled[column]) > 0.4]
    probes = table.columns[0] if probes is None else probes
    column = next((column for column in candidates if column != probes and filled[column]), None)
    if column is None:
        raise InputError(
            f"{text.name} has no column of gene symbols, Entrez or Ensembl identifiers beside its probes. Its columns "
            f"are {listing(table.columns, 12)}. Give a table with the columns 'probe' and 'symbol'."
        )
    table = table[table[probes].notna()]
    genes = pd.Series(
        [single_gene(cell or "") for cell in table[column]], index=table[probes].str.upper(), dtype=object
    )
    if genes.index.has_duplicates:
        # A table may give one row to each of a probe's genes.
        named = genes[genes != ""].groupby(level=0)
        genes = named.first().where(named.nunique() == 1, "")
    return genes


def _holds_probes(column: str, cells: list[str]) -> bool:
    named = re.fullmatch(r"(?i)id|id_ref|probe.*|tx.*|transcript.?(id|name)", column)
    return bool(named) or (kind_of(cells) in ("probe", "transcript") and gene_likeness(cells) > 0.5)


def _soft_table(text: Text) -> pd.DataFrame:
    """Read GEO's own table, which quotes nothing and cuts rows short after their last value."""
    begin, end = _BEGIN.search(text.data), _END.search(text.data)
    if begin is None:
        raise InputError(f"{text.name} is a GEO platform file without a table. Give a table of probes and genes.")
    if end is None or end.start() < begin.end():
        raise TruncatedError(f"{text.name} is a GEO platform file whose table is truncated. Download it again.")
    rows = (line.rstrip("\n").split("\t") for line in text.part(begin.end(), end.start()).lines())
    header = [name.strip() for name in next(rows, [])]
    wanted = re.compile("|".join(_GENE_COLUMNS))
    kept = {name: i for i, name in enumerate(header) if i == 0 or wanted.fullmatch(name_key(name))}
    cells = [[value(row[i]) if i < len(row) else None for i in kept.values()] for row in rows]
    if not cells:
        raise InputError(f"{text.name} is a GEO platform file without probes. Give a table of probes and genes.")
    return pd.DataFrame(cells, columns=list(kept), dtype=object)


def single_gene(cell: str) -> str:
    """Give the gene of an annotation cell, or '' where it lists several."""
    # Affymetrix gene arrays write 'NM_004360 // CDH1 // cadherin 1 // ...' for each transcript.
    entries = [entry.split("//") for entry in cell.split("///")]
    genes = {(fields[1] if len(fields) > 1 else fields[0]).strip() for fields in entries} - {"", "---"}
    return genes.pop() if len(genes) == 1 else ""
