"""What is reported of the response to a signal."""

import pandas as pd

from emtscope.circuits.citations import LU_2013
from emtscope.circuits.dynamics.signals.jobs import (
    GUESSES_A_START,
    IRREVERSIBLE,
    NEVER,
    NO_STATE,
    RETURNS,
    seeding_starts,
)
from emtscope.circuits.dynamics.signals.lu2013 import Circuit
from emtscope.circuits.dynamics.signals.run import Response
from emtscope.circuits.dynamics.signals.signal import GRID
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, number, shorten
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_MOST_TOLD = 6
_LINES = "Solid lines are stable states and dashed lines unstable ones; a stable state ends at each marked point."
_RAMP = " The ramp lags behind the folds, the more so the faster it is."


def signal_report(ensemble: Ensemble, response: Response) -> Report:
    """Tell whether the signal switches the models, and whether they switch back where they switched."""
    signal, genes = response.signal, ensemble.plan.network.genes
    asked = response.outcomes[RETURNS] + response.outcomes[IRREVERSIBLE] + response.counts["hysteresis"]
    findings = [
        _switch(response, shorten(genes[signal.gene]), shorten(genes[signal.readout])),
        *([_hysteresis(response)] if asked else []),
        _folds(ensemble, response, "" if asked else "bifurcation"),
    ]
    record = {
        "gene": genes[signal.gene],
        "range": [signal.low, signal.high],
        "held": signal.held,
        "readout": genes[signal.readout],
    }
    return Report(
        {"sweep": response.switched},
        findings,
        lambda: [_section(ensemble, response)],
        _methods(ensemble, response),
        {"signal": record},
    )


def circuit_report(circuit: Circuit) -> Report:
    """Tell where each state of the circuit exists."""
    branches = circuit.branches
    spans = branches.groupby("phenotype", sort=False)["signal"].agg(["min", "max"])
    told = [f"{name} from {number(low)} to {number(high)}" for name, low, high in spans.itertuples()]
    findings = [
        Finding(f"{all_of(told)} molecules.", "", "At which levels of SNAIL is each state stable?", "bifurcation")
    ]
    if len(spans) == 3 and (low := spans["min"].max()) < (high := spans["max"].min()):
        headline = f"Yes, between {number(low)} and {number(high)} molecules of SNAIL."
        findings.append(Finding(headline, "There a cell's state depends on its history.", "Can all three coexist?"))
    method = Cited(
        f"The steady states of the miR-200/ZEB circuit of {LU_2013} were found for each level of ZEB, and their "
        "stability from the eigenvalues of the Jacobian. The parameters are those of later published code for that "
        "circuit, and were not checked against the paper.",
        LU_2013,
    )
    tables = {"folds": circuit.folds, "branches": branches} | (
        {} if circuit.ramps is None else {"ramps": circuit.ramps}
    )
    low, high = map(number, branches["signal"].agg(["min", "max"]))
    data = f"The miR-200/ZEB circuit of {LU_2013}, with {low} to {high} molecules of SNAIL."
    return Report(tables, findings, lambda: [_circuit_section(circuit)], [method], data=data)


def _switch(response: Response, gene: str, readout: str) -> Finding:
    signal, outcomes = response.signal, response.outcomes
    side, already, farthest = (
        ("above", "starts high", "lowest") if signal.raises else ("below", "starts low", "highest")
    )
    span = f"from {signal.low:g} to {signal.high:g} times"
    raising = f"Raising its level {span} its median" if signal.held else f"Raising its production {span}"
    switching, models = outcomes[RETURNS] + outcomes[IRREVERSIBLE], outcomes.total()
    able, there, other_way = switching + outcomes[NEVER], outcomes[already], response.counts["reversed"]
    detail = f"A sweep starts in the state that is {farthest} in {readout} at the lowest signal."
    if models > 1:
        share = f"{switching:,} of {count(able, 'model')} that could switch ({switching / (able or 1):.0%})"
        parts = [
            f"{raising} takes {readout} {side} its median in {share}" if able else "No model could switch",
            *[f"in {count(there, 'model')} {readout} is {side} its median from the start"] * bool(there),
            *[f"in {other_way:,} of those the signal takes it the other way"] * bool(other_way),
            *[f"there is no stable state to start from in {outcomes[NO_STATE]:,}"] * bool(outcomes[NO_STATE]),
        ]
        headline = "; ".join(parts) + "."
        if there - other_way > able:
            headline += f" Start the range of {option('signal')} below {signal.low:g} to see more of them switch."
    else:
        headline = {
            NEVER: f"No. {raising} never takes {readout} {side} its median.",
            already: f"{readout} is {side} its median from the start.",
            NO_STATE: "The model has no stable state to start from at the lowest signal.",
        }.get(response.last["outcome"], f"Yes. {raising} takes {readout} {side} its median.")
    return Finding(headline, detail, f"Does {gene} switch {readout}?", "sweep" if models > 1 else "")


def _hysteresis(response: Response) -> Finding:
    looping, lasting, last = response.counts["hysteresis"], response.outcomes[IRREVERSIBLE], response.last
    low, differs = response.signal.low, "comes down in another stable state than the one it went up in"
    if not looping:
        headline = f"None was seen: no sweep {differs}."
    elif (models := response.outcomes.total()) > 1:
        holds = f"; in {lasting:,} the switch holds even at {low:g}" * bool(lasting)
        headline = f"Yes, in {looping:,} of {count(models, 'model')} the sweep {differs}{holds}."
    else:
        holds = f", and the switch holds even at {low:g}" * bool(lasting)
        headline = f"Yes: from {number(last['loop_from'])} to {number(last['loop_to'])} the sweep {differs}{holds}."
    detail = f"The sweep stops at {GRID} signals, so a loop narrower than one of its steps can be missed."
    return Finding(headline, detail, "Is there hysteresis?", "bifurcation")


def _folds(ensemble: Ensemble, response: Response, figure: str) -> Finding:
    counts, question = response.counts, "Where do stable states end?"
    detail = "These are the points on the curves that were found; further curves may exist."
    if not counts["folds"] + counts["hopf_points"]:
        return Finding("No stable state that was found ends within this range.", detail, question, figure)
    if ensemble.plan.models == 1 and response.example is not None:
        ends = _ends(response.example.branches)
        told = [
            f"{number(row.signal)} ({'a Hopf point' if row.kind == 'hopf' else 'a fold'})" for row in ends.itertuples()
        ]
        more = [f"{len(told) - _MOST_TOLD} more"] * (len(told) > _MOST_TOLD)
        return Finding(
            f"On the curves that were found, at {all_of(told[:_MOST_TOLD] + more)}.", detail, question, figure
        )
    kinds = {"folds": "a fold, where one vanishes,", "hopf_points": "a Hopf point, where one begins to oscillate,"}
    told = [f"{words} was found in {count(counts[kind], 'model')}" for kind, words in kinds.items() if counts[kind]]
    return Finding(f"A{all_of(told)[1:]}.", detail, question, figure)


def _ends(branches: pd.DataFrame) -> pd.DataFrame:
    return branches[branches["kind"].notna() & branches["stable"]].sort_values("signal")


def _methods(ensemble: Ensemble, response: Response) -> list[str]:
    signal, starts = response.signal, ensemble.plan.starts
    gene = ensemble.plan.network.genes[signal.gene]
    acts = f"held {gene} at a multiple of its median level" if signal.held else f"multiplied the production of {gene}"
    methods = [
        f"A signal of {signal.low:g} to {signal.high:g} {acts}. Each model was swept up and down through {GRID} "
        f"signals, for {signal.hold:g} time units each. Steady states were followed by pseudo-arclength continuation "
        f"from the states of that sweep, of {seeding_starts(starts):,} starts at each signal, and of Newton's method "
        f"from {GUESSES_A_START * starts:,} random points."
    ]
    if (ramp := response.ramp) is not None:
        scale = "linearly" if ramp.scale == "linear" else "evenly in its logarithm"
        methods.append(f"In the ramp the signal rose and fell {scale}, in {ramp.times[-1]:g} time units in all.")
    return methods


def _section(ensemble: Ensemble, response: Response) -> Section:
    from emtscope.circuits.dynamics.signals.figures import bifurcation, sweep

    caption = (
        "The share of the models that are switched as the signal rises, and as it falls again. Those that are switched "
        "from the start count too."
    )
    pictures, tables = [Picture("sweep", caption, [panel(sweep, ensemble)], (4, 2.8))] * (ensemble.plan.models > 1), []
    if (example := response.example) is not None:
        chosen = "One model, chosen as a clear example. " * (ensemble.plan.models > 1)
        caption = chosen + _LINES + _RAMP * (example.ramp is not None)
        pictures.append(Picture("bifurcation", caption, [panel(bifurcation, ensemble)], (4.4, 3)))
        if len(ends := _ends(example.branches)):
            tables.append(Table("Where its stable states end.", ends.drop(columns=["stable", "curve"]), "folds.tsv"))
    return Section("Signal", (), pictures, tables)


def _circuit_section(circuit: Circuit) -> Section:
    from emtscope.circuits.dynamics.signals.figures import bifurcation

    picture = Picture(
        "bifurcation", _LINES + _RAMP * (circuit.ramps is not None), [panel(bifurcation, circuit)], (4.4, 3)
    )
    return Section("Signal", (), [picture], [Table("The folds, with log2 levels.", circuit.folds, "folds.tsv")])
