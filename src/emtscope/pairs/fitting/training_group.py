"""The patients on whom pairs are filtered and the threshold is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emtscope.clinical.design import complete_rows, design_matrix
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.variables import covariates_of
from emtscope.clinical.where import matching_samples
from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.options import OutcomeOptions
from emtscope.core.spelling import option
from emtscope.core.wording import count
from emtscope.pairs.fitting.discovery import in_stages, measured

FEWEST_EVENTS = 5
_EVENTS_A_TERM = 2


@dataclass(frozen=True)
class TrainingGroup:
    """Complete cases, by falling time: their ``rows`` of the cohort, their outcome and their covariates as numbers."""

    rows: np.ndarray
    time: np.ndarray
    event: np.ndarray
    covariates: np.ndarray
    time_unit: str


def training_group(
    cohort: Cohort,
    stage: str,
    conditions: Sequence[str],
    covariates: Sequence[str],
    options: OutcomeOptions,
    notes: list[Note],
) -> TrainingGroup:
    """Take one tumour of each patient who meets the conditions, which are stage II by default."""
    if options.get("time") is None:
        raise InputError(f"Name the column of follow-up times with {option('time')}.")
    samples = cohort.samples
    if conditions:
        chosen, said = matching_samples(samples, conditions, "train_where")
    else:
        chosen, said = in_stages(cohort, stage, ["II"], "train_where"), []
    rows = np.flatnonzero(chosen & measured(cohort))
    outcome = read_outcome(samples.iloc[rows], options)
    notes += [note.about("Training group") for note in (*said, *outcome.notes)]
    rows = rows[outcome.used]
    columns = covariates_of(samples.iloc[rows], covariates, notes)
    complete, gaps = complete_rows(columns) if columns else (np.arange(len(rows)), "")
    if gaps:
        told = f"Training leaves out {count(len(rows) - len(complete), 'patient')} with missing values: {gaps}."
        notes.append(Note("incomplete-patients", told))
    order = complete[np.argsort(-outcome.time[complete], kind="stable")]
    design = design_matrix(columns, order).x
    design = design[:, (design != design[:1]).any(axis=0)]
    events = outcome.event[order] > 0
    if events.sum() < (needed := max(FEWEST_EVENTS, _EVENTS_A_TERM * (design.shape[1] + 1))):
        fewer = f", or give fewer {option('covariates')}" if columns else ""
        raise InputError(
            f"The training group has {count(len(order), 'patient')} with {count(events.sum(), 'event')}, and the Cox "
            f"filter needs {needed} events. Widen {option('train_where')}{fewer}."
        )
    middle = outcome.in_words(float(np.median(outcome.time[order])))
    notes.append(Note("follow-up", f"Half of the training patients were followed to {middle} or beyond."))
    return TrainingGroup(rows[order], outcome.time[order].astype(float), events, design, outcome.time_unit)
