"""Assign simulated states to groups of real samples, and do the same for networks with shuffled signs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.circuits.matching.samples import Samples
from emtscope.circuits.matching.similarity import Matcher
from emtscope.circuits.phenotypes import Phenotypes, scale_of
from emtscope.circuits.plan import Plan, Workers
from emtscope.circuits.ranges import half_functional_ranges
from emtscope.circuits.steady.solver import solve
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.parallel import chunk_rng, map_chunks, stop_if_abandoned
from emtscope.core.progress import advance
from emtscope.report.result import Result

NONE, ANY = "none", "any"
CONTROLS, CONTROL_MODELS = 20, 100
ENOUGH_STATES = 200
# The yardsticks are the same under any seed of a run, as its phenotypes are.
_SEED, _PERMUTATIONS, _SHUFFLES = 0, 6, 7
_MOST_STATES, _FEWEST_STATES = 10_000, 20
_ENOUGH_GENES = 10


@dataclass(frozen=True)
class Match(
    Result, command="simulate", title="Match with real samples", presenter="emtscope.circuits.matching.report:report"
):
    """How a network's simulated states resemble real samples: the ``match`` of an ``Ensemble``.

    Attributes
    ----------
    table
        For each ``group`` of samples, for ``any`` and for ``none``: the ``share`` of the states that resemble it, the
        mean, lowest and highest share in the shuffled networks, and ``p`` against those.
    states
        Each state's ``group``, and for every group its highest correlation with a member and that one's p.
    samples, genes
        Each sample's ``group`` and z-scores; and the gene that each node was read from, or why it was not used.
    controls
        The share of each shuffled network's states that resemble any group.
    """

    table: pd.DataFrame
    states: pd.DataFrame
    samples: pd.DataFrame
    genes: pd.DataFrame
    controls: pd.Series
    clustered: bool


def run_match(
    plan: Plan,
    samples: Samples,
    levels: pd.DataFrame,
    labels: pd.DataFrame | None,
    phenotypes: Phenotypes | None,
    workers: Workers,
) -> Match:
    """Match the first states of a run."""
    log2 = levels.to_numpy()[:_MOST_STATES]
    if len(log2) < (1 if phenotypes else _FEWEST_STATES) or not np.isfinite(log2).all():
        raise NotComputableError(f"Matching needs {_FEWEST_STATES} stable states in which no gene is knocked down.")
    used, names = np.flatnonzero(samples.genes["used"]), list(map(str, samples.groups.cat.categories))
    matcher = Matcher(samples.z.to_numpy(), samples.groups.cat.codes.to_numpy(), chunk_rng(_SEED, _PERMUTATIONS))
    assigned = matcher.assign((phenotypes.z_scores(log2) if phenotypes else _z_scores(log2))[:, used])
    own, shuffled = _shares(assigned.group, len(names)), list[np.ndarray]()
    shared = plan, matcher, used, len(names)
    for shares in map_chunks(_control, shared, range(CONTROLS), **workers._asdict()):
        shuffled.append(shares)
        advance("Simulating shuffled networks", len(shuffled), CONTROLS)
    controls, sizes = pd.DataFrame(shuffled).dropna(), samples.groups.value_counts(sort=False).tolist()
    table = pd.DataFrame({"group": [*names, ANY, NONE], "samples": [*sizes, sum(sizes), 0], "share": own})
    table[["shuffled_mean", "shuffled_lowest", "shuffled_highest"]] = controls.agg(["mean", "min", "max"]).T
    table["p"] = ((1 + (controls >= own).sum()) / (1 + len(controls)))[:-1]
    states = {} if labels is None else dict(labels[["model", "state", "phenotype"]][: len(log2)].items())
    states["group"] = np.array([*names, NONE], dtype=object)[assigned.group]
    for kind, values in (("r", assigned.r), ("p", assigned.p)):
        states |= {f"{kind}_{name}": column for name, column in zip(names, values.T, strict=True)}
    return Match(
        table,
        pd.DataFrame(states),
        pd.concat([samples.groups.rename("group"), samples.z], axis=1).rename_axis("sample"),
        samples.genes,
        controls[len(names)].rename("share").rename_axis("shuffle").rename(lambda i: i + 1),
        samples.clustered,
        notes=(*samples.notes, *_notes(len(used), len(log2), len(controls))),
        inputs=(samples.read,),
    )


def _z_scores(log2: np.ndarray) -> np.ndarray:
    mean, sd = scale_of(log2)
    return (log2 - mean) / sd


def _shares(group: np.ndarray, groups: int) -> np.ndarray:
    """Give the share of each group, of any and of none."""
    none, *each = np.bincount(group + 1, minlength=groups + 1)
    return np.array([*each, len(group) - none, none]) / len(group)


def _control(shared: tuple[Plan, Matcher, np.ndarray, int], number: int) -> np.ndarray:
    """Simulate the network with its links' types dealt out afresh. One that hardly settles gives no shares."""
    plan, matcher, used, groups = shared
    rng = chunk_rng(_SEED, _SHUFFLES, number)
    network = replace(plan.network, kind=rng.permutation(plan.network.kind))
    ranges = half_functional_ranges(network, plan.spans)
    plan, parts = Plan(network, CONTROL_MODELS, plan.starts, int(rng.integers(2**31)), ranges, None), []
    for chunk in plan.chunks():
        stop_if_abandoned()
        parts.append(solve(network, plan.models_of(chunk)[1], plan.starts, plan.starts_of(chunk)).log2)
    if len(log2 := np.concatenate(parts)) < _FEWEST_STATES:
        return np.full(groups + 2, np.nan)
    return _shares(matcher.assign(_z_scores(log2)[:, used]).group, groups)


def _notes(genes: int, states: int, controls: int) -> Iterator[Note]:
    if genes < _ENOUGH_GENES:
        yield caution(
            "few-matched-genes", f"The match rests on the ranks of only {genes} genes, so it has little power."
        )
    if states < ENOUGH_STATES:
        yield caution("few-matched-states", f"The match's shares are of only {states} states. Simulate more models.")
    if controls < CONTROLS:
        yield caution(
            "few-controls",
            f"Only {controls} of {CONTROLS} shuffled networks settle often enough to compare with, so p cannot fall "
            "below 0.05.",
        )
