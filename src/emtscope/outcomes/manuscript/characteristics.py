"""Table 1: the patients' characteristics in each group."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.design import is_factor
from emtscope.stats.contingency import independence
from emtscope.stats.rank_tests import kruskal_wallis, mann_whitney

_COLUMNS = ["variable", "level", "group", "n", "percent", "median", "q1", "q3", "mean", "sd", "missing", "test", "p"]
_EXACT_UNDER = 50


def characteristics(variables: Sequence[pd.Series], everyone_and_groups: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Count each level, or summarise a number, in each set of patients; and test whether those after the first differ.

    Percentages are of the patients who have a value. A number that takes two values is counted as two levels.
    """
    rows = [row for variable in variables for row in _rows(variable, everyone_and_groups)]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _rows(variable: pd.Series, groups: Mapping[str, np.ndarray]) -> Iterator[dict[str, object]]:
    if not is_factor(variable) and 0 < variable.nunique() <= 2:
        variable = variable.astype("category").cat.rename_categories("{:.10g}".format)
    parts = {name: variable[members] for name, members in groups.items()}
    everyone, *compared = (part.dropna() for part in parts.values())
    test, p = _test([part for part in compared if len(part)]) if everyone.nunique() > 1 else ("", np.nan)
    levels = everyone.cat.remove_unused_categories().cat.categories if is_factor(variable) and len(everyone) else [None]
    for level in levels:
        for group, part in parts.items():
            row = {"variable": variable.name, "level": level, "group": group, "missing": part.isna().sum()}
            yield row | _summary(part.dropna(), level) | {"test": test, "p": p}


def _summary(known: pd.Series, level: str | None) -> dict[str, object]:
    if known.empty:
        return {"n": 0}
    if level is not None:
        return {"n": (known == level).sum(), "percent": 100 * (known == level).mean()}
    q1, median, q3 = known.quantile([0.25, 0.5, 0.75])
    return {"n": len(known), "median": median, "q1": q1, "q3": q3, "mean": known.mean(), "sd": known.std()}


def _test(groups: Sequence[pd.Series]) -> tuple[str, float]:
    if len(groups) < 2:
        return "", np.nan
    if is_factor(groups[0]):
        return independence(np.array([group.value_counts(sort=False) for group in groups]))
    if len(groups) > 2:
        return "Kruskal-Wallis", kruskal_wallis(*(group.to_numpy() for group in groups))[1]
    exact = max(map(len, groups)) < _EXACT_UNDER and pd.concat(groups).is_unique
    return "Mann-Whitney", mann_whitney(groups[0].to_numpy(), groups[1].to_numpy(), exact)[1]
