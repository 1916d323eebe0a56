"""``emtscope demo``."""

import shlex
from dataclasses import replace
from typing import Annotated

from emtscope.cli.options import FollowUp, Joining, Output, Reading, Scoring, option
from emtscope.cli.study import study
from emtscope.cli.terminal import say, working


def demo(output: Output, seed: Annotated[int, option(None, "N", "Seed of the simulation.")] = 0) -> None:
    """Write a simulated cohort and run a study of it, offline.

    Example: emtscope demo -o demo
    """
    from emtscope.io.results import publish
    from emtscope.io.tsv import write_tsv
    from emtscope.study.simulate import simulate_cohort

    folder = output.folder("demo")
    inputs = folder / "simulated"
    with working("Simulating"), publish(inputs, "demo", {"seed": seed}, []) as scratch:
        counts, clinical = simulate_cohort(seed=abs(seed))
        write_tsv(counts.reset_index(), scratch / "counts.tsv")
        write_tsv(clinical, scratch / "clinical.tsv")
    say("These findings are about a simulated cohort, not about patients.")
    study(
        reading=Reading([inputs / "counts.tsv"], clinical=[inputs / "clinical.tsv"]),
        time="os_months",
        event="status",
        covariates=["age,stage"],
        group="subtype",
        joining=Joining(),
        follow_up=FollowUp(),
        scoring=Scoring(),
        output=replace(output, out=folder),
    )
    files = shlex.join([str(inputs / "counts.tsv"), "--clinical", str(inputs / "clinical.tsv")])
    say("The same from files, as you would run it on your own:")
    options = "--time os_months --event status --covariates age,stage --group subtype"
    say(f"emtscope study {files} {options} -o {shlex.quote(str(folder))}")
