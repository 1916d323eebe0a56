"""What is reported of the starts that never settle."""

import numpy as np

from emtscope.circuits.dynamics.cycles.run import Cycles
from emtscope.circuits.dynamics.cycles.search import CLOSED
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.core.wording import all_of, count, number
from emtscope.report.parts import Finding, Report

_METHOD = (
    "Two unsettled starts of each model were followed by Dormand-Prince 5(4) steps, and a limit cycle was accepted "
    f"when every log level twice returned to within {CLOSED:g} of the largest log swing."
)


def cycle_report(ensemble: Ensemble, cycles: Cycles) -> Report:
    """Tell how many models oscillate; nothing if all starts settle."""
    if not cycles.oscillating + cycles.at_rest + cycles.undecided:
        return Report({}, [], list)
    table = ensemble.multistability
    others = [
        *([f"in {count(cycles.at_rest, 'model')} they come to rest very slowly"] if cycles.at_rest else []),
        *([f"in {count(cycles.undecided, 'model')} they neither repeat nor rest in time"] if cycles.undecided else []),
    ]
    detail = f"Of the other unsettled starts, {all_of(others)}. " * bool(others) + (
        f"Unsettled starts count as no state, and {count(table['models'][table['states'] == 0].sum(), 'model')} "
        "reached no stable state at all."
    )
    headline = "No limit cycle was found, although some starts do not settle."
    if cycles.oscillating:
        share = cycles.oscillating / ensemble.plan.models
        headline = (
            f"A limit cycle was found in {count(cycles.oscillating, 'model')} ({share:.1%}), with a median period of "
            f"{number(np.median(cycles.periods))} time units."
        )
    return Report({}, [Finding(headline, detail, "Do any models oscillate?")], list, [_METHOD])
