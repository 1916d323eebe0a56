"""``emtscope convert``."""

from typing import Annotated

from emtscope.cli.options import Joining, Output, Reading, option
from emtscope.cli.terminal import say, working
from emtscope.core.choices import TargetUnits


def convert(
    *,
    reading: Reading,
    joining: Joining,
    to: Annotated[TargetUnits | None, option("Output", None, "Convert counts to these units.")] = None,
    output: Output,
) -> None:
    """Show how expression data are read, and write them as a plain table of genes by samples.

    Example: emtscope convert GSE17215_series_matrix.txt.gz --platform GPL3921 -o out
    """
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.cohort.cells import as_dense
    from emtscope.cohort.lengths import to_units
    from emtscope.conversion import convert_part
    from emtscope.report.inputs import InputSummary, input_checks

    run = Run("convert", output, input_paths(reading))
    cohort = as_dense(read_cohort(run, reading, joining))
    if to is not None:
        with working("Converting"):
            cohort = to_units(cohort, to)
    for name, value in input_checks(InputSummary.of(cohort)).items():
        if name not in ("Source", "Size"):
            say(f"{name}: {value}", bullet=True)
    run.present(convert_part(cohort), "What emtscope read", cohort)
