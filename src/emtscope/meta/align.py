"""Make a marker mean the same in every cohort: one source, one scale, and one reference level."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from emtscope.clinical.columns import level_key
from emtscope.clinical.design import is_factor
from emtscope.core.wording import listing, shorten
from emtscope.meta.markers import Markers, score_of

Source = Literal["clinical", "score", "expression"]
PER_SD = "SD"
NO_EVENTS = "no patient has an event"


@dataclass(frozen=True)
class Marker:
    """One marker in all cohorts. Its ``terms`` are its name, or 'name=level' for each level but the reference."""

    name: str
    source: Source
    terms: list[str]
    per: str
    """'SD', or what a level is compared with."""
    values: dict[str, np.ndarray | str]
    """By cohort: patients by terms, or why there are none."""


def aligned(written: str, cohorts: Mapping[str, Markers]) -> Marker:
    """Take the marker from the clinical data if any cohort has it there, and otherwise from the expression."""
    clinical = any(written in one.clinical for one in cohorts.values())
    found = {cohort: _column(written, one, clinical=clinical) for cohort, one in cohorts.items()}
    columns = {cohort: column for cohort, column in found.items() if not isinstance(column, str)}
    values: dict[str, np.ndarray | str] = {cohort: why for cohort, why in found.items() if isinstance(why, str)}
    method = score_of(written)
    source: Source = "clinical" if clinical else "score" if method else "expression"
    name = written if method is None else next((str(one.name) for one in columns.values()), method.signed_name)
    factors = {cohort: column for cohort, column in columns.items() if is_factor(column)}
    if 2 * len(factors) > len(columns):
        values |= dict.fromkeys(columns, "it holds numbers here, and categories in the other cohorts")
        terms, per = _against_one_reference(name, factors, values)
        return Marker(name, source, terms, per, values)
    numbers = {cohort: column.to_numpy(float) for cohort, column in columns.items() if cohort not in factors}
    values |= dict.fromkeys(factors, "it holds categories here, and numbers in the other cohorts")
    values |= {cohort: column[:, None] for cohort, column in numbers.items()}
    binary = clinical and all(np.isin(one[np.isfinite(one)], (0, 1)).all() for one in numbers.values())
    return Marker(name, source, [name], "1 against 0" if binary else PER_SD, values)


def _column(written: str, cohort: Markers, *, clinical: bool) -> pd.Series | str:
    if cohort.outcome is None:
        return NO_EVENTS
    if written in cohort.clinical:
        return cohort.clinical[written]
    computed = cohort.computed[written]
    if clinical and not isinstance(computed, str):
        return f"it has no column '{shorten(written)}', as other cohorts do; for a gene, write gene({shorten(written)})"
    return computed


def _against_one_reference(
    name: str, factors: Mapping[str, pd.Series], values: dict[str, np.ndarray | str]
) -> tuple[list[str], str]:
    """The reference is the first of the levels that most cohorts have. Letter case does not tell levels apart."""
    held = {
        cohort: {level_key(level): level for level in factor.cat.remove_unused_categories().cat.categories}
        for cohort, factor in factors.items()
    }
    by_size = sorted(held.values(), key=len, reverse=True)
    times = Counter(key for levels in by_size for key in levels)
    spelt = {key: level for levels in reversed(by_size) for key, level in levels.items()}
    if len(times) < 2:
        values |= dict.fromkeys(factors, "it is the same in all patients")
        return [name], ""
    reference = max(times, key=times.__getitem__)
    others = [key for key in times if key != reference]
    for cohort, factor in factors.items():
        if reference in (own := held[cohort]):
            levels = np.column_stack([factor == own[key] if key in own else np.zeros(len(factor)) for key in others])
            values[cohort] = np.where(factor.isna().to_numpy()[:, None], np.nan, levels)
        else:
            values[cohort] = f"it has {listing(own.values())}, but not the reference level {shorten(spelt[reference])}"
    return [f"{name}={spelt[key]}" for key in others], f"against {spelt[reference]}"
