"""Decide once what a matrix holds."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from emtscope.choices import Scale, Units
from emtscope.cohort import RAW_COUNTS, Cells, Cohort, Dataset, Facts
from emtscope.errors import InputError
from emtscope.genes.identifiers import Kind, gene_likeness, kind_of
from emtscope.genes.reference import typical
from emtscope.io import geo, limits, series_matrix
from emtscope.io.matrix import Matrix, tidy
from emtscope.io.platform import read_platform
from emtscope.io.tiles import Tiles
from emtscope.prepare.features import Identified, gene_notes, identify
from emtscope.prepare.lengths import with_lengths
from emtscope.prepare.options import GIVEN, InputOptions
from emtscope.prepare.scale import HIGHEST_LOG, check_one_scale, detect_scale, scaled_by_gene, why_centred
from emtscope.prepare.transcripts import sum_transcripts
from emtscope.prepare.units import detect_units
from emtscope.wording import count, listing

_SAMPLES_LOOKED_AT = 32
# Bulk samples of 100,000 reads have half of the common genes at zero.
_SINGLE_CELL_ZEROS = 0.6
_FEWEST_CELLS = 50
_MOST_BULK_SAMPLES = 50_000

_Fact = TypeVar("_Fact", Units, Scale)


def prepare(matrix: Matrix, options: InputOptions, identified: Identified | None = None) -> Dataset:
    """Identify the genes, unless that is done, and detect whatever the options and the format leave open."""
    _check_stated_units(matrix, options.get("units"))
    platform = _platform_file(options.get("platform"))
    if identified is None:
        identified = identify(
            matrix.features,
            _kind(matrix),
            platform=None if platform is None else read_platform(platform),
            species=options.get("species"),
            keep_ids=options.get("keep_ids", False),
        )
        if identified.kind == "transcript" and matrix.units and not options.get("keep_ids"):
            matrix, identified = sum_transcripts(matrix, identified)
    features, genes = identified.features, identified.features["gene"].to_numpy()
    if (lengths := options.get("gene_lengths")) is not None:
        features = with_lengths(features, Path(lengths), identified.species)
    facts = Facts(
        source=matrix.source,
        format=matrix.format,
        orientation=matrix.orientation,
        identifiers=identified.kind,
        species=identified.species,
        platform=matrix.platform or ("" if platform is None else platform.name),
        units="unknown",
        units_evidence="no values",
        scale="linear",
        scale_evidence="no values",
        centred="",
        single_cell=False,
        keep_ids=bool(options.get("keep_ids") or (features["match"] == "as written").any()),
        lengths_given=lengths is not None,
        files=tuple(map(str, [*matrix.files, *filter(None, [platform])])),
        notes=(*matrix.notes, *gene_notes(features)),
    )
    if not len(features):
        return Cohort(matrix.values, matrix.samples, features, facts)

    seen = _some_samples(matrix)
    sparse = _mostly_zero(seen, genes)
    if (single_cell := options.get("single_cell")) is None:
        single_cell = _are_cells(matrix, sparse)
    if matrix.tiles is not None and not single_cell:
        dense = tidy(replace(matrix, values=_dense(matrix.tiles), tiles=None, notes=facts.notes))
        matrix, facts = dense, replace(facts, notes=dense.notes)
        features, seen = features[features.index.isin(dense.features.index)], _some_samples(dense)
        genes = features["gene"].to_numpy()
    scale, scale_evidence = _stated(options.get("scale"), matrix.scale) or detect_scale(seen, single_cell=single_cell)
    facts = replace(facts, scale=scale, scale_evidence=scale_evidence, single_cell=single_cell)
    centred = why_centred(seen, genes, sparse=sparse or (single_cell and np.nanmin(seen) >= 0))
    facts = replace(facts, centred=centred or ("" if single_cell else scaled_by_gene(matrix.values)))
    if facts.centred and scale == "log10" and scale_evidence != GIVEN:
        facts = replace(facts, scale="log2", scale_evidence="assumed, as centring hides the base")
    units, units_evidence = _stated(options.get("units"), matrix.units) or _units(seen, genes, facts)
    facts = replace(facts, units=units, units_evidence=units_evidence)
    if single_cell:
        tiles = matrix.tiles or Tiles(matrix.source, matrix.values)
        return Cells(tiles, np.arange(len(matrix.samples)), matrix.samples, features, facts)
    return _checked(Cohort(matrix.values, matrix.samples, features, facts))


def _check_stated_units(matrix: Matrix, stated: Units | None) -> None:
    if stated and matrix.units and stated != matrix.units and not {stated, matrix.units} <= set(RAW_COUNTS):
        raise InputError(
            f"{matrix.source} ({matrix.format}) can only hold {matrix.units}. --units says what the values are; to "
            "convert counts, use 'emtscope convert --to'."
        )


def _platform_file(platform: str | Path | None) -> Path | None:
    if platform is not None and not Path(platform).is_file() and geo.PLATFORM.fullmatch(str(platform)):
        return geo.fetch_platform(str(platform).upper())
    return None if platform is None else Path(platform)


def _kind(matrix: Matrix) -> Kind:
    kind = kind_of(matrix.features.index.tolist())
    if matrix.format in ("salmon", "RSEM isoforms") and gene_likeness(matrix.features.index.tolist()) < 0.25:
        return "transcript"
    # The rows of a series matrix are its platform's own numbers, whatever they look like.
    return "probe" if kind == "entrez" and matrix.format == series_matrix.FORMAT else kind


def _stated(by_user: _Fact | None, by_format: _Fact | None) -> tuple[_Fact, str] | None:
    return (by_user, GIVEN) if by_user else (by_format, "fixed by the format") if by_format else None


def _some_samples(matrix: Matrix) -> np.ndarray:
    measured = np.flatnonzero(~np.isnan(np.fmax.reduce(matrix.values, axis=1)))
    spread = np.linspace(0, len(measured) - 1, min(len(measured), _SAMPLES_LOOKED_AT)).round().astype(int)
    seen = matrix.values[measured[spread]]
    if not np.isfinite(seen).any():
        raise InputError(f"{matrix.source} holds no expression values.")
    return np.where(np.isinf(seen), np.nan, seen)


def _mostly_zero(seen: np.ndarray, genes: np.ndarray) -> bool:
    """Judge by commonly expressed genes, since most rows of a complete annotation are zero in bulk samples too."""
    common = pd.Index(genes).isin(typical().index)
    return bool(common.sum() >= 20 and np.median((seen[:, common] == 0).mean(axis=1)) > _SINGLE_CELL_ZEROS)


def _are_cells(matrix: Matrix, sparse: bool) -> bool:
    stored_sparse = matrix.tiles is not None and matrix.tiles.is_sparse
    barcodes = matrix.samples.index[:20].astype(str).str.contains("[ACGT]{12}").all()
    many = len(matrix.samples) > _MOST_BULK_SAMPLES
    return bool(
        barcodes
        or many
        or matrix.format.startswith("10x")
        or (sparse and (stored_sparse or len(matrix.samples) >= _FEWEST_CELLS))
    )


def _dense(tiles: Tiles) -> np.ndarray:
    limits.check_size(tiles.name, tiles.shape[0] * tiles.shape[1], limits.DENSE_VALUES, "values")
    values = np.zeros(tiles.shape)
    for rows, columns, block in tiles:
        values[rows, columns] = block.toarray()
    return values


def _units(seen: np.ndarray, genes: np.ndarray, facts: Facts) -> tuple[Units, str]:
    if facts.centred and facts.identifiers != "probe":
        return "unknown", "gene-centred values have no units"
    if facts.single_cell:
        return (
            ("umi", "assumed of single cells")
            if facts.scale == "linear"
            else ("cpm", "logged cells are taken as scaled for depth")
        )
    if facts.identifiers == "probe" and not np.mean(seen == 0) > 0.01:
        return "array", "the rows are probes"
    # Values too high for logarithms are refused afterwards, with their samples' names.
    return detect_units(seen if facts.scale == "linear" else np.minimum(seen, HIGHEST_LOG), genes, facts.scale)


def _checked(cohort: Cohort) -> Cohort:
    """Refuse values that their scale and units rule out; read the logarithm of zero as a sample's lowest level."""
    values, facts, names = cohort.values, cohort.facts, cohort.samples.index
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    if (impossible := (highest == np.inf) | ((lowest == -np.inf) & (facts.scale == "linear"))).any():
        sample = int(np.argmax(impossible))
        raise InputError(
            f"{facts.source} has an infinite value for {cohort.features.index[np.argmax(np.isinf(values[sample]))]} in "
            f"{names[sample]}. Correct it, or leave it empty if it is missing."
        )
    if facts.units in RAW_COUNTS and facts.scale == "linear" and (lowest < 0).any():
        raise InputError(
            f"{facts.source} is read as counts, but has negative values in {listing(names[lowest < 0])}. Leave missing "
            "values empty, or state --units and --scale."
        )
    if not facts.centred and not (facts.scale == "linear" and facts.scale_evidence == GIVEN):
        check_one_scale(facts.source, values, names, facts.scale, lowest, highest)
    if not (lowest == -np.inf).any():
        return cohort
    zero = values == -np.inf
    floor = np.fmin.reduce(np.where(zero, np.nan, values), axis=1) - 1
    note = f"{count(zero.sum(), 'value')} of -Inf, the logarithm of zero, now lie 1 below their sample's lowest."
    return replace(cohort, values=np.where(zero, floor[:, None], values), facts=facts.noting(note))
