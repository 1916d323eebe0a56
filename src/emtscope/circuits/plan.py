"""What to simulate: a network, where its models come from, and how they are cut into chunks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, TypeAlias, TypedDict

import numpy as np
import pandas as pd

from emtscope.circuits.choices import LU2013
from emtscope.circuits.given import Source, count_given, given_models, given_ranges
from emtscope.circuits.network import Network
from emtscope.circuits.published.catalogue import PUBLISHED, published
from emtscope.circuits.ranges import Span, Spans, draw_models, half_functional_ranges
from emtscope.circuits.topo import links_of, read_topo
from emtscope.core.errors import InputError
from emtscope.core.parallel import chunk_rng
from emtscope.core.spelling import either, option
from emtscope.tables.source import read_text

NetworkLike: TypeAlias = str | Path | pd.DataFrame
USUAL_MODELS = 10_000
USUAL_STARTS = 200
MOST_MODELS = 100_000_000
MOST_STARTS = 20_000
# Links times starts in a chunk: about a quarter of a second.
_WORK_A_CHUNK = 12_000_000
_MOST_IN_CHUNK = 5_000
# In starts: a model's parameters take time and memory however few it has.
_COSTS_AT_LEAST = 64


class Stream(IntEnum):
    """The independent streams of a seed's random numbers."""

    PARAMETERS, STARTS, COURSES, NOISE, SIGNAL = range(5)


class ModelOptions(TypedDict, total=False):
    """Keywords that say which models to simulate; None or absent means the default."""

    starts: int | None
    seed: int | None
    production: Span | None
    degradation: Span | None
    hill: Span | None
    fold: Span | None
    shrink: float | None
    ranges: Source | None
    parameters: Source | None


class Workers(NamedTuple):
    """Where the chunks run."""

    threads: int | None
    scheduler: str | None


class Chunk(NamedTuple):
    """Some consecutive models; with their numbers and parameters if those are replayed."""

    first: int
    size: int
    given: tuple[np.ndarray, np.ndarray] | None

    @property
    def numbers(self) -> np.ndarray:
        """The models' numbers."""
        return self.first + 1 + np.arange(self.size) if self.given is None else self.given[0]


@dataclass(frozen=True)
class Plan:
    """The models of a run. Each has its own stretch of random numbers, so a longer run begins with a shorter one."""

    network: Network
    models: int
    starts: int
    seed: int
    ranges: pd.DataFrame | None
    replayed: Source | None
    spans: Spans = field(default_factory=Spans)
    """What the ranges were made from, unless they or the models were given."""

    def drawing(self, models: int) -> "Plan":
        """Give the plan with another number of random models. Replayed ones stay as they are."""
        return replace(self, models=models) if self.replayed is None else self

    def chunks(self, runs: int = 1) -> Iterator[Chunk]:
        """Cut the models into chunks, which are smaller if each model is solved several times."""
        work = (len(self.network.source) + len(self.network.genes)) * max(self.starts, _COSTS_AT_LEAST) * runs
        return self.chunks_of(int(np.clip(_WORK_A_CHUNK // work, 1, _MOST_IN_CHUNK)))

    def chunks_of(self, size: int) -> Iterator[Chunk]:
        """Cut the models into chunks of this size."""
        read = None if self.replayed is None else given_models(self.network, self.replayed, self.models, size)
        for first in range(0, self.models, size):
            yield Chunk(first, min(size, self.models - first), None if read is None else next(read))

    def models_of(self, chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
        """Give the numbers and the parameters of a chunk's models."""
        if chunk.given is not None:
            return chunk.given
        assert self.ranges is not None
        uniform = self.rng(Stream.PARAMETERS, chunk.first * len(self.ranges)).random((chunk.size, len(self.ranges)))
        return chunk.numbers, draw_models(self.network, self.ranges.to_numpy().T, uniform)

    def starts_of(self, chunk: Chunk) -> np.random.Generator:
        """Give the random numbers of a chunk's starts."""
        return self.rng(Stream.STARTS, chunk.first * self.starts * len(self.network.genes))

    def first_models(self, most: int) -> np.ndarray:
        """Give the parameters of the first models of the same source, even if the plan has fewer."""
        given = None if self.replayed is None else next(given_models(self.network, self.replayed, most, most))
        return self.models_of(Chunk(0, most, given))[1]

    def rng(self, stream: Stream, used: int) -> np.random.Generator:
        """Give a stream's random numbers, after those that earlier models have used."""
        rng = chunk_rng(self.seed, stream)
        rng.bit_generator.advance(used)  # type: ignore[attr-defined]
        return rng


def plan_of(network: NetworkLike, models: int | None, usual_models: int, options: ModelOptions) -> Plan:
    """Read and check what was asked for."""
    stated: dict = {name: value for name in ModelOptions.__annotations__ if (value := options.get(name)) is not None}
    starts, seed = stated.pop("starts", USUAL_STARTS), stated.pop("seed", 0)
    for name, value, most in (("models", models, MOST_MODELS), ("starts", starts, MOST_STARTS)):
        if value is not None and (value % 1 or not 1 <= value <= most):
            raise InputError(f"{option(name)} must be a whole number from 1 to {most:,}, not {value:,}.")
    loaded, starts = load_network(network), int(starts)
    if len(stated) > 1 and (file := next((name for name in ("parameters", "ranges") if name in stated), None)):
        raise InputError(f"{option(file)} leaves nothing for {option(min(stated.keys() - {file}))} to set.")
    if "parameters" in stated:
        held = count_given(stated["parameters"])
        return Plan(loaded, int(min(held, models or held)), starts, seed, None, stated["parameters"])
    given = stated.pop("ranges", None)
    spans = Spans(**stated)
    ranges = half_functional_ranges(loaded, spans) if given is None else given_ranges(loaded, given)
    return Plan(loaded, int(models or usual_models), starts, seed, ranges, None, spans)


def load_network(network: NetworkLike) -> Network:
    """Give the built-in network, that of a ``.topo`` file, or that of a table of source, target and type."""
    if isinstance(network, pd.DataFrame):
        named = network.rename(columns=lambda name: str(name).lower())
        table = named[["source", "target", "type"]] if {"source", "target", "type"} <= set(named) else network
        cells = table.astype(object).where(table.notna(), "").astype(str).to_numpy().tolist()
        return Network.of("network", links_of("The network", ((f"row {i}", row) for i, row in enumerate(cells, 1))))
    path, name = Path(network), str(network).lower()
    if name in PUBLISHED and not path.is_file():
        return published(name)
    if name == LU2013 and not path.is_file():
        way = either("emtscope simulate lu2013", "emtscope.simulate_lu2013()")
        raise InputError(f"lu2013 is one circuit with equations of its own, and no network of links. Run {way}.")
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a .topo file, or a built-in network: {', '.join(PUBLISHED)}.")
    return replace(Network.of(str(path), read_topo(read_text(path))), name=Path(path.name.removesuffix(".gz")).stem)
