"""Find the columns of a table that are means or sums of its other columns."""

import re
from collections.abc import Sequence

import numpy as np

_AVERAGE = re.compile(r"\b(row|base|geo)?(means?|medians?|avg|average|mittelwert)\b")
_SPREAD_OR_SUM = re.compile(r"\b(row)?(sds?|se|sem|std|stdev|var|cv|sums?|totals?)$")
# A mixture that was made by computer is a mean of other samples, and meant as one.
_MIXTURE = re.compile(r"mix|pool|blend|hybrid")
_AT_EACH_END, _MOST_COLUMNS, _ROWS, _FEWEST_ROWS = 20, 5000, 24, 5
_CLOSE = 0.15
"""As a share of how far the columns lie from their own mean; a further sample lies at 1 or more."""


def summary_columns(names: Sequence[str], values: np.ndarray, numbered: np.ndarray) -> np.ndarray:
    """Mark the summaries among ``values``, a row a column. Those ``numbered`` like others need a name that says so."""
    words = [" ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())) for name in names]
    stems = np.array([re.sub(r" ?(rep)? ?\d+$| [a-z]$", "", said) for said in words], dtype=object)
    found = np.array([_AVERAGE.search(said) is not None for said in words], dtype=bool)
    if (~found).sum() < 2:
        return np.zeros(len(names), dtype=bool)
    called = np.array([_SPREAD_OR_SUM.search(said) is not None for said in words])
    for i in np.flatnonzero(called):
        # 'Control_sd' stands beside 'Control_1' and 'Control_2', and beside their mean.
        group = _SPREAD_OR_SUM.sub("", words[i]).strip()
        averaged = any(words[j].startswith(f"{group} ") for j in np.flatnonzero(found))
        found[i] |= bool(group) and (averaged or (stems == group).sum() > 1)
    complete = values[:, np.isfinite(values).all(axis=0)]
    if complete.shape[1] < _FEWEST_ROWS:
        return found
    # Rounding matters least in the high rows.
    high = np.argsort(-np.abs(complete).mean(axis=0))[: max(_ROWS, complete.shape[1] // 4)]
    complete = complete[:, high[:: max(1, len(high) // _ROWS)][:_ROWS]]
    open_to_doubt = (called | ~numbered) & [_MIXTURE.search(said) is None for said in words]
    # Once the means of groups are out, the samples stand side by side, and their overall mean shows.
    while (kept := np.flatnonzero(~found)).size > 2:
        doubted = [at for at in _ends(len(kept))[:-1] if open_to_doubt[kept[at]]]
        if not doubted or len(kept) > _MOST_COLUMNS:
            break
        groups = _groups(stems[kept])
        sizes = groups.sum(axis=1)
        means = groups @ complete[kept] / sizes[:, None]
        for at in doubted:
            i = kept[at]
            # The mean of two columns is also their half-and-half mixture.
            fewest = 2 if called[i] or (stems[kept] == words[i]).sum() > 2 else 3
            usable = np.flatnonzero(~groups[:, at] & (sizes >= fewest))
            for scaled in (complete[i], complete[i] / sizes[usable, None]) if len(usable) else ():
                errors = np.abs(scaled - means[usable])
                best = np.argmin((errors / (np.abs(means[usable]) + 1e-9)).sum(axis=1))
                found[i] |= _is_close(errors[best], complete[kept[groups[usable[best]]]])
        if not found[kept].any():
            break
    return found


def _ends(columns: int) -> np.ndarray:
    edges = np.arange(columns + 1)
    return edges[(edges <= _AT_EACH_END) | (edges >= columns - _AT_EACH_END)]


def _groups(stems: np.ndarray) -> np.ndarray:
    """Give a mask for each run of neighbouring columns, and for the columns that are named alike."""
    edges, place = _ends(len(stems)), np.arange(len(stems))
    first, last = (edges[side, None] for side in np.triu_indices(len(edges), 2))
    shared, times = np.unique(stems, return_counts=True)
    return np.vstack([(first <= place) & (place < last), *(stems == stem for stem in shared[times > 1][:_AT_EACH_END])])


def _is_close(errors: np.ndarray, members: np.ndarray) -> bool:
    spread = np.median(np.abs(members - members.mean(axis=0)), axis=0)
    return bool((spread > 0).sum() >= _FEWEST_ROWS and (errors <= _CLOSE * spread)[spread > 0].mean() >= 0.9)
