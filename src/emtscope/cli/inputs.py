"""Turn the shared options into a cohort."""

from pathlib import Path
from typing import Any, cast

from emtscope.cli.options import Joining, Reading, Scoring, split
from emtscope.cli.output import Run
from emtscope.cli.terminal import working
from emtscope.cohort.load import load_expression, load_offset_reference, load_tables, with_clinical
from emtscope.cohort.model import Dataset
from emtscope.core.options import InputOptions


def input_paths(reading: Reading, *others: Path | None) -> list[Path]:
    """List everything that the run reads."""
    return [
        Path(path)
        for path in (*reading.expr, *(reading.clinical or []), reading.platform, reading.gene_lengths, *others)
        if path
    ]


def read_expression_data(run: Run, reading: Reading) -> Dataset:
    """Read the expression data alone; cells are not yet summed."""
    options = {name: getattr(reading, name) for name in InputOptions.__annotations__}
    with working("Reading"):
        cohort = load_expression(reading.expr, cast("InputOptions", options), prefer_counts=bool(reading.pseudobulk))
    run.reads(map(Path, cohort.facts.files))
    return cohort


def read_cohort(run: Run, reading: Reading, joining: Joining) -> Dataset:
    """Read the expression data and join the clinical tables."""
    tables = load_tables(reading.clinical or [])
    cohort = read_expression_data(run, reading)
    with working("Joining"):
        return with_clinical(
            cohort,
            tables,
            id=joining.id,
            patient=joining.patient,
            where=joining.where or [],
            pseudobulk=split(reading.pseudobulk),
        )


def scoring_keywords(scoring: Scoring) -> dict[str, Any]:
    """Give the keywords of ``score``."""
    reference = scoring.offset_reference
    return {
        "calibration": scoring.calibration,
        "offset_reference": load_offset_reference(reference) if reference else None,
    }
