"""``emtscope atlas``."""

from pathlib import Path
from typing import Annotated

import typer

from emtscope.atlas.choices import PANEL_SIZE, TRAINING_SAMPLES, Recipe
from emtscope.cli.cohorts import CohortsTable, ExpressionOrTable, files_or_table
from emtscope.cli.command import Expression, command, option
from emtscope.core.options import SampleOptions

app = typer.Typer(
    help="""Map cohorts from different platforms into one space, and place single samples in it.

    Example: emtscope atlas place tumour.tsv --atlas breast -o placed
    """
)
_ATLAS, _SHARING = "Atlas", "What the atlas keeps"
_Radius = Annotated[
    float | None,
    option(
        _ATLAS, "DISTANCE", "Distance on the map within which samples are neighbours; chosen from the data by default."
    ),
]


@app.command()
@command(files_or_table("fit_atlas", "cohorts"), SampleOptions, "clinical", "seed")
def fit(
    *,
    cohorts: ExpressionOrTable = None,
    table: CohortsTable = None,
    recipe: Annotated[
        Recipe,
        option(
            _ATLAS,
            None,
            "How cohort effects are removed: by projecting out their means, or by dropping PC1 and PC2 as in the "
            "paper.",
        ),
    ] = "projected",
    panel: Annotated[
        Path | None,
        option(_ATLAS, "FILE", "Genes from which the map is made, or 'published'; by default the most variable."),
    ] = None,
    panel_size: Annotated[int, option(_ATLAS, "N", "Number of most variable genes to use.")] = PANEL_SIZE,
    training: Annotated[
        int, option(_ATLAS, "N", "Number of samples drawn to fit the principal components.")
    ] = TRAINING_SAMPLES,
    radius: _Radius = None,
    labels: Annotated[
        list[str] | None,
        option(_SHARING, "LIST", "Clinical columns to keep as labels; by default subtypes and receptors."),
    ] = None,
    genes: Annotated[
        list[str] | None,
        option(_SHARING, "LIST", "Genes whose percentiles a placed sample gets; by default CDH1, VIM and MKI67."),
    ] = None,
    keep_names: Annotated[bool, option(_SHARING, None, "Keep the samples' names.", "--keep-names")] = False,
    keep_profiles: Annotated[
        bool, option(_SHARING, None, "Keep the samples' corrected expression.", "--keep-profiles")
    ] = False,
) -> None:
    """Fit an atlas, and cross-validate its labels. Each EXPR is one cohort, of one platform.

    Example: emtscope atlas fit rnaseq.tsv arrays.tsv --clinical rnaseq_info.tsv --clinical arrays_info.tsv -o atlas
    """


@app.command()
@command("place_in_atlas", "sets", SampleOptions, "clinical")
def place(
    *,
    data: Expression,
    atlas: Annotated[Path, option(_ATLAS, "DIR", "The folder of an atlas, or 'breast' for the built-in one.")],
    group: Annotated[
        str | None,
        option(
            _ATLAS, "COLUMN", "Column of two groups, whose samples are paired by closeness on the map and compared."
        ),
    ] = None,
    profile: Annotated[
        list[str] | None,
        option(_ATLAS, "LIST", "Samples that get their own page in the report; by default the first three."),
    ] = None,
    radius: _Radius = None,
) -> None:
    """Place samples in an atlas: their labels, percentiles of genes and EMT scores, and pathways.

    Example: emtscope atlas place tumour.tsv --atlas breast --sets hallmark -o out
    """
