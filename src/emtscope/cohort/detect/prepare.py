"""Decide once what a matrix holds."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from emtscope.cohort.detect.batches import with_batches
from emtscope.cohort.detect.cycles import from_cycles
from emtscope.cohort.detect.features import Identified, gene_notes, identify
from emtscope.cohort.detect.scale import check_one_scale
from emtscope.cohort.detect.transcripts import sum_transcripts
from emtscope.cohort.detect.values import detect_values, mostly_zero, some_samples, usual_molecules
from emtscope.cohort.detect.xenografts import SpeciesSplit, one_species, without_other_species
from emtscope.cohort.lengths import with_lengths
from emtscope.cohort.model import RAW_COUNTS, Cells, Cohort, Dataset, Facts
from emtscope.core import limits
from emtscope.core.choices import Scale, Units
from emtscope.core.errors import InputError
from emtscope.core.file_names import file_name
from emtscope.core.notes import Note
from emtscope.core.options import GIVEN, InputOptions, stated_in
from emtscope.core.spelling import either, option
from emtscope.core.wording import count, listing
from emtscope.genes.identifiers import Kind, gene_likeness, kind_of
from emtscope.io import geo
from emtscope.io.expression.matrix import Matrix, tidy
from emtscope.io.expression.single_cell.tiles import DEEPEST_CELL, Tiles
from emtscope.io.platform import read_platform

_FEWEST_CELLS = 50
_MOST_BULK_SAMPLES = 50_000
_MOST_IMAGED_GENES = 7000
# Bulk samples are seldom stored as a sparse matrix.
_DEEPEST_SPARSE_CELL = 300_000
_OF_CYCLES: tuple[Scale, str] = ("log2", "from qPCR cycles")

_Fact = TypeVar("_Fact", Units, Scale)


def prepare(
    matrix: Matrix, options: InputOptions, identified: Identified | None = None, earlier: Facts | None = None
) -> Dataset:
    """Identify the genes, unless that is done, and detect whatever the options and the format leave open.

    ``earlier`` is what was concluded about these very values before. It holds wherever no option says otherwise.
    """
    _check_stated_units(matrix, options.get("units"))
    platform, split = None, None
    if identified is None:
        platform = _platform_file(options.get("platform"))
        matrix, identified, split = _with_genes(matrix, options, platform)
    features = identified.features
    if (lengths := options.get("gene_lengths")) is not None and not identified.lengths_given:
        features = with_lengths(features, Path(lengths), identified.species)
    facts = _facts_of_source(matrix, identified, options, platform)
    if not len(features):
        return Cohort(matrix.values, matrix.samples, features, facts.noting(*matrix.notes))

    matrix = replace(matrix, notes=tuple(note for note in matrix.notes if note.code != "spots"))
    if (spots := options.get("spots")) is None and (spots := _are_spots(matrix) and options.get("single_cell") is None):
        said = f"The rows lie on a tissue section, and are read as spots; for cells, give {option('spots', False)}."
        matrix = matrix.noting(Note("spots", said))
    if (single_cell := options.get("single_cell")) is None:
        single_cell = spots or (earlier.single_cell if earlier else _are_cells(matrix, features["gene"].to_numpy()))
    if matrix.tiles is not None and not single_cell:
        matrix = tidy(replace(matrix, values=_dense(matrix.tiles), tiles=None))
        features = features[features.index.isin(matrix.features.index)]
    if options.get("scale") == "ct" and not (earlier and earlier.stated.get("scale") == "ct"):
        matrix = from_cycles(matrix)
    scale = _OF_CYCLES if (stated := options.get("scale")) == "ct" else _known(stated, matrix.scale)
    units = _known(options.get("units"), matrix.units)
    notes = tuple(dict.fromkeys([*matrix.notes, *gene_notes(features)]))
    facts = replace(facts, single_cell=single_cell, spots=bool(spots and single_cell), notes=notes)
    if earlier and single_cell == earlier.single_cell and (scale is None or scale[0] == earlier.scale):
        facts = replace(facts, centred=earlier.centred, batches=earlier.batches)
        facts = facts.with_scale(*scale or (earlier.scale, earlier.scale_evidence))
        facts = facts.with_units(*units or (earlier.units, earlier.units_evidence))
    else:
        facts, earlier = detect_values(facts, matrix.values, features["gene"].to_numpy(), scale, units), None

    if single_cell:
        tiles = matrix.tiles or Tiles(matrix.source, matrix.values)
        cells = Cells(tiles, np.arange(len(matrix.samples)), matrix.samples, features, facts, matrix.embeddings)
        return without_other_species(cells, split) if split else cells
    cohort = Cohort(matrix.values, matrix.samples, features, facts)
    if earlier:
        return cohort
    return with_batches(_checked(without_other_species(cohort, split) if split else cohort))


def _facts_of_source(matrix: Matrix, identified: Identified, options: InputOptions, platform: Path | None) -> Facts:
    """Give what is known before the values are looked at."""
    return Facts(
        source=matrix.source,
        format=matrix.format,
        orientation=matrix.orientation,
        identifiers=identified.kind,
        species=identified.species,
        platform=matrix.platform or ("" if platform is None else file_name(platform)),
        keep_ids=bool(options.get("keep_ids") or (identified.features["match"] == "as written").any()),
        lengths_given=options.get("gene_lengths") is not None,
        files=tuple(map(str, [*matrix.files, *filter(None, [platform])])),
        stated=stated_in(options),
    )


def _with_genes(
    matrix: Matrix, options: InputOptions, platform: Path | None
) -> tuple[Matrix, Identified, SpeciesSplit | None]:
    species, keep_ids, split = options.get("species"), options.get("keep_ids", False), None
    genes = None if platform is None else read_platform(platform)
    if not keep_ids:
        matrix, split = one_species(matrix, species, genes)
    species = split.species if split else species
    identified = identify(matrix.features, _kind(matrix), platform=genes, species=species, keep_ids=keep_ids)
    if identified.kind == "transcript" and matrix.units and not keep_ids:
        matrix, identified = sum_transcripts(matrix, identified)
    return matrix, identified, split


def _check_stated_units(matrix: Matrix, stated: Units | None) -> None:
    if stated and matrix.units and stated != matrix.units and not {stated, matrix.units} <= set(RAW_COUNTS):
        raise InputError(
            f"{matrix.source} ({matrix.format}) can only hold {matrix.units}. {option('units')} says what the values "
            f"are; to convert counts, use '{either('emtscope convert --to', 'emtscope.convert(data, to=...)')}'."
        )


def _platform_file(platform: str | Path | None) -> Path | None:
    if platform is not None and not Path(platform).is_file() and geo.PLATFORM.fullmatch(str(platform)):
        return geo.fetch_platform(str(platform).upper())
    return None if platform is None else Path(platform)


def _kind(matrix: Matrix) -> Kind:
    kind = kind_of(ids := matrix.features.index.tolist())
    if matrix.rows == "transcript" and gene_likeness(ids) < 0.25:
        return "transcript"
    # A platform's own numbers may look like Entrez identifiers.
    return "probe" if matrix.rows == "probe" and kind == "entrez" else kind


def _known(by_user: _Fact | None, by_format: _Fact | None) -> tuple[_Fact, str] | None:
    return (by_user, GIVEN) if by_user else (by_format, "fixed by the format") if by_format else None


def _are_cells(matrix: Matrix, genes: np.ndarray) -> bool:
    seen, stored_sparse = (
        some_samples(matrix.source, matrix.values),
        matrix.tiles is not None and matrix.tiles.is_sparse,
    )
    deepest = _DEEPEST_SPARSE_CELL if stored_sparse else DEEPEST_CELL
    like_cells = stored_sparse and len(matrix.samples) >= _FEWEST_CELLS
    sparse = mostly_zero(seen, genes) or usual_molecules(seen, any_genes=like_cells) < deepest
    barcodes = matrix.samples.index[:20].astype(str).str.contains("[ACGT]{12}").all()
    many = len(matrix.samples) > _MOST_BULK_SAMPLES
    return bool(
        barcodes
        or many
        or matrix.format.startswith("10x")
        or (matrix.format.startswith(("Seurat", "SingleCell")) and len(matrix.samples) >= _FEWEST_CELLS)
        or (sparse and (stored_sparse or len(matrix.samples) >= _FEWEST_CELLS))
    )


def _are_spots(matrix: Matrix) -> bool:
    """Imaging methods, which do segment cells, measure at most some thousands of genes."""
    placed = "spatial" in matrix.embeddings and len(matrix.features) > _MOST_IMAGED_GENES
    return (placed and len(matrix.samples) >= _FEWEST_CELLS) or {"in_tissue", "array_row"} <= set(matrix.samples)


def _dense(tiles: Tiles) -> np.ndarray:
    limits.check_size(tiles.name, tiles.shape[0] * tiles.shape[1], limits.DENSE_VALUES, "values")
    values = np.zeros(tiles.shape)
    for rows, columns, block in tiles:
        values[rows, columns] = block.toarray()
    return values


def _checked(cohort: Cohort) -> Cohort:
    """Refuse values that their scale and units rule out; read the logarithm of zero as a sample's lowest level."""
    values, facts, names = cohort.values, cohort.facts, cohort.samples.index
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    if (impossible := (highest == np.inf) | ((lowest == -np.inf) & (facts.scale == "linear"))).any():
        sample = int(np.argmax(impossible))
        raise InputError(
            f"{facts.source} has an infinite value for {cohort.features.index[np.argmax(np.isinf(values[sample]))]} in "
            f"{names[sample]}. Correct it, or leave it empty if it is missing. For qPCR cycles, give "
            f"{option('scale', 'ct')}."
        )
    if facts.units in RAW_COUNTS and facts.scale == "linear" and (lowest < 0).any():
        raise InputError(
            f"{facts.source} is read as counts, but has negative values in {listing(names[lowest < 0])}. Leave missing "
            f"values empty, or state {option('units')} and {option('scale')}."
        )
    if not facts.centred and not (facts.scale == "linear" and facts.scale_evidence == GIVEN):
        check_one_scale(facts.source, values, names, facts.scale, lowest, highest)
    if not (lowest == -np.inf).any():
        return cohort
    zero = values == -np.inf
    floor = np.fmin.reduce(np.where(zero, np.nan, values), axis=1) - 1
    said = f"{count(zero.sum(), 'value')} of -Inf, the logarithm of zero, now lie 1 below their sample's lowest."
    return replace(cohort, values=np.where(zero, floor[:, None], values), facts=facts.noting(Note("log-of-zero", said)))
