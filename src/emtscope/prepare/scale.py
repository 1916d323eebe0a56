"""Tell linear values from logarithms, and both from gene-centred data, by the values alone."""

import numpy as np
import pandas as pd

from emtscope.choices import Scale
from emtscope.cohort import LOG_BASE
from emtscope.errors import InputError
from emtscope.genes.reference import typical
from emtscope.stats.ranks import midranks, spearman
from emtscope.wording import listing, number

HIGHEST_LOG = 40
FEWEST_REFERENCE_GENES = 3000
_GENOME_WIDE = 1000
_PANEL = 200
# The highest gene reads over 2^10 in any unit, and under 10^7.5.
_HIGHEST_LOG10 = 7.5
_LEAST_AGREEMENT = 0.25
# For one sample, on fewer genes, with room for that noise.
_LEAST_AGREEMENT_ALONE = 0.15
_CODES_FOR_MISSING = (-9, -99, -999, -9999)


def whole_share(values: np.ndarray, tolerance: float = 1e-6) -> float:
    """Give the share of whole numbers among the values that are neither zero nor missing."""
    held = values[np.isfinite(values) & (values != 0)]
    return float((np.abs(held - np.round(held)) <= tolerance).mean()) if len(held) else 1.0


def detect_scale(values: np.ndarray, *, single_cell: bool) -> tuple[Scale, str]:
    """Give the scale of some samples and the evidence for it."""
    held = values[np.isfinite(values)]
    span = f"values seen run from {number(held.min())} to {number(held.max())}"
    if whole_share(held) == 1 and len(held) > 10:
        return "linear", f"whole numbers; {span}"
    if values.shape[1] < _GENOME_WIDE:
        linear = _is_linear(held)
    else:
        linear = bool(np.mean([_is_linear(sample) for sample in values]) > 0.5)
    if linear:
        return "linear", span
    if values.shape[1] < _PANEL:
        return "log2", f"{span}; base 2 is assumed, as there are too few genes to tell"
    for scale in ("log2", "ln", "log10"):
        if sign := _sign_of_base(values, LOG_BASE[scale]):
            return scale, f"{span}; undoing the logarithm gives {sign}"
    if (held < 0).mean() > 0.3 and abs(np.median(held)) < 0.2 * held.std():
        return "log2", f"{span}, around zero; base 2 is assumed"
    if single_cell:
        return "ln", f"{span}; natural logarithms are assumed for single cells"
    if np.nanmedian(np.fmax.reduce(values, axis=1)) < _HIGHEST_LOG10:
        return "log10", f"{span}, too low for log2"
    return "log2", span + ("; natural logarithms would look alike (--scale ln)" if held.max() < 12 else "")


def check_one_scale(
    source: str, values: np.ndarray, names: pd.Index, scale: Scale, lowest: np.ndarray, highest: np.ndarray
) -> None:
    """Stop where some samples are logged and others are not, or a value cannot be a logarithm.

    ``lowest`` and ``highest`` are each sample's extremes.
    """
    coded = (lowest < -HIGHEST_LOG) & np.isfinite(lowest) if scale != "linear" else np.isin(lowest, _CODES_FOR_MISSING)
    if coded.any() and (scale != "linear" or len(np.unique(values[values < 0])) == 1):
        odd, kind = np.flatnonzero(coded), f"the value {number(lowest[coded][0])}, probably a code for missing"
    elif scale != "linear":
        odd, kind = (
            np.flatnonzero(highest > HIGHEST_LOG),
            f"values up to {number(np.nanmax(highest))}, too high for logarithms",
        )
    elif values.shape[1] >= _GENOME_WIDE:
        low = np.flatnonzero((highest > 0) & (highest <= HIGHEST_LOG))
        odd = np.array([i for i in low if whole_share(values[i]) < 1 and not _is_linear(values[i])], dtype=int)
        kind = "values that look logged"
    else:
        return
    if len(odd):
        raise InputError(
            f"{source} is read on a {scale} scale, but has {kind}, in {listing(names[odd])}. Put all samples on one "
            "scale, leave missing values empty, and check --scale if you gave it."
        )


def why_centred(values: np.ndarray, genes: np.ndarray, *, sparse: bool) -> str:
    """Say why the values look gene-centred (z-scores, log ratios), so that genes cannot be compared; else ''."""
    held = values[np.isfinite(values)]
    negative = (held < 0).mean()
    percentile = typical()["percentile"].reindex(genes).to_numpy()
    known = np.isfinite(percentile)
    if len(set(genes[known])) >= FEWEST_REFERENCE_GENES and not sparse:
        agreement = pd.Series([spearman(sample[known], percentile[known]) for sample in values]).median()
        if agreement < _LEAST_AGREEMENT:
            return (
                f"the order of genes within a sample hardly follows their usual expression (Spearman {agreement:.2f}, "
                f"under {_LEAST_AGREEMENT})"
            )
        return ""
    if len(values) < 3 or held.var() == 0:
        around_zero = negative > 0.25 and abs(np.median(held)) < 0.5 * held.std()
        return "the values lie around zero" if around_zero else ""
    between_genes = pd.DataFrame(values).mean().var(ddof=0) / held.var()
    if (negative > 0.2 and between_genes < 0.5) or (values.shape[1] >= 20 and between_genes < 0.02 and not sparse):
        return "all genes have about the same mean"
    return ""


def scaled_by_gene(values: np.ndarray) -> str:
    """Say if every gene was stretched to the same range, which keeps enough of their order to pass for expression."""
    if min(values.shape) < 3 or values.shape[1] < 20:
        return ""
    highest = np.fmax.reduce(values, axis=0)
    top = highest[highest > np.fmin.reduce(values, axis=0)]
    return "every gene has the same highest value" if len(top) >= 20 and np.isclose(top, top.max()).mean() > 0.9 else ""


def unlike_expression(values: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """Find the samples of a sound cohort whose genes stand in no usual order: centred ones, or failed ones."""
    percentile = typical()["percentile"].reindex(genes).to_numpy()
    known = np.flatnonzero(np.isfinite(percentile))
    if len(known) < FEWEST_REFERENCE_GENES:
        return np.zeros(len(values), dtype=bool)
    known = known[:: len(known) // _GENOME_WIDE]
    values = values.take(known, axis=1)
    # Centring keeps a little of the order, but leaves negative values where the other samples have none.
    negative = (values < 0).mean(axis=1)
    centred = (negative > 0.1) & (np.median(negative) == 0)
    ranks = pd.DataFrame(values).rank(axis=1)
    judged = (ranks.count(axis=1) > _GENOME_WIDE / 2) & (ranks.min(axis=1) < ranks.count(axis=1) / 4)
    ranks = ranks.sub(ranks.mean(axis=1), axis=0).fillna(0).to_numpy()
    usual = midranks(percentile[known]) - (len(known) + 1) / 2
    scale = np.linalg.norm(ranks, axis=1) * np.sqrt((ranks != 0) @ usual**2)
    return centred | (judged.to_numpy() & (ranks @ usual < _LEAST_AGREEMENT_ALONE * scale))


def _is_linear(values: np.ndarray) -> bool:
    positive = values[np.isfinite(values) & (values > 0)]
    if not len(positive):
        return False
    # Linear expression has a long upper tail in any unit; logarithms have none.
    usual, top = np.quantile(positive, [0.9, 0.999])
    return bool(top > HIGHEST_LOG or (top > 5 * usual and not (values < 0).any()))


def _sign_of_base(values: np.ndarray, base: float) -> str:
    if np.nanmax(values) > HIGHEST_LOG:
        return ""
    linear = np.power(base, values)
    totals = np.nansum(linear - 1, axis=1)
    for total in (1e4, 1e6):
        if np.mean(np.abs(totals / total - 1) < 0.005) > 0.5:
            return f"sums of {total:,.0f}"
    low = np.unique(linear[(linear > 1.5) & (linear < 30)])
    return "whole numbers" if len(low) >= 10 and whole_share(low, 0.05) > 0.95 else ""
