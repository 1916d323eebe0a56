"""Simulate an ensemble of random models of a network (RACIPE)."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp
from typing import Unpack

import pandas as pd

from emtscope.circuits.choices import Format, Scaling
from emtscope.circuits.dynamics.cycles.run import Unsettled
from emtscope.circuits.dynamics.request import USUAL_MOVING_MODELS, DynamicsOptions, take_request
from emtscope.circuits.dynamics.run import Programme, Summaries, dynamics_notes
from emtscope.circuits.dynamics.tables import Tables
from emtscope.circuits.matching.match import Match, run_match
from emtscope.circuits.matching.samples import samples_to_match
from emtscope.circuits.notes import notes_on
from emtscope.circuits.perturb import USUAL_FOLD, Folds, Perturbation, every_single, forced_genes, named_perturbations
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import USUAL_MODELS, ModelOptions, NetworkLike, Plan, Workers, plan_of
from emtscope.circuits.steady.batches import solve_plan
from emtscope.circuits.steady.doses import doses_for, run_doses
from emtscope.circuits.steady.files import PARAMETERS, STATE_PHENOTYPES, STATES, Files
from emtscope.circuits.steady.naming import phenotypes_for
from emtscope.circuits.steady.screen import USUAL_SCREEN_MODELS, Screen, run_screen
from emtscope.circuits.steady.stores import InMemory, OnDisk
from emtscope.circuits.steady.tally import Tally
from emtscope.cohort.load import Clinical, Expression
from emtscope.core.errors import InputError
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.report.result import Result


class _Options(ModelOptions, DynamicsOptions, SampleOptions, total=False):
    """Which models to simulate, what to ask of their dynamics, and how to read the samples to match them with."""


@dataclass(frozen=True)
class Ensemble(
    Result,
    command="simulate",
    title="Network simulation",
    presenter="emtscope.circuits.dynamics.report:simulation_report",
):
    """The result of ``simulate``: the stable states of a network's models, and their phenotypes.

    The large tables ``states``, ``parameters`` and ``state_phenotypes`` are made on first use. ``write`` saves them,
    although ``tables`` does not list them.

    Attributes
    ----------
    plan, perturbations, scaling
        What was simulated. The plan has the ``network``, the ``ranges``, the ``models``, ``starts`` and ``seed``.
    multistability
        The models by their number of stable states.
    phenotypes
        Each phenotype's ``share`` of the states and ``basin_share`` of the starts, its scores and its mean levels.
        None if ``why_no_phenotypes`` gives a reason.
    coexistence
        The models by the phenotypes that their stable states have.
    doses
        The phenotypes' shares of the starts under each ``fold`` of the perturbed genes; None if there are none.
    clusters
        What defines the phenotypes: ``clusters.names[clusters.of(log2)[0]]`` names the first row of any levels.
    first_levels, first_phenotypes
        The first rows of ``levels`` and ``state_phenotypes``: a random sample, which the figures show.
    screen, match
        The ``Screen`` and the ``Match``, if one was asked for.
    dynamics
        The large tables of limit cycles, courses, noise and signals, by name: ``dynamics["folds"]``.
    summaries
        What the report tells of those.
    """

    plan: Plan
    perturbations: tuple[Perturbation, ...]
    scaling: Scaling
    multistability: pd.DataFrame
    phenotypes: pd.DataFrame | None
    coexistence: pd.DataFrame | None
    doses: pd.DataFrame | None
    clusters: Phenotypes | None
    why_no_phenotypes: str
    first_levels: pd.DataFrame
    first_phenotypes: pd.DataFrame | None
    screen: Screen | None
    store: InMemory | OnDisk
    dynamics: Tables
    summaries: Summaries
    match: Match | None = None

    @cached_property
    def states(self) -> pd.DataFrame:
        """``model``, ``state``, ``basin`` (the share of starts that end there), then each gene's log2 level."""
        return self.store.table(STATES)

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """``model``, ``states``, ``unsettled`` (the share of starts that end nowhere), then each parameter."""
        return self.store.table(PARAMETERS)

    @cached_property
    def state_phenotypes(self) -> pd.DataFrame | None:
        """The ``phenotype`` and the scores of each row of ``states``; None if there are no phenotypes."""
        return None if self.clusters is None else self.store.table(STATE_PHENOTYPES)

    @property
    def levels(self) -> pd.DataFrame:
        """The log2 levels of ``states``."""
        return self.states.iloc[:, 3:]


@public
def simulate(
    network: NetworkLike,
    *,
    models: int | None = None,
    knock_down: Sequence[str] = (),
    over_express: Folds = (),
    down_express: Folds = (),
    remove_link: Sequence[str] = (),
    screen: bool = False,
    screen_kinds: Sequence[str] = (),
    screen_fold: float = USUAL_FOLD,
    doses: Sequence[float] | None = None,
    clusters: int | None = None,
    e_genes: Sequence[str] = (),
    m_genes: Sequence[str] = (),
    match: "Expression | None" = None,
    clinical: Clinical = None,
    group: str | None = None,
    scaling: Scaling = "nci60-balanced",
    format: Format = "tsv",
    scratch: str | Path | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[_Options],
) -> Ensemble:
    """Draw random models of a gene network, find their stable states, and sort those into phenotypes.

    Phenotypes are always those of the unperturbed network, so that a perturbation changes their shares and not what
    their names mean. Starts that never settle are searched for limit cycles.

    Parameters
    ----------
    network
        A name from ``list_networks``, a ``.topo`` file, or a table of source, target and type.
    models, starts
        How many models, and initial conditions of each. By default 10,000 models (1,000 with ``course``,
        ``noise`` or ``signal``), or all those of ``parameters``, with 200 starts.
    production, degradation, hill, fold, shrink
        The lowest and highest value of each kind of parameter, and the share of that width to keep.
    ranges, parameters
        Instead, each parameter's range, or models to replay: RACIPE's files, or those of an earlier run, or the
        tables ``plan.ranges`` and ``parameters`` of an ensemble.
    knock_down, over_express, down_express
        Genes; the last two also as ``{gene: fold}``, the default fold being 10.
    remove_link
        Links, as ``"SOURCE:TARGET"``.
    screen, screen_kinds, screen_fold
        Also try every single perturbation, on 1,000 models unless ``models`` is given; or only those of some kinds,
        such as ``"knock-down"``; and the fold of their over- and down-expression.
    doses
        The folds at which to repeat the perturbation of genes, on 1,000 models: 2, 4, 10, 30 and 100 by default.
    clusters
        How many phenotypes to look for.
    e_genes, m_genes
        The genes at the two ends of the axis that names the phenotypes, in place of the network's two teams.
    match, group
        Expression data of real samples to set the states against, and a column of their groups in place of clusters.
    scaling
        How levels are put on the scale of the EMT metric.
    course, points
        Also follow each model from time 0 to this time, and give its levels at so many times (101; of a ramp, 201).
    from_states
        A file or table of ``model`` and each gene's log2 level, from which courses and ramps start.
    noise, cells, noise_time
        Also follow noisy cells, at each of these multiples of the genes' median levels; how many cells of each model
        (4,096 in all, or 12 each); and for how long at each level (1,000, or 50 in annealing).
    look_every
        Label the cells only this often, as a time-lapse recording does, which misses brief visits to a state.
    anneal
        Lower the noise step by step to none: through the given levels, or from a single one, by default 1.
    unscaled_noise, clip_noise
        As in sRACIPE, give all genes the same noise; and set negative levels to zero instead of reflecting them.
    signal, held
        Also multiply a gene's production, as ``"GENE"`` by 0.01 to 100 or as ``"GENE=LO-HI"``, and find the folds and
        the hysteresis. With ``held``, the gene loses its inputs and is held at those multiples of its median level.
    readout
        The gene whose passing its median level counts as a switch; ZEB1 where there is one.
    ramp, ramp_scale
        Also raise the signal through its range and lower it again, in this time in all: ``"linear"``, or ``"log"``,
        which is the default for a range of over 100-fold.
    format
        With ``"racipe"``, ``write`` saves that program's files too.
    scratch
        A folder that takes the models and states as they are solved, so that memory does not grow with their number.
        The result reads them from there, so delete it only when you are done with the result.

    Returns
    -------
    Ensemble
        The states, their parameters and their phenotypes.

    Examples
    --------
    >>> ensemble = emtscope.simulate("emt26", models=500, starts=32, over_express={"GRHL2": 5})
    >>> shares = ensemble.phenotypes[["phenotype", "basin_share", "unperturbed_basin_share"]]
    """
    asked, workers = take_request(options), Workers(threads, scheduler)
    plan = plan_of(network, models, USUAL_MOVING_MODELS if asked else USUAL_MODELS, options)
    applied = named_perturbations(plan.network, knock_down, over_express, down_express, remove_link)
    singles = every_single(plan.network, screen_kinds, screen_fold) if screen or screen_kinds else []
    if singles and applied:
        raise InputError("A screen perturbs the unperturbed network. Run it apart from other perturbations.")
    samples = samples_to_match(plan.network, match, clinical, group, options, perturbed=bool(applied))
    files, folds = Files.of(plan, applied, format), doses_for(applied, doses)
    programme = Programme.of(asked, plan, applied) if asked else None
    found, why_not = phenotypes_for(plan, workers, clusters=clusters, e_genes=e_genes, m_genes=m_genes)
    store = InMemory(files) if scratch is None else OnDisk(files, _new_folder_in(Path(scratch)))
    dynamics = Tables(None if scratch is None else _new_folder_in(Path(scratch)))

    tally = Tally(plan.network, found, forced_genes(applied), scaling)
    with (
        closing(solve_plan(plan, applied, store.render, workers)) as batches,
        closing(Unsettled(plan.network)) as unsettled,
    ):
        for batch in batches:
            store.add(batch, tally.add(batch))
            unsettled.add(batch)
        cycles = unsettled.find_cycles(dynamics, workers)
    summaries = Summaries(cycles) if programme is None else programme.run(cycles, found, dynamics, workers)
    screened = None
    if singles:
        smaller = plan.drawing(USUAL_SCREEN_MODELS) if models is None else plan
        screened = run_screen(smaller, singles, found, why_not, workers)
    first = tally.first_states()
    matched = None if samples is None else run_match(plan, samples, *first, found, workers)
    return Ensemble(
        plan,
        tuple(applied),
        scaling,
        tally.multistability(),
        tally.phenotypes(),
        tally.coexistence(),
        run_doses(plan, applied, folds, found, workers),
        found,
        why_not,
        *first,
        screened,
        store,
        dynamics,
        summaries,
        match=matched,
        notes=(
            *dynamics_notes(summaries),
            *notes_on(plan, found, applied, singles),
            *(matched.notes if matched else ()),
        ),
        inputs=matched.inputs if matched else (),
    )


def _new_folder_in(scratch: Path) -> Path:
    scratch.mkdir(parents=True, exist_ok=True)
    return Path(mkdtemp(prefix="simulate-", dir=scratch))
