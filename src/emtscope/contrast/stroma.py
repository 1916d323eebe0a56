"""Whether two groups of bulk tumours differ in stroma, and how many of the differing genes may only follow it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.cohort.model import Cohort
from emtscope.contrast.design import Design
from emtscope.contrast.expression.genes import Genes
from emtscope.contrast.expression.linear import fit_linear, two_sided
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import shorten
from emtscope.outcomes.groups import GroupComparison, compare_groups
from emtscope.report.parts import SIGNIFICANT
from emtscope.scores.compute import compute
from emtscope.scores.stroma import STROMA

_NOTABLE_SDS = 0.2


@dataclass(frozen=True)
class StromalDifference:
    """The stromal score of the compared samples, and its difference under the model of the genes.

    Attributes
    ----------
    groups
        Each patient's stromal score in ``values``, and their ``summary``.
    in_sds, p
        The case group's excess in standard deviations of the score, given any covariates and pairs, and its t-test.
    adjusted
        Whether the covariates already account for the score, which leaves no difference.
    halved
        The share of the genes at q < 0.05 that lose over half of their fold change once it is a covariate too.
    """

    groups: GroupComparison
    in_sds: float
    p: float
    adjusted: bool
    halved: float

    @property
    def differs(self) -> bool:
        """Whether the difference is both clear and large enough to matter."""
        return self.p < SIGNIFICANT and abs(self.in_sds) >= _NOTABLE_SDS


def stromal_difference(cohort: Cohort, design: Design, genes: Genes, notes: list[Note]) -> StromalDifference | None:
    """Test the stromal score as if it were a gene; None where the data give no score."""
    score = np.broadcast_to(compute(cohort, []).stroma, len(design.in_case))
    if not np.isfinite(score).all() or not np.ptp(score):
        return None
    standard = (score - score.mean()) / score.std(ddof=1)
    fit = fit_linear(standard[None], design.predictors, design.blocks)
    side = pd.Series(pd.Categorical.from_codes(design.in_case.astype(int), [design.baseline, design.case]))
    groups = compare_groups(pd.DataFrame({STROMA: score}), side.rename(design.by), pd.Series(design.patients))
    # The figure would otherwise carry a second test, which ignores the covariates.
    groups = replace(groups, tests=groups.tests.head(0), labels={STROMA: "Stromal score"})
    if fit.variance[0] < 1e-4:
        return StromalDifference(groups, 0.0, np.nan, True, np.nan)
    p = two_sided(fit.effect / np.sqrt(fit.variance * fit.unscaled_variance), fit.df)[0]
    found, halved = genes.logged[(genes.table["q"] < SIGNIFICANT).to_numpy()], np.nan
    if len(found) and fit.df[0] > 1:
        models = (design.predictors, np.column_stack([standard, design.predictors]))
        before, after = (fit_linear(found, predictors, design.blocks).effect for predictors in models)
        halved = float((after * np.sign(before) < np.abs(before) / 2).mean())
    result = StromalDifference(groups, float(fit.effect[0]), float(p), False, halved)
    if result.differs:
        told = (
            f"The {shorten(design.case if result.in_sds > 0 else design.baseline)} group expresses more fibroblast "
            "genes. In bulk tumours that means more stroma, so a gene or set that differs may not reflect the cancer "
            f"cells. Check it with {option('covariates', STROMA)}."
        )
        notes.append(caution("groups-differ-in-stroma", told))
    return result
