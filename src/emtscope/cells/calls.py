"""From a cell's axes to its position and its call."""

import numpy as np
import pandas as pd

from emtscope.cohort.molecules import LEAST_DEPTH, MOLECULES

STATES = ("E", "E/M", "M")
DOUBLET, LEUKOCYTE, NEITHER, SHALLOW = "doublet", "leukocyte", "neither", "shallow"
CALLS = (*STATES, DOUBLET, LEUKOCYTE, NEITHER, SHALLOW)
PROBABILITIES = ["p_e", "p_hybrid", "p_m"]
BORDERS = (0.25, 0.75)
LEAST_SEEN = 1
"""Genes per 1,000 molecules that make a leukocyte, and without which a cell is neither E nor M."""


def share_of_m(e: np.ndarray, m: np.ndarray) -> np.ndarray:
    """Give M / (E + M), or NaN where neither is seen."""
    return np.divide(m, e + m, out=np.full(len(e), np.nan), where=e + m > 0)


def call_cells(e: np.ndarray, m: np.ndarray, leukocyte: np.ndarray, depth: np.ndarray) -> pd.DataFrame:
    """Give ``call`` and the probability of each state, which covers the noise of counting alone."""
    from scipy.special import betainc

    of_m, of_e = m * depth / MOLECULES + 0.5, e * depth / MOLECULES + 0.5
    p_e, p_m = betainc(of_m, of_e, BORDERS[0]), betainc(of_e, of_m, 1 - BORDERS[1])
    chances = np.column_stack([p_e, np.maximum(1 - p_e - p_m, 0), p_m])
    overruled = {SHALLOW: depth < LEAST_DEPTH, LEUKOCYTE: leukocyte >= LEAST_SEEN, NEITHER: e + m < LEAST_SEEN}
    codes = np.select(
        [np.isnan(depth), *overruled.values()], [-1, *map(CALLS.index, overruled)], chances.argmax(axis=1)
    )
    return pd.DataFrame(chances, columns=PROBABILITIES).assign(call=pd.Categorical.from_codes(codes, CALLS))
