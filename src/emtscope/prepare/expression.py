"""Decide once what a matrix holds."""

from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from emtscope.choices import Scale, Units
from emtscope.cohort import Cohort, Facts
from emtscope.errors import InputError
from emtscope.genes.reference import typical
from emtscope.io.matrix import Matrix
from emtscope.io.platform import read_platform
from emtscope.prepare.features import Identified, gene_notes, identify
from emtscope.prepare.options import GIVEN, InputOptions
from emtscope.prepare.scale import check_one_scale, detect_scale, why_centred
from emtscope.prepare.units import detect_units
from emtscope.wording import count, listing

_SAMPLES_LOOKED_AT = 32
# Bulk samples of 100,000 reads have half of the common genes at zero.
_SINGLE_CELL_ZEROS = 0.6
_FEWEST_CELLS = 50

_Fact = TypeVar("_Fact", Units, Scale)


def prepare(matrix: Matrix, options: InputOptions, identified: Identified | None = None) -> Cohort:
    """Identify the genes, unless that is done, and detect whatever the options and the format leave open."""
    platform = options.get("platform")
    if identified is None:
        identified = identify(
            matrix.features,
            platform=None if platform is None else read_platform(Path(platform)),
            species=options.get("species"),
            keep_ids=options.get("keep_ids", False),
        )
    features, genes = identified.features, identified.features["gene"].to_numpy()
    lowest, highest = (
        np.fmin.reduce(matrix.values, axis=1, initial=np.inf),
        np.fmax.reduce(matrix.values, axis=1, initial=-np.inf),
    )
    measured = np.flatnonzero(lowest <= highest)
    if not len(measured):
        raise InputError(f"{matrix.source} holds no expression values.")
    seen = matrix.values[measured[np.unique(np.linspace(0, len(measured) - 1, _SAMPLES_LOOKED_AT).round().astype(int))]]
    seen = np.where(np.isinf(seen), np.nan, seen)
    if np.isnan(seen).all():
        raise InputError(f"{matrix.source} holds only infinite values.")
    sparse = _mostly_zero(seen, genes)
    single_cell = sparse and len(matrix.samples) >= _FEWEST_CELLS

    scale, scale_evidence = _stated(options.get("scale"), matrix.scale) or detect_scale(seen, single_cell=single_cell)
    notes = [*matrix.notes, *gene_notes(features)]
    values = _without_infinities(matrix, lowest, highest, scale, notes)
    centred = why_centred(seen, genes, sparse=sparse)
    if not centred and not (scale == "linear" and scale_evidence == GIVEN):
        check_one_scale(matrix.source, values, matrix.samples.index, scale)
    units, units_evidence = _stated(options.get("units"), matrix.units) or _units(seen, identified, scale, centred)
    if units == "counts" and scale == "linear" and (lowest < 0).any():
        raise InputError(
            f"{matrix.source} is read as counts, but has negative values in "
            f"{listing(matrix.samples.index[lowest < 0])}. Leave missing values empty, or state --units and --scale."
        )
    facts = Facts(
        source=matrix.source,
        format=matrix.format,
        orientation=matrix.orientation,
        identifiers=identified.kind,
        species=identified.species,
        platform=matrix.platform or str(platform or ""),
        units=units,
        units_evidence=units_evidence,
        scale=scale,
        scale_evidence=scale_evidence,
        centred=centred,
        single_cell=single_cell,
        keep_ids=bool((features["match"] == "as written").any()),
        notes=tuple(notes),
    )
    return Cohort(values, matrix.samples, features, facts)


def _stated(by_user: _Fact | None, by_format: _Fact | None) -> tuple[_Fact, str] | None:
    return (by_user, GIVEN) if by_user else (by_format, "fixed by the format") if by_format else None


def _units(seen: np.ndarray, identified: Identified, scale: Scale, centred: str) -> tuple[Units, str]:
    if identified.kind == "probe" and not (np.nanmean(seen == 0) > 0.01):
        return "array", "the rows are probes"
    if centred:
        return "unknown", "gene-centred values have no units"
    return detect_units(seen, identified.features["gene"].to_numpy(), scale)


def _mostly_zero(seen: np.ndarray, genes: np.ndarray) -> bool:
    """Judge by commonly expressed genes, since most rows of a complete annotation are zero in bulk samples too."""
    common = pd.Index(genes).isin(typical().index)
    return bool(common.sum() >= 20 and np.median((seen[:, common] == 0).mean(axis=1)) > _SINGLE_CELL_ZEROS)


def _without_infinities(
    matrix: Matrix, lowest: np.ndarray, highest: np.ndarray, scale: Scale, notes: list[str]
) -> np.ndarray:
    """Read the logarithm of zero as the lowest level of its sample, and refuse other infinities."""
    impossible = (highest == np.inf) | ((lowest == -np.inf) & (scale == "linear"))
    if impossible.any():
        sample = int(np.argmax(impossible))
        feature = matrix.features.index[np.argmax(np.isinf(matrix.values[sample]))]
        raise InputError(
            f"{matrix.source} has an infinite value for {feature} in {matrix.samples.index[sample]}. Correct it, or "
            "leave it empty if it is missing."
        )
    if not (lowest == -np.inf).any():
        return matrix.values
    zero = matrix.values == -np.inf
    floor = np.fmin.reduce(np.where(zero, np.nan, matrix.values), axis=1) - 1
    notes.append(f"{count(zero.sum(), 'value')} of -Inf, the logarithm of zero, now lie 1 below their sample's lowest.")
    return np.where(zero, floor[:, None], matrix.values)
