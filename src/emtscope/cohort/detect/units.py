"""Tell counts and CPM, which grow with gene length, from TPM, FPKM and arrays, which do not.

Three signs are weighed: whether long genes outrank short ones of like expression, whether the lowest values are
evenly spaced as counts are, and whether silent genes read zero. Degraded RNA weakens the first, rounding hides the
second, so the answer may be 'unknown'.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.cohort.detect.scale import whole_share
from emtscope.cohort.model import LOG_BASE, to_linear
from emtscope.core.choices import Scale, Units
from emtscope.genes.reference import typical

# Length bias runs from -1 to 1. Medians of real cohorts: 0.26 to 0.67 for counts, at most 0.16 for the others.
_BIASED = 0.25
_UNBIASED = 0.12
# Single samples stray further: degraded counts down to -0.2, arrays up to 0.35.
_NEVER_COUNTS = -0.3
_NEVER_ARRAY = 0.4
_FEW_SAMPLES = 8
_FEWEST_PAIRS = 250
_LOWEST_LEVELS = 30
_UNEVEN_DEPTH = 2
_BELOW_BACKGROUND = 0.05
_FEW_READS, _BRIGHTEST_PROBE = 10, 2**16


@dataclass(frozen=True)
class _Signs:
    bias: float
    whole: bool
    stepped: bool
    zeros: bool
    background: bool
    floored: bool
    few: bool
    totals: np.ndarray


def detect_units(values: np.ndarray, genes: np.ndarray, scale: Scale) -> tuple[Units, str]:
    """Give the units of some samples and the evidence for them."""
    signs = _signs(values, genes, scale)
    verdict = _weigh(signs)
    if scale == "linear" and verdict != "counts" and (values < 0).mean() > _BELOW_BACKGROUND:
        return "array", "many negative values, as after the background of an array is subtracted"
    said = [
        ("whole numbers", signs.whole),
        ("evenly stepped low values", signs.stepped and not signs.whole),
        ("silent genes read as background", signs.background),
        (f"length bias {signs.bias:.2f}", np.isfinite(signs.bias)),
        ("too few genes to measure length bias", np.isnan(signs.bias)),
    ]
    evidence = ", ".join(words for words, seen in said if seen)
    total, spread = np.median(signs.totals), signs.totals.max() / max(signs.totals.min(), 1e-300)
    if verdict == "counts" and not signs.whole and 5e5 < total < 1.5e6 and spread < 2.5:
        return "cpm", f"{evidence}, sums near a million"
    if verdict == "fpkm" and 5e5 < total < 1.02e6 and spread < 1.7:
        return "tpm", f"{evidence}, sums near a million"
    return verdict, evidence


def units_of_summed_cells(values: np.ndarray, genes: np.ndarray) -> tuple[Units, str]:
    """Tell the UMI counts of most protocols from the read counts of full-length ones."""
    bias = pd.Series(length_bias(values[:: 1 + len(values) // 32], genes)).dropna().quantile(0.5)
    if np.isnan(bias):
        return "umi", "assumed of single cells"
    return "counts" if bias >= _BIASED else "umi" if bias < _UNBIASED else "unknown", f"length bias {bias:.2f}"


def length_bias(values: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """Give each sample's share of like-expressed gene pairs in which the long one is higher, less the reverse."""
    reference = typical().reindex(genes)
    length, band = reference["length_class"].to_numpy(), np.floor(reference["percentile"].to_numpy() * 20)
    wins, pairs = np.zeros(len(values)), np.zeros(len(values))
    for level in np.unique(band[np.abs(length) == 1]):
        long, short = (values[:, (band == level) & (length == side)] for side in (1, -1))
        for i in range(len(values)):
            higher, lower = long[i][np.isfinite(long[i])], np.sort(short[i][np.isfinite(short[i])])
            below, up_to = np.searchsorted(lower, higher), np.searchsorted(lower, higher, side="right")
            wins[i] += (below + up_to - len(lower)).sum()
            pairs[i] += len(higher) * len(lower)
    return np.where(pairs >= _FEWEST_PAIRS, wins / np.maximum(pairs, 1), np.nan)


def _weigh(signs: _Signs) -> Units:
    bias = signs.bias
    if np.isnan(bias):
        return "counts" if signs.whole or signs.stepped else "unknown"
    # Rounded TPM and FPKM sum to a million at most, and to about the same in every sample.
    deep = signs.zeros and np.median(signs.totals) > 1.1e6
    has_depth = signs.whole and (deep or (signs.zeros and signs.totals.max() > _UNEVEN_DEPTH * signs.totals.min()))
    if bias < _NEVER_COUNTS:
        return "array" if signs.background else "umi" if has_depth else "fpkm"
    if signs.background and bias < (_NEVER_ARRAY if signs.few else _BIASED):
        return "array"
    if signs.background and bias < _NEVER_ARRAY and not (signs.floored or signs.whole or signs.stepped):
        # Arrays of amplified RNA favour long genes as much as some counts do.
        return "unknown"
    if bias >= _BIASED:
        return "counts"
    if signs.whole:
        # A whole cohort without bias may be 3'-tag counts, which need no correction, or degraded ones, which need some.
        if bias >= _UNBIASED or (deep and signs.few):
            return "counts"
        return "fpkm" if bias < 0 and not has_depth and not signs.few else "unknown"
    if signs.stepped:
        # Rounded FPKM that was rescaled to TPM is stepped too.
        return "counts" if bias >= _UNBIASED else "fpkm" if bias < 0 and not signs.few else "unknown"
    return "fpkm" if bias < _UNBIASED else "unknown"


def _signs(values: np.ndarray, genes: np.ndarray, scale: Scale) -> _Signs:
    values = values[np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)] if np.nanstd(values) else values
    values = values if len(values) else np.zeros((1, len(genes)))
    plain = values if scale == "linear" else np.power(LOG_BASE[scale], values)
    lowest = np.fmin.reduce(plain, axis=1)[:, None]
    # Zero, or the small constant that stood in for it under a logarithm.
    zeros = np.median(((plain == lowest) & (lowest <= (0 if scale == "linear" else 1.001))).mean(axis=1)) > 0.002
    percentile = typical()["percentile"].reindex(genes).dropna()
    has_silent_genes = len(percentile) > 1000 and (percentile < 0.25).mean() > 0.15
    # Estimated counts are fractional only for the genes that share reads.
    tolerance, share = (1e-6, 0.3) if scale == "linear" else (0.02, 0.6)
    small = plain if scale == "linear" else np.where((plain > 1.5) & (plain < 20), plain, np.nan)
    whole = [bool(np.isfinite(sample).any()) and whole_share(sample, tolerance) > share for sample in small]
    stepped = bool(np.mean([_is_stepped(sample) for sample in plain]) >= 0.5)
    # A filter may have removed the rows with zeros, which leaves the lowest counts.
    zeros = zeros or (np.mean(whole) >= 0.5 and _starts_at_few_reads(plain))
    return _Signs(
        bias=float(pd.Series(length_bias(values, genes)).dropna().quantile(0.5)),
        whole=bool(np.mean(whole) >= 0.5),
        stepped=stepped,
        zeros=bool(zeros),
        background=bool(not (zeros or stepped) and has_silent_genes and not 0 < np.nanquantile(plain, 0.02) < 1.5),
        floored=bool(np.median((plain == lowest).mean(axis=1)) > 0.002),
        few=len(values) < _FEW_SAMPLES,
        totals=np.nansum(to_linear(values, scale), axis=1),
    )


def _starts_at_few_reads(values: np.ndarray) -> bool:
    """Tell counts from the whole numbers of an array, which start at its background or were scaled to one level."""
    level = np.nanquantile(values, 0.75, axis=1)
    scaled = len(values) >= _FEW_SAMPLES and level.max() < 1.25 * level.min()
    return bool(not scaled and (np.nanmin(values) <= _FEW_READS or np.nanmax(values) > _BRIGHTEST_PROBE))


def _is_stepped(sample: np.ndarray) -> bool:
    """Tell whether the lowest values are counts times some factor, and not just rounded."""
    levels, sizes = np.unique(sample[sample > 0], return_counts=True)
    if len(levels) <= _LOWEST_LEVELS or sizes[1:_LOWEST_LEVELS].mean() < 2:
        return False
    gaps = np.diff(levels[1:_LOWEST_LEVELS])
    even = np.abs(gaps / np.median(gaps) - 1) < 0.35
    if even.mean() < 0.7:
        return False
    exponent = np.log10(gaps[even].mean())
    ratios = np.diff(np.log(levels))
    rounded_values = abs(exponent - round(exponent)) < 0.003
    rounded_logarithms = np.median(ratios[1:10]) < 2 * ratios.min()
    return not (rounded_values or rounded_logarithms)
