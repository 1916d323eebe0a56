"""``emtscope simulate``."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from emtscope.circuits.choices import Format, Scaling
from emtscope.cli.options import Output, Seed, Workers, option, split
from emtscope.cli.terminal import working
from emtscope.core.errors import InputError
from emtscope.core.wording import shorten

_MODELS, _RANGES, _PERTURB, _PHENOTYPES = "Models", "Parameter ranges", "Perturbations", "Phenotypes"
_NUMBER = r"(\d*\.?\d+(?:[eE][-+]?\d+)?)"


@dataclass(frozen=True)
class _Ranges:
    production: Annotated[str | None, option(_RANGES, "LO-HI", "Highest production rates; 1-100 by default.")] = None
    degradation: Annotated[str | None, option(_RANGES, "LO-HI", "Degradation rates; 0.1-1.")] = None
    hill: Annotated[str | None, option(_RANGES, "LO-HI", "Hill exponents; 1-6.")] = None
    fold: Annotated[str | None, option(_RANGES, "LO-HI", "Fold changes of the links; 1-100.")] = None
    shrink: Annotated[float | None, option(_RANGES, "X", "Narrow the ranges to this share of their width.")] = None
    ranges: Annotated[Path | None, option(_RANGES, "FILE", "A .prs file or ranges.tsv, in place of all these.")] = None

    def keywords(self) -> dict[str, Any]:
        return {name: _span(name, value) if isinstance(value, str) else value for name, value in vars(self).items()}


@dataclass(frozen=True)
class _Perturbing:
    knock_down: Annotated[list[str] | None, option(_PERTURB, "GENES", "Stop their production.")] = None
    over_express: Annotated[list[str] | None, option(_PERTURB, "GENES", "GENE or GENE=FOLD; 10-fold by default.")] = (
        None
    )
    down_express: Annotated[list[str] | None, option(_PERTURB, "GENES", "Reduce production: GENE or GENE=FOLD.")] = None
    remove_link: Annotated[list[str] | None, option(_PERTURB, "LINKS", "Each as SOURCE:TARGET.")] = None


def simulate(
    *,
    network: Annotated[str, typer.Argument(metavar="NETWORK", help="A .topo file, or emt26.", show_default=False)],
    models: Annotated[
        int | None, option(_MODELS, "N", "10,000 by default, and 1,000 for each of a screen's runs.")
    ] = None,
    starts: Annotated[int, option(_MODELS, "N", "Initial conditions of each model.")] = 200,
    seed: Seed = 0,
    parameters: Annotated[Path | None, option(_MODELS, "FILE", "Replay a _parameters.dat or parameters.tsv.")] = None,
    ranges: _Ranges,
    perturbing: _Perturbing,
    screen: Annotated[bool, option(_PERTURB, None, "Also try every single perturbation.", "--screen")] = False,
    screen_kinds: Annotated[
        list[str] | None, option(_PERTURB, "LIST", "Screen only these, named as the four options above.")
    ] = None,
    screen_fold: Annotated[float, option(_PERTURB, "X", "Fold of the screen's over- and down-expression.")] = 10,
    clusters: Annotated[int | None, option(_PHENOTYPES, "K", "How many to look for, if not as chosen.")] = None,
    scaling: Annotated[
        Scaling, option(_PHENOTYPES, "NAME", "nci60-balanced, nci60 or raw: how levels enter the EMT metric.")
    ] = "nci60-balanced",
    format: Annotated[Format, option("Output", None, "With racipe, also write that program's files.")] = "tsv",
    workers: Workers,
    output: Output,
) -> None:
    """Simulate a gene network with random parameters (RACIPE), and cluster its stable states into phenotypes.

    Example: emtscope simulate emt26 --models 10000 --knock-down ZEB1 -o out
    """
    from emtscope.circuits.perturb import every_single, named
    from emtscope.circuits.plan import plan_of
    from emtscope.circuits.steady.ensemble import USUAL_MODELS, run_ensemble
    from emtscope.circuits.steady.files import PARAMETERS, STATES, Files
    from emtscope.circuits.steady.report import ensemble_part
    from emtscope.circuits.steady.screen import USUAL_SCREEN_MODELS, nothing_to_screen, run_screen
    from emtscope.cli.output import Run

    run = Run("simulate", output, [path for path in (Path(network), parameters, ranges.ranges) if path])
    options = {"starts": starts, "seed": seed, "parameters": parameters, **ranges.keywords()}
    plan = plan_of(network, models, USUAL_MODELS, **options)
    changes = named(plan.network, *map(split, vars(perturbing).values()))
    kinds: list[Any] = split(screen_kinds)
    singles = every_single(plan.network, kinds, screen_fold) if screen or kinds else []
    if singles and changes:
        raise InputError("A screen perturbs the unperturbed network. Run it apart from other perturbations.")
    with run.streaming([STATES, PARAMETERS]) as folder:
        files, screened, pool = Files.begin(folder, plan, changes, format), None, (workers.threads, workers.scheduler)
        with working("Simulating"):
            ensemble = run_ensemble(plan, changes, clusters, scaling, *pool, files.render, files.append)
            if singles:
                if ensemble.clusters is None:
                    raise nothing_to_screen(plan, ensemble.why_no_phenotypes)
                smaller = plan.drawing(USUAL_SCREEN_MODELS) if models is None else plan
                screened = run_screen(smaller, singles, ensemble.clusters, *pool)
        run.present(ensemble_part(ensemble, screened), "Network simulation")


def _span(name: str, text: str) -> tuple[float, float]:
    if not (found := re.fullmatch(rf"\s*{_NUMBER}\s*(?:[-,:]\s*{_NUMBER}\s*)?", text)):
        raise InputError(f"--{name} takes a range such as 1-100, or one number, not '{shorten(text)}'.")
    return float(found[1]), float(found[2] or found[1])
