"""``emtscope mixture``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from emtscope.circuits.choices import Components, Mixing, Scaling
from emtscope.cli.options import Joining, Output, Reading, Seed, option
from emtscope.cli.terminal import working
from emtscope.core.errors import InputError

_STATES = "Simulated samples"


def mixture(
    *,
    references: Annotated[
        Path | None, option("Real samples", "FILE", "Expression of pure E and M samples; public cell lines by default.")
    ] = None,
    states: Annotated[
        Path | None, option(_STATES, "DIR", "Results of 'simulate', of whose states EXPR holds means.")
    ] = None,
    components: Annotated[Components, option(_STATES, "NAME", "all, E-M, E-hybrid, hybrid-M or equal-E-M.")] = "all",
    mixing: Annotated[Mixing, option(_STATES, None, "The scale on which the states were averaged.")] = "log",
    scaling: Annotated[Scaling, option(_STATES, "NAME", "nci60-balanced, nci60 or raw.")] = "nci60-balanced",
    cells: Annotated[int, option(_STATES, "N", "States in each trial mixture; sets the threshold.")] = 1000,
    seed: Seed = 0,
    reading: Reading,
    joining: Joining,
    output: Output,
) -> None:
    """Ask whether each sample could be a mixture of epithelial and mesenchymal cells, or is something else.

    Example: emtscope mixture cell_lines.tsv -o out
    """
    from emtscope.circuits.steady.files import STATE_PHENOTYPES, STATES
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.cohort.load import load_expression
    from emtscope.mixtures import samples
    from emtscope.mixtures.report import mixture_part

    if states is None:
        if (components, mixing, scaling, cells) != ("all", "log", "nci60-balanced", 1000):
            raise InputError("--components, --mixing, --scaling and --cells apply only with --states.")
        run = Run("mixture", output, input_paths(reading, references))
        cohort = read_cohort(run, reading, joining)
        with working("Comparing"):
            result = samples.mixture(cohort, references=load_expression([references], {}) if references else None)
        run.present(mixture_part(result), "Hybrid or mixture", cohort)
        return
    if references is not None:
        raise InputError("Give --references for real samples or --states for simulated ones, not both.")
    run = Run("mixture", output, input_paths(reading, states / STATES, states / STATE_PHENOTYPES))
    cohort = read_cohort(run, reading, joining)
    levels = samples.simulated_levels(cohort, cohort.facts.scale if reading.scale else "log2")
    result = samples.mixture_of_states(
        levels,
        states,
        components=components,
        mixing=mixing,
        scaling=scaling,
        cells=cells,
        seed=seed,
    )
    part = mixture_part(result)
    run.present(replace(part, record={**part.record, "seed": seed}), "Mixtures of simulated states")
