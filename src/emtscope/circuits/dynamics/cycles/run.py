"""Find out what the unsettled starts of a run do."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile

import numpy as np
import pandas as pd

from emtscope.circuits.dynamics.cycles.search import AT_REST, Orbits, search
from emtscope.circuits.dynamics.rates import rates_of
from emtscope.circuits.dynamics.tables import Tables, level_table
from emtscope.circuits.network import Network
from emtscope.circuits.plan import Workers
from emtscope.circuits.steady.batches import Batch
from emtscope.core.parallel import map_chunks
from emtscope.core.progress import advance

_NUMBERS_A_JOB, _FEWEST_A_JOB, _MOST_A_JOB = 120_000, 16, 1_000
_BYTES_IN_MEMORY = 2**24
_NUDGE = 0.1
_SAME_PERIOD, _SAME_LOG2 = 1e-3, 0.02
_KEPT_PERIODS = 10_000


@dataclass(frozen=True)
class Cycles:
    """How many models with unsettled starts have a limit cycle, came to rest after all, or did neither."""

    oscillating: int = 0
    at_rest: int = 0
    undecided: int = 0
    periods: tuple[float, ...] = ()
    """Of the first cycles."""


class Unsettled:
    """Gathers models with unsettled starts, which are too few in one batch to fill the lanes. Many go to a file."""

    def __init__(self, network: Network) -> None:
        self._network, self._count = network, 0
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115

    def add(self, batch: Batch) -> None:
        """Take those of a batch."""
        assert batch.unsettled_parameters is not None
        moving = batch.unsettled > 0
        starts = batch.solved.adrift[moving].reshape(moving.sum(), 2 * len(self._network.genes))
        self._file.write(np.column_stack([batch.numbers[moving], batch.unsettled_parameters, starts]).tobytes())
        self._count += moving.sum()

    def close(self) -> None:
        """Let go of the file."""
        self._file.close()

    def find_cycles(self, tables: Tables, workers: Workers) -> Cycles:
        """Fill the table ``cycles``."""
        n, outcomes, periods = len(self._network.genes), Counter[str](), list[float]()
        tables.add("cycles", _table(self._network, np.zeros(0, int), Orbits(np.zeros(0), *np.zeros((2, 0, n)))))
        found = map_chunks(_search_job, self._network, self._jobs(), **workers._asdict()) if self._count else ()
        for table, outcome in found:
            tables.add("cycles", table)
            outcomes.update(outcome)
            periods = [*periods, *table["period"]][:_KEPT_PERIODS]
            advance("Looking for limit cycles", outcomes.total(), self._count)
        return Cycles(**outcomes, periods=tuple(periods))

    def _jobs(self) -> Iterator[np.ndarray]:
        width = 1 + len(self._network.parameter_names) + 2 * len(self._network.genes)
        self._file.seek(0)
        while rows := self._file.read(8 * width * min(max(_NUMBERS_A_JOB // width, _FEWEST_A_JOB), _MOST_A_JOB)):
            yield np.frombuffer(rows).reshape(-1, width)


def _search_job(network: Network, rows: np.ndarray) -> tuple[pd.DataFrame, list[str]]:
    n = len(network.genes)
    rates = rates_of(network, rows[:, 1 : -2 * n].repeat(2, axis=0))
    # The solver can leave a start on an unstable state, from which it would hardly move.
    start = rows[:, -2 * n :].reshape(-1, n) + _NUDGE * np.cos(np.arange(n) ** 2 * 2.4)
    orbits = search(rates, start)
    period, ends = orbits.period.reshape(-1, 2), np.hstack(orbits[1:]).reshape(len(rows), 2, -1)
    same = np.isclose(period[:, 0], period[:, 1], _SAME_PERIOD, 0) & np.isclose(
        ends[:, 0], ends[:, 1], 0, _SAME_LOG2
    ).all(axis=1)
    kept = ((period > 0) & np.column_stack([np.ones(len(rows), bool), ~same])).ravel()
    outcome = np.select(
        [(period > 0).any(axis=1), (period == AT_REST).all(axis=1)], ["oscillating", "at_rest"], "undecided"
    )
    numbers = rows[:, 0].astype(int).repeat(2)
    return _table(network, numbers[kept], Orbits(*(part[kept] for part in orbits))), outcome.tolist()


def _table(network: Network, numbers: np.ndarray, orbits: Orbits) -> pd.DataFrame:
    labels = {"model": numbers, "cycle": 1 + (np.diff(numbers, prepend=np.nan) == 0), "period": orbits.period}
    names = [f"{end}_{gene}" for end in ("low", "high") for gene in network.genes]
    return level_table(labels, np.hstack(orbits[1:]), names)
