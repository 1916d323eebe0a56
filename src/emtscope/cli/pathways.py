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
            "auto, gsva, ssgsea, singscore, seen, ucell, aucell or nnpca. auto is gsva for samples, seen for cells.",
        ),
    ] = "auto",
    kernel: Annotated[
        Kernel, option(_SETS, None, "GSVA's kernel; auto is gaussian. With poisson, sequencing depth moves the scores.")
    ] = "auto",
    normalise: Annotated[
        bool, option(_SETS, None, "Divide ssGSEA's scores by their range, as R does.", "--normalise")
    ] = False,
    min_coverage: Annotated[
        float | None, option(_SETS, "SHARE", "Least share of a set's genes: 0.1, or 0.7 if the genes look filtered.")
    ] = None,
) -> None:
    """Score gene sets in each sample or cell, by GSVA, UCell or another method.

    Example: emtscope pathways counts.tsv.gz --sets hallmark --method gsva -o out
    """
