"""Relate EMT classes and scores to survival."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import NotComputableError
from emtscope.core.wording import count
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.regression import cox_model
from emtscope.scores.mu.model import CLASSES
from emtscope.scores.score import LABELS

FEWEST_IN_CLASS = 10
ALONE, COVARIATES, STROMA, BOTH = "alone", "covariates", "stroma", "covariates + stroma"
_TERTILES = ("low", "middle", "high")


@dataclass(frozen=True)
class Prognosis:
    """Survival by class, or by tertile, and Cox models of each score.

    ``cox`` has a row for each term of each ``model`` (what was adjusted for) of each ``score``. A score's own term
    bears its name, and its hazard ratio is per standard deviation, ``sd``.
    """

    outcome: Outcome
    curves: Curves | None
    why_these_curves: str
    cox: pd.DataFrame
    covariates: tuple[str, ...]
    notes: tuple[str, ...]

    def ratios(self, score: str) -> pd.DataFrame:
        """Give the score's own row of each model."""
        return self.cox[(self.cox["score"] == score) & (self.cox["term"] == score)].set_index("model")


def relate_to_survival(
    outcome: Outcome,
    scores: pd.DataFrame,
    names: Sequence[str],
    covariates: Sequence[pd.Series],
    stroma: pd.Series | None,
) -> Prognosis:
    """Analyse the scores called ``names``, the first of which is cut into tertiles if classes cannot be compared."""
    scores, covariates = scores[outcome.used], [column[outcome.used] for column in covariates]
    adjustments: dict[str, list[pd.Series]] = {ALONE: []} | ({COVARIATES: covariates} if covariates else {})
    if stroma is not None:
        adjustments[STROMA] = [stroma[outcome.used]]
        if covariates and all(column.name != stroma.name for column in covariates):
            adjustments[BOTH] = [*covariates, stroma[outcome.used]]
    group, why = _classes(scores["call"])
    if group is None and names:
        group = _tertiles(scores[names[0]])
        why += (
            f" Tertiles of {LABELS[names[0]]} are shown instead."
            if group is not None
            else " The scores vary too little for tertiles."
        )

    exposures = [scores[name] for name in names if scores[name].std() > 0]
    tables, notes = (
        [],
        [f"{LABELS[name]} does not vary among the patients." for name in names if not scores[name].std() > 0],
    )
    for exposure in exposures + ([] if group is None else [group]):
        sd = np.nan if exposure is group else exposure.std()
        for model, others in adjustments.items():
            try:
                fit = cox_model(outcome, [exposure if exposure is group else exposure / sd, *others])
            except NotComputableError as error:
                notes.append(f"No Cox model ({model}): {error}.")
                continue
            proportional = fit.terms["variable"].map(fit.proportional_hazards.set_index("term")["p"])
            extra = {
                "score": exposure.name,
                "model": model,
                "n": int(fit.summary["n"]),
                "events": int(fit.summary["events"]),
            }
            own = fit.terms["variable"] == exposure.name
            tables.append(
                fit.terms.assign(
                    **extra, sd=np.where(own, sd, np.nan), concordance=fit.summary["concordance"], ph_p=proportional
                )
            )
            # Patients outside the compared classes are accounted for with the curves.
            notes += [note for note in fit.notes if exposure is not group or "leaves out" not in note]
    cox = (
        pd.concat(tables, ignore_index=True)
        if tables
        else pd.DataFrame(columns=["term", "coef", "se", "hr", "lower", "upper", "p", "score", "model"])
    )
    curves = None if group is None else compare_curves(outcome, group)
    return Prognosis(
        outcome,
        curves,
        why.strip(),
        cox,
        tuple(str(column.name) for column in covariates),
        tuple(dict.fromkeys([*notes, *(curves.notes if curves else ())])),
    )


def _classes(calls: pd.Series) -> tuple[pd.Series | None, str]:
    sizes = calls.value_counts().reindex(CLASSES, fill_value=0)
    large = sizes.index[sizes >= FEWEST_IN_CLASS]
    if not sizes.any():
        return None, "There are no EMT classes to compare."
    if len(large) < 2:
        tally = ", ".join(f"{n:,} {name}" for name, n in sizes.items())
        return None, f"The EMT classes are too small to compare ({tally}; two need {FEWEST_IN_CLASS} patients each)."
    small = " ".join(
        f"Class {name} is too small to compare ({count(n, 'patient')})." for name, n in sizes.drop(large).items() if n
    )
    return calls.where(calls.isin(large)).astype(pd.CategoricalDtype(large)).rename("EMT class"), small


def _tertiles(values: pd.Series) -> pd.Series | None:
    """Cut at the tertiles, keeping tied values together."""
    if values.nunique() < 2:
        return None
    code = np.searchsorted(values.quantile([1 / 3, 2 / 3]).to_numpy(), values.to_numpy())
    group = pd.Series(pd.Categorical.from_codes(np.where(values.isna(), -1, code), _TERTILES), values.index)
    return (
        group.cat.remove_unused_categories().rename(f"{LABELS[str(values.name)]} tertile")
        if group.nunique() > 1
        else None
    )
