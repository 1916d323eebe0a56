"""``emtscope pathways``."""

from typing import Annotated

from emtscope.cli.command import Expression, command, option
from emtscope.core.options import SampleOptions
from emtscope.pathways.choices import Kernel, Method

_SETS = "Gene sets"


@command("score_pathways", "sets", SampleOptions, "clinical", "threads", "scheduler", "h5ad", required=["sets"])
def pathways(
    *,
    data: Expression,
    method: Annotated[
        Method,
        option(
            _SETS,
            "METHOD",
            "gsva, ssgsea, singscore, seen, ucell, aucell or nnpca; auto means gsva for samples and seen for cells.",
        ),
    ] = "auto",
    kernel: Annotated[
        Kernel, option(_SETS, None, "GSVA's kernel; auto is gaussian. With poisson, sequencing depth moves the scores.")
    ] = "auto",
    normalise: Annotated[
        bool, option(_SETS, None, "Divide ssGSEA's scores by their range, as R does.", "--normalise")
    ] = False,
    min_coverage: Annotated[
        float | None,
        option(
            _SETS,
            "SHARE",
            "Share of a set's genes that must be present; by default 0.1, or 0.7 if the table looks filtered.",
        ),
    ] = None,
) -> None:
    """Score gene sets in each sample or cell, by GSVA, UCell or another method.

    Example: emtscope pathways counts.tsv.gz --sets hallmark --method gsva -o out
    """
