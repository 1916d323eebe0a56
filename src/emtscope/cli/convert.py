"""``emtscope convert``."""

from typing import Annotated, Any

from emtscope.cli.command import Expression, Output, command, option
from emtscope.core.choices import TargetUnits
from emtscope.core.options import SampleOptions


def _run(output: Output, **options: Any) -> None:
    from emtscope.conversion import convert

    output.present(convert, **options)


@command(_run, SampleOptions, "clinical")
def convert(
    *,
    data: Expression,
    to: Annotated[TargetUnits | None, option("Output", None, "Convert counts to these units.")] = None,
) -> None:
    """Show how expression data are read, and write them as a plain table of genes by samples.

    Example: emtscope convert GSE17215_series_matrix.txt.gz --platform GPL3921 -o out
    """
