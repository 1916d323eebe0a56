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
    group: Annotated[
        str, option(_GROUPS, "COLUMN", "Column that defines the groups, or an expression such as 'median(cancer_emt)'.")
    ],
    contrast: Annotated[
        list[str] | None,
        option(_GROUPS, "CASE,BASELINE", "The two groups to compare, or one group to compare with the rest."),
    ] = None,
    covariates: Annotated[
        list[str] | None, option(_GROUPS, "LIST", "Columns to adjust expression for; also factor(C), log(C).")
    ] = None,
    paired: Annotated[
        str | None, option(_GROUPS, "COLUMN", "Column that pairs samples across the groups, such as the patient.")
    ] = None,
    repeats: RepeatsInGroup = "stop",
    method: Annotated[
        Method, option(_GENES, "NAME", "Test of genes: edger, voom, limma or limma-trend; auto chooses by the units.")
    ] = "auto",
    coexpress: Annotated[str | None, option(_GENES, "GENE", "Also find the genes co-expressed with this one.")] = None,
    mutations: Annotated[
        Path | None, option(_DNA, "FILE", "Mutations: a MAF, or a table of patient, gene and effect.")
    ] = None,
    assayed: Annotated[
        str | None,
        option(_DNA, "COLUMN", "Column that says who was sequenced, or 'all'; by default, patients in --mutations."),
    ] = None,
    copy_number: Annotated[
        Path | None,
        option(_DNA, "FILE", "Copy-number calls, such as GISTIC's all_lesions or all_thresholded.by_genes."),
    ] = None,
) -> None:
    """Find what separates two groups: genes, gene sets, mutations and copy number.

    Example: emtscope compare counts.tsv.gz --clinical risk.tsv --group risk --sets hallmark --mutations cohort.maf
    """
