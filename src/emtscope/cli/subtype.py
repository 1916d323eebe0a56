"""``emtscope subtype``."""

from pathlib import Path
from typing import Annotated

from emtscope.cli.command import Expression, command, option
from emtscope.cli.compare import RepeatsInGroup
from emtscope.core.options import SampleOptions


@command("subtype", "seed", "clinical", SampleOptions)
def subtype(
    *,
    data: Expression,
    centroids: Annotated[
        Path | None, option("Subtypes", "FILE", "CMSclassifier's centroids, if they cannot be downloaded.")
    ] = None,
    centre: Annotated[
        bool | None,
        option(
            "Subtypes",
            None,
            "Centre genes on your own tumours, or not at all; by default on TCGA's colon tumours.",
            "--centre/--no-centre",
        ),
    ] = None,
    centre_where: Annotated[
        list[str] | None,
        option(
            "Subtypes", "'C=V'", "Centre on the tumours that meet this condition; --where does not affect centring."
        ),
    ] = None,
    group: Annotated[
        str | None, option("Groups", "COLUMN", "Column of groups across which to compare the subtypes.")
    ] = None,
    repeats: RepeatsInGroup = "stop",
) -> None:
    """Give colorectal tumours their consensus molecular subtype (CMS) and an Oncotype DX-like research score.

    That score is not the commercial assay.

    Example: emtscope subtype counts.tsv.gz --clinical risk.tsv --group risk
    """
