"""Ranges and models that the user gives, as a file or a table, checked against the network."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from emtscope.circuits.network import Network
from emtscope.circuits.racipe_files import check_names, column_names, count_models, read_parameters
from emtscope.circuits.ranges import HIGHEST_FOLD, HIGHEST_HILL
from emtscope.clinical.columns import numbers
from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.tables.source import read_text
from emtscope.tables.table import read_table

Source: TypeAlias = str | Path | pd.DataFrame
_POSSIBLE = (
    f"Rates and thresholds must be positive, Hill exponents whole numbers from 1 to {HIGHEST_HILL}, and fold changes "
    f"from 1 to {HIGHEST_FOLD:g}."
)


def given_ranges(network: Network, source: Source) -> pd.DataFrame:
    """Give each parameter's ``minimum`` and ``maximum``, in the network's order."""
    table = source.reset_index() if isinstance(source, pd.DataFrame) else read_table(read_text(Path(source)))
    found = [name for start in ("param", "min", "max") for name in table if name.lower().startswith(start)]
    if len(found) != 3:
        raise InputError(
            f"{_name(source)} needs the columns parameter, minimum and maximum; it has {listing(table.columns)}."
        )
    ends = np.column_stack([numbers(table, name) for name in found[1:]])
    ranges = pd.DataFrame(ends, table[found[0]].rename("parameter"), ["minimum", "maximum"])
    repeated = ranges.index[ranges.index.duplicated()]
    if odd := repeated.union(ranges.index.symmetric_difference(network.parameter_names)).tolist():
        raise InputError(
            f"{_name(source)} must list each parameter of {network.name} once, and differs in {listing(odd, 3)}."
        )
    ranges = ranges.reindex(network.parameter_names).rename_axis("parameter")
    ends = ranges.to_numpy().T
    as_drawn = ends.copy()
    with np.errstate(divide="ignore"):
        np.reciprocal(network.split(as_drawn)[4], out=network.split(as_drawn)[4], where=~network.activates)
    if (wrong := _impossible(network, as_drawn).any(axis=0) | (ends[0] > ends[1])).any():
        raise InputError(f"{_name(source)} has an impossible range for {listing(ranges.index[wrong], 3)}. {_POSSIBLE}")
    return ranges


def count_given(source: Source) -> int:
    """Count the models to replay."""
    if not (held := len(source) if isinstance(source, pd.DataFrame) else count_models(Path(source))):
        raise InputError(f"{_name(source)} holds no models.")
    return held


def given_models(network: Network, source: Source, models: int, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the numbers and parameters of the first ``models``, ``size`` at a time."""
    names, held = network.parameter_names, source if isinstance(source, pd.DataFrame) else column_names(Path(source))
    # Columns called Fold_of_ give every link's fold as a number above 1.
    if unsigned := any(str(name).lower().startswith("fold_of_") for name in held):
        names = [re.sub("^(Act|Inh)", "Fold", name) for name in names]
    for first, block in zip(range(0, models, size), _blocks(source, names, size), strict=False):
        model, parameters = block[: models - first, 0], block[: models - first, 1:].copy()
        if unsigned:
            fold = network.split(parameters)[4]
            np.reciprocal(fold, out=fold, where=~network.activates & (fold != 0))
        if not (np.isfinite(model).all() and (model % 1 == 0).all() and (np.abs(model) < 1e10).all()):
            raise InputError(f"{_name(source)} does not start each row with a model's number.")
        if (wrong := _impossible(network, parameters)).any():
            row, column = np.argwhere(wrong)[0]
            raise InputError(
                f"{_name(source)}, model {model[row]:.0f}: {names[column]} cannot be "
                f"{parameters[row, column]:g}. Give the network that the file was made with, its lines in the same "
                f"order. {_POSSIBLE} An inhibition is stored as the reciprocal."
            )
        yield model.astype(int), parameters


def _blocks(source: Source, names: list[str], size: int) -> Iterator[np.ndarray]:
    if not isinstance(source, pd.DataFrame):
        return read_parameters(Path(source), names, size)
    check_names(_name(source), list(map(str, source.columns)), names)
    columns = [name.lower() for name in ("model", *names)]
    values = source.rename(columns=lambda name: str(name).lower())[columns].to_numpy(float)
    return (values[first : first + size] for first in range(0, len(values), size))


def _name(source: Source) -> str:
    return "The table" if isinstance(source, pd.DataFrame) else str(source)


def _impossible(network: Network, parameters: np.ndarray) -> np.ndarray:
    production, degradation, threshold, hill, fold = network.split(parameters)
    with np.errstate(all="ignore"):
        change = np.where(network.activates, fold, 1 / fold)
        allowed = production >= 0, degradation > 0, threshold > 0, np.isin(hill, np.arange(HIGHEST_HILL) + 1)
    wrong = ~np.isfinite(parameters)
    for part, right in zip(network.split(wrong), [*allowed, (change >= 1) & (change <= HIGHEST_FOLD)], strict=True):
        part |= ~right
    return wrong
