"""Look-ups built from the shipped HGNC and mouse tables. Keys are in upper case; values are approved human symbols."""

from functools import cache
from importlib.resources import as_file, files

import pyarrow as pa
import pyarrow.csv

TABLES_DATE = "2026-06-25"


@cache
def _table(name: str, *columns: str) -> pa.Table:
    options = pyarrow.csv.ConvertOptions(include_columns=columns, column_types=dict.fromkeys(columns, pa.string()))
    # By path: a Python file object in Arrow's threads can abort the process as it exits.
    with as_file(files(__package__) / "data" / name) as path:
        return pyarrow.csv.read_csv(
            str(path), parse_options=pyarrow.csv.ParseOptions(delimiter="\t"), convert_options=options
        )


@cache
def _hgnc(column: str) -> list[str]:
    table = _table("hgnc.tsv.gz", "symbol", "previous_symbols", "aliases", "entrez_id", "ensembl_gene_id")
    return table[column].to_numpy().tolist()


def _mouse(column: str) -> list[str]:
    table = _table("mouse_orthologs.tsv.gz", "mouse_symbol", "mouse_ensembl_gene_id", "human_symbol", "one_to_one")
    return table[column].to_numpy().tolist()


@cache
def approved() -> dict[str, str]:
    """Map approved symbols to their own spelling."""
    return {symbol.upper(): symbol for symbol in _hgnc("symbol")}


@cache
def protein_coding() -> frozenset[str]:
    """Give the symbols of the genes that code for proteins."""
    rows = zip(_hgnc("symbol"), _table("hgnc.tsv.gz", "locus_type")["locus_type"].to_numpy().tolist(), strict=True)
    return frozenset(symbol.upper() for symbol, kind in rows if kind == "gene with protein product")


@cache
def other_names(column: str) -> dict[str, list[str]]:
    """Map each name in ``previous_symbols`` or ``aliases`` to every gene that has borne it."""
    genes: dict[str, list[str]] = {}
    for symbol, names in zip(_hgnc("symbol"), _hgnc(column), strict=True):
        if names:
            for name in set(names.upper().split("|")):
                genes.setdefault(name, []).append(symbol)
    return genes


@cache
def by_accession(column: str) -> dict[str, str]:
    """Map ``entrez_id`` or ``ensembl_gene_id`` to the gene; the first listed has an identifier that several share."""
    return {key: symbol for key, symbol in zip(_hgnc(column)[::-1], _hgnc("symbol")[::-1], strict=True) if key}


@cache
def orthologs(column: str) -> dict[str, str]:
    """Map ``mouse_symbol`` or ``mouse_ensembl_gene_id`` to the one-to-one ortholog, or to '' if there is none."""
    rows = zip(_mouse(column), _mouse("human_symbol"), _mouse("one_to_one"), strict=True)
    current = approved()
    return {
        key.upper(): current.get(human.upper(), human) if single == "1" else "" for key, human, single in rows if key
    }
