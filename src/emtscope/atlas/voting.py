"""Neighbours vote on a label in the atlas's components, and cross-validation says whether their vote can be trusted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.spatial import KDTree

from emtscope.atlas.space import each_times

VOTERS = 5
FOLDS = 10
LEAST_BALANCED_ACCURACY = 0.7
LEAST_SENSITIVITY_OF_TWO = 2 / 3
"""A label of two values would otherwise pass by calling nearly everything negative, and missing half the positives."""
LEAST_PRECISION = 0.5
BY_VOTES = {5: "accuracy_5_votes", 4: "accuracy_4_votes", 3: "accuracy_3_votes"}
"""The columns of the share of calls that are right; a split vote is wrong far more often. 3 includes fewer."""
_COLUMNS = (
    "label", "value", "samples", "sensitivity", "precision", "balanced_accuracy", "predicted", "reason",
    *BY_VOTES.values(),
)  # fmt: skip
_FEWEST_CALLS = 10
_STANDARD_ERRORS_ABOVE_CHANCE = 3
# With less shrinkage the vote leans on small components, which a new platform shifts most.
_SHRINKAGE, _LEAST_WEIGHT = 1.0, 0.02
# A sample that is in the atlas, perhaps more than once, must not vote on itself.
_SPARE_VOTERS = 3


class Voters:
    """The samples that have a label, given as ``codes`` that are -1 where it is missing."""

    def __init__(self, scores: np.ndarray, codes: np.ndarray) -> None:
        self._rows, self._codes = np.flatnonzero(codes >= 0), codes
        self._weights = discriminant_weights(scores[self._rows], codes[self._rows])
        self._tree = KDTree(scores[self._rows] @ self._weights)

    def nearest(self, scores: np.ndarray, itself: np.ndarray | None = None) -> np.ndarray:
        """Give the values of each sample's voters, nearest first; ``itself`` marks, by sample, rows to pass over."""
        most = min(VOTERS + _SPARE_VOTERS, len(self._rows))
        rows = self._rows[self._tree.query(each_times(scores, self._weights), most)[1]]
        if itself is not None:
            own = np.take_along_axis(itself, rows, axis=1)
            rows = np.take_along_axis(rows, np.argsort(own, axis=1, kind="stable"), axis=1)
        return self._codes[rows[:, :VOTERS]]


def discriminant_weights(scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Give Fisher's discriminants as columns, each scaled by the share of its variance that lies between the values.

    Without them the largest components would choose the neighbours, whether or not they bear on the label.
    """
    _, value, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    means = pd.DataFrame(scores).groupby(value).mean().to_numpy()
    deviations, means = scores - means[value], means[sizes >= min(VOTERS, sizes.max())]
    within, apart = deviations.T @ deviations / len(scores), means - means.mean(axis=0)
    within += max(_SHRINKAGE * np.trace(within) / len(within), 1e-12) * np.eye(len(within))
    ratios, directions = linalg.eigh(apart.T @ apart / len(apart), within)
    ratios = np.maximum(ratios, 0)
    return directions * np.sqrt(ratios / (1 + ratios) + _LEAST_WEIGHT)


def winners(votes: np.ndarray) -> np.ndarray:
    """Give the commonest value of each row; of several, that of the nearest voter."""
    agreeing = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return np.take_along_axis(votes, agreeing.argmax(axis=1)[:, None], axis=1)[:, 0]


def label_accuracy(scores: np.ndarray, labels: Iterable[pd.Series]) -> pd.DataFrame:
    """Cross-validate each label, and say which of its values may be ``predicted``, or else the ``reason`` why not."""
    tables = [_accuracy(scores, label) for label in labels]
    empty = pd.DataFrame(columns=_COLUMNS).astype({"predicted": bool})
    return pd.concat(tables, ignore_index=True) if tables else empty


def _accuracy(scores: np.ndarray, label: pd.Series) -> pd.DataFrame:
    codes, values = label.cat.codes.to_numpy(int), label.cat.categories
    scores, codes = scores[codes >= 0], codes[codes >= 0]
    sizes = np.bincount(codes, minlength=len(values))
    common = sizes >= VOTERS
    table = pd.DataFrame({"label": label.name, "value": values, "samples": sizes})
    if common.sum() < 2:
        table["reason"] = f"under two of its values have {VOTERS} samples"
        return table.assign(predicted=False).reindex(columns=_COLUMNS)
    called = winners(votes := _held_out_votes(scores, codes))
    agreeing = np.maximum((votes == called[:, None]).sum(axis=1), min(BY_VOTES))
    for number, column in BY_VOTES.items():
        alike = (called == codes)[agreeing == number]
        table[column] = alike.mean() if len(alike) >= _FEWEST_CALLS else np.nan
    right = pd.Series(np.bincount(codes[called == codes], minlength=len(values)))
    table["sensitivity"], table["precision"] = right / sizes, right / np.bincount(called, minlength=len(values))
    table["balanced_accuracy"] = table["sensitivity"][common].mean()
    of_value = np.select(
        [~common, ~(table["precision"] >= LEAST_PRECISION)],
        [f"under {VOTERS} samples have this value", "under half of the calls of this value are right"],
        "",
    )
    table["reason"] = _objection(table[common]) or of_value
    return table.assign(predicted=table["reason"] == "").reindex(columns=_COLUMNS)


def _held_out_votes(scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each fold has its share of every value, and the discriminants are fitted without it."""
    fold, votes = np.argsort(np.argsort(codes, kind="stable")) % FOLDS, np.empty((len(codes), VOTERS), int)
    for held_out in (fold == number for number in range(FOLDS)):
        votes[held_out] = Voters(scores, np.where(held_out, -1, codes)).nearest(scores[held_out])
    return votes


def _objection(common: pd.DataFrame) -> str:
    """Say why a whole label cannot be predicted, from the rows of its common values."""
    balanced, chance = common["sensitivity"].mean(), 1 / len(common)
    worst = common.loc[common["sensitivity"].idxmin()]
    if balanced < LEAST_BALANCED_ACCURACY:
        return f"its balanced accuracy is {np.floor(100 * balanced):.0f}%, under {LEAST_BALANCED_ACCURACY:.0%}"
    if len(common) == 2 and worst["sensitivity"] < LEAST_SENSITIVITY_OF_TWO:
        return f"the vote finds only {worst['sensitivity']:.0%} of the samples that are {worst['value']}"
    error = chance * np.sqrt((chance * (1 - chance) / common["samples"]).sum())
    if balanced < chance + _STANDARD_ERRORS_ABOVE_CHANCE * error:
        return "too few samples have it to tell its accuracy from chance"
    return ""
