"""The steady states of a network whose genes are on or off, and the share of random starts that end in each."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.circuits.network import Network
from emtscope.circuits.plan import Workers
from emtscope.circuits.topology.flips import follow, mark_restless, mark_settling, pass_on, search
from emtscope.core.parallel import chunk_rng, map_chunks
from emtscope.core.progress import advance

MOST_EXACT_GENES = 22
_STARTS, _PILOT = 4, 5
_GENES_A_CHUNK, _WORK_A_CHUNK = 2_000_000, 200_000_000
# A default run takes a few seconds, however long its starts wander.
_USUAL_STARTS, _FEWEST_STARTS, _USUAL_WORK, _USUAL_WORDS = 1_000_000, 500, 2_000_000_000, 2_000_000
_PILOT_STARTS, _PILOT_FLIPS, _USUAL_FLIPS = 500, 50, 5
_LEFT_OVER = 1e-12
_MOST_SWEEPS, _MOST_VISITS = 20_000, 1_000_000_000
_MOST_SEARCH_WORK = 50_000_000


@dataclass(frozen=True)
class Rule:
    """A network under the majority rule. ``held`` is 1 for a gene that is kept on, -1 for off, and otherwise 0."""

    network: Network
    held: np.ndarray

    @property
    def words(self) -> int:
        """How many 64-bit words hold a state."""
        return -(-len(self.held) // 64)

    @cached_property
    def wiring(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The links by their source, as the kernels take them."""
        order = np.argsort(self.network.source, kind="stable")
        first = np.searchsorted(self.network.source[order], np.arange(len(self.held) + 1))
        sign = 2 * self.network.activates[order].astype(np.int64) - 1
        return first.astype(np.uintp), self.network.target[order].astype(np.uintp), sign, self.held

    @cached_property
    def pace(self) -> tuple[int, int]:
        """The flips allowed to a start, twice those of any that settled in a trial run; and a start's mean work."""
        flips, n, links = _pilot(self)[1], len(self.held), len(self.network.source)
        most = max(_USUAL_FLIPS * n, 2 * int(flips[flips <= _PILOT_FLIPS * n].max(initial=0)))
        mean = np.where(flips <= _PILOT_FLIPS * n, flips, most).mean()
        return most, int(links + mean * (5 + self.words + links / n))

    def packed(self, on: np.ndarray) -> np.ndarray:
        """Give the words of one state."""
        return np.packbits(np.pad(on, (0, -len(on) % 64)), bitorder="little").view(np.int64)

    def unpacked(self, states: np.ndarray) -> np.ndarray:
        """Give genes by states, 1 being on."""
        by_byte = np.ascontiguousarray(np.ascontiguousarray(states).view(np.uint8).T)
        return np.array([by_byte[gene // 8] >> gene % 8 & 1 for gene in range(len(self.held))])

    def frustrated(self, on: np.ndarray) -> np.ndarray:
        """Count each state's links whose target disagrees with what its source asks of it."""
        counts, network = np.zeros(on.shape[1], np.int32), self.network
        for source, target, activates in zip(network.source, network.target, network.activates, strict=True):
            counts += (on[source] != on[target]) == activates
        return counts

    def random_starts(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Draw states in which every free gene is as likely on as off."""
        words = rng.bit_generator.random_raw((n, self.words)).view(np.int64)
        return words & self.packed(self.held == 0) | self.packed(self.held > 0)

    def settle(self, states: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
        """Follow states in place, and give the flips that each took; more than ``most`` if it did not settle."""
        flips = np.empty(len(states), np.int64)
        follow(*self.wiring, most, rng, states, flips)
        return flips


class Ends(NamedTuple):
    """Steady states as words, with their shares of all starts."""

    states: np.ndarray
    frequency: np.ndarray
    unsettled: float
    starts: int | None
    """None if the shares are exact."""


def ends_of(rule: Rule, starts: int | None, seed: int, workers: Workers) -> Ends:
    """Give the shares of so many random starts; without a number, exact shares where those are within reach."""
    if starts is None and len(rule.held) <= MOST_EXACT_GENES and (exact := exact_ends(rule)):
        return exact
    usual = min(_USUAL_STARTS, _USUAL_WORDS // rule.words, max(_USUAL_WORK // rule.pace[1], _FEWEST_STARTS))
    return sampled_ends(rule, int(starts or usual), seed, workers)


def exact_ends(rule: Rule) -> Ends | None:
    """Push the chances of all states through the rule; None if they drain too slowly."""
    network, restless = rule.network, np.zeros(2 ** len(rule.held), np.int32)
    for gene in np.flatnonzero(rule.held == 0).tolist():
        bits = (network.target == gene) << network.source
        mark_restless(gene, bits.sum(), bits[network.activates].sum(), restless)
    possible = np.arange(len(restless), dtype=np.int32) & rule.packed(rule.held != 0) == rule.packed(rule.held > 0)
    chance, settles, sweep = possible / possible.sum(), restless == 0, 0
    while mark_settling(restless, sweep % 2 == 1, settles):
        sweep += 1
    for sweep in range(min(_MOST_SWEEPS, _MOST_VISITS // len(restless))):
        if pass_on(restless, settles, sweep % 2 == 1, chance) < _LEFT_OVER:
            steady = np.flatnonzero(possible & (restless == 0))
            return Ends(steady[:, None], chance[steady], float(chance[~settles].sum()), None)
    return None


def sampled_ends(rule: Rule, starts: int, seed: int, workers: Workers) -> Ends:
    """Follow independent random starts."""
    (most, work), parts = rule.pace, []
    size = min(_GENES_A_CHUNK // (len(rule.held) + len(rule.network.source) // 4), _WORK_A_CHUNK // work + 1)
    chunks = ((first, min(size, starts - first)) for first in range(0, starts, size))
    for part in map_chunks(_reached, (rule, most, seed), chunks, **workers._asdict()):
        parts.append(part)
        advance("Following starts", len(parts) * size, starts)
    states, counts = _tallied(*map(np.concatenate, zip(*parts, strict=True)))
    return Ends(states, counts / starts, (starts - int(counts.sum())) / starts, starts)


def flickering(rule: Rule) -> np.ndarray:
    """Give, for each gene, the share of the starts that never settle in which it keeps changing."""
    states, flips, rng = _pilot(rule)
    states = states[flips > _PILOT_FLIPS * len(rule.held)]
    before, changed = states.copy(), np.zeros_like(states)
    for _ in range(_USUAL_FLIPS * len(rule.held)):
        rule.settle(states, 0, rng)
        changed |= states ^ before
    return rule.unpacked(changed).sum(axis=1) / max(len(states), 1)


def with_unreached(rule: Rule, ends: Ends, room: int) -> tuple[Ends, int | None]:
    """Count all steady states, if a short search can; and if they fit the ``room``, add those that no start reached."""
    if ends.starts is None:
        return ends, len(ends.states)
    network, found = rule.network, np.zeros((room, rule.words), np.int64)
    inputs, steps = np.diff(network.first_link), _MOST_SEARCH_WORK // (1 + len(network.source) // len(rule.held))
    count = search(*rule.wiring, inputs, _tightest_first(network), steps, found)
    if 0 <= count <= room:
        every = np.concatenate([ends.states, found[:count]])
        ends = Ends(*_tallied(every, np.append(ends.frequency, np.zeros(count))), *ends[2:])
    return ends, count if count >= 0 else None


def _pilot(rule: Rule) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
    rng = chunk_rng(0, _PILOT)
    states = rule.random_starts(_PILOT_STARTS, rng)
    return states, rule.settle(states, _PILOT_FLIPS * len(rule.held), rng), rng


def _reached(shared: tuple[Rule, int, int], chunk: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    (rule, most, seed), (first, size) = shared, chunk
    rng = chunk_rng(seed, _STARTS, first)
    states = rule.random_starts(size, rng)
    settled = states[rule.settle(states, most, rng) <= most]
    return _tallied(settled, np.ones(len(settled)))


def _tallied(states: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the distinct states and the sum of each one's weights."""
    kind = pd.factorize(states[:, 0])[0]
    for word in states.T[1:]:
        kind = pd.factorize(kind * len(states) + pd.factorize(word)[0])[0]
    totals = np.bincount(kind, weights)
    example = np.empty(len(totals), np.intp)
    example[kind] = np.arange(len(kind))
    return states[example], totals


def _tightest_first(network: Network) -> np.ndarray:
    """Order genes so that each is closely linked to those before it, which ends a search's dead branches early."""
    linked = np.zeros((len(network.genes),) * 2)
    linked[network.source, network.target] = 1 / np.diff(network.first_link)[network.target]
    linked += linked.T
    order, ties = [], 1e-3 * linked.sum(axis=1)
    for _ in network.genes:
        order.append(gene := int(ties.argmax()))
        ties += linked[gene]
        ties[gene] = -np.inf
    return np.array(order)
