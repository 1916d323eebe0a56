"""``emtscope simulate``."""

import inspect
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import emtscope
from emtscope.circuits.choices import LU2013, Format, RampScale, Scaling
from emtscope.cli.command import Output, command, option
from emtscope.cli.network import NetworkArgument
from emtscope.core.errors import InputError
from emtscope.core.options import SampleOptions
from emtscope.core.spelling import flag
from emtscope.core.wording import shorten

_MODELS, _RANGES, _PERTURB, _PHENOTYPES = "Models", "Parameter ranges", "Perturbations", "Phenotypes"
_MATCH, _COURSES, _NOISE, _SIGNAL = "Match with real samples", "Time courses", "Noise", "Signal"
_NUMBER = r"(\d*\.?\d+(?:[eE][-+]?\d+)?)"


def _span(text: str) -> tuple[float, float]:
    if not (found := re.fullmatch(rf"\s*{_NUMBER}\s*(?:[-,:]\s*{_NUMBER}\s*)?", text)):
        raise ValueError(f"give a range such as 1-100, or one number, not '{shorten(text)}'.")
    return float(found[1]), float(found[2] or found[1])


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ValueError(f"give numbers such as 0.1,0.3, not '{shorten(text)}'.") from None


def _simulate(output: Output, **options: Any) -> None:
    if options["network"].lower() != LU2013 or Path(options["network"]).is_file():
        return _stream(output, **options)
    own, usual = (inspect.signature(function).parameters for function in (emtscope.simulate_lu2013, emtscope.simulate))
    given = {name: value for name, value in options.items() if value is not False and value != usual[name].default}
    if others := given.keys() - own.keys() - {"network", "seed", "threads", "held"}:
        raise InputError(
            f"lu2013 is one circuit with fixed parameters. It takes --signal and --ramp, not {flag(min(others))}."
        )
    return output.present(emtscope.simulate_lu2013, **{name: given[name] for name in given.keys() & own.keys()})


def _stream(output: Output, **options: Any) -> None:
    """Keep the states on disk beside the results. A folder that cannot take them is refused before the long run."""
    from emtscope.circuits.steady.files import PARAMETERS, STATES
    from emtscope.io.output_folder import check_free, scratch_in, writing_to

    folder, is_new = output.folder, not output.folder.exists()
    inputs = [Path(options[name]) for name in ("network", "parameters", "ranges", "from_states") if name in options]
    try:
        with writing_to(folder), scratch_in(folder) as scratch:
            check_free(folder, [STATES, PARAMETERS], inputs)
            output.present(emtscope.simulate, scratch=scratch, **options)
    finally:
        if is_new:
            # It is empty only if the run failed.
            with suppress(OSError):
                folder.rmdir()


@command(_simulate, "seed", "threads", "scheduler", "clinical", SampleOptions)
def simulate(
    *,
    network: NetworkArgument,
    models: Annotated[
        int | None,
        option(
            _MODELS,
            "N",
            "Number of random parameter sets; by default 10,000, or 1,000 with --screen, --course, --noise or "
            "--signal.",
        ),
    ] = None,
    starts: Annotated[int | None, option(_MODELS, "N", "Initial conditions of each model; 200 by default.")] = None,
    parameters: Annotated[
        Path | None, option(_MODELS, "FILE", "Reuse the parameters in a parameters.tsv or RACIPE's _parameters.dat.")
    ] = None,
    production: Annotated[
        str | None, option(_RANGES, "LO-HI", "Range of maximum production rates; 1-100 by default.", parse=_span)
    ] = None,
    degradation: Annotated[
        str | None, option(_RANGES, "LO-HI", "Range of degradation rates; 0.1-1 by default.", parse=_span)
    ] = None,
    hill: Annotated[
        str | None, option(_RANGES, "LO-HI", "Range of Hill coefficients; 1-6 by default.", parse=_span)
    ] = None,
    fold: Annotated[
        str | None, option(_RANGES, "LO-HI", "Range of the links' fold changes; 1-100 by default.", parse=_span)
    ] = None,
    shrink: Annotated[float | None, option(_RANGES, "X", "Narrow the ranges to this share of their width.")] = None,
    ranges: Annotated[
        Path | None, option(_RANGES, "FILE", "Read all ranges from a ranges.tsv or RACIPE's .prs file.")
    ] = None,
    knock_down: Annotated[list[str] | None, option(_PERTURB, "LIST", "Genes whose production is set to zero.")] = None,
    over_express: Annotated[
        list[str] | None, option(_PERTURB, "LIST", "Raise a gene's production: GENE or GENE=FOLD (default 10).")
    ] = None,
    down_express: Annotated[
        list[str] | None, option(_PERTURB, "LIST", "Reduce a gene's production: GENE or GENE=FOLD (default 10).")
    ] = None,
    remove_link: Annotated[
        list[str] | None, option(_PERTURB, "LIST", "Links to remove, each as SOURCE:TARGET.")
    ] = None,
    screen: Annotated[bool, option(_PERTURB, None, "Also try every single perturbation.", "--screen")] = False,
    screen_kinds: Annotated[
        list[str] | None,
        option(_PERTURB, "LIST", "Screen only some of knock-down, over-express, down-express and remove-link."),
    ] = None,
    screen_fold: Annotated[
        float, option(_PERTURB, "X", "Fold change by which the screen raises and reduces production.")
    ] = 10,
    doses: Annotated[
        list[str] | None,
        option(_PERTURB, "LIST", "Fold changes of the dose series; 2,4,10,30,100 by default, '' for none."),
    ] = None,
    e_genes: Annotated[
        list[str] | None, option(_PHENOTYPES, "LIST", "Genes at the epithelial end of the axis.")
    ] = None,
    m_genes: Annotated[
        list[str] | None, option(_PHENOTYPES, "LIST", "Genes at the mesenchymal end of the axis.")
    ] = None,
    clusters: Annotated[
        int | None, option(_PHENOTYPES, "K", "Number of phenotypes; chosen from the data by default.")
    ] = None,
    scaling: Annotated[
        Scaling, option(_PHENOTYPES, "NAME", "How simulated levels are scaled for mu: nci60-balanced, nci60 or raw.")
    ] = "nci60-balanced",
    match: Annotated[
        Path | None, option(_MATCH, "EXPR", "Expression of real samples to compare the states with.")
    ] = None,
    group: Annotated[
        str | None,
        option(_MATCH, "COLUMN", "Column of those samples' groups; by default they are put into three clusters."),
    ] = None,
    course: Annotated[float | None, option(_COURSES, "TIME", "Follow each model from time 0 to this time.")] = None,
    from_states: Annotated[
        Path | None,
        option(_COURSES, "FILE", "Start courses or ramps from these log2 levels, as in states.tsv.", "--from"),
    ] = None,
    points: Annotated[
        int | None,
        option(_COURSES, "N", "Number of time points to write; by default 101 for a course and 201 for a ramp."),
    ] = None,
    noise: Annotated[
        list[str] | None,
        option(
            _NOISE,
            "LIST",
            "Noise levels, as multiples of each gene's median level; 0.1 to 1 are informative.",
            parse=_number,
        ),
    ] = None,
    anneal: Annotated[bool, option(_NOISE, None, "Lower the noise step by step to none.", "--anneal")] = False,
    cells: Annotated[
        int | None, option(_NOISE, "N", "Number of cells for each model; by default 4,096 in all, or 12 each.")
    ] = None,
    noise_time: Annotated[
        float | None,
        option(_NOISE, "TIME", "Time simulated at each noise level; by default 1,000, or 50 with --anneal."),
    ] = None,
    look_every: Annotated[
        float | None,
        option(_NOISE, "TIME", "Label cells only this often, as a time-lapse does; by default at every step."),
    ] = None,
    unscaled_noise: Annotated[
        bool, option(_NOISE, None, "Give all genes the same noise, as sRACIPE does.", "--unscaled-noise")
    ] = False,
    clip_noise: Annotated[
        bool, option(_NOISE, None, "Set negative levels to 0, as sRACIPE does.", "--clip-noise")
    ] = False,
    signal: Annotated[
        str | None,
        option(
            _SIGNAL,
            "GENE[=LO-HI]",
            "Vary this gene's production, by default 0.01- to 100-fold, and find where states appear and vanish.",
        ),
    ] = None,
    held: Annotated[
        bool, option(_SIGNAL, None, "Clamp the --signal gene at those multiples of its median level instead.", "--held")
    ] = False,
    readout: Annotated[
        str | None, option(_SIGNAL, "GENE", "Gene by whose level a switch is detected; ZEB1 by default.")
    ] = None,
    ramp: Annotated[
        float | None, option(_SIGNAL, "TIME", "Also raise the signal and lower it again, over this total time.")
    ] = None,
    ramp_scale: Annotated[
        RampScale | None,
        option(_SIGNAL, "NAME", "Scale of the ramp, linear or log; by default log for a range of over 100-fold."),
    ] = None,
    format: Annotated[Format, option("Output", None, "With racipe, also write that program's files.")] = "tsv",
) -> None:
    """Simulate a gene network with random parameters (RACIPE), and sort its stable states into phenotypes.

    Example: emtscope simulate emt26 --models 10000 --knock-down ZEB1 -o out
    """
