"""For some models: the sweep up and down a signal, the bifurcation diagram, and the ramp."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.circuits.dynamics.courses.follow import Drive, follow
from emtscope.circuits.dynamics.courses.initial import check_reachable
from emtscope.circuits.dynamics.courses.run import Job
from emtscope.circuits.dynamics.experiment import Experiment
from emtscope.circuits.dynamics.rates import rates_of
from emtscope.circuits.dynamics.signals.continuation import model_of
from emtscope.circuits.dynamics.signals.diagram import Diagram, diagram_of
from emtscope.circuits.dynamics.signals.signal import GRID, Ramp, Signal
from emtscope.circuits.dynamics.tables import Part, level_table, packed
from emtscope.circuits.network import Network
from emtscope.circuits.plan import Chunk, Stream
from emtscope.circuits.steady.solver import Solved, solve
from emtscope.core.parallel import chunk_rng, stop_if_abandoned

NEVER, RETURNS, IRREVERSIBLE, NO_STATE = "never", "returns", "irreversible", "no stable state"
_LOG_2 = np.log(2)
GUESSES_A_START = 2
_SCATTER = 1.5
_ANOTHER_STATE = 0.5
"""In log2 units of any one gene."""


class Example(NamedTuple):
    """A model's rows of the table ``branches``, and how well they would show hysteresis."""

    merit: tuple[float, ...]
    branches: pd.DataFrame


class Examined(NamedTuple):
    """The result of a job."""

    branches: Part
    folds: pd.DataFrame
    hysteresis: pd.DataFrame
    switched: np.ndarray
    """How many models are switched at each signal, on the way up and on the way down."""
    reversed: int
    """How many start switched, and are no longer so at the highest signal."""
    broken: int
    example: Example | None


def examine(shared: tuple[Experiment, Signal], chunk: Chunk) -> Examined:
    """Sweep a chunk's models, and follow their curves through the states that the solver and the sweep find."""
    experiment, signal = shared
    numbers, parameters = experiment.models_of(chunk)
    parameters, grid = signal.prepared(experiment, parameters), signal.grid
    rates, rngs = rates_of(experiment.network, parameters), [_rng(experiment, number) for number in numbers]
    solved = [_states(experiment, signal, grid, *model) for model in zip(parameters, rngs, strict=True)]
    start = np.array([_first_state(signal, *model) for model in zip(solved, rates.log2_middle, strict=True)])
    stops = np.append(grid, grid[-2::-1])
    swept = follow(rates, start, np.arange(len(stops) + 1) * signal.hold, Drive(signal.gene, signal.held, stops, stops))
    diagrams, log2 = [], []
    for row, states in enumerate(solved):
        stop_if_abandoned()
        known = np.column_stack([np.vstack([states.log2, swept[row, 1:]]), np.log2([*grid[states.model], *stops])])
        diagram, levels = _diagram(experiment, signal, parameters[row], known, rngs[row])
        diagrams.append(diagram)
        log2.append(levels)
    median = np.log2(experiment.medians[signal.readout])
    both_ways = np.stack([swept[:, 1 : GRID + 1], swept[:, : GRID - 1 : -1]], axis=1)
    switched = (both_ways[..., signal.readout] > median) == signal.raises
    apart = ~np.isclose(both_ways[:, 0], both_ways[:, 1], rtol=0, atol=_ANOTHER_STATE, equal_nan=True).all(axis=-1)
    usable = np.array([0 in states.model for states in solved]) & ~np.isnan(swept[:, -1, 0])
    hysteresis = _outcomes(signal, numbers, switched, apart, usable, diagrams)
    branches = _branch_table(experiment.network, numbers, diagrams, np.concatenate(log2))
    folds = branches[branches["kind"].notna()].rename(columns={"stable": "ends_stable_state"})
    readouts = [levels[:, signal.readout] - median for levels in log2]
    merits = list(map(_merit, hysteresis.itertuples(), diagrams, readouts))
    best = max(range(len(merits)), key=merits.__getitem__)
    ends = np.cumsum([0, *(len(diagram.points) for diagram in diagrams)])
    example = Example(merits[best], branches.iloc[ends[best] : ends[best + 1]].copy())
    return Examined(
        packed(branches, as_text=experiment.as_text),
        folds[["model", "kind", "signal", "ends_stable_state", "curve", *experiment.network.genes]],
        hysteresis,
        switched[usable].sum(axis=0),
        int((usable & switched[:, 0, 0] & ~switched[:, 0, -1]).sum()),
        sum(diagram.broken for diagram in diagrams),
        example if len(example.branches) else None,
    )


def ramp_rows(shared: tuple[Experiment, Signal, Ramp], job: Job) -> Part:
    """Follow a job's models up and down the ramp, from given starts or from where the sweep starts."""
    experiment, signal, ramp = shared
    numbers, parameters = (part[job.place] for part in experiment.models_of(job.chunk))
    parameters = signal.prepared(experiment, parameters)
    rates = rates_of(experiment.network, parameters)
    if job.given is None:
        solved = (
            _states(experiment, signal, signal.grid[:1], row, _rng(experiment, number))
            for number, row in zip(numbers, parameters, strict=True)
        )
        start = np.array([_first_state(signal, *model) for model in zip(solved, rates.log2_middle, strict=True)])
    else:
        check_reachable(experiment.network, rates, numbers, start := job.given.log2)
    log2 = follow(rates, start, ramp.times, Drive(signal.gene, signal.held, ramp.signals[:-1], ramp.signals[1:]))
    labels = job.labels(numbers, ramp.times) | {"signal": np.tile(ramp.signals, len(numbers))}
    return packed(level_table(labels, log2, experiment.network.genes), as_text=experiment.as_text)


def _rng(experiment: Experiment, number: int) -> np.random.Generator:
    return chunk_rng(experiment.plan.seed, Stream.SIGNAL, abs(int(number)))


def _states(
    experiment: Experiment, signal: Signal, signals: np.ndarray, parameters: np.ndarray, rng: np.random.Generator
) -> Solved:
    models = np.tile(parameters, (len(signals), 1))
    models[:, signal.gene] *= signals
    return solve(experiment.network, models, seeding_starts(experiment.plan.starts), rng)


def seeding_starts(starts: int) -> int:
    """Give the starts at each signal. Neighbouring signals have the same curves, so each needs fewer."""
    return -(-starts * 32 // 100)


def _first_state(signal: Signal, solved: Solved, otherwise: np.ndarray) -> np.ndarray:
    """Give the state at the lowest signal that is farthest from being switched."""
    states = solved.log2[solved.model == 0]
    return states[(np.argmin if signal.raises else np.argmax)(states[:, signal.readout])] if len(states) else otherwise


def _diagram(
    experiment: Experiment, signal: Signal, parameters: np.ndarray, known: np.ndarray, rng: np.random.Generator
) -> tuple[Diagram, np.ndarray]:
    """Give the diagram and its points' log2 levels. ``known`` holds log2 levels, then the signal's log2."""
    network, parameters = experiment.network, parameters.copy()
    production, degradation, threshold, _, fold = network.split(parameters)
    # Logarithms need a level, so a gene that is knocked down gets a constant one that acts on nothing.
    absent = production == 0
    production[absent], fold[absent[network.target]], threshold[absent[network.source]] = degradation[absent], 1, np.inf
    rates, low, high = rates_of(network, parameters[None]), np.log(signal.low), np.log(signal.high)
    unit = np.append(rates.log2_unit, 0)
    seeds = np.where(np.append(absent, False), 0, known - unit) * _LOG_2
    # States with small basins, and unstable ones, are found by Newton's method from near the thresholds, and from
    # mixtures of that with known states.
    medians = np.log(np.append(experiment.medians, 1)) - unit * _LOG_2
    guesses = rng.normal(medians, _SCATTER, (GUESSES_A_START * experiment.plan.starts, len(unit)))
    guesses[:, -1] = rng.uniform(low, high, len(guesses))
    mixed = rng.random(guesses.shape) < rng.choice([0, 0.7], (len(guesses), 1))
    guesses = np.where(mixed, seeds[rng.integers(len(seeds), size=len(guesses))], guesses)
    seeds = np.vstack([seeds, guesses])
    seeds[:, -1] = seeds[:, -1].clip(low, high)
    diagram = diagram_of(model_of(rates, 0, signal.gene), seeds, low, high)
    return diagram, np.where(absent, -np.inf, diagram.points[:, :-1] / _LOG_2 + unit[:-1])


def _branch_table(network: Network, numbers: np.ndarray, diagrams: list[Diagram], log2: np.ndarray) -> pd.DataFrame:
    points, curve, kind, stable = (np.concatenate([diagram[part] for diagram in diagrams]) for part in range(4))
    scale = 10 ** (8 - np.floor(points[:, -1] / np.log(10)))
    labels = {
        "model": np.repeat(numbers, [len(diagram.points) for diagram in diagrams]),
        "curve": curve,
        "signal": np.round(np.exp(points[:, -1]) * scale) / scale,
        "stable": stable,
        "kind": np.where(kind == "", np.array(None), kind),
    }
    return level_table(labels, log2, network.genes)


def _outcomes(
    signal: Signal,
    numbers: np.ndarray,
    switched: np.ndarray,
    apart: np.ndarray,
    usable: np.ndarray,
    diagrams: list[Diagram],
) -> pd.DataFrame:
    """Class each sweep. Up and down may differ in an oscillation too, so hysteresis needs two stable states."""
    grid, (up, down) = signal.grid, switched.swapaxes(0, 1)
    switches = usable & up.any(axis=1) & ~up[:, 0]
    below = ~down & (np.arange(GRID) < GRID - 1 - up[:, ::-1].argmax(axis=1)[:, None])
    returns = switches & below.any(axis=1)
    bistable = np.array([diagram.stable_states(np.log(grid)) > 1 for diagram in diagrams])
    loop = apart & bistable & usable[:, None]
    outcome = np.select(
        [~usable, up[:, 0], returns, switches],
        [NO_STATE, "starts high" if signal.raises else "starts low", RETURNS, IRREVERSIBLE],
        NEVER,
    )
    return pd.DataFrame(
        {
            "model": numbers,
            "outcome": outcome.astype(object),
            "switches_at": np.where(switches, grid[up.argmax(axis=1)], np.nan),
            "returns_at": np.where(returns, grid[GRID - 1 - below[:, ::-1].argmax(axis=1)], np.nan),
            "hysteresis": loop.any(axis=1),
            "loop_from": np.where(loop.any(axis=1), grid[loop.argmax(axis=1)], np.nan),
            "loop_to": np.where(loop.any(axis=1), grid[GRID - 1 - loop[:, ::-1].argmax(axis=1)], np.nan),
            "folds": [np.sum(diagram.stable & (diagram.kind == "fold")) for diagram in diagrams],
            "hopf_points": [np.sum(diagram.kind == "hopf") for diagram in diagrams],
        }
    )


def _merit(sweep: pd.Series, diagram: Diagram, above_median: np.ndarray) -> tuple[float, ...]:
    """Prefer a loop that closes within the range, jumps across the median, and is plain and about tenfold wide."""
    closes = sweep.hysteresis and sweep.outcome == RETURNS
    width = -abs(np.log10(sweep.switches_at / sweep.returns_at) - 1) if closes else 0
    sides = len(set(above_median[diagram.stable & (diagram.kind != "")] > 0))
    plain = -diagram.curve.max(initial=0), -sweep.folds - sweep.hopf_points
    return len(diagram.points) > 0, closes, sweep.hysteresis, sides, *plain, width
