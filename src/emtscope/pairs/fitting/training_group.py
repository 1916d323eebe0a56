"""The patients on whom pairs are filtered and the threshold is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.variables import covariates_of
from emtscope.clinical.where import matching_samples
from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError
from emtscope.core.wording import count, listing
from emtscope.pairs.fitting.discovery import in_stages, measured

FEWEST_EVENTS = 5
_EVENTS_A_TERM = 2


@dataclass(frozen=True)
class TrainingGroup:
    """Complete cases, by falling time: their ``rows`` of the cohort, their outcome and their covariates as numbers."""

    rows: np.ndarray
    time: np.ndarray
    event: np.ndarray
    covariates: pd.DataFrame
    time_unit: str


def training_group(
    cohort: Cohort,
    notes: list[str],
    *,
    stage: str,
    conditions: Sequence[str],
    covariates: Sequence[str],
    **follow_up: Any,
) -> TrainingGroup:
    """Take one tumour of each patient who meets the conditions, which are stage II by default.

    ``follow_up`` are the keywords of ``read_outcome``.
    """
    samples = cohort.samples
    if conditions:
        chosen, said = matching_samples(samples, conditions, "--train-where")
        notes.append(f"For training, {' '.join(said)}")
    else:
        chosen = in_stages(cohort, stage, ["II"], "--train-where")
    rows = np.flatnonzero(chosen & measured(cohort))
    outcome = read_outcome(samples.iloc[rows], follow_up)
    notes.append(f"Training group: {' '.join(outcome.notes)}")
    rows = rows[outcome.used]
    columns = covariates_of(samples.iloc[rows], covariates, notes)
    table = pd.DataFrame({column.name: column.array for column in columns}, range(len(rows)))
    complete = table.notna().all(axis=1).to_numpy()
    if not complete.all():
        gaps = listing(f"{name} ({n:,})" for name, n in table.isna().sum().items() if n)
        notes.append(f"Training leaves out {count((~complete).sum(), 'patient')} with missing values: {gaps}.")
    order = np.flatnonzero(complete)[np.argsort(-outcome.time[complete], kind="stable")]
    design = pd.get_dummies(table, drop_first=True, dtype=float).iloc[order] if columns else table.iloc[order]
    design = design.loc[:, design.nunique() > 1]
    events = outcome.event[order] > 0
    if events.sum() < (needed := max(FEWEST_EVENTS, _EVENTS_A_TERM * (design.shape[1] + 1))):
        raise InputError(
            f"The training group has {count(len(order), 'patient')} with {count(events.sum(), 'event')}, and the Cox "
            f"filter needs {needed} events. Widen --train-where{', or give fewer --covariates' * bool(columns)}."
        )
    middle = outcome.in_words(float(np.median(outcome.time[order])))
    notes.append(f"Half of the training patients were followed to {middle} or beyond.")
    return TrainingGroup(rows[order], outcome.time[order].astype(float), events, design, outcome.time_unit)
