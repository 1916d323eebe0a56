"""Tell linear values from logarithms, and both from gene-centred data, by the values alone."""

import numpy as np
import pandas as pd

from emtscope.cohort.model import LOG_BASE
from emtscope.core.choices import Scale
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing, number
from emtscope.genes.reference import typical
from emtscope.stats.ranks import midranks, spearman

HIGHEST_LOG = 40
FEWEST_REFERENCE_GENES = 3000
_GENOME_WIDE = 1000
_ALL_GENES = 8000
_PANEL, _SMALLEST_PANEL = 200, 30
# The highest gene reads over 2^10 in any unit, and under 10^7.5.
_LOWEST_TOP, _HIGHEST_LOG10, _WIDEST_LOG10 = 2.5, 7.5, 9
# A scanner reads up to 2^16.
_HIGHEST_LN_OF_ARRAY = 11.1
_LEAST_AGREEMENT = 0.25
# For one sample, on fewer genes, with room for that noise.
_LEAST_AGREEMENT_ALONE = 0.15
_CODES_FOR_MISSING = (-9, -99, -999, -9999)


def whole_share(values: np.ndarray, tolerance: float = 1e-6) -> float:
    """Give the share of whole numbers among the values that are neither zero nor missing."""
    held = values[np.isfinite(values) & (values != 0)]
    return float((np.abs(held - np.round(held)) <= tolerance).mean()) if len(held) else 1.0


def detect_scale(
    source: str, values: np.ndarray, genes: np.ndarray, *, single_cell: bool, centred: bool
) -> tuple[Scale, str]:
    """Give the scale of some samples and the evidence for it; stop where two bases are equally likely."""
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
    for scale in ("log2", "ln", "log10") if values.shape[1] >= _PANEL else ():
        if sign := _sign_of_base(values, LOG_BASE[scale]):
            return scale, f"{span}; undoing the logarithm gives {sign}"
    if (held < 0).mean() > 0.3 and abs(np.median(held)) < 0.2 * held.std():
        return "log2", f"{span}, around zero; base 2 is assumed"
    if single_cell:
        return "ln", f"{span}; natural logarithms are assumed for single cells"
    if centred:
        return "log2", f"{span}; base 2 is assumed, as centring hides the base"
    if values.shape[1] < _SMALLEST_PANEL:
        return "log2", f"{span}; base 2 is assumed, as there are too few genes to tell"
    return _base_by_height(source, values, genes, span)


def _base_by_height(source: str, values: np.ndarray, genes: np.ndarray, span: str) -> tuple[Scale, str]:
    """Judge the base by how high the values go, which says something only if the highest genes are among them."""
    top, bottom = (np.nanmedian(extreme.reduce(values, axis=1)) for extreme in (np.fmax, np.fmin))
    abundant = typical()["percentile"].reindex(genes).to_numpy() > 0.9
    if values.shape[1] >= _ALL_GENES and bottom > 0 and _HIGHEST_LOG10 <= top < _HIGHEST_LN_OF_ARRAY:
        raise _unclear_scale(source, f"the {span}, which is low for an array in log2 and suits natural logarithms")
    if top >= _HIGHEST_LOG10 or top - bottom > _WIDEST_LOG10:
        return _base_by_sums(source, values, span) if values.shape[1] >= _ALL_GENES and bottom == 0 else ("log2", span)
    # Unidentified rows of such a number are a whole platform.
    unfiltered = abundant.sum() >= max(10, 0.05 * (genes != "").sum()) or (genes == "").sum() >= _ALL_GENES
    if unfiltered and top > _LOWEST_TOP and bottom >= (0 if values.shape[1] < _GENOME_WIDE else -_LOWEST_TOP):
        return "log10", f"{span}, too low for log2 of the most expressed genes"
    if values.shape[1] < _PANEL and bottom < 0:
        return "log2", f"{span}; base 2 is assumed of relative values"
    raise _unclear_scale(source, f"the {span}, which suits a panel or weakly expressed genes on any scale")


def _base_by_sums(source: str, values: np.ndarray, span: str) -> tuple[Scale, str]:
    """Tell natural logarithms of TPM or FPKM from log2, which undone as if they were natural sum to many millions."""
    as_ln, as_log2 = (np.nansum(np.power(base, values.clip(max=HIGHEST_LOG)) - 1, axis=1) for base in (np.e, 2))
    steadier = len(values) > 2 and np.std(as_ln) / np.mean(as_ln) < np.std(as_log2) / np.mean(as_log2)
    if steadier and np.mean((as_ln > 6e5) & (as_ln < 1.05e6)) >= 0.8:
        return "ln", f"{span}; only natural logarithms give similar sums, near a million"
    if len(values) > 2 and np.median(as_ln) < 5e5:
        raise _unclear_scale(source, f"the {span}, which is low for log2 and suits natural logarithms as well")
    return "log2", span


def _unclear_scale(source: str, reason: str) -> InputError:
    return InputError(
        f"The scale of {source} cannot be detected: {reason}. Give {option('scale', 'log2')}, log10, ln or linear."
    )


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
            f"scale, leave missing values empty, and check {option('scale')} if you gave it."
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
                f"gene ranks do not correlate with the reference profile (Spearman {agreement:.2f}, "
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
    for total in (1e4, 1e5, 1e6):
        if np.mean(np.abs(totals / total - 1) < 0.005) > 0.5:
            return f"sums of {total:,.0f}"
    low = np.unique(linear[(linear > 1.5) & (linear < 30)])
    if len(low) >= 10 and whole_share(low, 0.05) > 0.95:
        return "whole numbers"
    # One, two and three reads stay in that proportion when they are scaled for depth.
    levels = [np.unique(sample[sample > 1])[:3] - 1 for sample in linear if np.nanmin(sample) == 1]
    steps = [
        np.allclose(three / three[0], [1, 2, 3], rtol=0.002) and three[0] > 0.3 for three in levels if len(three) == 3
    ]
    return "multiples of one read" if sum(steps) > len(values) / 2 else ""
