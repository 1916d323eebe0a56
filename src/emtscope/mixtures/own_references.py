"""The curve between the user's own profiles, over the genes that best separate those."""

from itertools import product

import numpy as np
import pandas as pd

from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.wording import count
from emtscope.mixtures.curve import FRACTIONS, constants, mixed, nearest_on, on_common_scale, per_million
from emtscope.mixtures.ends import ends_of
from emtscope.mixtures.references import References, error_and_threshold, markers_between, platform_of

_FEWEST_TO_HOLD_OUT = 3
_MOST_PAIRS = 20
_LEAST_CONTRAST = 1.0


def own_references(references: Cohort, samples: Cohort, notes: list[Note]) -> References:
    """Average the user's profiles. With enough of them, error and threshold come from holding out a pair at a time."""
    (e, m), shares, genes = ends_of(references, notes), per_million(references), samples.features["gene"]
    curve = own_curve(shares, e, m, genes, constants()["scale"])
    if not (span := span_of(curve)) >= _LEAST_CONTRAST:
        raise InputError(
            f"The E and M profiles of {references.facts.source} hardly differ: even their best markers are not twice "
            "as high in one as in the other. Give profiles of two different states."
        )
    name = f"{count(len(e), 'epithelial profile')} and {count(len(m), 'mesenchymal profile')}"
    again = constants()["held_out"]["same lines"]
    threshold, error = again["threshold"] * span, again["error"]
    tested_on = "mixtures of public cell lines, with those lines on another platform as references"
    if min(len(e), len(m)) >= _FEWEST_TO_HOLD_OUT:
        own = _held_out(shares, e, m, genes)
        if platform_of(references) == platform_of(samples) or own["error"] > error:
            error, tested_on = own["error"], "mixtures of held-out references"
        # Replicates agree better with each other than with the same cells in another experiment.
        threshold = max(threshold, own["threshold"])
    return References(curve, threshold, error, name, tested_on)


def own_curve(
    shares: Cohort, e: np.ndarray, m: np.ndarray, genes: pd.Series, scale: dict[str, list[float]]
) -> pd.DataFrame:
    """Choose markers among ``genes``, mix the geometric means of rows ``e`` and ``m``, and calibrate the mixtures."""
    kinds = [pd.DataFrame(np.log2(shares.values[rows] + 1), columns=shares.features.index) for rows in (e, m)]
    markers = markers_between(*(kind.loc[:, kind.columns.isin(genes)] for kind in kinds))
    ends = [np.exp2(kind.mean().to_numpy()) - 1 for kind in kinds]
    return on_common_scale(mixed(shares, [ends], FRACTIONS), markers, scale)[0]


def span_of(curve: pd.DataFrame) -> float:
    """Give the distance between a curve's ends."""
    return (curve.iloc[0] - curve.iloc[-1]).abs().mean()


def _held_out(shares: Cohort, e: np.ndarray, m: np.ndarray, genes: pd.Series) -> dict[str, float]:
    results, scale = [], constants()["scale"]
    for pair in np.random.default_rng(0).permutation(list(product(e, m)))[:_MOST_PAIRS]:
        curve = own_curve(shares, e[e != pair[0]], m[m != pair[1]], genes, scale)
        levels = on_common_scale(mixed(shares, [shares.values[pair]]), curve.columns.tolist(), scale)[0]
        results.append(nearest_on(curve.to_numpy(), levels.to_numpy()))
    return error_and_threshold(*np.swapaxes(results, 0, 1))
