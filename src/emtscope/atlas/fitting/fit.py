"""Fit an atlas to cohorts from any platforms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack, get_args

import numpy as np
import pandas as pd

from emtscope.atlas.choices import PANEL_SIZE, TRAINING_SAMPLES, Recipe
from emtscope.atlas.familiarity import learn_familiarity
from emtscope.atlas.fitting import diagnostics
from emtscope.atlas.fitting.build import Normalised, complete, describe_reference
from emtscope.atlas.fitting.cohorts import keeping, usable
from emtscope.atlas.fitting.panel import choose_genes, listed_panel
from emtscope.atlas.labels import COHORT, compare_makeup, gather_labels, label_note
from emtscope.atlas.model import Atlas, asis_scale, stable_columns
from emtscope.atlas.neighbours import check_radius, usual_radius
from emtscope.atlas.space import FITTED, coordinate_table, map_axes, placeable
from emtscope.cohort.frames import Expression
from emtscope.cohort.named_genes import GeneList, named_cohort
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import InputOptions, as_list, check_choice
from emtscope.core.parallel import chunk_rng
from emtscope.core.wording import listing
from emtscope.pathways.levels import Levels

_FEWEST_SAMPLES, _MOST_TRAINING, _MOST_COHORTS = 20, 5000, 200
_FEWEST_OF_EACH = 30
_MOST_LOADINGS = 50
_PAPER_RADIUS = 1.0


@dataclass(frozen=True)
class AtlasFit:
    """An atlas, where its samples lie, and its diagnostics. Only ``atlas`` is free of the samples' names.

    Attributes
    ----------
    coordinates
        ``cohort x y``, then each component, indexed by sample.
    samples
        The labels, whether the sample was used for ``training``, and the ``lisi`` of the cohorts around it.
    components
        Each component's singular value and ``cohort_r2``, under both recipes.
    stability, missing_genes, makeup
        Neighbourhoods after refitting, coordinates without some genes, and how the cohorts' labels differ.
    biology_removed
        The share of a main axis of variation within cohorts that goes with the differences between them.
    """

    atlas: Atlas
    coordinates: pd.DataFrame
    samples: pd.DataFrame
    components: pd.DataFrame
    stability: pd.DataFrame
    missing_genes: pd.DataFrame
    makeup: pd.DataFrame
    biology_removed: float
    notes: tuple[str, ...]


def fit_atlas(
    cohorts: "Mapping[str, Expression] | Sequence[Expression] | Expression",
    *,
    clinical: Mapping[str, pd.DataFrame] | None = None,
    labels: Sequence[str] | None = None,
    recipe: Recipe = "projected",
    panel: GeneList | None = None,
    panel_size: int = PANEL_SIZE,
    training: int = TRAINING_SAMPLES,
    radius: float | None = None,
    keep_names: bool = False,
    keep_profiles: bool = False,
    seed: int = 0,
    **options: Unpack[InputOptions],
) -> AtlasFit:
    """Map cohorts into one space in which single samples can be placed, after EMBER (Ronchi et al. 2024).

    Parameters
    ----------
    cohorts
        An AnnData or DataFrame for each cohort, by name or in a list; a cohort is of one platform.
    clinical, labels
        Tables by cohort name, besides each ``obs``, and the columns to keep; by default subtypes and receptors.
    recipe
        ``"projected"`` removes the cohorts' mean profiles; ``"paper"`` drops PC1 and PC2, and ranks counts as they are.
    panel, panel_size
        Genes, a file of them or ``"published"``; by default the ``panel_size`` most variable. Stable genes are added.
    training, seed
        How many samples are drawn to fit the components.
    radius
        Of neighbourhoods; by default it follows the map's density, and is 1 under the paper's recipe.
    keep_names, keep_profiles
        Put the samples' names, or their corrected expression profiles, into the atlas.
    **options
        The options of ``read_expression``, for every cohort.
    """
    check_choice("recipe", recipe, Recipe)
    check_radius(radius)
    if not _FEWEST_SAMPLES <= training <= _MOST_TRAINING:
        raise InputError(f"--training must be from {_FEWEST_SAMPLES} to {_MOST_TRAINING:,}, not {training:,}.")
    notes, listed = list[str](), listed_panel(panel)
    corrects_input = recipe != "paper"
    named = _understood(cohorts, {} if clinical is None else clinical, options, corrects_input, notes)
    wanted = None if labels is None else as_list(labels)
    # Before the work, so that a misspelt label fails at once.
    gather_labels({name: levels.cohort.samples for name, levels in named.items()}, wanted)
    genes = choose_genes(list(named.values()), listed, panel_size, notes)
    stable, in_panel = stable_columns(genes.panel, genes.stable), []
    for name, levels in named.items():
        normalised = np.vstack([block for _, _, block in Normalised([levels], genes.panel, stable)])
        keep = placeable(normalised, stable)
        named[name] = keeping(levels.cohort, keep, notes)
        in_panel.append(normalised[keep])
    clinical_columns = {name: levels.cohort.samples for name, levels in named.items()}
    described = gather_labels(clinical_columns, wanted)
    cohort, n = described[COHORT].cat.codes.to_numpy(int), len(described)
    if n < _FEWEST_SAMPLES:
        raise NotComputableError(f"An atlas needs {_FEWEST_SAMPLES} samples, and these cohorts have {n}. Give more.")

    chosen = diagnostics.draw_samples(cohort, training, _FEWEST_OF_EACH, chunk_rng(seed, 0))
    normalised = np.vstack(in_panel)
    everyone = complete(normalised, cohort)
    of_panel = replace(everyone, values=everyone.values[chosen], cohort=cohort[chosen])
    fits = {each: of_panel.fit(each, FITTED) for each in get_args(Recipe)}
    space = fits[recipe][0]
    components = space.components(normalised, recipe)
    points = components[:, map_axes(recipe)]
    radius = float(radius or (_PAPER_RADIUS if recipe == "paper" else usual_radius(points)))

    profiles = Normalised(list(named.values()), genes.shared, asis_scale(genes.shared, genes.stable, recipe))
    of_genes = profiles.training(chosen)
    gene_space, _ = of_genes.fit(recipe, None if recipe == "paper" else _MOST_LOADINGS)
    names = pd.Index(np.concatenate([table.index for table in clinical_columns.values()]), object, name="sample")
    samples = described.set_axis(names)
    reference = describe_reference(
        profiles, gene_space, points, samples, rebuild=recipe == "paper", keep_profiles=keep_profiles
    )
    atlas = Atlas(
        recipe, any(levels.cohort.facts.keep_ids for levels in named.values()), seed, radius, genes.panel, genes.shared,
        genes.stable, space, gene_space, learn_familiarity(of_genes, of_panel, recipe),
        reference if keep_names else replace(reference, labels=reference.labels.reset_index(drop=True)),
        corrects_input,
    )  # fmt: skip
    return AtlasFit(
        atlas,
        coordinate_table(components, samples[COHORT], recipe),
        samples.assign(training=np.isin(np.arange(n), chosen), lisi=diagnostics.lisi(points, cohort)),
        diagnostics.component_table(fits, everyone),
        diagnostics.stability(everyone, points, recipe, radius, size=training, seed=seed),
        diagnostics.missing_genes(normalised, stable, space, recipe, seed),
        compare_makeup(described),
        diagnostics.biology_removed(of_panel, space),
        (*notes, *(label_note(clinical_columns, described) if labels is None else [])),
    )


def _understood(
    cohorts: "Mapping[str, Expression] | Sequence[Expression] | Expression",
    clinical: Mapping[str, pd.DataFrame],
    options: InputOptions,
    corrects_input: bool,
    notes: list[str],
) -> dict[str, Levels]:
    if not isinstance(cohorts, Mapping):
        several = cohorts if isinstance(cohorts, list | tuple) else [cohorts]
        cohorts = {f"cohort {number}": data for number, data in enumerate(several, 1)}
    if not 1 <= len(cohorts) <= _MOST_COHORTS:
        raise InputError(f"An atlas takes 1 to {_MOST_COHORTS} cohorts, not {len(cohorts):,}. Give a table for each.")
    if not isinstance(clinical, Mapping) or not set(clinical) <= set(cohorts):
        raise InputError(f"Give clinical as a mapping of cohorts to tables; the cohorts are {listing(cohorts)}.")
    return {
        str(name): usable(named_cohort(data, options, clinical.get(name)), corrects_input, notes)
        for name, data in cohorts.items()
    }
