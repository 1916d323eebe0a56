"""What to simulate: a network, where its models come from, and how they are cut into chunks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np
import pandas as pd

from emtscope.circuits.emt26 import emt26
from emtscope.circuits.network import Network
from emtscope.circuits.racipe_files import count_models, read_parameters
from emtscope.circuits.ranges import HIGHEST_FOLD, HIGHEST_HILL, Span, Spans, draw_models, half_functional_ranges
from emtscope.circuits.topo import links_of, read_topo
from emtscope.clinical.columns import numbers
from emtscope.core.errors import InputError
from emtscope.core.parallel import chunk_rng
from emtscope.core.wording import listing
from emtscope.tables.source import read_text
from emtscope.tables.table import read_table

NetworkLike: TypeAlias = str | Path | pd.DataFrame
USUAL_STARTS = 200
MOST_MODELS = 100_000_000
MOST_STARTS = 20_000
# Links times starts in a chunk: about a quarter of a second.
_WORK_A_CHUNK = 12_000_000
_MOST_IN_CHUNK = 5_000
# In starts: a model's parameters take time and memory however few it has.
_COSTS_AT_LEAST = 64
_PARAMETERS, _STARTS = range(2)


class ModelOptions(TypedDict, total=False):
    """Keywords that say which models to simulate; None or absent means the default."""

    starts: int | None
    seed: int | None
    production: Span | None
    degradation: Span | None
    hill: Span | None
    fold: Span | None
    shrink: float | None
    ranges: str | Path | None
    parameters: str | Path | None


class Chunk(NamedTuple):
    """Some consecutive models; with their numbers and parameters if those come from a file."""

    first: int
    size: int
    given: tuple[np.ndarray, np.ndarray] | None


@dataclass(frozen=True)
class Plan:
    """The models of a run. Each has its own stretch of random numbers, so a longer run begins with a shorter one."""

    network: Network
    models: int
    starts: int
    seed: int
    ranges: pd.DataFrame | None
    file: Path | None

    def drawing(self, models: int) -> "Plan":
        """Give the plan with another number of random models. Those of a file stay as they are."""
        return replace(self, models=models) if self.file is None else self

    def chunks(self, runs: int = 1) -> Iterator[Chunk]:
        """Cut the models into chunks, which are smaller if each model is solved several times."""
        work = (len(self.network.source) + len(self.network.genes)) * max(self.starts, _COSTS_AT_LEAST) * runs
        size = int(np.clip(_WORK_A_CHUNK // work, 1, _MOST_IN_CHUNK))
        read = None if self.file is None else read_parameters(self.file, self.network.parameter_names, size)
        for first in range(0, self.models, size):
            wanted, given = min(size, self.models - first), None
            if read is not None:
                numbers, parameters = next(read)
                given = numbers[:wanted], parameters[:wanted]
                _check_parameters(self, *given)
            yield Chunk(first, wanted, given)

    def models_of(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """Give the numbers and the parameters of a chunk's models."""
        if chunk.given is not None:
            return chunk.given[0].astype(int), chunk.given[1]
        assert self.ranges is not None
        uniform = self._rng(_PARAMETERS, chunk.first * len(self.ranges)).random((chunk.size, len(self.ranges)))
        return chunk.first + 1 + np.arange(chunk.size), draw_models(self.network, self.ranges.to_numpy().T, uniform)

    def starts_of(self, chunk: Chunk) -> np.random.Generator:
        """Give the random numbers of a chunk's starts."""
        return self._rng(_STARTS, chunk.first * self.starts * len(self.network.genes))

    def _rng(self, stream: int, used: int) -> np.random.Generator:
        rng = chunk_rng(self.seed, stream)
        rng.bit_generator.advance(used)  # type: ignore[attr-defined]
        return rng


def plan_of(network: NetworkLike, models: int | None, usual_models: int, **options: Unpack[ModelOptions]) -> Plan:
    """Read and check what was asked for."""
    if unknown := set(options) - set(ModelOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    stated: dict = {name: value for name, value in options.items() if value is not None}
    starts, seed = stated.pop("starts", USUAL_STARTS), stated.pop("seed", 0)
    for name, value, most in (("models", models, MOST_MODELS), ("starts", starts, MOST_STARTS)):
        if value is not None and (value % 1 or not 1 <= value <= most):
            raise InputError(f"--{name} must be a whole number from 1 to {most:,}, not {value:,}.")
    loaded, starts = load_network(network), int(starts)
    if len(stated) > 1 and (file := next((name for name in ("parameters", "ranges") if name in stated), None)):
        raise InputError(f"--{file} leaves nothing for --{next(name for name in stated if name != file)} to set.")
    if "parameters" in stated:
        path = Path(stated["parameters"])
        if not (held := count_models(path)):
            raise InputError(f"{path} holds no models.")
        return Plan(loaded, int(min(held, models or held)), starts, seed, None, path)
    if "ranges" in stated:
        ranges = _read_ranges(loaded, Path(stated["ranges"]))
    else:
        ranges = half_functional_ranges(loaded, Spans(**stated))
    return Plan(loaded, int(models or usual_models), starts, seed, ranges, None)


def load_network(network: NetworkLike) -> Network:
    """Give the built-in network, that of a ``.topo`` file, or that of a table of source, target and type."""
    if isinstance(network, pd.DataFrame):
        named = network.rename(columns=lambda name: str(name).lower())
        table = named[["source", "target", "type"]] if {"source", "target", "type"} <= set(named) else network
        cells = table.astype(object).where(table.notna(), "").astype(str).to_numpy().tolist()
        return Network.of("network", links_of("The network", ((f"row {i}", row) for i, row in enumerate(cells, 1))))
    if str(network).lower() == "emt26":
        return emt26()
    path = Path(network)
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a .topo file, or emt26 for the built-in EMT network.")
    return replace(Network.of(str(path), read_topo(read_text(path))), name=Path(path.name.removesuffix(".gz")).stem)


def _read_ranges(network: Network, path: Path) -> pd.DataFrame:
    table = read_table(read_text(path))
    found = [name for start in ("param", "min", "max") for name in table if name.lower().startswith(start)]
    if len(found) != 3:
        raise InputError(f"{path} needs the columns parameter, minimum and maximum; it has {listing(table.columns)}.")
    ends = np.column_stack([numbers(table, name) for name in found[1:]])
    ranges = pd.DataFrame(ends, table[found[0]].rename("parameter"), ["minimum", "maximum"])
    if (
        odd := ranges.index[ranges.index.duplicated()]
        .union(ranges.index.symmetric_difference(network.parameter_names))
        .tolist()
    ):
        raise InputError(f"{path} must list each parameter of {network.name} once, and differs in {listing(odd, 3)}.")
    ranges = ranges.reindex(network.parameter_names).rename_axis("parameter")
    ends = ranges.to_numpy().T
    as_drawn = ends.copy()
    with np.errstate(divide="ignore"):
        np.reciprocal(network.split(as_drawn)[4], out=network.split(as_drawn)[4], where=~network.activates)
    if (wrong := _impossible(network, as_drawn).any(axis=0) | (ends[0] > ends[1])).any():
        raise InputError(f"{path} has an impossible range for {listing(ranges.index[wrong], 3)}. {_POSSIBLE}")
    return ranges


_POSSIBLE = (
    f"Rates and thresholds must be positive, Hill exponents whole numbers from 1 to {HIGHEST_HILL}, and fold changes "
    f"from 1 to {HIGHEST_FOLD:g}."
)


def _impossible(network: Network, parameters: np.ndarray) -> np.ndarray:
    production, degradation, threshold, hill, fold = network.split(parameters)
    with np.errstate(all="ignore"):
        change = np.where(network.activates, fold, 1 / fold)
        allowed = production >= 0, degradation > 0, threshold > 0, np.isin(hill, np.arange(HIGHEST_HILL) + 1)
    wrong = ~np.isfinite(parameters)
    for part, right in zip(network.split(wrong), [*allowed, (change >= 1) & (change <= HIGHEST_FOLD)], strict=True):
        part |= ~right
    return wrong


def _check_parameters(plan: Plan, numbers: np.ndarray, parameters: np.ndarray) -> None:
    if not (np.isfinite(numbers).all() and (numbers % 1 == 0).all() and (np.abs(numbers) < 1e10).all()):
        raise InputError(f"{plan.file} does not start each row with a model's number.")
    if (wrong := _impossible(plan.network, parameters)).any():
        row, column = np.argwhere(wrong)[0]
        raise InputError(
            f"{plan.file}, model {numbers[row]:.0f}: {plan.network.parameter_names[column]} cannot be "
            f"{parameters[row, column]:g}. Give the network that the file was made with, its lines in the same order. "
            f"{_POSSIBLE} An inhibition is stored as the reciprocal."
        )
