"""A Cox model of its own for each of many scores or markers."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.design import is_factor
from emtscope.clinical.outcome.read import Outcome
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.progress import advance
from emtscope.core.wording import listing
from emtscope.outcomes.regression import TERM_COLUMNS, CoxModel, cox_model


def cox_per_column(
    outcome: Outcome,
    columns: pd.DataFrame,
    models: Mapping[str, Sequence[pd.Series]],
    notes: list[Note],
    *,
    per_unit: Collection[str] = (),
    diagnostics: bool = False,
) -> pd.DataFrame:
    """Fit each column with the covariates of each of the named ``models``. All have a value a used patient.

    The table has the ``terms`` of every model that can be fitted, then ``column model n events sd``. A number's own
    hazard ratio is per standard deviation, ``sd``, unless it is named in ``per_unit``. ``diagnostics`` adds
    ``concordance`` and ``ph_p``, the test of proportional hazards, and takes several times as long.

    A covariate with a column's name is taken to be that column, and is left out of its models.
    """
    rows, found = list[tuple[object, ...]](), list[Note]()
    constant, unfitted = [], defaultdict(list)
    for done, (name, values) in enumerate(columns.items(), 1):
        advance("Fitting Cox models", done, columns.shape[1])
        if values.nunique() < 2:
            constant.append(name)
            continue
        sd = np.nan if is_factor(values) or name in per_unit else values.std()
        scaled = values if np.isnan(sd) else values / sd
        for model, covariates in models.items():
            others = [covariate for covariate in covariates if covariate.name != name]
            if covariates and not others:
                continue
            try:
                cox = cox_model(outcome, [scaled, *others])
            except NotComputableError as error:
                unfitted[f"({model}): {error}"].append(name)
                continue
            found += cox.notes
            size, checks = (len(cox.time), int(cox.event.sum())), _diagnostics(cox) if diagnostics else {}
            rows += [
                (*row, name, model, *size, sd if term.variable == name else np.nan, *checks.get(term.variable, ()))
                for row, term in zip(cox.term_rows(), cox.design.terms, strict=True)
            ]
    if constant:
        notes.append(Note("constant", f"No hazard ratio for {listing(constant)}: the same in all patients."))
    notes += [caution("no-cox-model", f"No Cox model of {listing(names)} {why}.") for why, names in unfitted.items()]
    notes += dict.fromkeys(found)
    added = ["column", "model", "n", "events", "sd", *(["concordance", "ph_p"] if diagnostics else [])]
    return pd.DataFrame(rows, columns=[*TERM_COLUMNS, *added])


def _diagnostics(cox: CoxModel) -> dict[str, tuple[float, float]]:
    p = dict(cox.proportional_hazards[["term", "p"]].to_numpy())
    return {term.variable: (cox.concordance.c, p.get(term.variable, np.nan)) for term in cox.design.terms}
