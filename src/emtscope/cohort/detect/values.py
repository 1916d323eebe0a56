"""Conclude what some values are: their scale, their units, and whether they are gene-centred."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.detect.cycles import check_direction
from emtscope.cohort.detect.scale import HIGHEST_LOG, detect_scale, scaled_by_gene, whole_share, why_centred
from emtscope.cohort.detect.units import detect_units
from emtscope.cohort.model import Facts
from emtscope.core.choices import Scale, Units
from emtscope.core.errors import InputError
from emtscope.core.options import GIVEN
from emtscope.genes.reference import typical

_SAMPLES_LOOKED_AT = 32
# Bulk samples of 100,000 reads have half of the common genes at zero.
_SINGLE_CELL_ZEROS = 0.6
_GENOME_WIDE, _SHARE_OF_ONES = 8000, 0.05


def detect_values(
    facts: Facts,
    values: np.ndarray,
    genes: np.ndarray,
    scale: tuple[Scale, str] | None,
    units: tuple[Units, str] | None,
) -> Facts:
    """Detect the scale and the units, unless they are known; each comes with its evidence."""
    seen, single_cell = some_samples(facts.source, values), facts.single_cell
    centred = why_centred(seen, genes, sparse=mostly_zero(seen, genes) or (single_cell and np.nanmin(seen) >= 0))
    centred = centred or ("" if single_cell else scaled_by_gene(values))
    if scale is None:
        check_direction(facts.source, seen, genes)
        scale = detect_scale(facts.source, seen, genes, single_cell=single_cell, centred=bool(centred))
    facts = replace(facts, centred=centred).with_scale(*scale)
    return facts.with_units(*units or _units(seen, genes, facts))


def detect_again(facts: Facts, values: np.ndarray, genes: np.ndarray) -> Facts:
    """Judge some of a cohort's samples by themselves. What was stated holds."""
    scale = (facts.scale, facts.scale_evidence) if "scale" in facts.stated else None
    return detect_values(facts, values, genes, scale, (facts.units, GIVEN) if "units" in facts.stated else None)


def some_samples(source: str, values: np.ndarray) -> np.ndarray:
    """Give enough samples to judge by."""
    measured = np.flatnonzero(~np.isnan(np.fmax.reduce(values, axis=1)))
    spread = np.linspace(0, len(measured) - 1, min(len(measured), _SAMPLES_LOOKED_AT)).round().astype(int)
    seen = values[measured[spread]]
    if not np.isfinite(seen).any():
        raise InputError(f"{source} holds no expression values.")
    return np.where(np.isinf(seen), np.nan, seen)


def mostly_zero(seen: np.ndarray, genes: np.ndarray) -> bool:
    """Judge by commonly expressed genes, since most rows of a complete annotation are zero in bulk samples too."""
    common = pd.Index(genes).isin(typical().index)
    return bool(common.sum() >= 20 and np.median((seen[:, common] == 0).mean(axis=1)) > _SINGLE_CELL_ZEROS)


def usual_molecules(seen: np.ndarray, *, any_genes: bool = False) -> float:
    """Give the median number of molecules behind whole transcriptomes; infinite unless many genes have just one."""
    if (seen.shape[1] < _GENOME_WIDE and not any_genes) or not (seen >= 0).all():
        return np.inf
    linear = np.expm1(seen) if seen.max() <= HIGHEST_LOG and whole_share(seen) < 1 else seen
    least = np.where(linear > 0, linear, np.inf).min(axis=1)
    counted = (linear == least[:, None]).sum(axis=1) > _SHARE_OF_ONES * (linear > 0).sum(axis=1)
    return float(np.median(np.where(counted & ((linear == 0).mean(axis=1) > 0.1), linear.sum(axis=1) / least, np.inf)))


def _units(seen: np.ndarray, genes: np.ndarray, facts: Facts) -> tuple[Units, str]:
    if facts.centred and facts.identifiers != "probe":
        return "unknown", "gene-centred values have no units"
    if facts.single_cell:
        logged = facts.scale != "linear"
        return ("cpm", "logged cells are taken as scaled for depth") if logged else ("umi", "assumed of single cells")
    if facts.identifiers == "probe" and not np.mean(seen == 0) > 0.01:
        return "array", "the rows are probes"
    if facts.stated.get("scale") == "ct":
        return "array", "qPCR does not favour long genes"
    # Values too high for logarithms are refused afterwards, with their samples' names.
    return detect_units(seen if facts.scale == "linear" else np.minimum(seen, HIGHEST_LOG), genes, facts.scale)
