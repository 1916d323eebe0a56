"""``emtscope subtype``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from emtscope.cli.compare import RepeatsInGroup
from emtscope.cli.options import Joining, Output, Reading, Seed, option
from emtscope.cli.terminal import working


def subtype(
    *,
    reading: Reading,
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
    seed: Seed = 0,
    joining: Joining,
    output: Output,
) -> None:
    """Subtype colorectal tumours: CMS, and an Oncotype DX-like research score that is not the commercial assay.

    Example: emtscope subtype counts.tsv.gz --clinical risk.tsv --group risk
    """
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.subtypes import classify
    from emtscope.subtypes.report import subtypes_part

    run = Run("subtype", output, input_paths(reading, centroids))
    # Samples are selected only after centring, but cells before they are summed.
    of_cells, where = (joining.where, None) if reading.pseudobulk else (None, joining.where)
    cohort = read_cohort(run, reading, replace(joining, where=of_cells))
    with working("Subtyping"):
        result = classify.subtype(
            cohort, centroids=centroids, centre=centre, centre_where=centre_where or [], group=group, seed=seed,
            patient=joining.patient, repeats=repeats, where=where or [],
        )  # fmt: skip
    run.present(subtypes_part(result), "Colorectal subtypes", cohort)
