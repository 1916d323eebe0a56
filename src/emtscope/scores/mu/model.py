"""The ordinal regression of George et al. 2017 on CLDN7 and VIM/CDH1, and how firm its calls are."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

PREDICTORS = ("CLDN7", "VIM", "CDH1")
CLASSES = ("E", "E/M", "M")
# The authors' stored values; the paper's rounded ones move mu by up to 0.0045.
INTERCEPTS = (-7.87139071184979, 0.0412975537779503)
SLOPES = (1.35705632225475, -1.95661140686887)

_SHIFTS = np.arange(1, 61) / 20
_FIRM = {"probability": 0.8, "shift": 1.0}
_BORDERLINE = {"probability": 0.6, "shift": 0.5}


@dataclass(frozen=True)
class Predictors:
    """A model's genes on its training scale, a row a sample; NaN where ``withheld`` gives a reason."""

    values: np.ndarray
    withheld: np.ndarray
    clipped: np.ndarray
    """Which values lie at or beyond the ends of the training range."""
    details: dict[str, Any] = field(default_factory=dict)
    if_unfiltered: np.ndarray | None = None
    """What the values would likely be, if the table looks filtered by expression."""


@cache
def constants() -> dict[str, Any]:
    """Give what ``scripts/refit_constants.py`` fitted: the rank calibration, training ranges and normalizer means."""
    return json.loads((files(__package__) / "constants.json").read_text(encoding="utf-8"))


def per_predictor(constant: str) -> np.ndarray:
    """Give one constant of the rank calibration for the three predictors."""
    return np.array([constants()["rank"][gene][constant] for gene in PREDICTORS])


def linear_predictor(cldn7: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    """Give eta, which is high for epithelial samples. The ratio is the quotient of two log2 values."""
    return SLOPES[0] * cldn7 + SLOPES[1] * ratio


def probabilities(eta: np.ndarray, intercepts: Sequence[float] = INTERCEPTS) -> np.ndarray:
    """Give the probabilities of E, E/M and M along a new last axis.

    The linear predictor is added to the intercepts: the paper's equations 2 to 4 print the wrong sign.
    """
    with np.errstate(over="ignore"):
        epithelial, mesenchymal = 1 / (1 + np.exp(-intercepts[0] - eta)), 1 / (1 + np.exp(intercepts[1] + eta))
    return np.stack([epithelial, np.maximum(1 - epithelial - mesenchymal, 0), mesenchymal], axis=-1)


def metric(p: np.ndarray) -> np.ndarray:
    """Give mu, from 0 to 2, for each row of probabilities."""
    return np.where(p[:, 0] > p[:, 2], p[:, 1], np.where(p[:, 0] == p[:, 2], 1, 2 - p[:, 1]))


def quotient(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Divide log2 values. As the divisor falls to zero the ratio grows without bound; below, it would flip its sign."""
    return above / np.maximum(below, 1e-9)


def _eta(values: np.ndarray) -> np.ndarray:
    return linear_predictor(values[:, 0], quotient(values[:, 1], values[:, 2]))


def predict(
    values: np.ndarray, eta_of: Callable[[np.ndarray], np.ndarray] = _eta, intercepts: Sequence[float] = INTERCEPTS
) -> pd.DataFrame:
    """Give mu, the probabilities, the call, eta and the call's firmness; all missing where a predictor is.

    ``eta_of`` and ``intercepts`` put another model in the place of the published one.
    """
    eta = eta_of(values)
    p = probabilities(eta, intercepts)
    known, call = np.isfinite(eta), p.argmax(axis=1)
    shift, sure = _shift_to_flip(lambda error: probabilities(eta_of(values + error), intercepts), call), p.max(axis=1)
    firmness = np.select(
        [
            (sure < _BORDERLINE["probability"]) | (shift <= _BORDERLINE["shift"]),
            (sure >= _FIRM["probability"]) & (shift > _FIRM["shift"]),
        ],
        ["borderline", "firm"],
        "moderate",
    )
    return pd.DataFrame({
        "mu": metric(p), "p_e": p[:, 0], "p_hybrid": p[:, 1], "p_m": p[:, 2],
        "call": np.where(known, np.array(CLASSES, dtype=object)[call], np.array(None)),
        "eta": eta,
        "firmness": np.where(known, firmness.astype(object), np.array(None)),
        "shift_to_flip": np.where(known, shift, np.nan),
    })  # fmt: skip


def _shift_to_flip(shifted: Callable[[float], np.ndarray], call: np.ndarray) -> np.ndarray:
    """Give the least calibration error, in log2 units common to all genes, that changes the call; 3 at most."""
    least = np.full(len(call), _SHIFTS[-1])
    for shift in _SHIFTS[::-1]:
        for sign in (1, -1):
            least[shifted(sign * shift).argmax(axis=1) != call] = shift
    return least
