"""A fitted gene-pair signature with the evidence about it."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from emtscope.core.errors import InputError
from emtscope.pairs.signature import Signature
from emtscope.pairs.table import with_signature
from emtscope.report.result import SampleResult


@dataclass(frozen=True)
class PairFit(
    SampleResult,
    command="pairs-fit",
    title="A gene-pair signature",
    presenter="emtscope.pairs.fitting.report:fit_report",
):
    """The result of ``fit_pairs``: a signature and the evidence about it.

    Attributes
    ----------
    signature
        The pairs and their threshold. If no pair is left it is None, and only ``steps`` and ``screen`` have rows.
    steps
        ``step cohort n``: the samples, genes and pairs at each step; cohorts count from 1, and 0 is all together.
    screen
        Each screened pair with its Fisher tests and its Cox fit, and whether it was ``selected``; or, by outcome, each
        chosen pair with its ``z``.
    performance
        ``statistic estimate lower upper``, the cross-validated and shuffled figures first.
    cross_validation, shuffles, thresholds
        A row for each repeat (by outcome: each cohort or fold that was held out), shuffle and possible threshold.
    risk
        The first cohort's ``votes`` and ``risk``, and whether each sample was used in ``training`` or ``screened``.
        By outcome it has every training patient, with the ``cohort``.
    left_out
        By stage, from a table of cohorts: the C in each cohort of the votes of a signature made from the others.
    settings, seed
        The levels and rules that were used, and the seed of the folds and shuffles.
    """

    signature: Signature | None
    steps: pd.DataFrame
    screen: pd.DataFrame
    settings: dict[str, Any]
    seed: int
    performance: pd.DataFrame = field(default_factory=pd.DataFrame)
    cross_validation: pd.DataFrame = field(default_factory=pd.DataFrame)
    shuffles: pd.DataFrame = field(default_factory=pd.DataFrame)
    thresholds: pd.DataFrame = field(default_factory=pd.DataFrame)
    risk: pd.DataFrame = field(default_factory=pd.DataFrame)
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def pairs(self) -> pd.DataFrame:
        """``high low`` of the signature. Unchanged, it gives the same calls as the signature."""
        pairs = self.screen.loc[self.screen["selected"], ["high", "low"]].reset_index(drop=True)
        return pairs if self.signature is None else with_signature(pairs, self.signature)

    @property
    def by_sample(self) -> pd.DataFrame:
        """The table ``risk``."""
        return require_pairs(self).risk


def require_pairs(fit: PairFit) -> PairFit:
    """Refuse a fit that found no signature."""
    if fit.signature is None:
        raise InputError("No pair was left, so there is nothing to show. The result's summary says why.")
    return fit
