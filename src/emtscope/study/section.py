"""What a section of a study declares, and what it starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from emtscope.atlas.model import Atlas
from emtscope.clinical.outcome.read import Outcome
from emtscope.cohort.model import Dataset
from emtscope.pairs.signature import Signature
from emtscope.report.result import Result
from emtscope.scores.method import ScoreMethod
from emtscope.scores.score import Scores


@dataclass(frozen=True, kw_only=True)
class StudyInputs:
    """A scored cohort, with all else that was given. Every series has a row for each sample."""

    cohort: Dataset
    scores: Scores
    described: np.ndarray
    """Marks the samples that the findings describe: the tumours, without normal tissue."""
    stroma: pd.Series | None
    """The stromal score of bulk tumours, or the purity that was given in its place."""
    is_purity: bool
    groups: pd.Series | None
    control: str | None
    patients: pd.Series | None
    """Whose each sample of the groups is. For single cells, their patient or else their sample; None if unknown."""
    outcome: Outcome | None
    covariates: list[pd.Series]
    horizon: float | None
    max_time: float | None
    """Where figures of survival curves end."""
    sets: dict[str, list[str]] | None
    atlas: Atlas | None
    signature: Signature | None
    seed: int

    @cached_property
    def testable(self) -> dict[str, ScoreMethod]:
        """The scores that may be related to groups and outcome."""
        scores = self.scores
        return {name: scores.methods[name] for name in scores.available if not scores.scored[name].unfit_for_tests}

    @cached_property
    def main(self) -> dict[str, ScoreMethod]:
        """Those of them that suit the sample type, which the findings are about."""
        return {name: self.testable[name] for name in self.scores.main if name in self.testable}

    @property
    def cell_lines(self) -> Dataset | None:
        """The cohort, if it is of bulk samples of cell lines."""
        return self.cohort if self.scores.sample_type == "cell-line" and not self.cohort.facts.single_cell else None


@dataclass(frozen=True)
class StudySection:
    """One analysis of a study, whose result is ``study.sections[name]``."""

    name: str
    needs: Sequence[str]
    """The attributes of ``StudyInputs`` without which it does not run."""
    run: Callable[..., Result]
    """Takes the ``StudyInputs``, then each that it needs. An ``EmtscopeError`` costs the study only this section."""
    if_skipped: str
    """Starts the note that says why it did not run."""
