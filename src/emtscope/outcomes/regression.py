"""Cox models of named variables: factors become contrasts, and what cannot be estimated is withheld."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from emtscope.clinical.design import DesignMatrix, complete_rows, design_matrix, held_levels, is_factor
from emtscope.clinical.outcome.read import Outcome
from emtscope.core.choices import Ties, TimeTransform
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.stats.concordance import Concordance, concordance
from emtscope.stats.cox import CoxFit, fit_cox, hazard_ratios
from emtscope.stats.proportional_hazards import proportional_hazards

MISSING_VALUES, FEW_EVENTS = "cox-missing-values", "few-events"
TERM_COLUMNS = ("term", "coef", "se", "hr", "lower", "upper", "p", "variable", "reference", "note")
_MOST_TERMS = 200
_FEW_EVENTS_A_TERM = 5


@dataclass(frozen=True, repr=False)
class CoxModel:
    """A Cox model of complete cases. Each table is made when it is first read."""

    time: np.ndarray
    event: np.ndarray
    strata: np.ndarray | None
    design: DesignMatrix
    fit: CoxFit
    ties: Ties
    transform: TimeTransform
    withheld: list[str | None]
    """Why each term has no hazard ratio."""
    notes: tuple[Note, ...]

    def __repr__(self) -> str:
        return f"<CoxModel of {count(len(self.time), 'patient')}; see terms, summary and proportional_hazards>"

    @property
    def df(self) -> int:
        """The number of terms that add something to the others."""
        return int((~self.fit.aliased).sum())

    def term_rows(self) -> list[tuple[object, ...]]:
        """Give the rows of ``terms``, for callers that gather many models in one table."""
        coef, se = self.fit.coef, self.fit.se
        estimates = zip(coef, se, *hazard_ratios(coef, se), 2 * ndtr(-np.abs(coef / se)), strict=True)
        return [
            (term.name, *numbers, term.variable, term.reference, why)
            for term, numbers, why in zip(self.design.terms, estimates, self.withheld, strict=True)
        ]

    @cached_property
    def terms(self) -> pd.DataFrame:
        """``term coef se hr lower upper p variable reference note``; a factor's level is named ``variable=level``."""
        return pd.DataFrame(self.term_rows(), columns=TERM_COLUMNS)

    @cached_property
    def concordance(self) -> Concordance:
        """Harrell's C of the fitted risks."""
        return concordance(self.time, self.event, self.fit.risk, self.strata)

    @cached_property
    def summary(self) -> pd.Series:
        """Patients, events, log-likelihoods, the likelihood-ratio, Wald and score tests, and the concordance."""
        fit, c, lr_chisq = self.fit, self.concordance, 2 * (self.fit.loglik - self.fit.loglik_null)
        summary = {
            "n": len(self.time), "events": self.event.sum(), "df": self.df, "loglik_null": fit.loglik_null,
            "loglik": fit.loglik, "lr_chisq": lr_chisq, "lr_p": chdtrc(self.df, max(lr_chisq, 0)),
            "wald_chisq": fit.wald_chisq, "score_chisq": fit.score_chisq, "concordance": c.c, "concordance_se": c.se,
            "tied_pair_share": c.tied / max(c.concordant + c.discordant + c.tied, 1),
        }  # fmt: skip
        return pd.Series(summary, dtype=float)

    def likelihood_ratio(self, variables: Collection[str]) -> tuple[float, float, float]:
        """Test some variables together, against the model without them: chi-squared, its degrees of freedom, and p."""
        others = [term.variable not in variables for term in self.design.terms]
        loglik, df = self.fit.loglik_null, self.df
        if any(others):
            without = fit_cox(self.time, self.event, self.design.x[:, others], strata=self.strata, ties=self.ties)
            loglik, df = without.loglik, df - int((~without.aliased).sum())
        chisq = max(2 * (self.fit.loglik - loglik), 0)
        return (chisq, df, chdtrc(df, chisq)) if df else (np.nan, np.nan, np.nan)

    @cached_property
    def proportional_hazards(self) -> pd.DataFrame:
        """The score test for each variable, and for all together."""
        return proportional_hazards(self.fit, self.design.positions(), transform=self.transform)


def cox_model(
    outcome: Outcome,
    variables: Sequence[pd.Series],
    *,
    strata: pd.Series | None = None,
    reference: Mapping[str, str] | None = None,
    ties: Ties = "efron",
    transform: TimeTransform = "km",
) -> CoxModel:
    """Fit numbers and categories, a value a used patient. ``reference`` names a factor's reference level."""
    rows, gaps = complete_rows([*variables, *([] if strata is None else [strata])])
    time, event, notes = outcome.time[rows], outcome.event[rows], []
    if not event.any():
        raise NotComputableError(f"no patient with an event has every covariate; missing are {gaps}")
    if gaps:
        left_out = count(len(outcome.time) - len(rows), "patient")
        notes.append(Note(MISSING_VALUES, f"The Cox model leaves out {left_out} with missing values: {gaps}."))
    design = _design(variables, rows, event, reference or {})
    if len(design.terms) > _MOST_TERMS or len(design.terms) >= len(rows):
        raise NotComputableError(f"{count(len(design.terms), 'term')} are too many for {count(len(rows), 'patient')}")
    layers = None if strata is None else strata.array.codes[rows]
    fit = fit_cox(time, event, design.x, strata=layers, ties=ties)
    withheld = _why_withheld(design, event > 0, fit, notes)
    if (events := int(event.sum())) < _FEW_EVENTS_A_TERM * (df := int((~fit.aliased).sum())):
        few = f"With {count(events, 'event')} for {count(df, 'term')}, the Cox estimates are unstable."
        notes.append(caution(FEW_EVENTS, few))
    return CoxModel(time, event, layers, design, fit, ties, transform, withheld, tuple(notes))


def _design(
    variables: Sequence[pd.Series], rows: np.ndarray, event: np.ndarray, stated: Mapping[str, str]
) -> DesignMatrix:
    """Take the ``stated`` reference levels, or else the first with events: against none, all would be infinite."""
    reference = {}
    for factor in filter(is_factor, variables):
        name = str(factor.name)
        reference[name] = stated.get(name) or held_levels(factor, rows[event > 0])[0]
        if name in stated and len(levels := held_levels(factor, rows)) > 1 and stated[name] not in levels:
            raise InputError(
                f"No patient in the model has {shorten(name)}={shorten(stated[name])}. Choose another "
                f"{option('reference')}."
            )
    return design_matrix(variables, rows, reference)


def _why_withheld(design: DesignMatrix, event: np.ndarray, fit: CoxFit, notes: list[Note]) -> list[str | None]:
    reasons, terms_by_reason = list[str | None]([None] * len(design.terms)), defaultdict(list)
    for column in np.flatnonzero(fit.aliased | fit.diverges):
        term = design.terms[column]
        if fit.aliased[column]:
            why = "it is constant, or fixed by the other terms"
        elif term.level is not None and design.x[event][:, design.positions()[term.variable]].any(axis=1).all():
            why = "the reference group has no events, so the estimate is infinite"
        elif term.level is not None and not design.x[event, column].any():
            why = "the group has no events, so the estimate is infinite"
        else:
            why = "it separates the events, so the estimate is infinite"
        reasons[column] = why
        terms_by_reason[why].append(term.name)
    notes += [
        caution("no-hazard-ratio", f"No hazard ratio for {listing(terms)}: {why}.")
        for why, terms in terms_by_reason.items()
    ]
    return reasons
