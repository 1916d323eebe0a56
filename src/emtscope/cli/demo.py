"""``emtscope demo``."""

import shlex
from dataclasses import replace

import emtscope
from emtscope.cli.command import Output, command
from emtscope.cli.terminal import say, working
from emtscope.core.spelling import option


def _run(output: Output, seed: int = 0) -> None:
    from emtscope.datasets.examples import publish_examples

    with working("Simulating"):
        lines, tumours = publish_examples(output.folder / "simulated", seed)
    say("All these findings are about simulated data, not about patients. First, cell lines:")
    replace(output, folder=output.folder / "cell-lines").present(emtscope.run_study, **lines)
    say("")
    say("Then tumours:")
    output.present(emtscope.run_study, **tumours)
    data = shlex.quote(str(tumours.pop("data")))
    options = " ".join(option(keyword, value) for keyword, value in tumours.items())
    say("The same from files, as you would run it on your own:")
    say(f"emtscope study {data} {options} -o {shlex.quote(str(output.folder))}")


@command(_run, "seed")
def demo() -> None:
    """Write simulated tumours and cell lines, and run a study of each, offline.

    Example: emtscope demo -o demo
    """
