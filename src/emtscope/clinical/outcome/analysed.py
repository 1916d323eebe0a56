"""The patients whose medians and standard deviations count in an analysis of outcome."""

from collections.abc import Iterable

import pandas as pd

from emtscope.clinical.expressions import is_relative
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.variables import Among
from emtscope.core.options import OutcomeOptions


def with_outcome(table: pd.DataFrame, options: OutcomeOptions, names: Iterable[str | None]) -> Among:
    """Mark one tumour of each patient who has an outcome, if any of these expressions depends on who is analysed."""
    if options.get("event") is None or not any(is_relative(table, name) for name in names if name):
        return options.get("patient")
    return read_outcome(table, options | {"repeats": "first"}).used
