"""The labels that an atlas keeps of its samples, and whether its cohorts are made up alike."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from emtscope.clinical.columns import column_named, find_column, level_key, levels, text
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.tables.cell_text import name_key

COHORT = "cohort"
# An atlas gets shared, so by default it takes what describes the tumour and nothing about the patient.
_OF_THE_TUMOUR = re.compile(
    r".*(subtype|pam50|histolog|receptor).*|(er|pr|pgr|her2|msi|hpv|idh)(status|ihc|statusbyihc)?|cms(label|class)?|"
    r"label|class|tissue"
)
_MOST_BY_DEFAULT = 12
_SIGNS = dict.fromkeys(("pos", "+"), "positive") | dict.fromkeys(("neg", "-"), "negative")
_FEWEST_LABELLED = 10
_UNLIKE, _BEYOND_CHANCE = 0.4, 0.01


def gather_labels(samples: Mapping[str, pd.DataFrame], names: Sequence[str] | None) -> pd.DataFrame:
    """Stack the cohorts' columns ``names`` as categories, after ``cohort``. None takes subtypes and the like."""
    sizes = [len(table) for table in samples.values()]
    labels = {COHORT: pd.Series(pd.Categorical(np.repeat(list(samples), sizes), list(samples)))}
    columns = {name_key(column): str(column) for table in list(samples.values())[::-1] for column in table}
    wanted = [column for key, column in columns.items() if _OF_THE_TUMOUR.fullmatch(key)] if names is None else names
    for name in wanted:
        if name_key(name) not in columns:
            find_column(pd.DataFrame(columns=list(columns.values())), name)
        if name_key(name) == COHORT:
            continue
        try:
            label = _stacked(samples, columns[name_key(name)])
        except InputError:
            if names is not None:
                raise
            continue
        if label.notna().any() and (names is not None or 2 <= label.nunique() <= _MOST_BY_DEFAULT):
            labels[str(label.name)] = label
    return pd.DataFrame(labels)


def _stacked(samples: Mapping[str, pd.DataFrame], name: str) -> pd.Series:
    parts = []
    for table in samples.values():
        cells = text(table, name) if column_named(table, name) else pd.Series([None] * len(table), dtype=object)
        # 'ER+' under the heading 'ER status' is '+'.
        own = rf"(?i)^{re.escape(re.split(r'[ _.]', name)[0])}[ _-]?(?=[+-]$|pos|neg)"
        cells = cells.map(partial(re.sub, own, ""), na_action="ignore")
        keys = cells.map(level_key, na_action="ignore")
        # Alone, a dash means that the value is missing.
        signs = _SIGNS if (keys == "+").any() else {key: word for key, word in _SIGNS.items() if key != "-"}
        parts.append(keys.map(signs).astype(object).where(keys.isin(signs), cells))
    return levels(pd.concat(parts, ignore_index=True).to_frame(name), name)


def compare_makeup(labels: pd.DataFrame) -> pd.DataFrame:
    """Give, for each label and pair of cohorts, the share of samples that would have to change for them to agree."""
    rows = []
    for name in labels.columns[1:]:
        counts = pd.crosstab(labels[COHORT], labels[name])
        for pair in combinations(counts.index[counts.sum(axis=1) >= _FEWEST_LABELLED], 2):
            table = counts.loc[list(pair)].to_numpy(float)
            table = table[:, table.any(axis=0)]
            expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
            p = chdtrc(max(table.shape[1] - 1, 1), (np.square(table - expected) / expected).sum())
            difference = np.abs(np.subtract(*(table / table.sum(axis=1, keepdims=True)))).sum() / 2
            rows.append((name, *pair, difference, p, difference >= _UNLIKE and p < _BEYOND_CHANCE))
    return pd.DataFrame(rows, columns=["label", "first", "second", "difference", "p", "flagged"]).astype(
        {"flagged": bool}
    )


def label_note(samples: Mapping[str, pd.DataFrame], labels: pd.DataFrame) -> list[Note]:
    """Say how to get labels, if there are clinical columns and none was taken."""
    columns = list(dict.fromkeys(column for table in samples.values() for column in table))
    told = f"The atlas keeps no labels. Name them with {option('labels')}; the columns are {listing(columns, 12)}."
    return [Note("no-labels", told)] if columns and labels.shape[1] == 1 else []
