"""``emtscope compare``."""

from pathlib import Path
from typing import Annotated

from emtscope.cli.options import Joining, Output, Reading, Seed, Sets, option, split
from emtscope.cli.terminal import working
from emtscope.contrast.choices import Method
from emtscope.core.choices import Repeats

_GROUPS, _GENES, _DNA = "Groups", "Genes", "Mutations and copy number"
RepeatsInGroup = Annotated[
    Repeats, option(_GROUPS, None, "If a patient has several tumours in a group: stop, or keep the first by name.")
]


def compare(
    *,
    reading: Reading,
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
    sets: Sets = None,
    coexpress: Annotated[str | None, option(_GENES, "GENE", "Also find the genes co-expressed with this one.")] = None,
    mutations: Annotated[Path | None, option(_DNA, "FILE", "A MAF, or a table of patient, gene and effect.")] = None,
    assayed: Annotated[
        str | None, option(_DNA, "COLUMN", "Who was sequenced, or 'all'; by default, those with a row.")
    ] = None,
    copy_number: Annotated[Path | None, option(_DNA, "FILE", "GISTIC's lesions or thresholded genes.")] = None,
    seed: Seed = 0,
    joining: Joining,
    output: Output,
) -> None:
    """Find what separates two groups: genes, gene sets, mutations and copy number.

    Example: emtscope compare counts.tsv.gz --clinical risk.tsv --group risk --sets hallmark --mutations cohort.maf
    """
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.cohort.gene_sets import gene_set_files
    from emtscope.contrast import compare as analysis
    from emtscope.contrast.report import comparison_part

    run = Run("compare", output, input_paths(reading, mutations, copy_number, *gene_set_files(sets or [])))
    cohort = read_cohort(run, reading, joining)
    with working("Comparing"):
        result = analysis.compare(
            cohort,
            group=group,
            contrast=split(contrast),
            covariates=split(covariates),
            paired=paired,
            method=method,
            sets=sets or None,
            coexpress=coexpress,
            mutations=mutations,
            assayed=assayed,
            copy_number=copy_number,
            seed=seed,
            patient=joining.patient,
            repeats=repeats,
        )
    run.present(comparison_part(result), "What separates the groups", cohort)
