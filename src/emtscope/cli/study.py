"""``emtscope study``."""

from pathlib import Path
from typing import Annotated

from emtscope.cli.command import Expression, command, option
from emtscope.cli.score import (
    ByOption,
    CalibrationOption,
    DoubletsOption,
    EGenesOption,
    MGenesOption,
    ModelOption,
    ReferenceOption,
    SampleTypeOption,
)
from emtscope.core.options import CLINICAL, SURVIVAL, SampleOutcomeOptions

_FURTHER, _COURSE = "Further analyses", "Time courses and doses"


@command(
    "run_study",
    "scores",
    "clinical",
    SampleOutcomeOptions,
    "covariates",
    "max_time",
    "describe",
    "rates_at",
    "subgroups",
    "sets",
    "colour_by",
    "label_by",
    "seed",
)
def study(
    *,
    data: Expression,
    group: Annotated[
        str | None, option(CLINICAL, "COLUMN", "Column of groups across which to compare the scores.")
    ] = None,
    control: Annotated[
        str | None, option(CLINICAL, "VALUE", "Control group, with which each of several small groups is compared.")
    ] = None,
    along: Annotated[
        str | None, option(_COURSE, "COLUMN", "Column of time, dose or pseudotime along which to follow the scores.")
    ] = None,
    order: Annotated[
        list[str] | None,
        option(_COURSE, "LIST", "Values of --along from first to last, if their order is not evident."),
    ] = None,
    replicate: Annotated[
        str | None, option(_COURSE, "COLUMN", "Column of replicates or batches, for which the tests are adjusted.")
    ] = None,
    purity: Annotated[
        str | None, option(CLINICAL, "COLUMN", "Column of tumour purity, to use instead of the stromal score.")
    ] = None,
    lead: Annotated[
        str | None,
        option("Scores", "SCORE", "Main score of the report; by default cancer_emt for tumours and mu for cell lines."),
    ] = None,
    horizon: Annotated[
        str | None,
        option(
            SURVIVAL,
            "TIME",
            "Time by which the event is predicted, to test what the scores add; up to five years by default.",
        ),
    ] = None,
    atlas: Annotated[
        Path | None, option(_FURTHER, "DIR", "Atlas in which to place the samples: its folder, or 'breast'.")
    ] = None,
    signature: Annotated[Path | None, option(_FURTHER, "FILE", "A gene-pair signature to apply.")] = None,
    e_genes: EGenesOption = None,
    m_genes: MGenesOption = None,
    by: ByOption = None,
    doublets: DoubletsOption = True,
    calibration: CalibrationOption = "rank",
    offset_reference: ReferenceOption = None,
    sample_type: SampleTypeOption = None,
    model: ModelOption = None,
) -> None:
    """Score EMT in a cohort, and test whether the cancer cells or the stroma are associated with groups and survival.

    Example: emtscope study counts.tsv.gz --clinical patients.tsv --time days --event status --covariates age,stage
    """
