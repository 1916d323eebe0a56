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
            "Subtypes", None, "Centre on these tumours, or not at all; by default on TCGA's.", "--centre/--no-centre"
        ),
    ] = None,
    centre_where: Annotated[
        list[str] | None, option("Subtypes", "'C=V'", "The tumours to centre on; --where does not narrow them.")
    ] = None,
    group: Annotated[str | None, option("Groups", "COLUMN", "Groups to compare the subtypes across.")] = None,
    repeats: RepeatsInGroup = "stop",
) -> None:
    """Subtype colorectal tumours: CMS, and an Oncotype DX-like research score that is not the commercial assay.

    Example: emtscope subtype counts.tsv.gz --clinical risk.tsv --group risk
    """
