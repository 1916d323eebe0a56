"""Perturbations, which change a model's parameters after they are drawn and leave the ranges alone, as in RACIPE."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from emtscope.circuits.choices import Kind
from emtscope.circuits.network import Network
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten

USUAL_FOLD = 10.0
_HIGHEST_FOLD = 1e9
Folds = Sequence[str] | Mapping[str, float]


class Perturbation(NamedTuple):
    """A change to the gene or link at ``place`` of a network."""

    kind: Kind
    target: str
    place: int
    fold: float = 1
    activation: bool = False

    @property
    def label(self) -> str:
        """Name it by what it does. Removing an activation, as RACIPE does it, leaves the target fully activated."""
        return f"{'lock-on' if self.activation else self.kind} {self.target}"

    def __str__(self) -> str:
        return self.label + (f" {self.fold:g}-fold" if self.fold != 1 else "")


def named_perturbations(
    network: Network, knock_down: Sequence[str], over_express: Folds, down_express: Folds, remove_link: Sequence[str]
) -> list[Perturbation]:
    """Read genes, 'GENE=FOLD' and 'SOURCE:TARGET'."""
    found = [_of_gene(network, "knock-down", network.gene(name), 1) for name in knock_down]
    kinds: dict[Kind, Folds] = {"over-express": over_express, "down-express": down_express}
    for kind, given in kinds.items():
        found += [_of_gene(network, kind, network.gene(name), checked_fold(fold)) for name, fold in _folds(given)]
    if twice := [one.target for i, one in enumerate(found) if one.place in [other.place for other in found[:i]]]:
        raise InputError(f"{twice[0]} is perturbed twice. Name each gene once.")
    return found + [_of_link(network, link) for link in dict.fromkeys(_link(network, e) for e in remove_link)]


def every_single(network: Network, kinds: Sequence[str], fold: float) -> list[Perturbation]:
    """List each perturbation of these kinds, or of all."""
    if unknown := set(kinds) - set(get_args(Kind)):
        raise InputError(f"{option('screen_kinds')} takes {listing(get_args(Kind))}, not {listing(unknown)}.")
    found = []
    for kind in (kind for kind in get_args(Kind) if kind in kinds or not kinds):
        if kind == "remove-link":
            found += [_of_link(network, int(link)) for link in np.argsort(network.line)]
        else:
            own = 1 if kind == "knock-down" else checked_fold(fold)
            found += [_of_gene(network, kind, gene, own) for gene in range(len(network.genes))]
    return found


def _folds(given: Folds) -> Iterable[tuple[str, str | float]]:
    if isinstance(given, Mapping):
        return given.items()
    entries = (entry.partition("=") for entry in ([given] if isinstance(given, str) else given))
    return [(name.strip(), fold or USUAL_FOLD) for name, _, fold in entries]


def checked_fold(fold: str | float) -> float:
    """Refuse a fold that would do nothing, or the opposite of what its option says."""
    try:
        if 1 < float(fold) <= _HIGHEST_FOLD:
            return float(fold)
    except ValueError:
        pass
    raise InputError(f"A fold must be above 1 and at most {_HIGHEST_FOLD:g}, as in ZEB1=10, not '{shorten(fold)}'.")


def perturbed(network: Network, parameters: np.ndarray, perturbations: Iterable[Perturbation]) -> np.ndarray:
    """Give changed parameters."""
    changed = parameters.copy()
    production, *_, fold = network.split(changed)
    for one in perturbations:
        if one.kind == "remove-link":
            fold[:, one.place] = 1
        else:
            production[:, one.place] *= {"knock-down": 0, "over-express": one.fold}.get(one.kind, 1 / one.fold)
    return changed


def forced_genes(perturbations: Iterable[Perturbation]) -> list[int]:
    """Give the genes whose level is set from outside, and so says nothing about the network's answer."""
    return [one.place for one in perturbations if one.kind != "remove-link"]


def _of_gene(network: Network, kind: Kind, gene: int, fold: float) -> Perturbation:
    return Perturbation(kind, network.genes[gene], gene, fold)


def _of_link(network: Network, link: int) -> Perturbation:
    target = f"{network.genes[network.source[link]]}:{network.genes[network.target[link]]}"
    locks_on = network.activates[link] and not network.on_degradation[link]
    return Perturbation("remove-link", target, link, activation=bool(locks_on))


def _link(network: Network, entry: str) -> int:
    ends = re.split(r"\s*(?:->|-\||:)\s*", entry.strip())
    if len(ends) != 2:
        raise InputError(f"Name a link as SOURCE:TARGET, not '{shorten(entry)}'.")
    source, target = map(network.gene, ends)
    links = np.flatnonzero((network.source == source) & (network.target == target))
    if not len(links):
        raise InputError(f"{network.name} has no link from {network.genes[source]} to {network.genes[target]}.")
    return int(links[0])
