"""``emtscope demo``."""

import shlex
from dataclasses import replace

import emtscope
from emtscope.cli.answers import MOST_LINES, say_answers
from emtscope.cli.command import Output, command
from emtscope.cli.terminal import lines_of, say, working
from emtscope.core.spelling import option


def _run(output: Output, seed: int = 0) -> None:
    from emtscope.datasets.examples import publish_examples

    with working("Simulating"):
        lines, tumours = publish_examples(output.folder / "simulated", seed)
    of_lines = replace(output, folder=output.folder / "cell-lines")
    of_lines.write(emtscope.run_study, **lines)
    of_tumours = output.write(emtscope.run_study, **tumours)
    data = shlex.quote(str(tumours.pop("data")))
    options = " ".join(option(keyword, value) for keyword, value in tumours.items())
    opening = "All these findings are about simulated data, not about patients."
    closing = [
        f"Simulated cell lines were studied too. {of_lines.whereabouts}",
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
    """Write simulated tumours and cell lines, and run a study of each, offline.

    Example: emtscope demo -o demo
    """
