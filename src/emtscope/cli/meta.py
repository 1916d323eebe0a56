"""``emtscope meta``."""

from pathlib import Path
from typing import Annotated

from emtscope.cli.cohorts import TABLE_HELP
from emtscope.cli.command import command, option
from emtscope.core.options import CLINICAL, EXPRESSION, SampleOutcomeOptions

_MARKERS = "Markers"


@command("meta_analysis", "sets", "covariates", "drop_shared", SampleOutcomeOptions, "threads", "scheduler")
def meta(
    *,
    cohorts: Annotated[Path, option(EXPRESSION, "FILE", TABLE_HELP)],
    markers: Annotated[
        list[str] | None,
        option(_MARKERS, "LIST", "Scores, genes or clinical columns to test; by default EMT scores and stroma."),
    ] = None,
    signature: Annotated[Path | None, option(_MARKERS, "FILE", "A gene-pair signature to test as a marker.")] = None,
    purity: Annotated[
        str | None, option(CLINICAL, "COLUMN", "Column of tumour purity, to use instead of the stromal score.")
    ] = None,
) -> None:
    """Relate markers to outcome in each of several cohorts, and pool the hazard ratios.

    Example: emtscope meta --cohorts cohorts.tsv --markers cancer_emt,ZEB1 --covariates stage -o meta
    """
