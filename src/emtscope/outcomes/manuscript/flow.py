"""The flow of patients: who was left out, and why, from the rows that were read to the last model."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.clinical.where import Selection
from emtscope.core.notes import Note

READ, WITH_OUTCOME, IN_CURVES, IN_MODEL = "read", "with an outcome", "in the curves", "in the Cox model"


def patient_flow(
    outcome: Outcome, notes: Iterable[Note], of_curves: Sequence[pd.Series], of_model: Sequence[pd.Series]
) -> pd.DataFrame:
    """Count each row once, under the first reason that it meets, on the way to each ``step``.

    The ``notes`` of reading the data tell what the conditions left out.
    """
    selections = [note for note in notes if isinstance(note, Selection)]
    # Conditions that chose cells, before they were summed, say nothing of these rows.
    selections = selections if selections and selections[-1].kept == len(outcome.used) else []
    remaining, events = selections[0].of if selections else len(outcome.used), int(outcome.event.sum())
    rows: list[tuple[object, ...]] = [(READ, None, 0, remaining, None)]
    for selection in selections:
        rows.append(
            (WITH_OUTCOME, f"did not meet {selection.condition}", remaining - selection.kept, selection.kept, None)
        )
        remaining = selection.kept
    for reason, n in Counter(outcome.left_out[~outcome.used]).most_common():
        remaining -= n
        rows.append((WITH_OUTCOME, reason, n, remaining, None))
    rows[-1] = (*rows[-1][:-1], events)
    kept = np.ones(len(outcome.time), dtype=bool)
    for step, variables in ((IN_CURVES, of_curves), (IN_MODEL, of_model)):
        for variable in variables:
            if (lacking := kept & variable.isna().to_numpy()).any():
                kept &= ~lacking
                rows.append(
                    (step, f"no value of {variable.name}", lacking.sum(), kept.sum(), outcome.event[kept].sum())
                )
    return pd.DataFrame(rows, columns=["step", "reason", "left_out", "remaining", "events"]).astype({"events": "Int64"})
