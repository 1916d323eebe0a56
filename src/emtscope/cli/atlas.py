"""``emtscope atlas``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from emtscope.atlas.choices import PANEL_SIZE, TRAINING_SAMPLES, Recipe
from emtscope.cli.options import Joining, Output, Reading, Seed, Sets, command, option, split
from emtscope.cli.terminal import working
from emtscope.core.errors import InputError
from emtscope.core.wording import listing, shorten

app = typer.Typer(
    help="""Map cohorts from different platforms into one space, and place single samples in it.

    Example: emtscope atlas fit rnaseq.tsv arrays.tsv --clinical samples.tsv -o atlas
    """
)
_ATLAS, _SHARING = "Atlas", "What the atlas keeps"
_MOST_PROFILES, _PROFILES_BY_DEFAULT = 50, 3
_Radius = Annotated[float | None, option(_ATLAS, "DISTANCE", "Of neighbourhoods; by default it suits the map.")]


def fit(
    *,
    reading: Reading,
    recipe: Annotated[
        Recipe, option(_ATLAS, None, "Project out the cohorts' mean profiles, or drop PC1 and PC2 as the paper does.")
    ] = "projected",
    panel: Annotated[
        Path | None, option(_ATLAS, "FILE", "Genes to map by, or 'published'; by default the most variable.")
    ] = None,
    panel_size: Annotated[int, option(_ATLAS, "N", "How many of the most variable genes.")] = PANEL_SIZE,
    training: Annotated[int, option(_ATLAS, "N", "Samples drawn to fit the components.")] = TRAINING_SAMPLES,
    radius: _Radius = None,
    labels: Annotated[
        list[str] | None, option(_SHARING, "LIST", "Clinical columns; by default subtypes and receptors.")
    ] = None,
    keep_names: Annotated[bool, option(_SHARING, None, "Keep the samples' names.", "--keep-names")] = False,
    keep_profiles: Annotated[
        bool, option(_SHARING, None, "Keep the samples' corrected expression.", "--keep-profiles")
    ] = False,
    seed: Seed = 0,
    joining: Joining,
    output: Output,
) -> None:
    """Fit an atlas. Each EXPR is one cohort, of one platform.

    Example: emtscope atlas fit rnaseq.tsv arrays.tsv --clinical rnaseq_info.tsv --clinical arrays_info.tsv -o atlas
    """
    from emtscope.atlas.fitting.cohorts import cohort_names, share_out
    from emtscope.atlas.fitting.fit import fit_atlas
    from emtscope.atlas.fitting.report import fit_part, with_cohorts
    from emtscope.atlas.store import pack, write_files
    from emtscope.cli.inputs import input_paths, read_expression_data
    from emtscope.cli.output import Run
    from emtscope.cohort.load import load_tables, with_clinical

    run = Run("atlas-fit", output, input_paths(reading, panel))
    tables = [table for path in reading.clinical or [] for table in load_tables([path]).items()]
    pseudobulk = split(reading.pseudobulk)
    read = [read_expression_data(run, replace(reading, expr=[path])) for path in reading.expr]
    shares, cohorts = (
        share_out(read, tables, id=joining.id, patient=joining.patient or next(iter(pseudobulk), None)),
        {},
    )
    for name, share in zip(cohort_names(reading.expr), shares, strict=True):
        try:
            cohorts[name] = with_clinical(
                read.pop(0), share, id=joining.id if share else None, patient=joining.patient,
                where=joining.where or [], pseudobulk=pseudobulk,
            )  # fmt: skip
        except InputError as error:
            raise InputError(f"Cohort {name}: {error}") from None
    with working("Fitting"):
        fitted = fit_atlas(
            cohorts, labels=None if labels is None else split(labels), recipe=recipe, panel=panel,
            panel_size=panel_size, training=training, radius=radius, keep_names=keep_names,
            keep_profiles=keep_profiles, seed=seed,
        )  # fmt: skip

    def save(folder: Path) -> None:
        write_files(fitted.atlas, folder)
        pack(folder)

    run.present(with_cohorts(fit_part(fitted), cohorts), "An atlas", save=save)


def place(
    *,
    reading: Reading,
    atlas: Annotated[Path, option(_ATLAS, "DIR", "The folder of an atlas.")],
    sets: Sets = None,
    group: Annotated[str | None, option(_ATLAS, "COLUMN", "Two groups whose close pairs are compared.")] = None,
    profile: Annotated[
        list[str] | None, option(_ATLAS, "LIST", "Samples that get a page each; by default the first three.")
    ] = None,
    radius: _Radius = None,
    joining: Joining,
    output: Output,
) -> None:
    """Place samples in an atlas: coordinates, the neighbours' labels, and pathways against the neighbours'.

    Example: emtscope atlas place tumour.tsv --atlas atlas --sets hallmark -o out
    """
    from emtscope.atlas.placing.place import place_in_atlas
    from emtscope.atlas.placing.report import placement_part
    from emtscope.atlas.store import atlas_files, read_atlas
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.cohort.gene_sets import gene_set_files, load_gene_sets

    run = Run("atlas-place", output, input_paths(reading, *atlas_files(atlas), *gene_set_files(sets or [])))
    if output.folder("atlas-place").resolve() == atlas_files(atlas)[0].parent.resolve():
        raise InputError(f"{atlas} is the atlas, which may get shared. Write the results to another folder with -o.")
    with working("Reading the atlas"):
        opened, listed = read_atlas(atlas), load_gene_sets(sets) if sets else None
    cohort, asked = read_cohort(run, reading, joining), list(dict.fromkeys(split(profile)))
    if unknown := [name for name in asked if name not in cohort.samples.index]:
        raise InputError(
            f"--profile names '{shorten(unknown[0])}', but the samples are {listing(cohort.samples.index)}."
        )
    if len(asked) > _MOST_PROFILES:
        raise InputError(f"--profile takes up to {_MOST_PROFILES} samples, not {len(asked):,}. Split them over runs.")
    with working("Placing"):
        placement = place_in_atlas(cohort, opened, sets=listed, group=group, radius=radius)
    part = placement_part(placement, asked or list(placement.coordinates["x"].dropna().index[:_PROFILES_BY_DEFAULT]))
    run.present(part, "Samples in an atlas", cohort)


for function in (fit, place):
    app.command()(command(function))
