"""The groups into which the lead score of a study divides its samples."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.clinical.derived import LEVEL_LABELS, at_quantiles
from emtscope.core.wording import all_of, count
from emtscope.scores.method import ScoreMethod
from emtscope.scores.mu.model import CLASSES

_FEWEST_IN_CLASS = 10


class LeadGroups(NamedTuple):
    """Each sample's group, or None if there are no two; and how they were made."""

    groups: pd.Series | None
    how: str


def divide(lead: ScoreMethod, table: pd.DataFrame, among: np.ndarray) -> LeadGroups:
    """Divide the marked rows of a table of scores into the score's classes if two are large enough, else tertiles."""
    why = ""
    if lead.class_borders:
        classes, why = _classes(table["call"].where(among))
        if classes is not None:
            return LeadGroups(classes, why)
    tertiles, how = _tertiles(lead, table, among)
    return LeadGroups(tertiles, f"{why} {how}".strip())


def _classes(calls: pd.Series) -> LeadGroups:
    sizes = calls.value_counts().reindex(CLASSES, fill_value=0)
    large = sizes.index[sizes >= _FEWEST_IN_CLASS]
    if len(large) < 2:
        tally = ", ".join(f"{n:,} {name}" for name, n in sizes.items())
        return LeadGroups(
            None, f"The EMT classes are too small to compare ({tally}; two need {_FEWEST_IN_CLASS} patients each)."
        )
    small = " ".join(
        f"Class {name} is too small to compare ({count(n, 'patient')})." for name, n in sizes.drop(large).items() if n
    )
    return LeadGroups(calls.where(calls.isin(large)).astype(pd.CategoricalDtype(large)).rename("EMT class"), small)


def _tertiles(lead: ScoreMethod, table: pd.DataFrame, among: np.ndarray) -> LeadGroups:
    values = lead.toward_mesenchymal(table).where(among)
    if values.nunique() < 2:
        return LeadGroups(None, f"{lead.label} varies too little for tertiles.")
    groups = at_quantiles(values, "tertiles", among, [])
    how = f"The tertiles of {lead.signed_label if lead.direction < 0 else lead.spoken} are "
    how += f"{all_of(list(groups.attrs[LEVEL_LABELS].values()))}."
    return LeadGroups(groups.rename(f"{lead.signed_label} tertile"), how)
