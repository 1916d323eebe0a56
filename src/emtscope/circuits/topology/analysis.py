"""Analyse a network from its links alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.circuits.network import Network
from emtscope.circuits.node_names import stated_sides
from emtscope.circuits.perturb import named_perturbations
from emtscope.circuits.plan import NetworkLike, Workers, load_network
from emtscope.circuits.topology.boolean import Ends, Rule, ends_of, flickering, with_unreached
from emtscope.circuits.topology.shuffles import shuffled_strengths
from emtscope.circuits.topology.teams import Teams, find_teams
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.report.result import Result

UNSETTLED = "unsettled"
_USUAL_SHUFFLES = 1_000
# These keep a large network's default run to seconds, and any run's memory to a few hundred megabytes.
_USUAL_SHUFFLE_WORK, _FEWEST_SHUFFLES = 10**10, 20
_MOST_WORDS, _MOST_SHUFFLES, _MOST_SWAPS = 10_000_000, 1_000_000, 1_000
_MOST_TABLE_CELLS = 2_000_000
_HYBRID_WITHIN = 0.5
_COLUMNS = ("source", "frequency", "frustrated_links", "frustration", "position")
_ENOUGH_STARTS = 10_000


@dataclass(frozen=True)
class Topology(
    Result, command="network", title="Network topology", presenter="emtscope.circuits.topology.report:topology_report"
):
    """The result of ``analyse_network``.

    Attributes
    ----------
    statistics
        Numbers by name, such as ``team_strength``, ``team_strength_p``, ``steady_states`` and ``unsettled``.
    influence
        How each gene (a row) acts on each (a column) over paths of up to ten links, from -1 to 1.
    teams
        Each ``gene`` with its ``team``, missing outside the core; the team that it ``leans`` to; and the share of the
        unsettled starts in which it ``flickers``.
    shuffled
        The team strength of each shuffled network.
    states
        The Boolean steady states by falling ``frequency``, which is a share of all starts, with each gene's value.
    frustration, phenotypes
        The ``frequency`` by the number of ``frustrated_links``, and by ``phenotype``; None without two teams.
    network, team_names, knocked_down, over_expressed, swaps, seed
        What was analysed, and how.
    """

    network: Network
    statistics: pd.Series
    influence: pd.DataFrame
    teams: pd.DataFrame
    team_names: tuple[str, str]
    shuffled: np.ndarray
    states: pd.DataFrame
    frustration: pd.DataFrame
    phenotypes: pd.DataFrame | None
    knocked_down: tuple[str, ...]
    over_expressed: tuple[str, ...]
    swaps: int | None
    seed: int


@public
def analyse_network(
    network: NetworkLike,
    *,
    starts: int | None = None,
    knock_down: Sequence[str] = (),
    over_express: Sequence[str] = (),
    shuffles: int | None = None,
    swaps: int | None = None,
    e_genes: Sequence[str] = (),
    m_genes: Sequence[str] = (),
    seed: int | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Topology:
    """Find a network's Boolean steady states and its two teams of genes, which need no parameters.

    Parameters
    ----------
    network
        A name from ``list_networks``, a ``.topo`` file, or a table of source, target and type.
    starts
        How many random states to follow. By default frequencies are exact up to 22 genes, and beyond that come from a
        million starts, or fewer where those would take long.
    knock_down, over_express
        Genes to hold off, and on, in the Boolean states.
    shuffles
        How many networks with shuffled signs to compare the teams with; 1,000 by default, or fewer past 200 genes.
    swaps
        Exchange the signs of only so many pairs of links in each of those, as Hari et al. 2022 do with 10.
    e_genes, m_genes
        Epithelial and mesenchymal genes, which tell the teams apart if the network has no well-known markers.

    Returns
    -------
    Topology
        The steady states, the influence matrix and the teams.

    Examples
    --------
    >>> topology = emtscope.analyse_network("nrf8", shuffles=200)
    >>> strength = topology.statistics["team_strength"]
    """
    loaded, workers, seed = load_network(network), Workers(threads, scheduler), seed or 0
    rule, n = _rule(loaded, knock_down, over_express), len(loaded.genes)
    _check_range("starts", starts, 1, _MOST_WORDS // rule.words)
    _check_range("shuffles", shuffles, 0, min(_MOST_SHUFFLES, 100 * _USUAL_SHUFFLE_WORK // n**3))
    _check_range("swaps", swaps, 1, _MOST_SWAPS)
    teams = find_teams(loaded, stated_sides(loaded, e_genes, m_genes))
    if shuffles is None:
        shuffles = int(np.clip(_USUAL_SHUFFLE_WORK // n**3, _FEWEST_SHUFFLES, _USUAL_SHUFFLES))
    shuffled = shuffled_strengths(loaded, int(shuffles * teams.side.any()), swaps and int(swaps), seed, workers)

    room = _MOST_TABLE_CELLS // n
    ends, steady = with_unreached(rule, ends_of(rule, starts, seed, workers), room)
    described = _describe(rule, teams, ends)
    phenotypes = _phenotypes(described, teams)
    if phenotypes is not None and rule.held.any():
        usual = ends_of(Rule(loaded, 0 * rule.held), starts, seed, workers)
        phenotypes["unperturbed_frequency"] = _shares(_describe(rule, teams, usual))
    genes = pd.Index(loaded.genes, name="gene")
    names = np.array([teams.names[0], None, teams.names[1]])
    members = {"team": names[teams.side + 1], "leans": names[teams.lean + 1]}
    return Topology(
        loaded,
        _statistics(rule, teams, shuffled, described, steady),
        pd.DataFrame(teams.influence, genes.rename("source"), genes.rename("target")),
        pd.DataFrame(members | {"flickers": flickering(rule) if ends.unsettled else 0.0}, genes).reset_index(),
        teams.names,
        shuffled,
        _states(rule, teams, described, room),
        _frustration(described),
        phenotypes,
        tuple(genes[rule.held < 0]),
        tuple(genes[rule.held > 0]),
        swaps,
        seed,
        notes=tuple(_notes(rule, teams, ends, steady, room)),
    )


class _Described(NamedTuple):
    ends: Ends
    frustrated: np.ndarray
    position: np.ndarray
    """The share of the second team that is on, less that of the first."""

    @property
    def phenotype(self) -> np.ndarray:
        return (self.position > -_HYBRID_WITHIN).astype(int) + (self.position >= _HYBRID_WITHIN)


def _rule(network: Network, knock_down: Sequence[str], over_express: Sequence[str]) -> Rule:
    if folded := [entry for entry in over_express if "=" in entry]:
        raise InputError(f"A Boolean gene is only on or off, so leave the fold out of '{folded[0]}'.")
    if taken := [gene for gene in network.genes if gene in _COLUMNS]:
        raise InputError(
            f"{network.name} has a gene called '{taken[0]}', the name of a column of the results. Rename it."
        )
    held = np.zeros(len(network.genes), np.int64)
    for one in named_perturbations(network, knock_down, over_express, (), ()):
        held[one.place] = -1 if one.kind == "knock-down" else 1
    return Rule(network, held)


def _check_range(name: str, value: int | None, least: int, most: int) -> None:
    if value is not None and (value % 1 or not least <= value <= most):
        raise InputError(f"{option(name)} must be a whole number from {least} to {most:,} here, not {value:,}.")


def _describe(rule: Rule, teams: Teams, ends: Ends) -> _Described:
    """Place states by their free genes: a held gene says nothing about the network's answer."""
    on = rule.unpacked(ends.states)
    leaning = [side * (2 * on[own].mean(axis=0) - 1) for side in (-1, 1) if (own := _free(rule, teams, side)).any()]
    position = np.mean(leaning, axis=0).round(12) if leaning else np.full(on.shape[1], np.nan)
    return _Described(ends, rule.frustrated(on), position)


def _free(rule: Rule, teams: Teams, side: int) -> np.ndarray:
    return (teams.side == side) & (rule.held == 0)


def _names(teams: Teams) -> list[str]:
    return ["E", "hybrid", "M"] if teams.of_emt else ["team 1", "mixed", "team 2"]


def _shares(described: _Described) -> np.ndarray:
    return np.append(np.bincount(described.phenotype, described.ends.frequency, 3), described.ends.unsettled)


def _phenotypes(described: _Described, teams: Teams) -> pd.DataFrame | None:
    if not len(described.position) or np.isnan(described.position).any():
        return None
    place, shares = described.phenotype, _shares(described)
    with np.errstate(invalid="ignore"):
        mean = np.bincount(place, described.ends.frequency * described.frustrated, 3) / shares[:3]
    table = {"phenotype": [*_names(teams), UNSETTLED], "states": np.bincount(place, minlength=4), "frequency": shares}
    return pd.DataFrame(table | {"mean_frustrated_links": np.append(mean, np.nan)})


def _states(rule: Rule, teams: Teams, described: _Described, room: int) -> pd.DataFrame:
    ends = described.ends
    # Mirror images are equally frequent but for rounding.
    rows = np.lexsort((described.frustrated, -ends.frequency.round(13)))[:room]
    position = described.position[rows]
    table = {
        "state": np.arange(len(rows)) + 1,
        "frequency": ends.frequency[rows],
        "frustrated_links": described.frustrated[rows],
        "frustration": described.frustrated[rows] / len(rule.network.source),
        "position": position,
        "phenotype": pd.Series(np.array(_names(teams))[described.phenotype[rows]]).mask(np.isnan(position)),
    }
    values = pd.DataFrame(rule.unpacked(ends.states[rows]).T.astype(np.int8), columns=rule.network.genes)
    return pd.concat([pd.DataFrame(table), values], axis=1)


def _frustration(described: _Described) -> pd.DataFrame:
    links, place, states = np.unique(described.frustrated, return_inverse=True, return_counts=True)
    frequency = np.bincount(place, described.ends.frequency)
    return pd.DataFrame({"frustrated_links": links, "states": states, "frequency": frequency})


def _statistics(rule: Rule, teams: Teams, shuffled: np.ndarray, described: _Described, steady: int | None) -> pd.Series:
    network, ends, strengths = rule.network, described.ends, pd.Series(shuffled)
    as_strong, settled = np.sum(shuffled >= teams.strength - 1e-12), ends.frequency.sum() or np.nan
    numbers = {
        "genes": len(network.genes),
        "links": len(network.source),
        "inhibitions": np.sum(~network.activates),
        "core_genes": np.count_nonzero(teams.side),
        "team_strength": teams.strength,
        "shuffles": len(shuffled),
        "shuffled_mean": strengths.mean(),
        "shuffled_sd": strengths.std(),
        "team_strength_p": (1 + as_strong) / (1 + len(shuffled)) if len(shuffled) else np.nan,
        "exact": ends.starts is None,
        "starts": ends.starts or 2 ** len(network.genes),
        "flips_allowed": rule.pace[0] if ends.starts else np.nan,
        "all_states_counted": steady is not None,
        "steady_states": len(ends.states) if steady is None else steady,
        "unsettled": ends.unsettled,
        "mean_frustration": (ends.frequency * described.frustrated).sum() / settled / len(network.source),
    }
    return pd.Series(numbers, dtype=float, name="value").rename_axis("statistic").dropna()


def _notes(rule: Rule, teams: Teams, ends: Ends, steady: int | None, room: int) -> Iterator[Note]:
    if ends.starts is not None and ends.starts < _ENOUGH_STARTS:
        yield caution("few-starts", f"Frequencies from {ends.starts:,} starts are rough. Raise {option('starts')}.")
    if teams.side.any() and not teams.of_emt:
        yield Note(
            "unnamed-teams",
            f"No markers tell an epithelial from a mesenchymal team; {option('e_genes')} and {option('m_genes')} can.",
        )
    if rule.held.any():
        yield Note(
            "sorted-without-genes",
            "Teams are those of the unperturbed network. States, the unperturbed ones too, get their phenotype from "
            "the genes that are not held.",
        )
    if max(len(ends.states), steady or 0) > room:
        listed = min(room, len(ends.states))
        yield Note("states-left-out", f"Only the {listed:,} steady states that most starts reached are listed.")
