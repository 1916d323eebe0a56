"""The KS score (Tan et al. 2014): within one sample, how far mesenchymal genes stand above epithelial ones."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from emtscope.cohort.filtering import looks_filtered
from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.core.choices import SampleType
from emtscope.core.errors import NotComputableError
from emtscope.genes import signatures
from emtscope.genes.published import TAN_2014
from emtscope.genes.signatures import Gene
from emtscope.scores.gene_lists import Members
from emtscope.scores.method import BulkSamples, CellScorer, Needs, Scored, ScoreMethod, first_remarks

_NEEDS = Needs()
_FRAGILE_SIGN = 0.02
# Between the shares of the two lists that are present. Whole platforms differ by up to 0.17.
_MOST_UNEVEN = 0.2
_MOST_FILTERED_OUT = 0.15


def ks_distances(epithelial: np.ndarray, mesenchymal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give D+ and D- for each row: the greatest lead of either list's distribution function. NaN is left out."""
    values = np.hstack([epithelial, mesenchymal])
    order = np.argsort(values, axis=1)
    values = np.take_along_axis(values, order, axis=1)
    held, first_list = np.isfinite(values), order < epithelial.shape[1]
    up_to_e, up_to_m = np.cumsum(held & first_list, axis=1), np.cumsum(held & ~first_list, axis=1)
    size_e, size_m = up_to_e[:, -1:], up_to_m[:, -1:]
    # Whole numbers keep the comparison of D+ with D- exact. A lead counts only after all tied values.
    lead = up_to_e * size_m - up_to_m * size_e
    lead[:, :-1][values[:, :-1] == values[:, 1:]] = 0
    pairs = np.maximum(size_e * size_m, 1)[:, 0]
    return lead.max(axis=1) / pairs, -lead.min(axis=1) / pairs


def _signed(plus: np.ndarray, minus: np.ndarray) -> np.ndarray:
    """Give the score, from -1 (epithelial) to 1 (mesenchymal)."""
    return np.where(plus >= minus, plus, -minus)


def _of_samples(samples: BulkSamples, epithelial: Members, mesenchymal: Members) -> Scored:
    cohort, lists = samples.cohort, (epithelial, mesenchymal)
    shares = [len(genes.found) / genes.listed for genes in lists]
    filtered = min(shares) < 1 - _MOST_FILTERED_OUT and looks_filtered(samples.measured.features["gene"])
    if filtered or abs(shares[0] - shares[1]) > _MOST_UNEVEN:
        raise NotComputableError(
            f"the genes seem to have been filtered, which skews it: {epithelial.share} epithelial and "
            f"{mesenchymal.share} mesenchymal genes are left; give the unfiltered table"
        )
    # Probes are averaged on the log scale; of other values, no transformation changes the order.
    first, second = (gene_matrix(cohort, genes.found, "mean", log2=cohort.facts.units == "array") for genes in lists)
    held_e, held_m = (
        np.isfinite(first).sum(axis=1) / epithelial.listed,
        np.isfinite(second).sum(axis=1) / mesenchymal.listed,
    )
    both = np.hstack([first, second])
    enough = np.minimum(held_e, held_m) >= _NEEDS.share_of_each_list
    even = np.abs(held_e - held_m) <= _MOST_UNEVEN
    varied = np.fmax.reduce(both, axis=1) > np.fmin.reduce(both, axis=1)
    plus, minus = ks_distances(first, second)
    remarks = {
        "too few of its genes have values": ~enough,
        "one list lacks far more values than the other, which skews it": ~even,
        "its genes all read the same": ~varied,
        "its sign is fragile": (np.abs(plus - minus) < _FRAGILE_SIGN) & (np.minimum(plus, minus) > _FRAGILE_SIGN),
    }
    return Scored(np.where(enough & even & varied, _signed(plus, minus), np.nan), first_remarks(len(plus), remarks))


def _of_band(values: Any, epithelial: np.ndarray, mesenchymal: np.ndarray) -> tuple[np.ndarray, ...] | None:
    # numba is slow to import, and bulk samples do without it.
    from emtscope.scores.ks_cells import sparse_ks_distances

    return None if values.data.min(initial=0) < 0 else sparse_ks_distances(values, epithelial, mesenchymal)


def _of_cells(bands: list[Any], *_: Members) -> Scored:
    if None in bands:
        raise NotComputableError("the cells have negative values; give counts, or log(1 + x) of them")
    plus, minus, expressed = map(np.concatenate, zip(*bands, strict=True))
    remarks = first_remarks(len(plus), {"none of its genes is detected": ~expressed})
    return Scored(np.where(expressed, _signed(plus, minus), np.nan), remarks)


def _methods_text(kind: SampleType, scored: Scored) -> list[str]:
    epithelial, mesenchymal = scored.genes
    return [
        f"The KS score ({TAN_2014}) compares the distributions of epithelial and mesenchymal genes within each sample.",
        f"Of those in its {kind} list, {epithelial.share} and {mesenchymal.share} were found.",
    ]


def _method(name: str, kind: SampleType, epithelial: Sequence[Gene], mesenchymal: Sequence[Gene]) -> ScoreMethod:
    return ScoreMethod(
        name=name,
        label=f"KS ({kind} list)",
        direction=1,
        limits=(-1, 1),
        gene_lists={f"KS {kind} epithelial": epithelial, f"KS {kind} mesenchymal": mesenchymal},
        needs=_NEEDS,
        of_samples=_of_samples,
        of_cells=CellScorer(_of_band, _of_cells),
        methods_text=partial(_methods_text, kind),
        citations=[TAN_2014],
        made_for=kind,
    )


KS_TUMOUR = _method("ks_tumour", "tumour", signatures.TUMOUR_EPITHELIAL, signatures.TUMOUR_MESENCHYMAL)
KS_CELL_LINE = _method("ks_cell_line", "cell-line", signatures.CELL_LINE_EPITHELIAL, signatures.CELL_LINE_MESENCHYMAL)
