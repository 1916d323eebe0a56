"""``emtscope demo``."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import emtscope
from emtscope.cli.answers import MOST_LINES, say_answers
from emtscope.cli.command import Output, command
from emtscope.cli.terminal import lines_of, say, working
from emtscope.core.spelling import option

if TYPE_CHECKING:
    from emtscope.study.along.section import Trend


def _time_course(cells: Path) -> "Trend":
    """Keep only the course: drawing all of a study of cells would take as long as the rest of the demonstration."""
    study = emtscope.run_study(cells, along="time", replicate="replicate")
    return replace(study.sections["trend"], inputs=study.inputs)


def _run(output: Output, seed: int = 0) -> None:
    from emtscope.datasets.examples import publish_examples

    with working("Simulating"):
        lines, tumours = publish_examples(output.folder / "simulated", seed)
    of_lines = replace(output, folder=output.folder / "cell-lines")
    of_lines.write(emtscope.run_study, **lines)
    of_cells = replace(output, folder=output.folder / "time-course")
    of_cells.write(_time_course, cells=output.folder / "simulated" / "cells.h5ad")
    of_tumours = output.write(emtscope.run_study, **tumours)
    data = shlex.quote(str(tumours.pop("data")))
    options = " ".join(option(keyword, value) for keyword, value in tumours.items())
    opening = "All these findings are about simulated data, not about patients."
    closing = [
        f"Cell lines and a time course of single cells were studied too, in {of_lines.folder} and {of_cells.folder}.",
        "The same study of tumours from files, as you would run it on your own:",
        f"emtscope study {data} {options} -o {shlex.quote(str(output.folder))}",
    ]
    say(opening)
    taken = sum(len(lines_of(paragraph)) for paragraph in (opening, *closing))
    say_answers(*of_tumours, ending=output.whereabouts, most_lines=MOST_LINES - taken)
    for paragraph in closing:
        say(paragraph)


@command(_run, "seed")
def demo() -> None:
    """Write simulated tumours, cell lines and single cells, and run a study of each, offline.

    Example: emtscope demo -o demo
    """
