"""The design matrix of a regression: the columns of numbers that stand for its variables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.core.wording import listing


class Term(NamedTuple):
    """One column: a number as it is, or a factor's ``level`` against its ``reference``, named ``variable=level``."""

    name: str
    variable: str
    level: str | None = None
    reference: str | None = None


class DesignMatrix(NamedTuple):
    """A row of ``x`` for each patient or sample and a column for each of the ``terms``, without an intercept."""

    x: np.ndarray
    terms: list[Term]

    def positions(self) -> dict[str, np.ndarray]:
        """Give each variable's columns."""
        variables = np.array([term.variable for term in self.terms])
        return {str(name): np.flatnonzero(variables == name) for name in dict.fromkeys(variables)}


def is_factor(variable: pd.Series) -> bool:
    """Tell categories from numbers."""
    return isinstance(variable.dtype, pd.CategoricalDtype)


def complete_rows(variables: Sequence[pd.Series]) -> tuple[np.ndarray, str]:
    """Give the positions at which all variables have a value, and what the others lack, as in 'age (3), stage (1)'."""
    gaps = np.array([variable.array.isna() for variable in variables])
    lacking = (f"{variable.name} ({n:,})" for variable, n in zip(variables, gaps.sum(axis=1), strict=True) if n)
    return np.flatnonzero(~gaps.any(axis=0)), listing(lacking, 8)


def held_levels(factor: pd.Series, rows: np.ndarray) -> list[str]:
    """Give the levels that occur in these complete rows, in the factor's order."""
    return factor.dtype.categories.to_numpy()[np.unique(factor.array.codes[rows])].tolist()


def design_matrix(
    variables: Sequence[pd.Series], rows: np.ndarray, reference: Mapping[str, str] | None = None
) -> DesignMatrix:
    """Code the variables at the positions ``rows``, which must be complete.

    A factor has a column of 0 and 1 for each level that occurs, except its ``reference``, which is by default the
    first. Every variable has at least one column, so a factor of one level is a constant.
    """
    terms, columns = [], list[np.ndarray]()
    for variable in variables:
        name = str(variable.name)
        if not is_factor(variable):
            terms.append(Term(name, name))
            columns.append(variable.to_numpy(float)[rows])
        elif len(levels := held_levels(variable, rows)) < 2:
            terms.append(Term(name, name))
            columns.append(np.zeros(len(rows)))
        else:
            baseline = (reference or {}).get(name, levels[0])
            levels.remove(baseline)
            terms += [Term(f"{name}={level}", name, level, baseline) for level in levels]
            columns += [variable.array.codes[rows] == variable.dtype.categories.get_loc(level) for level in levels]
    return DesignMatrix(np.column_stack([np.empty((len(rows), 0)), *columns]), terms)
