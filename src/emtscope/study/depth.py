"""Whether sequencing depth could be what moves a score between groups of cells."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.core.wording import capital
from emtscope.scores.method import ScoreMethod
from emtscope.study.section import StudyInputs

# Halving the depth moves KS by a tenth of the way from E to M, and good replicates detect far less.
_ALIKE = 1.1


class DepthDoubt(NamedTuple):
    """The ``scores`` whose change must not be called EMT, and ``what`` depth does."""

    scores: tuple[str, ...] = ()
    what: str = ""

    def answer(self, name: str, seen: str) -> str:
        """Answer a question about one of them, with what is ``seen`` of it."""
        return f"That cannot be told from {name}, which follows sequencing depth: {seen}, but depth {self.what}."

    def remark(self, methods: Mapping[str, ScoreMethod]) -> str:
        """Give a sentence for each of the ``methods`` that is among them."""
        labels = [method.label for name, method in methods.items() if name in self.scores]
        return " ".join(f"{capital(label)} follows sequencing depth, which {self.what}." for label in labels)


def depth_doubt(inputs: StudyInputs, part: pd.Series, parts: str) -> DepthDoubt:
    """Compare the typical depth of the cells in each ``part``; a cell without one is left out."""
    scores = tuple(name for name, method in inputs.testable.items() if method.follows_depth)
    if not scores or not inputs.cohort.facts.single_cell:
        return DepthDoubt()
    if (states := inputs.scores.cells) is None:
        return DepthDoubt(scores, "cannot be read from these values")
    logged = np.log(states.table["depth"].clip(lower=1)).groupby(part.reset_index(drop=True), observed=True).mean()
    fold = np.exp(logged.max() - logged.min())
    return DepthDoubt(scores, f"differs {fold:.1f}-fold between the {parts}") if fold >= _ALIKE else DepthDoubt()
