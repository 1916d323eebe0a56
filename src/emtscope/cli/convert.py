"""``emtscope convert``."""

from typing import Annotated

from emtscope.cli.command import Expression, command, option
from emtscope.core.choices import TargetUnits
from emtscope.core.options import SampleOptions


@command("convert", SampleOptions, "clinical")
def convert(
    *,
    data: Expression,
    to: Annotated[TargetUnits | None, option("Output", None, "Convert counts to these units.")] = None,
) -> None:
    """Show how expression data are read, and write them as a plain table of genes by samples.

    Example: emtscope convert GSE17215_series_matrix.txt.gz --platform GPL3921 -o out
    """
