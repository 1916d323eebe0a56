"""Fit an atlas to cohorts from any platforms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack, get_args

import numpy as np
import pandas as pd

from emtscope.atlas.choices import PANEL_SIZE, TRAINING_SAMPLES, Recipe
from emtscope.atlas.familiarity import learn_familiarity
from emtscope.atlas.fitting import diagnostics
from emtscope.atlas.fitting.build import Normalised, complete, describe_reference
from emtscope.atlas.fitting.cautions import atlas_cautions
from emtscope.atlas.fitting.measures import measure_cohorts, named_genes
from emtscope.atlas.fitting.panel import Genes, choose_genes, listed_panel
from emtscope.atlas.labels import COHORT, compare_makeup, gather_labels, label_note
from emtscope.atlas.model import Atlas, asis_scale, stable_columns
from emtscope.atlas.neighbours import check_radius, usual_radius
from emtscope.atlas.samples import keep_samples, usable_samples
from emtscope.atlas.space import FITTED, coordinate_table, map_axes, placeable
from emtscope.cohort.compendium.shared_patients import fingerprint, refuse_shared, shared_patients
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList
from emtscope.cohort.several import Cohorts, SeveralClinical, SeveralCohorts, as_cohorts
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOptions
from emtscope.core.parallel import chunk_rng
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.report.inputs import InputSummary
from emtscope.report.result import SampleResult

_FEWEST_SAMPLES, _MOST_TRAINING, _MOST_COHORTS = 20, 5000, 200
_FEWEST_OF_EACH = 30
_MOST_LOADINGS = 50
_PAPER_RADIUS = 1.0


@dataclass(frozen=True)
class AtlasFit(
    SampleResult, command="atlas-fit", title="An atlas", presenter="emtscope.atlas.fitting.report:atlas_report"
):
    """The result of ``fit_atlas``: an atlas, where its samples lie, and its diagnostics.

    Attributes
    ----------
    atlas
        What ``place_in_atlas`` needs and ``write_atlas`` saves. It alone is free of the samples' names. Its
        ``label_accuracy`` says which labels can be predicted.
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

    @property
    def by_sample(self) -> pd.DataFrame:
        """The samples' ``x`` and ``y``."""
        if self.coordinates.index.has_duplicates:
            raise InputError("The cohorts name samples alike. Take one cohort's rows of coordinates instead.")
        return self.coordinates[["x", "y"]]


@public
def fit_atlas(
    cohorts: SeveralCohorts,
    *,
    clinical: SeveralClinical = None,
    labels: Sequence[str] | None = None,
    genes: Sequence[str] | None = None,
    recipe: Recipe = "projected",
    panel: GeneList | None = None,
    panel_size: int = PANEL_SIZE,
    training: int = TRAINING_SAMPLES,
    radius: float | None = None,
    keep_names: bool = False,
    keep_profiles: bool = False,
    seed: int = 0,
    **options: Unpack[SampleOptions],
) -> AtlasFit:
    """Map cohorts into one space in which single samples can be placed, after EMBER (Ronchi et al. 2024).

    Parameters
    ----------
    cohorts
        A path, an AnnData or a DataFrame for each cohort, in a dict by name or in a list; or what ``read_cohorts``
        gave. A cohort is of one platform.
    clinical
        Clinical tables, in a dict by the cohorts' names or in a list with one for each cohort. In any other list, a
        table goes to every cohort whose samples it describes.
    labels
        The clinical columns that the atlas keeps; by default subtypes and receptors. Each is cross-validated.
    genes
        Those whose percentiles a placed sample gets; by default CDH1, VIM and MKI67.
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

    Returns
    -------
    AtlasFit
        The atlas, its samples' coordinates and its diagnostics.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(40, 0)
    >>> fit = emtscope.fit_atlas({"simulated": counts}, clinical=clinical, labels=["subtype"])
    >>> points = fit.coordinates[["x", "y"]]
    """
    check_radius(radius)
    if not _FEWEST_SAMPLES <= training <= _MOST_TRAINING:
        raise InputError(f"{option('training')} must be {_FEWEST_SAMPLES} to {_MOST_TRAINING:,}, not {training:,}.")
    notes, listed, corrects_input = list[Note](), listed_panel(panel), recipe != "paper"
    sources = as_cohorts(cohorts, clinical, options)
    named, inputs = _load(sources, corrects_input, notes)
    # Before the work, so that a misspelt label fails at once.
    gather_labels({name: one.samples for name, one in named.items()}, labels)
    ranked = named_genes(list(named.values()), genes)
    used = choose_genes(list(named.values()), listed, panel_size, notes)
    normalised = _keep_placeable(sources, named, used, notes)
    notes += _repeated_patients(named, refuse=isinstance(cohorts, Cohorts))
    clinical_columns = {name: one.samples for name, one in named.items()}
    samples = gather_labels(clinical_columns, labels)
    notes += label_note(clinical_columns, samples) if labels is None else []
    cohort, n = samples[COHORT].cat.codes.to_numpy(int), len(samples)
    if n < _FEWEST_SAMPLES:
        raise NotComputableError(f"An atlas needs {_FEWEST_SAMPLES} samples, and these cohorts have {n}. Give more.")

    chosen = diagnostics.draw_samples(cohort, training, _FEWEST_OF_EACH, chunk_rng(seed, 0))
    everyone = complete(normalised, cohort)
    of_panel = replace(everyone, values=everyone.values[chosen], cohort=cohort[chosen])
    fits = {each: of_panel.fit(each, FITTED) for each in get_args(Recipe)}
    space = fits[recipe][0]
    components = space.components(normalised, recipe)
    points = components[:, map_axes(recipe)]
    radius = float(radius or (_PAPER_RADIUS if recipe == "paper" else usual_radius(points)))

    profiles = Normalised(list(named.values()), used.shared, asis_scale(used.shared, used.stable, recipe))
    of_genes = profiles.training(chosen)
    gene_space, _ = of_genes.fit(recipe, None if recipe == "paper" else _MOST_LOADINGS)
    makeup = compare_makeup(samples)
    samples.index = pd.Index(
        np.concatenate([table.index for table in clinical_columns.values()]), object, name="sample"
    )
    reference = describe_reference(
        profiles, gene_space, points, samples, rebuild=recipe == "paper", keep_profiles=keep_profiles
    )
    atlas = Atlas(
        recipe, any(summary.facts.keep_ids for summary in inputs), seed, radius, used.panel, used.shared,
        used.stable, space, gene_space, learn_familiarity(of_genes, of_panel, recipe),
        reference if keep_names else replace(reference, labels=reference.labels.reset_index(drop=True)),
        corrects_input, measure_cohorts(profiles, ranked, chunk_rng(seed, 4)),
    )  # fmt: skip

    component_table = diagnostics.component_table(fits, everyone)
    stability = diagnostics.stability(everyone, points, recipe, radius, size=training, seed=seed)
    biology_removed = diagnostics.biology_removed(of_panel, space)
    return AtlasFit(
        atlas,
        coordinate_table(components, samples[COHORT], recipe),
        samples.assign(training=np.isin(np.arange(n), chosen), lisi=diagnostics.lisi(points, cohort)),
        component_table,
        stability,
        diagnostics.missing_genes(normalised, stable_columns(used.panel, used.stable), space, recipe, seed),
        makeup,
        biology_removed,
        notes=(*notes, *atlas_cautions(recipe, component_table, stability, makeup, biology_removed)),
        inputs=tuple(inputs),
    )


def _load(sources: Cohorts, corrects_input: bool, notes: list[Note]) -> tuple[dict[str, Cohort], list[InputSummary]]:
    if len(sources) > _MOST_COHORTS:
        raise InputError(f"An atlas takes 1 to {_MOST_COHORTS} cohorts, not {len(sources):,}. Give a table for each.")
    named, inputs = {}, []
    for source in sources:
        with source.under_its_name(notes) as own:
            inputs.append(InputSummary.of(cohort := source.load(), source.name))
            named[source.name] = usable_samples(cohort, corrects_input, own)
    return named, inputs


def _repeated_patients(named: dict[str, Cohort], *, refuse: bool) -> list[Note]:
    """A table of cohorts must not repeat a patient. Files given one by one may hold the same tumours on purpose."""
    if len(named) < 2:
        return []
    shared = shared_patients({name: fingerprint(cohort) for name, cohort in named.items()})
    if refuse:
        refuse_shared(shared)
    told = (
        f"An earlier cohort has {count(len(shared), 'sample')} too ({listing(shared['sample'], 3)}). They vote on each "
        "other in cross-validation, so the labels' accuracy is optimistic. Keep each patient in one cohort."
    )
    return [caution("shared-patients", told)] if len(shared) else []


def _keep_placeable(sources: Cohorts, named: dict[str, Cohort], genes: Genes, notes: list[Note]) -> np.ndarray:
    """Drop from ``named`` the samples with too little of the panel, and give the others' normalised panel."""
    stable, kept = stable_columns(genes.panel, genes.stable), []
    for source, cohort in zip(sources, named.values(), strict=True):
        normalised = np.vstack([block for _, _, block in Normalised([cohort], genes.panel, stable)])
        keep = placeable(normalised, stable)
        with source.under_its_name(notes) as own:
            named[source.name] = keep_samples(cohort, keep, own)
        kept.append(normalised[keep])
    return np.vstack(kept)
