"""``emtscope demo``."""

import shlex
from dataclasses import replace

from emtscope.cli.options import FollowUp, Joining, Output, Reading, Scoring, Seed
from emtscope.cli.study import study
from emtscope.cli.terminal import say, working


def demo(output: Output, seed: Seed = 0) -> None:
    """Write simulated tumours and cell lines, and run a study of each, offline.

    Example: emtscope demo -o demo
    """
    from emtscope.datasets.examples import write_examples
    from emtscope.io.output_folder import publish

    folder = output.folder("demo")
    inputs = folder / "simulated"
    with working("Simulating"), publish(inputs, "demo", {"seed": seed}, []) as scratch:
        write_examples(scratch, seed)
    say("All these findings are about simulated data, not about patients. First, cell lines:")
    study(
        reading=Reading([inputs / "cell_lines.tsv"], clinical=[inputs / "cell_line_kinds.tsv"]),
        group="kind",
        joining=Joining(),
        follow_up=FollowUp(),
        scoring=Scoring(sample_type="cell-line"),
        output=replace(output, out=folder / "cell-lines"),
    )
    say("")
    say("Then tumours:")
    counts, clinical, sets, signature = (
        inputs / name for name in ("counts.tsv", "clinical.tsv", "sets.gmt", "signature.tsv")
    )
    study(
        reading=Reading([counts], clinical=[clinical]),
        time="os_months",
        event="status",
        covariates=["age,stage"],
        group="subtype",
        sets=[str(sets)],
        atlas=inputs,
        signature=signature,
        joining=Joining(),
        follow_up=FollowUp(),
        scoring=Scoring(),
        output=replace(output, out=folder),
    )
    files = [counts, "--clinical", clinical, "--sets", sets, "--atlas", inputs, "--signature", signature]
    options = "--time os_months --event status --covariates age,stage --group subtype"
    say("The same from files, as you would run it on your own:")
    say(f"emtscope study {shlex.join(map(str, files))} {options} -o {shlex.quote(str(folder))}")
