"""``emtscope mixture``."""

from pathlib import Path
from typing import Annotated

from emtscope.circuits.choices import Components, Mixing, Scaling
from emtscope.cli.command import Expression, command, option
from emtscope.cli.score import ByOption
from emtscope.core.options import SampleOptions

_STATES = "Simulated samples"


@command("mixture", "seed", "clinical", SampleOptions)
def mixture(
    *,
    data: Expression,
    by: ByOption = None,
    references: Annotated[
        Path | None, option("Real samples", "FILE", "Expression of pure E and M samples; public cell lines by default.")
    ] = None,
    states: Annotated[
        Path | None, option(_STATES, "DIR", "Results of 'simulate', if EXPR holds averages of its simulated states.")
    ] = None,
    components: Annotated[
        Components, option(_STATES, "NAME", "Phenotypes to mix: all, E-M, E-hybrid, hybrid-M or equal-E-M.")
    ] = "all",
    mixing: Annotated[Mixing, option(_STATES, None, "The scale on which the states were averaged.")] = "log",
    scaling: Annotated[
        Scaling, option(_STATES, "NAME", "How simulated levels are scaled for mu: nci60-balanced, nci60 or raw.")
    ] = "nci60-balanced",
    cells: Annotated[
        int, option(_STATES, "N", "Number of states in each trial mixture, which sets the threshold.")
    ] = 1000,
) -> None:
    """Ask whether each sample could be a mixture of epithelial and mesenchymal cells, or is something else.

    Example: emtscope mixture cell_lines.tsv -o out
    """
