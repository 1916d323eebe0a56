"""Cox models of named covariates: factors become contrasts, and what cannot be estimated is withheld."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.choices import Ties, TimeTransform
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.wording import count, listing, shorten
from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_cox
from emtscope.stats.normal import Z_95
from emtscope.stats.proportional_hazards import proportional_hazards

_MOST_TERMS = 200
_FEW_EVENTS_A_TERM = 5


@dataclass(frozen=True)
class CoxModel:
    """A Cox model of complete cases.

    Attributes
    ----------
    terms
        ``term coef se hr lower upper p variable reference note``; a level of a factor is named ``variable=level``.
    summary
        Patients, events, log-likelihoods, the likelihood-ratio, Wald and score tests, and the concordance.
    proportional_hazards
        The score test for each variable, and for all together.
    """

    terms: pd.DataFrame
    summary: pd.Series
    proportional_hazards: pd.DataFrame
    ties: Ties
    notes: tuple[str, ...]


def cox_model(
    outcome: Outcome,
    covariates: Sequence[pd.Series],
    *,
    strata: pd.Series | None = None,
    reference: Mapping[str, str] | None = None,
    ties: Ties = "efron",
    transform: TimeTransform = "km",
) -> CoxModel:
    """Fit numbers and categories, a value a used patient. ``reference`` names a factor's reference level."""
    needed = [*covariates, *([] if strata is None else [strata])]
    complete = np.logical_and.reduce([column.notna().to_numpy() for column in needed])
    gaps = listing((f"{column.name} ({column.isna().sum():,})" for column in needed if column.isna().any()), 8)
    time, event = outcome.time[complete], outcome.event[complete]
    if not event.any():
        raise NotComputableError(f"no patient with an event has every covariate; missing are {gaps}")
    notes = []
    if gaps:
        notes.append(f"The Cox model leaves out {count((~complete).sum(), 'patient')} with missing values: {gaps}.")

    designs = [design(column[complete], event, (reference or {}).get(str(column.name))) for column in covariates]
    terms = pd.concat([rows for rows, _ in designs], ignore_index=True)
    if len(terms) > _MOST_TERMS or len(terms) >= len(time):
        raise NotComputableError(f"{count(len(terms), 'term')} are too many for {count(len(time), 'patient')}")
    layer = None if strata is None else strata[complete].cat.codes.to_numpy(int)
    fit = fit_cox(time, event, np.hstack([x for _, x in designs]), strata=layer, ties=ties)

    terms["note"] = np.select(
        [fit.aliased, fit.diverges & (terms["note"] != ""), fit.diverges],
        [
            "it is constant, or fixed by the other terms",
            terms["note"],
            "it separates the events, so the estimate is infinite",
        ],
        "",
    )
    for why, rows in terms[terms["note"] != ""].groupby("note", sort=False):
        notes.append(f"No hazard ratio for {listing(rows['term'])}: {why}.")
    df = int((~fit.aliased).sum())
    if event.sum() < _FEW_EVENTS_A_TERM * df:
        notes.append(
            f"With {count(int(event.sum()), 'event')} for {count(df, 'term')}, the Cox estimates are unstable."
        )
    with np.errstate(over="ignore"):
        hr, lower, upper = (np.exp(fit.coef + side * Z_95 * fit.se) for side in (0, -1, 1))
    estimates = {"coef": fit.coef, "se": fit.se, "hr": hr, "lower": lower, "upper": upper}
    terms = terms.assign(
        **estimates, p=2 * ndtr(-np.abs(fit.coef / fit.se)), note=terms["note"].where(terms["note"] != "")
    )

    lr_chisq, c = 2 * (fit.loglik - fit.loglik_null), concordance(time, event, fit.risk, layer)
    summary = {
        "n": len(time), "events": event.sum(), "df": df, "loglik_null": fit.loglik_null, "loglik": fit.loglik,
        "lr_chisq": lr_chisq, "lr_p": chdtrc(df, max(lr_chisq, 0)), "wald_chisq": fit.wald_chisq,
        "score_chisq": fit.score_chisq, "concordance": c.c, "concordance_se": c.se,
        "tied_pair_share": c.tied / max(c.concordant + c.discordant + c.tied, 1),
    }  # fmt: skip
    columns = {str(name): rows.index.to_numpy() for name, rows in terms.groupby("variable", sort=False)}
    return CoxModel(
        terms[["term", *estimates, "p", "variable", "reference", "note"]],
        pd.Series(summary, dtype=float),
        proportional_hazards(fit, columns, transform=transform),
        ties,
        tuple(notes),
    )


def design(column: pd.Series, event: np.ndarray, reference: str | None) -> tuple[pd.DataFrame, np.ndarray]:
    """Give a variable's terms and their columns: itself, or a contrast for each level but the reference."""
    name = str(column.name)
    factor = isinstance(column.dtype, pd.CategoricalDtype)
    if not factor or column.nunique() < 2:
        values = np.zeros(len(column)) if factor else column.to_numpy(float)
        return pd.DataFrame([{"term": name, "variable": name, "reference": None, "note": ""}]), values[:, None]
    events = pd.Series(event).groupby(column.array, observed=True).sum()
    if reference is None:
        # Against a level without events, every other level would be infinite.
        reference = events.index[np.argmax(events.to_numpy() > 0)]
    elif reference not in events.index:
        raise InputError(
            f"No patient in the model has {shorten(name)}={shorten(reference)}. Choose another --reference."
        )
    others = [level for level in events.index if level != reference]
    eventless = [
        "the reference group has no events"
        if not events[reference]
        else "the group has no events"
        if not events[level]
        else ""
        for level in others
    ]
    rows = {
        "term": [f"{name}={level}" for level in others],
        "variable": name,
        "reference": reference,
        "note": [why and f"{why}, so the estimate is infinite" for why in eventless],
    }
    return pd.DataFrame(rows), np.column_stack([(column == level).to_numpy(float) for level in others])
