"""``emtscope score``."""

from pathlib import Path
from typing import Annotated

import typer

import emtscope
from emtscope.cli.command import Expression, command, option
from emtscope.core.choices import Calibration, SampleType
from emtscope.core.options import SampleOptions

CalibrationOption = Annotated[
    Calibration, option("Scores", None, "How mu's genes are put on the scale of its training data.")
]
ReferenceOption = Annotated[
    Path | None,
    option(
        "Scores", "FILE", "For --calibration offset: the normalizers' training means, as a table of 'gene' and 'mean'."
    ),
]
SampleTypeOption = Annotated[
    SampleType | None,
    option("Scores", None, "Tumours or cell lines. The default is tumours, unless they show no stroma."),
]
ModelOption = Annotated[Path | None, option("Scores", "FILE", "A model.json from 'train', to use for mu.")]
ByOption = Annotated[
    list[str] | None, option("Single cells", "LIST", "Columns that name each cell's sample. Detected by default.")
]
DoubletsOption = Annotated[
    bool,
    option(
        "Single cells",
        None,
        "Flag hybrid cells that look like two cells in one droplet (the default).",
        "--doublets/--no-doublets",
    ),
]
EGenesOption = Annotated[list[str] | None, option("Scores", "GENES", "Your own epithelial genes, or a file of them.")]
MGenesOption = Annotated[list[str] | None, option("Scores", "GENES", "Your own mesenchymal genes, or a file of them.")]


def _list_scores(asked: bool) -> None:
    if asked:
        table = emtscope.list_scores().reset_index()[["score", "high", "genes", "citation"]]
        rows = [["Score", "High in", "Genes", "Source"], *table.to_numpy().tolist()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            typer.echo("  ".join(map(str.ljust, row, widths)).rstrip())
        raise typer.Exit


ListOption = Annotated[
    bool | None,
    typer.Option(
        "--list",
        help="Show the scores with their directions and sources; needs no EXPR.",
        rich_help_panel="Scores",
        callback=_list_scores,
        is_eager=True,
    ),
]


@command("score", "scores", "clinical", SampleOptions, "colour_by", "label_by", "h5ad")
def score(
    *,
    data: Expression,
    show_list: ListOption = None,
    e_genes: EGenesOption = None,
    m_genes: MGenesOption = None,
    by: ByOption = None,
    doublets: DoubletsOption = True,
    calibration: CalibrationOption = "rank",
    offset_reference: ReferenceOption = None,
    sample_type: SampleTypeOption = None,
    model: ModelOption = None,
) -> None:
    """Score EMT in each sample (cancer-cell EMT, mu, 76GS and KS), or call each single cell E, hybrid or M.

    Example: emtscope score counts.tsv.gz -o out
    """
