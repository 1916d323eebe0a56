"""``emtscope score``."""

from pathlib import Path
from typing import Annotated

from emtscope.cli.command import Expression, command, option
from emtscope.core.choices import Calibration, SampleType
from emtscope.core.options import SampleOptions

CalibrationOption = Annotated[Calibration, option("Scores", None, "How to put mu's genes on its training scale.")]
ReferenceOption = Annotated[Path | None, option("Scores", "FILE", "For the offset: a table of 'gene' and 'mean'.")]
SampleTypeOption = Annotated[SampleType, option("Scores", None, "Chooses the KS list that the report leads with.")]
ModelOption = Annotated[Path | None, option("Scores", "FILE", "A model.json from 'train', to use for mu.")]


@command("score", "scores", "clinical", SampleOptions)
def score(
    *,
    data: Expression,
    calibration: CalibrationOption = "rank",
    offset_reference: ReferenceOption = None,
    sample_type: SampleTypeOption = "tumour",
    model: ModelOption = None,
) -> None:
    """Score EMT in each sample: mu with its call, 76GS and KS.

    Example: emtscope score counts.tsv.gz -o out
    """
