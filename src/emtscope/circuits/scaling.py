"""Put simulated levels on the EMT metric's scale, a step that the paper does not describe."""

import json
from pathlib import Path

import numpy as np

from emtscope.circuits.choices import Scaling
from emtscope.scores.mu.model import CLASSES, PREDICTORS, linear_predictor, metric, probabilities

FILE = Path(__file__).with_name("nci60_scales.json")
NCI60 = json.loads(FILE.read_text("utf-8"))
"""Means and deviations of CLDN7, VIM and CDH1 in the 59 training lines, which ``scripts/refit_networks.py`` fits."""


def scaled(log2: np.ndarray, mean: np.ndarray, sd: np.ndarray, scaling: Scaling) -> np.ndarray:
    """Give the three predictors, whose ensemble has this mean and deviation, those of the training lines instead.

    All three are missing where CDH1 is then not positive, since VIM / CDH1 would mean nothing.
    """
    values = log2 if scaling == "raw" else NCI60[scaling][0] + (log2 - mean) / sd * NCI60[scaling][1]
    return np.where((np.isfinite(values).all(axis=1) & (values[:, 2] > 0))[:, None], values, np.nan)


def scores_of(values: np.ndarray) -> dict[str, np.ndarray]:
    """Give mu, the call and the scaled predictors."""
    # Not ``predict``, whose search for each call's firmness would take a fiftieth of a whole simulation.
    p = probabilities(linear_predictor(*in_plane(values).T))
    call = np.where(np.isnan(p[:, 0]), np.array(None), np.array(CLASSES, dtype=object)[p.argmax(axis=1)])
    return {"mu": metric(p), "call": call, **dict(zip(map(str.lower, PREDICTORS), values.T, strict=True))}


def in_plane(values: np.ndarray) -> np.ndarray:
    """Give CLDN7 and VIM / CDH1."""
    return np.column_stack([values[:, 0], values[:, 1] / values[:, 2]])
