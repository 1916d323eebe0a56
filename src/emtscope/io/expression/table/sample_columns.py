"""Tell the samples of a table from the columns of numbers that describe its genes."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from emtscope.tables.cell_text import name_key
from emtscope.tables.grid import Grid

TEST_RESULT = (
    r"(base|row)?mean|aveexpr|(\w*log(2|10)?)?f(old)?c(hange)?|\w*(log2?fc|foldchange)\w*|lfcse|(adj)?[pq](val(ue)?|adj)|fdr|"
    r"\w*(pvalue|padj|qvalue)\w*|\w+pval"
)
"""Names that show a table to hold the results of a test."""
_STATISTIC = re.compile(r"[tbfz]|lr|se|logcpm|(test|wald|[tfz])?(stat(istic)?|score)|disp\w*|ci[lr]|rank|value\d")
# Samples bear such names too: SD is also stable disease.
_SUMMARIES: dict[str, Callable[..., np.ndarray]] = {
    "sd|stdev|std": lambda values, axis: np.std(values, axis=axis) * np.sqrt(len(values) / max(1, len(values) - 1)),
    "variance|var": np.var,
    "min": np.min,
    "max": np.max,
    "total|(row)?sum": np.sum,
}
_ROWS_LOOKED_AT, _ROWS_TO_CORRELATE, _SAMPLES_LOOKED_AT = 1000, 200, 15


def annotation_columns(grid: Grid) -> np.ndarray:
    """Mark the columns that are no samples. A telling name or place is not enough: the values must be unlike theirs."""
    keys, values = (
        [name_key(name) for name in grid.names],
        grid.values[:, :: 1 + grid.values.shape[1] // _ROWS_LOOKED_AT],
    )
    results = any(re.fullmatch(TEST_RESULT, name_key(column)) for column in grid.labels)
    summary = [next((of for names, of in _SUMMARIES.items() if re.fullmatch(names, key)), None) for key in keys]
    statistic = np.array([results and _STATISTIC.fullmatch(key) is not None for key in keys])
    plain = np.flatnonzero(~statistic & np.array([of is None for of in summary]))
    aside, usual = statistic.copy(), values[plain[:: 1 + len(plain) // _SAMPLES_LOOKED_AT]]
    # B is a sample beside A and C, and limma's log-odds otherwise.
    lettered = any(len(keys[i]) == 1 and keys[i].isalpha() for i in plain)
    for i in np.setdiff1d(np.arange(len(keys)), plain):
        if statistic[i]:
            aside[i] = not (lettered and len(keys[i]) == 1) or _is_unlike(values[i], usual)
        elif len(plain) and (of := summary[i]):
            aside[i] = _is_summary(values[i], of(values[plain], axis=0), usual)

    shapes = [re.sub(r"[^\W\d_]+", "a", re.sub(r"\d+", "9", name)) for name in grid.names]
    times = Counter(shapes)
    # Names that are numbered alike are samples, though perhaps failed ones. Other annotation stands at either end.
    for order in (plain, plain[::-1]):
        for i in order:
            others = np.flatnonzero(~aside & (np.arange(len(keys)) != i))
            numbered = "9" in shapes[i] and times[shapes[i]] > 2
            if len(others) >= 2 and not numbered and not aside[i]:
                aside[i] = _is_unlike(values[i], values[others[:: 1 + len(others) // _SAMPLES_LOOKED_AT]])
            if not aside[i] and not (results and len(keys) < 200):
                break
    return aside


def _is_summary(column: np.ndarray, computed: np.ndarray, samples: np.ndarray) -> bool:
    """Tell whether a column is what its name says, or at any rate has not the look of the samples."""
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio, height = column / computed, np.nansum(np.abs(column)) / np.median(np.nansum(np.abs(samples), axis=1))
    ratio = ratio[np.isfinite(ratio)]
    if len(ratio) and np.mean(np.abs(ratio / (np.median(ratio) or 1) - 1) < 0.02) > 0.8:
        return True
    counts = not (samples % 1 > 0).any()
    if counts and (column % 1 > 0).any():
        return True
    return not (0.1 < height < 10 if counts else 0.6 < height < 1.6) or _is_unlike(column, samples)


def _is_unlike(column: np.ndarray, samples: np.ndarray) -> bool:
    """Tell whether a column lacks what the samples have in common. An empty or failed sample is still a sample."""
    known = np.isfinite(column)
    column, samples = column[known], samples[:, known]
    if len(column) < 4 or not len(samples) or np.mean(column == 0) > 0.5:
        return False
    table = pd.DataFrame(samples.T)
    if len(column) >= _ROWS_TO_CORRELATE:
        ranks = table.assign(column=column).rank().corr().to_numpy()
        among, with_them = (
            pd.Series(ranks[np.triu_indices(len(samples), 1)]).median(),
            pd.Series(ranks[-1, :-1]).median(),
        )
        if among > 0.6:
            # Gene lengths follow counts a little, but are never zero.
            never_zero = column.min() > 0 and ((table == 0).mean() > 0.05).all() and not (column % 1 > 0).any()
            return not with_them > (0.6 if never_zero else 0.3)
    varied, positive = (table.max() > table.min()).mean() > 0.5, (table.min() >= 0).mean() > 0.5
    fraction = column.min() >= 0 and column.max() <= 1 and (column % 1 > 0).any() and table.median().median() > 3
    return bool((varied and np.ptp(column) == 0) or (positive and np.mean(column < 0) >= 0.25) or fraction)
