"""Levels that the user gives for courses to start from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.circuits.dynamics.rates import Rates
from emtscope.circuits.given import Source
from emtscope.circuits.network import Network
from emtscope.clinical.columns import numbers
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.tables.cell_text import name_key
from emtscope.tables.source import read_text
from emtscope.tables.table import read_table

_NOTHING = r"(?i)\s*[-\u2212]inf(inity)?\s*"
_FARTHEST_ABOVE = 30


class Initial(NamedTuple):
    """Starts, sorted by their model's number."""

    model: np.ndarray
    start: np.ndarray | None
    """Each one's number within its model; None if no model has two."""
    log2: np.ndarray

    def of(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give, for each start of these models, its model's place among them and its own row."""
        first, last = (np.searchsorted(self.model, numbers, side) for side in ("left", "right"))
        place = np.repeat(np.arange(len(numbers)), last - first)
        return place, first[place] + np.arange(len(place)) - np.searchsorted(place, place)


def read_initial(network: Network, source: Source) -> Initial:
    """Read ``model`` and each gene's log2 level. Of earlier courses, which have ``time``, take the ends."""
    is_table = isinstance(source, pd.DataFrame)
    name = "The table of starts" if is_table else str(source)
    table = source.rename(columns=str) if isinstance(source, pd.DataFrame) else read_table(read_text(Path(source)))
    columns = {wanted: _column(table, wanted) for wanted in ("model", *network.genes)}
    if absent := [wanted for wanted, column in columns.items() if column is None]:
        raise InputError(
            f"{name} has no column {listing(absent)}. {option('from_states')} needs model and each gene's log2 level, "
            "as in states.tsv."
        )
    if twice := [wanted for wanted, column in columns.items() if f"{column}#2" in table]:
        raise InputError(f"{name} has two columns {listing(twice)}. Keep one.")
    if not len(table):
        raise InputError(f"{name} holds no starts.")
    values = np.column_stack([_levels(table, str(column)) for column in columns.values()])
    values[~(np.abs(values[:, 0]) < 1e10) | (np.floor(values[:, 0]) != values[:, 0]), 0] = np.nan
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        what = f"level of {network.genes[column - 1]}" if column else "whole number for its model"
        raise InputError(f"{name}, {f'row {row + 1}' if is_table else f'line {table.index[row]}'}: there is no {what}.")
    if time := _column(table, "time"):
        times = numbers(table, time).to_numpy()
        values = values[~(times < pd.Series(times).groupby(values[:, 0]).transform("max").to_numpy())]
    values = values[np.argsort(values[:, 0], kind="stable")]
    model = values[:, 0].astype(int)
    start = np.arange(len(model)) - np.searchsorted(model, model) + 1
    return Initial(model, start if start.max() > 1 else None, values[:, 1:])


def check_reachable(network: Network, rates: Rates, numbers: np.ndarray, log2: np.ndarray) -> None:
    """Refuse levels far above all that their model can make, as are most that were not logarithms."""
    top = rates.log2_unit + rates.log2_reach
    if (wrong := log2 > np.where(np.isfinite(rates.log2_middle), top, np.maximum(top, 100)) + _FARTHEST_ABOVE).any():
        row, gene = np.argwhere(wrong)[0]
        raise InputError(
            f"Model {numbers[row]} cannot start with {network.genes[gene]} at {log2[row, gene]:g}: its log2 level "
            f"never passes {top[row, gene]:.1f}. {option('from_states')} takes log2 levels."
        )


def _column(table: pd.DataFrame, wanted: str) -> str | None:
    alike = [column for column in table.columns if name_key(column) == name_key(wanted)]
    return wanted if wanted in table else alike[0] if len(alike) == 1 else None


def _levels(table: pd.DataFrame, column: str) -> np.ndarray:
    """Read numbers, among which a gene that is knocked down stands as -inf."""
    cells = table[column]
    numeric = pd.api.types.is_numeric_dtype(cells)
    absent = (cells == -np.inf if numeric else cells.astype(str).str.fullmatch(_NOTHING, na=False)).to_numpy(bool)
    return np.where(absent, -np.inf, numbers(cells.where(~absent, np.nan if numeric else None).to_frame(), column))
