"""Tell the samples of a table from the columns of numbers that describe its genes."""

import re
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

from emtscope.io.expression.table.summary_columns import summary_columns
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
    numbered = np.array(["9" in shape and times[shape] > 2 for shape in shapes])
    aside |= _detection_p_values(values)
    kept = np.flatnonzero(~aside)
    aside[kept] = summary_columns([grid.names[i] for i in kept], values[kept], numbered[kept])
    for order in (plain, plain[::-1]):
        for i in order:
            others = np.flatnonzero(~aside & (np.arange(len(keys)) != i))
            if len(others) >= 2 and not numbered[i] and not aside[i]:
                samples = values[others[:: 1 + len(others) // _SAMPLES_LOOKED_AT]]
                aside[i] = _is_flag(grid.values[i], samples) or _is_unlike(values[i], samples)
            if not aside[i] and not (results and len(keys) < 200):
                break
    return aside


def _detection_p_values(values: np.ndarray) -> np.ndarray:
    """Mark the probabilities that stand beside each sample's intensities, as Illumina's detection p-values do."""
    fractions = (np.fmin.reduce(values, axis=1) >= 0) & (np.fmax.reduce(values, axis=1) <= 1)
    if 2 * fractions.sum() == len(values):
        p, intensities = values[fractions][0], values[~fractions][0]
        known = np.isfinite(p + intensities)
        if known.sum() >= 4 and np.ptp(p[known]) > 0 and np.median(intensities[known]) > 3:
            higher = intensities[known] > np.median(intensities[known])
            # A sample on another scale would rise with the others.
            if higher.any() and p[known][higher].mean() <= p[known][~higher].mean() + 0.5 * p[known].std():
                return fractions
    return np.zeros(len(values), dtype=bool)


def _is_flag(column: np.ndarray, samples: np.ndarray) -> bool:
    """Tell a column of 1, 0 and -1, which marks significant genes, beside samples that have many levels."""
    levels = set(np.unique(column[np.isfinite(column)]))
    return len(levels) > 1 and levels <= {-1, 0, 1} and np.median([len(np.unique(sample)) for sample in samples]) > 4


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
    # A difference is negative for high genes too, and a logarithm only for low ones.
    level = table.mean(axis=1).fillna(0).to_numpy()
    if not (table < 0).any(axis=None) and np.mean(column[level >= np.quantile(level, 0.8)] < 0) > 0.1:
        return True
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
