"""Genes whose difference between the groups rests on a few extreme samples."""

import math

import numpy as np

from emtscope.contrast.design import Design
from emtscope.contrast.expression.linear import fit_linear

_TRIMMED, _MOST_LOST = 0.025, 0.5


def outlying_samples(logged: np.ndarray, change: np.ndarray, design: Design, *, of_counts: bool) -> np.ndarray:
    """Name each gene's most extreme sample if most of its ``change`` goes with the extremes of both groups, else ''.

    A model ``of_counts`` compares arithmetic means, which one very high sample can carry.
    """
    fit, names = fit_linear(logged, design.predictors, design.blocks), np.full(len(logged), "", dtype=object)
    # What is left once covariates and pairs are allowed for.
    values = fit.residuals + np.nan_to_num(fit.effect)[:, None] * design.in_case
    samples, sign = design.samples["sample"].to_numpy()[design.used], np.sign(change)

    def mean(side: np.ndarray, end: int) -> np.ndarray:
        own = values[:, side]
        if end:
            extreme = np.argsort(-end * own, axis=1)[:, : math.ceil(_TRIMMED * side.sum())]
            np.put_along_axis(own, extreme, np.nan, axis=1)
        return np.log2(np.nanmean(2**own, axis=1)) if of_counts else np.nanmean(own, axis=1)

    def difference(end: int) -> np.ndarray:
        return sign * (mean(design.in_case, end) - mean(~design.in_case, end))

    whole = difference(0)
    for end in (1,) if of_counts else (-1, 1):
        carried = whole - difference(end) > _MOST_LOST * np.abs(change)
        suspects = design.in_case == (end * sign[carried, None] > 0)
        names[carried] = samples[np.nanargmax(np.where(suspects, end * values[carried], np.nan), axis=1)]
    return names
