"""What a simulation reports: its dynamics, if any were asked for, before its stable states."""

from dataclasses import replace
from pathlib import Path

from emtscope.circuits.dynamics.courses.report import course_report
from emtscope.circuits.dynamics.cycles.report import cycle_report
from emtscope.circuits.dynamics.noise.report import noise_report
from emtscope.circuits.dynamics.signals.report import signal_report
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.report import ensemble_report
from emtscope.report.parts import Report


def simulation_report(ensemble: Ensemble) -> Report:
    """Join the parts."""
    cycles, courses, noise, response, medians = ensemble.summaries
    steady = ensemble_report(ensemble)
    parts = [
        *([signal_report(ensemble, response)] if response else []),
        *([noise_report(ensemble, noise)] if noise else []),
        *([course_report(ensemble, courses)] if courses else []),
    ]
    # Where models oscillate as a rule, that is the first thing to know.
    first = cycles.oscillating > ensemble.plan.models / 20
    oscillations = cycle_report(ensemble, cycles)
    joined = Report.joined([*parts, oscillations, steady] if first else [*parts, steady, oscillations])

    def save(folder: Path) -> None:
        ensemble.store.save(folder)
        ensemble.dynamics.save(folder)

    tables = dict(joined.tables)
    if medians is not None and (noise or response):
        tables["medians"] = medians.reset_index()
    methods = [sentence for part in (steady, oscillations, *parts) for sentence in part.methods]
    return replace(
        steady,
        tables=tables,
        findings=joined.findings,
        sections=joined.sections,
        methods=methods,
        record=joined.record,
        save=save,
    )
