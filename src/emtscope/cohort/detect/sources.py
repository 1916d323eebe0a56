"""From what users name as expression data (files, folders, a GEO accession) to one matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from emtscope.clinical.join import join_tables
from emtscope.cohort.detect.prepare import prepare
from emtscope.cohort.model import LENGTH_BIASED
from emtscope.core.errors import InputError
from emtscope.core.file_names import file_name
from emtscope.core.notes import Note, caution
from emtscope.core.options import InputOptions
from emtscope.core.progress import advance
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, phrases, shorten
from emtscope.genes.identifiers import gene_likeness, kind_of
from emtscope.io import geo
from emtscope.io.expression.affymetrix import cdf, cel
from emtscope.io.expression.folder import expression_files
from emtscope.io.expression.formats import read_matrix
from emtscope.io.expression.matrix import Matrix, Request, tidy
from emtscope.io.expression.merge import merge
from emtscope.io.expression.per_sample import gdc, htseq
from emtscope.tables.source import out_of_memory, read_head


def read_sources(paths: Sequence[Path], options: InputOptions, request: Request) -> tuple[Matrix, InputOptions]:
    """Give the matrix, and the options with whatever the source adds to them."""
    if not paths:
        raise InputError("No expression data were named.")
    if accessions := [path for path in paths if geo.SERIES.fullmatch(str(path)) and not path.is_file()]:
        if len(paths) > 1 and not all(path.exists() for path in accessions):
            raise InputError(
                f"{accessions[0]} is a GEO series, which is analysed by itself. Give no other files with it."
            )
        if not accessions[0].exists():
            return _from_geo(str(accessions[0]).upper(), options)
    files = list(
        dict.fromkeys(file for path in paths for file in (expression_files(path) if path.is_dir() else [path]))
    )
    heads = {file: read_head(file) for file in files if file.exists()}
    sheets, chips, scans = (
        [file for file, head in heads.items() if sign.match(head)] for sign in (gdc.SHEET_SIGN, cdf.SIGN, cel.SIGN)
    )
    companions = {*sheets, *chips}
    files = [file for file in files if file not in companions]
    if not files:
        what = "a GDC sample sheet" if sheets else "a chip's definition"
        raise InputError(f"{paths[0]} is {what}, not expression data. Give it together with the samples' files.")
    try:
        if scans:
            matrix = _from_scans(files, scans, [Path(given)] if (given := options.get("cdf")) else chips, options)
        else:
            matrix = _from_files(files, options, request)
    except MemoryError:
        raise out_of_memory(paths[0]) from None
    if sheets or matrix.format in (gdc.FORMAT, htseq.FORMAT):
        matrix = gdc.named_by_sheet(matrix, sheets or gdc.sheets_near(files))
    named = paths if len(paths) == 1 else files
    more = f" and {count(len(named) - 1, 'more file')}" if len(named) > 1 else ""
    return tidy(replace(matrix, source=file_name(named[0]) + more)), options


def _from_scans(files: list[Path], scans: list[Path], chips: list[Path], options: InputOptions) -> Matrix:
    from emtscope.io.expression.affymetrix.rma import rma

    scanned = set(scans)
    if others := [file for file in files if file not in scanned]:
        raise InputError(
            f"CEL files cannot be read together with {listing(others, 2)}, which is not a CEL file or is damaged."
        )
    if len(chips) != 1:
        chip = cel.read_cel(scans[0]).chip or "this chip"
        raise InputError(f"RMA needs the one CDF file that defines {chip}. Name it with {option('cdf')}.")
    return rma(scans, chips[0], quantile=options.get("quantile") is not False)


def _from_files(files: list[Path], options: InputOptions, request: Request) -> Matrix:
    describing: list[Matrix] = []
    kinds: dict[str, str] = {}

    def with_values() -> Iterator[Matrix]:
        for i, file in enumerate(files):
            matrix = read_matrix(file, request)
            if len(files) > 1:
                advance("Reading files", i + 1, len(files))
                if not len(matrix.features):
                    describing.append(matrix)
                    continue
                kinds.setdefault(_kind_of_values(matrix, options), matrix.source)
            yield matrix
        if len(describing) == len(files):
            yield describing.pop()

    matrix = merge(with_values())
    # One sample says little about its units, so only tables of several are held to agree in them.
    if len(sure := {kind: source for kind, source in kinds.items() if kind}) > 1:
        told = phrases((f"{shorten(file_name(source))}: {kind}" for kind, source in sure.items()), 3)
        raise InputError(f"The files hold different kinds of values ({told}). Analyse them separately.")
    for series in describing:
        table = series.samples.rename_axis("geo_accession").reset_index()
        samples, notes = join_tables(matrix.samples, {file_name(series.source): table})
        matrix = replace(matrix, samples=samples, files=matrix.files + series.files).noting(*notes)
    return matrix


def _kind_of_values(matrix: Matrix, options: InputOptions) -> str:
    if matrix.units is None and len(matrix.samples) == 1:
        return ""
    if matrix.units is not None:
        scale, units = matrix.scale, matrix.units
    else:
        facts = prepare(matrix, options | {"gene_lengths": None}).facts
        scale, units = facts.scale, facts.units
    return f"{scale} {units if units in (*LENGTH_BIASED, 'umi') else 'values that need no length correction'}"


def _from_geo(accession: str, options: InputOptions) -> tuple[Matrix, InputOptions]:
    series, _, named = accession.partition("-")
    given = str(options.get("platform") or "").upper()
    matrix = read_matrix(
        geo.fetch_series(series, named or (given if geo.PLATFORM.fullmatch(given) else None)), Request()
    )
    if named and matrix.platform not in ("", named):
        raise InputError(f"{series} was measured on {matrix.platform}, not on {named}. Give {series} alone.")
    if len(matrix.features):
        ids = matrix.features.index.tolist()
        are_genes = kind_of(ids) in ("symbol", "ensembl") and gene_likeness(ids) > 0.5
        platform = options.get("platform") or (None if are_genes else matrix.platform or None)
        return replace(matrix, source=accession), options | {"platform": platform}
    counts = read_matrix(geo.fetch_counts(series), Request())
    counted = counts.samples.index.isin(matrix.samples.index)
    if not counted.any():
        raise InputError(
            f"NCBI's counts for {series} hold none of the samples of {accession}. Use the authors' own table."
        )
    lacking = matrix.samples.index.difference(counts.samples.index)
    notes = [Note("ncbi-counts", "The series matrix holds no values, so NCBI's counts were used.")]
    if len(lacking):
        said = f"NCBI has no counts for {count(len(lacking), 'sample')}: {listing(lacking)}."
        notes.append(caution("samples-without-counts", said))
    samples = matrix.samples.loc[counts.samples.index[counted]]
    counts = replace(
        counts, source=accession, values=counts.values[counted], samples=samples, units="counts", scale="linear"
    )
    return replace(counts, files=matrix.files + counts.files).noting(*notes), options | {"platform": None}
