"""Expression tables in either orientation, with annotation columns among the values."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from emtscope.choices import Orientation, StatedUnits
from emtscope.errors import InputError
from emtscope.genes import tables
from emtscope.genes.identifiers import gene_likeness, kind_of
from emtscope.io.cells import NO_NUMBER, clean, looks_numeric, mostly_numeric, name_key
from emtscope.io.grid import Grid, read_grid
from emtscope.io.layout import Layout, find_layout, is_filler, records
from emtscope.io.matrix import Matrix, named, tidy
from emtscope.io.one_sample import name_from_file
from emtscope.io.source import Text
from emtscope.io.table import make_unique, value
from emtscope.wording import listing

# A last optional letter allows for footnote marks, as in CellMiner's 'Start f'.
_SYMBOL = r"(hugo|hgnc|mgi|prgene|gene)?symbols?|(external)?genename[a-z]?"
_ENTREZ = r"(entrez|ncbi)(gene)?(id[a-z]?)?"
_LENGTH = r"(gene|exon|transcript|effective)?(length|width)(bp)?"
# Columns that may hold numbers, but describe a row and are no sample.
_ABOUT_ROWS = re.compile(
    rf"{_SYMBOL}|{_ENTREZ}|{_LENGTH}|(ensembl|hgnc|refseq|unigene)(gene)?(id)?|genes?|id(ref)?|(sample|patient)id|"
    r"(gene|probe(set)?|feature|transcript(cluster)?)id|chr|chromosome[a-z]?|seqnames?|strand|cytoband|"
    r"(gene)?(start|end|stop)(position|[a-z])?|(gene)?(description|title|biotype)|gccontent|"
    r"(base|row)?(mean|sum)|(mean|median)\w*|sd|stdev|variance|min|max|total|average|aveexpr|"
    r"\w*(detectionp(val(ue)?)?|nbeads|beadstd(ev|err))\d*|log2?f(old)?c(hange)?|lfcse|stat|(adj)?[pq](val(ue)?|adj)|fdr"
)
_ABOUT_SAMPLES = re.compile(
    r"(os|pfs|pfi|dfs|dfi|rfs|dss)?(time|days|months|years|event|status)?|age|sex|gender|stage|grade|batch|group|"
    r"label|class|cluster|purity|pseudotime|n(count|feature)s?\w*|\w*(index|survival)\w*"
)
# The first cell of the header, where it tells who wrote the table.
_FORMATS = {"Hugo_Symbol": "cBioPortal", "Entrez_Gene_Id": "cBioPortal", "sample": "Xena", "GeneID": "NCBI counts"}
_UNIT_IN_NAME = re.compile(r"(?i)(?<![a-z])(count|cpm|tpm|[fr]pkm)s?(?![a-z])")


def read_delimited(text: Text, orientation: Orientation | None = None, units: StatedUnits | None = None) -> Matrix:
    """Read a table of genes and samples."""
    layout = _below_units_row(text, find_layout(text))
    _require_header(text, layout.header)
    last_is_text = not mostly_numeric(row[-1].strip() for row in layout.head)

    def is_label(position: int, name: str) -> bool:
        # The identifiers come first, unless the columns are reversed.
        first = position == 0 and not (name and last_is_text and gene_likeness([r[-1] for r in layout.head]) > 0.3)
        return first or _describes_rows(name)

    matrix = from_grid(text.name, "delimited table", read_grid(text, layout, is_label), orientation, units)
    writer = _FORMATS.get(layout.header[0]) if matrix.orientation == "genes-in-rows" else None
    return replace(matrix, format=writer or matrix.format)


def from_frame(frame: pd.DataFrame, orientation: Orientation | None, units: StatedUnits | None) -> Matrix:
    """Read a DataFrame by the rules for a file, with its index as the first column."""
    names, frame = [clean(str(name)) for name in frame.columns], frame.infer_objects()
    numeric = np.array(
        [
            is_numeric_dtype(dtype) and not is_bool_dtype(dtype) and not _describes_rows(name)
            for name, dtype in zip(names, frame.dtypes, strict=True)
        ],
        dtype=bool,
    )
    labels = frame.loc[:, ~numeric].reset_index(allow_duplicates=True).astype(object)
    labels = labels.where(labels.notna(), "").map(lambda cell: clean(str(cell)))
    labels.columns = make_unique([str(name) for name in labels.columns])
    values = np.ascontiguousarray(frame.loc[:, numeric].to_numpy(dtype=float, na_value=np.nan).T)
    grid = Grid(labels, [name for name, kept in zip(names, numeric, strict=True) if kept], values)
    return from_grid("the DataFrame", "DataFrame", grid, orientation, units)


def from_grid(
    source: str, format_name: str, grid: Grid, orientation: Orientation | None, units: StatedUnits | None = None
) -> Matrix:
    """Decide which way a table lies, and which of its labels name the genes and the samples."""
    if not grid.names or not grid.values.size or grid.labels.shape[1] == 0:
        raise InputError(
            f"{source} holds no expression table: it needs a column of gene or sample names and columns of numbers. "
            f"Its columns are {listing([*grid.labels.columns, *grid.names])}."
        )
    identifiers = _identifier_column(grid.labels)
    if (orientation or _orientation(grid.labels[identifiers].tolist(), grid.names)) == "samples-in-rows":
        return _samples_in_rows(source, format_name, grid)
    grid = _in_one_unit(source, grid, units)
    others = [column for column in grid.labels if column != identifiers]
    features = described_features(grid.labels[identifiers], grid.labels[others])
    _require_genes(source, features.index.tolist(), grid)
    aside = listing((column or "row names" for column in others), 12)
    notes = [f"Read as annotation, not as samples: {aside}."] if others else []
    names = [name or f"unnamed_{i + 1}" for i, name in enumerate(grid.names)]
    return tidy(Matrix(source, format_name, grid.values, named(names, "sample"), features, notes=tuple(notes)))


def described_features(ids: pd.Series | pd.Index, annotations: pd.DataFrame) -> pd.DataFrame:
    """Pick the symbols, Entrez identifiers and lengths out of the features' text annotations."""
    features = named(ids, "feature")
    for column, cells in annotations.items():
        if "symbol" not in features and _holds_symbols(str(column), cells.tolist()):
            features["symbol"] = [value(cell) or "" for cell in cells]
        elif re.fullmatch(_ENTREZ, name_key(str(column))):
            features["entrez"] = cells.to_numpy()
        elif "length" not in features and re.fullmatch(_LENGTH, name_key(str(column))):
            features["length"] = pd.to_numeric(cells, errors="coerce").to_numpy(float)
    return features


def _describes_rows(name: str) -> bool:
    return _ABOUT_ROWS.fullmatch(name_key(name)) is not None and name not in tables.approved()


def _below_units_row(text: Text, layout: Layout) -> Layout:
    """Pass over a second header row that says the same under every sample, as Firehose's 'normalized_count' does."""
    words = {cell.strip().lower() for cell in layout.head[0][1:]}
    if len(words) != 1 or words <= NO_NUMBER or looks_numeric(*words) or len(layout.head) < 2:
        return layout
    if not all(cell.strip().lower() not in words for cell in layout.head[1]):
        return layout
    _, lines, offset = next(row for row in records(text, layout.separator, layout.body_offset) if not is_filler(row[0]))
    return replace(layout, head=layout.head[1:], body_offset=offset, body_line=layout.body_line + lines)


def _require_header(text: Text, header: list[str]) -> None:
    first, *rest = header
    if rest and all(map(looks_numeric, filter(None, rest))) and (first.isdigit() or gene_likeness([first]) == 1):
        raise InputError(f"{text.name} starts with values for {first}. Add a header row that names the samples.")


def _require_genes(source: str, ids: list[str], grid: Grid) -> None:
    """Refuse a table that lost its column of names, and a clinical table."""
    first = [name for name in ids[:200] if name]
    measured = "0" in first[1:] or any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", name) for name in first)
    if measured and all(map(looks_numeric, first)):
        raise InputError(f"{source} has values ({listing(ids, 3)}) where gene names should stand. Add that column.")
    clinical = any(name and _ABOUT_SAMPLES.fullmatch(name_key(name)) for name in grid.names)
    if (clinical or grid.labels.shape[1] > len(grid.names) + 2) and gene_likeness(ids) < 0.05:
        raise InputError(
            f"{source} holds no expression table: neither its rows ({listing(ids, 3)}) nor its columns "
            f"({listing(grid.names, 3)}) are genes. If it describes samples, give it with --clinical."
        )


def _in_one_unit(source: str, grid: Grid, units: StatedUnits | None) -> Grid:
    """Keep one kind of column where a table has, say, 'S1_count' beside 'S1_FPKM'."""
    found = [_UNIT_IN_NAME.search(name) for name in grid.names]
    kinds = [unit and {"count": "counts", "rpkm": "fpkm"}.get(unit[1].lower(), unit[1].lower()) for unit in found]
    offered = sorted({kind for kind in kinds if kind})
    if len(offered) < 2:
        return grid
    if units not in offered:
        raise InputError(f"{source} has columns in several units ({listing(offered)}). Choose one with --units.")
    if unmarked := [name for name, kind in zip(grid.names, kinds, strict=True) if not kind]:
        raise InputError(
            f"{source} names the units of most columns, but not of {listing(unmarked)}. Name or remove those."
        )
    kept = [i for i, kind in enumerate(kinds) if kind == units]
    names = [_UNIT_IN_NAME.sub("", grid.names[i]).strip("_.-: ") or name_from_file(source) for i in kept]
    return Grid(grid.labels, names, grid.values[kept])


def _identifier_column(labels: pd.DataFrame) -> str:
    """Take the first column of genes or probes, not row numbers, descriptions or treatments named like a gene."""
    for column in labels:
        if re.fullmatch(f"{_LENGTH}|start|end", name_key(column)):
            continue
        cells = labels[column].tolist()
        numbered = kind_of(cells) == "probe" and re.match("id|probe|transcript", name_key(column))
        if (numbered or gene_likeness(cells) > 0.25) and 2 * len(set(cells)) > len(cells):
            return column
    return next((column for column in labels if not _is_row_number(labels[column])), labels.columns[0])


def _is_row_number(cells: pd.Series) -> bool:
    return cells.iloc[0] in ("0", "1") and cells.tolist() == [str(i + int(cells.iloc[0])) for i in range(len(cells))]


def _holds_symbols(column: str, cells: list[str]) -> bool:
    filled = [cell for cell in cells if value(cell)]
    return bool(re.fullmatch(_SYMBOL, name_key(column))) or (
        gene_likeness(filled) > 0.4 and kind_of(filled) == "symbol"
    )


def _orientation(rows: list[str], columns: list[str]) -> Orientation:
    in_rows, in_columns = gene_likeness(rows), gene_likeness(columns)
    # Samples can be named like genes (C1, C2, C3), so where both look like genes the longer side has them.
    if min(in_rows, in_columns) > 0.25 and max(len(rows), len(columns)) > 1000:
        transposed = len(columns) > len(rows)
    elif max(in_rows, in_columns) > 0.1:
        transposed = in_columns > in_rows + 0.1
    else:
        transposed = len(columns) > max(2000, 5 * len(rows))
    return "samples-in-rows" if transposed else "genes-in-rows"


def _samples_in_rows(source: str, format_name: str, grid: Grid) -> Matrix:
    labels = grid.labels
    unique = [column for column in labels if labels[column].is_unique]
    identifiers = next((c for c in unique if not _is_row_number(labels[c])), (unique or list(labels))[0])
    samples = labels.drop(columns=identifiers).map(value).set_axis(named(labels[identifiers], "sample").index)
    genes = np.array(
        [name.upper() in tables.approved() or not _ABOUT_SAMPLES.fullmatch(name_key(name)) for name in grid.names]
    )
    for i in np.flatnonzero(~genes):
        samples[grid.names[i] or f"column_{i + 1}"] = grid.values[i]
    notes = [f"Read as sample annotation, not as genes: {listing(samples.columns, 12)}."] if samples.shape[1] else []
    values = np.ascontiguousarray((grid.values if genes.all() else grid.values[genes]).T)
    features = named([name for name, kept in zip(grid.names, genes, strict=True) if kept], "feature")
    return tidy(Matrix(source, format_name, values, samples, features, "samples-in-rows", notes=tuple(notes)))
