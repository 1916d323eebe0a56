"""How well a model calls samples that it was not fitted on."""

import numpy as np
import pandas as pd

from emtscope.scores.mu.model import CLASSES, probabilities
from emtscope.stats.normal import Z_95
from emtscope.training.ordinal import fit_ordinal


def held_out(x: np.ndarray, label: np.ndarray, fold: np.ndarray, models: np.ndarray) -> np.ndarray:
    """Give each sample's probabilities, from a fit without its fold of that fold's row of ``models``."""
    p = np.empty((len(label), 3))
    for left_out, model in enumerate(models):
        out, columns = fold == left_out, x[:, model]
        coef = fit_ordinal(columns[~out], label[~out]).coef
        p[out] = probabilities(columns[out] @ coef[2:], coef[:2].tolist())
    return p


def accuracy(label: np.ndarray, call: np.ndarray) -> pd.DataFrame:
    """Give ``statistic class estimate lower upper correct n``, with Wilson's 95% limits."""
    rows = [("accuracy", "all", call == label)]
    rows += [("sensitivity", name, call[label == k] == k) for k, name in enumerate(CLASSES)]
    rows += [("specificity", name, call[label != k] != k) for k, name in enumerate(CLASSES)]
    correct, n = np.array([(right.sum(), len(right)) for *_, right in rows]).T
    middle = (correct + Z_95**2 / 2) / (n + Z_95**2)
    margin = Z_95 * np.sqrt(correct * (n - correct) / n + Z_95**2 / 4) / (n + Z_95**2)
    return pd.DataFrame([row[:2] for row in rows], columns=["statistic", "class"]).assign(
        estimate=correct / n, lower=np.maximum(middle - margin, 0), upper=np.minimum(middle + margin, 1),
        correct=correct, n=n,
    )  # fmt: skip
