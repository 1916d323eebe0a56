"""Expression tables in either orientation, with annotation columns among the values."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from emtscope.core.choices import Orientation, StatedUnits
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.genes import tables
from emtscope.genes.identifiers import gene_likeness, kind_of
from emtscope.io.expression.matrix import Matrix, named, tidy
from emtscope.io.expression.table.header_rows import below_header_rows
from emtscope.io.expression.table.long_table import repeats_genes, split_long, widened
from emtscope.io.expression.table.sample_columns import TEST_RESULT, annotation_columns
from emtscope.io.expression.table.unit_columns import in_one_unit
from emtscope.tables.cell_text import NO_NUMBER, clean, looks_numeric, mostly_numeric, name_key
from emtscope.tables.grid import Grid, read_grid
from emtscope.tables.layout import Layout, find_layout
from emtscope.tables.source import Text
from emtscope.tables.table import make_unique, unnumbered, value

# A last optional letter allows for footnote marks, as in CellMiner's 'Start f'.
_SYMBOL = r"(hugo|hgnc|mgi|prgene|gene)?symbols?|(external)?gene(short)?name[a-z]?"
_ENTREZ = r"(entrez|ncbi)(gene)?(id[a-z]?)?"
_LENGTH = r"(gene|exon|transcript|effective)?(length|width)(bp)?"
# Columns that may hold numbers, but describe a row and are no sample.
_ABOUT_ROWS = re.compile(
    rf"{_SYMBOL}|{_ENTREZ}|{_LENGTH}|(ensembl|hgnc|refseq|unigene)(gene)?(id)?|genes?|id(ref)?|(sample|patient)id|"
    r"(gene|probe(set)?|feature|transcript(cluster)?)id|chr|chromosome[a-z]?|seqnames?|strand|cytoband|"
    r"(gene)?(start|end|stop)(position|[a-z])?|(gene)?(description|title|biotype)|gccontent|"
    rf"(mean|median)\w*|average|cov(erage)?|\w*(detectionp(val(ue)?)?|nbeads|beadstd(ev|err)|conf(lo|hi))\d*|{TEST_RESULT}"
)
_ABOUT_SAMPLES = re.compile(
    r"(os|pfs|pfi|dfs|dfi|rfs|dss)?(time|days|months|years|event|status)?|age|sex|gender|stage|grade|batch|group|"
    r"label|class|cluster|purity|total|sum|sd|lib(rary)?size|sizefactors?|rin|pseudotime|n(count|feature)s?\w*|\w*(index|survival)\w*"
)
# The first cell of the header, where it tells who wrote the table.
_FORMATS = {"Hugo_Symbol": "cBioPortal", "Entrez_Gene_Id": "cBioPortal", "sample": "Xena", "GeneID": "NCBI counts"}
_VALUES = re.compile(r"counts?|[ct]pm|[fr]pkm|value|expr(ession)?|c[tq]")
_MOST_ANNOTATION_ROWS = 40


def read_delimited(text: Text, orientation: Orientation | None = None, units: StatedUnits | None = None) -> Matrix:
    """Read a table of genes and samples."""
    layout, above = below_header_rows(text, find_layout(text), _describes_rows)
    _require_header(text, layout)
    last_is_text = not mostly_numeric(row[-1].strip() for row in layout.head)

    def is_label(position: int, name: str) -> bool:
        # The identifiers come first, unless the columns are reversed or the values of a long table do.
        if position == 0 and _VALUES.fullmatch(name_key(name)) and mostly_numeric(row[0] for row in layout.head):
            return False
        first = position == 0 and not (name and last_is_text and gene_likeness([r[-1] for r in layout.head]) > 0.3)
        return first or _describes_rows(name)

    matrix = from_grid(text.name, "delimited table", read_grid(text, layout, is_label, above), orientation, units)
    writer = _FORMATS.get(layout.header[0]) if matrix.orientation == "genes-in-rows" else None
    return replace(matrix, format=writer or matrix.format)


def from_frame(frame: pd.DataFrame, orientation: Orientation | None, units: StatedUnits | None) -> Matrix:
    """Read a DataFrame by the rules for a file, with its index as the first column."""
    names = [clean(str(name)) for name in frame.columns]
    frame = frame.infer_objects() if object in frame.dtypes.tolist() else frame
    of_numbers = {dtype for dtype in set(frame.dtypes) if is_numeric_dtype(dtype) and not is_bool_dtype(dtype)}
    numeric = np.array(
        [dtype in of_numbers and not _describes_rows(name) for name, dtype in zip(names, frame.dtypes, strict=True)],
        dtype=bool,
    )
    words = [frame.iloc[:50, i].dropna().astype(str) for i in np.flatnonzero(~numeric) if not _describes_rows(names[i])]
    if sum(len(cells) > 0 and mostly_numeric(cells) for cells in words) > len(names) / 10:
        # A row of groups or a cell such as 'Undetermined' makes text of whole columns.
        text = Text("the DataFrame", frame.to_csv(sep="\t", index=not isinstance(frame.index, pd.RangeIndex)).encode())
        return replace(read_delimited(text, orientation, units), format="DataFrame")
    labels = frame.loc[:, ~numeric].reset_index(allow_duplicates=True).astype(object)
    labels = labels.where(labels.notna(), "").map(lambda cell: clean(str(cell)))
    labels.columns = make_unique([str(name) for name in labels.columns])
    # The one copy keeps its layout, since it is not yet known which way the table lies.
    numbers = frame if numeric.all() else frame.loc[:, numeric]
    plain = all(isinstance(dtype, np.dtype) for dtype in of_numbers)
    values = np.array(numbers.to_numpy() if plain else numbers.to_numpy(float, na_value=np.nan), dtype=float).T
    grid = Grid(labels, [name for name, kept in zip(names, numeric, strict=True) if kept], values)
    return from_grid("the DataFrame", "DataFrame", grid, orientation, units)


def from_grid(
    source: str, format_name: str, grid: Grid, orientation: Orientation | None, units: StatedUnits | None = None
) -> Matrix:
    """Decide which way a table lies, and which of its labels name the genes and the samples."""
    _require_values(source, grid)
    identifiers, notes = _identifier_column(grid.labels), list[Note]()
    if (orientation or _orientation(grid.labels[identifiers].tolist(), grid.names)) == "samples-in-rows":
        return _samples_in_rows(source, format_name, grid)
    genes = _repeated_genes(grid.labels, identifiers)
    if genes is not None and (long := split_long(source, grid, genes)):
        identifiers, (grid, sample, samples) = genes, long
        if len(grid.names) > 1:
            grid = _samples_only(source, grid, units, notes)
        grid = widened(source, grid, genes, sample, samples)
        said = f"The table has a row for each gene and sample, and was read as {count(len(samples), 'sample')}."
        notes.append(Note("long-table", said))
    others = [column or "row names" for column in grid.labels if column != identifiers]
    _require_genes(source, grid.labels[identifiers].tolist(), grid)
    grid = _without_sample_rows(_samples_only(source, grid, units, notes, others), identifiers)
    _require_values(source, grid)
    features = described_features(grid.labels[identifiers], grid.labels.drop(columns=identifiers))
    samples = named([name or f"unnamed_{i + 1}" for i, name in enumerate(grid.names)], "sample")
    if grid.about is not None and grid.about.shape[1]:
        samples = grid.about.set_axis(samples.index)
    return tidy(
        Matrix(
            source,
            format_name,
            np.ascontiguousarray(grid.values),
            samples,
            features,
            notes=(*notes, *_annotations(samples)),
        )
    )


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
    return _ABOUT_ROWS.fullmatch(name_key(name)) is not None and name.upper() not in tables.approved()


def _require_header(text: Text, layout: Layout) -> None:
    """Refuse a first line that names a gene, and has numbers wherever the lines below have them."""
    first, *rest = layout.header
    below = next((row for row in layout.head if len(row) == len(layout.header)), layout.header)
    numbers = [looks_numeric(name) or name.lower() in NO_NUMBER for name in rest]
    alike = all(number for number, cell in zip(numbers, below[1:], strict=True) if looks_numeric(clean(cell)))
    is_row = (first.isdigit() and all(numbers)) or first == "N_unmapped" or gene_likeness([first]) == 1
    # One mistyped value does not make a header of a row.
    mistyped = sum(numbers) >= max(2, len(numbers) - 1) or first.startswith("ENS")
    if is_row and ((alike and any(numbers)) or (mistyped and not first.isdigit())):
        raise InputError(f"{text.name} starts with values for {first}. Add a header row that names the samples.")


def _require_values(source: str, grid: Grid) -> None:
    if grid.names and grid.values.size and grid.labels.shape[1]:
        return
    if results := [column for column in grid.labels if re.fullmatch(TEST_RESULT, name_key(column))]:
        raise InputError(
            f"{source} holds the results of a test ({listing(results, 3)}), not expression values. Give the table "
            "that the test was run on, with a column for each sample."
        )
    raise InputError(
        f"{source} holds no expression table: it needs a column of gene or sample names and columns of numbers. "
        f"Its columns are {listing([*grid.labels.columns, *grid.names])}."
    )


def _require_genes(source: str, ids: list[str], grid: Grid) -> None:
    """Refuse a table that lost its column of names, and a clinical table."""
    first = [name for name in ids[:200] if name]
    measured = "0" in first[1:] or any(re.fullmatch(r"-?\d+[.,]\d*[1-9]\d*", name) for name in first)
    if measured and all(map(looks_numeric, first)):
        raise InputError(f"{source} has values ({listing(ids, 3)}) where gene names are expected. Add that column.")
    clinical = any(name and _ABOUT_SAMPLES.fullmatch(name_key(name)) for name in grid.names)
    # Illumina's tables have several columns about each sample, such as its detection p-values.
    texts = sum(not _describes_rows(unnumbered(column)) for column in grid.labels.columns[1:]) + 1
    if (clinical or texts > len(grid.names) + 2) and gene_likeness(ids) < 0.05:
        raise InputError(
            f"{source} holds no expression table: neither its rows ({listing(ids, 3)}) nor its columns "
            f"({listing(grid.names, 3)}) are genes. If it describes samples, give it with {option('clinical')}."
        )


def _samples_only(
    source: str, grid: Grid, units: StatedUnits | None, notes: list[Note], labels: Sequence[str] = ()
) -> Grid:
    """Keep one column for each sample, and say which columns are not read as samples, ``labels`` among them."""
    renamed, kept, chosen = in_one_unit(source, grid, units)
    names = np.array(grid.names, dtype=object)
    if chosen:
        said = f"The columns in {chosen} were read, and not {listing(names[~kept], 4)}"
        notes.append(Note("units-chosen", f"{said}; {option('units')} chooses others."))
    aside = ~kept & (not chosen)
    aside[kept] = annotation_columns(renamed.columns(kept))
    if labels or aside.any():
        said = f"Read as annotation, not as samples: {listing([*labels, *names[aside]], 12)}."
        notes.append(Note("gene-annotation", said))
    return renamed.columns(kept & ~aside)


def _without_sample_rows(grid: Grid, identifiers: str) -> Grid:
    """Make annotations of the rows above or below the genes that hold a number about each sample, such as its age."""
    ids = grid.labels[identifiers]
    ends = {*range(len(ids))[:_MOST_ANNOTATION_ROWS], *range(len(ids))[-_MOST_ANNOTATION_ROWS:]}
    rows = [i for i in sorted(ends) if _describes_samples(ids.iloc[i])]
    if not rows or gene_likeness(ids.tolist()) < 0.25:
        return grid
    about = pd.DataFrame(grid.values[:, rows], columns=make_unique(ids.iloc[rows].tolist()))
    about = about if grid.about is None else grid.about.reset_index(drop=True).assign(**about)
    return Grid(grid.labels.drop(index=ids.index[rows]), grid.names, np.delete(grid.values, rows, axis=1), about)


def _describes_samples(name: str) -> bool:
    key = name_key(name)
    return bool(key) and _ABOUT_SAMPLES.fullmatch(key) is not None and name.upper() not in tables.approved()


def _repeated_genes(labels: pd.DataFrame, identifiers: str) -> str | None:
    """Find the column of genes in a table that has no finer identifiers, and names each gene several times."""
    if not repeats_genes(labels[identifiers]) and gene_likeness(labels[identifiers].tolist()) > 0.25:
        return None
    distinct = {column: labels[column].unique().tolist() for column in labels if repeats_genes(labels[column])}
    # Samples can be named like genes, but seldom all of them, and they are fewer.
    likeness = {column: gene_likeness(cells) * np.log1p(len(cells)) for column, cells in distinct.items()}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return best if best is not None and gene_likeness(distinct[best]) > 0.25 else None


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
    others = [column for column in labels if column != identifiers and (column or not _is_row_number(labels[column]))]
    samples = (
        labels[others].rename(columns={"": "row_name"}).map(value).set_axis(named(labels[identifiers], "sample").index)
    )
    genes = np.array([bool(name) and not _describes_samples(name) for name in grid.names])
    for i in np.flatnonzero(~genes):
        samples[grid.names[i] or f"column_{i + 1}"] = grid.values[i]
    grid = grid.columns(genes)
    features = described_features(pd.Index(grid.names), pd.DataFrame() if grid.about is None else grid.about.fillna(""))
    values = np.ascontiguousarray(grid.values.T)
    return tidy(Matrix(source, format_name, values, samples, features, "samples-in-rows", notes=_annotations(samples)))


def _annotations(samples: pd.DataFrame) -> tuple[Note, ...]:
    said = f"Read as sample annotation, not as genes: {listing(samples.columns, 12)}."
    return (Note("sample-annotation", said),) if samples.shape[1] else ()
