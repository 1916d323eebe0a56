"""What a section of a study declares, and what it starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from emtscope.clinical.course import Course
from emtscope.clinical.outcome.read import Outcome
from emtscope.cohort.model import Cohort, Dataset
from emtscope.core.notes import Note
from emtscope.outcomes.manuscript.tables import Requested
from emtscope.pairs.signature import Signature
from emtscope.pathways.choices import Method
from emtscope.pathways.scores import PathwayScores, score_pathways
from emtscope.report.result import Result
from emtscope.scores.cancer.spread import Spread, cancer_spread
from emtscope.scores.method import ScoreMethod
from emtscope.scores.score import Scores
from emtscope.study.lead import LeadGroups, divide
from emtscope.study.stromal_content import StromalContent
from emtscope.study.tissues import several_tissues

if TYPE_CHECKING:
    from emtscope.atlas.model import Atlas

_FEWEST_FOR_GSVA = 10


@dataclass(frozen=True, kw_only=True)
class StudyInputs:
    """A scored cohort, with all else that was given. Every series has a row for each sample."""

    cohort: Dataset
    scores: Scores
    described: np.ndarray
    """Marks the samples that the findings describe: the tumours, without normal tissue."""
    stroma: StromalContent | None
    """Of bulk tumours."""
    groups: pd.Series | None
    control: str | None
    patients: pd.Series | None
    """Whose each sample of the groups is. For single cells, their patient or else their sample; None if unknown."""
    course: Course | None
    replicate: pd.Series | None
    outcome: Outcome | None
    covariates: list[pd.Series]
    horizon: float | None
    max_time: float | None
    """Where figures of survival curves end."""
    requested: Requested | None
    """What the tables of a manuscript are to show, if there is an outcome."""
    sets: dict[str, list[str]] | None
    atlas: "Atlas | None"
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
    def lead(self) -> ScoreMethod | None:
        """The first of those, which the answers are about."""
        return next(iter(self.main.values()), None)

    @property
    def analysed(self) -> np.ndarray:
        """Marks the patients of the survival analysis, or without one the described samples."""
        return self.described if self.outcome is None else self.outcome.used

    @cached_property
    def lead_spread(self) -> Spread | None:
        """How far those differ in the lead score beside its uncertainty, if it states one."""
        of_cancer_cells = self.lead is not None and self.lead.of_cancer_cells
        return cancer_spread(self.scores.table[self.analysed]) if of_cancer_cells else None

    @cached_property
    def tissues(self) -> Note | None:
        """The caution, if the lead score is one that holds within a tissue and the tumours seem to be of several."""
        if self.lead is None or not self.lead.of_cancer_cells or not isinstance(self.cohort, Cohort):
            return None
        return several_tissues(self.cohort, self.described)

    @cached_property
    def divided(self) -> LeadGroups:
        """The classes or tertiles of the lead score among those, and how they were made."""
        if self.lead is None or self.cohort.facts.single_cell:
            return LeadGroups(None, "")
        return divide(self.lead, self.scores.table, self.analysed)

    @property
    def lead_groups(self) -> pd.Series | None:
        """Each sample's class or tertile."""
        return self.divided.groups

    @cached_property
    def set_scores(self) -> PathwayScores:
        """The gene sets, scored by GSVA, by singscore in a handful of samples, or as cells need."""
        facts = self.cohort.facts
        enough = len(self.cohort.samples) >= _FEWEST_FOR_GSVA or facts.centred
        method: Method = "seen" if facts.single_cell else "gsva" if enough else "singscore"
        return score_pathways(self.cohort, self.sets or {}, method=method)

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
