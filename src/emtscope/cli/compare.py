"""``emtscope compare``."""

from pathlib import Path
from typing import Annotated

from emtscope.cli.command import Expression, command, option
from emtscope.contrast.choices import Method
from emtscope.core.choices import Repeats
from emtscope.core.options import SampleOptions

_GROUPS, _GENES, _DNA = "Groups", "Genes", "Mutations and copy number"
RepeatsInGroup = Annotated[
    Repeats, option(_GROUPS, None, "If a patient has several tumours in a group: stop, or keep the first by name.")
]


@command("compare", "sets", "seed", "clinical", SampleOptions)
def compare(
    *,
    data: Expression,
    group: Annotated[str, option(_GROUPS, "COLUMN", "From any --clinical table, such as scores.tsv or risk.tsv.")],
    contrast: Annotated[
        list[str] | None, option(_GROUPS, "CASE,BASELINE", "The two values to compare, or one against the rest.")
    ] = None,
    covariates: Annotated[
        list[str] | None, option(_GROUPS, "LIST", "Columns to adjust expression for; also factor(C), log(C).")
    ] = None,
    paired: Annotated[
        str | None, option(_GROUPS, "COLUMN", "Matches samples across the groups; often the patient.")
    ] = None,
    repeats: RepeatsInGroup = "stop",
    method: Annotated[
        Method, option(_GENES, "NAME", "edger, voom, limma or limma-trend; auto follows the units.")
    ] = "auto",
    coexpress: Annotated[str | None, option(_GENES, "GENE", "Also find the genes co-expressed with this one.")] = None,
    mutations: Annotated[Path | None, option(_DNA, "FILE", "A MAF, or a table of patient, gene and effect.")] = None,
    assayed: Annotated[
        str | None, option(_DNA, "COLUMN", "Who was sequenced, or 'all'; by default, those with a row.")
    ] = None,
    copy_number: Annotated[Path | None, option(_DNA, "FILE", "GISTIC's lesions or thresholded genes.")] = None,
) -> None:
    """Find what separates two groups: genes, gene sets, mutations and copy number.

    Example: emtscope compare counts.tsv.gz --clinical risk.tsv --group risk --sets hallmark --mutations cohort.maf
    """
