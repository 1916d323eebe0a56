"""The 76-gene score (Byers et al. 2013, Guo et al. 2019). High is epithelial; scores are relative to the cohort."""

from typing import Any

import numpy as np

from emtscope.cohort.failed_samples import flat_samples
from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.core.errors import NotComputableError
from emtscope.core.wording import count
from emtscope.genes import signatures
from emtscope.genes.published import BYERS_2013
from emtscope.scores.citations import GUO_2019
from emtscope.scores.gene_lists import Members
from emtscope.scores.method import BulkSamples, CellScorer, Needs, Scored, ScoreMethod, first_remarks

_FEWEST_SAMPLES = 3
_MOST_MISSING = 0.1


def gs76(values: np.ndarray, cdh1: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """Weight each gene's log2 values by their correlation with CDH1, sum them, and centre the sums.

    The weights and the centre come from the ``baseline`` samples. A sample that lacks a few genes is scored from the
    rest, scaled up by their share of the squared weights. One that lacks more than a tenth gets NaN.
    """
    held = np.isfinite(values)
    scored = (~held).mean(axis=1) <= _MOST_MISSING
    anchored = scored & baseline & np.isfinite(cdh1)
    _check_anchor(int(anchored.sum()), bool(anchored.any() and np.ptp(cdh1[anchored]) > 1e-9))

    paired = held & anchored[:, None]
    x, y = _deviations(values, paired), _deviations(np.broadcast_to(cdh1[:, None], values.shape), paired)
    weight = _weights((x * y).sum(axis=0), (x * x).sum(axis=0), (y * y).sum(axis=0))
    share = (held @ weight**2) / (weight**2).sum()
    deviations = np.where(held, values - _mean(values, held & (scored & baseline)[:, None]), 0)
    score = (deviations @ weight) / np.where(scored & (share > 0), share, np.nan)
    return score - np.nanmean(score[baseline])


def _of_samples(samples: BulkSamples, genes: Members) -> Scored:
    cohort, baseline = samples.cohort, samples.baseline
    if cohort.facts.centred and cohort.facts.scale == "linear" and np.nanmin(cohort.values) < 0:
        raise NotComputableError("the data look gene-centred on a linear scale, and cannot be logged")
    values = gene_matrix(cohort, genes.found, "mean", log2=True)
    # An empty sample would weigh on every other sample's score.
    values[flat_samples(cohort)] = np.nan
    scores = gs76(values, values[:, genes.found.index("CDH1")], baseline)
    remarks = {
        f"over {_MOST_MISSING:.0%} of its genes have no value": np.isnan(scores),
        "computed without some genes that have no value": np.isnan(values).any(axis=1),
        "if the genes were scaled as well as centred, as z-scores are, its size is arbitrary": bool(
            cohort.facts.centred
        ),
    }
    used = count(np.isfinite(scores[baseline]).sum(), "sample") + (
        "" if baseline.all() else " that are not normal tissue"
    )
    return Scored(scores, first_remarks(len(scores), remarks), details={"baseline": used})


def _own_columns(band: Any, columns: np.ndarray) -> Any:
    return band[:, columns]


def _of_cells(bands: list[Any], genes: Members) -> Scored:
    """Weight the genes once all cells have been seen, without making their matrix dense."""
    anchors = [band[:, [genes.found.index("CDH1")]].toarray().ravel() for band in bands]
    anchor = np.concatenate(anchors)
    cells, mean = len(anchor), anchor.mean()
    _check_anchor(cells, bool(np.ptp(anchor) > 1e-9))
    products = np.sum([(part - mean) @ band for part, band in zip(anchors, bands, strict=True)], axis=0)
    sums, squares = (sum(band.power(n).sum(axis=0) for band in bands) for n in (1, 2))
    spread = squares - sums**2 / cells
    weight = _weights(products, np.where(spread > 1e-12 * squares, spread, 0), float(anchor.var() * cells))
    score = np.concatenate([band @ weight for band in bands])
    return Scored(score - score.mean(), first_remarks(cells, {}), details={"baseline": count(cells, "cell")})


def _methods_text(scored: Scored) -> list[str]:
    return [
        f"The 76GS score ({BYERS_2013}; {GUO_2019}) sums the log2 expression of {scored.genes[0].share} genes, "
        "weighted by their correlation with CDH1. Its weights and its centre come from the "
        f"{scored.details['baseline']}."
    ]


def _check_anchor(samples: int, varies: bool) -> None:
    """Refuse a cohort in which correlations with CDH1 mean nothing."""
    if samples < _FEWEST_SAMPLES:
        raise NotComputableError(f"it is relative to the cohort and needs {_FEWEST_SAMPLES} samples at least")
    if not varies:
        raise NotComputableError("CDH1 is the same in every sample")


def _weights(products: np.ndarray, gene_squares: np.ndarray, cdh1_squares: np.ndarray | float) -> np.ndarray:
    """Give Pearson correlations from sums over deviations; 0 for a constant gene."""
    varies = (gene_squares > 1e-15) & (np.asarray(cdh1_squares) > 0)
    return np.where(varies, products / np.sqrt(np.where(varies, gene_squares * cdh1_squares, 1)), 0)


def _deviations(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return np.where(counted, values - _mean(values, counted), 0)


def _mean(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
    return np.where(counted, values, 0).sum(axis=0) / np.maximum(counted.sum(axis=0), 1)


GS76 = ScoreMethod(
    name="gs76",
    label="76GS",
    direction=-1,
    gene_lists={"76GS": signatures.GS76},
    needs=Needs(uncentred=False, genes=["CDH1"]),
    of_samples=_of_samples,
    of_cells=CellScorer(_own_columns, _of_cells),
    methods_text=_methods_text,
    citations=[BYERS_2013, GUO_2019],
    relative=True,
)
